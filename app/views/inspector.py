"""The panel under the open tab, which tells the selected value's history."""

import asyncio

from app.views.history import history
from app.views.registry import Context, part
from app.views.scene import Scene, read_listing
from app.views.selection import Selection
from compiler.explain import explain_opcode
from compiler.trace.rows import Row


@part("history")
async def inspector(scene: Scene) -> Context:
    selection = scene.selected
    function, ids = selection.function, _selected_ids(scene, selection)
    events = await asyncio.to_thread(history, scene.trace, function, ids, scene.stage.key)
    if not events:
        return {"events": []}
    own = [event for event in events if event.function == function and event.row.id in ids]
    shown = own[-1] if own else events[0]
    row, syntax = shown.row, scene.syntax(shown.stage)
    return {
        "events": events,
        "name": selection.value or next(iter(row.defs), row.text.split()[0].rstrip(":")),
        "variable": next((event.row.variable for event in events if event.row.variable), ""),
        "opcode": row.opcode,
        "meaning": None if syntax == "tree" else explain_opcode(row.opcode, syntax),
        "selection_of": _selection_of,
    }


def _selected_ids(scene: Scene, selection: Selection) -> tuple[int, ...]:
    """A click on a use means its definition, which may be a parameter or folded out of sight."""
    for stage in filter(None, [scene.stage, scene.against]):
        listing = read_listing(scene.trace, stage, selection.function)
        if listing and selection.value.startswith("%"):
            rows = [*listing.params, *listing.rows()]
            definitions = [row.id for row in rows if selection.value in row.defs]
            if len(definitions) == 1:
                return (definitions[0],)
    return selection.ids


def _selection_of(row: Row) -> str:
    return f"{row.id}@{':'.join(map(str, row.span or ()))}@"
