"""A listing of IR as the textbook writes it: variables, and expressions of them.

A variable is a stack slot that is only loaded and stored, and always whole. Before `mem2reg`,
`a + b` is two loads and an `add`. So a value that its own block has loaded or computed is spelled
by its variables, until one of them is stored. Any other operand goes by its own name.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from app.rendering.graphs.diagram import Line
from app.rendering.graphs.shapes import shorten
from compiler.ir.ops import FLOAT_BINARY, SWAPPED, Op
from compiler.trace.rows import Listing, Row

_END = r"(?:, align \d+)?(?:, !.*| ;.*)?"
_OPERAND = r'[%@]"[^"]*"|[%@]?[-+\w.$]+|<[^<>]+>'
_ALLOCA = re.compile(rf"alloca (?P<type>.+?){_END}")
_ACCESS = re.compile(rf"(?:load|store) (?P<rest>.+), ptr (?P<slot>{_OPERAND}){_END}")
_BINARY = re.compile(
    r"\w+ (?:(?:nsw|nuw|exact|disjoint|samesign) )*(?:(?P<predicate>[a-z]{2,3}) )??"
    rf"(?P<type>i\d+|float|double|ptr|<[^<>]+>) (?P<left>{_OPERAND}), (?P<right>{_OPERAND}){_END}"
)
_CONSTANTS = ("true", "false", "null", "undef", "poison", "zeroinitializer")
# An operation that is unsigned, or on floats, keeps its name.
_NAMES = "add sub mul sdiv srem shl ashr and or xor eq ne slt sle sgt sge"
_SIGNS = "+ - * / % << >> & | ^ == != < <= > >="
_SYMBOLS = dict(zip(_NAMES.split(), _SIGNS.split(), strict=True))
_LONGEST = 60  # characters; a longer operand goes by its own name
_MOST_LINES = 40


class Access(NamedTuple):
    slot: str
    stored: str  # empty for a load


class Term(NamedTuple):
    key: str  # equal for equal terms
    text: str
    reads: frozenset[str]  # the slots and values whose change spoils it
    is_compound: bool = False


class Variables:
    """Its tables are by the ids of rows."""

    def __init__(self, listing: Listing) -> None:
        self.accesses = _accesses(listing)
        slots = {access.slot for access in self.accesses.values()}
        self.names = {slot: _variable_name(slot, slots) for slot in slots}
        self.expressions: dict[int, Term] = {}
        self.assignments: dict[int, str] = {}  # a store, as in `x = x + 1`
        for block in listing.blocks:
            self._spell(block.rows)

    def _spell(self, rows: list[Row]) -> None:
        terms: dict[str, Term] = {}  # the values that can be spelled by variables just now
        spelled_by: defaultdict[str, list[str]] = defaultdict(list)
        for row in rows:
            access, term = self.accesses.get(row.id), None
            if access and access.stored:
                text = terms[access.stored].text if access.stored in terms else access.stored
                self.assignments[row.id] = f"{self.names[access.slot]} = {text}"
                for value in spelled_by.pop(access.slot, ()):
                    terms.pop(value, None)
            elif access:
                term = Term(access.slot, self.names[access.slot], frozenset([access.slot]))
            elif term := _expression(row, terms):
                self.expressions[row.id] = term
            slots = [name for name in term.reads if name in self.names] if term else []
            if term and slots and len(term.text) <= _LONGEST:
                terms[row.defs[0]] = term
                for slot in slots:
                    spelled_by[slot].append(row.defs[0])


def box_lines(lines: list[Line]) -> list[Line]:
    """Cut to a size that a block's box can have."""
    shown = [line._replace(text=shorten(line.text, _LONGEST)) for line in lines[:_MOST_LINES]]
    more = len(lines) - len(shown)
    return shown + [Line(f"⋯ {more:,} more", "gap")] * bool(more)


def _operation(row: Row) -> str:
    """The row's text after the name that it defines."""
    return row.text.strip().removeprefix(f"{row.defs[0]} = " if row.defs else "")


def _variable_name(slot: str, slots: set[str]) -> str:
    """Without `%`, to tell it from a value, and without the `.addr` of a parameter's slot."""
    short = slot.removesuffix(".addr")
    name = (slot if short in slots else short)[1:]
    return name if name[:1].isalpha() and name not in _CONSTANTS else slot


def _accesses(listing: Listing) -> dict[int, Access]:
    """A slot whose address is put to any other use may change unseen, and is left out."""
    rows, found, escaped = listing.rows(), {}, set[str]()
    types = {
        row.defs[0]: match["type"]
        for row in rows
        if row.opcode == "alloca" and (match := _ALLOCA.fullmatch(_operation(row)))
    }
    for row in rows:
        slot = None
        match = _ACCESS.fullmatch(_operation(row))
        if match and (type_ := types.get(match["slot"])):
            stored = match["rest"].removeprefix(f"{type_} ") if row.opcode == "store" else ""
            if match["rest"] == f"{type_} {stored}".rstrip() and stored != match["slot"]:
                slot = match["slot"]
                found[row.id] = Access(slot, stored)
        if not (row.opcode == "call" and "@llvm.lifetime." in row.text):
            escaped.update(name for name in row.uses if name != slot)
    return {id_: access for id_, access in found.items() if access.slot not in escaped}


def _expression(row: Row, terms: dict[str, Term]) -> Term | None:
    """For arithmetic and integer comparisons."""
    op = Op.BY_NAME.get(row.opcode)
    if op is None or not (op.is_binary or op in FLOAT_BINARY or op is Op.ICMP):
        return None
    if not (match := _BINARY.fullmatch(_operation(row))):
        return None
    left, right = (
        terms.get(name) or Term(name, name, frozenset([name]))
        for name in (match["left"], match["right"])
    )
    name = match["predicate"] if op is Op.ICMP else op.name
    texts = [f"({term.text})" if term.is_compound else term.text for term in (left, right)]
    spellings = [(name, left.key, right.key)]
    if op is Op.ICMP or op.commutes:
        spellings.append((SWAPPED.get(name, name), right.key, left.key))
    key = f"({match['type']} {' '.join(min(spellings))})"
    return Term(key, f" {_SYMBOLS.get(name, name)} ".join(texts), left.reads | right.reads, True)
