"""Inlining: replace a call by a copy of the body of the function that it calls.

Before:
    define internal i32 @clamp(i32 %x) {
    entry:
    %negative = icmp slt i32 %x, 0
    br i1 %negative, label %low, label %fine
    ...
    %a = call i32 @clamp(i32 %x)
    store i32 %a, ptr %slot

After:
    %negative = icmp slt i32 %x, 0
    br i1 %negative, label %clamp.done, label %fine
    fine:
    br label %clamp.done
    clamp.done:
    %a.22 = phi i32 [ %x, %fine ], [ 0, %entry ]        <- one value for each `ret`
    store i32 %a.22, ptr %slot

That saves the call, but above all it lets the other passes see the body with its real arguments. It
also makes code larger, so the callee's cost, in instructions, is weighed against a threshold that
rises with what there is to gain. Budgets bound the growth of the code, of compile time and of each
stack frame.

The call graph is walked bottom-up, so a body is copied with its own calls already inlined. A
cycle of calls has no bottom: the function by which it is entered stays, and the others may go.
"""

from typing import NamedTuple

from compiler.analysis.calls import CallGraph
from compiler.analysis.cfg import block_order, reverse_postorder
from compiler.analysis.loops import loops
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.edit import split_block
from compiler.ir.nodes import Block, Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import VOID
from compiler.ir.values import Constant, Value, zero
from compiler.passes.helpers.branches import remove_all_unreachable
from compiler.passes.helpers.cloning import copy_blocks, place_after
from compiler.passes.helpers.observers import observed_callers
from compiler.support.instance_names import without_type_arguments

THRESHOLD = 12  # about what a call costs
BONUS_PER_LOOP, MOST_LOOPS = 30, 3
BONUS_ONLY_CALL, BONUS_ONLY_CALL_IN_LOOP = 30, 300
BONUS_ONLY_KNOWN_CALL_IN_LOOP = 100  # of a function that stays, for callers outside the module
BONUS_PURE = 10
BONUS_PER_CONSTANT = 5
BONUS_PER_SLOT = 15  # an argument that points at a slot which sroa can then take apart
SMALL_SLOT_BYTES = 128
GROWTH_SHARE, GROWTH_FLOOR = 0.5, 400  # the module may grow by this share of itself, plus this
# Inlining a function's only call adds no code. But along a chain of such calls each body is copied
# once for every caller above it, which takes quadratic time.
COPYING_SHARE, COPYING_FLOOR, SHORT_BODY = 2, 20_000, 20
LARGEST_CALLER = 3000
# The bytes that a frame may gain. A callee's slots become the caller's, and last as long as it
# runs.
FRAME_GROWTH, FRAME_GROWTH_IN_RECURSION = 1 << 16, 256

_FREE = frozenset({Op.PHI, Op.ALLOCA, Op.BR, Op.RET})


class _Body(NamedTuple):
    cost: int
    length: int  # all its instructions, the free ones too
    frame: int  # bytes of stack slots
    pure: bool  # it has no store, and no call but to report a fault
    obstacle: str | None


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    graph = CallGraph(module)
    inliner = _Inliner(graph, ctx)
    entries_first = sorted(graph.functions, key=graph.is_closed)
    order = graph.reached_from(entries_first)[::-1]
    observed = observed_callers(order, graph, lambda function: inliner.bodies[function].cost, ctx)
    for caller in observed if ctx.explained else order:
        inliner.inline_into(caller)
    _remove_uncalled(module, graph, ctx)


