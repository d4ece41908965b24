"""A function as the prover walks it: variables and steps, with chosen calls inlined.

It is not in SSA form. A phi is a copy on each edge, and a plain stack slot is a variable, so the
code before `mem2reg` and the code after it are much alike here.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from compiler.analysis.dominators import DominatorTree
from compiler.analysis.loops import Loop, LoopForest
from compiler.ir import intrinsics
from compiler.ir.nodes import Block, Function, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.types import I64, VOID, Type, is_aggregate
from compiler.ir.values import FALSE, Constant, Value, const
from compiler.tools.prove import assumptions
from compiler.tools.prove.formulas.operations import is_mathematics
from compiler.tools.prove.verdicts import UnmodelledError
from compiler.trace.rows import Origin

_MOST_STEPS = 20_000
_RETURNS_TWICE = frozenset({"setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "vfork"})


def identity(row: Local | Block) -> Origin:
    return row.function.name, row.id


def ancestor(row: Local | Block) -> Origin:
    """What a row and all its copies have in common."""
    return row.origins[-1] if isinstance(row, Instr | Block) and row.origins else identity(row)


@dataclass(eq=False)
class Variable:
    type: Type
    row: Local
    definitions: list[Step] = field(default_factory=list)


@dataclass(eq=False)
class Slot:
    """As an operand, its address."""

    type: Type
    row: Local
    align: int
    is_plain: bool  # only ever loaded and stored whole
    made_at: Node
    ends_at: Node
    name: str = ""  # the same as its partner's on the other side
    variable: Variable | None = None  # that stands for it, once it is promoted


Operand = Variable | Slot | Constant
Kind = Literal[
    "copy", "pure", "gep", "load", "store", "memcpy", "memset", "event", "fresh", "unmodelled"
]


@dataclass(eq=False)
class Step:
    """A `memcpy` or `memset` has a target, a source or byte, and a length. `fresh` makes a slot."""

    kind: Kind
    row: Local
    target: Variable | None
    args: list[Operand]
    # By `!inarray`: which of the row's operands points into an array, its start and its size.
    arrays: list[tuple[int, Operand, int]] = field(default_factory=list)

    @property
    def instr(self) -> Instr:
        assert isinstance(self.row, Instr)
        return self.row


class Edge(NamedTuple):
    target: Node
    copies: list[Step]  # made all at once


@dataclass(eq=False)
class Node:
    """With no edges it is `unreachable`, the graph's exit, or too deep in a recursion."""

    block: Block
    steps: list[Step] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    test: Step | None = None  # what a `br` or `switch` decides on
    too_deep: bool = False

    def all_steps(self) -> Iterator[Step]:
        yield from self.steps
        if self.test:
            yield self.test
        for edge in self.edges:
            yield from edge.copies


def kind_of(instr: Instr) -> Kind:
    op, name = instr.op, instr.intrinsic
    if op is Op.CALL:
        if name in intrinsics.PURE or is_mathematics(instr):
            return "pure"
        if name in intrinsics.MEMORY and instr.args[4] is FALSE:
            return "memset" if name == "memset" else "memcpy"
        is_event = name in (None, "trap", "sideeffect", "gcroot") or name in intrinsics.MEMORY
        returns_twice = getattr(instr.args[0], "name", "") in _RETURNS_TWICE
        return "event" if is_event and not returns_twice else "unmodelled"
    if op in (Op.LOAD, Op.STORE):
        return "event" if instr.volatile else "load" if op is Op.LOAD else "store"
    if op is Op.GEP:
        return "gep"
    has_meaning = op.meaning or op.whole_meaning or op in (Op.ICMP, Op.FCMP)
    return "pure" if has_meaning else "unmodelled"


def _is_plain(slot: Instr) -> bool:
    def moves_it_whole(user: Instr) -> bool:
        if user.op is Op.STORE:
            return user.args[0] is not slot and user.args[0].type is slot.element
        return user.op is Op.LOAD and user.type is slot.element

    is_scalar = not is_aggregate(slot.element)
    return is_scalar and all(moves_it_whole(user) and not user.volatile for user in slot.users)


