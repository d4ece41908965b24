"""The same place in the run of another stage.

Rows keep their ids from stage to stage, and a new row names those that it was made from. So "the
third of the eight times that this row runs" usually has a counterpart. Where the row is gone its
line serves, and where that is gone too, the next line that is not.
"""

from collections.abc import Collection

from msgspec import Struct

from compiler.tools.debug.moves import Arrival
from compiler.tools.debug.run import Run
from compiler.tools.debug.search import count, executions, find, step_at
from compiler.trace.rows import Origin, Row

_MOST_LANDMARKS = 24


class Landmark(Struct):
    """A row and its line, with how often each has run before some step, and how often in all."""

    lineage: tuple[Origin, ...]
    line: int
    row_runs: tuple[int, int]
    line_runs: tuple[int, int]
    visits: tuple[int, int] | None  # to the line, in all of its blocks; None between lines


class Whereabouts(Struct):
    step: int
    steps: int
    whole: bool  # the run was followed to its end, so that its totals can be compared
    landmarks: list[Landmark]  # the row at the step, then those of the next lines to run


def whereabouts(run: Run, start: int) -> Whereabouts:
    recording, sites = run.recording, run.sites
    landmarks: list[Landmark] = []
    seen = {0}
    step: int | None = start
    while step is not None and len(landmarks) < _MOST_LANDMARKS:
        index = step_at(recording, step)[0]
        site = sites[index]
        line = run.line_of(site)
        on_line = _on_line(run, line)
        entries = _entries(run, on_line)
        row_runs, line_runs = (
            (count(recording, group, step), count(recording, group)) for group in ({index}, on_line)
        )
        visits = max(count(recording, entries, step + 1) - 1, 0), count(recording, entries)
        passing = _is_between_lines(site.row)
        landmarks.append(
            Landmark(site.lineage, line, row_runs, line_runs, None if passing else visits)
        )
        seen.add(0 if passing else site.line)
        step = find(recording, step + 1, lambda site, _: sites[site].line not in seen)
    return Whereabouts(start, recording.length, recording.result.outcome != "limit", landmarks)


def go_to_same_place(run: Run, place: Whereabouts) -> Arrival:
    last = run.recording.length - 1
    whole = place.whole and run.recording.result.outcome != "limit"
    if place.step == 0 or (whole and place.step == place.steps - 1):
        return Arrival(last if place.step else 0)
    line = next((each.line for each in place.landmarks if each.visits), 0)
    gone = f"the code of line {line} is gone at `{run.stage}`" if line else ""
    for landmark in place.landmarks:
        if arrival := _counterpart(run, landmark, whole):
            if gone and landmark.visits and landmark.line != line:
                return Arrival(arrival.step, f"{gone}: this is line {landmark.line}, which follows")
            return arrival
    notice = gone or f"this code is gone at `{run.stage}`"
    return Arrival(last * place.step // place.steps, f"{notice}: this is as far through the run")


def _on_line(run: Run, line: int) -> set[int]:
    sites = enumerate(run.sites)
    return {i for i, site in sites if line and site.line == line and run.line_of(site) == line}


def _entries(run: Run, on_line: set[int]) -> set[int]:
    """A line's first row in each block."""
    first: dict[object, int] = {}
    for index in sorted(on_line):
        site = run.sites[index]
        if not _is_between_lines(site.row):
            first.setdefault((site.function, site.block), index)
    return set(first.values())


def _is_between_lines(row: Row) -> bool:
    """A phi has the line of its variable, and a jump that of its `if` or loop."""
    return row.opcode == "phi" or (row.opcode in ("br", "j", "jmp") and not row.uses)


def _counterpart(run: Run, landmark: Landmark, whole: bool) -> Arrival | None:
    recording, on_line = run.recording, _on_line(run, landmark.line)
    itself, lineage = landmark.lineage[0], set(landmark.lineage)
    near = on_line if landmark.line else range(len(run.sites))
    if not landmark.visits:  # its line says little of where it is, so only the row itself will do
        near, on_line = {index for index in near if itself == run.sites[index].lineage[0]}, set()
    related = [index for index in near if not lineage.isdisjoint(run.sites[index].lineage)]
    related.sort(key=lambda index: itself not in run.sites[index].lineage)
    before, total = landmark.row_runs
    # One row that runs as often, or the copies that inlining or unrolling made, or else any row
    # of the line that runs as often.
    for group in (*({index} for index in related), set(related), *({i} for i in sorted(on_line))):
        runs = count(recording, group)
        if runs == total if whole else runs > before:
            return Arrival(_nth(run, group, before))
    if not landmark.visits:
        return None
    # Copies of a block, such as a loop's test once it is rotated, together run as often as it did.
    entries = _entries(run, on_line)
    if whole and landmark.visits[1] == count(recording, entries) > 0:
        return Arrival(_nth(run, entries, landmark.visits[0]))
    phis = {index for index in {*related, *on_line} if run.sites[index].row.opcode == "phi"}
    inexact = (
        f"line {landmark.line} runs differently at `{run.stage}`, so this is only near that place"
    )
    for group, (before, total) in (
        (set(related) - phis, landmark.row_runs),
        (on_line - phis, landmark.line_runs),
    ):
        if runs := count(recording, group):
            if not whole:
                beyond = f"the debugger does not follow the run at `{run.stage}` that far"
                return Arrival(recording.length - 1, beyond)
            return Arrival(_nth(run, group, before * runs // total), inexact * bool(landmark.line))
    return None


def _nth(run: Run, sites: Collection[int], number: int) -> int:
    return next(executions(run.recording, sites, skip=number))
