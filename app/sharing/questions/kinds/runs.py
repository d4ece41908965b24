"""Questions about a run: what it prints, and which strings a collection frees."""

from collections import deque

from msgspec import Struct

from app.rendering.context import NothingToShowError, ViewContext
from app.rendering.graphs.shapes import shorten
from app.rendering.registry import TABS
from app.rendering.running import has_main, require_program
from app.service.jobs import job
from app.service.subject import Subject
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
from app.tabs.heap.jobs import Watch, run_watched
from compiler.execute.heap.report import Collection

_MOST_STRINGS = 6  # of each fate
_MOST_READ = 50_000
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


class _Asked(Struct, frozen=True):
    run: Watch
    collection: int


class _Fates(Struct):
    """Links keep it: add fields only with defaults."""

    line: int = 0  # at which the collection starts
    holders: dict[str, str | None] = {}  # by a string's label; None if it is garbage
    problem: str = ""


@job("string-fates", runs=1)
def string_fates(subject: Subject, asked: _Asked) -> _Fates:
    """Strings that look alike but differ in their fate are left out, so all must be read."""
    number = asked.collection
    report = run_watched(subject, asked.run, [number], _MOST_READ + 1).report
    if not report or not report.details:
        return _Fates(problem=f"This run has no collection {number:,}.")
    (found,) = report.details
    if max(len(found.live_strings), len(found.garbage_strings)) > _MOST_READ:
        return _Fates(problem=f"Collection {number:,} has over {_MOST_READ:,} strings: too many.")
    live, dead = (
        {quoted(s) + (f", line {s.line}" if s.line else ""): s.address for s in strings}
        for strings in (found.live_strings, found.garbage_strings)
    )
    roots = _holders(found)
    holders = {
        label: roots.get(live[label], "a root") if label in live else None
        for own, other in ((live, dead), (dead, live))
        for label in [label for label in own if label not in other][:_MOST_STRINGS]
    }
    problem = "" if holders else f"Collection {number:,} finds no strings to tell apart."
    return _Fates(found.sample.line, holders, problem)


@kind("garbage", "The strings that are garbage", _collection, tabs=("heap",), ignores_stage=True)
async def garbage(ctx: ViewContext, _: str) -> Question:
    request, number = ctx.run_request, max(1, ctx.number("collection", 1))
    watch = Watch(
        stdin=request.stdin,
        gc_stress=request.options.gc_stress,
        heap_limit=request.options.heap_limit,
        limits=request.limits,
    )
    fates = await ctx.job(string_fates, _Asked(watch, number))
    if fates.problem:
        raise NothingToShowError(fates.problem)

    def choice(index: int, label: str) -> Choice:
        if holder := fates.holders[label]:
            return Choice(str(index), label, False, f"the collector reaches it from {holder}")
        return Choice(str(index), label, True, "no root leads to it")

    labels = sorted(fates.holders, key=lambda label: (len(label), label))
    line = fates.line
    return Question(
        sentence=f"Which of these strings are garbage at collection {number:,}?",
        given=" ".join(filter(None, [f"It starts at line {line}." * bool(line), _input_of(ctx)])),
        choices=[choice(*each) for each in enumerate(labels)],
        moral="The roots are the pointers that may still be used. What none leads to is garbage.",
        figure="source",
        here=line,
    )
