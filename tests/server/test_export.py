"""The exported file. tests/browser/test_sharing.py opens one."""

import json
import re

import pytest

from app.export import export_html
from compiler import Options, UsageError, compile
from tests.server.support import SUM


@pytest.fixture(scope="module")
def compilation():
    return compile(SUM, Options(opt=0, verify=True))


def test_it_has_every_stage_of_the_chosen_functions_and_needs_nothing_else(compilation):
    html = export_html(SUM, compilation, functions=["square"], title="sum.rx")
    (stages,) = json.loads(re.search(r'id="table"[^>]*>(.*?)</script>', html)[1])
    views = re.findall(r"<template>(.*?)</template>", html, re.S)
    assert len(stages) == len(compilation.trace.manifest.stages)
    assert all('class="row' in views[stage["diff"]] for stage in stages)
    assert all("<svg" in views[stages[-1][graph]] for graph in ("cfg", "dominators"))
    assert {">mulw<", ">imul<"} <= set(re.findall(r">\w+<", views[stages[0]["assembly"]]))
    assert "@getInt" not in html
    references = re.findall(r'(?:src="|href="|url\()(.{5})', html)
    assert {each for each in references if not each.startswith("#")} == {"data:"}


def test_without_graphviz_only_the_graphs_are_missing(compilation, monkeypatch):
    monkeypatch.setattr("app.views.graphs.layout._LOAD_ERROR", "no libX11")
    html = export_html(SUM, compilation, functions=["square"])
    assert "no libX11" in html
    assert ">mulw<" in html


def test_an_unknown_function_is_named(compilation):
    with pytest.raises(UsageError, match="no function `cube`; this program has: square, main"):
        export_html(SUM, compilation, functions=["cube"])
