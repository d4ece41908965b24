"""The Lanes tab: one vector instruction's word sequence, bit by bit, on operands of your choice."""

import re
from typing import NamedTuple

from app.rendering.context import NothingToShowError, ViewContext, offers_to_show, read_listing
from app.rendering.names import demangle
from app.rendering.registry import TemplateData, part, tab
from app.rendering.summaries import summary
from app.service.subject import last_portable_stage
from app.tabs.lanes.jobs import Chosen, StepsRequest, find_steps, measure_cost
from compiler.tools.lanes.steps import LaneSteps, Step, Vector
from compiler.trace.chunks import unpack
from compiler.trace.manifest import Stage
from compiler.trace.rows import Listing, Row

_VECTOR = re.compile(r"<\d+ x (i\d+|float|double)>")
_MENTIONS_VECTORS = re.compile(r"Simd|<\s*\d+\s+x\s")
_ONLY_CARRIES = re.compile(
    r"= (load|phi|alloca|getelementptr|\w+value|select i1|call(?!.*@llvm\.))"
)
_OPERAND_KEYS = [f"lanes.{name}" for name in "abcde"]
_MOVES = ("insertelement", "extractelement", "shufflevector", "bitcast")
_READINGS = {"unsigned": "Unsigned", "signed": "Signed"}
_SIGNED_OPERATION = re.compile(
    r"= (sext|sdiv|srem|ashr|icmp s)|@llvm\.(vector\.reduce\.)?(sm(in|ax)|s(add|sub)|abs)"
)
_SIGNED_TYPE = re.compile(r" : (Simd<)?i\d")  # in a row of the typed tree
_NAME = re.compile(r"%[\w.$-]+")
_ESTIMATE = re.compile(r"(;[^;]* would take|:) about \d+.*")  # the pass's own, in its remark


class Group(NamedTuple):
    """The bits of one lane, or of the padding above the lanes."""

    bits: str
    value: int
    is_padding: bool


def _has_vectors(ctx: ViewContext) -> bool:
    found = next((s for s in ctx.manifest.stages if s.name == "swar-find"), None)
    return found is not None and (bool(found.remarks) or _had_vectors(ctx))


def _had_vectors(ctx: ViewContext) -> bool:
    """Whether the program computed with vectors before it was optimised."""
    if not _MENTIONS_VECTORS.search(ctx.compiled.request.source):  # most need not be read
        return False
    first = next(stage for stage in ctx.manifest.stages if stage.form == "ir")
    return any(_computes_with_vectors(ctx.trace, chunk) for chunk in first.functions.values())


@summary
def _computes_with_vectors(chunk: bytes) -> bool:
    return any(map(_is_vector_operation, unpack(chunk, Listing).rows()))


def _is_vector_operation(row: Row) -> bool:
    return bool(row.defs and _VECTOR.search(row.text) and not _ONLY_CARRIES.search(row.text))


@tab("lanes", "Lanes", order=60, group="Assembly", ignores_stage=lambda _: True, when=_has_vectors)
async def lanes(ctx: ViewContext) -> TemplateData:
    rows = _instructions(ctx)
    row = _chosen(ctx, rows)
    # Operands hold for the operation that they were typed for, whatever its values are called now.
    operation = f"{ctx.function}{_NAME.sub('', row.text)}"
    is_same = ctx.state.get("lanes.for", operation) == operation
    typed = [ctx.state.get(key, "") if is_same else "" for key in _OPERAND_KEYS]
    chosen = Chosen(ctx.function, row.id)
    request = StepsRequest(chosen, typed, ctx.number("lanes.seed"), ctx.number("lanes.word"))
    answer = await ctx.job(find_steps, request)
    guess = "signed" if _looks_signed(ctx, row, typed) else "unsigned"
    reading = ctx.choice("lanes.reading", _READINGS, guess) if is_same else guess
    return {
        "rows": rows,
        "row": row,
        "shown": answer.steps,
        "problem": answer.problem,
        "keys": _OPERAND_KEYS,
        "typed": dict(zip(_OPERAND_KEYS, typed, strict=True)),
        "operation": operation,
        "readings": _READINGS,
        "reading": reading,
        "spell": _signed if reading == "signed" else _unsigned,
        "remarks": [_ESTIMATE.sub("", r) for r in answer.steps.remarks] if answer.steps else [],
        "cleared": dict.fromkeys(_OPERAND_KEYS),
        "table": _table(answer.steps) if answer.steps else [],
        # Measuring takes a moment, so the page fetches it by itself.
        "cost": None if ctx.live else await ctx.job(measure_cost, chosen),
    }


