"""A value's life: where it was born, what each pass did to it, and where it ended.

A row keeps its id while it lives. Across a replacement the trail goes on through `origins`, which
point back, and through a remark's `successor`, which points forward.
"""

from collections.abc import Iterator
from typing import NamedTuple

from app.views.markup import label_row
from compiler.trace.allocation import HOMES, Homes
from compiler.trace.manifest import Stage, Trace
from compiler.trace.rows import Listing, Origin, Row


class Event(NamedTuple):
    stage: Stage
    function: str
    verb: str
    row: Row  # as the stage left it; if the stage removed it, as it last was
    remarks: list[str]
    home: str = ""  # the register or stack slot, for the verb "placed"


class _Place(NamedTuple):
    row: Row
    block: int
    label: str


class _Reader:
    """Finds rows by id, reading each version of a function once."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.stages = [s for s in trace.manifest.stages if s.form not in ("tokens", "tree")]
        self._versions: dict[str | None, dict[int, _Place]] = {None: {}}

    def places(self, index: int, function: str) -> dict[int, _Place]:
        chunk = self.stages[index].functions.get(function) if index >= 0 else None
        if chunk not in self._versions:
            listing = self.trace.listing(self.stages[index].key, function)
            self._versions[chunk] = dict(_places(listing)) if listing else {}
        return self._versions[chunk]

    def event(self, index: int, function: str, verb: str, row: Row, *ids: int) -> Event:
        stage = self.stages[index]
        said = [
            r.message for r in self.trace.remarks(stage.key, function) if r.id in (row.id, *ids)
        ]
        return Event(stage, function, verb, row, list(dict.fromkeys(said)))


def history(trace: Trace, function: str, ids: tuple[int, ...], near: str) -> list[Event]:
    """The life of the first of `ids` that the function ever had, looked for around stage `near`."""
    reader = _Reader(trace)
    at = next((i for i, stage in enumerate(reader.stages) if stage.key == near), 0)
    nearest_first = sorted(range(len(reader.stages)), key=lambda index: abs(index - at + 0.25))
    for id_ in ids:
        for index in nearest_first:
            if id_ in reader.places(index, function):
                past = list(_past(reader, index, function, id_))
                return _with_home(reader, [*reversed(past), *_future(reader, index, function, id_)])
    return []


def _with_home(reader: _Reader, events: list[Event]) -> list[Event]:
    """Say where the allocator put the value, which may have no instruction of its own by then."""
    stage = next((s for s in reader.stages if HOMES in s.attachments), None)
    value = next((event for event in reversed(events) if event.stage.form == "ir"), None)
    if not stage or not value:
        return events
    homes = reader.trace.attachment(stage.key, HOMES, value.function, Homes) or {}
    if value.row.id not in homes:
        return events
    own = next((e for e in events if e.stage is stage and e.verb != "removed"), None)
    row, remarks = (own.row, own.remarks) if own else (value.row, [])
    home = Event(stage, value.function, "placed", row, remarks, homes[value.row.id])
    others = [event for event in events if event.stage is not stage]
    return sorted([*others, home], key=lambda event: reader.stages.index(event.stage))


def _places(listing: Listing) -> Iterator[tuple[int, _Place]]:
    for param in listing.params:
        yield param.id, _Place(param, -1, "")
    for block in listing.blocks:
        for row in [label_row(block), *block.rows]:
            yield row.id, _Place(row, block.id, block.label)


def _past(reader: _Reader, last: int, function: str, id_: int) -> Iterator[Event]:
    for index in range(last, -1, -1):
        now = reader.places(index, function)[id_]
        if before := reader.places(index - 1, function).get(id_):
            yield from _survival(reader, index, function, before, now)
            continue
        parent = _parent(reader, index, function, now.row)
        if parent is None:
            yield reader.event(index, function, "born", now.row)
            return
        source, id_ = parent
        if source != function:
            yield reader.event(index, function, "inlined", now.row)
        elif id_ in reader.places(index, function):
            yield reader.event(index, function, "copied", now.row)
        else:
            yield reader.event(index, function, _replacement(reader, index), now.row, id_)
        function = source


def _parent(reader: _Reader, index: int, function: str, row: Row) -> Origin | None:
    """The row that this new one replaced, or is a copy of."""
    before, now = reader.places(index - 1, function), reader.places(index, function)
    for source, id_ in row.origins:
        old = reader.places(index - 1, source).get(id_)
        if old and (source != function or id_ not in now or old.row.opcode == row.opcode):
            return source, id_
    namesakes = (p.row.id for p in before.values() if _same_value(p.row, row))
    return next(((function, id_) for id_ in namesakes if id_ not in now), None)


def _same_value(one: Row, other: Row) -> bool:
    """After phi elimination, one value is defined by several rows."""
    return one.defs == other.defs and bool(one.defs) and one.defs[0].startswith("%")


def _future(reader: _Reader, first: int, function: str, id_: int) -> Iterator[Event]:
    for index in range(first + 1, len(reader.stages)):
        before = reader.places(index - 1, function)[id_]
        if now := reader.places(index, function).get(id_):
            yield from _survival(reader, index, function, before, now)
            continue
        heir = _heir(reader, index, function, before.row)
        if not heir:
            event = reader.event(index, function, "removed", before.row)
            if reason := event.stage.removed.get(function):
                event.remarks.append(f"its function was {reason}")
            elif before.row.opcode == "alloca" and event.stage.form == "machine":
                event.remarks.append("it takes no instruction: it is now a place in the frame")
            yield event
            return
        verb, owner, row = heir
        yield reader.event(index, owner, verb, row, *([id_] if owner == function else []))
        function, id_ = owner, row.id


def _survival(
    reader: _Reader, index: int, function: str, before: _Place, now: _Place
) -> Iterator[Event]:
    """What a stage did to a row that outlived it, if anything."""
    if before.row.text != now.row.text:
        verb = "rewritten"
    else:
        verb = "moved" if before.block != now.block else "kept"
    event = reader.event(index, function, verb, now.row)
    if verb == "moved" and not event.remarks:
        event.remarks.append(f"from `{before.label}` to `{now.label}`")
    if verb != "kept" or event.remarks:
        yield event


def _replacement(reader: _Reader, index: int) -> str:
    return "selected" if reader.stages[index - 1].form != reader.stages[index].form else "replaced"


def _heir(reader: _Reader, index: int, function: str, row: Row) -> tuple[str, str, Row] | None:
    """How the row lives on after the stage that removed it, in which function, and as what."""
    stage = reader.stages[index]
    places = reader.places(index, function)
    for remark in reader.trace.remarks(stage.key, function):
        if remark.id == row.id and remark.successor in places:
            old = remark.successor in reader.places(index - 1, function)
            return "merged" if old else "replaced", function, places[remark.successor].row
    if namesake := next((p.row for p in places.values() if _same_value(p.row, row)), None):
        return _replacement(reader, index), function, namesake
    for owner in [function] if places else stage.changed:
        rows = [place.row for place in reader.places(index, owner).values()]
        if made := [other for other in rows if (function, row.id) in other.origins]:
            # Of the several instructions that compute a value, the last defines it.
            chosen = next((r for r in reversed(made) if r.defs and row.defs), made[0])
            return _replacement(reader, index) if places else "inlined", owner, chosen
    return None
