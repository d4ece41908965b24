"""What a loop must look like to be vectorised: its variables, its exits and its accesses.

A *stream* is an address that moves on by one element in each iteration, with its loads and stores.
A *counted* exit compares a linear value with an invariant, as a counter's test and a bounds check
do, so code before the loop can tell how many iterations will pass it. Any other exit is a *search*.
"""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from compiler.analysis.dominators import dominators
from compiler.analysis.heap import uses_collector
from compiler.analysis.induction import inductions
from compiler.analysis.linear import constant_step, index_form, is_unsigned_index, linear_form
from compiler.analysis.locations import LONGEST_CHAIN, accessed_type, describe_access
from compiler.analysis.loops import Loop, exits, is_invariant, on_every_iteration
from compiler.ir.address import gep_terms
from compiler.ir.layout import Layout
from compiler.ir.nodes import Block, Instr, made_by
from compiler.ir.ops import NEGATED, SWAPPED, Op
from compiler.ir.types import DOUBLE, FLOAT, I8, I16, I32, I64, PTR, NumberType
from compiler.ir.values import ConstInt, Value
from compiler.passes.helpers.loop_copies import instrs_of

LARGEST_BODY = 100  # instructions
INTEGER_LANES = (I8, I16, I32, I64)
_FAR = 1 << 29  # adding more than this to an index may wrap, and then it is no byte offset


class ObstacleError(Exception):
    """Why a loop stays as it is, in words for the remark."""


class Address(NamedTuple):
    """`base`, plus each index times its stride, plus `offset`."""

    base: Value
    indices: list[tuple[Value, int]]
    offset: int


@dataclass(eq=False)
class Stream:
    lane: NumberType
    step: int  # in bytes: plus or minus the lane's size, or 0 for a load of one place
    family: Hashable  # streams of one family are always the same distance apart
    offset: int  # within the family
    accesses: list[Instr] = field(default_factory=list)

    @property
    def address(self) -> Value:
        return self.accesses[0].args[-1]

    @property
    def size(self) -> int:
        return self.lane.bits // 8

    @property
    def stores(self) -> list[Instr]:
        return [access for access in self.accesses if access.op is Op.STORE]


class CountedExit(NamedTuple):
    """The loop goes on while `tested predicate bound`. Each iteration adds `step` to `tested`."""

    tested: Value
    step: int
    predicate: str
    bound: Value


def address_of(pointer: Value, layout: Layout, within: Loop[Block] | None = None) -> Address:
    """Follows the `getelementptr`s: all of them, or only those `within` a loop."""
    indices: list[tuple[Value, int]] = []
    offset = 0
    for _ in range(LONGEST_CHAIN):
        gep = made_by(pointer, Op.GEP)
        if not gep or (within and is_invariant(gep, within)):
            break
        added, terms = gep_terms(layout, gep.element, gep.args[1:])
        pointer, indices, offset = gep.args[0], indices + terms, offset + added
    return Address(pointer, indices, offset)


