"""SSA construction: turn stack slots that are only loaded and stored into SSA values.

Before:
    loop:
    %old = load i32, ptr %sum
    %new = add i32 %old, 3
    store i32 %new, ptr %sum
    %bound = load i32, ptr %limit        <- stored once, with %n
    %more = icmp slt i32 %new, %bound

After:
    loop:
    %sum.19 = phi i32 [ 0, %entry ], [ %new, %loop ]
    %new = add i32 %sum.19, 3
    %more = icmp slt i32 %new, %n

This is the method of Cytron and others. A slot gets a phi wherever two of its definitions can meet,
which is the iterated dominance frontier of its stores, but only where it is live (pruned SSA).
Renaming then walks the dominator tree with a stack of definitions for each slot, and gives each
load the one on top. A slot that was never stored reads as zero.

Most slots need neither step: they are never read, stored once, or used in one block only.
"""

from compiler.analysis.bitsets import solve_backward
from compiler.analysis.dominators import DominatorTree, dominators
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.values import Value, zero
from compiler.trace.pass_steps import (
    MEM2REG_STEPS,
    FrontierStep,
    Method,
    RenameAction,
    RenameStep,
    SlotSteps,
)

_REASONS: dict[Method, str] = {
    "unused": "nothing reads it",
    "single-store": "its only store comes before every load",
    "single-block": "it is used in one block, so each load sees the store above it",
    "frontiers": "phis join its values where paths meet",
}
_ACTIONS: dict[Op, RenameAction] = {Op.PHI: "phi", Op.STORE: "store", Op.LOAD: "load"}
AFTER_LONGJMP = "a `longjmp` back to this function's `setjmp` must find its latest value"


def run(function: Function, ctx: Context) -> None:
    slots = []
    is_jumped_into = function.calls_returns_twice()
    for instr in function.instrs():
        if instr.op is Op.ALLOCA:
            if reason := AFTER_LONGJMP if is_jumped_into else obstacle(instr):
                ctx.decline(instr, f"{instr.ref} stays in memory: {reason}")
            else:
                slots.append(instr)
    if steps := promote(function, slots, ctx):
        ctx.attach(MEM2REG_STEPS, function.name, steps)


def obstacle(slot: Instr) -> str | None:
    """Why the slot cannot become a value, if it cannot."""
    if slot.args:
        return "its size is only known at run time"
    for user in slot.users:
        if user.op is Op.LOAD:
            accessed = user.type
        elif user.op is Op.STORE and user.args[0] is not slot:
            accessed = user.args[0].type
        elif user.op is Op.GEP:
            return "its parts are addressed one by one, which is work for sroa"
        elif user.op is Op.CALL:
            return f"its address is passed to {user.args[0].ref}"
        else:
            return f"its address is used as a value by a {user.op.name}"
        if user.volatile:
            return "an access to it is volatile"
        if accessed is not slot.element:
            return f"it holds {slot.element.text} but is accessed as {accessed.text}"
    return None


def promote(function: Function, slots: list[Instr], ctx: Context) -> list[SlotSteps]:
    """Replace slots that have no `obstacle` by values. Returns the steps, if a view wants them."""
    if not slots:
        return []
    if journal := function.module.journal:
        journal.promoting(function, slots)
    tree = dominators(function)
    accesses = _accesses_in_order(tree, slots)
    steps: dict[Instr, SlotSteps] = {}
    joined: dict[Instr, list[Instr]] = {}
    for slot, listed in accesses.items():
        method = _choose_method(listed, tree)
        ctx.remark(slot, f"promoted {slot.ref}: {_REASONS[method]}")
        if ctx.explains(function.name):
            steps[slot] = SlotSteps(slot.id, slot.ref, method, [b.id for b in _defining(listed)])
        if method == "frontiers":
            joined[slot] = listed
        else:
            _forward_in_order(slot, listed, ctx)
    if joined:
        _rename(tree, joined, _place_phis(tree, joined, steps, ctx), steps, ctx)
    dead = [user for slot in slots for user in slot.users]
    for access in dead:
        if access.users:  # a load in a block that never runs
            access.replace_uses(zero(access.type))
    function.erase_all(dead + slots)
    if journal:
        journal.checkpoint(function)
    return list(steps.values())


def _accesses_in_order(tree: DominatorTree[Block], slots: list[Instr]) -> dict[Instr, list[Instr]]:
    accesses: dict[Instr, list[Instr]] = {slot: [] for slot in slots}
    slot_of = {user: slot for slot in slots for user in slot.users}
    for block in tree.order:
        for instr in block.instrs:
            if instr in slot_of:
                accesses[slot_of[instr]].append(instr)
    return accesses


def _defining(accesses: list[Instr]) -> list[Block]:
    return list({access.block: None for access in accesses if access.op is Op.STORE})


def _choose_method(accesses: list[Instr], tree: DominatorTree[Block]) -> Method:
    stores = sum(access.op is Op.STORE for access in accesses)
    if stores == len(accesses):
        return "unused"
    first = accesses[0]
    if first.op is Op.STORE:
        if stores == 1 and all(tree.dominates(first.block, a.block) for a in accesses):
            return "single-store"
        if first.block is accesses[-1].block:
            return "single-block"
    return "frontiers"


