"""A language that one plugin file registers gets all that Rx and LLVM IR have."""

import json
import re
from pathlib import Path

import pytest

import compiler
from app.examples import load_example
from app.page import render  # noqa: F401  (the tabs register themselves)
from app.rendering.registry import TABS
from benchmarks.serving import Server
from tests.app.cli.support import phiscope
from tests.app.page.support import compiled, text_of
from tests.app.sharing.exported import views_in
from tests.plugins import plugins_forgotten_afterwards
from tests.support import ROOT

PLUGIN = Path(__file__).with_name("tally.py")
SOURCE = "# sums\ntally 1200\ntally 34\n"


@pytest.fixture(scope="module")
def tally(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("tally"), plugins=json.dumps([str(PLUGIN)])) as server:
        yield server


def test_it_gets_every_view(tally):
    state = compiled(tally.http, SOURCE, function="main", ran="1", opt="0")
    state["a"] = compiled(tally.http, SOURCE)["c"]
    assert "Tally marks" in text_of(tally.http, "frame", state)
    expected = {
        "tree": ("ast", "Program Tally 1200 Tally 34"),
        "diff": ("lower", "add i32 %total"),
        "cfg": ("lower", "entry"),
        "dominators": ("lower", "entry"),
        "assembly": ("asm", "printlnInt"),
        "registers": ("regalloc", "total"),
        "run": ("asm", "1200 1234"),
        "cost": ("asm", "Code bytes lower"),
        "compare": ("asm", "printlnInt"),
    }
    for tab in TABS:  # the others need vectors, a heap or a traced algorithm
        stage, text = expected.pop(tab, ("lower", ""))
        assert text in text_of(tally.http, "view", {**state, "tab": tab, "stage": stage}), tab
    assert not expected


def test_its_tree_offers_no_types_since_it_has_none(tally):
    for source, offered in ((SOURCE, False), ("fn main() {}", True)):
        state = compiled(tally.http, source, function="main", tab="tree", stage="ast")
        assert ("Show types" in text_of(tally.http, "view", state)) == offered


@pytest.mark.parametrize("options", [{}, {"target": "x86_64"}, {"lane": "llvm"}], ids=str)
def test_it_runs_through_every_code_generator(tally, options):
    made = tally.post("compilations", source=SOURCE, language="tally", options=options)
    assert tally.post(f"compilations/{made['id']}/runs")["stdout"] == "1200\n1234\n"


def test_the_page_and_the_api_offer_it(tally):
    page = tally.http.get("").text
    assert re.search(r'<option value="tally"[^>]*>Tally marks<', page)
    schemas = tally.http.get("api/v1/openapi.json").json()["components"]["schemas"]
    for name in ("NewCompilation", "CompilationBody"):
        assert '"enum": ["asm", "c", "c++", "dump", "llvm", "rx", "tally"]' in json.dumps(
            schemas[name]
        )
    refusal = tally.http.post("api/v1/compilations", json={"source": "", "language": "cobol"})
    assert refusal.status_code == 422
    assert "there are: rx, llvm, c, c++, asm, dump, tally" in refusal.json()["detail"]


def test_it_is_exported(tally):
    id_ = tally.post("compilations", source=SOURCE)["id"]
    html = tally.http.post(f"page/export/{id_}", json={"functions": []}).text
    assert "<i class=n>1200</i>" in html
    assert "printlnInt" in views_in(html)[0][1]["diff"]  # the stage after the tree


def test_its_link_opens_even_once_the_plugin_is_gone(tmp_path):
    def shown(server):
        assert "tally 1200" in server.http.get(f"l/{link}").text
        assert server.http.get(f"api/v1/links/{link}").json()["language"] == "tally"
        return text_of(server.http, "frame", state) + text_of(server.http, "view", state)

    with Server(tmp_path, plugins=json.dumps([str(PLUGIN)])) as server:
        state = compiled(server.http, SOURCE, language="tally", stage="lower", function="main")
        link = server.http.post("page/share", json={"source": SOURCE, "state": state}).json()["id"]
        assert "add i32 %total" in shown(server)
    with Server(tmp_path) as server:
        assert "add i32 %total" in shown(server)


def test_the_command_line_knows_it_by_its_suffix(tmp_path):
    (tmp_path / "a.tally").write_text("fn main() {}\n")
    status, _, errors = phiscope("check", "--plugin", PLUGIN, "a.tally", cwd=tmp_path)
    assert status == 1
    assert "a.tally:1:1: error: expected `tally` and a number" in errors


def test_it_can_have_examples(tmp_path):
    header = '#! title = "T"\n#! summary = "S"\n#! group = "G"\n#! order = 1\n'
    (tmp_path / "sums.tally").write_text(header + SOURCE)
    with plugins_forgotten_afterwards():
        compiler.load_plugin(PLUGIN)
        example = load_example(tmp_path / "sums.tally")
    assert (example.language, example.source) == ("tally", SOURCE)


def test_no_code_tests_a_languages_name():
    comparison = re.compile(r"""language\s*(?:[=!]==?|or|in)\s*[(\[]?["'](?:rx|llvm)["']""")
    folders = {"app": "py", "compiler": "py", "templates": "html", "static/src": "js"}
    paths = [
        path for name, suffix in folders.items() for path in (ROOT / name).rglob(f"*.{suffix}")
    ]
    assert len(paths) > 100
    assert [path.name for path in paths if comparison.search(path.read_text("utf-8"))] == []
