"""Finds the numbers in memory that each function may read or write, by the reference's types.

A region is described by the way to it from a parameter or a global, so it can be found in a program
whose addresses are all different. For `self.items[i] = 3` that is: from `self`, follow the pointer
at offset 0 twice, and take 32-bit numbers, as many as the length that `i` was checked against.
Pointers are followed but are never part of a region, and neither is padding.
"""

from collections.abc import Iterator
from typing import NamedTuple

from compiler.analysis.cfg import block_order, reverse_postorder
from compiler.analysis.dominators import dominators
from compiler.ir.nodes import Block, Function, Instr, Module, Param
from compiler.ir.ops import Op
from compiler.ir.types import (
    I8,
    PTR,
    VOID,
    ArrayType,
    NumberType,
    StructType,
    Type,
    is_aggregate,
    member_type,
)
from compiler.ir.values import ConstAddress, ConstInt, Global, Value

MOST_POINTERS = 3  # that are followed on the way to a region
MOST_DIMENSIONS = 3
_MOST_REGIONS = 64  # of one function
_ROUNDS = 3  # enough for what a recursive function reaches through itself
_INDEXING = (Op.SEXT, Op.ZEXT)
_UNSEEN = ("llvm.", "rx.fault.", "rx.alloc", "rx.vec.", "rx.gc.")  # these print nothing


class Path(NamedTuple):
    """Starts from a parameter's value or a global's address, and adds each offset in turn. Between
    two offsets it loads a pointer."""

    root: int | str
    offsets: tuple[int, ...] = (0,)

    def plus(self, offset: int) -> "Path":
        return Path(self.root, (*self.offsets[:-1], self.offsets[-1] + offset))


class Length(NamedTuple):
    """A count that only the run knows: a parameter's value, or the 32 bits stored at a path."""

    path: Path
    stored: bool


class Dimension(NamedTuple):
    elements: int | Length
    stride: int


class Place(NamedTuple):
    """Where a pointer may point. `name` has a `{}` for each dimension, as in `.grid[{}][{}]`."""

    path: Path
    dimensions: tuple[Dimension, ...] = ()
    name: str = ""
    type: Type = VOID  # of what is there, if that is known
    within: Type = VOID  # the outermost type whose layout the offsets rely on


class Region(NamedTuple):
    path: Path
    dimensions: tuple[Dimension, ...]
    type: NumberType
    name: str
    within: Type
    read: bool
    written: bool


class Footprint(NamedTuple):
    """What a call touches, those that it makes included."""

    regions: list[Region]
    prints: bool  # or reads input, or does anything else outside the program
    writes: bool  # to any memory that its caller might see, whether or not in a region


def footprints(module: Module) -> dict[str, Footprint]:
    return _Analysis(module).run()


def _callers_first(module: Module) -> list[Function]:
    def callees(function: Function | None) -> list[Function | None]:
        if function is None:
            return [*module.definitions()]
        return [call.callee for call in function.calls() if call.callee and call.callee.blocks]

    return [function for function in reverse_postorder(None, callees) if function]


def _unextended(value: Value) -> Value:
    return value.args[0] if isinstance(value, Instr) and value.op in _INDEXING else value


def _tested_bound(index: Value, block: Block) -> Value | None:
    """What the index was found to be less than, on the way to this block."""
    above = dominators(block.function).idom
    while parent := above.get(block):
        branch = parent.terminator
        test = branch.args[0] if branch.op is Op.BR and branch.args else None
        is_less = isinstance(test, Instr) and test.predicate in ("ult", "slt")
        if (
            isinstance(test, Instr)
            and is_less
            and branch.blocks[0] is block
            and _unextended(test.args[0]) is index
        ):
            return test.args[1]
        block = parent
    return None


def _is_local(pointer: Value) -> bool:
    while isinstance(pointer, Instr) and pointer.op is Op.GEP:
        pointer = pointer.args[0]
    return isinstance(pointer, Instr) and pointer.op is Op.ALLOCA


