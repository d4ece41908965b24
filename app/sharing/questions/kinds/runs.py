"""Questions about a run: what it prints, and which strings a collection frees."""

from collections import deque

from app.rendering.context import NothingToShowError, ViewContext
from app.rendering.graphs.shapes import shorten
from app.rendering.registry import TABS
from app.rendering.running import has_main, require_program
from app.sharing.questions.question import (
    LONGEST_ANSWER,
    WHOLE,
    Choice,
    Question,
    Subjects,
    kind,
    tidy_output,
)
from app.tabs.heap.graph import quoted
from app.tabs.heap.jobs import BATCH, Watch, watch_heap
from compiler.execute.heap.report import Collection, HeapObject

_MOST_STRINGS = 6  # of each fate
_LONGEST_INPUT = 200


def _input_of(ctx: ViewContext) -> str:
    stdin = " ↵ ".join(ctx.run_request.stdin.replace("`", "'").rstrip().splitlines())
    return f"Its input is `{shorten(stdin, _LONGEST_INPUT)}`." if stdin else ""


def _if_it_runs(ctx: ViewContext) -> Subjects:
    require_program(ctx)
    return WHOLE if has_main(ctx.manifest) else {}


@kind("prints", "What the program prints", _if_it_runs, tabs=("run", "debug"), ignores_stage=True)
async def prints(ctx: ViewContext, _: str) -> Question:
    result = await ctx.run(ctx.run_request)
    if result.outcome not in ("exit", "fault"):
        raise NothingToShowError(f"This run has no answer, since it was stopped: {result.message}")
    if len(tidy_output(result.stdout)) > LONGEST_ANSWER:
        raise NothingToShowError(
            f"This program prints more than {LONGEST_ANSWER} characters: too much to type."
        )
    ending = f"It ends with status {result.exit_code}."
    return Question(
        sentence="What does this program print?",
        given=_input_of(ctx),
        output=result.stdout,
        moral=ending if result.outcome == "exit" else f"Then it stops: {result.message}",
        figure="source",
    )


def _collection(ctx: ViewContext) -> Subjects:
    """The one that the Heap tab has open."""
    number = max(1, ctx.number("collection", 1))
    return {"": f"collection {number:,}"} if ctx.manifest.ok and TABS["heap"].when(ctx) else {}


def _holders(collection: Collection) -> dict[int, str]:
    """By an object's address: the root from which the collector can come to it."""
    objects = {found.address: found for found in collection.reachable}
    roots = [
        (root, f" in `{frame.function}`") for frame in collection.frames for root in frame.roots
    ]
    roots += [(root, "") for root in collection.other_roots]
    holders: dict[int, str] = {}
    queue = deque(
        (root.target, (f"`{root.name}`" if root.name else "a temporary") + owner)
        for root, owner in roots
    )
    while queue:
        address, holder = queue.popleft()
        if address is not None and address not in holders:
            holders[address] = holder
            fields = objects[address].fields if address in objects else []
            queue += [(pointer.target, holder) for pointer in fields]
    return holders


@kind("garbage", "The strings that are garbage", _collection, tabs=("heap",), ignores_stage=True)
async def garbage(ctx: ViewContext, _: str) -> Question:
    request, number = ctx.run_request, max(1, ctx.number("collection", 1))
    watch = Watch(
        stdin=request.stdin,
        gc_stress=request.options.gc_stress,
        heap_limit=request.options.heap_limit,
        limits=request.limits,
        batch=(number - 1) // BATCH,
    )
    report = (await ctx.job(watch_heap, watch)).report
    found = next((c for c in (report.details if report else ()) if c.sample.number == number), None)
    if found is None:
        raise NothingToShowError(f"This run has no collection {number:,}.")

    def by_label(strings: list[HeapObject]) -> dict[str, HeapObject]:
        return {quoted(s) + (f", line {s.line}" if s.line else ""): s for s in strings}

    live, dead, holders = (
        by_label(found.live_strings),
        by_label(found.garbage_strings),
        _holders(found),
    )
    # Two strings that look alike but differ in their fate cannot be asked about.
    labels = [
        label
        for own, other in ((live, dead), (dead, live))
        for label in [label for label in own if label not in other][:_MOST_STRINGS]
    ]
    if not labels:
        raise NothingToShowError(f"Collection {number:,} finds no strings to tell apart.")

    def choice(index: int, label: str) -> Choice:
        if label in dead:
            return Choice(str(index), label, True, "no root leads to it")
        holder = holders.get(live[label].address, "a root")
        return Choice(str(index), label, False, f"the collector reaches it from {holder}")

    labels.sort(key=lambda label: (len(label), label))
    line = found.sample.line
    return Question(
        sentence=f"Which of these strings are garbage at collection {number:,}?",
        given=" ".join(filter(None, [f"It starts at line {line}." * bool(line), _input_of(ctx)])),
        choices=[choice(*each) for each in enumerate(labels)],
        moral="The roots are the pointers that may still be used. What none leads to is garbage.",
        figure="source",
        here=line,
    )
