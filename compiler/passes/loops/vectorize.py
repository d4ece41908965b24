"""Loop vectorisation: do a group of iterations at once, one in each lane of a vector.

Before:
    %x = load i8, ptr %from
    %wide = zext i8 %x to i32
    %sum = add i32 %wide, 3
    %narrow = trunc i32 %sum to i8
    store i8 %narrow, ptr %to

After:
    %grouped = and i32 %n, -8        <- the iterations that make whole groups
    ...
    br i1 %apart, label %vector, label %loop        <- the old loop, if the arrays overlap
    ...
    %sum.lanes = add <8 x i8> %x.lanes, splat (i8 3)        <- bytes, where the source has `int`

SSE2 has vectors of 128 bits. RISC-V has none, but SWAR computes with all the bytes of a word, so
there only loops over narrow elements gain. That makes this the one pass whose result depends on
the target. It handles loops over consecutive elements that map, choose, reduce or search, and
vectorizer/ has a file for each step.
"""

from compiler.analysis.cfg import block_order
from compiler.analysis.induction import counters
from compiler.analysis.loops import Loop, entries, loops
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Function, Module, made_by
from compiler.ir.ops import Op
from compiler.ir.values import ConstInt
from compiler.passes.helpers.branches import fold_branches, remove_all_unreachable
from compiler.passes.helpers.cloning import SsaRepair
from compiler.passes.helpers.replacing import fold
from compiler.passes.loops.vectorizer.costs import choose_lanes
from compiler.passes.loops.vectorizer.emission import VectorLoop
from compiler.passes.loops.vectorizer.plan import Plan
from compiler.passes.loops.vectorizer.safety import Safety
from compiler.passes.loops.vectorizer.shape import ObstacleError, Shape
from compiler.trace.manifest import FOR_TARGET

FEWEST_TRIPS = 16  # a shorter loop is better unrolled


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    safety = Safety(module)
    # All is decided first, while the analyses still describe the module.
    chosen: dict[Function, list[VectorLoop]] = {}
    for function in module.definitions():
        for loop in loops(function).loops:
            try:
                if not loop.children:
                    vector_loop = _consider(loop, safety, ctx)
                    chosen.setdefault(function, []).append(vector_loop)
            except ObstacleError as obstacle:
                ctx.decline(loop.header, f"kept the loop {loop.header.ref}: {obstacle}")
    for function, vector_loops in chosen.items():
        repair, first_id = SsaRepair(function), function.next_id
        # Later loops come first in the forest, so each sees all the uses of its own values.
        for vector_loop in vector_loops:
            vector_loop.emit(repair)
            ctx.remark(vector_loop.shape.header, _describe(vector_loop))
        repair.finish()
        _tidy(function, first_id, ctx)


def _tidy(function: Function, first_id: int, ctx: Context) -> None:
    """Simplify the new code. No stage shows it as it was, so that needs no remarks."""
    quiet = Context(ctx.options)
    new = [i for block in block_order(function) for i in block.instrs if i.id >= first_id]
    function.erase_all([instr for instr in new if fold(instr, quiet)])
    fold_branches(function, ctx)
    for instr in reversed(new):
        if not (instr.erased or instr.users or instr.has_effect):
            instr.erase()


def _consider(loop: Loop[Block], safety: Safety, ctx: Context) -> VectorLoop:
    shape = Shape(loop)
    trips = min(filter(None, [counter.trips for counter in counters(loop)]), default=None)
    if (trips and trips < FEWEST_TRIPS) or _is_for_short_counts(loop):
        raise ObstacleError("it has too few iterations")
    plan = Plan(shape)
    if not (plan.nodes and (shape.counted or shape.searches)):
        raise ObstacleError(
            "it computes nothing from its arrays" if shape.counted else "it never ends"
        )
    ctx.attach(FOR_TARGET, shape.function.name, True)
    choice = choose_lanes(plan, ctx.options, trips)
    return VectorLoop(plan, choice, safety.overlaps(shape, choice.lanes), safety.rooms(shape))


def _is_for_short_counts(loop: Loop[Block]) -> bool:
    """Whether it is what `loop-idiom` keeps for counts that are not worth a call."""
    way_in = entries(loop)[0]
    for guard in way_in.preds if len(way_in.preds) == 1 else ():
        branch = guard.terminator
        test = made_by(branch.args[0], Op.ICMP) if branch.op is Op.BR and branch.args else None
        if test and test.predicate == "uge" and branch.blocks[1] is way_in:
            return isinstance(bound := test.args[1], ConstInt) and bound.value <= FEWEST_TRIPS
    return False


def _describe(loop: VectorLoop) -> str:
    shape, widest = loop.shape, max(node.bits for node in loop.plan.nodes)
    parts = [
        f"{loop.top.ref} now does {loop.lanes} iterations of {shape.header.ref} at once, "
        f"in lanes of up to {widest} bits: {loop.choice.comparison}"
    ]
    if loop.overlaps:
        pairs = [
            f"{each.written.address.ref} and {each.other.address.ref}" for each in loop.overlaps
        ]
        parts.append(f"It first tests that these do not overlap: {'; '.join(pairs)}")
    if loop.rooms:
        bases = dict.fromkeys(room.start.base.ref for room in loop.rooms)
        parts.append(f"It reads ahead, but only within {' and '.join(bases)}")
    return ". ".join(parts)
