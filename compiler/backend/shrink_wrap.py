"""Let the paths that make no call run without a frame.

`frame` puts the prologue at the latest block that covers all uses of the frame. That is no help
while an argument moves to a callee-saved register in the entry block, so this stage gives values a
new register where the calls begin. Before that point they stay in the registers they came in.
"""

from compiler.backend.mir import MBlock, MFunction, MInstr
from compiler.backend.riscv.isa import FIRST_VIRTUAL, SP
from compiler.context import Context


def frame_region(function: MFunction, users: list[MBlock]) -> list[MBlock]:
    """The fewest blocks that include `users`, are entered once at the first, and never left."""
    entry = function.blocks[0]
    if users[0] is entry:
        return function.blocks
    tree = function.dominators
    inside: set[MBlock] = set()
    head, pending = users[0], list(users)
    while pending and head is not entry:
        block = pending.pop()
        if block not in inside:
            inside.add(block)
            pending += block.succs
            while not tree.dominates(head, block):
                head = tree.idom[head]
        if not pending and (head not in inside or not inside.isdisjoint(head.preds)):
            # Take in the head itself; if it lies on a cycle, the prologue must come before that.
            head = tree.idom.get(head, entry) if head in inside else head
            pending.append(head)
    return [head, *(b for b in function.blocks if b is not head and tree.dominates(head, b))]


def split_at_prologue(function: MFunction, ctx: Context) -> None:
    callers = [block for block in function.blocks if any(map(_needs_frame, block.instrs))]
    if not callers or function.base != SP:
        return
    region = frame_region(function, callers)
    head = region[0]
    if head is function.blocks[0] or head.frequency > 0.99:
        return
    function.prologue_frequency = head.frequency
    inside = set(region)
    outside = [block for block in function.blocks if block not in inside]
    earlier = {
        instr.defs[0]: instr
        for instr in head.phis + [i for block in outside for i in block.phis + block.instrs]
        if instr.defs and instr.defs[0] >= FIRST_VIRTUAL
    }
    renamed: dict[int, int] = {}
    for block in region:
        for instr in block.instrs if block is head else block.phis + block.instrs:
            for use in instr.uses:
                if use in earlier and use not in renamed:
                    renamed[use] = function.register_like(use, "kept")
            instr.become(instr.op, tuple([renamed.get(use, use) for use in instr.uses]), instr.imm)
    head.instrs[:0] = [_carry(function, earlier[old], new, ctx) for old, new in renamed.items()]


def _needs_frame(instr: MInstr) -> bool:
    return bool(instr.slot or (instr.op == "call" and instr.call and instr.call.returns))


def _carry(function: MFunction, definition: MInstr, register: int, ctx: Context) -> MInstr:
    if definition.constant:
        return function.clone(definition, (register,))
    copy = function.instr(definition.source, "mv", (register,), definition.defs)
    function.boundary_copies.add(copy)
    message = "only from here on does the value have to survive calls"
    ctx.remark_row(function.name, copy.id, message, copy.source.span)
    return copy
