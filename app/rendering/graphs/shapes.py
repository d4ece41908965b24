"""Builds the two diagrams of a function: its control-flow graph and its dominator tree."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, count

from app.rendering.graphs.diagram import Arrow, Box, Diagram, Group, Line, Marks
from app.rendering.graphs.flow import FlowGraph
from app.rendering.names import demangle, demangle_all, unescaped
from compiler.trace.rows import Row

_LONGEST_LINE, _LONGEST_TITLE, _LONGEST_LABEL = 68, 32, 18
_MOST_LINES, _MOST_LINES_IN_A_BLOCK = 2500, 80
_MOST_GROUPED = 120  # boxes; drawing loops as frames is the slowest part of a layout
# More edges than this into one block cross the whole picture and make its layout crawl.
_CROWDED_EXIT, _CROWDED = 6, 10
_MOST_WRAPS, _LONGEST_PIECE, _INDENT = 24, 2 * _LONGEST_LINE, "    "
_BREAK = re.compile(r"(?<=,) (?![^\s\[\]]+ \])")
_ALIGNMENT = re.compile(r", align \d+$")


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def wrapped(line: Line) -> list[Line]:
    """A long line breaks after a comma, but not inside a phi's entry."""
    texts = [""]
    for piece in _BREAK.split(line.text) if len(line.text) > _LONGEST_LINE else [line.text]:
        if texts[-1] and len(texts[-1]) + 1 + len(piece) > _LONGEST_LINE:
            texts.append(_INDENT + piece)
        else:
            texts[-1] += f" {piece}" if texts[-1] else piece
    if len(texts) > _MOST_WRAPS:
        texts[_MOST_WRAPS - 1 :] = [f"{_INDENT}{len(texts) - _MOST_WRAPS + 1:,} more lines …"]
    first, *rest = (shorten(text, _LONGEST_PIECE) for text in texts)
    return [line._replace(text=first), *(line._replace(text=text, note="") for text in rest)]


def flow_diagram(
    graph: FlowGraph, marks: Marks, centre: int | None = None, *, instructions: bool = True
) -> Diagram:
    shown = graph.around(centre or graph.entry, lambda b: chain(graph.succs[b], graph.preds[b]))
    most = _lines_per_block([len(graph.blocks[block].rows) for block in shown]) * instructions
    builder = _Builder(graph, marks, shown, most)
    for block in shown:
        for target, labels in graph.succs[block].items():
            if target in builder.boxes:
                builder.edge(block, target, labels)
        builder.border(block, graph.succs[block], outward=True)
        builder.border(block, graph.preds[block], outward=False)
    diagram = builder.diagram("Control-flow graph")
    if len(diagram.boxes) <= _MOST_GROUPED:
        diagram.groups = _loops(graph, shown)
    return diagram


def tree_diagram(graph: FlowGraph, marks: Marks, centre: int | None = None) -> Diagram:
    tree = graph.tree

    def parent(block: int) -> list[int]:
        return [tree.idom[block]] if block in tree.idom else []

    start = centre if centre is not None and centre in tree else graph.entry
    near = graph.around(start, lambda block: chain(parent(block), tree.children[block]))
    builder = _Builder(graph, marks, [block for block in near if block in tree], 0)
    for block in list(builder.boxes):
        children = tree.children[block]
        builder.arrows += [Arrow(block, child) for child in children if child in builder.boxes]
        builder.border(block, children, outward=True)
        builder.border(block, parent(block), outward=False)
    return builder.diagram("Dominator tree")


def _lines_per_block(lengths: list[int]) -> int:
    """How many rows a box may show while the whole picture still pans smoothly."""
    most = _MOST_LINES_IN_A_BLOCK
    while most > 6 and sum(min(length, most) for length in lengths) > _MOST_LINES:
        most = most * 3 // 4
    return most


