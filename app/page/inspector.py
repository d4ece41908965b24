"""The panel under the open tab, which tells the selected value's history."""

import asyncio
from functools import partial

from msgspec.structs import replace

from app.page.history import Event, follows_debug_locations, history
from app.page.lineage import value_of
from app.rendering.context import ViewContext, read_listing
from app.rendering.markup import syntax_of
from app.rendering.registry import TemplateData, part
from app.rendering.selection import Selection
from app.service.subject import last_portable_stage
from compiler.support.options import TargetName
from compiler.targets import same_pointers
from compiler.tools.explain import explain_opcode
from compiler.trace.manifest import Trace


@part("history", template="page/history.html")
async def inspector(ctx: ViewContext) -> TemplateData:
    selection = ctx.selected
    function, trace, near = selection.function, ctx.trace, ctx.stage.key
    if selection.foreign:
        target, id_ = selection.foreign
        trace, near = await _whole_trace(ctx, target), "asm"
        ids: tuple[int, ...] = (id_,)
    else:
        ids = _selected_ids(ctx, selection)
    events = await asyncio.to_thread(history, trace, function, ids, near)
    if not events:
        return {"events": []}
    own = [e for e in events if e.shows_row and e.function == function and e.row.id in ids]
    shown = _on_show(ctx, own) or (own[-1] if own else events[0])
    target = trace.manifest.options.target
    row, syntax = shown.row, syntax_of(shown.stage.form, trace.manifest.options)
    name = selection.value or next(iter(row.defs), row.text.split()[0].rstrip(":"))
    return {
        "events": events,
        "by_debug_locations": follows_debug_locations(trace, events),
        "name": name,
        "name_here": _name_here(ctx, events, name),
        "other_target": selection.foreign and target,
        "variable": next((event.row.variable for event in events if event.row.variable), ""),
        "opcode": row.opcode,
        "meaning": None if syntax in ("tree", "asm") else explain_opcode(row.opcode, syntax),
        "syntax_at": lambda stage: syntax_of(stage.form, trace.manifest.options),
        "way_to": partial(_way_to, ctx, target),
    }


async def _whole_trace(ctx: ViewContext, target: TargetName) -> Trace:
    """The other target's trace starts where the optimiser ends; ours has the stages before."""
    trace = await ctx.service.for_target(ctx.compiled, target)
    key = last_portable_stage(ctx.manifest)
    if (
        key is None
        or target == ctx.manifest.options.target
        or not same_pointers(target, ctx.manifest.options.target)
    ):
        return trace
    shared = ctx.manifest.stages[: ctx.manifest.stages.index(ctx.manifest.stage(key)) + 1]
    manifest = replace(trace.manifest, stages=[*shared, *trace.manifest.stages[1:]])
    return Trace(manifest, {**ctx.trace.chunks, **trace.chunks})


def _on_show(ctx: ViewContext, events: list[Event]) -> Event | None:
    """The last of them up to the stage on show."""
    passed = [] if ctx.ignores_stage else ctx.manifest.stages[: ctx.position + 1]
    return next((e for e in reversed(events) if any(e.stage is s for s in passed)), None)


def _name_here(ctx: ViewContext, events: list[Event], name: str) -> str | None:
    """The value's name at the stage on show, if that differs: names can be reused."""
    last = _on_show(ctx, events)
    if ctx.stage.form != "ir" or not last or last.function != ctx.function:
        return None
    listing = read_listing(ctx.trace, ctx.stage, ctx.function)
    rows = [*listing.params, *listing.rows()] if listing else []
    names = (value_of(row) for row in rows if row.id == last.row.id)
    return next((found for found in names if found != name), None)


def _selected_ids(ctx: ViewContext, selection: Selection) -> tuple[int, ...]:
    """A click on a use means its definition, which may be a parameter or folded out of sight."""
    for stage in filter(None, [ctx.stage, ctx.against]):
        listing = read_listing(ctx.trace, stage, selection.function)
        if listing and selection.value.startswith("%"):
            rows = [*listing.params, *listing.rows()]
            definitions = [row.id for row in rows if selection.value in row.defs]
            if len(definitions) == 1:
                return (definitions[0],)
    return selection.ids


def _way_to(ctx: ViewContext, target: TargetName, event: Event) -> dict[str, str | None]:
    """The change of state that opens an event's stage."""
    span = ":".join(map(str, event.row.span or ()))
    tab = "diff" if ctx.ignores_stage else ctx.state.get("tab")
    way = {"stage": event.stage.key, "function": event.function, "against": None, "tab": tab}
    if any(event.stage is stage for stage in ctx.manifest.stages):
        return way | {"sel": f"{event.row.id}@{span}@"}
    # That is another compilation, in which only the place in the source holds.
    return way | {"target": target, "sel": f"@{span}@" if span else None}
