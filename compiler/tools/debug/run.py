"""A run of one stage, as the moves and the states see it, whichever engine made it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple, Protocol

from compiler.execute.replay.tape import Recording
from compiler.execute.supervisor import Transcript
from compiler.tools.debug.states import Register, Root, Slot, Value
from compiler.tools.debug.variables import Variable
from compiler.trace.manifest import Trace
from compiler.trace.rows import Listing, Origin, Row


class Site(NamedTuple):
    """A row of the program's own code."""

    function: str
    block: int
    row: Row
    line: int  # 0 if it has none
    begins: bool  # it is its function's first

    @property
    def lineage(self) -> tuple[Origin, ...]:
        return ((self.function, self.row.id), *self.row.origins)


def sites_of(trace: Trace, key: str) -> Iterator[Site]:
    library = set(trace.manifest.library)
    for listing in trace.listings(key):
        if listing.name in library:
            continue
        # The prologue is on the function's own line. So are the `alloca`s gathered at its start.
        opening = listing.span.line if listing.span else 0
        in_order = _is_the_source(listing)
        rows = [(block.id, row) for block in listing.blocks for row in block.rows]
        for index, (block, row) in enumerate(rows):
            line = row.span.line if row.span else opening
            if row.opcode == "alloca" and block == rows[0][0] and row.span and not in_order:
                line = opening
            opening = opening if line == opening else 0
            yield Site(listing.name, block, row, line, not index)


def _is_the_source(listing: Listing) -> bool:
    """Whether the user wrote these very rows, so that no two of the first block share a line."""
    lines = [row.span.line if row.span else 0 for row in listing.blocks[0].rows]
    return all(earlier < later for earlier, later in pairwise(lines))


class Activation(Protocol):
    """One call that is under way. It can be read until the run is asked for anything else."""

    site: Site
    step: int  # at which it was last running

    def read(self, address: int, size: int) -> bytes | None: ...

    def symbol(self, name: str) -> int | None: ...

    def values(self) -> list[Value]: ...

    def slots(self, variables: list[Variable]) -> list[Slot]: ...

    def roots(self) -> list[Root] | None: ...


class Moment(NamedTuple):
    activations: list[Activation]  # the innermost first
    depth: int
    written: list[range]  # by the last step
    printed: tuple[int, int]  # bytes of standard output and error
    registers: list[Register] | None = None
    pc: int | None = None


class Run(ABC):
    """It is made in the parent, and recorded and read in a child that can open no file."""

    bounds_its_memory = False  # or else the child keeps its parent's limit
    stage: str
    sites: list[Site]
    recording: Recording
    has_moved: Callable[[str, int], bool] | None = None  # of a function's row, if that is known
    other_line: Callable[[str, int], int | None] | None = None  # whose variables it has

    @cached_property
    def _openings(self) -> set[tuple[str, int, int]]:
        return {(site.function, site.block, site.line) for site in self.sites if site.begins}

    def line_of(self, site: Site) -> int:
        """Where the run is: at the line whose variables the row has, once past the prologue."""
        if not self.other_line or (site.function, site.block, site.line) in self._openings:
            return site.line
        return self.other_line(*site.lineage[0]) or site.line

    @cached_property
    def stop_line(self) -> Callable[[int], int]:
        """The line at which a site is a place to stop, or 0.

        A phi is not one, nor is a row that a pass has moved away from the rest of its line: the
        run is not really at that line, and its variables are not known there.
        """
        sites, has_moved = self.sites, self.has_moved
        on_line: dict[tuple[str, int], list[Site]] = {}
        for site in sites:
            on_line.setdefault((site.function, site.line), []).append(site)

        def is_settled(site: Site) -> bool:
            return site.row.opcode != "phi" and not (has_moved and has_moved(*site.lineage[0]))

        @cache
        def stop_line(index: int) -> int:
            site = sites[index]
            if not site.line or site.begins or not has_moved or is_settled(site):
                return site.line
            if self.line_of(site) != site.line:
                return 0
            beside = on_line[site.function, site.line]
            return 0 if site.row.opcode == "phi" or any(map(is_settled, beside)) else site.line

        return stop_line

    @abstractmethod
    def load(self, transcript: Transcript) -> None:
        """Makes `recording`, ready to start."""

    @abstractmethod
    def moment(self, step: int, most_frames: int) -> Moment: ...

    @abstractmethod
    def begins_call(self, site: int, previous: int) -> bool:
        """Whether a function's first row begins a call when it runs after that site."""

    # Each gives the last step before `before` that wrote the thing, if any did.

    @abstractmethod
    def last_store(self, addresses: range, before: int) -> int | None: ...

    @abstractmethod
    def last_definition(self, value: int, before: int) -> int | None:
        """Of an SSA value of the call that is running at `before`."""

    @abstractmethod
    def last_assignment(self, register: str, before: int) -> int | None: ...
