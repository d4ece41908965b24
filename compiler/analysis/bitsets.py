"""Sets as ints, with a bit for each member, and a liveness solver that works on any graph."""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import Protocol, Self, TypeVar


class _HasSuccessors(Protocol):
    @property
    def succs(self) -> Sequence[Self]: ...


_Block = TypeVar("_Block", bound=_HasSuccessors)


def members(bits: int) -> Iterator[int]:
    """The numbers of the set bits, the lowest first."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def solve_backward(
    blocks: list[_Block], reads: dict[_Block, int], writes: dict[_Block, int]
) -> tuple[dict[_Block, int], dict[_Block, int]]:
    """Live-in and live-out sets, by `live_in = reads | (live_out & ~writes)`.

    `reads` has what each block reads before writing it. `blocks` is in reverse postorder.
    """
    live_in, live_out = dict(reads), dict.fromkeys(blocks, 0)
    position = {block: index for index, block in enumerate(blocks)}
    preds: dict[_Block, list[int]] = {block: [] for block in blocks}
    back_edges = []

    def update(block: _Block) -> bool:
        out = 0
        for succ in block.succs:
            out |= live_in[succ]
        before, live_out[block] = live_in[block], out
        live_in[block] = reads[block] | out & ~writes[block]
        return live_in[block] != before

    for block, index in reversed(position.items()):
        update(block)
        for succ in block.succs:
            preds[succ].append(index)
            if position[succ] <= index:
                back_edges.append((position[succ], index))
    # Only the back edges are left to follow. An outer loop's goes first, as what is live around it
    # is live in the loops inside too: sweeping all blocks again would take a sweep for each level.
    for _, latch in sorted(back_edges):
        waiting = [-latch]  # a heap, with the last block on top
        while waiting:
            block = blocks[-heappop(waiting)]
            if update(block):
                for pred in preds[block]:
                    heappush(waiting, -pred)
    return live_in, live_out
