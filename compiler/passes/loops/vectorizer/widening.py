"""The recipe for a loop's vector code: a graph of operations on lanes, of no fixed number yet.

C computes with bytes as `int`, which would leave room for a quarter of the lanes. So each value is
asked for only its low bits, and sums, products and logic ask no more of their operands:

    trunc(zext(a) + zext(b))        becomes an `add` of i8 lanes

A comparison or a right shift needs its operands whole, and takes the narrowest lanes that their
intervals fit in. Branches become masks, and the phis where they join become selects.
"""

from dataclasses import dataclass
from functools import reduce

from compiler.analysis import intervals
from compiler.analysis.intervals import Interval, bits_of, full, union, within
from compiler.analysis.loops import is_invariant
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import NEGATED, Op
from compiler.ir.types import I1, I8, I32, FloatType, IntType, NumberType
from compiler.ir.values import ConstInt, Value, const
from compiler.passes.loops.vectorizer.idioms import find_idiom
from compiler.passes.loops.vectorizer.shape import INTEGER_LANES, ObstacleError, Shape, Stream

EXTREMES = ("smin", "smax", "umin", "umax")
_LOGIC = ("and", "or", "xor")
_LOW_BITS_ONLY = ("add", "sub", "mul", *_LOGIC)
_ON_FLOATS = ("fadd", "fsub", "fmul", "fdiv", "fneg", "fpext", "fptrunc")
_DEEPEST = 8  # operands that are followed to find an interval


@dataclass(frozen=True, eq=False)
class Node:
    """`op` is an opcode or an intrinsic, or one of three leaves.

    `splat` has an invariant as its `detail`, `steps` an induction variable, and `load` a stream.
    `delayed` moves its operand's lanes on by one iteration, and its `detail` is the scalar phi.
    """

    op: str
    lane: NumberType
    args: tuple["Node", ...]
    detail: Value | Stream | str
    source: Instr

    @property
    def bits(self) -> int:
        """A mask takes as much room as the lanes that were compared."""
        return self.lane.bits if self.lane is not I1 else max(arg.bits for arg in self.args)


def narrowest(values: Interval, signed: bool) -> IntType | None:
    fitting = (t for t in INTEGER_LANES if within(values, full(t.bits) if signed else (0, t.mask)))
    return next(fitting, None)


def exact_lane(values: Interval) -> tuple[IntType, bool]:
    """The narrowest lane that holds these numbers, and whether it must be read as signed."""
    lane = narrowest(values, signed=values[0] < 0)
    assert lane
    return lane, values[0] < 0


