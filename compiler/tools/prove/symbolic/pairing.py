"""Guesses which slots and loops of the two sides stand for each other, from ids and origins.

A guess is never trusted. A wrong one makes the proof fail, and cannot make it succeed.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from compiler.analysis.loops import Loop
from compiler.ir.layout import Layout
from compiler.ir.nodes import Block, Local
from compiler.tools.prove.symbolic.graph import Graph, Node, Slot, ancestor, identity
from compiler.trace.rows import Origin


class Grouped(NamedTuple):
    """A loop of the later side that does an earlier loop's first trips, several at a time."""

    loop: Loop[Node]
    trips: int


@dataclass
class Plan:
    """The two sides are compared each time that they come to their loops' cuts."""

    cut: Node  # a node on the way of every trip
    trips: int = 1  # that this side makes for each of the other's
    partners: list[Loop[Node]] = field(default_factory=list)
    is_peeled: bool = False  # its first trip is made before the two are compared
    grouped: Grouped | None = None


Plans = dict[Loop[Node], Plan]


def pair_slots(a: Graph, b: Graph, layout: Layout, shares_ids: bool) -> dict[Slot, Slot]:
    def shape(slot: Slot) -> Hashable:
        return layout.size(slot.type), slot.is_plain and slot.type

    keys: list[Callable[[Slot], Hashable]] = [lambda slot: not slot.is_plain and shape(slot)]
    if shares_ids:
        keys = [
            lambda slot: slot.row.function.name == a.function.name and slot.row.id,
            lambda slot: (ancestor(slot.row), layout.size(slot.type)),
        ]
    partners: dict[Slot, Slot] = {}
    ours, theirs = _by_first_use(a), _by_first_use(b)
    for key in keys:
        waiting: dict[Hashable, list[Slot]] = {}
        for slot in reversed(theirs):
            waiting.setdefault(key(slot), []).append(slot)
        for slot in ours:
            found = waiting.get(key(slot)) if key(slot) else None
            if found and layout.size(found[-1].type) == layout.size(slot.type):
                partners[slot] = found.pop()
        taken = set(partners.values())
        ours = [slot for slot in ours if slot not in partners]
        theirs = [slot for slot in theirs if slot not in taken]
    return partners


def _by_first_use(graph: Graph) -> list[Slot]:
    steps = (step for step in graph.steps() if step.kind != "fresh")
    used = [arg for step in steps for arg in step.args if isinstance(arg, Slot)]
    return list(dict.fromkeys(used + graph.slots))


def pair_by_origins(a: Graph, b: Graph, stage: str) -> tuple[Plans, Plans]:
    before: Plans = {}
    after: Plans = {}
    rows = {loop: _rows(a, loop, ancestor) for loop in a.forest.loops}
    ids = {loop: _rows(a, loop, identity) for loop in a.forest.loops}
    groups: dict[Loop[Node], Grouped] = {}
    old = {identity(node.block) for node in a.nodes}
    headers = {identity(loop.header.block): loop for loop in a.forest.loops}
    for loop in b.forest.loops:
        block = loop.header.block
        model = headers.get(block.origins[0]) if block.origins else None
        if stage == "runtime-unroll" and model and identity(block) not in old:
            copies = sum(node.block.origins[:1] == block.origins[:1] for node in loop.blocks)
            groups[model] = Grouped(loop, copies)
            after[loop] = Plan(loop.header, partners=[loop])
            continue
        own = _rows(b, loop, ancestor)
        scores = _likeness(_rows(b, loop, identity), ids)
        is_copy = not scores
        scores = scores or _likeness(own, rows)
        best = max(scores.values(), default=0)
        partners = [other for other, score in scores.items() if score == best]
        if is_copy:  # other copies of one loop, as after inlining, may differ a little
            family = {ancestor(other.header.block) for other in partners}
            partners = [other for other in scores if ancestor(other.header.block) in family]
        if partners:
            after[loop] = Plan(loop.header, partners=partners)
        for other in partners:
            if other not in before or scores[other] == best:
                ratios = Counter(
                    own[row] // count for row, count in rows[other].items() if own[row]
                )
                trips = max(1, ratios.most_common(1)[0][0]) if ratios else 1
                before[other] = Plan(_cut_like(a, other, b, loop), trips)
    for loop, grouped in groups.items():
        before.setdefault(loop, Plan(loop.header)).grouped = grouped
    if stage == "unswitch":  # an exit that moved out of a loop is one that the first trip took
        for loop, plan in after.items():
            if any(_exit_count(other) > _exit_count(loop) for other in plan.partners):
                for other in plan.partners:
                    before[other].is_peeled = True
        for plan in after.values():
            plan.is_peeled = any(before[other].is_peeled for other in plan.partners)
    if stage == "peel":
        new = [node.block for node in b.nodes if identity(node.block) not in old]
        copied = {origin for block in new for origin in block.origins[:1]}
        for loop, plan in before.items():
            plan.is_peeled = identity(loop.header.block) in copied
    return before, after


