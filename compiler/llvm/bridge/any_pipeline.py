"""Runs any pipeline that `opt -passes=` takes. llvmlite cannot parse one, but lld's LTO can.

lld links the module before it optimises it, and two of the linker's habits must be undone:

- It drops what nothing uses, and reorders the rest. So a first function, the keeper, lists every
  symbol in its metadata, which is no use as far as a pass can tell.
- It makes `linkonce` definitions `weak`, which no pass may delete. So they go through as
  `available_externally`, which all passes but `internalize` treat alike, and get their linkage
  back afterwards.
"""

import re
from collections.abc import Sequence
from math import ceil

from compiler.llvm.bridge import tasks
from compiler.llvm.bridge.failures import final_error
from compiler.llvm.bridge.process import LlvmError, Output, run
from compiler.llvm.bridge.syntax import NAME
from compiler.support.limits import Limits
from compiler.support.processor import Processor
from compiler.toolchain import runner

_KEEPER = r'@"\01phiscope.keeper"'  # no pass renames a symbol that starts so
_KEEPER_NODE = "!9999999"
_KEEPERS_TEXT = re.compile(
    rf"(?m)^(?:; Function Attrs: .*\n)?define [^@\n]*{re.escape(_KEEPER)}.*\n(?:[^}}\n].*\n)*\}}\n"
)
_KEEPERS_ENTRY = re.compile(  # in what a pass such as `print-callgraph` writes
    r"(?m)^(?!\*\*\* IR | Running pass )(?=.*(?:phiscope\.keeper|\(i32 77 to ptr\))).*\n"
    r"(?:(?:\t|  ).*\n)*"
)
_SYMBOL = re.compile(rf"(?m)^(?:(?:define|declare) [^@\n]*(@{NAME})\(|(@{NAME}) = (?!appending))")
_FUNCTIONS_SPACE = re.compile(r".*\) (?:\w*unnamed_addr )?(addrspace\(\d+\))")
_VARIABLES_SPACE = re.compile(r"(?:(?!global |constant |alias )\S+ )*?(addrspace\(\d+\))")
_LINKAGE = re.compile(
    rf"(?m)^(?:define |(@{NAME}) = )(linkonce\w*|weak\w*|available_externally)"
    rf"(?(1)|(?= [^@\n]*(@{NAME})\())"
)
_ALIASED = re.compile(rf"(?m)^(@{NAME}) = [\w ]* alias .*(@{NAME})")
_SECONDS_PER_CLANG_SECOND = 3  # printing every pass takes longer than any front end


def run_pipeline(
    text: str, pipeline: str, processor: Processor, flags: Sequence[str], limits: Limits
) -> Output:
    """Raises LlvmError, also for a pipeline that does not parse."""
    linkonce = {m[1] or m[3]: m[2] for m in _LINKAGE.finditer(text) if m[2].startswith("linkonce")}
    aliased = {name for pair in _ALIASED.findall(text) for name in pair}
    disguises = {
        name: "available_externally"
        for name, linkage in linkonce.items()
        if linkage == "linkonce_odr" and name not in aliased and "internalize" not in pipeline
    }
    if disguises:
        flags = [*flags, "-opt-disable=elim-avail-extern"]
    (bitcode,) = run(tasks.assemble(_with_keeper(_with_linkage(text, disguises))))
    optimized = _link(bitcode.result, pipeline, processor, flags, limits)
    spelling = [flag for flag in flags if flag == "-print-inst-debug-locs"]
    (printed,) = run(tasks.disassemble(optimized.result, spelling))

    def restored(text: str) -> str:
        return _with_linkage(_KEEPERS_TEXT.sub("", text), linkonce)

    result = re.sub(r"(?m)^source_filename .*\n", "", printed.result.decode(errors="replace"))
    log = restored(optimized.log)
    if "print" in pipeline:
        log = _KEEPERS_ENTRY.sub("", log)
    return Output(restored(result).encode(), log)


def _with_linkage(text: str, linkages: dict[str, str]) -> str:
    def changed(head: re.Match[str]) -> str:
        return head[0].removesuffix(head[2]) + linkages.get(head[1] or head[3], head[2])

    return _LINKAGE.sub(changed, text) if linkages else text


def _with_keeper(text: str) -> str:
    symbols = []
    for match in _SYMBOL.finditer(text):
        pattern = _FUNCTIONS_SPACE if match[1] else _VARIABLES_SPACE
        space = pattern.match(text, match.end())
        symbols.append(f"ptr {space[1] if space else ''} {match[1] or match[2]}")
    body = (
        "store volatile i8 77, ptr inttoptr (i32 77 to ptr)\nret void"  # like no other function's
    )
    keeper = f"define void {_KEEPER}() !keep {_KEEPER_NODE} {{\n{body}\n}}\n"
    *target_lines, rest = text.split("\n", 2)
    return "\n".join([*target_lines, keeper, rest, f"{_KEEPER_NODE} = !{{{', '.join(symbols)}}}\n"])


def _link(
    bitcode: bytes, pipeline: str, processor: Processor, flags: Sequence[str], limits: Limits
) -> Output:
    machine = {"mcpu": processor.cpu, "mattr": processor.features, "target-abi": processor.abi}
    flags = [*flags, *(f"-{name}={value}" for name, value in machine.items() if value)]
    arguments = [
        *("ld.lld", "-r", "in.bc", "-o", "out.bc", "--threads=1", "--lto-emit-llvm"),
        "--plugin-opt=save-temps",  # or it drops the values' names
        f"--lto-newpm-passes={pipeline}",
        *(word for flag in flags for word in ("-mllvm", flag)),
    ]
    with runner.scratch_folder() as folder:
        (folder / "in.bc").write_bytes(bitcode)
        seconds = ceil(limits.clang_seconds * _SECONDS_PER_CLANG_SECOND)
        command = runner.Command(
            arguments, folder, seconds=seconds, memory_bytes=limits.clang_bytes, one_stream=True
        )
        try:
            finished = runner.run(command)
        except runner.ToolLimitError as error:
            raise LlvmError(f"its optimiser {error}") from None
        if finished.status or not (folder / "out.bc").exists():
            log = finished.log.replace("ld.lld: error: ", "\nerror: ")
            raise LlvmError(final_error(log) or f"LLVM crashed (status {finished.status})")
        return Output((folder / "out.bc").read_bytes(), finished.log)
