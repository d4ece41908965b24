"""Evaluates terms in a stopped program, and presents a variable's pieces as its bytes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from compiler.execute.interpreter.values import constant_value, decode, encode
from compiler.frontend.variables import Bytes
from compiler.ir.layout import Layout
from compiler.ir.nodes import Instr, Local
from compiler.ir.ops import Op
from compiler.ir.types import PTR, Type
from compiler.ir.values import Constant, Symbol
from compiler.tools.debug.variables.terms import (
    UNASSIGNED,
    Computed,
    Gone,
    Offset,
    Piece,
    Promoted,
    Stale,
    Stored,
    Term,
)

UNREADABLE = "unreadable memory"
COLLECTED = "unavailable: nothing needs it, so the collector may have freed it"


class State(Protocol):
    """One frame of a stopped program. IR has `value`; machine code `register` and `pc_offset`."""

    def read(self, address: int, size: int) -> bytes | None: ...

    def symbol(self, name: str) -> int | None: ...


class UnavailableError(Exception):
    """Its message says why there is no value."""


class StaleRange(NamedTuple):
    addresses: range | None  # None if it may be anywhere
    why: str


class Program(NamedTuple):
    """What is the same in every frame."""

    layout: Layout
    memory_operand: str  # as in the target's record
    lost_globals: Mapping[str, Stale] = {}  # whose memory is no longer written


class Reader:
    """Reads for one frame. It notes where it found things, in `registers` and the like."""

    def __init__(self, state: Any, program: Program) -> None:
        self.state, self.layout, self._program = state, program.layout, program
        self.stale: Sequence[StaleRange] = ()
        self.stale_in_frame: Sequence[StaleRange] = ()  # what may apply to this frame's own slots
        self.has_collected = False

    def stale_range(self, stale: Stale) -> StaleRange | None:
        try:
            start = None if stale.address is None else self.value(stale.address)
        except UnavailableError:
            start = None
        if isinstance(start, PiecesView):
            return None
        addresses = None if start is None else range(start, start + stale.size)
        return StaleRange(addresses, stale.why.reason)

    def value(self, term: Term) -> Any:
        """As the interpreter has it. The address of a promoted slot is a view of its contents."""
        if isinstance(term, Gone):
            raise UnavailableError(term.reason)
        if isinstance(term, Local):
            if (found := self.state.value(term.id)) is None:
                raise UnavailableError(UNASSIGNED.reason)
            return found
        if isinstance(term, Constant):
            return constant_value(term, self._address_of, self.layout)
        if isinstance(term, Promoted):
            return PiecesView(self, term.pieces)
        if isinstance(term, Offset):
            base = self.value(term.base)
            limit = 1 << 8 * self.layout.pointer_bytes
            return (
                base.at(term.bytes) if isinstance(base, PiecesView) else (base + term.bytes) % limit
            )
        if isinstance(term, Stored):
            return decode(term.type or PTR, self.stored(term)[0], self.layout)
        assert isinstance(term, Computed)
        args = [*map(self.value, term.args)]
        if any(isinstance(arg, PiecesView) for arg in args):
            raise UnavailableError("unavailable: it is computed from an address that is gone")
        try:
            found = term.compute(*args)
        except (ArithmeticError, IndexError):  # at a row that runs ahead of the test that guards it
            raise UnavailableError(UNASSIGNED.reason) from None
        return int(found) if isinstance(found, bool) else found

    def stored(self, term: Stored) -> tuple[int, str, int | None]:
        """Its bits, and the first of its places that can be read: a name, and any address."""
        size = self.layout.store_size(term.type or PTR)
        for register, offset in term.places:
            held = self.state.register(register)
            if held is None:
                continue
            if offset is None:
                return held, register, None
            if (data := self.state.read(held + offset, size)) is not None:
                return int.from_bytes(data, "little"), self.operand(register, offset), held + offset
        raise UnavailableError(term.otherwise.reason)

    def operand(self, base: str, offset: int) -> str:
        return self._program.memory_operand.format(base=base, offset=offset)

    def _address_of(self, symbol: Symbol) -> int:
        if lost := self._program.lost_globals.get(symbol.name):
            raise UnavailableError(lost.why.reason)
        address: int | None = self.state.symbol(symbol.name)
        if address is None:
            raise UnavailableError(f"unavailable: `{symbol.name}` has no known address")
        return address

    def target(self, pointer: Any, *, in_frame: bool = False, unrooted: bool = False) -> View:
        if isinstance(pointer, PiecesView):
            return pointer
        return MemoryView(self, pointer, self.stale_in_frame if in_frame else self.stale, unrooted)

    def follow(self, pointer: Any, unrooted: bool) -> View:
        if unrooted and self.has_collected and not isinstance(pointer, PiecesView):
            raise UnavailableError(COLLECTED)
        return self.target(pointer)


class MemoryView(NamedTuple):
    reader: Reader
    address: int
    stale: Sequence[StaleRange]
    unrooted: bool = False

    def number(self, offset: int, size: int) -> int:
        start = self.address + offset
        for addresses, why in self.stale:
            if addresses is None or (start < addresses.stop and addresses.start < start + size):
                raise UnavailableError(why)
        data = self.reader.state.read(start, size) if start > 0 else None
        if data is None:
            raise UnavailableError(UNREADABLE)
        return int.from_bytes(data, "little")

    def at(self, offset: int) -> MemoryView:
        return self._replace(address=self.address + offset)

    def follow(self, offset: int) -> View:
        pointer = self.number(offset, self.reader.layout.pointer_bytes)
        return self.reader.follow(pointer, self.unrooted)


class PiecesView:
    def __init__(self, reader: Reader, pieces: Sequence[Piece], start: int = 0) -> None:
        self._reader, self._pieces, self._start = reader, pieces, start

    def at(self, offset: int) -> PiecesView:
        return PiecesView(self._reader, self._pieces, self._start + offset)

    def _piece(self, at: int) -> Piece:
        for piece in self._pieces:
            if piece.start <= at < piece.end:
                return piece
        raise UnavailableError(UNREADABLE)

    def _memory(self, piece: Piece) -> View:
        address, in_frame = self._reader.value(piece.term), _is_in_frame(piece.term)
        view = self._reader.target(address, in_frame=in_frame, unrooted=piece.unrooted)
        return view.at(piece.skip - piece.start)

    def number(self, offset: int, size: int) -> int:
        start = at = self._start + offset
        total = 0
        while at < start + size:
            piece = self._piece(at)
            count = min(piece.end, start + size) - at
            if piece.in_memory:
                bits = self._memory(piece).number(at, count)
            else:
                bits = self._bits(piece.term) >> 8 * (at - piece.start + piece.skip)
            total |= (bits & (1 << 8 * count) - 1) << 8 * (at - start)
            at += count
        return total

    def _bits(self, term: Term) -> int:
        value = self._reader.value(term)
        if isinstance(value, PiecesView):
            raise NoAddressError("unavailable: it points to a variable that has no address")
        return encode(_type_of(term), value, self._reader.layout)

    def follow(self, offset: int) -> View:
        at = self._start + offset
        piece = self._piece(at)
        if piece.in_memory:
            return self._memory(piece).follow(at)
        try:
            pointer = self.number(offset, self._reader.layout.pointer_bytes)
        except NoAddressError:
            pointer = self._reader.value(piece.term)
        return self._reader.follow(pointer, piece.unrooted)


class NoAddressError(UnavailableError):
    """A pointer has no number, though what it points to can be followed."""


View = MemoryView | PiecesView


def _type_of(term: Term) -> Type:
    return getattr(term, "type", None) or PTR


def _is_in_frame(address: Term) -> bool:
    base = address.base if isinstance(address, Offset) else address
    if isinstance(base, Stored):
        return base.type is None
    return isinstance(base, Instr) and base.op is Op.ALLOCA


def bytes_of(reader: Reader, pieces: Sequence[Piece], path: Sequence[int], offset: int) -> Bytes:
    view: View = PiecesView(reader, pieces)
    for step in path:
        view = view.follow(step)
    return view.at(offset)
