"""An export's views, in the page's own markup. They are packed, and the file's script unpacks one
part when it is needed: as plain text a long program's would fill a hundred megabytes."""

import gzip
from base64 import b64encode
from collections.abc import Iterable, Sequence
from typing import cast

import msgspec

from app.rendering.context import NothingToShowError, ViewContext, read_listing
from app.rendering.graphs.diagram import Diagram, Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.layout import Geometry, lay_out, sketch
from app.rendering.graphs.pictures import graph_of
from app.rendering.graphs.shapes import flow_diagram, tree_diagram
from app.rendering.graphs.svg import page_svg
from app.rendering.markup import lines_of, syntax_of
from app.rendering.source import lines_between
from app.rendering.stages import code_stage
from app.rendering.templating import environment
from app.service.compiled import Compiled
from app.service.service import Service
from app.sharing.export.plan import Cell, proofs_by_cell
from app.tabs.diff.view import diff_with
from compiler.support.diagnostics import UsageError
from compiler.support.options import Options
from compiler.support.processor import title_of
from compiler.tools.prove.verdicts import Proof
from compiler.trace.manifest import Trace

_NO_SERVICE = cast(Service, None)  # these views read only the trace


def pack(data: bytes) -> str:
    return b64encode(gzip.compress(data, 6, mtime=0)).decode()


def context_of(compiled: Compiled, cell: Cell) -> ViewContext:
    stage = compiled.manifest.stages[cell.position]
    state = {"stage": stage.key, "function": cell.function, "whole": "1"}
    return ViewContext(_NO_SERVICE, compiled, state)


def render_part(compiled: Compiled, cells: Sequence[Cell], proofs: Iterable[Proof]) -> str:
    """The tabs that depend on the stage, for each of these cells."""
    part, by_cell = _Part(), proofs_by_cell(compiled.manifest, proofs)
    return part.packed(
        [part.stage_tabs(context_of(compiled, cell), by_cell.get(cell)) for cell in cells]
    )


def render_assembly(traces: Sequence[Trace], functions: Iterable[str], source: str) -> str:
    """The Assembly tab of each function, with the lines of `source` between its rows.

    Each target with code has a trace, its own first.
    """
    part = _Part()
    return part.packed([{"assembly": part.assembly(traces, name, source)} for name in functions])


class _Part:
    """Holds each distinct view once. Methods give a view by its place."""

    def __init__(self) -> None:
        self._macros = environment.get_template("export/parts.html").module
        self._views: dict[str, int] = {}
        self._graphs: dict[str, dict[str, int]] = {}  # by the listing's chunk
        self._layouts: dict[str, Geometry] = {}  # most stages leave the dominator tree as it was

    def packed(self, cells: list[dict[str, int]]) -> str:
        data = msgspec.json.encode({"views": list(self._views), "cells": cells})
        return f'<script class="part" type="text/plain">{pack(data)}</script>\n'

    def stage_tabs(self, ctx: ViewContext, proof: Proof | None) -> dict[str, int]:
        return {**self._diff(ctx, proof), **self._draw(ctx)}

    def assembly(self, traces: Sequence[Trace], function: str, source: str) -> int:
        columns = []
        for target in traces[0].manifest.targets:
            trace = next((each for each in traces if each.manifest.options.target == target), None)
            stage = code_stage(trace.manifest, function) if trace else None
            listing = read_listing(trace, stage, function) if trace and stage else None
            why = "This function has no code of its own here." if stage else "There is no code."
            options = trace.manifest.options if trace else Options(target=target)
            syntax, name = syntax_of("asm", options), title_of(options, target)
            rows = lines_of(listing) if listing else []
            columns.append((syntax, name, rows, lines_between(rows, source), why))
        return self._add("assembly", function, columns)

    def _add(self, macro: str, *arguments: object) -> int:
        html = str(getattr(self._macros, macro)(*arguments))
        return self._views.setdefault(html, len(self._views))

    def _diff(self, ctx: ViewContext, proof: Proof | None) -> dict[str, int]:
        try:
            shown = diff_with(ctx, proof)
        except NothingToShowError as error:
            return {"diff": self._add("message", str(error))}
        return {
            "account": self._add("account", shown["account"], shown["verdict"], proof),
            "diff": self._add("diff", shown["sheet"], shown["general"], ctx.syntax()),
        }

    def _draw(self, ctx: ViewContext) -> dict[str, int]:
        chunk = ctx.stage.functions.get(ctx.function, "")
        if chunk not in self._graphs:
            try:
                graph = graph_of(ctx)
                self._graphs[chunk] = {
                    "cfg": self._picture(ctx, graph, flow_diagram(graph, Marks())),
                    "dominators": self._picture(ctx, graph, tree_diagram(graph, Marks())),
                }
            except (NothingToShowError, UsageError) as error:  # the second, without Graphviz
                return dict.fromkeys(("cfg", "dominators"), self._add("message", str(error)))
        return self._graphs[chunk]

    def _picture(self, ctx: ViewContext, graph: FlowGraph, diagram: Diagram) -> int:
        sketched = sketch(diagram)
        if (key := repr(sketched)) not in self._layouts:
            self._layouts[key] = lay_out(sketched)
        svg = page_svg(diagram, self._layouts[key], ctx.syntax(), lambda _: "")
        return self._add("picture", svg, graph, ctx.syntax())
