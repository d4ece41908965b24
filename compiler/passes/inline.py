"""Replace calls by the body of the function that they call.

That saves the call, but above all it lets the other passes see the body with its real arguments.
It also makes code larger, so each call weighs the callee's cost against a threshold that rises with
what there is to gain. Callees go first, so a body is copied with its own calls already inlined.
"""

from typing import NamedTuple

from compiler.analysis.calls import CallGraph
from compiler.analysis.cfg import block_order, reverse_postorder
from compiler.analysis.loops import loops
from compiler.context import Context
from compiler.ir.builder import Builder
from compiler.ir.edit import split_block
from compiler.ir.nodes import Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import VOID
from compiler.ir.values import Constant, Value, zero
from compiler.passes.cfg_clean import remove_all_unreachable
from compiler.passes.cloning import copy_blocks, place_after

THRESHOLD = 12  # about what a call costs
BONUS_PER_LOOP, MOST_LOOPS = 30, 3
BONUS_ONLY_CALL, BONUS_ONLY_CALL_IN_LOOP = 30, 300
BONUS_PURE = 10
BONUS_PER_CONSTANT = 5
BONUS_PER_SLOT = 15  # an argument that points at a slot which sroa can then take apart
SMALL_SLOT_BYTES = 128
GROWTH_SHARE, GROWTH_FLOOR = 0.5, 400
LARGEST_CALLER = 3000
LARGEST_FRAME, LARGEST_FRAME_IN_RECURSION = 1 << 16, 256

_FREE = frozenset({Op.PHI, Op.ALLOCA, Op.BR, Op.RET})


class _Body(NamedTuple):
    cost: int
    frame: int
    pure: bool
    obstacle: str | None


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    graph = CallGraph(module)
    depths = graph.depths
    bodies = {function: _measure(function) for function in graph.functions}
    budget = GROWTH_FLOOR + int(GROWTH_SHARE * sum(body.cost for body in bodies.values()))
    sites = {function: len(calls) for function, calls in graph.sites.items()}
    for caller in graph.bottom_up:
        size, version = bodies[caller].cost, caller.version
        forest = loops(caller)
        relays: list[Instr] = []
        # The deepest calls get the budget first. Going backwards keeps the split-off tails short.
        calls = [(depths[caller] + forest.depth(c.block), c) for c in reversed(graph.calls[caller])]
        for depth, call in sorted(calls, key=lambda pair: -pair[0]):
            callee = call.callee
            assert callee
            body = bodies[callee]
            only_call = sites[callee] == 1 and graph.is_closed(callee)
            threshold, gains = _threshold(call, body, depth, only_call)
            growth = 0 if only_call else max(0, body.cost - THRESHOLD)
            weighed = f"cost {body.cost}, threshold {threshold}{gains}"
            if reason := _obstacle(caller, callee, body, graph):
                ctx.decline(call, f"kept the call of {callee.ref}: {reason}")
            elif body.cost > threshold and "alwaysinline" not in callee.attrs:
                ctx.decline(call, f"kept the call of {callee.ref}: {weighed}")
            elif growth > budget or (body.cost > THRESHOLD and size > LARGEST_CALLER):
                ctx.decline(call, f"kept the call of {callee.ref}: the budget for growth is spent")
            else:
                budget -= growth
                size += body.cost
                sites[callee] -= 1
                _inline(call, callee, f"inlined {callee.ref}: {weighed}", relays, ctx)
        for relay in reversed(relays):
            relay.replace_with(relay.args[0])
        if caller.version != version:
            bodies[caller] = _measure(caller)
    _remove_uncalled(module, graph, ctx)


def _measure(function: Function) -> _Body:
    cost, frame, pure, obstacle = 0, 0, True, None
    for block in block_order(function):
        if block.instrs[-1].op is not Op.UNREACHABLE or block is function.entry:
            cost += sum([instr.op not in _FREE for instr in block.instrs])
        for instr in block.instrs:
            if instr.op is Op.ALLOCA:
                frame += function.module.layout.size(instr.element)
                if instr.args or block is not function.entry:
                    obstacle = "it takes stack at run time, which only its return gives back"
            elif instr.op is Op.STORE:
                pure = False
            elif instr.op is Op.CALL and instr.has_effect:
                pure = pure and block.instrs[-1].op is Op.UNREACHABLE
                if instr.intrinsic == "gcroot":
                    obstacle = "its gcroot slots last only as long as its frame"
    return _Body(cost, frame, pure, obstacle)