class Recipe:
    """A mask of None has every lane set. Equal nodes are made once."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.source = shape.latch.terminator  # what new nodes are made from
        self._nodes: dict[object, Node] = {}
        self._values: dict[tuple[Value, NumberType], Node] = {}
        self._intervals: dict[Value, Interval] = {}
        self._masks: dict[Block, Node | None] = dict.fromkeys(shape.unconditional)

    def node(
        self, op: str, lane: NumberType, *args: Node, detail: Value | Stream | str = ""
    ) -> Node:
        made = Node(op, lane, args, detail, self.source)
        return self._nodes.setdefault((op, lane, args, detail), made)

    def number(self, lane: IntType, value: int) -> Node:
        return self.node("splat", lane, detail=const(lane, value))

    def resize(self, node: Node, lane: NumberType, signed: bool = False) -> Node:
        if node.lane is lane:
            return node
        extension = "sext" if signed else "zext"
        return self.node("trunc" if lane.bits < node.lane.bits else extension, lane, node)

    def interval(self, value: Value, depth: int = _DEEPEST) -> Interval:
        """As for any `i1` there, a true one is -1."""
        if isinstance(value, ConstInt):
            return value.signed, value.signed
        if value not in self._intervals:
            found = None
            if type(value) is Instr and depth and value.type in INTEGER_LANES:
                found = self._evaluate(value, depth - 1)
            self._intervals[value] = found or full(bits_of(value))
        return self._intervals[value]

    def _evaluate(self, instr: Instr, depth: int) -> Interval | None:
        def of(value: Value) -> Interval:
            return self.interval(value, depth)

        if instr.op is Op.PHI:
            is_join = instr.block is not self.shape.header and instr.block in self.shape.loop.blocks
            return reduce(union, map(of, instr.args)) if is_join else None
        if (idiom := find_idiom(instr)) and idiom.name in ("distance", "usub.sat"):
            low, high = reduce(union, map(of, idiom.operands))
            if low >= 0:
                return 0, high
        if instr.op in intervals.COMPUTED:
            return intervals.evaluate(instr, of)
        return intervals.evaluate_intrinsic(instr, of)

    # Masks

    def both(self, first: Node | None, second: Node) -> Node:
        return self.node("and", I1, first, second) if first else second

    def inverse(self, mask: Node) -> Node:
        if mask.op == "icmp":
            return self.node("icmp", I1, *mask.args, detail=NEGATED[str(mask.detail)])
        return mask.args[0] if mask.op == "not" else self.node("not", I1, mask)

    def select(self, mask: Node | None, chosen: Node, other: Node) -> Node:
        if mask is None or chosen is other:
            return chosen
        if chosen.lane is I1:
            ways = self.both(mask, chosen), self.both(self.inverse(mask), other)
            return self.node("or", I1, *ways)
        return self.node("select", chosen.lane, mask, chosen, other)

    def block_mask(self, block: Block) -> Node | None:
        """The lanes that run a block, in a group where no lane leaves the loop."""
        if block not in self._masks:
            self._masks[block] = self.either([self.edge_mask(pred, block) for pred in block.preds])
        return self._masks[block]

    def either(self, masks: list[Node | None]) -> Node | None:
        if None in masks:
            return None
        return reduce(lambda a, b: self.node("or", I1, a, b), filter(None, masks))

    def edge_mask(self, block: Block, target: Block) -> Node | None:
        branch, inside = block.terminator, self.shape.loop.blocks
        if all(succ is target or succ not in inside for succ in block.succs):
            return self.block_mask(block)
        taken = self.value(branch.args[0], I1)
        mask = taken if branch.blocks[0] is target else self.inverse(taken)
        return self.both(self.block_mask(block), mask)

    def leaving(self) -> Node | None:
        """The lanes that end a search, if the loop has one."""
        masks: list[Node | None] = []
        for block in self.shape.searches:
            self.source = branch = block.terminator
            taken = self.value(branch.args[0], I1)
            leaves = self.inverse(taken) if branch.blocks[0] in self.shape.loop.blocks else taken
            masks.append(self.both(self.block_mask(block), leaves))
        return self.either(masks) if masks else None

    # Values

    def contents(self, stream: Stream, stores: list[Instr], covers: bool = False) -> Node:
        """What a stream's elements hold after these stores. If they cover it, none is loaded."""
        held = None if covers else self.node("load", stream.lane, detail=stream)
        for store in stores:
            stored = self.value(store.args[0], stream.lane)
            held = self.select(self.block_mask(store.block), stored, held) if held else stored
        assert held
        return held

    def value(self, value: Value, lane: NumberType) -> Node:
        """The low bits of a value in each iteration of a group. `lane` is no wider than it."""
        if (value, lane) not in self._values:
            if is_invariant(value, self.shape.loop):
                node = self._invariant(value, lane)
            else:
                assert isinstance(value, Instr)
                outer, self.source = self.source, value
                node, self.source = self._widen(value, lane), outer
            self._values[value, lane] = node
        return self._values[value, lane]

    def _invariant(self, value: Value, lane: NumberType) -> Node:
        if lane is not I1:
            return self.node("splat", lane, detail=value)
        flags = self.node("splat", I8, detail=value)
        return self.node("icmp", I1, flags, self.number(I8, 0), detail="ne")

    def _widen(self, instr: Instr, lane: NumberType) -> Node:
        node = None
        if instr.block is self.shape.header and instr.op is Op.PHI:
            if instr in self.shape.delayed:
                own = self.shape.lane_of(instr)
                loaded = self.value(instr.incoming(self.shape.latch), own)
                return self.resize(self.node("delayed", own, loaded, detail=instr), lane)
            if instr not in self.shape.steps:
                raise ObstacleError(f"each iteration needs {instr.ref} from the one before")
            node = self.node("steps", lane, detail=instr)
        elif instr.op is Op.LOAD:
            stream = self.shape.stream_of[instr]
            earlier = stream.accesses[: stream.accesses.index(instr)]
            node = self.resize(
                self.contents(stream, [s for s in stream.stores if s in earlier]), lane
            )
        elif instr.type in INTEGER_LANES:
            assert isinstance(lane, IntType)
            node = self._integer(instr, lane)
        elif instr.op in (Op.PHI, Op.SELECT):
            node = self._choice(instr, lane)
        elif instr.type is I1:
            node = self._mask(instr)
        elif isinstance(instr.type, FloatType):
            node = self._float(instr, lane)
        if node is None:
            name = instr.intrinsic or instr.op.name
            raise ObstacleError(f"the `{name}` that makes {instr.ref} has no vector form here")
        return node

    def _choice(self, instr: Instr, lane: NumberType) -> Node:
        if instr.op is Op.SELECT:
            condition, *arms = instr.args
            return self.select(self.value(condition, I1), *(self.value(a, lane) for a in arms))
        # The way with the longest chain of tests comes last, and needs no mask.
        order = list(self.shape.loop.blocks)
        *others, last = sorted(instr.blocks, key=order.index)
        node = self.value(instr.incoming(last), lane)
        for pred in others:
            chosen = self.value(instr.incoming(pred), lane)
            node = self.select(self.edge_mask(pred, instr.block), chosen, node)
        return node

    def _mask(self, instr: Instr) -> Node | None:
        if instr.op.name in _LOGIC:
            left, right = instr.args
            if instr.op is Op.XOR and right is const(I1, 1):
                return self.inverse(self.value(left, I1))
            return self.node(instr.op.name, I1, self.value(left, I1), self.value(right, I1))
        if instr.op is Op.FCMP and isinstance(lane := instr.args[0].type, FloatType):
            floats = (self.value(arg, lane) for arg in instr.args)
            return self.node("fcmp", I1, *floats, detail=instr.predicate)
        if instr.op is not Op.ICMP or instr.args[0].type not in INTEGER_LANES:
            return None
        operands, order = self._whole(instr.args, instr.predicate[0])
        is_equality = instr.predicate in ("eq", "ne")
        predicate = instr.predicate if is_equality else order + instr.predicate[1:]
        return self.node("icmp", I1, *operands, detail=predicate)

    def _whole(self, values: list[Value], order: str) -> tuple[list[Node], str]:
        """In lanes that keep their order, signed (`s`) or not (`u`), and those lanes' own order.

        Extending the sign keeps either order. Numbers that are not negative have only one.
        """
        lane, signed = exact_lane(reduce(union, map(self.interval, values)))
        return [self.value(value, lane) for value in values], order if signed else "u"

    def _float(self, instr: Instr, lane: NumberType) -> Node | None:
        types = [arg.type for arg in instr.args if isinstance(arg.type, NumberType)]
        if instr.op.name in _ON_FLOATS or (instr.op is Op.SITOFP and types == [I32]):
            return self.node(instr.op.name, lane, *map(self.value, instr.args, types))
        return None

    def _integer(self, instr: Instr, lane: IntType) -> Node | None:
        exact, signed = exact_lane(self.interval(instr))
        if exact.bits < lane.bits:
            return self.resize(self.value(instr, exact), lane, signed)
        if node := self._idiom(instr):
            return self.resize(node, lane)
        op, args, name = instr.op, instr.args, instr.intrinsic or instr.op.name
        if name in _LOW_BITS_ONLY:
            return self.node(name, lane, *(self.value(arg, lane) for arg in args))
        if op in (Op.PHI, Op.SELECT):
            return self._choice(instr, lane)
        if op in (Op.ZEXT, Op.SEXT, Op.TRUNC) and args[0].type in (I1, *INTEGER_LANES):
            source = min(lane, args[0].type, key=lambda type_: getattr(type_, "bits", 0))
            assert isinstance(source, IntType)
            return self.resize(self.value(args[0], source), lane, op is Op.SEXT)
        if name in EXTREMES:
            operands, order = self._whole(args[1:], name[0])
            extreme = self.node(order + name[1:], operands[0].lane, *operands)
            is_signed = any(self.interval(arg)[0] < 0 for arg in args[1:])
            return self.resize(extreme, lane, is_signed)
        if name == "abs":
            whole = narrowest(self.interval(args[1]), signed=True)
            assert whole
            return self.resize(self.node(name, whole, self.value(args[1], whole)), lane)
        if name in ("uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"):
            assert isinstance(instr.type, IntType)
            operands = [self.value(arg, instr.type) for arg in args[1:]]
            return self.resize(self.node(name, instr.type, *operands), lane)
        if op.is_binary and isinstance(by := args[1], ConstInt):
            return self._by_constant(instr, lane, by.value)
        return None

    def _idiom(self, instr: Instr) -> Node | None:
        if not (idiom := find_idiom(instr)):
            return None
        lane = narrowest(reduce(union, map(self.interval, idiom.operands)), signed=False)
        # The scalar code must have room for the sum, and for its sign.
        if not lane or lane.bits >= bits_of(instr) or idiom.limit not in (None, lane.mask):
            return None
        x, y = (self.value(operand, lane) for operand in idiom.operands)

        def of(op: str, left: Node = x, right: Node = y) -> Node:
            return self.node(op, lane, left, right)

        if idiom.name == "distance":
            return of("sub", of("umax"), of("umin"))
        if idiom.name.startswith("mean"):
            half = of("lshr", of("xor"), self.number(lane, 1))
            return of("add", of("and"), half) if idiom.name == "mean" else of("sub", of("or"), half)
        return of(idiom.name)

    def _by_constant(self, instr: Instr, lane: IntType, by: int) -> Node | None:
        """A shift or a division. It cannot fault, so a lane that would skip it does no harm."""
        name, operand, own = instr.op.name, instr.args[0], instr.type
        assert isinstance(own, IntType)
        if by >= own.bits and instr.op not in intervals.DIVISIONS:
            return None
        if instr.op is Op.SHL:
            if by >= lane.bits:
                return self.number(lane, 0)
            return self.node(name, lane, self.value(operand, lane), self.number(lane, by))
        low, high = self.interval(operand)
        if instr.op in intervals.DIVISIONS:
            if not 0 < by <= full(own.bits)[1]:
                return None
            name, high = (f"u{name[1:]}" if low >= 0 else name), max(high, by)
        else:
            name, high = ("lshr" if low >= 0 else name), max(high, (1 << by + 1) - 1 >> (low < 0))
        signed = name in ("ashr", "sdiv", "srem")
        whole = min(narrowest((low, high), signed) or own, own, key=lambda type_: type_.bits)
        if name.endswith("shr") and lane.bits + by <= whole.bits:  # no higher bit gets this far
            name, whole = "lshr", next(t for t in INTEGER_LANES if t.bits >= lane.bits + by)
        node = self.node(name, whole, self.value(operand, whole), self.number(whole, by))
        return self.resize(node, lane, signed)
