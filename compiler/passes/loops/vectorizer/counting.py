"""Scalar code before and after the vector loop: how many iterations it may do, and their values."""

from functools import reduce

from compiler.analysis.intervals import bits_of
from compiler.analysis.loops import is_invariant
from compiler.ir.builder import Builder
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import I8, I32, PTR, IntType, int_type
from compiler.ir.values import Constant, Value, const, splat
from compiler.passes.helpers.simplify import simplified
from compiler.passes.loops.vectorizer.safety import Overlap, Room
from compiler.passes.loops.vectorizer.shape import CountedExit, Shape, Stream


def resize(builder: Builder, value: Value, type_: IntType, signed: bool = False) -> Value:
    if value.type is type_:
        return value
    extension = Op.SEXT if signed else Op.ZEXT
    return builder.cast(Op.TRUNC if bits_of(value) > type_.bits else extension, value, type_)


def _folded(instr: Instr) -> Value:
    """Only constants: other operands may be out of SSA form until all the loops are done."""
    return simplified(instr) if all(isinstance(arg, Constant) for arg in instr.args) else instr


class Iteration:
    """Computes the linear values of the iteration with this number, or else of the first."""

    def __init__(self, shape: Shape, builder: Builder, number: Value | None = None) -> None:
        self.shape, self.builder, self.number = shape, builder, number
        self.word = int_type(8 * shape.layout.pointer_bytes)
        self._values: dict[Value, Value] = {}

    def of(self, value: Value) -> Value:
        if is_invariant(value, self.shape.loop):
            return value
        assert isinstance(value, Instr)
        if value not in self._values:
            if value.op is Op.PHI:
                self._values[value] = self._advanced(value)
            else:
                copy = self.builder.copy(value, [self.of(arg) for arg in value.args])
                copy.variable = ""
                self._values[value] = _folded(copy)
        return self._values[value]

    def _advanced(self, phi: Instr) -> Value:
        builder, start = self.builder, self.shape.start_of(phi)
        if self.number is None:
            return start
        type_ = phi.type if isinstance(phi.type, IntType) else self.word
        step = const(type_, self.shape.steps[phi])
        moved = builder.binary(Op.MUL, resize(builder, self.number, type_), step)
        if phi.type is PTR:
            return builder.gep(I8, start, [moved], phi.name)
        return builder.binary(Op.ADD, start, moved, phi.name)


def safe_iterations(first: Iteration, rooms: list[Room], may_finish: bool) -> Value:
    """So many pass every counted exit and stay in every room. The last `may_finish` at the latch.

    Too low a count is safe, as where it wraps to 0: the scalar loop does the rest.
    """
    shape, builder = first.shape, first.builder
    counts = [
        _passes(first, exit_, may_finish and block is shape.latch)
        for block, exit_ in shape.counted.items()
    ]
    counts += [_fitting(first, room) for room in rooms]
    type_ = int_type(max(I32.bits, *map(bits_of, counts)))

    def least(a: Value, b: Value) -> Value:
        return builder.select(builder.icmp("ult", a, b), a, b, "safe")

    return reduce(least, [resize(builder, count, type_) for count in counts])


def _passes(first: Iteration, exit_: CountedExit, and_one_more: bool) -> Value:
    builder, (tested, step, predicate, bound) = first.builder, exit_
    start = first.of(tested)
    if start.type is PTR:
        start, bound = (builder.cast(Op.PTRTOINT, end, first.word) for end in (start, bound))
    type_, limit, is_strict = start.type, bound, predicate[-1] == "t"
    assert isinstance(type_, IntType)
    if and_one_more:  # count from a step earlier, which is what the guard of a rotated loop tests
        start = _folded(builder.binary(Op.ADD, start, const(type_, -step)))
    if predicate != "ne" and predicate[1] != ("l" if step > 0 else "g"):
        # It moves away from its bound, as an index that counts down does: it passes until it wraps.
        lowest = 1 << type_.bits - 1 if predicate[0] == "s" else 0
        limit, is_strict = const(type_, lowest - (step > 0)), False
    distance = builder.binary(Op.SUB, *((limit, start) if step > 0 else (start, limit)))
    if is_strict and abs(step) > 1:
        distance, is_strict = builder.binary(Op.ADD, distance, const(type_, -1)), False
    count = builder.binary(Op.LSHR, distance, const(type_, abs(step).bit_length() - 1))
    if predicate == "ne" or (predicate == "ult" and step == 1 and start is const(type_, 0)):
        return count
    if not is_strict:
        count = builder.binary(Op.ADD, count, const(type_, 1))
    return builder.select(builder.icmp(predicate, start, bound), count, const(type_, 0), "passing")


def _fitting(first: Iteration, room: Room) -> Value:
    builder, word, stream = first.builder, first.word, room.stream
    offset: Value = const(word, room.start.offset)
    for index, stride in room.start.indices:
        wide = resize(builder, first.of(index), word, signed=True)
        offset = builder.binary(Op.ADD, builder.binary(Op.MUL, wide, const(word, stride)), offset)
    size = resize(builder, room.size, word)
    left = builder.binary(Op.SUB, size, offset)
    count = builder.binary(Op.LSHR, left, const(word, stream.size.bit_length() - 1))
    if not stream.step:  # if its one element is there, it sets no limit
        count = builder.cast(Op.SEXT, builder.icmp("ne", count, const(word, 0)), word)
    return builder.select(builder.icmp("ult", offset, size), count, const(word, 0), "room")


def keep_apart(first: Iteration, overlap: Overlap, lanes: int, count: Value) -> Value:
    """Whether no group will see these streams meet. The pointers are compared, not subtracted,
    since the collector lets none become an integer."""
    builder, (written, other, may_coincide) = first.builder, overlap

    def at(stream: Stream, elements: int | Value) -> Value:
        """The edge of the element that is so many iterations on, on the side that is met first."""
        if isinstance(elements, int):
            elements = const(first.word, elements)
        if not stream.step:
            is_far = elements is not const(first.word, 0)
            index: Value = const(first.word, is_far != first.shape.is_backward)
        elif stream.step < 0:
            index = builder.binary(Op.SUB, splat(elements.type, 1), elements)
        else:
            index = elements
        return builder.gep(stream.lane, first.of(stream.address), [index])

    behind: int | Value = count
    ahead: int | Value = count
    if written.step == other.step:
        behind, ahead = (lanes if other.stores else 0 if may_coincide else 1), lanes
    predicate = "uge" if first.shape.is_backward else "ule"
    is_behind = builder.icmp(predicate, at(written, behind), at(other, 0))
    is_ahead = builder.icmp(predicate, at(other, ahead), at(written, 0))
    return builder.binary(Op.OR, is_behind, is_ahead, "apart")
