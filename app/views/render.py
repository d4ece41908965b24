"""Turns the page's state into the HTML of a tab or a part."""

import importlib
import pkgutil
from collections.abc import Awaitable
from contextlib import suppress

from starlette.responses import Response

import app.views
from app.errors import ForbiddenError, GoneError, InvalidError, NotFoundError, TooLargeError
from app.service.service import Service
from app.views.registry import PARTS, Context, chosen_tab
from app.views.scene import NothingToShowError, Scene
from app.views.state import State
from app.views.templating import render
from compiler.diagnostics import UsageError

for _module in pkgutil.iter_modules(app.views.__path__, "app.views."):
    importlib.import_module(_module.name)  # a tab registers itself


async def open_scene(
    service: Service, state: State, *, live: bool = False, partial: bool = False
) -> Scene:
    compiled, pinned = await service.open(state.get("c", ""), partial=partial), None
    if state.get("tab") == "compare" and "a" in state:
        with suppress(GoneError, NotFoundError):  # the tab says so
            pinned = (await service.open(state["a"])).manifest
    return Scene(service, compiled, state, live, pinned)


async def render_view(service: Service, state: State, *, live: bool = False) -> str:
    """The open tab. With `whole` in the state, no line of a listing is left to load later."""
    early = live and state.get("tab", "diff") == "diff"
    scene = await open_scene(service, state, live=live, partial=early)
    if not scene.compiled.done and not has_chosen_stage(scene):
        scene = await open_scene(service, state, live=live)
    tab = chosen_tab(scene)
    html = await _render(scene, tab.name, tab.show(scene))
    assert isinstance(html, str)
    return html


async def render_part(service: Service, name: str, state: State) -> str | Response:
    if name not in PARTS:
        raise NotFoundError(f"The page has no part `{name}`.")
    scene = await open_scene(service, state, live=True)
    return await _render(scene, PARTS[name].template, PARTS[name].show(scene))


def has_chosen_stage(scene: Scene) -> bool:
    """Whether a compilation that is under way has come as far as the stage that will be shown."""
    stages = scene.manifest.stages
    if "stage" in scene.state:
        return any(stage.key == scene.state["stage"] for stage in stages)
    return any(stage.phase == "optimize" and stage.changed for stage in stages)


async def _render(
    scene: Scene, template: str, showing: Awaitable[Context | Response]
) -> str | Response:
    offers = {}
    try:
        result = await showing
        if isinstance(result, Response):
            return result
        return render(f"views/{template}.html", scene=scene, **result)
    except NothingToShowError as error:
        message, offers = str(error), error.offers
    except GoneError as error:
        message, offers = str(error), {"Compile it again": {"c": ""}}
    except (ForbiddenError, InvalidError, NotFoundError, TooLargeError, UsageError) as error:
        message = str(error)
    return render("views/message.html", message=message, offers=offers)
