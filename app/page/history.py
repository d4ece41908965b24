"""A value's life: where it was born, what each pass did to it, and where it ended.

A row keeps its id while it lives. Across a replacement the trail goes on as `Lineage` finds it.
Where it cannot be followed the history says so: "removed" is only for what is known to be gone.
"""

from collections.abc import Iterator
from typing import NamedTuple

from app.page.lineage import Lineage, Place, value_of
from app.tabs.registers.slots import kept_slots
from compiler.trace.allocation import LOCATIONS, Locations
from compiler.trace.manifest import Stage, Trace
from compiler.trace.rows import Row

_IN_A_SLOT = "stack slot "  # how a location in the frame starts
_ENDS = ("removed", "merged")  # what the allocator does to a copy


class Event(NamedTuple):
    stage: Stage
    function: str
    verb: str
    row: Row  # as the stage left it; if the stage removed it, as it last was
    remarks: list[str]
    location: str = ""  # the register or stack slot that holds the value from here on

    @property
    def shows_row(self) -> bool:
        """Whether the stage has `row`, and not only its end or its place."""
        return not self.location and self.verb not in ("removed", "folded", "trail ends")


def history(trace: Trace, function: str, ids: tuple[int, ...], near: str) -> list[Event]:
    """The life of the first of `ids` that the function ever had, looked for around stage `near`."""
    lineage = Lineage(trace)
    at = next((i for i, stage in enumerate(lineage.stages) if stage.key == near), 0)
    nearest_first = sorted(range(len(lineage.stages)), key=lambda index: abs(index - at + 0.25))
    for id_ in ids:
        for index in nearest_first:
            if id_ in lineage.places(index, function):
                past = list(_past(lineage, index, function, id_))
                future = _future(lineage, index, function, id_)
                return _with_home(lineage, [*reversed(past), *future])
    return []


def follows_debug_locations(trace: Trace, events: list[Event]) -> bool:
    lineage = Lineage(trace)
    return any(lineage.has_debug_locations(lineage.stages.index(e.stage)) for e in events)


def _event(lineage: Lineage, index: int, function: str, verb: str, row: Row, *ids: int) -> Event:
    stage = lineage.stages[index]
    said = [r.message for r in lineage.trace.remarks(stage.key, function) if r.id in (row.id, *ids)]
    return Event(stage, function, verb, row, list(dict.fromkeys(said)))


def _with_home(lineage: Lineage, events: list[Event]) -> list[Event]:
    """Say where the allocator put the value, which may have no instruction of its own by then."""
    stages, trace = lineage.stages, lineage.trace
    stage = next((s for s in stages if LOCATIONS in s.attachments), None)
    value = next((event for event in reversed(events) if event.stage.form == "ir"), None)
    if not stage or not value:
        return events
    locations = trace.attachment(stage.key, LOCATIONS, value.function, Locations) or {}
    location = locations.get(value.row.id)
    if not location:
        return events
    own = next((e for e in events if e.stage is stage and e.verb not in _ENDS), None)
    row, remarks = (own.row, own.remarks) if own else (value.row, [])
    slot = location.removeprefix(_IN_A_SLOT)
    if slot != location and trace.manifest.ok and slot not in kept_slots(trace, value.function):
        remarks = [*remarks, "`spill-cleanup` then removes that slot, so the frame lacks it"]
    # The value got a register or a slot, so it was not removed, even if its rows were.
    others = [e for e in events if e.stage is not stage and e.verb != "trail ends"]
    placed = Event(stage, value.function, "placed", row, remarks, location)
    return sorted([*others, placed], key=lambda event: stages.index(event.stage))


def _past(lineage: Lineage, last: int, function: str, id_: int) -> Iterator[Event]:
    for index in range(last, -1, -1):
        now = lineage.places(index, function)[id_]
        if before := lineage.places(index - 1, function).get(id_):
            yield from _survival(lineage, index, function, before, now)
            continue
        parent = lineage.parent(index, function, now.row)
        if parent is None:
            yield _without_parent(lineage, index, function, now.row)
            return
        ended = [] if parent.verb in ("inlined", "copied") else [parent.row.id]
        event = _event(lineage, index, function, parent.verb, now.row, *ended)
        event.remarks.extend(filter(None, [parent.doubt]))
        yield event
        function, id_ = parent.function, parent.row.id


