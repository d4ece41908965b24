"""The order of a control-flow graph's blocks (or any graph's nodes), and its fault blocks."""

from collections.abc import Callable, Hashable, Iterable
from operator import attrgetter
from typing import TypeVar

from compiler.ir.nodes import Block, Function
from compiler.ir.ops import Op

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


def is_fault(block: Block) -> bool:
    """Whether the block only reports a failed check and stops the program."""
    instrs = block.instrs
    if instrs[-1].op is not Op.UNREACHABLE or len(instrs) < 2:
        return False
    callee = instrs[-2].callee
    return bool(callee and "cold" in callee.attrs) and all(i.op is Op.PHI for i in instrs[:-2])
