"""Range analysis: each integer's interval, from its definition and the branches before its use.

One walk down the dominator tree does it. A branch narrows what it compares, in the subtree below
its edge: after `if x < 10`, `x` is at most 9. An undo log restores the wider interval when the walk
leaves that subtree. A loop's phi is met before its back edge, and loop_ranges.py bounds it.
"""

from collections.abc import Iterator
from functools import reduce

from compiler.analysis.calls import CallGraph
from compiler.analysis.cfg import reverse_postorder
from compiler.analysis.conditions import Comparison, known_on_edge
from compiler.analysis.dominators import dominators
from compiler.analysis.intervals import (
    COMPUTED,
    DIVISIONS,
    Interval,
    bits_of,
    evaluate,
    evaluate_intrinsic,
    full,
    is_number,
    narrow,
    union,
    within,
)
from compiler.analysis.loop_ranges import LoopPhis
from compiler.analysis.loops import loops
from compiler.ir.nodes import Block, Function, Instr, Module
from compiler.ir.ops import SWAPPED, Op
from compiler.ir.values import ConstInt, Value

_RECORDED = DIVISIONS | {Op.ICMP, Op.CALL, Op.AND}


def module_ranges(module: Module) -> Iterator["Ranges"]:
    graph = CallGraph(module)
    return ranges_of(graph.functions, graph)


def ranges_of(functions: list[Function], graph: CallGraph) -> Iterator["Ranges"]:
    """With those of their callers, first: a parameter gets the union of what its calls pass."""

    def depends_on(function: Function | None) -> list[Function]:
        if function is None:
            return functions
        return graph.callers(function) if graph.is_closed(function) else []

    needed = set(reverse_postorder(None, depends_on))
    passed: dict[Instr, list[Interval | None]] = {}
    for function in filter(needed.__contains__, reversed(graph.bottom_up)):
        params: dict[Value, Interval] = {}
        sites = graph.sites[function] if graph.is_closed(function) else []
        for position, param in enumerate(function.params, 1):
            others = [site for site in sites if site.args[position] is not param]
            seen = [passed[site][position] if site in passed else None for site in others]
            if seen and None not in seen:
                params[param] = reduce(union, filter(None, seen))
        ranges = Ranges(function, params)
        passed |= ranges.operands
        yield ranges


class Ranges:
    def __init__(self, function: Function, params: dict[Value, Interval]) -> None:
        self.function = function
        self.defined: dict[Value, Interval] = dict(params)  # missing: any value of the type
        # For comparisons, divisions, masks and calls: their operands, as narrowed where they stand.
        self.operands: dict[Instr, list[Interval | None]] = {}
        self._tree = dominators(function)
        self._forest = loops(function)
        self._current = dict(params)
        self._undo: list[tuple[int, Value, Interval]] = []
        self._arriving: dict[Value, Interval] = {}  # for a phi, its edges so far
        self._incoming: dict[Instr, dict[Block, Value]] = {}  # a phi may have thousands of edges
        self._walk()

    def _of(self, value: Value) -> Interval:
        if type(value) is ConstInt:
            return value.signed, value.signed
        return self._current.get(value) or full(bits_of(value))

    def _walk(self) -> None:
        tree = self._tree
        visited: set[Block] = set()
        for position, block in enumerate(tree.preorder):
            self._leave(position)
            preds = tree.preds[block]
            if len(preds) == 1:
                self._assume(known_on_edge(preds[0], block), tree.subtree[block].stop)
            if block.instrs[0].op is Op.PHI:
                self._evaluate_phis(block, [pred for pred in preds if pred not in visited])
            visited.add(block)
            self._evaluate_block(block)
            for succ in block.succs:
                if succ.instrs[0].op is Op.PHI and succ not in visited:
                    self._assume(known_on_edge(block, succ), -1)
                    self._add_edge_to_phis(block, succ)
                    self._leave(-1)

    def _assume(self, known: list[Comparison], until: int) -> None:
        """Narrow the compared values until the walk gets to position `until`."""
        for predicate, left, right in known:
            a, b = self._of(left), self._of(right)
            self._narrow(left, a, narrow(predicate, a, b), until)
            self._narrow(right, b, narrow(SWAPPED[predicate], b, a), until)

    def _narrow(self, value: Value, old: Interval, new: Interval, until: int) -> None:
        if new == old or type(value) is ConstInt:
            return
        self._undo.append((until, value, old))
        self._current[value] = new
        # A bound on `rest + c` is one on `rest` too, unless subtracting `c` would wrap.
        if type(value) is Instr and value.op is Op.ADD and type(added := value.args[1]) is ConstInt:
            rest, shifted = value.args[0], (new[0] - added.signed, new[1] - added.signed)
            if within(shifted, full(added.type.bits)) and type(rest) is not ConstInt:
                self._undo.append((until, rest, self._of(rest)))
                self._current[rest] = narrow("eq", self._of(rest), shifted)

    def _leave(self, position: int) -> None:
        undo = self._undo
        while undo and undo[-1][0] <= position:
            _, value, interval = undo.pop()
            self._current[value] = interval

    def _add_edge_to_phis(self, pred: Block, block: Block) -> None:
        for phi in block.phis():
            if is_number(phi):
                if phi not in self._incoming:
                    self._incoming[phi] = dict(zip(phi.blocks, phi.args, strict=True))
                interval = self._of(self._incoming[phi][pred])
                self._arriving[phi] = union(interval, self._arriving.get(phi, interval))

    def _evaluate_block(self, block: Block) -> None:
        of, current, defined = self._of, self._current, self.defined
        for instr in block.instrs:
            op = instr.op
            if op in _RECORDED:
                self.operands[instr] = [of(arg) if is_number(arg) else None for arg in instr.args]
            if op in COMPUTED and is_number(instr):
                current[instr] = defined[instr] = evaluate(instr, of)
            elif op is Op.CALL and is_number(instr) and (interval := evaluate_intrinsic(instr, of)):
                current[instr] = defined[instr] = interval

    def _evaluate_phis(self, block: Block, back_edges: list[Block]) -> None:
        arriving = {phi: self._arriving[phi] for phi in block.phis() if phi in self._arriving}
        if back_edges:
            loop = self._forest.innermost.get(block)
            if not loop or loop.header is not block or len(loop.latches) != len(back_edges):
                return  # an irreducible cycle: its phis may be anything
            arriving = LoopPhis(loop, self._of, self._tree).bound(arriving)
        self._current.update(arriving.items())
        self.defined.update(arriving.items())
