"""The source's frames and variables in a stopped program."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from compiler.frontend.variables import Declarations, Declared
from compiler.ir.nodes import Local
from compiler.ir.types import VOID
from compiler.ir.values import Constant, Global
from compiler.link.host import Host
from compiler.tools.debug.variables.reading import (
    PiecesView,
    Program,
    Reader,
    StaleRange,
    State,
    UnavailableError,
    bytes_of,
)
from compiler.tools.debug.variables.render import render
from compiler.tools.debug.variables.terms import (
    Binding,
    Computed,
    Gone,
    Joined,
    Offset,
    Piece,
    Point,
    Promoted,
    Scope,
    Stored,
)

MOST_GLOBALS = 64
_COLLECTIONS = Host._fields.index("collections")  # the word of `rx.host` that counts them


class Variable(NamedTuple):
    name: str
    type: str
    text: str  # its value, or why there is none
    available: bool  # at least some of it is
    where: str = ""  # in words: `%sum`, `a0`, `16(sp)`, `constant`
    registers: tuple[str, ...] = ()
    memory: tuple[tuple[int, int], ...] = ()  # addresses and sizes
    values: tuple[int, ...] = ()  # the ids of the SSA values that hold it
    parts: tuple[tuple[str, str], ...] = ()  # each number or text in it, by its path
    whole: bool = False  # all of it is available


class SourceFrame(NamedTuple):
    function: str
    line: int | None
    inlined: bool
    variables: list[Variable]


class Frame(NamedTuple):
    """A frame of the running code, about to run a row; or, if it is not the innermost, in it."""

    function: str
    row: int
    state: State


class Described(NamedTuple):
    frames: list[list[SourceFrame]]  # for each `Frame`, innermost first: its inlined calls, and it
    globals: list[Variable]


class Located(NamedTuple):
    line: int | None
    point: Point | None


# From a function, a row's id, and whether the frame is inside the row's call.
Locate = Callable[[str, int, bool], Located]


class Variables:
    def __init__(
        self, locate: Locate, program: Program, declarations: Declarations, functions: list[str]
    ) -> None:
        self._locate, self._program, self._functions = locate, program, functions
        self._globals = [_global(each) for each in declarations.globals[:MOST_GLOBALS]]
        self.has_source = bool(declarations.functions)  # IR and assembly are their own

    def describe(self, frames: Sequence[Frame], most: int | None = None) -> Described:
        """`frames` is the whole stack, innermost first. Only the first `most` get variables."""
        if not frames:
            return Described([], [])
        located = [self._locate(f.function, f.row, index > 0) for index, f in enumerate(frames)]
        readers = [Reader(frame.state, self._program) for frame in frames]
        self._share_stale_memory(readers, located)
        state = frames[0].state
        names = cache(lambda: {state.symbol(name): name for name in self._functions})

        def variables(reader: Reader, bindings: Sequence[Binding]) -> list[Variable]:
            return [_variable(reader, b, lambda at: names().get(at, "")) for b in bindings]

        described = []
        for index, (frame, reader, (line, point)) in enumerate(
            zip(frames, readers, located, strict=True)
        ):
            scopes = point.scopes if point else (Scope(frame.function, None, ()),)
            is_shown = most is None or index < most
            described.append(
                [
                    SourceFrame(
                        scope.function if scope is not scopes[-1] else frame.function,
                        scope.line or line,
                        scope is not scopes[-1],
                        variables(reader, scope.bindings if is_shown else ()),
                    )
                    for scope in scopes
                ]
            )
        return Described(described, variables(readers[0], self._globals))

    def has_moved(self, function: str, row: int) -> bool:
        """Whether the row runs somewhere other than where its line does."""
        point = self._locate(function, row, False).point
        return point is not None and point.moved

    def other_line(self, function: str, row: int) -> int | None:
        """The line whose variables a row has, if not its own: a spill's, or a phi's copy's."""
        point = self._locate(function, row, False).point
        return point and point.line

    def _share_stale_memory(self, readers: list[Reader], located: list[Located]) -> None:
        """Any frame may point to what one left stale, but no caller spoils a callee's slots."""
        stale: dict[StaleRange, None] = {}
        state, word = readers[0].state, self._program.layout.pointer_bytes
        host = state.symbol("rx.host")
        has_collected = host is not None and any(state.read(host + _COLLECTIONS * word, word) or ())
        for reader, (_, point) in zip(readers, located, strict=True):
            if point and point.stale:
                stale |= dict.fromkeys(filter(None, map(reader.stale_range, point.stale)))
            reader.stale_in_frame, reader.has_collected = list(stale), has_collected
        everywhere = list(stale)
        for name, lost in self._program.lost_globals.items():
            if start := state.symbol(name):
                everywhere.append(StaleRange(range(start, start + lost.size), lost.why.reason))
        for reader in readers:
            reader.stale = everywhere


