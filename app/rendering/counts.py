"""How often each block, row and source line ran.

The simulator counts machine instructions. To count an earlier stage, that stage is itself taken
through the back end, without the stages that merge or copy blocks, and run.
"""

from collections import Counter, defaultdict

from msgspec import Struct
from msgspec.structs import replace

import compiler
from app.rendering.context import ViewContext, read_listing
from app.rendering.running import StageRun, has_main, runs_main, stage_run
from app.service.jobs import job
from app.service.subject import Subject
from compiler.execute.result import Profile, RunResult
from compiler.frontend.dump.modules import ir_stages, why_not_whole
from compiler.frontend.languages import is_portable
from compiler.frontend.llvm_ir.restore import uses_va_list
from compiler.pipeline import OPTIONAL_STAGES
from compiler.support.options import TargetName
from compiler.targets import DEFAULT_TARGET, TARGETS
from compiler.trace.manifest import Stage
from compiler.trace.rows import Listing

Counts = dict[int, int]  # by a row's or a block's id, or by source line


class Counting(Struct, frozen=True):
    run: StageRun
    counted: str  # the run's own stage, or one of the back end's
    # IR that was made for another target, with its `jmp_buf` say, may go wrong on our back end.
    # Then the counts hold only if the run ends with this status and output.
    ending: tuple[int, str] | None = None


@job("block-counts", runs=1)
def count_blocks(subject: Subject, wanted: Counting) -> dict[str, Counts]:
    run, options = wanted.run, subject.options
    portable = subject.trace.manifest.stage(run.stage).portable
    if portable and not TARGETS[options.target].own_back_end:
        if uses_va_list(subject.trace, run.stage):
            return {}
        options = replace(options, target=DEFAULT_TARGET)  # LLVM would rearrange the blocks
    compilation = compiler.resume(
        subject.trace, run.stage, options, limits=subject.limits, skip=run.skip
    )
    result = compilation.run(run.stdin.encode(), run.options)
    if wanted.ending not in (None, (result.exit_code, result.stdout)):
        return {}
    profile = result.profile or Profile()
    code = {listing.name: listing for listing in compilation.trace.listings("asm")}
    return {
        listing.name: _carry_back(listing, code[listing.name], profile.functions[listing.name].rows)
        for listing in compilation.trace.listings(wanted.counted)
        if listing.name in profile.functions and listing.name in code
    }


def _carry_back(earlier: Listing, code: Listing, executed: Counts) -> Counts:
    """Each block of `earlier` ran as often as most of the instructions made from its rows.

    A phi's copies run in other blocks, and an `alloca`'s address wherever it is needed.
    """
    home = {
        row.id: block.id
        for block in earlier.blocks
        for row in block.rows
        if row.opcode.lower() not in ("phi", "alloca")
    }
    votes: dict[int, Counter[int]] = defaultdict(Counter)
    for block in code.blocks:
        for row in block.rows:
            ids = [row.id, *(id_ for name, id_ in row.origins if name == code.name)]
            if (source := next((id_ for id_ in ids if id_ in home), None)) is not None:
                votes[home[source]][executed.get(row.id, 0)] += 1
    counts = {id_: max(tally, key=lambda n: (tally[n], n)) for id_, tally in votes.items()}
    # A block that the back end kept under its own id has its count already.
    kept = {block.id for block in earlier.blocks}
    counts |= {b.id: executed.get(b.rows[0].id, 0) for b in code.blocks if b.id in kept and b.rows}
    return _fill_gaps(earlier, counts)


def _fill_gaps(listing: Listing, counts: Counts) -> Counts:
    """A block that left no instruction, such as a lone jump, gets what flows into it."""
    preds = defaultdict(list)
    for block in listing.blocks:
        for edge in block.edges:
            preds[edge.target].append(block)
    for block in listing.blocks:
        if block.id not in counts:
            inflow = 0
            for pred in preds[block.id]:
                siblings = {edge.target for edge in pred.edges} - {block.id}
                inflow += max(0, counts.get(pred.id, 0) - sum(counts.get(s, 0) for s in siblings))
            counts[block.id] = inflow
    return counts


async def block_counts(ctx: ViewContext, stage: Stage | None = None) -> Counts | None:
    """For the chosen function at a stage. None before a run, or if it cannot be counted."""
    stage, manifest = stage or ctx.stage, ctx.manifest
    listing = read_listing(ctx.trace, stage, ctx.function)
    if not has_run(ctx) or listing is None or stage.form in ("tokens", "tree"):
        return None
    if stage.form == "asm":
        return _carry_back(listing, listing, await executed_rows(ctx, manifest.options.target))
    own_back_end = TARGETS[manifest.options.target].own_back_end
    if manifest.lane != "own" or (stage.form == "machine" and not own_back_end):
        return None
    shown = await _simulation(ctx, manifest.options.target)
    if shown.outcome == "limit":
        return None  # a second run would wait as long, and be stopped somewhere else
    counting = _counting(ctx, stage)
    if not own_back_end and not is_portable(manifest.language):
        counting = replace(counting, ending=(shown.exit_code, shown.stdout))
    by_function = await ctx.job(count_blocks, counting)
    return by_function.get(ctx.function, {}) if by_function else None


def _counting(ctx: ViewContext, stage: Stage) -> Counting:
    """Stages that changed nothing share the run of the last one that did."""
    so_far = ctx.manifest.stages[: ctx.manifest.stages.index(stage) + 1]
    start = [s for s in so_far if s.form == "ir" and s.changed][-1]
    counted = [s for s in so_far if s.changed][-1]
    done = {s.key for s in so_far[: so_far.index(counted) + 1]}
    skip = tuple(key for key in OPTIONAL_STAGES if key not in done)
    return Counting(replace(stage_run(ctx, start), skip=skip), counted.key)


def has_run(ctx: ViewContext) -> bool:
    from_main = has_main(ctx.manifest) and runs_main(ctx)
    return bool(ctx.attempt) and ctx.compiled.ok and from_main and _can_run(ctx)


def _can_run(ctx: ViewContext) -> bool:
    if ctx.is_log:
        return not why_not_whole(ir_stages(ctx.manifest)[-1:])
    return "sim" not in ctx.manifest.refusals


async def run_profile(ctx: ViewContext, target: TargetName) -> Profile:
    return (await _simulation(ctx, target)).profile or Profile()


async def _simulation(ctx: ViewContext, target: TargetName) -> RunResult:
    run = ctx.run_request
    other = None if target == ctx.manifest.options.target else target
    simulated = replace(run, options=replace(run.options, engine="sim"), attempt="", target=other)
    return await ctx.run(simulated)


async def executed_rows(ctx: ViewContext, target: TargetName) -> Counts:
    share = (await run_profile(ctx, target)).functions.get(ctx.function)
    return share.rows if share else {}
