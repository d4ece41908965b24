"""Links a program with the runtime and with the C or C++ library, by lld.

The runtime still starts the program and owns the heap. Of its C functions it shows only those
that `runtime/glue/` asks for, so every other is the library's.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from compiler.ir.runtime_names import RX_BUILTINS, needs_library
from compiler.link.elf_records import class_of_file
from compiler.link.executable import IMAGE_BASE, Executable, LibraryCode, Segment
from compiler.link.linker import Placed, located_safepoints
from compiler.link.objects import Definition, ObjectCode, Section
from compiler.link.relocatable import GLOBAL, base_symbol, write_relocatable
from compiler.link.stackmaps import encode_table
from compiler.link.startup import startup_object
from compiler.link.symbols import Symbol, kept_apart, names_in, symbols_of
from compiler.support.diagnostics import CannotRunError
from compiler.support.disk_cache import kept_on_disk
from compiler.targets import TARGETS, TargetName
from compiler.toolchain import runner
from compiler.toolchain.libraries import Library, archives
from compiler.toolchain.objects import compile_object

# What only libc++, its ABI library or its unwinder can define.
_CXX_SYMBOL = re.compile(
    r"_Z|_Unwind_|__cxa_(?!atexit|finalize)|__g(?:xx|cc)_personality|__dynamic_cast"
)
_UNDEFINED = re.compile(r"error: undefined (?:hidden |protected )?symbol: (.*)")
_LOAD = 1
_POINTERS = {4: b"LONG(", 8: b"QUAD("}  # how a script writes one of this size
_FLAGS = (
    *("-static", "-nostdlib", "--gc-sections", "--eh-frame-hdr", "--threads=1", "--error-limit=0"),
    *("--discard-locals", "-z", "norelro", "-z", "nostart-stop-gc"),
    "--no-relax",  # the program's rows must keep their offsets
    "--no-dependent-libraries",  # an object may not ask for files
)


class Functions(NamedTuple):
    """Some of the library's functions, as an image of memory that starts at `base`."""

    base: int
    image: bytes
    addresses: dict[str, int]


def link_with_library(
    program: ObjectCode, runtime: ObjectCode, glue: Mapping[str, bytes]
) -> Executable:
    """`glue` are objects, by name, each of which is linked only if something needs it."""
    target = program.target
    objects = start, own_runtime, own = [
        Placed(code) for code in (startup_object(target), runtime, program)
    ]
    table_bytes = len(encode_table(located_safepoints(objects), target))
    inputs = _inputs(program, runtime, table_bytes)
    wanted = {each.name for each in symbols_of(inputs["own-program.o"]) if not each.is_defined}
    # The glue sees more of the runtime than a program may.
    if private := {name for name in wanted if name.startswith("rx.")} - set(runtime.exports()):
        raise CannotRunError.without_symbols(list(private), program.first_uses)
    library = Library("c++" if any(map(_CXX_SYMBOL.match, wanted)) else "c", target)
    taken = frozenset().union(*map(names_in, archives(library)))
    inputs["own-program.o"] = kept_apart(inputs["own-program.o"], taken)
    script = (files("compiler.link") / "layout.ld").read_bytes()
    script = script.replace(b"POINTER(", _POINTERS[TARGETS[target].pointer_bytes])
    arguments = ["-T", "layout.ld", *inputs, "--start-lib", *glue, "--end-lib"]
    # A weak declaration finds what it would have found in the runtime.
    arguments += [f"--undefined={name}" for name in sorted(wanted) if not needs_library(name)]
    elf = _run_lld(arguments, {**inputs, **glue, "layout.ld": script}, library, program.first_uses)

    symbols = list(symbols_of(elf))
    at = {each.name: each.address for each in symbols}
    for placed, label in ((start, "start"), (own_runtime, "runtime")):
        placed.bases = {name: at[base_symbol(label, name)] for name in placed.code.sections}
    own.bases["text"] = at["rx.program"]
    safepoints = located_safepoints(objects)
    table = at["rx.stackmaps"] - IMAGE_BASE
    elf[table : table + table_bytes] = encode_table(safepoints, target)
    rodata, text, data = _segments(elf)
    return Executable(
        target=target,
        elf=bytes(elf),
        entry=start.addresses()["_start"],
        rodata=rodata,
        text=text,
        data=data,
        symbols={
            name: own.bases["text"] + symbol.offset
            for name, symbol in program.symbols.items()
            if symbol.section == "text"
        },
        runtime_symbols={"rx.stackmaps": at["rx.stackmaps"]}
        | start.addresses()
        | own_runtime.addresses(),
        rows=[replace(row, offset=own.bases["text"] + row.offset) for row in program.rows],
        safepoints=safepoints,
        code_start=own.bases["text"],
        code_bytes=own.size("text"),
        global_bytes=own.size("rodata", "data", "bss"),
        library=_library_code(symbols, at["rx.library"]),
        convention=program.convention,
        imports={name: at[name] for name in wanted if name in at} if program.convention else {},
    )


