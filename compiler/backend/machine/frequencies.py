"""Guesses how often each block runs, and orders the blocks so that every loop is in one piece."""

from collections.abc import Iterable

from compiler.analysis.loops import Loop
from compiler.backend.machine.mir import MBlock, MFunction

# The chances that a branch goes to a cold block, leaves its loop, or finds its operands equal.
_COLD, _LEAVES_LOOP, _EQUAL = 1 / 4096, 1 / 12, 3 / 8
_MAX_FREQUENCY = 1e30


def order_blocks(function: MFunction) -> None:
    """Reverse postorder, but with each loop's blocks together and dead ends last."""
    order, innermost = function.dominators.order, function.loops.innermost
    number = {block: index for index, block in enumerate(order)}
    headers: dict[Loop[MBlock] | None, tuple[int, ...]] = {None: ()}  # from the outermost in
    for loop in reversed(function.loops.loops):
        headers[loop] = (*headers[loop.parent], number[loop.header])

    def place(block: MBlock) -> tuple[int, ...]:
        if not block.succs and block.preds:
            return len(order) + block.cold, number[block]
        return *headers[innermost.get(block)], number[block]

    function.blocks = sorted(order, key=place)


def estimate_frequencies(function: MFunction) -> None:
    """Wu and Larus's method: a loop that goes round with chance p runs 1 / (1 - p) times."""
    order, trap = function.dominators.order, function.machine.trap
    for block in reversed(order):
        if block.instrs[-1].op == trap or (block.succs and all(s.cold for s in block.succs)):
            block.cold = True
    for block in order:
        if len(block.succs) == 2:
            block.taken = _chance_taken(function, block)
    trips: dict[MBlock, float] = {}
    for loop in function.loops.loops:
        if loop.is_too_tall:  # walking each level of so deep a nest would take quadratic time
            trips[loop.header] = 1 / _LEAVES_LOOP
            continue
        _propagate(loop.blocks, trips)
        again = sum(latch.edge_frequency(loop.header) for latch in loop.latches)
        trips[loop.header] = 1 / max(1 - again, 1 / 64)
    _propagate(order, trips)


def _propagate(blocks: Iterable[MBlock], trips: dict[MBlock, float]) -> None:
    """Let one execution of the first block flow forward through the rest."""
    arriving: dict[MBlock, float] = {}
    for block in blocks:
        entered = arriving.get(block, 0.0) if arriving else 1.0
        block.frequency = min(max(entered * trips.get(block, 1), 1e-9), _MAX_FREQUENCY)
        for succ in block.succs:
            arriving[succ] = arriving.get(succ, 0.0) + block.edge_frequency(succ)


def _chance_taken(function: MFunction, block: MBlock) -> float:
    taken, other = block.succs
    if taken.cold != other.cold:
        return _COLD if taken.cold else 1 - _COLD
    loop = function.loops.innermost.get(block)
    if loop and (taken in loop.blocks) != (other in loop.blocks):
        return _LEAVES_LOOP if other in loop.blocks else 1 - _LEAVES_LOOP
    equal = function.machine.branch_if_equal
    chances = {equal: _EQUAL, function.machine.opposite_branch[equal]: 1 - _EQUAL}
    return chances.get(block.instrs[-2].op, 0.5)


def entry_edges(loop: Loop[MBlock]) -> list[tuple[MBlock, MBlock]]:
    return [(pred, loop.header) for pred in loop.header.preds if pred not in loop.blocks]


def exit_edges(loop: Loop[MBlock]) -> list[tuple[MBlock, MBlock]]:
    inside = loop.blocks
    return [(block, succ) for block in inside for succ in block.succs if succ not in inside]
