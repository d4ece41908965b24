"""The Assembly tab: the function's final code for both targets, next to each other."""

from app.views.markup import lines_of
from app.views.names import TARGET_NAMES, demangle
from app.views.registry import Context, part, tab
from app.views.scene import NothingToShowError, Scene, read_listing
from app.views.sheets import Notes, listing_sheet
from compiler.options import Target
from compiler.trace.manifest import Manifest, Stage, Trace


@tab("assembly", "Assembly", order=30)
async def assembly(scene: Scene) -> Context:
    _, stage = await _final_stage(scene, scene.manifest.options.target)
    if scene.function not in stage.functions:
        raise scene.missing(stage)
    columns = {}
    for target in TARGET_NAMES:
        # The other target is compiled on demand, so the page fetches it by itself.
        later = scene.live and target != scene.manifest.options.target
        columns[target] = None if later else await _column(scene, target)
    return {"columns": columns}


@part("assembly-column")
async def column(scene: Scene) -> Context:
    return {"column": await _column(scene, scene.choice("column", TARGET_NAMES))}


@part("assembly-lines", template="lines")
async def more_lines(scene: Scene) -> Context:
    return await _column(scene, scene.choice("column", TARGET_NAMES))


def code_stage(manifest: Manifest, function: str) -> Stage | None:
    """`asm`, or for a function of the runtime the stage that lists those."""
    stages = [stage for stage in manifest.stages if stage.form == "asm"]
    having = [stage for stage in stages if function in stage.functions]
    return next(reversed(having or stages), None)


async def _final_stage(scene: Scene, target: Target) -> tuple[Trace, Stage]:
    trace = await scene.service.for_target(scene.compiled, target)
    manifest = trace.manifest
    if stage := code_stage(manifest, scene.function):
        return trace, stage
    errors = [d.message for d in manifest.diagnostics if d.severity == "error"]
    if manifest.failure:
        errors.insert(0, f"`{manifest.failure.stage}` failed: {manifest.failure.message}")
    raise NothingToShowError(f"There is no {TARGET_NAMES[target]} code: {'; '.join(errors[:1])}")


async def _column(scene: Scene, target: Target) -> Context:
    trace, stage = await _final_stage(scene, target)
    listing = read_listing(trace, stage, scene.function)
    if listing is None:
        name = demangle(scene.function)
        raise NothingToShowError(f"`{name}` has no code of its own on {TARGET_NAMES[target]}.")
    lines = lines_of(listing)
    return {
        "sheet": listing_sheet(scene, "assembly-lines", lines, target, Notes(), column=target),
        "target": target,
        "name": TARGET_NAMES[target],
        "size": sum(bool(row.opcode) and not row.text.startswith(".") for row in listing.rows()),
    }