class _Analysis:
    def __init__(self, module: Module) -> None:
        self._layout = module.layout
        self._top_down = _callers_first(module)
        self._found = {f.name: Footprint([], False, False) for f in self._top_down}
        self._fields: dict[tuple[Type, int], str] = {}
        self._room: dict[Value, int] = {}  # the bytes that every caller has behind a parameter
        self._places: dict[Value, Place] = {}
        for function in self._top_down:
            self._survey(function)
        for function in self._top_down:
            self._find_places(function)

    def run(self) -> dict[str, Footprint]:
        for _ in range(_ROUNDS):
            before = dict(self._found)
            for function in reversed(self._top_down):
                self._found[function.name] = self._footprint(function)
            if before == self._found:
                break
        return self._found

    def _survey(self, function: Function) -> None:
        """A field's address is named after the field. C's arrays have only callers' sizes."""
        for instr in function.instrs():
            if instr.op is Op.GEP and isinstance(instr.element, StructType) and instr.element.name:
                index, name = instr.args[-1], instr.name.partition(".")[0]
                if (
                    len(instr.args) == 3
                    and isinstance(index, ConstInt)
                    and name.strip("v0123456789")
                ):
                    self._fields.setdefault((instr.element, index.value), name)
            elif instr.callee and instr.callee.blocks:
                for param, given in zip(instr.callee.params, instr.args[1:], strict=False):
                    if param.type is PTR:
                        room = self._room_behind(given)
                        self._room[param] = min(self._room.get(param, room), room)

    def _room_behind(self, pointer: Value) -> int:
        if isinstance(pointer, Global):
            return self._layout.size(pointer.value_type)
        if not isinstance(pointer, Instr):
            return self._room.get(pointer, 0)
        if pointer.op is Op.ALLOCA and not pointer.args:
            return self._layout.size(pointer.element)
        if pointer.op is Op.GEP and all(
            isinstance(index, ConstInt) and not index.value for index in pointer.args[1:]
        ):
            return self._room_behind(pointer.args[0])
        return 0

    def _place(self, value: Value) -> Place | None:
        symbol, offset = (
            (value.symbol, value.offset) if isinstance(value, ConstAddress) else (value, 0)
        )
        if isinstance(symbol, Global) and symbol.init and not symbol.constant:
            if offset:
                return Place(
                    Path(symbol.name, (offset,)), name=f"+{offset}", within=symbol.value_type
                )
            return Place(Path(symbol.name), type=symbol.value_type)
        return self._places.get(value)

    def _find_places(self, function: Function) -> None:
        for number, param in enumerate(function.params):
            if param.type is PTR:
                type_ = param.attrs.sret or param.attrs.byval or VOID
                self._places[param] = Place(Path(number), type=type_)
        for block in block_order(function):
            for instr in block.instrs:
                is_step = instr.op is Op.GEP or (instr.op is Op.LOAD and instr.type is PTR)
                base = self._place(instr.args[0]) if is_step else None
                if base and (place := self._step(instr, base)):
                    self._places[instr] = place

    def _step(self, instr: Instr, base: Place) -> Place | None:
        if instr.op is Op.LOAD:
            if base.dimensions or len(base.path.offsets) > MOST_POINTERS:
                return None
            path = Path(base.path.root, (*base.path.offsets, 0))
            return Place(
                path, name=base.name, within=base.within if base.within is not VOID else PTR
            )
        first, *rest = instr.args[1:]
        type_, stride = instr.element, self._layout.size(instr.element)
        place = base._replace(type=type_, within=type_ if base.within is VOID else base.within)
        if not (rest and isinstance(first, ConstInt) and not first.value):
            count = self._count(instr, base, stride)
            if not count:
                return None
            place = _indexed(place, count, stride)
        for index in rest:
            if not is_aggregate(place.type):
                return None
            place = self._member(place, index.value if isinstance(index, ConstInt) else 0)
        return place

    def _member(self, place: Place, index: int) -> Place:
        """An index into an array stands for all of them."""
        type_, inner = place.type, member_type(place.type, index)
        place = place._replace(type=inner, within=type_ if place.within is VOID else place.within)
        if isinstance(type_, ArrayType):
            return _indexed(place, type_.count, self._layout.size(inner))
        name = f"{place.name}.{self._fields.get((type_, index), index)}"
        return place._replace(path=place.path.plus(self._layout.offset(type_, index)), name=name)

    def _count(self, gep: Instr, base: Place, stride: int) -> int | Length | None:
        """How many elements a bare pointer has: by a test of the index, or by its callers."""
        if base.dimensions or not stride:
            return None
        index = _unextended(gep.args[1])
        if (bound := _tested_bound(index, gep.block)) and (length := self._length(bound)):
            return length
        if room := self._room_behind(gep.args[0]):
            return room // stride
        # A list that grows is indexed by its own length, which lies beside the pointer.
        length = self._length(index)
        if isinstance(length, Length) and length.stored:
            beside = (length.path.root, length.path.offsets[:-1])
            return length if beside == (base.path.root, base.path.offsets[:-2]) else None
        return None

    def _length(self, value: Value) -> int | Length | None:
        value = _unextended(value)
        if isinstance(value, ConstInt):
            return max(value.signed, 0)
        if isinstance(value, Param):
            return Length(Path(value.function.params.index(value)), stored=False)
        is_load = isinstance(value, Instr) and value.op is Op.LOAD
        place = self._place(value.args[0]) if is_load and isinstance(value, Instr) else None
        wide = self._layout.store_size(value.type) >= 4
        return Length(place.path, stored=True) if place and wide and not place.dimensions else None

    def _footprint(self, function: Function) -> Footprint:
        regions: dict[object, Region] = {}
        prints = writes = False
        for instr in function.instrs():
            for region in self._touched(instr):
                key = region[:3]
                if old := regions.get(key):
                    read, written = old.read or region.read, old.written or region.written
                    regions[key] = old._replace(read=read, written=written)
                elif len(regions) < _MOST_REGIONS and len(region.dimensions) <= MOST_DIMENSIONS:
                    regions[key] = region
            callee = instr.callee
            if instr.op is Op.STORE or instr.intrinsic in ("memcpy", "memmove", "memset"):
                writes |= not _is_local(instr.args[1])
            elif callee and callee.blocks:
                prints |= self._found[callee.name].prints
                writes |= self._found[callee.name].writes
            elif instr.op is Op.CALL:
                prints |= not (callee and callee.name.startswith(_UNSEEN))
        return Footprint(list(regions.values()), prints, writes)

    def _touched(self, instr: Instr) -> Iterator[Region]:
        if instr.op is Op.LOAD:
            yield from self._numbers(self._place(instr.args[0]), instr.type, False)
        elif instr.op is Op.STORE:
            yield from self._numbers(self._place(instr.args[1]), instr.args[0].type, True)
        elif instr.intrinsic in ("memcpy", "memmove", "memset"):
            type_ = self._copied_type(instr)
            yield from self._numbers(self._place(instr.args[1]), type_, True)
            yield from self._numbers(self._place(instr.args[2]), type_, False)
        elif instr.callee and instr.callee.blocks:
            for region in self._found[instr.callee.name].regions:
                if seen := self._from_caller(region, instr.args[1:]):
                    yield seen

    def _copied_type(self, copy: Instr) -> Type:
        size = copy.args[3]
        for end in copy.args[1:3]:
            place = self._place(end)
            is_variable = isinstance(end, Instr) and end.op is Op.ALLOCA
            type_ = end.element if is_variable and isinstance(end, Instr) else VOID
            type_ = place.type if place else type_
            if (
                type_ is not VOID
                and isinstance(size, ConstInt)
                and self._layout.size(type_) == size.value
            ):
                return type_
        return VOID

    def _numbers(self, place: Place | None, type_: Type, written: bool) -> Iterator[Region]:
        if place is None:
            return
        # A front end may leave out the `getelementptr` of a first member.
        while (
            is_aggregate(place.type) and not is_aggregate(type_) and self._layout.size(place.type)
        ):
            place = self._member(place, 0)
        if isinstance(type_, NumberType) and type_.bits <= 64 and place.type in (type_, VOID, I8):
            within = type_ if place.within is VOID else place.within
            yield Region(
                place.path, place.dimensions, type_, place.name, within, not written, written
            )
        elif is_aggregate(type_):
            for index in range(len(type_.fields) if isinstance(type_, StructType) else 1):
                member = self._member(place._replace(type=type_), index)
                yield from self._numbers(member, member.type, written)

    def _from_caller(self, region: Region, arguments: list[Value]) -> Region | None:
        """A callee's region, by the way to it from the caller's own parameters."""

        def reached(path: Path) -> tuple[Place, Path] | None:
            if isinstance(path.root, str):
                return Place(Path(path.root)), path
            base = self._place(arguments[path.root])
            if not base or (base.dimensions and len(path.offsets) > 1):
                return None
            offsets = (*base.path.plus(path.offsets[0]).offsets, *path.offsets[1:])
            return (
                (base, Path(base.path.root, offsets)) if len(offsets) <= MOST_POINTERS + 1 else None
            )

        if not (found := reached(region.path)):
            return None
        base, path = found
        dimensions = list(base.dimensions)
        for count, stride in region.dimensions:
            known: int | Length | None = count
            if isinstance(count, Length) and count.stored:
                at = reached(count.path)
                known = Length(at[1], True) if at and not at[0].dimensions else None
            elif isinstance(count, Length):
                known = self._length(arguments[int(count.path.root)])
            if not known or (base.dimensions and isinstance(known, Length)):
                return None
            dimensions.append(Dimension(known, stride))
        return region._replace(
            path=path,
            dimensions=tuple(dimensions),
            name=base.name + region.name,
            within=region.within if base.within is VOID else base.within,
        )


def _indexed(place: Place, count: int | Length, stride: int) -> Place:
    dimensions = (*place.dimensions, Dimension(count, stride))
    return place._replace(dimensions=dimensions, name=place.name + "[{}]")