class _Inliner:
    def __init__(self, graph: CallGraph, ctx: Context) -> None:
        self.graph, self.ctx = graph, ctx
        self.depths = graph.depths
        self.done: set[Function] = set()  # those that may be inlined, as they will not change
        self.bodies = {function: _measure(function) for function in graph.functions}
        self.sites = {function: len(calls) for function, calls in graph.sites.items()}
        bodies = self.bodies.values()
        self.growth_left = GROWTH_FLOOR + int(GROWTH_SHARE * sum(body.cost for body in bodies))
        self.copying_left = COPYING_FLOOR + COPYING_SHARE * sum(body.length for body in bodies)
        recursing = _may_recurse(graph)
        self.stack_left = {
            function: FRAME_GROWTH_IN_RECURSION if function in recursing else FRAME_GROWTH
            for function in graph.functions
        }

    def inline_into(self, caller: Function) -> None:
        size, forest = self.bodies[caller].cost, loops(caller)
        placeholders: list[Instr] = []
        inlined: list[Instr] = []
        calls = self.graph.calls[caller][::-1]
        depths = {call: self.depths[caller] + forest.depth(call.block) for call in calls}
        # The deepest calls get the budget first. Going backwards keeps the split-off tails short.
        for call in sorted(calls, key=lambda call: -depths[call]):
            callee = call.callee
            assert callee
            if why := self._approve(call, callee, depths[call], size):
                size += self.bodies[callee].cost
                result = _inline(call, callee)
                self.ctx.remark(call, f"inlined {callee.ref}: {why}", by=result)
                if type(result) is Instr and result.op is Op.CALL and result in call.args:
                    # The result is just an argument, itself a call. In `a.f().f()…` a growing list
                    # of uses would move from call to call, in quadratic time.
                    result = Builder.before(call).cast(Op.BITCAST, result, call.type)
                    placeholders.append(result)
                if result:
                    call.replace_uses(result)
                inlined.append(call)
        caller.erase_all(inlined)
        for placeholder in reversed(placeholders):
            placeholder.replace_uses(placeholder.args[0])
        caller.erase_all(placeholders)
        if inlined:
            self.bodies[caller] = _measure(caller)
        if all(call.callee is not caller for call in caller.calls()):
            self.done.add(caller)

    def _approve(self, call: Instr, callee: Function, depth: int, caller_size: int) -> str | None:
        """Why to inline the call, which is then charged to the budgets. None if it is to stay."""
        caller, body = call.function, self.bodies[callee]
        only_call = self.sites[callee] == 1 and self.graph.is_closed(callee)
        only_known_call = len(self.graph.sites[callee]) == 1 and not only_call
        threshold, gains = _threshold(call, body, depth, only_call, only_known_call)
        weighed = f"cost {body.cost}, threshold {threshold}{gains}"
        growth = 0 if only_call else max(0, body.cost - THRESHOLD)
        copying = max(0, body.length - SHORT_BODY)
        if obstacle := _obstacle(callee, body, self.done):
            refusal = obstacle
        elif body.frame > self.stack_left[caller]:
            refusal = f"it would add {body.frame} bytes to the stack frame of {caller.ref}"
        elif body.cost > threshold and "alwaysinline" not in callee.attrs:
            refusal = weighed
        elif growth > self.growth_left or (body.cost > THRESHOLD and caller_size > LARGEST_CALLER):
            refusal = "inlining has made the code as large as it may"
        elif copying > self.copying_left:
            refusal = "inlining has used up its budget for copying code"
        else:
            self.growth_left -= growth
            self.copying_left -= copying
            self.stack_left[caller] -= body.frame
            self.sites[callee] -= 1
            return weighed
        self.ctx.decline(call, f"kept the call of {callee.ref}: {refusal}")
        return None


def _may_recurse(graph: CallGraph) -> set[Function]:
    """The functions that may be on the stack many times, so that their frames must stay small.

    A call through a pointer may lead back to any of its callers. We assume that `main` is not one.
    """
    indirect = [
        function
        for function in graph.functions
        if any(instr.op is Op.CALL and not instr.callee for instr in function.instrs())
    ]
    root: Function | None = None
    on_stack = reverse_postorder(root, lambda f: graph.callers(f) if f else indirect)
    return graph.recursive | {f for f in on_stack if f and f.name != "main"}


def _measure(function: Function) -> _Body:
    cost, length, frame, pure, obstacle = 0, 0, 0, True, None
    for block in block_order(function):
        length += len(block.instrs)
        if block.instrs[-1].op is not Op.UNREACHABLE or block is function.entry:
            # Blocks that only report a fault are left out of the cost.
            cost += sum([instr.op not in _FREE for instr in block.instrs])
        for instr in block.instrs:
            if instr.op is Op.ALLOCA:
                frame += function.module.layout.size(instr.element)
                if instr.args or block is not function.entry:
                    obstacle = "it allocates stack at run time, which is freed only when it returns"
            elif instr.op is Op.STORE:
                pure = False
            elif instr.op is Op.CALL and instr.has_effect:
                pure = pure and block.instrs[-1].op is Op.UNREACHABLE
                if instr.intrinsic == "gcroot":
                    obstacle = "its gcroot slots last only as long as its frame"
    if function.calls_returns_twice():
        obstacle = "it calls `setjmp`, which would keep all its caller's variables in memory"
    return _Body(cost, length, frame, pure, obstacle)