class Graph:
    def __init__(self, function: Function, inline: Collection[str] = (), depth: int = 0) -> None:
        """A recursive call is inlined `depth` times and then cut off; with 0 it stays a call."""
        self.function = function
        self.slots: list[Slot] = []
        self.params = [Variable(param.type, param) for param in function.params]
        self.result = Variable(function.signature.result, function.entry.terminator)
        self.entry, self.exit = Node(function.entry), Node(function.entry)
        self._inline, self._depth, self._size = inline, depth, 0
        self._add_body(function, list(self.params), self.entry, self.exit, self.result, ())
        self.tree = DominatorTree(self.entry, lambda node: [edge.target for edge in node.edges])
        self.nodes = self.tree.order
        self.forest = LoopForest(self.tree)
        self.slots = [slot for slot in self.slots if slot.made_at in self.tree]

    def steps(self) -> Iterator[Step]:
        for node in self.nodes:
            yield from node.all_steps()

    def settle(self, promoted: Collection[Slot], made_once: Collection[Slot]) -> None:
        """Turn the `promoted` slots into variables, and make those `made_once` on entry."""
        for slot in promoted:
            slot.variable = Variable(slot.type, slot.row)
        early = [Step("fresh", slot.row, None, [slot]) for slot in made_once]
        for node in self.nodes:
            node.steps = [s for s in node.steps if s.kind != "fresh" or s.args[0] not in made_once]
        self.entry.steps[:0] = early
        for step in self.steps():
            place = step.args[-1] if step.kind in ("load", "store", "fresh") else None
            if isinstance(place, Slot) and place.variable:
                if step.kind == "load":
                    step.kind, step.args = "copy", [place.variable]
                elif step.kind == "store":
                    step.kind, step.target, step.args = "copy", place.variable, step.args[:1]
                else:
                    step.target = place.variable
            if step.target:
                step.target.definitions.append(step)

    @cached_property
    def live(self) -> dict[Node, dict[Variable, None]]:
        """The variables that each node may read before it writes them, as ordered sets."""
        live: dict[Node, dict[Variable, None]] = {node: {} for node in self.nodes}
        if self.result.type is not VOID and self.exit in live:
            live[self.exit][self.result] = None
        changed = True
        while changed:
            changed = False
            for node in reversed(self.nodes):
                needed = dict(live[node]) if node is self.exit else {}
                for edge in node.edges:
                    needed |= _before(edge.copies, dict(live[edge.target]))
                for step in reversed([*node.steps, node.test] if node.test else node.steps):
                    _before([step], needed)
                changed |= len(needed) != len(live[node])
                live[node] = needed
        return live

    @cached_property
    def members(self) -> dict[Loop[Node] | None, list[Node]]:
        """Each loop's own nodes, with a header standing for each loop directly inside it."""
        members: dict[Loop[Node] | None, list[Node]] = {None: []}
        place = {node: index for index, node in enumerate(self.nodes)}
        for node in self.nodes:
            loop = self.forest.innermost.get(node)
            members.setdefault(loop, []).append(node)
            if loop and loop.header is node:
                members[loop.parent].append(node)
            for edge in node.edges:
                if place[edge.target] <= place[node] and not self.tree.dominates(edge.target, node):
                    raise UnmodelledError("a loop with several entries")
        return members

    def _add_body(
        self,
        function: Function,
        arguments: list[Operand],
        start: Node,
        end: Node,
        result: Variable | None,
        callers: tuple[Function, ...],
    ) -> None:
        self._size += sum(len(block.instrs) for block in function.blocks)
        if self._size > _MOST_STEPS:
            raise UnmodelledError(f"over {_MOST_STEPS:,} instructions")
        layout = function.module.layout
        nodes = {block: Node(block) for block in function.blocks}
        operands: dict[Value, Operand] = dict(zip(function.params, arguments, strict=True))

        def add_slot(row: Local, type_: Type, align: int, is_plain: bool) -> None:
            align = align or layout.align(type_)
            operands[row] = slot = Slot(type_, row, align, is_plain, start, end)
            self.slots.append(slot)
            start.steps.append(Step("fresh", row, None, [slot]))

        def operand(value: Value) -> Operand:
            if isinstance(value, Constant):
                return value
            if value not in operands:
                assert isinstance(value, Local)
                operands[value] = Variable(value.type, value)
            return operands[value]

        def variable(instr: Instr) -> Variable | None:
            found = None if instr.type is VOID else operand(instr)
            return found if isinstance(found, Variable) else None

        for param, argument in zip(function.params, arguments, strict=True):
            if copied := param.attrs.byval:
                add_slot(param, copied, param.attrs.align, False)
                args = [operands[param], argument, const(I64, layout.size(copied))]
                start.steps.append(Step("memcpy", param, None, args))
        for instr in function.entry.instrs:
            if instr.op is Op.ALLOCA and not instr.args:
                add_slot(instr, instr.element, instr.align, _is_plain(instr))
        start.edges = [Edge(nodes[function.entry], [])]
        stack = (*callers, function)
        for block, node in nodes.items():
            for instr in block.instrs[len(block.phis()) : -1]:
                if isinstance(operands.get(instr), Slot):
                    continue
                args, callee = [operand(arg) for arg in instr.args], instr.callee
                if callee and self._inlines(callee, stack):
                    rest = Node(block)
                    if stack.count(callee) > self._depth:
                        node.too_deep = True
                    else:
                        self._add_body(callee, args[1:], node, rest, variable(instr), stack)
                    node = rest
                    continue
                kind = kind_of(instr)
                if instr.op is Op.CALL and kind in ("pure", "memcpy", "memset"):
                    args = args[1:] if kind == "pure" else args[1:4]
                arrays = [
                    (at, operand(gep.args[0]), layout.size(gep.element))
                    for at, size in (assumptions.accessed(instr) if kind != "event" else ())
                    for gep in assumptions.marked_steps(instr.args[at], size)
                ]
                node.steps.append(Step(kind, instr, variable(instr), args, arrays))
            last = block.terminator
            args = [operand(arg) for arg in last.args]
            if last.op is Op.RET:
                node.edges = [Edge(end, [Step("copy", last, result, args)] if args else [])]
                continue
            if args:
                is_known = last.op in (Op.BR, Op.SWITCH)
                node.test = Step("copy" if is_known else "unmodelled", last, None, args)
            for target in last.blocks:
                copies = [
                    Step("copy", phi, variable(phi), [operand(phi.incoming(block))])
                    for phi in target.phis()
                ]
                node.edges.append(Edge(nodes[target], copies))

    def _inlines(self, callee: Function, stack: tuple[Function, ...]) -> bool:
        is_possible = callee.blocks and not callee.signature.variadic
        return bool(
            callee.name in self._inline and is_possible and (self._depth or callee not in stack)
        )


def _before(steps: list[Step], needed: dict[Variable, None]) -> dict[Variable, None]:
    """Turns what is needed after steps that run all at once into what is needed before them."""
    for step in steps:
        if step.target:
            needed.pop(step.target, None)
    for step in steps:
        for arg in step.args + [start for _, start, _ in step.arrays]:
            if isinstance(arg, Variable):
                needed[arg] = None
    return needed
