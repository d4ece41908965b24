"""Asks Graphviz where a diagram's boxes and arrows go. It is given sizes only, never any text."""

from msgspec import Struct

from app.rendering.graphs.diagram import LABEL_CHARACTER, Diagram
from app.service.jobs import job
from app.service.subject import Subject
from compiler.support.diagnostics import UsageError

# Here rather than at first use, so that workers are forked with it loaded.
try:
    from pygraphviz import AGraph

    _LOAD_ERROR = ""
except ImportError as error:  # its wheel needs system libraries; all but the graphs works without
    _LOAD_ERROR = str(error)

Point = tuple[float, float]
Rectangle = tuple[float, float, float, float]  # left, top, right, bottom

_INCH = 72
_MARGIN = 16
_QUICK_FROM = 100  # boxes: from here on Graphviz settles for a less tidy picture


class Sketch(Struct, frozen=True):
    boxes: list[tuple[int, float, float]]  # key, width, height
    arrows: list[tuple[int, int, int, bool]]  # source, target, the label's length, back
    groups: list[tuple[list[int], int | None]]


class Route(Struct, array_like=True):
    points: list[Point]  # a cubic Bézier spline, from the source
    tip: Point
    label: Point | None


class Geometry(Struct):
    """Its lists line up with the diagram's."""

    width: float
    height: float
    corners: list[Point]
    routes: list[Route]
    groups: list[Rectangle]


def sketch(diagram: Diagram) -> Sketch:
    return Sketch(
        [(box.key, box.width, box.height) for box in diagram.boxes],
        [(arrow.source, arrow.target, len(arrow.label), arrow.back) for arrow in diagram.arrows],
        [(group.boxes, group.parent) for group in diagram.groups],
    )


@job("graph-layout", compiles=False)
def layout_job(_subject: Subject, sketched: Sketch) -> Geometry:
    return lay_out(sketched)


def lay_out(sketched: Sketch) -> Geometry:
    if _LOAD_ERROR:
        raise UsageError(
            f"Graphs cannot be drawn, since Graphviz did not load: `{_LOAD_ERROR}`. On Debian or "
            "Ubuntu, install `libexpat1 libglib2.0-0 libx11-6 libxext6 libxrender1` and start "
            "phiscope again."
        )
    graph, clusters = _graph(sketched)
    graph.layout("dot")
    _, _, width, height = _numbers(graph.graph_attr["bb"])

    def point(text: str) -> Point:
        x, y = _numbers(text)
        return round(x + _MARGIN, 1), round(height - y + _MARGIN, 1)

    corners = []
    for key, box_width, box_height in sketched.boxes:
        x, y = point(graph.get_node(key).attr["pos"])
        corners.append((round(x - box_width / 2, 1), round(y - box_height / 2, 1)))
    routes = []
    for index, (source, target, _, back) in enumerate(sketched.arrows):
        attributes = graph.get_edge(*_ends(source, target, back), str(index)).attr
        tip, *spline = attributes["pos"].partition(";")[0].split()
        points = [point(each) for each in spline][:: -1 if tip.startswith("s") else 1]
        routes.append(
            Route(points, point(tip[2:]), point(attributes["lp"]) if attributes["lp"] else None)
        )
    groups = []
    for cluster in clusters:
        left, bottom, right, top = cluster.graph_attr["bb"].split(",")
        groups.append((*point(f"{left},{top}"), *point(f"{right},{bottom}")))
    return Geometry(width + 2 * _MARGIN, height + 2 * _MARGIN, corners, routes, groups)


def _numbers(text: str) -> list[float]:
    return [float(number) for number in text.split(",")]


def _ends(source: int, target: int, back: bool) -> tuple[int, int]:
    """A back edge is laid out reversed, so that every loop's header stands above its body."""
    return (target, source) if back else (source, target)


def _graph(sketched: Sketch) -> "tuple[AGraph, list[AGraph]]":
    labelled = any(length for _, _, length, _ in sketched.arrows)
    graph = AGraph(directed=True, strict=False, nodesep=0.3, ranksep=0.3 if labelled else 0.36)
    if len(sketched.boxes) >= _QUICK_FROM:
        # A lower nslimit leaves long arrows crooked, and routing those takes ten times as long.
        graph.graph_attr.update(nslimit=20, nslimit1=2, mclimit=0.3)
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(fontname="Courier", fontsize=LABEL_CHARACTER / 0.6, arrowsize=0.7)
    for key, width, height in sketched.boxes:
        graph.add_node(key, width=width / _INCH, height=height / _INCH)
    for index, (source, target, length, back) in enumerate(sketched.arrows):
        graph.add_edge(
            *_ends(source, target, back),
            key=str(index),
            label="x" * (length + 1) if length else "",
            dir="back" if back else "forward",
            weight=1 if back else 3,
        )
    clusters: list[AGraph] = []
    for index, (boxes, parent) in enumerate(sketched.groups):
        around = graph if parent is None else clusters[parent]
        clusters.append(around.add_subgraph(name=f"cluster{index}", margin=12))
        for key in boxes:
            clusters[-1].add_node(key)
    return graph, clusters