def _global(declared: Declared) -> Binding:
    symbol = Global(str(declared.address), VOID, None)
    return Binding(declared, (Piece(0, declared.type.size, symbol, True),))


def _variable(reader: Reader, binding: Binding, code: Callable[[int], str]) -> Variable:
    declared, pieces = binding
    text, parts, missing, available = render(
        declared.type, lambda: bytes_of(reader, pieces, declared.path, declared.offset), code
    )
    found = list(_places(reader, pieces)) if available and not declared.path else []
    return Variable(
        declared.name,
        declared.type.name,
        text,
        available,
        ", ".join(list(dict.fromkeys(place.text for place in found))[:8]),
        tuple(name for place in found for name in place.registers),
        tuple(place.memory for place in found if place.memory),
        tuple(place.value for place in found if place.value is not None),
        tuple(parts.items()),
        not missing,
    )


class _Place(NamedTuple):
    text: str
    registers: tuple[str, ...] = ()
    memory: tuple[int, int] | None = None
    value: int | None = None


def _places(reader: Reader, pieces: Sequence[Piece]) -> Iterator[_Place]:
    for piece in pieces:
        term = piece.term
        if isinstance(term, Computed) and isinstance(term.compute, Joined) and not piece.in_memory:
            size = term.compute.word_bits // 8
            words = [*_places(reader, [Piece(0, size, word) for word in term.args])]
            yield from [word for word in words if word.text != "constant"] or words
            continue
        try:
            yield _in_memory(reader, piece) if piece.in_memory else _held(reader, piece)
        except UnavailableError:
            continue


def _in_memory(reader: Reader, piece: Piece) -> _Place:
    address = reader.value(piece.term)
    if isinstance(address, PiecesView):
        return _Place("computed")
    base: Any = piece.term.base if isinstance(piece.term, Offset) else piece.term
    offset = address + piece.skip - reader.value(base)
    if isinstance(base, Stored):
        _, name, spilled = reader.stored(base)
        text = reader.operand(name, offset) if spilled is None else "memory"
    elif isinstance(base, Local | Constant):
        text = f"at {base.ref}{f'{offset:+}' * bool(offset)}"
    else:
        text = "memory"
    return _Place(text, memory=(address + piece.skip, piece.end - piece.start))


def _held(reader: Reader, piece: Piece) -> _Place:
    term = piece.term
    if isinstance(term, Gone):
        raise UnavailableError(term.reason)
    if isinstance(term, Local):
        return _Place(term.ref, value=term.id)
    if isinstance(term, Stored):
        _, name, address = reader.stored(term)
        known = (r for r, at in term.places if at is None and reader.state.register(r) is not None)
        spilled = [(reader.state.register(r), at) for r, at in term.places if at is not None]
        address = next((held + at for held, at in spilled if held is not None), address)
        size = piece.end - piece.start
        return _Place(name, tuple(known), None if address is None else (address, size))
    return _Place("computed" if isinstance(term, Computed | Offset | Promoted) else "constant")
