"""A tab is files of its own name, and needs no line in a shared file."""

from jinja2 import ChoiceLoader, DictLoader

from app.rendering import registry
from app.rendering.templating import environment
from tests.app.page.support import COLLATZ, compiled, text_of
from tests.support import ROOT


def test_each_tabs_files_have_its_name(client):
    views = {name: tab.show.__module__ for name, tab in registry.TABS.items()}
    folders = [path.parent.name for path in ROOT.glob("app/tabs/*/view.py")]
    reads_other_tabs = {"question": "app.sharing.questions.view"}
    assert views == {name: f"app.tabs.{name}.view" for name in folders} | reads_other_tabs
    templates = {path.stem for path in ROOT.glob("templates/tabs/*")}
    assert {stem.split("-")[0] for stem in templates} == views.keys() <= templates
    assert {"diff"} <= {path.stem for path in ROOT.glob("static/src/tabs/*")} <= views.keys()


def test_a_new_tab_is_offered_shown_and_counted(client, monkeypatch):
    template = DictLoader({"tabs/blocks.html": "<p>{{ count }} blocks</p>"})
    monkeypatch.setattr(environment, "loader", ChoiceLoader([template, environment.loader]))
    monkeypatch.setitem(registry.TABS, "blocks", None)  # so that it is removed afterwards

    @registry.tab(
        "blocks",
        "Blocks",
        order=35,
        group="Graphs",
        ignores_stage=lambda _: True,
        counted_stage=lambda ctx: ctx.manifest.stage("mem2reg"),
    )
    async def blocks(ctx):
        return {"count": len(ctx.listing(ctx.manifest.stage("mem2reg")).blocks)}

    state = compiled(client, COLLATZ, passes="mem2reg", function="collatz", stdin="27", ran="1")
    assert " CFG Dominators Blocks " in text_of(client, "frame", state)
    state["tab"] = "blocks"
    assert "all passes" in text_of(client, "frame", state)
    assert text_of(client, "view", state).strip() == "7 blocks"
    heat = client.post("/page/parts/heat", data=state).json()
    assert set(heat["rows"][""].values()) == {1, 41, 70, 111, 112}
