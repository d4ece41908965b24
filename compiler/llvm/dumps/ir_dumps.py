"""Reads IR as LLVM prints it, whatever is in it, into a preamble and functions of lines.

Metadata and references to attribute groups are left out: their numbers change with every pass.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from string import digits

from msgspec.structs import replace

from compiler.llvm.bridge.syntax import NAME, STRING, call_arguments, substitute, unquote
from compiler.llvm.dumps.dumped import NUMBERED, Dumped, DumpedBlock, Line
from compiler.llvm.dumps.origins import FILE
from compiler.trace.rows import Listing, Row

_HEADER = re.compile(rf"(?m)^(?:; Function Attrs: .*\n)?define [^@\n]*@({NAME})\(.*")
DEFINITION = re.compile(rf"{_HEADER.pattern}\n(?:[^}}\n].*\n|\n)*+\}}$")
_CONTINUATION = re.compile(r"\n  (?: +|(?=\]))")
_LABEL = re.compile(rf"({NAME}):")
_HIDDEN = rf",? ![\w.-]+ !\d+| #\d+| ; {FILE}:.*"
_MAY_HIDE = re.compile("[!#;]")
_LOCATION = re.compile(rf", !dbg !\d[-\w., !]*; {FILE}:")
_INSTRUCTION = re.compile(rf"(?:(%{NAME}) = )?(?:(?:must|no)?tail )?(\w+)(.*)")
_LOCAL = re.compile(rf"(label )?(%{NAME})|{STRING}")
_PLAIN_LOCAL = re.compile(r"%[-\w$.]+")  # several times quicker, where it will do
_INCOMING_BLOCK = re.compile(rf", %{NAME} \]")
_PARAMETER = re.compile(rf"%{NAME}$")
_NUMBER = re.compile(r"\d+")
_NUMBER_IN_NAME = re.compile(r"%\.?\d")
_ATTRIBUTES = "; Function Attrs:"


def split_functions(text: str) -> Iterator[tuple[str, str]]:
    end = 0
    while (header := _HEADER.search(text, end)) and (end := text.find("\n}", header.end()) + 2) > 1:
        yield unquote(header[1]), text[header.start() : end]


def logical_lines(text: str) -> list[str]:
    """With each `switch`, `invoke` and `landingpad` on one line."""
    return _CONTINUATION.sub(" ", text).split("\n")


def read_preamble(module: str) -> str:
    lines, attributes = [], ""
    for line in DEFINITION.sub("", module.partition("\n!0 = ")[0]).split("\n"):
        if line.startswith(_ATTRIBUTES):
            attributes = line.removeprefix(_ATTRIBUTES)
        elif line.startswith(("target ", "%", "@", "$", "declare ")):
            lines.append(_shown(line, attributes))
            attributes = ""
    return "\n".join([*lines, ""])


@lru_cache(1 << 12)
def _shown(line: str, attributes: str) -> str:
    """A function's attributes are spelled out in place of their group's number."""
    return substitute(_HIDDEN, "", substitute(r" #\d+", attributes, line))


def read_function(name: str, text: str) -> Dumped:
    """Most blocks are unchanged since the last pass, once LLVM's renumbering is stripped."""
    attributes = ""
    if text.startswith(_ATTRIBUTES):
        attributes, _, text = text.removeprefix(_ATTRIBUTES).partition("\n")
    first, _, body = text.removesuffix("\n}").partition("\n")
    header = _shown(first, attributes)
    located = _LOCATION.sub("\t", body)
    blocks = [_read_block(piece) for piece in located.split("\n\n")]
    return Dumped(name, header, blocks, "}", _read_parameters(header))


@lru_cache(1 << 10)
def _read_parameters(header: str) -> tuple[Line, ...]:
    return tuple(
        Line(parameter, "param", (ref[0],), (), 0)
        for parameter in call_arguments(header)
        if (ref := _PARAMETER.search(parameter))
    )


