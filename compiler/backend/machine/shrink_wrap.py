"""Let the paths that make no call run without a frame.

Before:
      mv %n, a0    <- %n lives through the call, so it needs the frame from here on
      beqz %n, .L0.quick
      ...
    .L0.slow:
      li a0, 7
      call printlnInt
      mv a0, %n

After:
      mv %n, a0         <- %n can stay in a0
      beqz %n, .L0.quick
      ...
    .L0.slow:
      mv %n'kept, %n    <- only this copy lives through the call
      li a0, 7
      call printlnInt
      mv a0, %n'kept

`frame` puts the prologue at the latest block that covers all uses of the frame. That is no help
while an argument moves to a callee-saved register in the entry block, so this stage gives values a
new register where the calls begin. Before that point they stay in the registers they came in.
"""

from itertools import compress

from compiler.backend.machine.frequencies import order_blocks
from compiler.backend.machine.mir import MBlock, MFunction, MInstr, rename_uses

_MAX_COPIED = 8  # instructions; copying a longer exit block adds more code than it is worth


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


def split_at_prologue(function: MFunction) -> None:
    machine = function.machine
    callers = [block for block in function.blocks if _needs_frame(block, machine.call)]
    if not callers:
        return  # there is no prologue to move
    if function.base != machine.stack_pointer:
        return  # the frame pointer is set up at the entry, so the prologue stays there
    if callers[0] is not function.blocks[0]:
        _isolate_calls(function, callers)
    region = frame_region(function, callers)
    head = region[0]
    if head is function.blocks[0] or head.frequency > 0.99:
        return  # nearly every call runs the prologue anyway, so new copies would only cost time
    function.prologue_frequency = head.frequency
    inside = set(region)
    outside = [block for block in function.blocks if block not in inside]
    earlier = {
        instr.defs[0]: instr
        for instr in head.phis + [i for block in outside for i in block.phis + block.instrs]
        if instr.defs and instr.defs[0] >= machine.first_virtual
    }
    renamed: dict[int, int] = {}
    for block in region:
        for instr in block.instrs if block is head else block.phis + block.instrs:
            for use in instr.uses:
                if use in earlier and use not in renamed:
                    renamed[use] = function.register_like(use, "kept")
            rename_uses(instr, renamed)
    head.instrs[:0] = [
        _copy_into_region(function, earlier[old], new) for old, new in renamed.items()
    ]


def _isolate_calls(function: MFunction, callers: list[MBlock]) -> None:
    """Give the region around the calls a single entry, and its own copy of each short exit."""
    tree, innermost = function.dominators, function.loops.innermost
    head = callers[0]
    for block in callers:
        while not tree.dominates(head, block):
            head = tree.idom[head]
    loop = innermost.get(head)  # a prologue inside a loop would run on every iteration
    while loop:
        head, loop = loop.header, loop.parent
    inside = [block for block in function.blocks if tree.dominates(head, block)]
    entries = [pred for pred in head.preds if not tree.dominates(head, pred)]
    exits = dict.fromkeys(s for b in inside for s in b.succs if not tree.dominates(head, s))
    if not entries or not all(map(_is_short_exit, exits)):
        return  # the region is the whole function, or it leads back into code without a frame
    for block in exits:
        copy = _copy_exit(function, block, [tree.dominates(head, pred) for pred in block.preds])
        message = "copied, so that the paths without calls return without an epilogue"
        function.remark(copy, message)
    if head in innermost and len(entries) == 1 and len(entries[0].succs) > 1:
        function.split_edge(entries[0], head, head.preds.index(entries[0]))
        for phi in head.phis:
            phi.row = None
    order_blocks(function)


def _is_short_exit(block: MBlock) -> bool:
    return (
        not block.succs
        and len(block.instrs) <= _MAX_COPIED
        and not any(instr.call for instr in block.instrs)
    )


def _copy_exit(function: MFunction, block: MBlock, moved: list[bool]) -> MBlock:
    """A copy of a block without successors, for those of its predecessors that `moved` marks."""
    copy = function.new_block(block.name, block.source)
    stays = [not flag for flag in moved]
    renamed: dict[int, int] = {}
    for instr in block.phis + block.instrs:
        for register in instr.defs:
            if register >= function.machine.first_virtual:
                renamed[register] = function.register_like(register, "copy")
        clone = function.clone(instr, tuple(renamed.get(r, r) for r in instr.defs))
        if instr.op == "phi":
            clone.uses = tuple(compress(instr.uses, moved))
            instr.become("phi", tuple(compress(instr.uses, stays)))
            copy.phis.append(clone)
        else:
            rename_uses(clone, renamed)
            copy.instrs.append(clone)
    copy.preds, block.preds = list(compress(block.preds, moved)), list(compress(block.preds, stays))
    copy.frequency = sum(pred.edge_frequency(block) for pred in copy.preds)
    block.frequency = sum(pred.edge_frequency(block) for pred in block.preds)
    copy.cold = block.cold
    for pred in copy.preds:
        pred.retarget(block, copy)
    return copy


def _needs_frame(block: MBlock, call: str) -> bool:
    """A call that never returns may overwrite the return address, so it needs no frame."""
    return any(i.slot or (i.op == call and i.call and i.call.returns) for i in block.instrs)


def _copy_into_region(function: MFunction, definition: MInstr, register: int) -> MInstr:
    if function.machine.constant(definition):
        return function.clone(definition, (register,))
    copy = function.copy(definition.source, register, definition.defs[0])
    function.split_copies.add(copy)
    message = "copied here, since only the code from here on needs the value to survive calls"
    function.remark(copy, message)
    return copy
