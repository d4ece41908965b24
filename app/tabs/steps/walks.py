"""The algorithms of the Steps tab: where each applies, and how its walk is made.

Links store the keys of `ALGORITHMS`, so a released one never changes.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from app.errors import ForbiddenError, GoneError
from app.rendering.context import NothingToShowError, Offers, ViewContext, offers_to_show
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.pictures import graph_of, has_graph
from app.rendering.graphs.shapes import shorten
from app.rendering.graphs.walkthrough import Walkthrough
from app.rendering.names import demangle
from app.rendering.templating import counted
from app.tabs.steps.available import AvailableWalk
from app.tabs.steps.calls import CallWalk
from app.tabs.steps.dataflow import within_limits
from app.tabs.steps.dominance import DominatorWalk, PostDominatorWalk
from app.tabs.steps.liveness import LivenessWalk
from app.tabs.steps.mem2reg import Mem2regWalk
from app.tabs.steps.numbering import NumberingWalk
from app.tabs.steps.parsing import ParseWalk
from app.tabs.steps.reaching import ReachingWalk
from app.tabs.steps.sccp import SccpWalk
from app.tabs.steps.scopes import ScopeWalk
from compiler.support.source import clean_source
from compiler.trace import pass_steps, syntax_steps
from compiler.trace.manifest import Manifest, Stage

_T = TypeVar("_T")


class Menu(NamedTuple):
    """What else the algorithm could be run on."""

    key: str  # of the page's state
    label: str
    options: dict[int, str]
    chosen: int


@dataclass
class Walk:
    walkthrough: Walkthrough
    heading: str
    graph: FlowGraph | None = None  # none if the frames bring their own pictures
    menu: Menu | None = None
    outline: bool = False  # whether blocks have only the lines that the marks give them
    algorithm: str = field(init=False)
    number: int = field(init=False)  # of the step on show


class Algorithm(NamedTuple):
    title: str
    group: str
    walk: Callable[[ViewContext], Awaitable[Walk]]
    stage: str = ""  # the one in which the compiler runs it, if any
    reads_ir: bool = False  # any other works on every stage that has blocks

    def applies(self, stage: Stage, manifest: Manifest) -> bool:
        if self.reads_ir:  # a log's may be that of any version of LLVM
            return stage.form == "ir" and manifest.lane != "dump"
        if not self.stage:
            return has_graph(stage)
        if stage.name != self.stage:
            return False
        if stage.form == "tree":  # other front ends have a tree too, but record no steps
            return any(each.name == "desugar" for each in manifest.stages)
        return manifest.lane == "own" and stage is not manifest.stages[0]


async def _pratt(ctx: ViewContext) -> Walk:
    lack = f"has no expression with a binary operator and up to {syntax_steps.MOST_TOKENS} tokens"
    found = await _attachment(
        ctx, syntax_steps.PARSE_STEPS, list[syntax_steps.ExpressionSteps], lack
    )
    line, wanted = ctx.number("steps.line"), ctx.number("steps.expression", -1)
    chosen = max(
        range(len(found)),
        key=lambda n: (n == wanted, found[n].span.line == line, len(found[n].nodes)),
    )
    options = {n: f"{each.span.line}: {shorten(each.text, 48)}" for n, each in enumerate(found)}
    menu = Menu("steps.expression", "Expression", options, chosen)
    return Walk(ParseWalk(found[chosen]), f"line {found[chosen].span.line}", menu=menu)


async def _scopes(ctx: ViewContext) -> Walk:
    log = await _attachment(
        ctx, syntax_steps.SCOPE_STEPS, syntax_steps.ScopeSteps, "has no body of its own"
    )
    lines = clean_source(ctx.compiled.request.source).split("\n")
    return Walk(ScopeWalk(log, lines), demangle(ctx.function))


async def _reaching(ctx: ViewContext) -> Walk:
    graph = within_limits(graph_of(ctx))
    walk = ReachingWalk(graph)
    if not walk.definitions:
        first = stage_for(ctx, "reaching")
        offers = (
            {f"Go to {first.key}": {"stage": first.key}} if first and first is not ctx.stage else {}
        )
        raise NothingToShowError(
            "Here the function stores to no variable on its stack. In SSA form a value has one"
            " definition, which reaches all its uses.",
            offers | _other_functions(ctx),
        )
    return Walk(walk, f"after {ctx.stage.key}", graph, outline=True)


async def _available(ctx: ViewContext) -> Walk:
    graph = within_limits(graph_of(ctx))
    walk = AvailableWalk(graph)
    if not walk.expressions:
        message = "Here the function has no arithmetic and no comparison."
        raise NothingToShowError(message, _other_functions(ctx))
    return Walk(walk, f"after {ctx.stage.key}", graph, outline=True)


async def _liveness(ctx: ViewContext) -> Walk:
    graph = graph_of(ctx)
    return Walk(LivenessWalk(graph), f"after {ctx.stage.key}", graph)


async def _dominators(ctx: ViewContext) -> Walk:
    graph = within_limits(graph_of(ctx))
    return Walk(DominatorWalk(graph), f"after {ctx.stage.key}", graph, outline=True)


async def _post_dominators(ctx: ViewContext) -> Walk:
    graph = within_limits(graph_of(ctx))
    walk = PostDominatorWalk(graph)
    if not walk.result:
        message = "This function never ends, and without an exit nothing post-dominates."
        raise NothingToShowError(message, _other_functions(ctx))
    return Walk(walk, f"after {ctx.stage.key}", graph, outline=True)


async def _mem2reg(ctx: ViewContext) -> Walk:
    graph = graph_of(ctx, ctx.previous)
    slots = await _attachment(ctx, pass_steps.MEM2REG_STEPS, list[pass_steps.SlotSteps])
    wanted = ctx.number("steps.slot")
    slot = max(slots, key=lambda each: (each.slot == wanted, bool(each.phis)))

    def fate(each: pass_steps.SlotSteps) -> str:
        has_phis = each.method == "frontiers"
        return counted(len(each.phis), "phi") if has_phis else each.method.replace("-", " ")

    options = {each.slot: f"{each.name} ({fate(each)})" for each in slots}
    menu = Menu("steps.slot", "Stack slot", options, slot.slot)
    return Walk(Mem2regWalk(graph, slot), f"before {ctx.stage.key}", graph, menu)


async def _sccp(ctx: ViewContext) -> Walk:
    graph = graph_of(ctx, ctx.previous)
    steps = await _attachment(ctx, pass_steps.SCCP_STEPS, list[pass_steps.LatticeStep])
    return Walk(SccpWalk(graph, steps), f"before {ctx.stage.key}", graph)


async def _gvn(ctx: ViewContext) -> Walk:
    graph = graph_of(ctx, ctx.previous)
    steps = await _attachment(ctx, pass_steps.GVN_STEPS, list[pass_steps.NumberingStep])
    return Walk(NumberingWalk(graph, steps), f"before {ctx.stage.key}", graph)


async def _inline(ctx: ViewContext) -> Walk:
    turns = await _attachment(ctx, pass_steps.INLINE_STEPS, list[pass_steps.CallerSteps])
    walk = CallWalk(turns, set(ctx.manifest.library), ctx.stage.removed)
    return Walk(walk, f"calls before {ctx.stage.key}")


ALGORITHMS = {
    "pratt": Algorithm("Pratt parser", "Front end", _pratt, "ast"),
    "scopes": Algorithm("Scopes and names", "Front end", _scopes, "typed-ast"),
    "reaching": Algorithm("Reaching definitions", "Dataflow", _reaching, reads_ir=True),
    "available": Algorithm("Available expressions", "Dataflow", _available, reads_ir=True),
    "liveness": Algorithm("Liveness", "Dataflow", _liveness),
    "dominators": Algorithm("Dominators", "Dataflow", _dominators),
    "post-dominators": Algorithm("Post-dominators", "Dataflow", _post_dominators),
    "mem2reg": Algorithm("Phi placement (mem2reg)", "Passes", _mem2reg, "mem2reg"),
    "sccp": Algorithm("Constants (sccp)", "Passes", _sccp, "sccp"),
    "gvn": Algorithm("Value numbering (gvn)", "Passes", _gvn, "gvn"),
    "inline": Algorithm("Call graph (inline)", "Passes", _inline, "inline"),
}


def algorithm_of(ctx: ViewContext) -> str:
    """The chosen one if it applies to the stage, else the stage's own, else liveness."""
    fitting = [name for name, each in ALGORITHMS.items() if each.applies(ctx.stage, ctx.manifest)]
    # Released links choose liveness by a key of its own.
    chosen = ctx.state.get("steps.algorithm") or "liveness" * bool(ctx.state.get("steps.liveness"))
    own = (name for name in fitting if ALGORITHMS[name].stage)
    return chosen if chosen in fitting else next(own, "liveness")


