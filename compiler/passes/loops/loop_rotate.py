"""Loop rotation: turn `while c { body }` into `if c { do { body } while c }`.

Before:
    test:
    ...
    %more = icmp slt i32 %i, %n
    br i1 %more, label %body, label %done
    body:
    %next = add i32 %i, %a
    br label %test

After:
    %more.19 = icmp slt i32 0, %n        <- a copy of the test guards the entry
    br i1 %more.19, label %body, label %done
    body:
    ...
    %next = add i32 %i.24, %a.21
    %more = icmp slt i32 %next, %n
    br i1 %more, label %body, label %done

Each iteration then ends in one branch instead of a jump and a branch. More important, once the loop
is entered its body runs at least once, so licm may hoist loads out of it.

A loop over a filter starts with an inner loop that skips items, and that one has the test of both.
The two are first made one loop, with a way back for an item that is skipped and one for the rest.
"""

from compiler.analysis.cfg import is_fault
from compiler.analysis.induction import counters
from compiler.analysis.loops import Loop, entries, loops
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.edit import split_edge
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import Op
from compiler.passes.helpers.branches import remove_unreachable
from compiler.passes.helpers.cloning import SsaRepair

LARGEST_TEST = 16  # instructions


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
    while _merge_nests(function, ctx):
        pass
    # Outer loops first: the copy of an inner test may jump to the header of the loop around it.
    chosen = [loop for loop in reversed(loops(function).loops) if _should_rotate(loop, ctx)]
    bodies = {loop: next(s for s in loop.header.succs if s in loop.blocks) for loop in chosen}
    repair = SsaRepair(function)
    for loop, body in bodies.items():
        header = loop.header
        if len(body.preds) > 1:  # it heads an inner loop, which must stay a loop of its own
            split_edge(header, body, f"{header.name}.body")
        guard = repair.duplicate(header, entries(loop))
        ctx.remark(
            header, f"the test is now at the loop's end; its copy {guard.ref} guards the entry"
        )
    repair.finish()


def _merge_nests(function: Function, ctx: Context) -> bool:
    merged: dict[Loop[Block], None] = {}
    for inner in loops(function).loops:
        if (outer := inner.parent) and inner not in merged and _shares_test(outer, inner):
            merged[outer] = None
            _merge(outer.header, inner, ctx)
    function.remove_blocks([loop.header for loop in merged])
    return bool(merged)


def _shares_test(outer: Loop[Block], inner: Loop[Block]) -> bool:
    """Whether the outer loop does nothing before the inner one, which goes on where it left off."""
    first, header = outer.header, inner.header
    if outer.is_too_tall or first.succs != (header,) or entries(inner) != [first]:
        return False
    carried = first.phis()
    return (
        len(first.instrs) == len(carried) + 1
        and _leaves(header, outer)
        and all(phi.incoming(first) in carried for phi in header.phis())
        and not any(latch in first.preds for latch in inner.latches)
    )


def _merge(first: Block, inner: Loop[Block], ctx: Context) -> None:
    header, preds, carried = inner.header, list(first.preds), first.phis()
    ctx.remark(header, f"merged the nested loops {first.ref} and {header.ref}: they share a test")
    for phi in header.phis():
        start = phi.incoming(first)
        assert isinstance(start, Instr)
        for pred in preds:
            phi.add_incoming(start.incoming(pred), pred)
        phi.remove_incoming(first)
    for phi in carried:
        if phi.users:
            moved = Builder.before(header.instrs[0]).copy(phi, list(phi.args), phi.blocks)
            for latch in inner.latches:
                moved.add_incoming(moved, latch)
            phi.replace_uses(moved)
    for pred in preds:
        pred.terminator.replace_block(first, header)


def _leaves(block: Block, loop: Loop[Block]) -> bool:
    """Whether the block can leave the loop, other than by a failed check."""
    return any(succ not in loop.blocks and not is_fault(succ) for succ in block.succs)


def _should_rotate(loop: Loop[Block], ctx: Context) -> bool:
    header = loop.header
    if header in loop.latches or all(_ends_in_test(latch, loop) for latch in loop.latches):
        return False  # it is tested at its end already
    if header.terminator.op is not Op.BR or not _leaves(header, loop):
        why = "it does not start with its test"
    elif loop.is_too_tall:
        why = f"with {loop.height} levels of nested loops, rotating it would take too long"
    elif len(header.instrs) - len(header.phis()) > LARGEST_TEST:
        why = "its test is too large to copy"
    elif any(instr.op is Op.ALLOCA for instr in header.instrs):
        why = "copying the alloca in its test would hide a stack slot behind a phi"
    else:
        return True
    ctx.decline(header, f"left the loop {header.ref} alone: {why}")
    return False


def _ends_in_test(latch: Block, loop: Loop[Block]) -> bool:
    """Whether the latch holds the loop's test. If the header tests a counter it is a `break`,
    unless it tests one of its own, as after `zip`."""
    if not _leaves(latch, loop):
        return False
    tested = {counter.block: counter.induction for counter in counters(loop)}
    first = tested.get(loop.header)
    return not first or tested.get(latch, first) != first