def _loops(graph: FlowGraph, shown: list[int]) -> list[Group]:
    groups: list[Group] = []
    positions = {}
    for loop in reversed(graph.loops.loops):
        if any(block in loop.blocks for block in shown):
            positions[loop] = len(groups)
            own = [block for block in shown if graph.loops.innermost.get(block) is loop]
            groups.append(Group(own, positions[loop.parent] if loop.parent else None))
    return groups


class _Builder:
    def __init__(self, graph: FlowGraph, marks: Marks, shown: list[int], most_lines: int) -> None:
        self._graph, self._marks, self._most_lines = graph, marks, most_lines
        self._stub_keys = count(-1, -1)
        self.boxes = {block: self._box(block) for block in shown}
        self.arrows: list[Arrow] = []

    def diagram(self, kind: str) -> Diagram:
        name = self._graph.listing.name
        return Diagram(f"{kind} of {demangle(name)}", name, [*self.boxes.values()], self.arrows)

    def _box(self, id_: int) -> Box:
        graph, marks = self._graph, self._marks
        block = graph.blocks[id_]
        reachable = id_ in graph.tree
        aside = ["loop" * graph.is_loop_header(id_), "unreachable" * (not reachable)]
        phi = wrapped(marks.phis[id_]) if id_ in marks.phis else []
        lines = [*marks.live_in(id_), *phi, *self._lines(block.rows), *marks.live_out(id_)]
        return Box(
            id_,
            shorten(graph.name(id_), _LONGEST_TITLE),
            block,
            lines,
            marks.style(id_) + " unreached" * (not reachable),
            " ".join(filter(None, [*aside, marks.notes.get(id_)])),
            ", ".join(marks.tags.get(id_, ())),
        )

    def _lines(self, rows: list[Row]) -> Iterator[Line]:
        """A long block shows its first and last rows, and marked rows between if they are few."""
        most, marks = self._most_lines, self._marks
        if not most:
            return
        kept = set(range(len(rows))) if len(rows) <= most else _ends(len(rows), most)
        marked = [i for i, row in enumerate(rows) if marks.style(row.id) not in ("", "dim")]
        kept.update(marked if len(marked) <= most else ())
        last = -1
        for index in sorted(kept):
            if index > last + 1:
                yield Line(f"⋯ {index - last - 1:,} more", "gap")
            row, last = rows[index], index
            text = demangle_all(unescaped(_ALIGNMENT.sub("", row.text)))
            yield from wrapped(Line(text, marks.style(row.id), row, marks.notes.get(row.id, "")))

    def edge(self, source: int, target: int, labels: list[str]) -> None:
        graph, link = self._graph, (source, target)
        back = graph.is_back_edge(*link)
        words = [shorten(", ".join(filter(None, labels)), _LONGEST_LABEL), "back" * back]
        label = " ".join(
            filter(None, [", ".join(filter(None, words)), self._marks.notes.get(link)])
        )
        style = self._marks.style(link) + " back" * back
        preds = graph.preds[target]
        crowd = _CROWDED if graph.succs[target] else _CROWDED_EXIT
        if len(preds) > crowd and source not in (preds[0], preds[-1]):
            self.arrows.append(Arrow(source, self._stub(target, 0), label, style))
        else:
            self.arrows.append(Arrow(source, target, label, style, back))

    def border(self, block: int, neighbours: Iterable[int], *, outward: bool) -> None:
        """One stub for all the neighbours that lie outside the picture."""
        if hidden := [neighbour for neighbour in neighbours if neighbour not in self.boxes]:
            stub = self._stub(hidden[0], len(hidden) - 1)
            self.arrows.append(Arrow(block, stub) if outward else Arrow(stub, block))

    def _stub(self, block: int, others: int) -> int:
        key = next(self._stub_keys)
        title = shorten(self._graph.name(block), _LONGEST_TITLE) + f" +{others:,}" * bool(others)
        self.boxes[key] = Box(key, title, style="stub", leads_to=block)
        return key


def _ends(length: int, most: int) -> set[int]:
    return {*range(most - most // 3), *range(length - most // 3, length)}