@part("lanes-cost")
async def cost(ctx: ViewContext) -> TemplateData:
    chosen = Chosen(ctx.function, ctx.number("lanes.row"))
    return {"cost": await ctx.job(measure_cost, chosen)}


def _vector_rows(ctx: ViewContext, stage: Stage, function: str) -> list[Row]:
    listing = read_listing(ctx.trace, stage, function)
    return [*filter(_is_vector_operation, listing.rows())] if listing else []


def _instructions(ctx: ViewContext) -> list[Row]:
    """The function's vector instructions, as the SWAR stages receive them."""
    key = last_portable_stage(ctx.manifest)
    if key is None:
        raise NothingToShowError("This compilation did not go through the SWAR stages.")
    stage = ctx.manifest.stage(key)
    if rows := _vector_rows(ctx, stage, ctx.function):
        return rows
    marked = dict.fromkeys(remark.function for remark in ctx.trace.remarks("swar-find"))
    others = [function for function in marked if _vector_rows(ctx, stage, function)]
    where = f"`{demangle(ctx.function)}`" if others else "This program"
    message = f"{where} has no instruction that computes with vectors after optimisation."
    offers, options = offers_to_show(others), ctx.manifest.options
    if (options.opt or options.passes) and _had_vectors(ctx):
        message += " An operation on constants is worked out while compiling, but not at -O0."
        offers["Compile at -O0"] = {"opt": "0", "passes": ""}
    raise NothingToShowError(message, offers)


def _chosen(ctx: ViewContext, rows: list[Row]) -> Row:
    """The one picked here, else the one selected elsewhere, else the first that does arithmetic."""
    wanted = ctx.number("lanes.row", -1)
    candidates = (
        *(row for row in rows if row.id == wanted),
        *filter(ctx.selection.covers, rows),
        *(row for row in rows if row.opcode not in _MOVES),
        *rows,
    )
    return candidates[0]


def _looks_signed(ctx: ViewContext, row: Row, typed: list[str]) -> bool:
    """IR integers have no sign, so guess it from the operation, operands or source type."""
    if _SIGNED_OPERATION.search(row.text) or any("-" in text or "−" in text for text in typed):
        return True
    tree = next((stage for stage in ctx.manifest.stages if stage.name == "typed-ast"), None)
    for function in dict.fromkeys([ctx.function, *(name for name, _ in row.origins)]):
        listing = tree and read_listing(ctx.trace, tree, function)
        for node in listing.rows() if listing else ():
            if node.span == row.span and _SIGNED_TYPE.search(node.text):
                return "zext" not in row.text
    return False


def _unsigned(vector: Vector) -> str:
    return " ".join(map(str, vector.lanes))


def _signed(vector: Vector) -> str:
    """A lane of one bit is a truth value, and stays 0 or 1."""
    bits = int(vector.type.rstrip(">").rpartition("i")[2])
    half = 1 << bits - 1 if bits > 1 else 2
    return " ".join(str(lane - 2 * half if lane >= half else lane) for lane in vector.lanes)


def _table(shown: LaneSteps) -> list[tuple[Step, list[Group]]]:
    """Bits that are zero in every step, above the lanes of a short vector, are left out."""
    used = max(max(int(step.value, 16).bit_length(), step.lane_bits) for step in shown.steps)
    return [(step, _groups(step, min(used, step.bits))) for step in shown.steps]


def _groups(step: Step, bits: int) -> list[Group]:
    value, groups = int(step.value, 16), []
    for start in range(0, bits, step.width):
        size = min(step.width, bits - start)
        lane = value >> start & ((1 << size) - 1)
        is_padding = size < step.width or 0 < step.lane_bits <= start
        groups.append(Group(f"{lane:0{size}b}", lane, is_padding))
    return groups[::-1]