def _stored_value(store: Instr, slot: Instr) -> Value:
    """What the store writes. It takes the name of the slot's source variable, for the views."""
    value = store.args[0]
    if isinstance(value, Local) and not value.variable:
        value.variable = slot.variable
        if isinstance(value, Instr):
            value.row = None
    return value


def _replace_load(load: Instr, value: Value, ctx: Context) -> None:
    ctx.remark(load, f"{load.args[0].ref} holds {value.ref} here", by=value)
    load.replace_uses(value)


def _forward_in_order(slot: Instr, accesses: list[Instr], ctx: Context) -> None:
    """Promote a slot that needs no phi: each load sees the store listed before it."""
    value: Value = slot
    for access in accesses:
        if access.op is Op.STORE:
            value = _stored_value(access, slot)
        else:
            _replace_load(access, value, ctx)


def _live_in(tree: DominatorTree[Block], slots: dict[Instr, list[Instr]]) -> dict[Block, int]:
    """For each block, a bit for each slot that may be read before it is written again."""
    reads, writes = dict.fromkeys(tree.order, 0), dict.fromkeys(tree.order, 0)
    for position, accesses in enumerate(slots.values()):
        bit, previous = 1 << position, None
        for access in accesses:
            if access.block is not previous:  # the first access in a block decides
                previous = access.block
                (reads if access.op is Op.LOAD else writes)[previous] |= bit
    return solve_backward(tree.order, reads, writes)[0]


def _place_phis(
    tree: DominatorTree[Block],
    slots: dict[Instr, list[Instr]],
    steps: dict[Instr, SlotSteps],
    ctx: Context,
) -> dict[Block, dict[Instr, Instr]]:
    """For each block, the new phi of each slot."""
    live = _live_in(tree, slots)
    phis: dict[Block, dict[Instr, Instr]] = {}
    for position, (slot, accesses) in enumerate(slots.items()):
        worklist = _defining(accesses)
        defining = set(worklist)
        while worklist:
            block = worklist.pop()
            frontier = tree.frontiers[block]
            needed = [join for join in frontier if live[join] >> position & 1]
            placed = [join for join in needed if slot not in phis.setdefault(join, {})]
            for join in placed:
                phis[join][slot] = _new_phi(slot, join, block, ctx)
            # A phi is a definition too, so its own frontier needs phis in turn.
            worklist += [join for join in placed if join not in defining]
            if steps:
                dead = [join for join in frontier if join not in needed]
                lists = ([b.id for b in blocks] for blocks in (frontier, placed, dead, worklist))
                steps[slot].frontier_steps.append(FrontierStep(block.id, *lists))
                steps[slot].phis += [(join.id, phis[join][slot].id) for join in placed]
    return phis


def _new_phi(slot: Instr, join: Block, definer: Block, ctx: Context) -> Instr:
    phi = Builder(join, slot).phi(slot.element, slot.name.removesuffix(".addr"))
    phi.variable = slot.variable
    ctx.remark(phi, f"phi for {slot.ref}: {join.ref} is on the frontier of {definer.ref}")
    return phi


def _rename(
    tree: DominatorTree[Block],
    slots: dict[Instr, list[Instr]],
    phis: dict[Block, dict[Instr, Instr]],
    steps: dict[Instr, SlotSteps],
    ctx: Context,
) -> None:
    """Give each load, and each edge of the new phis, the definition that reaches it."""
    stacks: dict[Instr, list[Value]] = {slot: [zero(slot.element)] for slot in slots}
    slot_of = {access: slot for slot, accesses in slots.items() for access in accesses}
    slot_of |= {phi: slot for placed in phis.values() for slot, phi in placed.items()}
    incoming: dict[Instr, dict[Block, Value]] = {
        phi: dict.fromkeys(block.preds, stacks[slot][0])
        for block, placed in phis.items()
        for slot, phi in placed.items()
    }

    def note(slot: Instr, action: RenameAction, block: Block, instr: Instr | None) -> None:
        stack = [value.ref for value in stacks[slot]]
        step = RenameStep(action, block.id, instr.id if instr else None, stack[-1], stack)
        steps[slot].rename_steps.append(step)

    # The definitions on the stacks are those of the blocks on the way down from the entry.
    pushed: list[tuple[Block, Instr]] = []
    for block in tree.preorder:
        while pushed and not tree.dominates(pushed[-1][0], block):
            left, slot = pushed.pop()
            stacks[slot].pop()
            if steps:
                note(slot, "leave", left, None)
        for instr in filter(slot_of.__contains__, block.instrs):
            slot = slot_of[instr]
            if instr.op is Op.LOAD:
                _replace_load(instr, stacks[slot][-1], ctx)
            else:
                stacks[slot].append(instr if instr.op is Op.PHI else _stored_value(instr, slot))
                pushed.append((block, slot))
            if steps:
                note(slot, _ACTIONS[instr.op], block, instr)
        for succ in block.succs:
            for slot, phi in phis.get(succ, {}).items():
                incoming[phi][block] = stacks[slot][-1]
                if steps:
                    note(slot, "edge", block, phi)
    for phi, values in incoming.items():
        phi.set_args(values.values())
        phi.set_blocks(values)
