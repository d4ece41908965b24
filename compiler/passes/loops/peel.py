"""Loop peeling: run the first iteration ahead of the loop, so that the others can reuse its work.

Before:
    br i1 %inside, label %checked, label %fault
    checked:
    %length = load i32, ptr %vec        <- never changes, but may not be read before the check
After:
    checked.19:        <- the first iteration
    %length.23 = load i32, ptr %vec
    ...
    checked:        <- the others: mem-forward will now replace its load by the first one's

licm leaves a load in the loop if the loop might stop before it: the address might be bad in just
those runs. A bounds check early in the body so keeps all later loads in. Once the first iteration
has made them, they are plainly redundant in the rest, and so is each test of what they gave.
"""

from compiler.analysis.aliasing import Aliasing
from compiler.analysis.dominators import dominators
from compiler.analysis.loop_memory import LoopMemory
from compiler.analysis.loops import Loop, is_invariant, loops, on_every_iteration
from compiler.driver.context import Context
from compiler.ir.nodes import Block, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.values import Value
from compiler.passes.helpers.branches import remove_all_unreachable
from compiler.passes.helpers.cloning import SsaRepair, place_after
from compiler.passes.helpers.loop_copies import (
    blocks_of,
    can_be_copied,
    chain,
    copies_of,
    itself,
    size_of,
)
from compiler.passes.helpers.loop_form import preheader, with_preheaders

LARGEST_BODY = 80  # instructions
INSTRUCTIONS_PER_LOAD = 25  # of the body, that saving one load pays for


def run(module: Module, ctx: Context) -> None:
    remove_all_unreachable(module, ctx)
    found = [
        loop
        for function in module.definitions()
        for loop in loops(function).loops
        if not loop.children and size_of(loop) <= LARGEST_BODY and _repeated_loads(loop, None)
    ]
    if not found:
        return
    aliasing = Aliasing(module)
    chosen = {loop.header for loop in found if _is_worth_it(loop, aliasing, ctx)}
    for function in module.definitions():
        if not chosen.isdisjoint(function.blocks):
            repair = SsaRepair(function)
            for loop in with_preheaders(function, ctx).loops:
                if loop.header in chosen:
                    _peel(loop, repair)
            repair.finish()


def _repeated_loads(loop: Loop[Block], memory: LoopMemory | None) -> list[Instr]:
    """Those that every iteration makes from one address. With `memory`, of one value too."""
    same: set[Value] = set()
    for block in reversed(list(on_every_iteration(loop, dominators(loop.header.function)))):
        for instr in block.instrs:
            is_load = instr.op is Op.LOAD and not instr.volatile
            if not (is_load or instr.op.is_pure) or instr.op is Op.PHI:
                continue
            if all(arg in same or is_invariant(arg, loop) for arg in instr.args) and not (
                is_load and memory and memory.writer_of(memory.accesses[instr])
            ):
                same.add(instr)
    return [i for block in loop.blocks for i in block.instrs if i.op is Op.LOAD and i in same]


def _is_worth_it(loop: Loop[Block], aliasing: Aliasing, ctx: Context) -> bool:
    memory = LoopMemory(loop, aliasing)
    loads, header = _repeated_loads(loop, memory), loop.header
    if not loads or not can_be_copied(loop):
        return False
    if size_of(loop) > INSTRUCTIONS_PER_LOAD * len(loads):
        ctx.decline(header, f"kept {header.ref} whole: saving {loads[0].ref} is not worth a copy")
        return False
    names = ", ".join(load.ref for load in loads[:4])
    why = "the loop may stop before them, so licm could not load them ahead of it"
    if any(map(memory.always_runs, loads)):
        why = "the loop never changes what they read"
    ctx.remark(
        header, f"peeled one iteration off {header.ref}, so the others can reuse {names}: {why}"
    )
    return True


def _peel(loop: Loop[Block], repair: SsaRepair) -> None:
    header, before = loop.header, preheader(loop)
    (first,) = copies_of(loop, 1, repair)
    place_after(before, blocks_of([first]))
    chain(loop, [(first, itself(loop))])
    for phi in header.phis():
        first.instr(phi).add_incoming(phi.incoming(before), before)
        phi.remove_incoming(before)
    before.terminator.replace_block(header, first.blocks[header])
