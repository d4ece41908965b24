"""How many lanes a target should take at once, and whether that is quicker than the scalar loop.

The figures are rough cycles for one register: an SSE register, or a word that SWAR divides up.
"""

from typing import NamedTuple

from compiler.ir.ops import Op
from compiler.ir.types import I1, FloatType
from compiler.passes.loops.vectorizer.plan import Plan
from compiler.passes.loops.vectorizer.shape import ObstacleError
from compiler.passes.loops.vectorizer.widening import EXTREMES, Node
from compiler.support.options import Options
from compiler.targets import TARGETS

_SSE_BITS = 128
_MOST_SSE_BITS = 512  # in one value; more would leave too few registers
_FEWEST_IN_A_WORD = 4
_CASTS = ("zext", "sext", "trunc")
_DIVISIONS = ("udiv", "urem", "sdiv", "srem")
_CLAMPING = (*EXTREMES, "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat")
_FREE = frozenset({Op.PHI, Op.ZEXT, Op.SEXT, Op.TRUNC, Op.ICMP, Op.FCMP})


class _Prices(NamedTuple):
    """What is not listed costs 1. To pay for its size, the code must be `gain` times as quick."""

    scalar: dict[str, int]
    vector: dict[str, int]  # by name, or by name and lane width
    gain: float


def _each(cycles: int, *names: str, bits: str = "") -> dict[str, int]:
    return {name + bits: cycles for name in names}


_SWAR = _Prices(
    {"br": 2, "select": 3} | _each(4, "load", "store", "mul") | _each(7, *_DIVISIONS),
    {"mul": 70, "mul.splat": 13}
    | _each(2, "shl", "lshr")
    | _each(4, "load", "store", "steps", "delayed")
    | _each(6, "add", "ashr", "select")
    | _each(7, "sub", "icmp", "abs")
    | _each(9, "across", *_CASTS)
    | _each(15, *_CLAMPING)
    | _each(150, *_DIVISIONS),
    gain=1.8,
)
_SSE2 = _Prices(
    {"getelementptr": 0, "select": 2} | _each(4, "fdiv", *_DIVISIONS),
    {"mul8": 7, "mul32": 6}
    | _each(2, "delayed", "icmp", "shl8", "lshr8", *_CASTS)
    | _each(3, "select", "abs", *_CLAMPING)
    | _each(4, "ashr8", "ashr64", "fdiv", "across")
    | _each(12, *_DIVISIONS)
    | _each(10, "mul", "icmp", *_CLAMPING, bits="64")
    | _each(40, *_DIVISIONS, bits="64"),
    gain=1.3,
)


class Choice(NamedTuple):
    lanes: int
    word_bits: int  # of the words that will hold the vectors, or 0 with a vector unit
    comparison: str


def choose_lanes(plan: Plan, options: Options, trips: int | None) -> Choice:
    target = TARGETS[options.target]
    bits = min(stream.lane.bits for stream in plan.shape.streams if stream.step)
    if target.vector:
        widest = max([bits, *(node.bits for node in plan.nodes)])
        # Two registers at a time halve the loop's own cost, but leave more to the scalar loop.
        registers = 2 if bits >= 32 and not (trips and trips % (2 * _SSE_BITS // bits)) else 1
        lanes = min(registers * _SSE_BITS // bits, _MOST_SSE_BITS // widest)
        prices, register_bits = _SSE2, _SSE_BITS
    else:
        lanes, prices, register_bits = target.word_bits // bits, _SWAR, target.word_bits
        if options.no_swar:
            raise ObstacleError(f"{target.vector_isa} has no vectors, and SWAR is turned off")
        if any(isinstance(node.lane, FloatType) for node in plan.nodes):
            raise ObstacleError(f"{target.vector_isa} has no vectors of floats")
        if lanes < _FEWEST_IN_A_WORD:
            raise ObstacleError(f"a word holds too few of its {bits}-bit elements for SWAR to pay")
    scalar = round(lanes * _scalar_cost(plan, prices))
    vector = _vector_cost(plan, prices, lanes, register_bits)
    comparison = f"about {vector} cycles for {lanes} iterations, against {scalar}"
    if vector * prices.gain > scalar:
        raise ObstacleError(f"vectors would gain too little: {comparison}")
    return Choice(lanes, 0 if target.vector else register_bits, comparison)


def _scalar_cost(plan: Plan, prices: _Prices) -> float:
    """A block that some iterations skip counts half."""
    shape = plan.shape
    return sum(
        prices.scalar.get(instr.op.name, 1) / (1 if instr.block in shape.unconditional else 2)
        for instr in shape.instrs
        if instr.op not in _FREE and instr.args and (instr.users or instr.has_effect)
    )


def _vector_cost(plan: Plan, prices: _Prices, lanes: int, register_bits: int) -> int:
    def price(name: str, bits: int) -> int:
        each = prices.vector.get(f"{name}{bits}") or prices.vector.get(name, 1)
        return each * -(-bits * lanes // register_bits)

    def cost(node: Node) -> int:
        bits = max([node.bits, *(arg.bits for arg in node.args)])
        # A mask of other lanes than those that it chooses among must be repacked.
        repacked = any(arg.lane is I1 and arg.bits != node.bits for arg in node.args)
        name = node.op
        if name in _CASTS and node.args[0].lane is I1:
            name = "and"
        elif name == "mul" and prices is _SWAR and any(arg.op == "splat" for arg in node.args):
            name = "mul.splat"
        return 0 if name == "splat" else price(name, bits) + repacked * price("trunc", bits)

    branch = prices.scalar.get("br", 1)
    total = sum(map(cost, plan.nodes)) + branch + 1
    total += prices.scalar.get("getelementptr", 1) * len(plan.shape.streams)
    total += sum(price("store", write.lanes.bits) for write in plan.writes)
    tested = [plan.leaving, *(write.mask for write in plan.writes)]
    total += sum(price("or", mask.bits) + branch for mask in tested if mask)
    terms = [term for terms in plan.reductions.values() for term in terms]
    return total + sum(price("across" if t.most else t.within, t.lanes.bits) for t in terms)
