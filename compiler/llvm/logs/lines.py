"""Reads a function of a log line by line: as LLVM prints it, or as a student's compiler does.

Nothing is checked, so IR of any version, and invalid IR, can be shown.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from compiler.llvm.bridge.syntax import NAME, STRING, call_arguments
from compiler.llvm.codegen import machine_dumps

LABEL, PARAM = ":", "param"  # the opcodes of lines that are not instructions

_NUMBERED = re.compile(r"(%\d++)(?![\w.$-])")
_HIDDEN = re.compile(rf"({STRING})|;.*|,? ![\w.-]++ !(?:\d++|\{{[^{{}}]*+\}})| #\d++")
MACHINE_BLOCK = re.compile(r"(%bb\.\d+)")
_LABEL = re.compile(rf"({NAME}):(?:\s++|$)|; <label>:(\d+).*")
_INSTRUCTION = re.compile(rf"(?:(%{NAME})\s*+=\s*+)?(?:(?:must|no)?tail )?([a-z_]\w*+)(.*)")
_LOCAL = re.compile(rf"(label\s++)?(%{NAME})|{STRING}")
_INCOMING_BLOCK = re.compile(rf",\s*+%{NAME}\s*+\]")
_CASE = re.compile(rf"(?<!\S)([^\s,]++)\s*+,\s*+label\s++(%{NAME})")
_PARAMETER = re.compile(rf"(?<=[\s*])%{NAME}$")
_CONTINUES = re.compile(r"to label |(?:catch|filter) |cleanup$")
_BODY = re.compile(r"\s\{[ \t]*+(?:;.*)?$|\)[^(){]*+\{", re.MULTILINE)
_DEBUG_CALL = re.compile(r"(?:tail )?call void @llvm\.dbg\.|#dbg_")
_LOCATION = re.compile(r",? debug-location !\d+.*|; \S+:\d+.*")
_ATTRIBUTES = "; Function Attrs:"
_EDGE_LABELS = {"br": ("true", "false"), "invoke": ("normal", "unwind")}
_ENDS_A_BLOCK = frozenset({"br", "ret", "switch", "indirectbr", "unreachable", "invoke", "resume"})


class Line(NamedTuple):
    template: str  # the text, with `%s` for each value or block that has only a number
    numbers: tuple[str, ...]  # those, with their `%`
    opcode: str
    name: str  # of the value or block that it defines
    uses: tuple[str, ...] = ()
    edges: tuple[tuple[str, str], ...] = ()  # each target, and the edge's label
    registers: tuple[str, ...] = ()  # that a machine instruction writes


Place = tuple[int, int, int]  # a line of the text, from 0, and its first and last column


def read_lines(text: str) -> tuple[list[Place], list[Line]]:
    """The header comes first, then the parameters, then each block's label and instructions."""
    raws = text.split("\n")
    attributes = raws[0].removeprefix(_ATTRIBUTES) if raws[0].startswith(_ATTRIBUTES) else None
    at = first = int(attributes is not None)
    header = raws[at]
    while not (brace := _last(_BODY, header)) and at + 1 < len(raws):
        at += 1
        header += f" {raws[at].strip()}"
    end = header.index("{", brace.start()) + 1 if brace else len(header)
    lines = [*_header(header[:end], attributes or "")]
    places = [(first, 1, len(raws[first]) + 1)] * len(lines)
    raws[at] = header[end:]
    raws[-1] = raws[-1].rpartition("}")[0]
    next_number = sum(line.name[1:].isdigit() for line in lines)
    needs_label = True
    continued: dict[int, list[str]] = {}  # the further lines of an instruction, by its position
    numbered = enumerate(raws[at:], at)
    for start, raw in numbered:
        read, column = _read(raw)
        for line in read:
            if line.opcode == "switch" and "]" not in line.template:
                line = _whole_switch(line, (raw for _, raw in numbered))
            if line.opcode == "continues":
                if lines[-1].opcode in ("invoke", "landingpad", "callbr"):
                    continued.setdefault(len(lines) - 1, []).append(_shown(raw))
                continue
            place = (start, column, len(raws[start]) + 1)
            if needs_label and line.opcode != LABEL:
                lines.append(_label(f"%{next_number}"))
                places.append(place)
            needs_label = line.opcode in _ENDS_A_BLOCK
            lines.append(line)
            places.append(place)
            if needs_label:  # a block without a label has the next number
                next_number = _next_number(lines, next_number)
    for at, rest in continued.items():
        lines[at] = _read(" ".join([lines[at].template % lines[at].numbers, *rest]))[0][0]
    return places, lines


def _whole_switch(start: Line, following: Iterator[str]) -> Line:
    pieces = [start.template % start.numbers]
    while "]" not in pieces[-1] and (raw := next(following, None)) is not None:
        pieces.append(_shown(raw))
    return _read(" ".join(filter(None, pieces)))[0][0]


