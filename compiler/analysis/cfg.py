"""Orders of a control-flow graph: any graph, given by its entry and a successor function."""

from collections.abc import Callable, Hashable, Iterable
from operator import attrgetter
from typing import TypeVar

from compiler.ir.nodes import Block, Function

Node = TypeVar("Node", bound=Hashable)

block_succs: Callable[[Block], tuple[Block, ...]] = attrgetter("succs")


def reverse_postorder(entry: Node, succs: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """The reachable nodes, each before its successors except along back edges."""
    order, seen = [], {entry}
    stack = [(entry, iter(succs(entry)))]
    while stack:
        node, rest = stack[-1]
        for succ in rest:
            if succ not in seen:
                seen.add(succ)
                stack.append((succ, iter(succs(succ))))
                break
        else:
            order.append(node)
            stack.pop()
    order.reverse()
    return order


def _block_order(function: Function) -> list[Block]:
    return reverse_postorder(function.entry, block_succs)


def block_order(function: Function) -> list[Block]:
    """The function's reachable blocks in reverse postorder. The list is shared: do not edit it."""
    return function.cfg_analysis(_block_order)
