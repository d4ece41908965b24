"""Saved states of a simulated run. Each has only the memory that changed since the one before.

When they outgrow their budget, every other one is merged into the next, and from then on they are
taken half as often. So a program that writes all over a large heap costs time, not memory.
"""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

from compiler.execute.replay.hooks import CALL, PAGE_BITS
from compiler.support.limits import MIB

PAGE = 1 << PAGE_BITS
BLANK_PAGE = bytes(PAGE)
BUDGET_BYTES = 128 * MIB

Region = tuple[int, int, int]  # its first and last address, and its permissions


def pages_of(addresses: range) -> range:
    return range(addresses.start >> PAGE_BITS, (addresses.stop + PAGE - 1) >> PAGE_BITS)


@dataclass(slots=True)
class Checkpoint:
    step: int
    depth: int
    processor: Any  # Unicorn's context
    kernel: dict[str, Any]
    regions: frozenset[Region]
    stores: list[range]  # of the step before
    pages: dict[int, bytes]
    # The calls under way, from this depth up. Those below it are as at the checkpoint before.
    shallowest: int
    calls: bytes

    @property
    def size(self) -> int:
        return len(self.pages) * PAGE + len(self.calls)

    def absorb(self, earlier: "Checkpoint") -> None:
        self.pages = earlier.pages | self.pages
        if earlier.shallowest < self.shallowest:
            kept = (self.shallowest - earlier.shallowest) * CALL.size
            self.shallowest, self.calls = earlier.shallowest, earlier.calls[:kept] + self.calls


class Checkpoints:
    def __init__(self) -> None:
        self.all: list[Checkpoint] = []
        self.spacing = 1  # how many pauses of the first run there are to each
        self.pages: set[int] = set()  # that any of them has
        self._size = 0

    def add(self, checkpoint: Checkpoint) -> None:
        self.all.append(checkpoint)
        self.pages.update(checkpoint.pages)
        self._size += checkpoint.size
        while self._size > BUDGET_BYTES and len(self.all) > 2:
            self._thin()

    def _thin(self) -> None:
        """The first and the last stay."""
        for index in range(len(self.all) - 2, 0, -2):
            dropped = self.all.pop(index)
            self.all[index].absorb(dropped)
        self.spacing *= 2
        self._size = sum(each.size for each in self.all)

    def before(self, step: int) -> int:
        """The index of the last one that is not past the step."""
        return bisect_right(self.all, step, key=lambda each: each.step) - 1

    def differing(self, one: int, other: int) -> set[int]:
        """The pages that may differ between two of them."""
        between = self.all[min(one, other) + 1 : max(one, other) + 1]
        return set().union(*(each.pages for each in between))

    def contents(self, index: int, pages: set[int]) -> dict[int, bytes]:
        found, missing = dict.fromkeys(pages, BLANK_PAGE), pages & self.pages
        for each in self.all[index::-1]:
            if not missing:
                break
            here = each.pages.keys() & missing
            found.update((page, each.pages[page]) for page in here)
            missing -= here
        return found

    def write_calls(self, index: int, calls: memoryview) -> None:
        end = (self.all[index].depth + 1) * CALL.size
        for each in self.all[index::-1]:
            if not end:
                break
            if (start := each.shallowest * CALL.size) < end:
                calls[start:end] = memoryview(each.calls)[: end - start]
                end = start
