"""Which variables' pointers the collector was not told of.

Only live pointers are roots. A variable that is in scope but dead may therefore point to an object
that has been freed, and whose memory now holds something else.
"""

from compiler.analysis.heap import Collecting, uses_collector
from compiler.ir.nodes import Function, Instr, Local, Module
from compiler.ir.ops import Op
from compiler.lower.gc.roots import Roots, live_roots
from compiler.tools.debug.variables.terms import (
    Binding,
    Computed,
    Offset,
    Piece,
    Point,
    Promoted,
    Term,
    map_bindings,
)
from compiler.tools.debug.variables.versions import Version


class Rooting:
    def __init__(self, module: Module) -> None:
        self._collecting = Collecting(module) if uses_collector(module) else None
        self._roots: dict[Function, dict[Instr, Roots]] = {}
        self._exposed: dict[Local, set[Instr]] = {}

    def marked(self, version: Version, row: Instr) -> Point:
        """The row's point, in which each piece says if its pointers may be dangling."""
        point = version.point(row)
        if self._collecting is None:
            return point
        if version.function not in self._roots:
            self._roots[version.function] = live_roots(version.function, self._collecting)

        def marked(piece: Piece) -> Piece:
            base = piece.term.base if isinstance(piece.term, Offset) else piece.term
            if isinstance(base, Promoted):
                inner: Term = Promoted(tuple(map(marked, base.pieces)))
                whole = isinstance(piece.term, Offset) and piece.term._replace(base=inner)
                return piece._replace(term=whole or inner)
            return piece._replace(
                unrooted=self._is_exposed(version, piece.term, piece.in_memory, row)
            )

        def change(binding: Binding) -> tuple[Piece, ...]:
            return tuple(map(marked, binding.pieces))

        return map_bindings(point, change)

    def _is_exposed(self, version: Version, term: Term, in_memory: bool, row: Instr) -> bool:
        root = version.root(term)
        if isinstance(root, Computed):
            return any(self._is_exposed(version, arg, in_memory, row) for arg in root.args[:1])
        if not isinstance(root, Local):
            return False
        if root not in self._exposed:
            is_slot = isinstance(root, Instr) and root.op is Op.ALLOCA
            roots = self._roots[version.function]
            calls = [call for call, (values, slots) in roots.items() if root not in values + slots]

            def renews(each: Instr) -> bool:
                target = version.target(each) if is_slot else None
                return each is root or (
                    target is not None
                    and target[:2] == (root, 0)
                    and target.size == version.extent(root)
                )

            calls = [call for call in calls if not renews(call)]
            self._exposed[root] = version.reached(calls, renews) | set(calls)
        return row in self._exposed[root]
