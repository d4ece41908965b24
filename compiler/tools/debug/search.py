"""Finds steps on a run's tape, without reading the segments that cannot have them."""

from collections.abc import Callable, Collection, Iterator
from itertools import compress, islice

from compiler.execute.replay.tape import SEGMENT, Recording

# A test of a step's site and depth. If it holds for a site at some depth, it must hold at all
# smaller depths or at all greater ones, since a summary has only the two extremes.
Test = Callable[[int, int], bool]


def step_at(recording: Recording, step: int) -> tuple[int, int]:
    """Its site and depth."""
    sites, depths = recording.tape(step // SEGMENT)
    return sites[step % SEGMENT], depths[step % SEGMENT]


def find(recording: Recording, start: int, test: Test, back: bool = False) -> int | None:
    """The nearest step that passes, from `start` on in that direction."""
    if not 0 <= start < recording.length:
        return None
    first = start // SEGMENT
    for segment in range(first, -1, -1) if back else range(first, len(recording.summaries)):
        counts, shallowest, deepest = recording.summaries[segment]
        if segment != first and not any(test(s, shallowest) or test(s, deepest) for s in counts):
            continue
        sites, depths = recording.tape(segment)
        here = start % SEGMENT if segment == first else len(sites) - 1 if back else 0
        for index in range(here, -1, -1) if back else range(here, len(sites)):
            if test(sites[index], depths[index]):
                return segment * SEGMENT + index
    return None


def count(recording: Recording, sites: Collection[int], before: int | None = None) -> int:
    """How often these sites ran, in all or before a step."""
    whole, rest = divmod(before, SEGMENT) if before is not None else (len(recording.summaries), 0)
    total = sum(_in_segment(recording, segment, sites) for segment in range(whole))
    return total + (sum(map(sites.__contains__, recording.tape(whole).sites[:rest])) if rest else 0)


def executions(recording: Recording, sites: Collection[int], skip: int = 0) -> Iterator[int]:
    """The steps of these sites, but for the first `skip`."""
    for segment in range(len(recording.summaries)):
        if skip < (here := _in_segment(recording, segment, sites)):
            steps = range(segment * SEGMENT, (segment + 1) * SEGMENT)
            found = compress(steps, map(sites.__contains__, recording.tape(segment).sites))
            yield from islice(found, skip, None)
        skip = max(skip - here, 0)


def _in_segment(recording: Recording, segment: int, sites: Collection[int]) -> int:
    counts = recording.summaries[segment].counts
    return sum(counts.get(site, 0) for site in sites)