def link_functions(names: Sequence[str], target: TargetName) -> Functions:
    """These functions of C's library and all that they call, without a program."""
    arguments = [f"--entry={names[0]}", *(f"--undefined={name}" for name in names)]
    elf = _run_lld(arguments, {}, Library("c", target))
    loads = [header for header in _program_headers(elf) if header[0] == _LOAD]
    base, image = loads[0][3], bytearray()
    for _, _, offset, address, _, file_size, size, _ in loads:
        image += bytes(address - base - len(image))
        image += elf[offset : offset + file_size].ljust(size, b"\0")
    addresses = {each.name: each.address for each in symbols_of(elf)}
    return Functions(base, bytes(image), {name: addresses[name] for name in names})


def _inputs(program: ObjectCode, runtime: ObjectCode, table_bytes: int) -> dict[str, bytes]:
    """The script knows these files by name."""
    start = startup_object(program.target)
    table = ObjectCode(
        program.target,
        {"rodata": Section(bytes(table_bytes), table_bytes, 8)},
        {"rx.stackmaps": Definition("rodata", 0, table_bytes)},
        [],
    )
    start_exports = {name: name for name in start.symbols} | {"_start": "rx.entry"}
    runtime_exports = {
        name: name if name.startswith("rx.") or name in RX_BUILTINS else f"rx.c.{name}"
        for name in runtime.exports()
    }
    program_exports = {name: name for name in program.exports()}
    return {
        "own-start.o": write_relocatable(start, "start", start_exports),
        "own-table.o": write_relocatable(table, "table", {"rx.stackmaps": "rx.stackmaps"}),
        "own-runtime.o": write_relocatable(
            runtime, "runtime", runtime_exports, imports={"rx.syscall": "rx.library_syscall"}
        ),
        "own-program.o": program.elf
        or write_relocatable(program, "program", program_exports, GLOBAL),
    }


@cache
def corrections_object(target: TargetName) -> bytes:
    source = Path(__file__).with_name("corrections.c")
    return kept_on_disk(f"corrections-{target}", bytes, lambda: compile_object(source, target))


def _run_lld(
    arguments: Sequence[str],
    inputs: Mapping[str, bytes],
    library: Library,
    lines: Mapping[str, int] = {},
) -> bytearray:
    libraries = archives(library)
    inputs = {**inputs, "corrections.o": corrections_object(library.target)}
    arguments = [*_FLAGS, "-o", "program", *arguments, "corrections.o", *map(str, libraries)]
    with runner.scratch_folder() as folder:
        for name, contents in inputs.items():
            (folder / name).write_bytes(contents)
        try:
            finished = runner.run(runner.Command(["ld.lld", *arguments], folder, libraries))
        except runner.ToolLimitError as error:
            raise CannotRunError(f"the linker {error}") from error
        if finished.status:
            raise _explained(finished, lines)
        return bytearray((folder / "program").read_bytes())


def _explained(finished: runner.Finished, lines: Mapping[str, int]) -> CannotRunError:
    if missing := _UNDEFINED.findall(finished.log):
        return CannotRunError.without_symbols(missing, lines)
    if clash := re.search(r"error: duplicate symbol: (.*)", finished.log):
        return CannotRunError(
            f"the program defines `{clash[1]}`, and so does a part of the library that it needs:"
            " rename it, or make it `static`"
        )
    if re.search(r"error: .*relocation \w+ out of range", finished.log):
        return CannotRunError("the program's code and globals exceed 2 GiB")
    first = re.search(r"error: (.*)", finished.log)
    reason = first[1][:300] if first else f"it ended with status {finished.status}"
    return CannotRunError(f"the linker failed: {reason}")


def _program_headers(elf: bytearray) -> Iterator[tuple[int, ...]]:
    records = class_of_file(elf)
    end = (
        records.file_header.size
        + records.file_header.unpack_from(elf)[10] * records.program_header.size
    )
    return records.program_header.iter_unpack(elf[records.file_header.size : end])


def _segments(elf: bytearray) -> list[Segment]:
    segments = []
    for _, _, offset, address, _, file_size, size, _ in islice(_program_headers(elf), 3):
        if address != IMAGE_BASE + offset:
            raise CannotRunError("the program asks for a larger alignment than the linker can give")
        segments.append(Segment(address, file_size, size))
    return segments


def _library_code(symbols: list[Symbol], start: int) -> LibraryCode:
    """A function with several names goes by the one that a programmer would write."""
    functions = [each for each in symbols if each.is_function and each.address >= start]
    functions.sort(key=lambda each: (each.address, each.name.startswith("__"), len(each.name)))
    named: dict[int, tuple[int, int, str]] = {}
    for each in functions:
        named.setdefault(each.address, (each.address, each.size, each.name))
    return LibraryCode(start, list(named.values()))
