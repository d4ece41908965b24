"""The exported file. tests/browser/test_export.py opens one."""

import re

import pytest

from app.examples import examples
from app.sharing.export import export_html
from compiler import Options, UsageError, compile
from tests.app.sharing.exported import views_in
from tests.app.support import SUM


@pytest.fixture(scope="module")
def compilation():
    return compile(SUM, Options(opt=0, verify=True))


def test_it_has_every_stage_of_the_chosen_functions_and_needs_nothing_else(compilation):
    html = export_html(SUM, compilation, functions=["square"], title="sum.rx")
    (stages,) = views_in(html)
    assert len(stages) == len(compilation.trace.manifest.stages)
    assert all('class="row' in stage["diff"] for stage in stages)
    assert all("<svg" in stages[-1][graph] for graph in ("cfg", "dominators"))
    assert {">mulw<", ">imul<"} <= set(re.findall(r">\w+<", stages[0]["assembly"]))
    assert "@getInt" not in str(stages)
    references = re.findall(r'(?:src="|href="|url\()(.{5})', html)
    assert {each for each in references if not each.startswith("#")} == {"data:"}


def test_without_graphviz_only_the_graphs_are_missing(compilation, monkeypatch):
    monkeypatch.setattr("app.rendering.graphs.layout._LOAD_ERROR", "no libX11")
    (stages,) = views_in(export_html(SUM, compilation, functions=["square"]))
    assert "no libX11" in stages[-1]["cfg"]
    assert ">mulw<" in stages[-1]["assembly"]


def test_a_function_that_is_inlined_away_is_followed():
    source = examples()["collatz"].source
    compilation = compile(source)
    (stages,) = views_in(export_html(source, compilation, functions=["collatz"]))
    keys = [stage.key for stage in compilation.trace.manifest.stages]
    assert all('class="row' in stage["diff"] for stage in stages)
    assert "graph of collatz" in stages[keys.index("lower")]["cfg"]
    assert "graph of main" in stages[-1]["cfg"]
    assert 'class="empty"' not in stages[0]["assembly"]


def test_how_it_is_divided_changes_no_view(compilation, monkeypatch):
    whole = export_html(SUM, compilation)
    monkeypatch.setattr("app.sharing.export.plan._PART_BYTES", 1)
    divided = export_html(SUM, compilation)
    assert divided.count('class="part"') > whole.count('class="part"') + 10
    assert views_in(divided) == views_in(whole)


def test_the_server_gives_it_whole_or_in_parts(server):
    source = examples()["swar-life"].source
    url = f"page/export/{server.post('compilations', source=source)['id']}"
    whole = server.http.post(url, json={"functions": []})
    count = int(whole.headers["Export-Parts"])
    parts = [server.http.post(f"{url}?part={n}", json={"functions": []}) for n in range(count + 1)]
    assert count > 2
    assert "".join(part.text for part in parts[:-1]) == whole.text
    assert parts[-1].status_code == 404
    assert {"diff" in stage for stages in views_in(whole.text) for stage in stages} == {True}
    unknown = server.http.post(url, json={"functions": ["cube"]})
    assert (unknown.status_code, "no function `cube`" in unknown.text) == (422, True)


def test_the_server_exports_no_program_with_an_error(server):
    faulty = server.post("compilations", source=SUM.replace("square(i)", "sqare(i)"))
    answer = server.http.post(f"page/export/{faulty['id']}", json={"functions": []})
    assert (answer.status_code, "does not compile" in answer.text) == (422, True)


def test_an_unknown_function_is_named(compilation):
    with pytest.raises(UsageError, match="no function `cube`; this program has: square, main"):
        export_html(SUM, compilation, functions=["cube"])


def test_it_names_the_options_that_it_was_compiled_with(compilation):
    assert "Options</b> -O0 · Verify<" in export_html(SUM, compilation, functions=["square"])


@pytest.mark.parametrize("interleave", ["1", ""])
def test_its_assembly_has_the_source_lines_if_the_page_had(server, compiled, interleave):
    choice = {"functions": ["main"], "view": {"tab": "assembly", "interleave": interleave}}
    (stages,) = views_in(server.http.post(f"page/export/{compiled['id']}", json=choice).text)
    assert ("class=source-line" in stages[-1]["assembly"]) == bool(interleave)