@lru_cache(1 << 12)
def _read_block(text: str) -> DumpedBlock:
    label = _LABEL.match(text)
    lines = [_read_line(raw) for raw in logical_lines(text) if raw.startswith("  ")]
    candidates = enumerate(lines) if _NUMBER_IN_NAME.search(text) else ()
    numbered = [at for at, line in candidates if _NUMBER_IN_NAME.search(line.text)]
    return DumpedBlock(label[1] if label else "0", lines, _edges(lines[-1]), with_numbers=numbered)


@lru_cache(1 << 15)
def _read_line(located: str) -> Line:
    raw, _, source = located.partition("\t")
    return Line(*_read_instruction(raw), int(number[0]) if (number := _NUMBER.match(source)) else 0)


@lru_cache(1 << 15)
def _read_instruction(raw: str) -> tuple[str, str, tuple[str, ...], tuple[str, ...]]:
    """Its text, its opcode, and the values that it defines and uses."""
    text = (substitute(_HIDDEN, "", raw) if _MAY_HIDE.search(raw) else raw).strip()
    if "metadata !" in text:
        text = substitute(r"(?<=metadata !)\d+", "{...}", text)
    parts = _INSTRUCTION.fullmatch(text)
    assert parts, text
    # Named types look just like values, and stay among the uses: nothing defines them.
    operands = _INCOMING_BLOCK.sub("", parts[3]) if parts[2] == "phi" else parts[3]
    if "label " in operands or '"' in operands:
        uses = tuple([ref for is_label, ref in _LOCAL.findall(operands) if ref and not is_label])
    else:
        uses = tuple(_PLAIN_LOCAL.findall(operands))
    return text, parts[2], (parts[1],) if parts[1] else (), uses


def _edges(terminator: Line) -> list[tuple[str, str]]:
    if terminator.opcode == "switch":
        (_, default), *cases = re.findall(rf"(\S+), label %({NAME})", terminator.text)
        return [(default, "default"), *((target, value) for value, target in cases)]
    targets = [ref[1:] for is_label, ref in _LOCAL.findall(terminator.text) if is_label]
    labels = {"br": ("true", "false"), "invoke": ("normal", "unwind")}.get(terminator.opcode)
    return list(
        zip(targets, labels if labels and len(targets) == 2 else [""] * len(targets), strict=True)
    )


def name_by_ids(listing: Listing, dumped: Dumped) -> Listing:
    """LLVM renumbers its nameless values at every pass, which would make every line differ."""
    places = [*zip(listing.blocks, (block.with_numbers for block in dumped.blocks), strict=True)]
    rows = [*listing.params, *(block.rows[at] for block, positions in places for at in positions)]
    names = {r.defs[0][1:]: f".{r.id}" for r in rows if r.defs and r.defs[0][1] in digits}
    names |= {block.label: f".{block.id}" for block in listing.blocks if block.label.isdigit()}
    if not names:
        return listing
    # LLVM calls a `select` of two constants `%.`, and the next ones `%.7` and so on.
    taken = {r.defs[0][1:] for r in rows if r.defs} | {block.label for block in listing.blocks}
    names = {number: name + ".v" * (name in taken) for number, name in names.items()}

    def renamed(rows: list[Row], positions: Iterable[int]) -> list[Row]:
        rows = rows.copy()
        for at in positions:
            if numbers := _numbers(rows[at].text):
                rows[at] = _renamed(rows[at], tuple(map(names.get, numbers, numbers)))
        return rows

    blocks = [
        replace(
            block, label=names.get(block.label, block.label), rows=renamed(block.rows, positions)
        )
        if positions or block.label in names
        else block
        for block, positions in places
    ]
    heads = [Row(0, listing.header), *listing.params]
    header, *params = renamed(heads, range(len(heads)))
    return replace(listing, header=header.text, blocks=blocks, params=params)


_numbers = lru_cache(1 << 15)(NUMBERED.findall)


@lru_cache(1 << 14)
def _renamed(row: Row, names: tuple[str, ...]) -> Row:
    """`names` has one for each number in its text."""
    new = {f"%{number}": f"%{name}" for number, name in zip(_numbers(row.text), names, strict=True)}
    defs, uses = (tuple(map(new.get, refs, refs)) for refs in (row.defs, row.uses))
    return replace(row, text=NUMBERED.sub(lambda ref: new[ref[0]], row.text), defs=defs, uses=uses)
