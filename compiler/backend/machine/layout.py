"""Order the blocks so that as few jumps as possible are run, with rare paths out of the way.

Before:
      beqz a0, .L1.rare
      j .L1.rest
    .L1.rare:    <- it calls a function that is marked `cold`
      ...
    .L1.rest:

After:
      beqz a0, .L1.rare
      j .L1.rest    <- now a jump to the next block, which `peephole.2` deletes
    .L1.rest:
      ...
      ret
    .L1.rare:

Blocks are strung into chains along the edges that save the most (Pettis and Hansen). A taken branch
costs no more here than one not taken, so a block with a branch is served by either successor.
"""

from compiler.backend.machine.mir import MBlock, MFunction

_MAX_COPIED = 7  # instructions; a longer copy adds too much code to save one jump


def lay_out_blocks(function: MFunction) -> None:
    _skip_empty_blocks(function)
    chains = _chains(function)
    chains.sort(key=lambda chain: chain[0].cold and chain[0] is not function.blocks[0])
    function.blocks = [block for chain in chains for block in chain]
    for chain in chains:
        if function.ctx.options.opt:
            _copy_short_target(function, chain[-1])
        _branch_to_likelier(function, chain[-1])
        if chain[0].cold and chain is not chains[0]:
            message = "rarely runs, so it stands at the end of the function"
            function.remark(chain[0], message)


def _skip_empty_blocks(function: MFunction) -> None:
    """Most blocks that were put on edges for copies are empty once the copies are coalesced."""
    forward: dict[MBlock, MBlock] = {}
    for block in reversed(function.blocks[1:]):
        if len(block.instrs) == 1 and block.succs:
            target = block.succs[0]
            while target in forward:
                target = forward[target]
            if target is not block:  # an empty endless loop has to stay
                forward[block] = target
    function.blocks = [block for block in function.blocks if block not in forward]
    for block in function.blocks:
        for succ in block.succs:
            target = succ
            while target in forward:
                target = forward[target]
            if target is not succ:
                block.retarget(succ, target)


def _chains(function: MFunction) -> list[list[MBlock]]:
    edges: list[tuple[float, float, int, MBlock, MBlock]] = []
    for block in function.blocks:
        # If neither successor of a branch comes next, the less likely one needs a jump. The
        # factor 0.99 breaks ties, so that an `if` without `else` keeps its body in line.
        saved = block.frequency * (0.99 * min(block.taken, 1 - block.taken) if block.branch else 1)
        for succ in () if block.table else block.succs:  # a table's jump never falls through
            # Cold blocks must not be pulled in among hot ones, and the entry must stay first.
            if succ.cold == block.cold and succ is not function.blocks[0]:
                edges.append((-saved, -block.edge_frequency(succ), len(edges), block, succ))
    following: dict[MBlock, MBlock] = {}
    followers: set[MBlock] = set()
    other_end = {block: block for block in function.blocks}  # kept right for the ends of a chain
    for *_, block, succ in sorted(edges):
        # Join only the end of one chain to the start of another, never a chain into a ring.
        if block not in following and succ not in followers and other_end[block] is not succ:
            following[block] = succ
            followers.add(succ)
            first, last = other_end[block], other_end[succ]
            other_end[first], other_end[last] = last, first
    chains = [[block] for block in function.blocks if block not in followers]
    for chain in chains:
        while chain[-1] in following:
            chain.append(following[chain[-1]])
    return chains


def _copy_short_target(function: MFunction, block: MBlock) -> None:
    """In a loop, a jump to a few instructions and a branch is replaced by a copy of them."""
    jump = block.instrs[-1]
    target = jump.target
    if not target or block.branch:
        return  # a block can hold only one conditional branch, and the copy brings its own
    if not target.branch or block.frequency < 1:
        return  # the copy would end in a jump again, or run too rarely to be worth its size
    # A call is never copied: its stack map belongs to one instruction.
    if len(target.instrs) <= _MAX_COPIED and not any(instr.call for instr in target.instrs):
        block.instrs[-1:] = [function.clone(instr, instr.defs) for instr in target.instrs]
        block.succs, block.taken = list(target.succs), target.taken
        message = "replaced by a copy of the short block that it jumped to"
        function.remark(jump, message)


def _branch_to_likelier(function: MFunction, block: MBlock) -> None:
    """The jump runs only when the branch is not taken, so make that the rarer case."""
    branch, jump = block.branch, block.instrs[-1]
    if branch and block.taken < 0.5:
        branch.target, jump.target, jump.row = jump.target, branch.target, None
        branch.become(function.machine.opposite_branch[branch.op], branch.uses)
        block.succs, block.taken = block.succs[::-1], 1 - block.taken
