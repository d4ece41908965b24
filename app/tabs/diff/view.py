"""The Diff tab: a function before and after a stage, with the stage's remarks beside their rows."""

import re
from collections import defaultdict
from typing import Literal

from msgspec import Struct

from app.examples import example_showing
from app.rendering.align import Kind, Pair, align_by_id, changed_tokens
from app.rendering.context import ViewContext, comparable, decode_listing
from app.rendering.markup import lines_of, syntax_of, tokens
from app.rendering.names import demangle
from app.rendering.proofs import Change, change_on_show, prove_change
from app.rendering.recent import keep_recent
from app.rendering.registry import TemplateData, part, tab
from app.rendering.sheets import Notes, Sheet, diff_sheet, listing_sheet
from compiler.tools.explain import account_of
from compiler.tools.prove.verdicts import Proof
from compiler.trace.manifest import Remark, Stage, Trace
from compiler.trace.rows import Row

_MOST_GENERAL_REMARKS = 50


def pair_rows(trace: Trace, before: Stage | None, after: Stage, function: str) -> list[Pair]:
    old = before.functions.get(function) if before and comparable(before, after) else None
    new = after.functions.get(function)
    return _pair_chunks(trace.chunks[old] if old else None, trace.chunks[new] if new else None)


@keep_recent
def _pair_chunks(before: bytes | None, after: bytes | None) -> list[Pair]:
    old, new = (decode_listing(chunk) if chunk else None for chunk in (before, after))
    if new and before == after:
        return [Pair("same", row, row) for row in lines_of(new)]
    name = next((listing.name for listing in (old, new) if listing), "")
    return align_by_id(lines_of(old) if old else [], lines_of(new) if new else [], name)


class DiffSide(Struct):
    id: int
    text: str
    changed: list[tuple[int, int]]  # the changed tokens, as ranges of characters


class DiffLine(Struct):
    kind: Kind
    before: DiffSide | None
    after: DiffSide | None


def diff_lines(trace: Trace, key: str, function: str, against: str | None = None) -> list[DiffLine]:
    """The diff as plain data; against the previous stage by default."""
    stages = trace.manifest.stages
    after = trace.manifest.stage(key)
    earlier = stages[: stages.index(after)]
    before = trace.manifest.stage(against) if against else next(reversed(earlier), None)
    syntax = syntax_of(after.form, trace.manifest.options)

    def side(row: Row | None, marked: frozenset[int]) -> DiffSide | None:
        if row is None:
            return None
        ranges, end = [], 0
        for position, (_, text) in enumerate(tokens(row, syntax) if marked else ()):
            end += len(text)
            if position in marked:
                ranges.append((end - len(text), end))
        return DiffSide(row.id, row.text, ranges)

    lines = []
    for kind, old, new in pair_rows(trace, before, after, function):
        marks: tuple[frozenset[int], frozenset[int]] = (frozenset(), frozenset())
        if old and new and kind == "changed":
            marks = changed_tokens(old, new, syntax)
        lines.append(DiffLine(kind, side(old, marks[0]), side(new, marks[1])))
    return lines


@tab("diff", "Diff", order=10, counted_stage=lambda ctx: ctx.stage)
async def diff(ctx: ViewContext) -> TemplateData:
    return diff_with(ctx, await _known_proof(ctx))


def diff_with(ctx: ViewContext, proof: Proof | None) -> TemplateData:
    stage, previous = ctx.stage, ctx.previous
    sheet, general, outcome = _sheet(ctx, proof)
    name = f"`{demangle(ctx.function)}`"
    verdicts = {
        "changed": "",
        "alone": "",
        "removed": f"{name} was {ctx.absence(ctx.function)}.",
        "same": f"`{stage.key}` left {name} as it was."
        if ctx.against is previous
        else f"{name} is the same at both stages.",
    }
    example = example_showing(stage.name)
    return {
        "sheet": sheet,
        "general": general[:_MOST_GENERAL_REMARKS],
        "verdict": verdicts[outcome],
        "proof": proof,
        "awaits_proof": not proof and _proved_change(ctx),
        "others": ctx.own_first(stage.changed)
        if outcome == "same" and ctx.against is previous
        else [],
        "account": re.split(r"(?<=[.:]) (?=[A-Z])", account_of(stage, ctx.manifest), maxsplit=1),
        "example": example if example and example.name != ctx.state.get("example") else None,
        "comparable": comparable,
        "preamble": bool(ctx.trace.preamble(stage.key)),
        "preamble_changed": previous
        and previous.form == stage.form
        and previous.preamble != stage.preamble,
    }


@part("diff-lines", template="rendering/lines.html")
async def more_lines(ctx: ViewContext) -> TemplateData:
    return {"sheet": _sheet(ctx, await _known_proof(ctx))[0]}


@part("preamble", template="rendering/lines.html")
async def preamble(ctx: ViewContext) -> TemplateData:
    lines = ctx.trace.preamble(ctx.stage.key).splitlines()
    rows = [Row(-1, line) for line in lines]
    return {"sheet": listing_sheet(ctx, "preamble", rows, ctx.syntax(), Notes())}


def _proved_change(ctx: ViewContext) -> Change | None:
    """A verdict is on one stage's work, so a diff across several shows none."""
    return change_on_show(ctx) if ctx.against is ctx.previous else None


async def _known_proof(ctx: ViewContext) -> Proof | None:
    change = _proved_change(ctx)
    return await ctx.service.peek(ctx.compiled, prove_change, change) if change else None


def _sheet(
    ctx: ViewContext, proof: Proof | None
) -> tuple[Sheet, list[Remark], Literal["changed", "same", "removed", "alone"]]:
    """The lines, the remarks that belong to none of them, and how the two sides relate."""
    stage, against = ctx.stage, ctx.against
    pairs = pair_rows(ctx.trace, against, stage, ctx.function)
    if not pairs:
        raise ctx.missing(stage)
    notes, general = _notes(ctx, pairs, proof)
    alone = against is None or not comparable(against, stage)
    if alone or all(pair.kind == "same" for pair in pairs):
        rows = [pair.after for pair in pairs if pair.after]
        sheet = listing_sheet(ctx, "diff-lines", rows, ctx.syntax(), notes)
        return sheet, general, "alone" if alone else "same"
    sheet = diff_sheet(ctx, "diff-lines", pairs, (ctx.syntax(against), ctx.syntax()), notes)
    return sheet, general, "changed" if ctx.function in stage.functions else "removed"


def _notes(ctx: ViewContext, pairs: list[Pair], proof: Proof | None) -> tuple[Notes, list[Remark]]:
    stage = ctx.stage
    remarks = ctx.trace.remarks(stage.key, ctx.function)
    shown = {row.id for _, *rows in pairs for row in rows if row} if remarks else set()
    by_row, general = defaultdict(list), []
    for remark in remarks:
        if remark.id is not None and remark.id in shown:
            by_row[remark.id].append(remark)
        elif remark.message != stage.removed.get(ctx.function):
            general.append(remark)
    return Notes(dict(by_row), ctx.offending, proof.counterexample if proof else None), general
