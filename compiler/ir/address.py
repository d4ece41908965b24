"""Address arithmetic: what a `getelementptr` adds to its base."""

from collections.abc import Sequence

from compiler.ir.layout import Layout
from compiler.ir.types import Type, member_type
from compiler.ir.values import ConstInt, Value


def gep_terms(
    layout: Layout, element: Type, indices: Sequence[Value]
) -> tuple[int, list[tuple[Value, int]]]:
    """The constant bytes, and each variable index (to be sign-extended) with its stride."""
    offset, terms = 0, []
    for position, index in enumerate(indices):
        if position and isinstance(index, ConstInt):
            offset += layout.offset(element, index.signed)
            element = member_type(element, index.signed)
            continue
        if position:
            element = member_type(element, 0)
        if isinstance(index, ConstInt):
            offset += index.signed * layout.size(element)
        else:
            terms.append((index, layout.size(element)))
    return offset, terms
