"""How a tab is added: a decorated function in this package, and a template of its name.

    @tab("loops", "Loops", order=35)
    async def loops(scene: Scene) -> Context:
        return {"blocks": scene.listing().blocks}

renders templates/views/loops.html with that context and `scene`. The bundle takes in
static/src/views/loops.js and loops.css if they exist. A `@part` is the same without a place in the
tab bar: a fragment or a download, at `scene.url(name, …)`.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from starlette.responses import Response

from app.views.scene import Scene

Context = Mapping[str, object]
ShowTab = Callable[[Scene], Awaitable[Context]]
ShowPart = Callable[[Scene], Awaitable[Context | Response]]
_Show = TypeVar("_Show", bound=ShowPart)


@dataclass(frozen=True)
class Tab:
    name: str
    title: str
    order: int
    show: ShowTab
    when: Callable[[Scene], bool]  # whether the bar offers it; it should read only the manifest


@dataclass(frozen=True)
class Part:
    template: str
    show: ShowPart


TABS: dict[str, Tab] = {}
PARTS: dict[str, Part] = {}


def tab(
    name: str, title: str, *, order: int, when: Callable[[Scene], bool] = lambda _: True
) -> Callable[[ShowTab], ShowTab]:
    def register(show: ShowTab) -> ShowTab:
        TABS[name] = Tab(name, title, order, show, when)
        return show

    return register


def part(name: str, *, template: str = "") -> Callable[[_Show], _Show]:
    def register(show: _Show) -> _Show:
        PARTS[name] = Part(template or name, show)
        return show

    return register


def chosen_tab(scene: Scene) -> Tab:
    return TABS.get(scene.state.get("tab", ""), TABS["diff"])


def offered_tabs(scene: Scene) -> list[Tab]:
    offered = [tab for tab in TABS.values() if tab is chosen_tab(scene) or tab.when(scene)]
    return sorted(offered, key=lambda tab: tab.order)
