"""Draws a laid-out diagram. Every piece of text passes through `_text`, and so stays text."""

import re
from collections.abc import Callable, Iterator
from html import escape
from math import hypot

from markupsafe import Markup
from msgspec.structs import replace

from app.rendering.graphs.diagram import HEAD, LINE, PADDING, Arrow, Box, Diagram, Line
from app.rendering.graphs.layout import Geometry, Point, Route
from app.rendering.graphs.paint import paint
from app.rendering.markup import Syntax, selectable, tokens
from app.rendering.selection import Selection
from compiler.trace.rows import BlockRows, Row

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_SIGNS = {"plus": "+", "minus": "−", "edited": "~", "current": "▸", "offending": "!"}
_TAG_CHARACTER = 6


def _text(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text))


def page_svg(
    diagram: Diagram, geometry: Geometry, syntax: Syntax, stub: Callable[[int], str]
) -> Markup:
    """`stub` gives the attributes of a stub that leads to a block."""
    return Markup(_Drawing(diagram, geometry, syntax, stub).svg())


def file_svg(
    diagram: Diagram, geometry: Geometry, syntax: Syntax, selection: Selection | None = None
) -> str:
    """With the selection painted in, which on the page is the script's work."""
    return _Drawing(diagram, geometry, syntax, None, selection).svg()


