"""Questions that are answered by choosing values: those that are live, and those that spill."""

from collections import deque
from functools import reduce
from operator import or_

from app.rendering.context import NothingToShowError, ViewContext
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.liveness import Liveness
from app.rendering.graphs.pictures import graph_of
from app.rendering.markup import lines_of
from app.sharing.questions.question import WHOLE, Choice, Question, Subjects, kind
from app.tabs.registers.replay import names_of
from compiler.trace.allocation import ALLOCATION, SPILLS, Allocation, Spills
from compiler.trace.rows import Row

_MOST_ROWS = 2000  # all are sent to each follower, and each value's reason is a search of them

Point = tuple[int, int]  # a block, and how many of its rows have run


def _is_phi(row: Row) -> bool:
    return row.opcode.lower() == "phi"


def _points(graph: FlowGraph) -> dict[str, Point]:
    """The start of a block goes by its name. The place after a row goes by the value that the row
    first defines, or else by its id."""
    points: dict[str, Point] = {}
    for id_, block in graph.blocks.items():
        points[graph.name(id_)] = (id_, 0)
        # A jump in the midst of machine code would split what is live after it by path.
        last = next((i for i, row in enumerate(block.rows) if _may_leave(graph, id_, row)), None)
        for index, row in enumerate(block.rows[:last]):
            if not _is_phi(row) and index + 1 < len(block.rows):
                name = row.defs[0] if row.defs and row.defs[0] not in points else f"#{row.id}"
                points[name] = (id_, index + 1)
    return points


def _may_leave(graph: FlowGraph, block: int, row: Row) -> bool:
    words = row.text.replace(",", " ").split()
    return not _is_phi(row) and any(graph.name(succ) in words for succ in graph.succs[block])


def _places(ctx: ViewContext) -> Subjects:
    graph = graph_of(ctx)
    if graph.is_large or len(graph.listing.rows()) > _MOST_ROWS:
        return {}
    return {
        name: f"after {graph.blocks[block].rows[ran - 1].text}" if ran else f"on entry to {name}"
        for name, (block, ran) in _points(graph).items()
    }


def _next_reader(graph: FlowGraph, point: Point, name: str) -> Row | None:
    """The nearest row that reads the value before anything writes it."""
    seen, queue = {point}, deque([point])
    while queue:
        block, ran = queue.popleft()
        for row in graph.blocks[block].rows[ran:]:
            if name in row.uses and (not _is_phi(row) or (block, ran) != point):
                return row
            if name in row.defs:
                break
        else:
            for succ in graph.succs[block]:
                if (succ, 0) not in seen:
                    seen.add((succ, 0))
                    queue.append((succ, 0))
    return None


@kind("live", "The values that are live at a place", _places, tabs=("cfg", "steps", "diff"))
async def live(ctx: ViewContext, about: str) -> Question:
    graph = graph_of(ctx)
    liveness, (block, ran) = Liveness(graph), _points(graph)[about]
    rows, sets = graph.blocks[block].rows, liveness.after()
    everything = [
        *liveness.reads.values(),
        *liveness.writes.values(),
        *(s[1] for s in sets.values()),
    ]
    known = set(liveness.names(reduce(or_, everything)))
    alive = set(liveness.names(sets[block][1]))
    for row in reversed(rows[ran:]):
        alive = alive.difference(row.defs).union(() if _is_phi(row) else row.uses)

    def choice(index: int, name: str) -> Choice:
        why = "no path from here reads it before it is written"
        if name in alive:
            reader = _next_reader(graph, (block, ran), name)
            by_phi = reader is None or _is_phi(reader)
            why = (
                "a phi further on takes it" if by_phi or not reader else f"`{reader.text}` reads it"
            )
        return Choice(str(index), name, name in alive, why)

    listed = (*graph.listing.params, *graph.listing.rows())
    names = dict.fromkeys(
        name for row in listed for name in (*row.defs, *row.uses) if name in known
    )
    place = f"just after `{rows[ran - 1].text}`" if ran else f"on entry to `{about}`"
    has_phis = not ran and any(map(_is_phi, rows))
    return Question(
        sentence=f"Which values are live {place}?",
        given="Its phis have read their operands, and not yet written their results." * has_phis
        or "What a caller keeps in the saved registers does not count." * (ctx.stage.form == "asm"),
        choices=[choice(*each) for each in enumerate(names)],
        moral="A value is live if some path from here reads it before anything writes it.",
        figure="code",
        rows=lines_of(graph.listing),
        syntax=ctx.syntax(),
        here=rows[ran - 1].id if ran else block,
    )


def _if_any_spills(ctx: ViewContext) -> Subjects:
    if not any(stage.key == "regalloc" for stage in ctx.manifest.stages):
        return {}
    spills = ctx.trace.attachment("regalloc", SPILLS, ctx.function, Spills)
    if not spills or not spills.values:
        return {}
    return WHOLE if len(ctx.listing(ctx.manifest.stage("phi-elim")).rows()) <= _MOST_ROWS else {}


@kind("spill", "The values that spill", _if_any_spills, tabs=("registers",), ignores_stage=True)
async def spill(ctx: ViewContext, _: str) -> Question:
    trace = await ctx.service.explain(ctx.compiled, ctx.function, "regalloc")
    allocation = trace.attachment("regalloc", ALLOCATION, ctx.function, Allocation)
    if not allocation:
        raise NothingToShowError("No value of this function needs to be allocated a register.")
    reasons = {step.interval: step.reason for step in allocation.steps if step.action == "split"}
    choices = []
    for index, interval in enumerate(allocation.intervals):
        if interval.whole != index:
            continue
        if interval.register:
            why = f"it gets `{interval.register}`"
        elif interval.slot:
            why = f"it goes to `{interval.slot}`: {reasons.get(index, interval.reason)}"
        else:
            why = "it needs no slot: it is computed again at each use"
        spilled = bool(interval.slot) and not interval.register
        choices.append(Choice(str(index), names_of(interval), spilled, why))
    stage = ctx.manifest.stage("phi-elim")
    shared = any(interval.names[1:] for interval in allocation.intervals)
    return Question(
        sentence="Which values does the allocator spill to the stack?",
        given=f"It has {len(allocation.registers)} registers."
        + " Values that share a choice are to share a register." * shared,
        choices=choices,
        moral="When more values are live than there are registers, some must wait in memory.",
        figure="code",
        rows=lines_of(ctx.listing(stage)),
        syntax=ctx.syntax(stage),
    )
