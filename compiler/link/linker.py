"""Lays the objects' sections out in memory, resolves their symbols and patches the references.

Each object finds its own symbols first, so a program may define any name at all. Beyond those the
program sees only what the runtime exports, and the runtime only the start-up code and `main`.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from compiler.ir.layout import align_up
from compiler.link import relocations
from compiler.link.elf import Segments, header_bytes, write_elf
from compiler.link.executable import IMAGE_BASE, PAGE, Executable, Segment
from compiler.link.objects import ObjectCode, Safepoint, SectionName
from compiler.link.stackmaps import encode_table
from compiler.link.startup import startup_object
from compiler.support.diagnostics import CannotRunError
from compiler.targets import TARGETS

_ADDRESS_LIMIT = (1 << 31) - PAGE  # every target's code holds addresses in 32 signed bits


class Placed:
    """An object, and where each of its sections went."""

    def __init__(self, code: ObjectCode) -> None:
        self.code = code
        self.bases: dict[SectionName, int] = {}

    def addresses(self) -> dict[str, int]:
        symbols = self.code.symbols.items()
        return {name: self.bases[symbol.section] + symbol.offset for name, symbol in symbols}

    def size(self, *names: SectionName) -> int:
        return sum(self.code.sections[name].size for name in names if name in self.code.sections)


def check_runnable(program: ObjectCode) -> None:
    if program.unrunnable:
        raise CannotRunError(program.unrunnable)
    main = program.symbols.get("main")
    if not main or main.section != "text":
        raise CannotRunError.without_main()


def serves(runtime: ObjectCode, program: ObjectCode) -> bool:
    """Whether this linker and the runtime are all that the program needs."""
    kinds = relocations.kinds_of(program.target)
    return (
        not program.needs_library
        and set(program.undefined()) <= {*runtime.exports(), *program.weak}
        and all(relocation.kind in kinds for relocation in program.relocations)
    )


def link(program: ObjectCode, runtime: ObjectCode) -> Executable:
    """For a program that the runtime `serves`."""
    objects = start, library, own = [
        Placed(code) for code in (startup_object(program.target), runtime, program)
    ]
    # Addresses depend on the table's size but not the reverse, so it is measured first.
    table_bytes = len(encode_table(located_safepoints(objects), program.target))
    target = TARGETS[program.target]
    word, headers = target.pointer_bytes, header_bytes(target)
    constructors = align_up(headers + table_bytes, word)
    destructors = constructors + word * (len(program.constructors) + 1)
    image, segments = _lay_out(objects, destructors + word * (len(program.destructors) + 1))
    safepoints = located_safepoints(objects)
    image[headers : headers + table_bytes] = encode_table(safepoints, program.target)

    symbols = own.addresses()
    tables = {
        "rx.stackmaps": IMAGE_BASE + headers,
        "rx.constructors": IMAGE_BASE + constructors,
        "rx.destructors": IMAGE_BASE + destructors,
    }
    private = tables | start.addresses() | library.addresses()
    outside = dict.fromkeys(program.weak, 0) | {name: private[name] for name in runtime.exports()}
    _relocate(image, own, outside | symbols)
    _write_call_table(image, constructors, own, program.constructors)
    _write_call_table(image, destructors, own, program.destructors)
    for placed in (start, library):
        _relocate(image, placed, {"main": symbols["main"]} | private)

    named = [
        (name, placed.bases[symbol.section] + symbol.offset, symbol)
        for placed in objects
        for name, symbol in placed.code.symbols.items()
        if symbol.size or symbol.is_function
    ]
    entry = start.addresses()["_start"]
    return Executable(
        target=program.target,
        elf=write_elf(image, program, entry, segments, named),
        entry=entry,
        rodata=segments.rodata,
        text=segments.text,
        data=segments.data,
        symbols=symbols,
        runtime_symbols=private,
        rows=[replace(row, offset=own.bases["text"] + row.offset) for row in program.rows],
        safepoints=safepoints,
        code_start=own.bases["text"],
        code_bytes=own.size("text"),
        global_bytes=own.size("rodata", "data", "bss"),
        convention=program.convention,
        imports={name: outside[name] for name in program.undefined()} if program.convention else {},
    )


def _write_call_table(
    image: bytearray, at: int, placed: Placed, slots: list[tuple[SectionName, int]]
) -> None:
    """The addresses that these slots hold. A null ends the table, so empty slots are left out."""
    starts = [placed.bases[section] + offset - IMAGE_BASE for section, offset in slots]
    size = TARGETS[placed.code.target].pointer_bytes
    table = b"".join(word for start in starts if any(word := image[start : start + size]))
    image[at : at + len(table)] = table


def located_safepoints(objects: list[Placed]) -> list[tuple[int, Safepoint]]:
    return [
        (placed.bases.get("text", 0) + safepoint.offset, safepoint)
        for placed in objects
        for safepoint in sorted(placed.code.safepoints, key=lambda safepoint: safepoint.offset)
    ]


def _lay_out(objects: list[Placed], reserved: int) -> tuple[bytearray, Segments]:
    """The file is an image of memory: read-only data, code, then data, each on its own pages."""
    image = bytearray(reserved)
    end = IMAGE_BASE + reserved

    def place(name: SectionName) -> None:
        nonlocal end
        for placed in objects:
            section = placed.code.sections.get(name)
            end += -end % max(section.align, 1) if section else 0
            placed.bases[name] = end
            if end + placed.size(name) > _ADDRESS_LIMIT:
                raise CannotRunError("the program's code and globals exceed 2 GiB")
            if section and name != "bss":
                image.extend(bytes(end - IMAGE_BASE - len(image)) + section.data)
            end += placed.size(name)

    segments, start = [], IMAGE_BASE
    groups: list[list[SectionName]] = [["rodata"], ["text"], ["data", "bss"]]
    for names in groups:
        for name in names:
            place(name)
        segments.append(Segment(start, IMAGE_BASE + len(image) - start, end - start))
        start = end = end + -end % PAGE
    return image, Segments(*segments)


def _relocate(image: bytearray, placed: Placed, visible: Mapping[str, int]) -> None:
    kinds = relocations.kinds_of(placed.code.target)
    values: dict[int, int] = {}
    for relocation in placed.code.relocations:
        kind = kinds[relocation.kind]
        address = placed.bases[relocation.section] + relocation.offset
        value = visible[relocation.symbol] + relocation.addend - address * kind.relative
        value = values[address] = values[value] if kind.paired else value
        if not relocations.apply(image, address - IMAGE_BASE, kind, value):
            raise CannotRunError(f"`{relocation.symbol}` is out of reach")