def _future(lineage: Lineage, first: int, function: str, id_: int) -> Iterator[Event]:
    for index in range(first + 1, len(lineage.stages)):
        before = lineage.places(index - 1, function)[id_]
        if now := lineage.places(index, function).get(id_):
            yield from _survival(lineage, index, function, before, now)
            continue
        if heir := lineage.heir(index, function, before.row):
            ended = [id_] if heir.function == function else []
            event = _event(lineage, index, heir.function, heir.verb, heir.row, *ended)
            event.remarks.extend(filter(None, [heir.doubt]))
        else:
            event = _without_heir(lineage, index, function, before)
        yield event
        if event.location:
            yield from _register(lineage, index, event)
        if event.row is before.row:
            return
        function, id_ = event.function, event.row.id


def _survival(
    lineage: Lineage, index: int, function: str, before: Place, now: Place
) -> Iterator[Event]:
    """What a stage did to a row that outlived it, if anything."""
    if before.row.text != now.row.text:
        verb = "rewritten"
    else:
        verb = "moved" if before.block != now.block else "kept"
    event = _event(lineage, index, function, verb, now.row)
    if verb == "moved" and not event.remarks:
        event.remarks.append(f"from `{before.label}` to `{now.label}`")
    if verb != "kept" or event.remarks:
        yield event


def _without_parent(lineage: Lineage, index: int, function: str, row: Row) -> Event:
    """Where LLVM starts a new form or inlines, a row is new though its value need not be."""
    event = _event(lineage, index, function, "born", row)
    new_form = event.stage.form != lineage.stages[index - 1].form
    inlined = event.stage.form == "ir" and any(source != function for source, _ in row.origins)
    if index and lineage.is_llvms(index) and (new_form or inlined):
        why = "LLVM does not say what it was made from, if anything"
        return event._replace(verb="trail starts", remarks=[why])
    return event


def _without_heir(lineage: Lineage, index: int, function: str, place: Place) -> Event:
    """Nothing records what the row became, but its readers may show it."""
    row, value = place.row, value_of(place.row)
    event = _event(lineage, index, function, "removed", row)
    if event.remarks:
        return event
    found = lineage.read_instead(index, function, value) if value else None
    if not found or found == (value, function):
        verb, why = _ending(lineage, index, function, place)
        return event._replace(verb=verb, remarks=[why] if why else [])
    operand, owner = found
    if event.stage.form != "ir":
        remark = f"the uses of `{value}` now read this register"
        return event._replace(verb="merged", remarks=[remark], location=operand)
    if owner == function:
        verb, remark = "replaced", f"what read `{value}` reads `{operand}` now"
    else:
        verb, remark = "inlined", f"the inlined code reads `{operand}` in its place"
    if definition := next((r for r in lineage.rows(index, owner) if operand in r.defs), None):
        return Event(event.stage, owner, verb, definition, [remark])
    return event._replace(verb="folded", remarks=[remark])


def _ending(lineage: Lineage, index: int, function: str, place: Place) -> tuple[str, str]:
    """How the history of a row ends when it cannot be followed past this stage, and why."""
    stage, row = lineage.stages[index], place.row
    reason, new_form = stage.removed.get(function), stage.form != lineage.stages[index - 1].form
    if row.opcode == "alloca" and new_form:
        return "removed", "it takes no instruction: it is now a place in the frame"
    value = value_of(row)
    if value and row.opcode != "call" and not lineage.readers(index - 1, function, value):
        return "removed", f"its function was {reason}" if reason else ""
    if reason:
        lives_on = lineage.is_llvms(index) or (place.block < 0 and reason.startswith("inlined"))
        return "trail ends" if lives_on else "removed", f"its function was {reason}"
    if lineage.is_llvms(index):
        return "trail ends", "LLVM does not say what became of it; it may live on in other rows"
    if new_form:
        return "trail ends", "it has no instruction of its own; it may live on in other rows"
    # Such as a comparison that became part of its branch: the remark is on the branch.
    readers = {reader.id for reader in lineage.readers(index - 1, function, value or "")}
    remarks = lineage.trace.remarks(stage.key, function)
    return "removed", next((remark.message for remark in remarks if remark.id in readers), "")


def _register(lineage: Lineage, first: int, merged: Event) -> Iterator[Event]:
    """Many rows define a register that copies were merged into, so the trail goes by its name."""
    function, register = merged.function, merged.location
    for index in range(first + 1, len(lineage.stages)):
        if not register.startswith("%"):
            return
        stage = lineage.stages[index]
        if lineage.readers(index, function, register):
            continue
        if not (found := lineage.read_instead(index, function, register)):
            why = f"`{register}` has no uses that can be followed further"
            yield Event(stage, function, "trail ends", merged.row, [why])
            return
        register = found[0]
        verb = "merged" if register.startswith("%") else "placed"
        yield Event(stage, function, verb, merged.row, [], register)
