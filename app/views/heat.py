"""How often each block, row and source line ran.

The simulator counts machine instructions. To count an earlier stage, that stage is itself taken
through the back end, without the stages that merge or copy blocks, and run.
"""

from collections import Counter, defaultdict
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace
from starlette.responses import Response

import compiler
from app.errors import ForbiddenError, GoneError
from app.service.jobs import job
from app.service.subject import Subject
from app.views.compare import compared_stage
from app.views.names import TARGET_NAMES
from app.views.registry import chosen_tab, part
from app.views.running import StageRun, has_main, stage_run
from app.views.scene import Scene, read_listing
from app.web.parts import json_response
from compiler.backend import OPTIONAL_STAGES
from compiler.execute.result import Profile, RunResult
from compiler.options import Target
from compiler.trace.manifest import Stage
from compiler.trace.rows import Listing

Counts = dict[int, int]  # by a row's or a block's id, or by source line


class Heat(Struct):
    lines: Counts = {}
    rows: dict[str, Counts] = {}  # "" for the compilation's own ids, else by target


class Counting(Struct, frozen=True):
    run: StageRun
    counted: str  # the run's own stage, or one of the back end's


@job("block-counts", runs=1)
def count_blocks(subject: Subject, wanted: Counting) -> dict[str, Counts]:
    run, options = wanted.run, subject.options
    if subject.trace.manifest.stage(run.stage).portable:
        options = replace(options, target="riscv64")  # LLVM would rearrange the blocks
    compilation = compiler.resume(
        subject.trace, run.stage, options, limits=subject.limits, skip=run.skip
    )
    profile = compilation.run(run.stdin.encode(), run.options).profile or Profile()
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
    # A block that the back end kept under its own id needs no vote.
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


async def block_counts(scene: Scene, stage: Stage | None = None) -> Counts | None:
    """For the chosen function at a stage. None before a run, or if it cannot be counted."""
    stage, manifest = stage or scene.stage, scene.manifest
    listing = read_listing(scene.trace, stage, scene.function)
    if not _has_run(scene) or listing is None or stage.form in ("tokens", "tree"):
        return None
    if stage.form == "asm":
        return _carry_back(listing, listing, await _executed(scene, manifest.options.target))
    if manifest.lane != "own" or (stage.form, manifest.options.target) == ("machine", "x86_64"):
        return None
    if (await _simulation(scene, manifest.options.target)).outcome == "limit":
        return None  # a second run would wait as long, and be stopped somewhere else
    return (await scene.job(count_blocks, _counting(scene, stage))).get(scene.function, {})


def _counting(scene: Scene, stage: Stage) -> Counting:
    """Stages that changed nothing share the run of the last one that did."""
    so_far = scene.manifest.stages[: scene.manifest.stages.index(stage) + 1]
    start = [s for s in so_far if s.form == "ir" and s.changed][-1]
    counted = [s for s in so_far if s.changed][-1]
    done = {s.key for s in so_far[: so_far.index(counted) + 1]}
    skip = tuple(key for key in OPTIONAL_STAGES if key not in done)
    return Counting(replace(stage_run(scene, start), skip=skip), counted.key)


@part("heat")
async def heat(scene: Scene) -> Response:
    if not _has_run(scene):
        return json_response(Heat())
    found = Heat((await run_profile(scene, scene.manifest.options.target)).lines)
    with suppress(ForbiddenError, GoneError):  # a room or an old link may hold only the run
        found.rows = await _row_counts(scene)
    return json_response(found)


async def _row_counts(scene: Scene) -> dict[str, Counts]:
    own = scene.manifest.options.target
    if chosen_tab(scene).name == "assembly":
        return {"" if t == own else t: await _executed(scene, t) for t in TARGET_NAMES}
    stage = _listed_stage(scene)
    if stage and stage.form == "asm":
        return {"": await _executed(scene, own)}
    if stage and (counts := await block_counts(scene, stage)):
        blocks = scene.listing(stage).blocks
        return {"": {row.id: counts.get(b.id, 0) for b in blocks for row in b.rows}}
    return {}


def _listed_stage(scene: Scene) -> Stage | None:
    """Whose rows the open tab lists. A row keeps its id when it moves, but not its count."""
    match chosen_tab(scene).name:
        case "diff":
            return scene.stage
        case "compare" if "a" in scene.state:
            return compared_stage(scene)
        case "registers":
            return next((s for s in scene.manifest.stages if s.key == "phi-elim"), None)
    return None


def _has_run(scene: Scene) -> bool:
    return bool(scene.attempt) and scene.compiled.ok and has_main(scene.manifest)


async def run_profile(scene: Scene, target: Target) -> Profile:
    return (await _simulation(scene, target)).profile or Profile()


async def _simulation(scene: Scene, target: Target) -> RunResult:
    run = scene.run_request
    other = None if target == scene.manifest.options.target else target
    simulated = replace(run, options=replace(run.options, engine="sim"), attempt="", target=other)
    return await scene.run(simulated)


async def _executed(scene: Scene, target: Target) -> Counts:
    share = (await run_profile(scene, target)).functions.get(scene.function)
    return share.rows if share else {}
