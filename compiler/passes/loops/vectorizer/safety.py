"""When a group may touch memory in its own order, and touch what the scalar loop might not have.

A group loads before it stores, so no iteration may read what an earlier one of its group writes.
Where the distance between two streams is not known, a test before the loop decides.

A search reads past the element that ends it, and a masked lane reads an element that its iteration
skips. Either needs an object whose size is known: the groups then stop before its end.
"""

from functools import cached_property
from itertools import permutations
from math import prod
from typing import NamedTuple

from compiler.analysis.aliasing import Aliasing
from compiler.analysis.effects import is_allocation
from compiler.analysis.extents import Extents
from compiler.analysis.locations import describe_access, path_of
from compiler.ir.facts import are_apart
from compiler.ir.nodes import Instr, Module, Param
from compiler.ir.types import I64, IntType
from compiler.ir.values import ConstInt, Value, const, splat
from compiler.passes.loops.vectorizer.shape import Address, ObstacleError, Shape, Stream, address_of

MOST_OVERLAP_TESTS = 6
_DEEPEST_CALL = 3  # callers that are followed to an allocation


class Overlap(NamedTuple):
    """Two streams that may meet. If `may_coincide`, an iteration loads before it stores."""

    written: Stream
    other: Stream
    may_coincide: bool


class Room(NamedTuple):
    """A stream starts at `start`, whose base has `size` bytes."""

    stream: Stream
    start: Address
    size: Value


class Safety:
    """The analyses are of the whole module, so they wait until a loop needs them."""

    def __init__(self, module: Module) -> None:
        self._module = module

    @cached_property
    def _aliasing(self) -> Aliasing:
        return Aliasing(self._module)

    @cached_property
    def _extents(self) -> Extents:
        return Extents(self._aliasing.graph, self._module.layout)

    def overlaps(self, shape: Shape, lanes: int) -> list[Overlap]:
        """Those that must be ruled out at run time."""
        found = []
        for written, other in permutations(shape.streams, 2):
            stores, place = written.stores, shape.streams.index
            if not stores or (other.stores and place(other) < place(written)):
                continue
            order = shape.instrs.index
            loads_first = not other.stores and order(other.accesses[-1]) < order(stores[0])
            if written.family == other.family and written.step == other.step:
                ahead = (written.offset - other.offset) * (-1 if shape.is_backward else 1)
                group = lanes * written.size
                behind = group if other.stores else 0 if loads_first else written.size
                if -behind < ahead < group:
                    what = f"{describe_access(other.accesses[0])} depends on"
                    raise ObstacleError(f"{what} {describe_access(stores[0])}, too short a way off")
            elif self._may_meet(written, other):
                if not other.step and self._base(written) is self._base(other):
                    what = describe_access(other.accesses[0])
                    raise ObstacleError(f"{what} may well be of an element that the loop writes")
                found.append(Overlap(written, other, loads_first))
        if len(found) > MOST_OVERLAP_TESTS:
            raise ObstacleError(f"{len(found)} pairs of its arrays may overlap: too many to test")
        return found

    def _base(self, stream: Stream) -> Value:
        return path_of(stream.address, self._module.layout).base

    def _may_meet(self, written: Stream, other: Stream) -> bool:
        one, another = self._base(written), self._base(other)
        pairs = [(store, load) for store in written.stores for load in other.accesses]
        differ_in_type = all(are_apart(store.fact, load.fact) for store, load in pairs)
        if differ_in_type and not other.stores and one is not another:
            return False
        return bool(self._aliasing.objects(one) & self._aliasing.objects(another))

    def rooms(self, shape: Shape) -> list[Room]:
        """For the streams that a group may touch where the scalar loop would not."""
        unsure = [s for s in shape.streams if shape.searches or not shape.on_all_paths(s.accesses)]
        return [self._room(stream, shape) for stream in unsure]

    def _room(self, stream: Stream, shape: Shape) -> Room:
        base, indices, offset = address_of(stream.address, shape.layout)
        if base in shape.steps:
            assert isinstance(base, Instr)
            base, more, added = address_of(shape.start_of(base), shape.layout)
            indices, offset = indices + more, offset + added
        size: Value | None = None
        if (known := self._extents.dereferenceable(path_of(base, shape.layout))) > 0:
            size = const(I64, known)
        elif _is_first(stream, shape):
            size = self._allocated_bytes(base)
        if size is None or stream.step < 0:
            what = describe_access(stream.accesses[0])
            why = "the loop may stop before" if shape.searches else "some iterations skip"
            raise ObstacleError(f"{why} {what}, and the memory there is not known to exist")
        return Room(stream, Address(base, indices, offset), size)

    def _allocated_bytes(self, pointer: Value, depth: int = _DEEPEST_CALL) -> Value | None:
        """For a parameter, the least that any call gives it, if all those sizes are constants."""
        graph = self._aliasing.graph
        if type(pointer) is Param and depth and graph.is_closed(function := pointer.function):
            position = function.params.index(pointer) + 1
            passed = dict.fromkeys(site.args[position] for site in graph.sites[function])
            sizes = [self._allocated_bytes(each, depth - 1) for each in passed]
            known = [size.value for size in sizes if isinstance(size, ConstInt)]
            return const(I64, min(known)) if known and len(known) == len(sizes) else None
        if type(pointer) is not Instr or not is_allocation(pointer):
            return None
        factors = [arg for arg in pointer.args if isinstance(arg.type, IntType)]
        numbers = [factor.value for factor in factors if isinstance(factor, ConstInt)]
        if factors and len(numbers) == len(factors):
            return const(I64, prod(numbers))
        others = [factor for factor in factors if factor is not splat(factor.type, 1)]
        return others[0] if len(others) == 1 else None


def _is_first(stream: Stream, shape: Shape) -> bool:
    """Whether the first iteration is sure to access it, so that it is neither null nor freed."""
    block, order = stream.accesses[0].block, list(shape.loop.blocks).index
    return block in shape.unconditional and all(order(block) <= order(s) for s in shape.searches)