def _next_number(lines: list[Line], so_far: int) -> int:
    for line in reversed(lines):
        if line.name[1:].isdecimal() and len(line.name) < 12:
            return int(line.name[1:]) + 1
        if line.opcode == LABEL:
            break
    return so_far


def _last(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    """In a header. A brace that ends the line opens the body; else the first after the `)`."""
    found = list(pattern.finditer(text)) if "{" in text else []
    return (found[-1] if text.rstrip().endswith("{") else found[0]) if found else None


def _shown(raw: str) -> str:
    """Without comments, metadata and groups of attributes, whose numbers change at every pass."""
    if '"' not in raw:
        return (_HIDDEN.sub("", raw) if "!" in raw or ";" in raw or "#" in raw else raw).strip()
    return _HIDDEN.sub(lambda hidden: hidden[1] or "", raw).strip()


def _template(text: str) -> tuple[str, tuple[str, ...]]:
    pieces = _NUMBERED.split(text)
    if '"' in text:  # `%1` in a string is no value
        masked = re.sub(STRING, lambda string: string[0].replace("%", "\n"), text)
        pieces = [piece.replace("\n", "%") for piece in _NUMBERED.split(masked)]
    return "%s".join([piece.replace("%", "%%") for piece in pieces[::2]]), tuple(pieces[1::2])


@lru_cache(1 << 10)
def _header(raw: str, attributes: str) -> tuple[Line, ...]:
    text = _shown(re.sub(r" #\d+", lambda _: attributes, raw, count=1))
    lines, number = [Line(*_template(text), "define", "")], 0
    for parameter in call_arguments(re.sub(r"(?<!\s)\s++\(", "(", text, count=1)):
        if parameter != "...":
            named = _PARAMETER.search(parameter)
            name = named[0] if named else f"%{number}"
            number += name[1:].isdigit()
            lines.append(
                Line(*_template(parameter if named else f"{parameter} {name}"), PARAM, name)
            )
    return tuple(lines)


def _label(name: str) -> Line:
    return Line(*_template(name), LABEL, name)


@lru_cache(1 << 16)
def _read(raw: str) -> tuple[tuple[Line, ...], int]:
    """What the line holds, which may be a label and an instruction, and its first column."""
    text = raw.lstrip()
    column, lines = len(raw) - len(text) + 1, []
    if ":" in text and (label := _LABEL.match(text)):
        lines.append(_label(f"%{label[1] or label[2]}"))
        text = text[label.end() :]
    text = _shown(text)
    parts = _INSTRUCTION.fullmatch(text)
    if _CONTINUES.match(text):
        lines.append(Line("", (), "continues", ""))
    elif parts and not _DEBUG_CALL.match(text):
        name, opcode, operands = parts.groups()
        found = _LOCAL.findall(_INCOMING_BLOCK.sub("", operands) if opcode == "phi" else operands)
        # Named types look just like values, and stay among the uses: nothing defines them.
        uses = tuple([ref for is_label, ref in found if ref and not is_label])
        targets = [ref for is_label, ref in found if is_label]
        edges = _edges(opcode, operands, targets) if targets else ()
        lines.append(Line(*_template(text), opcode, name or "", uses, edges))
    return tuple(lines), column


def _edges(opcode: str, operands: str, targets: list[str]) -> tuple[tuple[str, str], ...]:
    if opcode == "switch":
        cases = [(target, value) for value, target in _CASE.findall(operands)[1:]]
        return (targets[0], "default"), *cases
    labels = _EDGE_LABELS.get(opcode) if len(targets) == 2 else None
    return tuple(zip(targets, labels or [""] * len(targets), strict=True))


def read_machine_lines(name: str, text: str) -> tuple[list[Place], list[Line]]:
    """The same for machine IR, whose registers keep their numbers, though its blocks do not."""
    dumped = machine_dumps.read_function(name, _LOCATION.sub("", text))
    raws, at = text.split("\n"), 0

    def place(word: str) -> Place:
        nonlocal at
        at = next((i for i in range(at + 1, len(raws)) if word in raws[i]), len(raws))
        return (at, 1, len(raws[at]) + 1) if at < len(raws) else (0, 1, 1)

    def fixed(text: str) -> str:
        return text.replace("%", "%%")

    def template(text: str) -> tuple[str, tuple[str, ...]]:
        pieces = MACHINE_BLOCK.split(text)
        return "%s".join(map(fixed, pieces[::2])), tuple(pieces[1::2])

    places, lines = [(0, 1, 1)], [Line(fixed(dumped.header), (), "define", "")]
    for block in dumped.blocks:
        label, edges = f"%{block.label}", tuple((f"%{to}", kind) for to, kind in block.edges)
        lines.append(Line(*template(f"{label} {block.ir_label}"), LABEL, label, (), edges))
        lines += [Line(*template(i.text), i.opcode, "", i.uses, (), i.defs) for i in block.lines]
        places += [place(block.label), *(place(f" {line.opcode}") for line in block.lines)]
    return places, lines
