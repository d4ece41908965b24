"""Turn `while c { body }` into `if c { do { body } while c }`, by copying the test.

Each trip then ends in one branch instead of a jump and a branch. More important, whatever enters
the loop runs its body at least once, so licm may move loads out of it.
"""

from compiler.analysis.cfg import is_fault
from compiler.analysis.induction import counters
from compiler.analysis.loops import Loop, entries, loops
from compiler.driver.context import Context
from compiler.ir.edit import split_edge
from compiler.ir.nodes import Block, Function
from compiler.ir.ops import Op
from compiler.passes.helpers.branches import remove_unreachable
from compiler.passes.helpers.cloning import SsaRepair

LARGEST_TEST = 16


def run(function: Function, ctx: Context) -> None:
    remove_unreachable(function, ctx)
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


def _leaves(block: Block, loop: Loop[Block]) -> bool:
    return any(succ not in loop.blocks and not is_fault(succ) for succ in block.succs)


def _should_rotate(loop: Loop[Block], ctx: Context) -> bool:
    header = loop.header
    if header in loop.latches or all(_ends_in_test(latch, loop) for latch in loop.latches):
        return False
    size = len(header.instrs) - len(header.phis())
    if header.terminator.op is not Op.BR or not _leaves(header, loop):
        ctx.decline(header, f"left the loop {header.ref} alone: it does not start with its test")
    elif loop.is_too_tall:
        why = f"it is the outermost of {loop.height} nested loops"
        ctx.decline(header, f"left the loop {header.ref} alone: {why}")
    elif size > LARGEST_TEST or any(instr.op is Op.ALLOCA for instr in header.instrs):
        ctx.decline(header, f"left the loop {header.ref} alone: its test is too large to copy")
    else:
        return True
    return False


def _ends_in_test(latch: Block, loop: Loop[Block]) -> bool:
    """A `break` that merely comes last does not count, if the header has the loop's counter."""
    return _leaves(latch, loop) and not any(c.block is loop.header for c in counters(loop))