def _obstacle(callee: Function, body: _Body, done: set[Function]) -> str | None:
    if callee.name == "main":
        return "it is the program's entry"
    if "noinline" in callee.attrs:
        return "it is marked noinline"
    if callee not in done:
        return "it is recursive"
    if callee.signature.variadic:
        return "it is variadic"
    return body.obstacle


def _threshold(
    call: Instr, body: _Body, depth: int, only_call: bool, only_known_call: bool
) -> tuple[int, str]:
    """The highest cost that is worth it here, and its parts in words."""
    layout = call.function.module.layout
    args = call.args[1:]
    slots = [arg for arg in args if type(arg) is Instr and arg.op is Op.ALLOCA]
    small = sum(layout.size(slot.element) <= SMALL_SLOT_BYTES for slot in slots)
    bonuses = {
        "runs in a loop": BONUS_PER_LOOP * min(depth, MOST_LOOPS),
        "the only call": only_call * (BONUS_ONLY_CALL_IN_LOOP if depth else BONUS_ONLY_CALL),
        "the only call here": BONUS_ONLY_KNOWN_CALL_IN_LOOP * (only_known_call and depth > 0),
        "pure": BONUS_PURE * body.pure,
        "constant arguments": BONUS_PER_CONSTANT * sum(isinstance(a, Constant) for a in args),
        "stack slots as arguments": BONUS_PER_SLOT * small,
    }
    listed = ", ".join(f"{why} +{bonus}" for why, bonus in bonuses.items() if bonus)
    return THRESHOLD + sum(bonuses.values()), f" ({listed})" if listed else ""


def _inline(call: Instr, callee: Function) -> Value | None:
    """Put a copy of the body in front of the call. Returns what stands for the call's result."""
    values = _bind(call, callee)
    if journal := callee.module.journal:
        journal.inlined(call, callee, values)  # which the copying fills in
    *body, last = callee.entry.instrs
    if last.op is Op.RET:  # straight-line code needs no blocks of its own
        builder = Builder.before(call)
        for instr in body:
            if instr not in values:
                values[instr] = made = builder.copy(instr, [values.get(a, a) for a in instr.args])
                made.fact = instr.fact
        _place_at(call, [values[instr] for instr in body])
        return values.get(last.args[0], last.args[0]) if last.args else None
    head = call.block
    copies = copy_blocks(block_order(callee), call.function, values)
    _place_at(call, [*copies.values(), *(i for copy in copies.values() for i in copy.instrs)])
    tail = split_block(call, f"{without_type_arguments(callee.name)}.done")
    place_after(head, [copies[block] for block in callee.blocks if block in copies])
    Builder(head, call).jump(copies[callee.entry])
    returns = [copy.terminator for copy in copies.values() if copy.terminator.op is Op.RET]
    result = _join_results(call, returns)
    for ret in returns:
        Builder(ret.block, ret).jump(tail)
        ret.erase()
    return result


def _place_at(call: Instr, copies: list[Value | Block]) -> None:
    """A library's code has no place in the user's text, so it takes that of its call."""
    for copy in copies:
        if isinstance(copy, Instr | Block) and copy.span is None:
            copy.span = call.span


def _bind(call: Instr, callee: Function) -> dict[Value, Value]:
    """Map the callee's parameters to the arguments, and its slots to new slots of the caller."""
    caller = call.function
    values: dict[Value, Value] = dict(zip(callee.params, call.args[1:], strict=True))
    for param in callee.params:
        if copied := param.attrs.byval:
            # The callee may write its `byval` parameter, so it still needs its own copy.
            at_entry = Builder.before(caller.entry.instrs[0], call)
            slot = at_entry.alloca(copied, param.name, param.attrs.align)
            Builder.before(call).memcpy(slot, values[param], caller.module.layout.size(copied))
            values[param] = slot
    at_entry = Builder.before(caller.entry.instrs[0])
    for instr in callee.entry.instrs:
        if instr.op is Op.ALLOCA:
            values[instr] = at_entry.copy(instr, [])
    return values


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
    called = set(graph.reached_from(roots))
    for function in graph.functions:
        if function not in called:
            callers = {s.function.ref: None for s in before.sites[function] if s.erased}
            reason = (
                f"inlined into {', '.join(callers)}" if callers else "removed: nothing calls it"
            )
            ctx.remove_function(function, reason)
