"""Polls: the checks at which a collection that the allocator has requested may start.

Only an allocation can request one, so only paths that have allocated get a poll: before the
function returns, and in loops, where a countdown skips the check on most iterations.

Before:
    %new = call ptr @rx.alloc(ptr %type, i64 8)
    br label %loop

After:
    %new = call ptr @rx.alloc(ptr %type, i64 8)
    ...
    %gc.due = icmp eq i32 %gc.left, 0                   <- the countdown has run out
    br i1 %gc.due, label %gc.check, label %gc.resume
    ...
    gc.check:
    %gc.pending = load i32, ptr @rx.gc.pending          <- set by the allocator
    ...
    gc.poll:
    call void @rx.gc.poll()
"""

from compiler.analysis.cfg import block_order
from compiler.analysis.heap import Collecting
from compiler.analysis.loops import Loop, loops
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.edit import split_block, split_edge
from compiler.ir.nodes import Block, Function, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import I32, VOID, function_type
from compiler.ir.values import Global, const
from compiler.passes.memory.mem2reg import promote

POLL = "rx.gc.poll"
PENDING = "rx.gc.pending"

Edge = tuple[Block, Block]


def declare_poll(module: Module) -> Function:
    return module.declare(POLL, function_type(VOID, ()), ["cold"])


def insert_polls(function: Function, collecting: Collecting, ctx: Context) -> None:
    order = block_order(function)
    calls = [instr for block in order for instr in block.instrs if collecting.may_collect(instr)]
    allocating = {call.block for call in calls}
    # A callee with a body polls before it returns, so only other calls leave a request pending.
    requesting = {call.block for call in calls if not (call.callee and call.callee.blocks)}
    edges: dict[Edge, str] = {}
    for loop in loops(function).loops:
        if not requesting.isdisjoint(loop.blocks):
            edges = _loop_edges(loop, requesting) | edges
        elif allocating.isdisjoint(loop.blocks):
            ctx.decline(loop.header, f"no poll: the loop at {loop.header.ref} cannot allocate")
        else:
            reason = "allocates only through functions that poll at their exits"
            ctx.decline(loop.header, f"no poll: the loop at {loop.header.ref} {reason}")
    exits = _exits(order, allocating, ctx)

    if edges:
        _poll_in_loops(function, edges, ctx)
    for anchor in exits:
        call = _PollBuilder(anchor).if_pending()
        ctx.remark(call, "poll at the exit: before the return, so that the result is still a root")


def _loop_edges(loop: Loop[Block], allocating: set[Block]) -> dict[Edge, str]:
    """The edges of a loop that get a poll, each with the words for its remark.

    If every iteration allocates, these are the back edges. Otherwise they are the edges where an
    allocating path joins another, so that iterations which do not allocate skip the poll.
    """
    # Blocks at whose start (in) or end (out) every path from the header has allocated.
    allocated_in: set[Block] = set()
    allocated_out: set[Block] = set()
    seen: set[Block] = set()
    for block in loop.blocks:
        if block is not loop.header and all(p in allocated_out for p in block.preds if p in seen):
            allocated_in.add(block)
        if block in allocated_in or block in allocating:
            allocated_out.add(block)
        seen.add(block)
    back_edge = f"on the back edge to {loop.header.ref}"
    if allocated_out.issuperset(loop.latches):
        return {(latch, loop.header): back_edge for latch in loop.latches}
    early = "before the paths join, so that iterations which do not allocate pay nothing"
    return {
        (block, succ): back_edge if succ is loop.header else early
        for block in loop.blocks
        if block in allocated_out
        for succ in block.succs
        if succ in loop.blocks and succ not in allocated_in
    }


