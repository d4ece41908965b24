"""Turns the page's state into the HTML of a tab or a part."""

import importlib
import pkgutil
from collections.abc import Awaitable
from contextlib import suppress

from starlette.responses import Response

import app.tabs
from app.errors import ForbiddenError, GoneError, InvalidError, NotFoundError, TooLargeError
from app.rendering.context import NothingToShowError, ViewContext
from app.rendering.registry import PARTS, TemplateData, chosen_tab
from app.rendering.state import State
from app.rendering.templating import render
from app.service.service import Service
from compiler.support.diagnostics import UsageError

# Tabs and the page's own parts register themselves.
for _tab in pkgutil.iter_modules(app.tabs.__path__, "app.tabs."):
    importlib.import_module(f"{_tab.name}.view")
for _part in ("bisect", "heat", "inspector", "verdicts"):
    importlib.import_module(f"app.page.{_part}")


async def open_context(
    service: Service, state: State, *, live: bool = False, partial: bool = False
) -> ViewContext:
    compiled, pinned = await service.open(state.get("c", ""), partial=partial), None
    if state.get("tab") == "compare" and "a" in state:
        with suppress(GoneError, NotFoundError):  # the tab says so
            pinned = (await service.open(state["a"])).manifest
    return ViewContext(service, compiled, state, live, pinned)


async def render_view(service: Service, state: State, *, live: bool = False) -> str:
    """The open tab. With `whole` in the state, no line of a listing is left to load later."""
    early = live and state.get("tab", "diff") == "diff"
    ctx = await open_context(service, state, live=live, partial=early)
    if not ctx.compiled.done and not has_chosen_stage(ctx):
        ctx = await open_context(service, state, live=live)
    tab = chosen_tab(ctx)
    html = await _render(ctx, f"tabs/{tab.name}.html", tab.show(ctx))
    assert isinstance(html, str)
    return html


async def render_part(service: Service, name: str, state: State) -> str | Response:
    if name not in PARTS:
        raise NotFoundError(f"The page has no part `{name}`.")
    ctx = await open_context(service, state, live=True)
    return await _render(ctx, PARTS[name].template, PARTS[name].show(ctx))


def has_chosen_stage(ctx: ViewContext) -> bool:
    """Whether a compilation that is under way has come as far as the stage that will be shown."""
    stages = ctx.manifest.stages
    if "stage" in ctx.state:
        return any(stage.key == ctx.state["stage"] for stage in stages)
    return any(stage.phase == "optimize" and stage.changed for stage in stages)


async def _render(
    ctx: ViewContext, template: str, showing: Awaitable[TemplateData | Response]
) -> str | Response:
    offers = {}
    try:
        result = await showing
        if isinstance(result, Response):
            return result
        return render(template, ctx=ctx, **result)
    except NothingToShowError as error:
        message, offers = str(error), error.offers
    except GoneError as error:
        message, offers = str(error), {"Compile it again": {"c": ""}}
    except (ForbiddenError, InvalidError, NotFoundError, TooLargeError, UsageError) as error:
        message = str(error)
    return render("rendering/message.html", message=message, offers=offers)
