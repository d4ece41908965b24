"""Lays out the objects nearest to the roots: a tree from left to right, one column for each step.

The first pointer to reach an object gives it its place. Later ones, which share it or close a
cycle, are drawn across. A snapshot holds a few dozen objects, so this needs no Graphviz.
"""

from dataclasses import dataclass, field

from compiler.execute.heap.report import Collection, HeapObject, Pointer

WIDTH, HEIGHT = 132, 34
_COLUMN, _ROW = WIDTH + 46, HEIGHT + 6
_CHARACTERS = 18
_SHOWN_ROOTS = 24


@dataclass(eq=False)
class Node:
    kind: str  # "root", "object" or "more"
    title: str
    note: str
    line: int = 0
    pointers: list[Pointer] = field(default_factory=list)
    hidden: int = 0  # pointers to objects that are not drawn
    children: list["Node"] = field(default_factory=list)
    x: int = 0
    y: int = 0


@dataclass(frozen=True)
class Arrow:
    path: str
    label: str
    x: int
    y: int
    across: bool


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    arrows: list[Arrow]
    width: int
    height: int
    roots: int  # that are drawn
    all_roots: int  # that were recorded and point into the heap


def object_graph(collection: Collection) -> Graph:
    objects = {found.address: _object_node(found) for found in collection.reachable}
    owned = [(root, frame.function) for frame in collection.frames for root in frame.roots]
    owned += [(root, "") for root in collection.other_roots]
    roots = [_root_node(root, owner) for root, owner in owned if root.target in objects]
    roots = roots[:_SHOWN_ROOTS]

    nodes, placed = list(roots), set(roots)
    links: list[tuple[Node, Node, Pointer, bool]] = []
    for node in nodes:
        for pointer in node.pointers:
            target = objects.get(pointer.target or 0)
            if target is None:
                node.hidden += pointer.target is not None
                continue
            links.append((node, target, pointer, target in placed))
            if target not in placed:
                placed.add(target)
                nodes.append(target)
                node.children.append(target)
    for node in [node for node in nodes if node.hidden]:
        more = Node("more", f"and {node.hidden:,} more", "")
        node.children.append(more)
        nodes.append(more)
        links.append((node, more, Pointer(name="", value=0), False))

    rows = 0
    for root in roots:
        rows = _place(root, 0, rows)
    arrows = [_arrow(*link) for link in links]
    width = max((node.x for node in nodes), default=0) + _COLUMN
    all_roots = sum(root.target is not None for root, _ in owned)
    return Graph(nodes, arrows, width, rows * _ROW, len(roots), all_roots)


def _shortened(text: str) -> str:
    return text if len(text) <= _CHARACTERS else text[: _CHARACTERS - 1] + "…"


def quoted(found: HeapObject) -> str:
    """A string's text, with what cannot be seen spelled out."""
    text = found.text or ""
    spelled = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return f'"{spelled}{"…" * (len(text.encode()) < (found.length or 0))}"'


def _root_node(root: Pointer, owner: str) -> Node:
    note = f"{root.place} in {owner}" if owner else root.place
    return Node("root", _shortened(root.name or "temporary"), _shortened(note), pointers=[root])


def _object_node(found: HeapObject) -> Node:
    title, notes = found.type, [f"line {found.line}"] if found.line else [f"{found.size} bytes"]
    if found.text is not None:
        title, notes = quoted(found), [found.type, *notes]
    elif found.length is not None:
        notes.insert(0, f"length {found.length:,}")
    note = ", ".join(notes)
    return Node("object", _shortened(title), note, found.line, found.fields, found.more_fields)


def _place(node: Node, column: int, row: int) -> int:
    """Returns the first row below the node's subtree."""
    node.x, node.y = 1 + column * _COLUMN, 1 + row * _ROW
    below = row
    for child in node.children:
        below = _place(child, column + 1, below)
    return max(below, row + 1)


def _arrow(source: Node, target: Node, pointer: Pointer, across: bool) -> Arrow:
    x1, y1 = source.x + WIDTH, source.y + HEIGHT // 2
    x2, y2 = target.x, target.y + HEIGHT // 2
    label = pointer.name if source.kind == "object" else ""
    if pointer.target and pointer.value != pointer.target:
        label = f"into +{pointer.value - pointer.target}"
    if across:
        path = f"M{x1} {y1}C{x1 + 40} {y1} {x2 - 40} {y2 + 10} {x2} {y2 + 10}"
        return Arrow(path, "", x2, y2, across)
    path = f"M{x1} {y1}h8V{y2}H{x2}"
    return Arrow(path, label, x2 - 3, y2 - 5, across)
