"""Marks what a stage did to a function's blocks, rows and edges, on the graphs before and after."""

from app.rendering.graphs.diagram import Marks
from app.rendering.graphs.flow import FlowGraph
from compiler.trace.rows import BlockRows


def mark_changes(
    before: FlowGraph, after: FlowGraph, old: Marks, new: Marks, *, same_form: bool
) -> list[int]:
    """Returns the blocks of `after` that are new or changed.

    Across forms, as from IR to machine code, every row differs, so only the blocks are compared.
    """
    ancestors = {id_: before.ancestor(block) for id_, block in after.blocks.items()}
    heirs = {ancestor: id_ for id_, ancestor in reversed(ancestors.items()) if ancestor is not None}
    heirs |= {id_: id_ for id_ in before.blocks if id_ in after.blocks}
    partners = {heir: ancestor for ancestor, heir in heirs.items()}
    _mark_side(before, after, heirs, old, ("minus", "removed"), same_form)
    return _mark_side(after, before, partners, new, ("plus", "new"), same_form)


def _mark_side(
    graph: FlowGraph,
    other: FlowGraph,
    partners: dict[int, int],
    marks: Marks,
    alone: tuple[str, str],
    same_form: bool,
) -> list[int]:
    style, word = alone
    texts = {row.id: row.text for row in other.listing.rows()}
    changed = []
    for id_, block in graph.blocks.items():
        partner = other.blocks.get(partners.get(id_, 0))
        kept = {row.id for row in partner.rows} if partner else set()
        for row in block.rows if same_form else ():
            if row.id not in kept:
                marks.styles[row.id].append(style)
            elif row.text != texts[row.id]:
                marks.styles[row.id].append("edited")
        for target in graph.succs[id_]:
            if not partner or partners.get(target) not in other.succs[partner.id]:
                marks.styles[id_, target].append(style)
        if not partner:
            marks.mark(id_, style, word)
        elif same_form and _contents(block) != _contents(partner):
            marks.mark(id_, "edited", "changed")
        else:
            continue
        changed.append(id_)
    return changed


def _contents(block: BlockRows) -> list[tuple[int, str]]:
    return [(row.id, row.text) for row in block.rows]