class Shape:
    """Raises ObstacleError for a loop of any other shape. Nothing here depends on the target."""

    def __init__(self, loop: Loop[Block]) -> None:
        self.loop, self.header, self.latch = loop, loop.header, loop.latches[0]
        self.function = loop.header.function
        self.layout = self.function.module.layout
        self.instrs = instrs_of(loop)
        self._check_body()
        self._inductions = inductions(loop)
        self.steps: dict[Value, int] = {}  # what an iteration adds to each induction variable
        self.carried: list[Instr] = []  # the header's other phis
        for phi in self.header.phis():
            self._add_variable(phi)
        self.stream_of: dict[Instr, Stream] = {}
        self.streams = self._find_streams()
        self.is_backward = self.streams[0].step < 0
        self.unconditional = set(on_every_iteration(loop, dominators(self.function)))
        self.counted: dict[Block, CountedExit] = {}
        self.searches: list[Block] = []
        for block, _ in exits(loop):
            if counted := self._counted_exit(block.terminator):
                self.counted[block] = counted
            else:
                self.searches.append(block)
        self.delayed = [phi for phi in self.carried if self._is_delayed(phi)]
        self.carried = [phi for phi in self.carried if phi not in self.delayed]

    def start_of(self, phi: Instr) -> Value:
        return next(
            v for v, pred in zip(phi.args, phi.blocks, strict=True) if pred is not self.latch
        )

    def lane_of(self, delayed: Instr) -> NumberType:
        assert isinstance(delayed.type, NumberType)
        return delayed.type

    def step_of(self, value: Value) -> int | None:
        """What each iteration adds to an integer or a pointer, if that is constant."""
        if value.type is PTR:
            found = self._analyze_address(value)
            return found[0] if found else None
        if value.type not in INTEGER_LANES:
            return None
        form = linear_form(value, self.loop, self._inductions)
        return constant_step(form, self._inductions) if form else None

    def on_all_paths(self, instrs: list[Instr]) -> bool:
        """Whether each iteration that reaches the latch runs one of these."""
        covered = {instr.block for instr in instrs}
        for block in self.loop.blocks:
            if block is not self.header and covered.issuperset(block.preds):
                covered.add(block)
        return self.latch in covered

    def _check_body(self) -> None:
        for instr in self.instrs:
            if instr.op is Op.CALL and not (instr.intrinsic and not instr.has_effect):
                raise ObstacleError(f"it calls {instr.args[0].ref}")
            if instr.volatile:
                raise ObstacleError(f"{describe_access(instr)} is volatile")
            if instr.op in (Op.SWITCH, Op.ALLOCA):
                raise ObstacleError(f"vectors have no `{instr.op.name}`")
        if len(self.instrs) > LARGEST_BODY:
            raise ObstacleError("its body is too long")
        seen: set[Block] = set()
        for block in self.loop.blocks:
            if len(self.loop.latches) > 1 or (seen and not seen.issuperset(block.preds)):
                raise ObstacleError("it has more than one way round")
            seen.add(block)

    def _add_variable(self, phi: Instr) -> None:
        entries = zip(phi.args, phi.blocks, strict=True)
        if len({value for value, pred in entries if pred is not self.latch}) > 1:
            raise ObstacleError("it has several starting points, as when it ends another's work")
        induction = self._inductions.get(phi)
        if induction and isinstance(induction.step, ConstInt) and phi.type in INTEGER_LANES:
            self.steps[phi] = induction.step.signed
            return
        self._inductions.pop(phi, None)
        if phi.type is PTR:
            base, indices, offset = address_of(phi.incoming(self.latch), self.layout, self.loop)
            if base is not phi or indices:
                raise ObstacleError(f"the pointer {phi.ref} does not move by a constant step")
            self.steps[phi] = offset
        else:
            self.carried.append(phi)

    def _is_delayed(self, phi: Instr) -> bool:
        """Whether it holds what an earlier iteration loaded, as mem-forward makes of `a[i - 1]`."""
        value: Value = phi
        for _ in self.carried:
            if type(value) is Instr and value in self.carried:
                value = value.incoming(self.latch)
        stream = self.stream_of.get(value) if type(value) is Instr else None
        return bool(stream and stream.step > 0 and not stream.stores and not self.searches)

    def _analyze_address(self, pointer: Value) -> tuple[int, Hashable, tuple[int, ...], int] | None:
        """Its step, its family, its indices' constants, and its offset in the family."""
        base, indices, offset = address_of(pointer, self.layout, self.loop)
        if base not in self.steps and not is_invariant(base, self.loop):
            return None
        step, constants = self.steps.get(base, 0), []
        family: list[Hashable] = [base]
        for index, stride in indices:
            form = index_form(index, self.loop, self._inductions)
            each = constant_step(form, self._inductions) if form else None
            if form is None or each is None or abs(form.constant) > _FAR:
                return None
            terms = frozenset(form.terms.items())
            family.append((terms, form.type, is_unsigned_index(index, self.loop), stride))
            constants.append(form.constant)
            step, offset = step + each * stride, offset + form.constant * stride
        return step, tuple(family), tuple(constants), offset

    def _find_streams(self) -> list[Stream]:
        """Those that move come first."""
        streams: dict[Hashable, Stream] = {}
        for access in self.instrs:
            if access.op is not Op.LOAD and access.op is not Op.STORE:
                continue
            lane, what = accessed_type(access), describe_access(access)
            if not isinstance(lane, NumberType) or lane not in (*INTEGER_LANES, FLOAT, DOUBLE):
                raise ObstacleError(f"{what} is of {lane}, which is no type for a lane")
            found = self._analyze_address(access.args[-1])
            is_fixed_load = found and not found[0] and access.op is Op.LOAD
            if not found or not (8 * abs(found[0]) == lane.bits or is_fixed_load):
                raise ObstacleError(f"{what} does not move from each element to the next")
            stream = streams.setdefault((found, lane), Stream(lane, found[0], found[1], found[3]))
            stream.accesses.append(access)
            self.stream_of[access] = stream
        directions = {stream.step > 0 for stream in streams.values() if stream.step}
        if not directions:
            raise ObstacleError("it walks through no array")
        if len(directions) > 1:
            raise ObstacleError("it walks up one array and down another")
        return sorted(streams.values(), key=lambda stream: not stream.step)

    def _counted_exit(self, branch: Instr) -> CountedExit | None:
        test = made_by(branch.args[0], Op.ICMP)
        if not test:
            return None
        stays_if_true = branch.blocks[0] in self.loop.blocks
        predicate = test.predicate if stays_if_true else NEGATED[test.predicate]
        tested, bound = test.args
        if is_invariant(tested, self.loop):
            tested, bound, predicate = bound, tested, SWAPPED[predicate]
        step = self.step_of(tested) if is_invariant(bound, self.loop) else None
        if not step or abs(step).bit_count() > 1 or abs(step) > 64 or predicate == "eq":
            return None
        # Counting would turn pointers into integers, or take a widened index for a narrow one.
        if tested.type is PTR and (
            uses_collector(self.function.module)
            or address_of(tested, self.layout, self.loop).indices
        ):
            return None
        return CountedExit(tested, step, predicate, bound)
