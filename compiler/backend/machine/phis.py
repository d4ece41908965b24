"""Replace phis by copies, in either of two ways.

Before:
    .L0.loop:
      phi %a, [%x, .L0.entry], [%b, .L0.loop]
      phi %b, [%y, .L0.entry], [%a, .L0.loop]    <- each iteration swaps %a and %b
      blt %a, %b, .L0.loop

After:
      mv %a, %x
      mv %b, %y
      j .L0.loop
    .L0.loop:
      blt %a, %b, .L0.edge.27
      j .L0.done
    .L0.edge.27:         <- `split-edges` made this block on the back edge
      mv %b'old37, %b    <- a temporary breaks the cycle
      mv %b, %a
      mv %a, %b'old37
      j .L0.loop

Plain copies at the end of each predecessor go wrong twice: a copy may overwrite a value that the
block's other successor still needs (the lost copy), or that the next copy reads (the swap).

- `copies` gives each phi a register of its own that only the phi reads, which avoids both.
- `split-edges` puts the copies on the edge itself, and orders them as one parallel copy.
"""

from collections import Counter

from compiler.backend.machine.frequencies import order_blocks
from compiler.backend.machine.mir import MBlock, MFunction, MInstr


def eliminate_phis(function: MFunction) -> None:
    joins = [block for block in function.blocks if block.phis]
    if not joins:
        return
    constants, count = _take_constants(function, joins), len(function.blocks)
    place = _copy_in_predecessors if function.ctx.options.phi == "copies" else _copy_on_edges
    for block in joins:
        place(function, block, constants)
        block.phis = []
    if len(function.blocks) > count:
        order_blocks(function)


def _take_constants(function: MFunction, joins: list[MBlock]) -> dict[int, MInstr]:
    """Remove the constants that only phis read: each is better built in the phi's register."""
    only_phis = {use for block in joins for phi in block.phis for use in phi.uses}
    for block in function.blocks:
        for instr in block.instrs:
            only_phis.difference_update(instr.uses)
    constants, constant = {}, function.machine.constant
    for block in function.blocks:
        found = {
            i.defs[0]: i for i in block.instrs if i.defs and i.defs[0] in only_phis and constant(i)
        }
        if found:
            constants.update(found)
            block.instrs = [i for i in block.instrs if not (i.defs and i.defs[0] in found)]
    return constants


def _copy(
    function: MFunction, phi: MInstr, target: int, value: int, constants: dict[int, MInstr]
) -> MInstr:
    if value in constants:
        return function.clone(constants[value], (target,))
    return function.copy(phi.source, target, value)


def _copy_in_predecessors(function: MFunction, block: MBlock, constants: dict[int, MInstr]) -> None:
    for phi in block.phis:
        incoming = function.register_like(phi.defs[0], "in")
        for pred, value in zip(block.preds, phi.uses, strict=True):
            pred.insert_before_exit([_copy(function, phi, incoming, value, constants)])
        phi.become(function.classes[incoming].move, (incoming,))
        message = f"each predecessor now leaves the value in {function.names[incoming]}"
        function.remark(phi, message)
    block.instrs[:0] = block.phis


def _copy_on_edges(function: MFunction, block: MBlock, constants: dict[int, MInstr]) -> None:
    for index, pred in enumerate(block.preds):
        moves = {phi.defs[0]: (phi, phi.uses[index]) for phi in block.phis}
        copies = _sequentialize(function, moves, constants)
        # At the end of such a `pred`, the copies would also run on the way to its other successor.
        if copies and len(pred.succs) > 1:
            pred = function.split_edge(pred, block, index)
            message = "split the edge, so that the copies run only when it is taken"
            function.remark(pred, message)
        pred.insert_before_exit(copies)
    for phi in block.phis:
        function.remark(phi, "became a copy on each edge")


def _sequentialize(
    function: MFunction,
    moves: dict[int, tuple[MInstr, int]],
    constants: dict[int, MInstr],
) -> list[MInstr]:
    """Order a parallel copy: write a register only when no other move still reads it."""
    moves = {target: move for target, move in moves.items() if target != move[1]}
    readers = Counter(value for _, value in moves.values())
    ready = [target for target in reversed(moves) if not readers[target]]
    saved_in: dict[int, int] = {}
    copies = []
    while moves:
        if not ready:  # only cycles are left
            target = next(reversed(moves))
            phi = moves[target][0]
            saved_in[target] = temporary = function.register_like(
                target, f"old{function.next_number}"
            )
            copies.append(_copy(function, phi, temporary, target, constants))
            message = "the phis exchange values, so a temporary breaks the cycle"
            function.remark(copies[-1], message)
            ready.append(target)
        target = ready.pop()
        phi, value = moves.pop(target)
        copies.append(_copy(function, phi, target, saved_in.get(value, value), constants))
        readers[value] -= 1
        if not readers[value] and value in moves:
            ready.append(value)
    return copies