def _exits(order: list[Block], allocating: set[Block], ctx: Context) -> list[Instr]:
    """The instructions that an exit poll goes before."""
    after_allocation, pending = set(allocating), list(allocating)
    while pending:
        new = set(pending.pop().succs) - after_allocation
        after_allocation |= new
        pending += new
    anchors = []
    for block in order:
        if block.terminator.op is not Op.RET:
            continue
        if block in after_allocation:
            anchors += _exit_anchors(block, after_allocation)
        else:
            ctx.decline(block.terminator, "no poll: nothing allocates on the way to this return")
    return anchors


def _exit_anchors(returning: Block, after_allocation: set[Block]) -> list[Instr]:
    """Where to poll for one return: just before it, or on the allocating paths into it."""
    anchors, pending = [], [returning]
    for block in pending:
        has_calls = any(instr.op is Op.CALL for instr in block.instrs)
        # Do not move the poll above a call, which may request a collection itself. And if every
        # predecessor has allocated, moving it up would only duplicate it.
        if has_calls or after_allocation.issuperset(block.preds):
            # Keep a returned pair's `insertvalue`s next to the `ret`, where the back ends expect.
            first = len(block.instrs) - 1
            while first and block.instrs[first - 1].op is Op.INSERTVALUE:
                first -= 1
            anchors.append(block.instrs[first])
            continue
        for pred in [pred for pred in block.preds if pred in after_allocation]:
            if len(pred.succs) == 1:
                pending.append(pred)
            else:
                anchors.append(split_edge(pred, block, "gc.exit").terminator)
    return anchors


def _poll_in_loops(function: Function, edges: dict[Edge, str], ctx: Context) -> None:
    """All loops share one countdown. It starts at 1, so the first iteration checks the flag."""
    interval, one = const(I32, ctx.options.gc_loop_interval), const(I32, 1)
    at_entry = Builder.before(function.entry.instrs[0])
    countdown = at_entry.alloca(I32, "gc.countdown")
    at_entry.store(one, countdown)
    for (pred, succ), where in edges.items():
        source = pred if len(pred.succs) == 1 else split_edge(pred, succ, "gc.count")
        poll = _PollBuilder(source.terminator)
        builder = poll.builder
        left = builder.binary(Op.SUB, builder.load(I32, countdown), one, "gc.left")
        builder.store(left, countdown)
        poll.continue_if(builder.icmp("eq", left, const(I32, 0), "gc.due"), "gc.check")
        builder.store(interval, countdown)
        call = poll.if_pending()
        builder.anchor = call.block.terminator
        # Under `--gc-stress` the flag stays set after a collection: then check again next time.
        builder.store(builder.select(poll.is_pending(), one, interval, "gc.next"), countdown)
        every = "iteration" if interval is one else f"{interval.value} iterations"
        ctx.remark(call, f"poll every {every}, {where}")
    promote(function, [countdown], Context(ctx.options))


class _PollBuilder:
    """Builds a poll before `anchor`. Its blocks rarely run, so they go at the function's end."""

    def __init__(self, anchor: Instr) -> None:
        self._function = anchor.function
        self.builder = Builder(anchor.block, anchor)
        self._resume = split_block(anchor, "gc.resume")

    def continue_if(self, condition: Instr, name: str) -> None:
        """Branch to a new block if `condition` holds and build on there; else skip the poll."""
        block = self._function.add_block(name)
        block.span = self.builder.span
        self.builder.branch(condition, block, self._resume)
        self.builder.move_to_end(block)

    def is_pending(self) -> Instr:
        module = self._function.module
        flag = module.globals.get(PENDING) or Global(PENDING, I32, None, internal=False)
        pending = self.builder.load(I32, module.add_global(flag), "gc.pending")
        return self.builder.icmp("ne", pending, const(I32, 0), "gc.wanted")

    def if_pending(self) -> Instr:
        """End the poll with the call that collects, and return that call."""
        self.continue_if(self.is_pending(), "gc.poll")
        call = self.builder.call(declare_poll(self._function.module), [])
        self.builder.jump(self._resume)
        return call
