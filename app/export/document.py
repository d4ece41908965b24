"""Renders every view of some functions into one file, with the page's own markup and styles.

Each distinct view is written once, as a template; a small script puts the chosen one on show.
"""

import asyncio
import re
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from typing import cast

from markupsafe import Markup

from app.export.source import source_lines
from app.resources import STATIC, TEMPLATES
from app.service.compiled import Compiled, CompileRequest
from app.service.service import Service
from app.views.assembly import code_stage
from app.views.diff import diff
from app.views.graphs.diagram import Diagram, Marks
from app.views.graphs.flow import FlowGraph
from app.views.graphs.layout import lay_out, sketch
from app.views.graphs.pictures import has_graph
from app.views.graphs.shapes import flow_diagram, tree_diagram
from app.views.graphs.svg import page_svg
from app.views.markup import lines_of
from app.views.names import TARGET_NAMES
from app.views.scene import NothingToShowError, Scene, read_listing
from app.views.templating import environment, render
from compiler.diagnostics import UsageError
from compiler.options import Options, Target
from compiler.source import clean_source
from compiler.trace.manifest import Trace

_NO_SERVICE = cast(Service, None)  # a diff reads only the trace


def other_target(options: Options) -> Target:
    return next(target for target in TARGET_NAMES if target != options.target)


def render_export(
    request: CompileRequest, trace: Trace, other: Trace | None, functions: Sequence[str], title: str
) -> str:
    """`other` is the trace for the other target. No `functions` means all."""
    manifest = trace.manifest
    for name in functions:
        if name not in manifest.functions:
            known = ", ".join(manifest.functions)
            raise UsageError(f"there is no function `{name}`; this program has: {known}")
    views = _Views(Compiled("", request, "", trace, done=True), other)
    names = list(dict.fromkeys(functions)) or manifest.functions
    table = asyncio.run(views.table(names))
    style = _page_style() + (TEMPLATES / "export" / "export.css").read_text("utf-8")
    script = (TEMPLATES / "export" / "export.js").read_text("utf-8")
    return render(
        "export/export.html",
        title=title or "phiscope",
        manifest=manifest,
        source=source_lines(clean_source(request.source), manifest.language),
        functions=names,
        table=table,
        views=map(Markup, views.html),
        icon=_data_url("icon.svg", "image/svg+xml"),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; img-src data:; font-src data:; "
        f"style-src '{_hash(style)}'; script-src '{_hash(script)}'",
    )


class _Views:
    """Methods return a view's place in `html`."""

    def __init__(self, compiled: Compiled, other: Trace | None) -> None:
        self._compiled, self._other = compiled, other
        self._parts = environment.get_template("export/parts.html").module
        self.html: dict[str, int] = {}
        self._graphs: dict[str | None, dict[str, int]] = {}  # by the listing's chunk

    async def table(self, functions: list[str]) -> list[list[dict[str, object]]]:
        """By function and by stage: each tab's view, and the rows added and removed."""
        table: list[list[dict[str, object]]] = []
        for function in functions:
            assembly = self._assembly(function)
            table.append([])
            for stage in self._compiled.manifest.stages:
                state = {"stage": stage.key, "function": function, "whole": "1"}
                scene = Scene(_NO_SERVICE, self._compiled, state)
                tabs = {**await self._diff(scene), **self._draw(scene), "assembly": assembly}
                table[-1].append({**tabs, "size": _size(scene)})
        return table

    def _add(self, part: str, *arguments: object) -> int:
        html = str(getattr(self._parts, part)(*arguments))
        return self.html.setdefault(html, len(self.html))

    async def _diff(self, scene: Scene) -> dict[str, int]:
        try:
            shown = await diff(scene)
        except NothingToShowError as error:
            return {"diff": self._add("message", str(error))}
        return {
            "account": self._add("account", shown["account"], shown["verdict"]),
            "diff": self._add("diff", shown["sheet"], shown["general"], scene.syntax()),
        }

    def _draw(self, scene: Scene) -> dict[str, int]:
        listing = read_listing(scene.trace, scene.stage, scene.function)
        if not (has_graph(scene.stage) and listing and listing.blocks):
            nothing = self._add("message", "This function has no blocks at this stage.")
            return {"cfg": nothing, "dominators": nothing}
        chunk = scene.stage.functions[scene.function]
        if chunk not in self._graphs:
            graph = FlowGraph(listing)
            self._graphs[chunk] = {
                "cfg": self._picture(scene, graph, flow_diagram(graph, Marks())),
                "dominators": self._picture(scene, graph, tree_diagram(graph, Marks())),
            }
        return self._graphs[chunk]

    def _picture(self, scene: Scene, graph: FlowGraph, diagram: Diagram) -> int:
        try:
            geometry = lay_out(sketch(diagram))
        except UsageError as error:  # Graphviz cannot be loaded, but the rest is worth having
            return self._add("message", str(error))
        svg = page_svg(diagram, geometry, scene.syntax(), lambda _: "")
        return self._add("picture", svg, graph, scene.syntax())

    def _assembly(self, function: str) -> int:
        columns = []
        for target, name in TARGET_NAMES.items():
            own = target == self._compiled.manifest.options.target
            trace = self._compiled.trace if own else self._other
            stage = code_stage(trace.manifest, function) if trace else None
            listing = read_listing(trace, stage, function) if trace and stage else None
            columns.append((target, name, lines_of(listing) if listing else []))
        return self._add("assembly", function, columns)


def _size(scene: Scene) -> tuple[int, int] | None:
    """A stage that starts a new form removes nothing: it has nothing to be compared with."""
    size = scene.stage.changed.get(scene.function)
    same_form = scene.previous and scene.previous.form == scene.stage.form
    return size if same_form or not size else (size[0], 0)


def _page_style() -> str:
    if not (STATIC / "page.css").exists():
        raise UsageError("the page's styles are not built: run `python hatch_build.py`")
    return re.sub(
        r'url\("?\./([^")]+\.woff2)"?\)',
        lambda font: f"url({_data_url(font[1], 'font/woff2')})",
        (STATIC / "page.css").read_text("utf-8"),
    )


def _data_url(name: str, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode((STATIC / name).read_bytes()).decode()}"


def _hash(text: str) -> str:
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
