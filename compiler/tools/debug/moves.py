"""Where a step, a run to a breakpoint or a search for a call ends."""

from itertools import islice
from typing import NamedTuple

from compiler.tools.debug.run import Run
from compiler.tools.debug.search import Test, executions, find, step_at
from compiler.tools.debug.states import Call, Continue, Step


class Arrival(NamedTuple):
    step: int
    notice: str = ""


def take_step(run: Run, start: int, move: Step) -> Arrival:
    recording, back = run.recording, move.back
    depth, by_line = step_at(recording, start)[1], move.unit == "line"
    deepest = {"into": recording.length, "over": depth, "out": depth - 1}[move.calls]
    if not by_line:
        found = find(recording, start + (-1 if back else 1), lambda _, d: d <= deepest, back)
    elif move.calls == "out":
        lined = _lined(run, deepest)
        found = find(recording, start, lined, back)
    elif not back:
        found = find(recording, start + 1, _elsewhere(run, start, deepest))
    elif (found := find(recording, start - 1, _lined(run, deepest), back)) is not None:
        deepest = deepest if move.calls == "into" else step_at(recording, found)[1]
        found = _start_of_line(run, found, deepest)
    return _or_the_end(run, found, back)


def _or_the_end(run: Run, found: int | None, back: bool) -> Arrival:
    return Arrival(found if found is not None else 0 if back else run.recording.length - 1)


def _lined(run: Run, deepest: int) -> Test:
    return lambda site, depth: depth <= deepest and run.stop_line(site) != 0


def _elsewhere(run: Run, step: int, deepest: int) -> Test:
    """On another line than this step, or in another call, or at the start of one."""
    sites = run.sites
    function, line, level = _place(run, step)

    def test(index: int, depth: int) -> bool:
        site = sites[index]
        is_apart = depth != level or site.line != line or site.function != function or site.begins
        return depth <= deepest and is_apart and run.stop_line(index) != 0

    return test


def _start_of_line(run: Run, step: int, deepest: int) -> int:
    """The first step of this visit to the line. Calls deeper than `deepest` do not end a visit."""
    before = find(run.recording, step, _elsewhere(run, step, deepest), back=True)
    if before is not None and _place(run, before) == _place(run, step):
        return before  # the function's first row
    return find(run.recording, 0 if before is None else before + 1, _lined(run, deepest)) or 0


def _place(run: Run, step: int) -> tuple[str, int, int]:
    site, depth = step_at(run.recording, step)
    return run.sites[site].function, run.stop_line(site), depth


def run_to_breakpoint(run: Run, start: int, move: Continue) -> Arrival:
    """A line's breakpoint is met once in each visit, not again when a call on it returns."""
    lines, rows = set(move.lines) - {0}, set(move.rows)
    on_lines = {i for i, site in enumerate(run.sites) if site.line in lines and run.stop_line(i)}
    on_rows = {i for i, site in enumerate(run.sites) if (site.function, site.row.id) in rows}
    recording, back, direction = run.recording, move.back, -1 if move.back else 1
    marked = on_lines | on_rows
    step: int | None = start + direction
    while step is not None:
        step = find(recording, step, lambda site, _: site in marked, back)
        if step is None or (here := step_at(recording, step))[0] in on_rows:
            break
        depth = here[1]
        first = _start_of_line(run, step, depth)
        if first == step:
            break
        # The rest of the visit has no stop, but a call that it makes may have one.
        leaves = _elsewhere(run, step, depth)

        def interrupts(site: int, d: int, leaves: Test = leaves, depth: int = depth) -> bool:
            return site in on_rows or (d > depth and site in on_lines) or leaves(site, d)

        step = find(recording, step, interrupts, back)
        if back and (step is None or step <= first):
            return Arrival(first)
    if step is None and (lines or rows) and not marked:
        notice = f"there is no code for that at `{run.stage}`"
        return _or_the_end(run, None, back)._replace(notice=notice)
    return _or_the_end(run, step, back)


def go_to_call(run: Run, start: int, move: Call) -> Arrival:
    recording = run.recording
    first = {
        i for i, site in enumerate(run.sites) if site.begins and site.function == move.function
    }
    if not first:
        return Arrival(start, f"the program has no function `{move.function}` at `{run.stage}`")
    (site,) = first
    if all(run.begins_call(site, previous) for previous in range(len(run.sites))):
        calls = executions(recording, first, skip=move.number - 1)
    else:
        steps = executions(recording, first)
        begun = (s for s in steps if not s or run.begins_call(site, step_at(recording, s - 1)[0]))
        calls = islice(begun, min(move.number - 1, recording.length), None)
    if (found := next(calls, None)) is None:
        notice = f"there is no call number {move.number} of `{move.function}` at `{run.stage}`"
        return Arrival(start, notice)
    return Arrival(found)
