"""The Assembly tab: the function's final code for two targets, side by side."""

from msgspec.structs import replace

from app.rendering.context import NothingToShowError, ViewContext, read_listing
from app.rendering.markup import lines_of, syntax_of
from app.rendering.names import demangle
from app.rendering.registry import TemplateData, part, tab
from app.rendering.sheets import Notes, listing_sheet
from app.rendering.source import lines_between, source_to_interleave
from app.rendering.stages import code_stage
from app.service.subject import shares_ir
from compiler.frontend.languages import is_assembly
from compiler.support.options import TargetName
from compiler.trace.manifest import Stage, Trace


@tab(
    "assembly", "Assembly", order=30, ignores_stage=lambda _: True, when=lambda ctx: not ctx.is_log
)
async def assembly(ctx: ViewContext) -> TemplateData:
    _, stage = await _final_stage(ctx, ctx.manifest.options.target)
    if ctx.function not in stage.functions:
        raise ctx.missing(stage)
    columns = {}
    for target in ctx.targets:
        # Other targets are compiled on demand, so the page fetches them by itself.
        later = ctx.live and target != ctx.manifest.options.target
        columns[target] = None if later else await _column(ctx, target)
    return {
        "columns": columns,
        "by_span": not all(shares_ir(ctx.manifest, target) for target in columns),
        "has_source": not is_assembly(ctx.manifest.language),
    }


@part("assembly-column")
async def column(ctx: ViewContext) -> TemplateData:
    return {"column": await _column(ctx, ctx.choice("column", ctx.targets))}


@part("assembly-lines", template="rendering/lines.html")
async def more_lines(ctx: ViewContext) -> TemplateData:
    return await _column(ctx, ctx.choice("column", ctx.targets))


async def _final_stage(ctx: ViewContext, target: TargetName) -> tuple[Trace, Stage]:
    if ctx.is_log:
        raise NothingToShowError("A log has no assembly. Diff and CFG show its machine IR, if any.")
    trace = await ctx.service.for_target(ctx.compiled, target)
    manifest = trace.manifest
    if stage := code_stage(manifest, ctx.function):
        return trace, stage
    errors = [d.message for d in manifest.diagnostics if d.severity == "error"]
    if manifest.failure:
        errors.insert(0, f"`{manifest.failure.stage}` failed: {manifest.failure.message}")
    raise NothingToShowError(f"There is no {ctx.targets[target]} code: {'; '.join(errors[:1])}")


async def _column(ctx: ViewContext, target: TargetName) -> TemplateData:
    trace, stage = await _final_stage(ctx, target)
    listing = read_listing(trace, stage, ctx.function)
    if listing is None:
        name = demangle(ctx.function)
        raise NothingToShowError(f"`{name}` has no code of its own on {ctx.targets[target]}.")
    lines = lines_of(listing)
    if target != ctx.manifest.options.target and not shares_ir(ctx.manifest, target):
        lines = [replace(row, origins=()) for row in lines]  # they are ids of other IR than ours
    syntax = syntax_of("asm", trace.manifest.options)
    notes = Notes(above=lines_between(lines, source_to_interleave(ctx.compiled, ctx.state)))
    return {
        "syntax": syntax,
        "sheet": listing_sheet(ctx, "assembly-lines", lines, syntax, notes, column=target),
        "target": target,
        "name": ctx.targets[target],
        "size": sum(bool(row.opcode) and not row.text.startswith(".") for row in listing.rows()),
    }
