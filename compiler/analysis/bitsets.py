"""Sets as ints, with a bit for each member, and liveness on any graph in terms of them."""

from collections.abc import Iterator, Sequence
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
    """Live-in and live-out sets, from what each block reads before it writes, and writes."""
    live_in, live_out = dict(reads), dict.fromkeys(blocks, 0)
    changed = True
    while changed:
        changed = False
        for block in reversed(blocks):
            out = 0
            for succ in block.succs:
                out |= live_in[succ]
            if out != live_out[block]:
                live_out[block] = out
                live_in[block] = reads[block] | out & ~writes[block]
                changed = True
    return live_in, live_out
