"""Where LLVM's code keeps SSA values, for the debugger.

The code is generated once more, with each value declared as a variable of its own. LLVM then says
in comments where each one is: at the start of every block, and wherever that changes.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from compiler.llvm.bridge import tasks
from compiler.llvm.bridge.process import run
from compiler.llvm.bridge.syntax import NAME, unquote
from compiler.llvm.codegen.asm_text import Assembly
from compiler.llvm.codegen.x86 import WHOLE
from compiler.llvm.dumps.origins import Sources
from compiler.support.options import Options
from compiler.support.processor import processor_of
from compiler.targets import TARGETS

_DEFINE = re.compile(rf"define [^@]*@({NAME})\(.* !dbg (!\d+)")
_INSTRUCTION = re.compile(rf"  (?:(%{NAME}) = )?(\w+)")
_COMMENT = re.compile(r"(?m)^\s*#\s*DEBUG_VALUE: \S*v(\d+) <- ")
_MARK = "value@"  # makes a comment a row, which no instruction begins like
_PLACE = re.compile(
    r"(?:\[(?:DW_OP_plus_uconst (?P<above>\d+)|DW_OP_constu (?P<below>\d+), DW_OP_minus)?"
    r"(?:(?:, )?(?P<last>DW_OP_stack_value|DW_OP_deref))?\] )?"
    r"(?P<indirect>\[)?\$(?P<register>\w+)(?(indirect)\+0\])"
)


class CodegenInput(NamedTuple):
    text: str
    sources: Sources
    flags: Sequence[str]


class Place(NamedTuple):
    """The value is the register's plus `offset`, or with `in_memory` is at that address."""

    register: str
    offset: int
    in_memory: bool


class Located(NamedTuple):
    """An instruction, and the values whose place changes just before it. None is no place."""

    mnemonic: str
    changes: list[tuple[str, Place | None]]


def locate_values(
    given: CodegenInput, options: Options, wanted: Mapping[str, Mapping[str, str]]
) -> dict[str, list[Located]]:
    """`wanted` has the type of each value, by its function and its name."""
    names: list[str] = []
    text = "\n".join(_with_records(given, wanted, names))
    flags = [*given.flags, f"-x86-asm-syntax={options.syntax}"]
    (printed,) = run(tasks.emit_assembly(text, processor_of(options), options.code_level, flags))
    marked = _COMMENT.sub(rf"{_MARK}\1 ", printed.result.decode(errors="replace"))
    found: dict[str, list[Located]] = {}
    for function in Assembly(marked).functions:
        rows = found[given.sources.real_name(function.name)] = []
        for block in function.blocks:
            changes: list[tuple[str, Place | None]] = []
            for each in block.instructions:
                if each.text.startswith(_MARK):
                    number, _, place = each.text.removeprefix(_MARK).partition(" ")
                    changes.append((names[int(number)], _place(place, options)))
                else:
                    rows.append(Located(each.mnemonic, changes))
                    changes = []
    return found


def _with_records(
    given: CodegenInput, wanted: Mapping[str, Mapping[str, str]], names: list[str]
) -> Iterator[str]:
    types: Mapping[str, str] = {}
    scope, pending = "", list[str]()
    for line in given.text.split("\n"):
        if header := _DEFINE.match(line):
            types, scope = wanted.get(given.sources.real_name(unquote(header[1])), {}), header[2]
            pending = [name for name in re.findall(rf"%{NAME}(?=[,)])", line) if name in types]
        elif line == "}":
            types, pending = {}, []
        elif types and (instruction := _INSTRUCTION.match(line)):
            name, opcode = instruction.groups()
            while pending and opcode not in ("phi", "landingpad"):
                variable = f'!DILocalVariable(name: "v{len(names)}", scope: {scope})'
                names.append(value := pending.pop(0))
                location = f"!DILocation(line: 0, scope: {scope})"
                record = f"{types[value]} {value}, {variable}, !DIExpression(), {location}"
                yield f"  #dbg_value({record})"
            pending += [name] * (name in types and opcode != "invoke")
        yield line


def _place(text: str, options: Options) -> Place | None:
    """None too for what is not simply in a register or a frame."""
    parts = _PLACE.fullmatch(text)
    if not parts or (parts["indirect"] and parts["last"]):
        return None
    name, general = parts["register"], TARGETS[options.target].general.registers
    if numbered := re.fullmatch(r"x(\d+)", name):
        register = general[int(numbered[1])]
    elif name in WHOLE and not name.endswith("h"):  # `ah` is not the low end of `rax`
        register = WHOLE[name]
    else:
        return None
    offset = int(parts["above"] or 0) - int(parts["below"] or 0)
    return Place(register, offset, bool(parts["indirect"]) or parts["last"] == "DW_OP_deref")