def stage_for(ctx: ViewContext, name: str) -> Stage | None:
    """Where to go for an algorithm: nowhere if it applies here, else to where it has most to do."""
    algorithm = ALGORITHMS[name]
    stages = [stage for stage in ctx.manifest.stages if algorithm.applies(stage, ctx.manifest)]
    if name == "reaching":  # later on the variables are gone
        return next(iter(stages), None)
    ranked = sorted(stages, key=lambda s: (s is not ctx.stage, ctx.function not in s.changed))
    return next(iter(ranked), None)


async def walk_on_show(ctx: ViewContext) -> Walk:
    name = algorithm_of(ctx)
    try:
        walk = await ALGORITHMS[name].walk(ctx)
    except (ForbiddenError, GoneError):
        # A released link showed liveness at these stages, and has kept nothing else.
        if name not in ("gvn", "inline") or ctx.state.get("steps.algorithm"):
            raise
        name, walk = "liveness", await _liveness(ctx)
    walk.algorithm = name
    walk.number = min(max(ctx.number("steps.step"), 0), len(walk.walkthrough) - 1)
    return walk


def _other_functions(ctx: ViewContext) -> Offers:
    return offers_to_show(f for f in ctx.own_first(ctx.stage.functions) if f != ctx.function)


async def _attachment(ctx: ViewContext, name: str, type_: type[_T], lack: str = "") -> _T:
    """`lack` completes a sentence about a function that has no such attachment."""
    key, function = ctx.stage.key, ctx.function
    trace = await ctx.service.explain(ctx.compiled, function, key)
    if found := trace.attachment(key, name, function, type_):
        return found
    if lack:
        raise NothingToShowError(f"`{demangle(function)}` {lack}.", _other_functions(ctx))
    offers = offers_to_show(other for other in ctx.stage.changed if other != function)
    raise NothingToShowError(f"`{key}` had nothing to do in `{demangle(function)}`.", offers)
