"""The panel under the open tab, which tells the selected value's history."""

import asyncio

from app.views.history import history
from app.views.registry import Context, part
from app.views.scene import Scene, read_listing
from compiler.explain import explain_opcode
from compiler.trace.rows import Row


@part("history")
async def inspector(scene: Scene) -> Context:
    ids = _selected_ids(scene)
    events = await asyncio.to_thread(history, scene.trace, scene.function, ids, scene.stage.key)
    if not events:
        return {"events": []}
    shown = next((event for event in reversed(events) if event.row.id in ids), events[0])
    row, syntax = shown.row, scene.syntax(shown.stage)
    return {
        "events": events,
        "name": scene.selection.value or next(iter(row.defs), row.text.split()[0].rstrip(":")),
        "variable": next((event.row.variable for event in events if event.row.variable), ""),
        "opcode": row.opcode,
        "meaning": None if syntax == "tree" else explain_opcode(row.opcode, syntax),
        "selection_of": _selection_of,
    }


def _selected_ids(scene: Scene) -> tuple[int, ...]:
    """A click on a use means its definition, which may be a parameter or folded out of sight."""
    selection = scene.selection
    for stage in filter(None, [scene.stage, scene.against]):
        listing = read_listing(scene.trace, stage, scene.function)
        if listing and selection.value.startswith("%"):
            rows = [*listing.params, *listing.rows()]
            definitions = [row.id for row in rows if selection.value in row.defs]
            if len(definitions) == 1:
                return (definitions[0],)
    return selection.ids


def _selection_of(row: Row) -> str:
    return f"{row.id}@{':'.join(map(str, row.span or ()))}@"
