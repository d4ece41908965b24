"""The Tree tab: a function's syntax tree, collapsible, with the type of each node."""

from typing import NamedTuple

from app.rendering.context import NothingToShowError, ViewContext
from app.rendering.registry import TemplateData, part, tab
from compiler.trace.manifest import Stage
from compiler.trace.rows import INDENT, TYPE_MARK, Row

_PAGE = 400  # nodes in one answer; the rest load as the user scrolls
_FURTHEST_START = 10 * _PAGE
_UNTYPED = ("ast", "desugar")


class TreeNode(NamedTuple):
    row: Row
    depth: int
    detail: str
    type: str
    place: str  # "place", "mutable place", or nothing for a temporary value
    has_children: bool


def _depth(row: Row) -> int:
    return (len(row.text) - len(row.text.lstrip(" "))) // len(INDENT)


def _node(rows: list[Row], index: int, is_typed: bool) -> TreeNode:
    row = rows[index]
    label, typing = row.text.lstrip(" "), ""
    if is_typed and TYPE_MARK in label:
        label, _, typing = label.rpartition(TYPE_MARK)
    type_, _, place = typing.rpartition(", ") if typing.endswith(" place") else (typing, "", "")
    has_children = index + 1 < len(rows) and _depth(rows[index + 1]) > _depth(row)
    return TreeNode(row, _depth(row), label.removeprefix(row.opcode), type_, place, has_children)


def _last_tree(ctx: ViewContext) -> Stage | None:
    return next((stage for stage in reversed(ctx.manifest.stages) if stage.form == "tree"), None)


def _tree_stage(ctx: ViewContext) -> Stage:
    """The chosen stage if it is a tree, and otherwise the last that is."""
    if not (last := _last_tree(ctx)):
        raise NothingToShowError(
            "There is no syntax tree: the program does not parse, or its front end builds none."
        )
    return ctx.stage if ctx.stage.form == "tree" else last


def _nodes(ctx: ViewContext, start: int, count: int) -> TemplateData:
    stage = _tree_stage(ctx)
    rows = ctx.listing(stage).rows()
    is_typed, end = stage.name not in _UNTYPED, min(start + count, len(rows))
    nodes = [_node(rows, index, is_typed) for index in range(start, end)]
    offers_types = not is_typed and any(each.name == "typed-ast" for each in ctx.manifest.stages)
    return {"nodes": nodes, "end": end, "total": len(rows), "offers_types": offers_types}


def _is_in_front_end(ctx: ViewContext) -> bool:
    return _last_tree(ctx) is not None and ctx.stage.phase == "frontend"


@tab(
    "tree",
    "Tree",
    order=92,
    group="Diff",
    when=_is_in_front_end,
    ignores_stage=lambda ctx: bool(_last_tree(ctx)) and ctx.stage.form != "tree",
    fixed_stage=_last_tree,
)
async def tree(ctx: ViewContext) -> TemplateData:
    rows = ctx.listing(_tree_stage(ctx)).rows()[:_FURTHEST_START]
    line = ctx.selection.line
    selected = next((i for i, row in enumerate(rows) if row.span and row.span.line == line), 0)
    return _nodes(ctx, 0, selected + _PAGE)


@part("tree-nodes")
async def tree_nodes(ctx: ViewContext) -> TemplateData:
    return _nodes(ctx, max(0, ctx.number("start")), _PAGE)
