"""Draws a laid-out diagram. Every piece of text passes through `_text`, and so stays text."""

import re
from collections.abc import Callable, Iterator
from html import escape
from math import hypot

from markupsafe import Markup
from msgspec.structs import replace

from app.views.graphs.diagram import HEAD, LINE, PADDING, Arrow, Box, Diagram, Line
from app.views.graphs.layout import Geometry, Point, Route
from app.views.markup import Syntax, selectable, tokens

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_SIGNS = {"plus": "+", "minus": "−", "edited": "~", "current": "▸", "offending": "!"}
_TAG_CHARACTER = 6

# A file has no style sheet, so that it looks the same in every program. The page has graphs.css.
_INK = {"o": "#7230b8", "k": "#7230b8", "t": "#0b6672", "n": "#9a4307", "g": "#1c55b8"}
_PAINT = {
    **{kind: f'fill="{colour}"' for kind, colour in _INK.items()},
    **dict.fromkeys(("c", "aside", "note", "gap", "label"), 'fill="#5b5f70"'),
    "l": 'fill="#9c2a6b"',
    "paper": 'fill="#ffffff"',
    "loop": 'fill="#4f46c8" fill-opacity=".05" stroke="#4f46c8" stroke-opacity=".3"',
    "body": 'fill="#ffffff"',
    "head": 'fill="#ededf2"',
    "outline": 'fill="none" stroke="#8b8e9e"',
    "band": 'fill="none"',
    "name": 'font-weight="600"',
    "wire": 'fill="none" stroke="#5b5f70"',
    "tip": 'fill="#5b5f70"',
    "pill": 'fill="#ffffff" stroke="#8b8e9e"',
}


def _text(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text))


def page_svg(
    diagram: Diagram, geometry: Geometry, syntax: Syntax, stub: Callable[[int], str]
) -> Markup:
    """`stub` gives the attributes of a stub that leads to a block."""
    return Markup(_Drawing(diagram, geometry, syntax, stub).svg())


def file_svg(diagram: Diagram, geometry: Geometry, syntax: Syntax) -> str:
    return _Drawing(diagram, geometry, syntax, None).svg()


class _Drawing:
    def __init__(
        self,
        diagram: Diagram,
        geometry: Geometry,
        syntax: Syntax,
        stub: Callable[[int], str] | None,
    ) -> None:
        self._diagram, self._geometry, self._syntax = diagram, geometry, syntax
        self._stub = stub
        self._on_page = stub is not None

    def _is(self, kind: str) -> str:
        paint = "" if self._on_page else _PAINT.get(kind, "")
        return f'class="{kind}" {paint}'.rstrip()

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
        parts.append('<g class="scene">')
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
        dashes = ' stroke-dasharray="5 3"' * ("back" in arrow.style)
        label = ""
        if route.label:
            x, y = route.label
            place = f'x="{x:g}" y="{y + 3:g}" text-anchor="middle" font-size="10.5"'
            label = f"<text {self._is('label')} {place}>{_text(arrow.label)}</text>"
        return (
            f'<g class="edge {arrow.style}" data-link="{arrow.source} {arrow.target}">'
            f'<path {self._is("wire")}{dashes} d="M{start}C{" ".join(rest)}"/>'
            f'<polygon {self._is("tip")} points="{_arrowhead(route.points[-1], route.tip)}"/>'
            f"{label}</g>"
        )

    def _box(self, box: Box, corner: Point) -> Iterator[str]:
        width, height = box.width, box.height
        attributes = ""
        if self._stub and box.block:
            attributes = selectable(box.block, self._diagram.function)
        elif self._stub and box.leads_to is not None:
            attributes = f" {self._stub(box.leads_to)}"
        place = f'transform="translate({corner[0]:g} {corner[1]:g})"'
        yield f'<g class="block {box.style}" {place}{attributes}>'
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
        yield "</g>"

    def _at_right(self, kind: str, text: str, width: float, y: float) -> str:
        place = f'x="{width - PADDING + 4:g}" y="{y:g}" text-anchor="end"'
        return f"<text {self._is(kind)} {place}>{_text(text.strip())}</text>"

    def _line(self, line: Line, top: float, width: float) -> str:
        row, baseline = line.row, top + 12.5
        attributes, spans, tip = "", _text(line.text), ""
        if row:
            attributes = selectable(row, self._diagram.function) if self._on_page else ""
            spans = "".join(
                f"<tspan {self._is(kind)}>{_text(text)}</tspan>" if kind else _text(text)
                for kind, text in tokens(replace(row, text=line.text), self._syntax)
            )
            tip = f"<title>{_text(row.text[:500])}</title>" * line.text.endswith("…")
        sign = next((_SIGNS[word] for word in line.style.split() if word in _SIGNS), "")
        return (
            f'<g class="line {line.style}"{attributes}>{tip}'
            + self._rectangle("band", 0, top, width, LINE)
            + f'<text class="sign" x="3" y="{baseline:g}">{sign}</text>' * bool(sign)
            + f'<text x="{PADDING}" y="{baseline:g}" xml:space="preserve">{spans}</text>'
            + self._at_right("note", line.note, width, baseline) * bool(line.note.strip())
            + "</g>"
        )


def _arrowhead(base: Point, tip: Point) -> str:
    across, along = tip[1] - base[1], base[0] - tip[0]
    scale = 3.5 / (hypot(across, along) or 1)
    corners = [(base[0] + across * side, base[1] + along * side) for side in (scale, -scale)]
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in (*corners, tip))
