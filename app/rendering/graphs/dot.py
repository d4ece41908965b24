"""A diagram in Graphviz's language, for download."""

from app.rendering.graphs.diagram import Box, Diagram


def _escaped(text: str) -> str:
    """For a quoted string, which Graphviz never reads as HTML; but it does expand entities."""
    printable = "".join(character if character.isprintable() else "\ufffd" for character in text)
    return printable.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _node(box: Box) -> str:
    head = "  ".join(filter(None, [box.title, box.aside, box.tag and f"[{box.tag}]"]))
    lines = [head, *(f"  {line.text}  {line.note}".rstrip() for line in box.lines)]
    label = "".join(f"{_escaped(line)}\\l" for line in lines)
    return f'"{box.key}" [label="{label}"{", style=dashed" * (box.block is None)}];'


def to_dot(diagram: Diagram) -> str:
    lines = [
        f'digraph "{_escaped(diagram.title)}" {{',
        'node [shape=box, fontname="monospace", fontsize=10];',
        'edge [fontname="monospace", fontsize=9];',
        *map(_node, diagram.boxes),
    ]
    for index, group in enumerate(diagram.groups):
        # A subgraph that is opened again is the same one, so nesting needs no recursion.
        path, parent = [index], group.parent
        while parent is not None:
            path.insert(0, parent)
            parent = diagram.groups[parent].parent
        members = " ".join(f'"{key}";' for key in group.boxes)
        opening = "".join(f"subgraph cluster{each} {{ " for each in path)
        lines.append(f"{opening}style=rounded; color=gray; {members}{' }' * len(path)}")
    for arrow in diagram.arrows:
        attributes = f'label="{_escaped(arrow.label)}"' + ", style=dashed" * arrow.back
        lines.append(f'"{arrow.source}" -> "{arrow.target}" [{attributes}];')
    return "\n  ".join(lines) + "\n}\n"