class _Drawing:
    def __init__(
        self,
        diagram: Diagram,
        geometry: Geometry,
        syntax: Syntax,
        stub: Callable[[int], str] | None,
        selection: Selection | None = None,
    ) -> None:
        self._diagram, self._geometry, self._syntax = diagram, geometry, syntax
        self._stub, self._selection = stub, selection
        self._on_page = stub is not None
        self._groups: tuple[str, ...] = ()  # the classes of those around what is being drawn

    def _is(self, kind: str, classes: str = "") -> str:
        painted = {} if self._on_page else paint(kind, self._groups)
        return f'class="{classes or kind}"' + "".join(f' {k}="{v}"' for k, v in painted.items())

    def _open(self, kind: str, style: str, item: Row | BlockRows | None = None) -> str:
        """The class of a group, which colours all that is drawn until `_close`."""
        classes = f"{kind} {style}"
        if item and self._selection:
            if self._selection.ids[:1] == (item.id,):
                classes += " is-selected"
            elif self._selection.covers(item):
                classes += " is-related"
        self._groups += (classes,)
        return self._is(kind, classes)

    def _close(self) -> str:
        self._groups = self._groups[:-1]
        return "</g>"

    def svg(self) -> str:
        diagram, geometry = self._diagram, self._geometry
        width, height = round(geometry.width), round(geometry.height)
        size = f'width="{width}" height="{height}"'
        parts = [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width} {height}" '
            f'class="graph" role="img" aria-label="{_text(diagram.title)}" font-size="12" '
            'font-family="JetBrains Mono, DejaVu Sans Mono, Menlo, Consolas, monospace">'
        ]
        if not self._on_page:
            parts.append(f"<title>{_text(diagram.title)}</title><rect {self._is('paper')} {size}/>")
        parts.append(f"<g {self._is('scene')}>")
        for left, top, right, bottom in geometry.groups:
            parts.append(self._rectangle("loop", left, top, right - left, bottom - top, 10))
        parts += map(self._arrow, diagram.arrows, geometry.routes)
        for box, corner in zip(diagram.boxes, geometry.corners, strict=True):
            parts += self._box(box, corner)
        return "".join([*parts, "</g></svg>\n"])

    def _rectangle(
        self, kind: str, x: float, y: float, width: float, height: float, radius: float = 0
    ) -> str:
        place = f'x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}"'
        return f'<rect {self._is(kind)} {place} rx="{radius}"/>'

    def _arrow(self, arrow: Arrow, route: Route) -> str:
        start, *rest = (f"{x:g},{y:g}" for x, y in route.points)
        group = self._open("edge", arrow.style)
        wire = self._is("wire")
        if "back" in arrow.style and "dasharray" not in wire:
            wire += ' stroke-dasharray="5 3"'
        label = ""
        if route.label:
            x, y = route.label
            place = f'x="{x:g}" y="{y + 3:g}" text-anchor="middle" font-size="10.5"'
            label = f"<text {self._is('label')} {place}>{_text(arrow.label)}</text>"
        return (
            f'<g {group} data-link="{arrow.source} {arrow.target}">'
            f'<path {wire} d="M{start}C{" ".join(rest)}"/>'
            f'<polygon {self._is("tip")} points="{_arrowhead(route.points[-1], route.tip)}"/>'
            f"{label}{self._close()}"
        )

    def _box(self, box: Box, corner: Point) -> Iterator[str]:
        width, height = box.width, box.height
        attributes = ""
        if self._stub and box.block:
            attributes = selectable(box.block, self._diagram.function)
        elif self._stub and box.leads_to is not None:
            attributes = f" {self._stub(box.leads_to)}"
        place = f'transform="translate({corner[0]:g} {corner[1]:g})"'
        yield f"<g {self._open('block', box.style, box.block)} {place}{attributes}>"
        yield self._rectangle("body", 0, 0, width, height, 6)
        if box.lines:
            top = f"M0 {HEAD}V6q0-6 6-6H{width - 6:g}q6 0 6 6V{HEAD}z"
            yield f'<path {self._is("head")} d="{top}"/>'
        elif box.block:
            yield self._rectangle("head", 0, 0, width, height, 6)
        yield f'<text {self._is("name")} x="{PADDING}" y="15">{_text(box.title)}</text>'
        if box.aside:
            yield self._at_right("aside", box.aside, width, 15)
        for index, line in enumerate(box.lines):
            yield self._line(line, HEAD + 4 + index * LINE, width)
        yield self._rectangle("outline", 0, 0, width, height, 6)
        if box.tag:
            length = len(box.tag) * _TAG_CHARACTER + 12
            y = -11 if box.lines else height - 3  # on a small box it would hide the arrowheads
            yield self._rectangle("pill", width - length + 6, y, length, 14, 7)
            place = f'x="{width:g}" y="{y + 10:g}" text-anchor="end" font-size="10"'
            yield f"<text {self._is('tag')} {place}>{_text(box.tag)}</text>"
        yield self._close()

    def _at_right(self, kind: str, text: str, width: float, y: float) -> str:
        place = f'x="{width - PADDING + 4:g}" y="{y:g}" text-anchor="end"'
        return f"<text {self._is(kind)} {place}>{_text(text.strip())}</text>"

    def _line(self, line: Line, top: float, width: float) -> str:
        row, baseline = line.row, top + 12.5
        group = self._open("line", line.style, row)
        attributes, spans, tip = "", _text(line.text), ""
        if row:
            attributes = selectable(row, self._diagram.function) if self._on_page else ""
            shown = tokens(replace(row, text=line.text), self._syntax)
            spans = "".join(self._token(kind, text) for kind, text in shown)
            tip = f"<title>{_text(row.text[:500])}</title>" * line.text.endswith("…")
        sign = next((_SIGNS[word] for word in line.style.split() if word in _SIGNS), "")
        return (
            f"<g {group}{attributes}>{tip}"
            + self._rectangle("band", 0, top, width, LINE)
            + f'<text class="sign" x="3" y="{baseline:g}">{sign}</text>' * bool(sign)
            + f'<text x="{PADDING}" y="{baseline:g}" xml:space="preserve">{spans}</text>'
            + self._at_right("note", line.note, width, baseline) * bool(line.note.strip())
            + self._close()
        )

    def _token(self, kind: str, text: str) -> str:
        if kind == "v" and self._selection and text == self._selection.value:
            kind = "value-selected"
        return f"<tspan {self._is(kind)}>{_text(text)}</tspan>" if kind else _text(text)


def _arrowhead(base: Point, tip: Point) -> str:
    across, along = tip[1] - base[1], base[0] - tip[0]
    scale = 3.5 / (hypot(across, along) or 1)
    corners = [(base[0] + across * side, base[1] + along * side) for side in (scale, -scale)]
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in (*corners, tip))