def _obstacle(caller: Function, callee: Function, body: _Body, graph: CallGraph) -> str | None:
    if callee.name == "main":
        return "it is the program's entry"
    if "noinline" in callee.attrs:
        return "it is marked noinline"
    if callee in graph.recursive:
        return "it is recursive"
    if callee.signature.variadic:
        return "it is variadic"
    if body.frame > (LARGEST_FRAME_IN_RECURSION if caller in graph.recursive else LARGEST_FRAME):
        return f"its {body.frame} bytes of stack would stay taken all through {caller.ref}"
    return body.obstacle


def _threshold(call: Instr, body: _Body, depth: int, only_call: bool) -> tuple[int, str]:
    """The highest cost that is worth it here, and its parts in words."""
    layout = call.function.module.layout
    args = call.args[1:]
    slots = [arg for arg in args if type(arg) is Instr and arg.op is Op.ALLOCA]
    small = sum(layout.size(slot.element) <= SMALL_SLOT_BYTES for slot in slots)
    bonuses = {
        "runs in a loop": BONUS_PER_LOOP * min(depth, MOST_LOOPS),
        "the only call": only_call * (BONUS_ONLY_CALL_IN_LOOP if depth else BONUS_ONLY_CALL),
        "pure": BONUS_PURE * body.pure,
        "constant arguments": BONUS_PER_CONSTANT * sum(isinstance(a, Constant) for a in args),
        "takes stack slots": BONUS_PER_SLOT * small,
    }
    listed = ", ".join(f"{why} +{bonus}" for why, bonus in bonuses.items() if bonus)
    return THRESHOLD + sum(bonuses.values()), f" ({listed})" if listed else ""


def _inline(call: Instr, callee: Function, remark: str, relays: list[Instr], ctx: Context) -> None:
    """Adds to `relays` any phi that only passes the result on, for the caller to remove."""
    caller, head = call.function, call.block
    values: dict[Value, Value] = dict(zip(callee.params, call.args[1:], strict=True))
    slots = Builder.before(caller.entry.instrs[0], call)
    for param in callee.params:
        if copied := param.attrs.byval:
            slot = slots.alloca(copied, param.name, param.attrs.align)
            Builder.before(call).memcpy(slot, values[param], caller.module.layout.size(copied))
            values[param] = slot
    slots = Builder.before(caller.entry.instrs[0])
    for instr in callee.entry.instrs:
        if instr.op is Op.ALLOCA:
            values[instr] = slots.copy(instr, [])
    copies = copy_blocks(block_order(callee), caller, values)
    tail = split_block(call, f"{callee.name}.done")
    place_after(head, [copies[block] for block in callee.blocks if block in copies])
    Builder(head, call).jump(copies[callee.entry])
    returns = [copy.terminator for copy in copies.values() if copy.terminator.op is Op.RET]
    result = _join_results(call, returns)
    for ret in returns:
        Builder(ret.block, ret).jump(tail)
        ret.erase()
    ctx.remark(call, remark, by=result)
    if type(result) is Instr and result.op is Op.CALL and result in call.args:
        # In `a.f().f()…` each link would otherwise hand the uses of all later ones to the next.
        relays.append(Builder.before(call).phi(call.type))
        relays[-1].add_incoming(result, returns[0].block)
        result = relays[-1]
    if result:
        call.replace_uses(result)
    call.erase()


def _join_results(call: Instr, returns: list[Instr]) -> Value | None:
    if call.type is VOID:
        return None
    if len(returns) < 2:
        return returns[0].args[0] if returns else zero(call.type)
    phi = Builder.before(call).phi(call.type, call.name)
    phi.set_args(ret.args[0] for ret in returns)
    phi.set_blocks(ret.block for ret in returns)
    return phi


def _remove_uncalled(module: Module, before: CallGraph, ctx: Context) -> None:
    graph = CallGraph(module)
    roots = [function for function in graph.functions if not graph.is_closed(function)]
    start: Function | None = None
    called = set(reverse_postorder(start, lambda f: graph.callees(f) if f else roots))
    for function in graph.functions:
        if function not in called:
            callers = {s.function.ref: None for s in before.sites[function] if s.erased}
            reason = (
                f"inlined into {', '.join(callers)}" if callers else "removed: nothing calls it"
            )
            ctx.remove_function(function, reason)