def _exit_count(loop: Loop[Node]) -> int:
    return sum(edge.target not in loop.blocks for node in loop.blocks for edge in node.edges)


def _rows(
    graph: Graph, loop: Loop[Node], key: Callable[[Local | Block], Origin]
) -> Counter[Origin]:
    """The loop's own blocks and instructions, leaving out its phis."""
    nodes = [node for node in graph.members[loop] if graph.forest.innermost[node] is loop]
    rows = Counter(key(step.row) for node in nodes for step in node.steps)
    return rows + Counter(dict.fromkeys((key(node.block) for node in nodes), 1))


def _likeness(
    own: Counter[Origin], rows: dict[Loop[Node], Counter[Origin]]
) -> dict[Loop[Node], float]:
    return {
        loop: len(own & theirs) / len(own | theirs) for loop, theirs in rows.items() if own & theirs
    }


def _cuts(graph: Graph, loop: Loop[Node]) -> list[Node]:
    dominates = graph.tree.dominates
    return [n for n in graph.members[loop] if all(dominates(n, latch) for latch in loop.latches)]


def _cut_like(a: Graph, loop: Loop[Node], b: Graph, other: Loop[Node]) -> Node:
    """Rotation makes a later block the header. That is where the earlier loop must be cut."""
    cuts = _cuts(a, loop)
    later = [identity(node.block) for node in _cuts(b, other)]
    for node in cuts:
        if identity(node.block) == later[0]:
            return node
    if identity(loop.header.block) in later and len(cuts) > 1:  # its new header is a new block
        return cuts[1]
    header = ancestor(other.header.block)
    return next((node for node in cuts if ancestor(node.block) == header), loop.header)


def pair_by_shape(a: Graph, b: Graph) -> tuple[Plans, Plans]:
    """For two programs: loops pair in their order, if both nest alike."""
    ours, theirs = (
        [loop for node in g.nodes if (loop := g.forest.innermost.get(node)) and loop.header is node]
        for g in (a, b)
    )
    before: Plans = {}
    after: Plans = {}
    if [loop.depth for loop in ours] == [loop.depth for loop in theirs]:
        for one, other in zip(ours, theirs, strict=True):
            before[one] = Plan(_past_the_test(a, one))
            after[other] = Plan(_past_the_test(b, other), partners=[one])
    return before, after


def _past_the_test(graph: Graph, loop: Loop[Node]) -> Node:
    """Where the body starts, so that `while` and `do … while` are cut alike."""
    cuts = _cuts(graph, loop)
    for node, following in pairwise(cuts):
        leaves = [edge.target for edge in node.edges if edge.target not in loop.blocks]
        if any(target.edges for target in leaves):
            is_last = all(not n.steps and not n.test for n in cuts[cuts.index(following) :])
            return loop.header if is_last else following
        if any(step.kind in ("event", "store") for step in node.steps):
            break
    return loop.header
