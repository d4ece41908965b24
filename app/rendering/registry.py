"""How a tab is added: a decorated function in app/tabs/NAME/view.py, and a template of its name.

    @tab("loops", "Loops", order=27, group="Graphs")
    async def loops(ctx: ViewContext) -> TemplateData:
        return {"blocks": ctx.listing().blocks}

renders templates/tabs/loops.html with that context and `ctx`. The bundle takes in
static/src/tabs/loops.js and loops.css if they exist. A `@part` is the same without a place in the
tab bar: a fragment or a download, at `ctx.url(name, …)`.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from starlette.responses import Response

from compiler.trace.manifest import Stage

if TYPE_CHECKING:  # it imports this module
    from app.rendering.context import ViewContext

TemplateData = Mapping[str, object]
ShowTab = Callable[["ViewContext"], Awaitable[TemplateData]]
ShowPart = Callable[["ViewContext"], Awaitable[TemplateData | Response]]
Condition = Callable[["ViewContext"], bool]
FindStage = Callable[["ViewContext"], Stage | None]
_Show = TypeVar("_Show", bound=ShowPart)


@dataclass(frozen=True)
class Tab:
    name: str
    title: str
    order: int
    group: str  # in the tab bar, which has room for seven; by default a tab heads its own
    manual: str  # the part of docs/guide that describes it; by default its heading in tabs.md
    show: ShowTab
    when: Condition  # whether the bar offers it; it should read only the manifest
    ignores_stage: Condition  # whether it shows the final code, whichever stage is chosen
    fixed_stage: FindStage  # the stage that it then shows, if that is not the last
    counted_stage: FindStage  # the stage whose rows it lists, which a run's counts then shade
    conceals: Condition  # whether the page must hold no other stage or tab, as they would tell


@dataclass(frozen=True)
class Part:
    template: str
    show: ShowPart


TABS: dict[str, Tab] = {}
PARTS: dict[str, Part] = {}


def tab(
    name: str,
    title: str,
    *,
    order: int,
    group: str = "",
    manual: str = "",
    when: Condition = lambda _: True,
    ignores_stage: Condition = lambda _: False,
    fixed_stage: FindStage = lambda _: None,
    counted_stage: FindStage = lambda _: None,
    conceals: Condition = lambda _: False,
) -> Callable[[ShowTab], ShowTab]:
    def register(show: ShowTab) -> ShowTab:
        TABS[name] = Tab(
            name,
            title,
            order,
            group or title,
            manual or f"tabs#{name}",
            show,
            when,
            ignores_stage,
            fixed_stage,
            counted_stage,
            conceals,
        )
        return show

    return register


def part(name: str, *, template: str = "") -> Callable[[_Show], _Show]:
    def register(show: _Show) -> _Show:
        PARTS[name] = Part(template or f"tabs/{name}.html", show)
        return show

    return register


def chosen_tab(ctx: "ViewContext") -> Tab:
    return TABS.get(ctx.state.get("tab", ""), TABS["diff"])


def offered_groups(ctx: "ViewContext") -> dict[str, list[Tab]]:
    groups: dict[str, list[Tab]] = {}
    for tab in sorted(TABS.values(), key=lambda tab: tab.order):
        if tab is chosen_tab(ctx) or tab.when(ctx):
            groups.setdefault(tab.group, []).append(tab)
    return groups
