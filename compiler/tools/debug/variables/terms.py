"""What is known at one row: for each variable, how to compute its bytes from the running code.

A term that names an SSA value means the result of its latest execution, as an operand does.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from compiler.frontend.variables import Declared
from compiler.ir.types import Type
from compiler.ir.values import Value
from compiler.support.diagnostics import Span


class Gone(NamedTuple):
    reason: str


def removed_by(pass_name: str) -> Gone:
    return Gone(f"optimised away by {pass_name}")


UNASSIGNED = Gone("not assigned yet")
NO_FRAME = Gone("unavailable: the stack frame is not set up here")


class Computed(NamedTuple):
    """A deleted instruction, which the debugger runs itself."""

    compute: Callable[..., Any]
    type: Type
    args: tuple[Term, ...]
    size: int  # in instructions


@dataclass(frozen=True)
class Joined:
    """Computes an integer from the words that hold it, the lowest first."""

    bits: int
    word_bits: int

    def __call__(self, *words: int) -> int:
        whole = sum(word << index * self.word_bits for index, word in enumerate(words))
        return whole % (1 << self.bits)


class Offset(NamedTuple):
    base: Term
    bytes: int


class Promoted(NamedTuple):
    """The address of a slot that no longer exists, and what it would hold."""

    pieces: tuple[Piece, ...]


class Stored(NamedTuple):
    """A value in machine code: in a register, or at an offset from the address in one."""

    type: Type | None
    places: tuple[tuple[str, int | None], ...]  # any of them will do
    otherwise: Gone


Term = Value | Computed | Offset | Promoted | Stored | Gone


class Piece(NamedTuple):
    """Bytes `start` to `end` of a variable. They are those of `term` from `skip` on, or with
    `in_memory` those at the address `term` plus `skip`."""

    start: int
    end: int
    term: Term
    in_memory: bool = False
    skip: int = 0
    unrooted: bool = False  # the collector was not told of the pointers in it


class Binding(NamedTuple):
    declared: Declared
    pieces: tuple[Piece, ...]


class Scope(NamedTuple):
    """A call of a source function. `line` is that of its inlined call, if it is in one."""

    function: str
    line: int | None
    bindings: tuple[Binding, ...]


class Stale(NamedTuple):
    """Memory that does not hold what the source says it does. Without an address, any may not."""

    address: Term | None
    size: int
    why: Gone


class Point(NamedTuple):
    scopes: tuple[Scope, ...]  # innermost first
    stale: tuple[Stale, ...] = ()
    moved: bool = False  # the row does not run where its line does
    line: int | None = None  # where the run is, if the row has the span of some other line


def shifted(term: Term, bytes_: int) -> Term:
    if isinstance(term, Offset):
        bytes_ += term.bytes
        term = term.base
    return Offset(term, bytes_) if bytes_ and not isinstance(term, Gone) else term


def cut(pieces: tuple[Piece, ...], start: int, end: int, to: int) -> Iterator[Piece]:
    """The bytes from `start` to `end`, moved so that they begin at `to`."""
    for piece in pieces:
        low, high = max(start, piece.start), min(end, piece.end)
        if low < high:
            skip = piece.skip + low - piece.start
            yield piece._replace(start=low - start + to, end=high - start + to, skip=skip)


def map_pieces(pieces: tuple[Piece, ...], change: Callable[[Term], Term]) -> tuple[Piece, ...]:
    """What does not change stays the same object, so that versions share it."""
    terms = [change(piece.term) for piece in pieces]
    if all(term is piece.term for term, piece in zip(terms, pieces, strict=True)):
        return pieces
    made: list[Piece] = []
    for piece, term in zip(pieces, terms, strict=True):
        base, offset = term if isinstance(term, Offset) else (term, 0)
        if piece.in_memory and isinstance(base, Promoted):
            start = offset + piece.skip
            made += cut(base.pieces, start, start + piece.end - piece.start, piece.start)
        else:
            made.append(piece._replace(term=term))
    return tuple(made)


def substitute(term: Term, leaf: Callable[[Value], Term]) -> Term:
    """The term with each value in it replaced."""
    if isinstance(term, Value):
        return leaf(term)
    if isinstance(term, Offset):
        base = substitute(term.base, leaf)
        return term if base is term.base else shifted(base, term.bytes)
    if isinstance(term, Promoted):
        pieces = map_pieces(term.pieces, lambda inner: substitute(inner, leaf))
        return term if pieces is term.pieces else Promoted(pieces)
    if isinstance(term, Computed):
        args = tuple([substitute(arg, leaf) for arg in term.args])
        if all(new is old for new, old in zip(args, term.args, strict=True)):
            return term
        return computed(term.compute, term.type, args)
    return term


_LARGEST = 40  # a chain of deleted instructions could otherwise double in size at each link


def computed(compute: Callable[..., Any], type_: Type, args: tuple[Term, ...]) -> Term:
    size = 1 + sum(arg.size for arg in args if isinstance(arg, Computed))
    lost = next((arg for arg in args if isinstance(arg, Gone)), None)
    return lost or (Computed(compute, type_, args, size) if size <= _LARGEST else TOO_LONG)


TOO_LONG = Gone("optimised away, and too long to compute again")


def map_bindings(point: Point, change: Callable[[Binding], tuple[Piece, ...]]) -> Point:
    scopes = []
    for scope in point.scopes:
        made = [b if (new := change(b)) is b.pieces else Binding(b[0], new) for b in scope.bindings]
        same = all(new is old for new, old in zip(made, scope.bindings, strict=True))
        scopes.append(scope if same else scope._replace(bindings=tuple(made)))
    same = all(new is old for new, old in zip(scopes, point.scopes, strict=True))
    return point if same else point._replace(scopes=tuple(scopes))


def map_point(point: Point, leaf: Callable[[Value], Term]) -> Point:
    known: dict[Value, Term] = {}

    def remembered(value: Value) -> Term:
        if value not in known:
            known[value] = leaf(value)
        return known[value]

    def change(term: Term) -> Term:
        return substitute(term, remembered)

    point = map_bindings(point, lambda binding: map_pieces(binding.pieces, change))
    if not point.stale:
        return point
    stale = []
    for each in point.stale:
        address = None if each.address is None else change(each.address)
        # A promoted slot is no memory, and took its stale bytes into account.
        if not isinstance(address.base if isinstance(address, Offset) else address, Promoted):
            stale.append(each._replace(address=None if isinstance(address, Gone) else address))
    return point._replace(stale=tuple(stale))


def with_stale(point: Point, stale: list[Stale]) -> Point:
    return point._replace(stale=tuple(dict.fromkeys((*point.stale, *stale)))) if stale else point


def at_line(point: Point, instruction: Span | None, row: Span | None) -> Point:
    """The point of a row of IR, for a machine instruction that counts as that row."""
    if instruction and row and instruction.line != row.line:
        return point._replace(moved=True, line=point.line or row.line)
    return point
