"""Walks the syntax tree and the typed tree, each by its table of the fields that hold children."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

_Node = TypeVar("_Node")


def traversal(
    child_fields: Mapping[type[_Node], tuple[str, ...]],
) -> tuple[Callable[[_Node], list[_Node]], Callable[[_Node], Iterator[_Node]]]:
    """`children` and `walk` for one kind of tree."""

    def children(node: _Node) -> list[_Node]:
        found: list[_Node] = []
        for name in child_fields.get(type(node), ()):
            child = getattr(node, name)
            if type(child) is list:
                found += child
            elif child is not None:
                found.append(child)
        return found

    def walk(root: _Node) -> Iterator[_Node]:
        stack = [root]
        while stack:
            node = stack.pop()
            yield node
            stack += reversed(children(node))

    return children, walk
