"""The Lanes tab: one vector instruction's word sequence, bit by bit, on operands of your choice."""

import re
from typing import NamedTuple

from app.service.subject import last_portable_stage
from app.views.lane_jobs import Chosen, StepsRequest, find_steps, measure_cost
from app.views.names import demangle
from app.views.registry import Context, part, tab
from app.views.scene import NothingToShowError, Scene, offers_to_show, read_listing
from compiler.swar.steps import LaneSteps, Step
from compiler.trace.manifest import Stage
from compiler.trace.rows import Row

_VECTOR = re.compile(r"<\d+ x i\d+>")
_ONLY_CARRIES = re.compile(
    r"= (load|phi|alloca|getelementptr|\w+value|select i1|call(?!.*@llvm\.))"
)
_OPERAND_KEYS = [f"lanes.{name}" for name in "abcde"]
_MOVES = ("insertelement", "extractelement", "shufflevector", "bitcast")


class Group(NamedTuple):
    """The bits of one lane, or of the padding above the lanes."""

    bits: str
    value: int
    is_padding: bool


def _has_vectors(scene: Scene) -> bool:
    return any(s.name == "swar-find" and s.remarks for s in scene.manifest.stages)


@tab("lanes", "Lanes", order=60, when=_has_vectors)
async def lanes(scene: Scene) -> Context:
    rows = _instructions(scene)
    row = _chosen(scene, rows)
    typed = [scene.state.get(key, "") for key in _OPERAND_KEYS]
    chosen = Chosen(scene.function, row.id)
    request = StepsRequest(chosen, typed, scene.number("lanes.seed"), scene.number("lanes.word"))
    answer = await scene.job(find_steps, request)
    return {
        "rows": rows,
        "row": row,
        "shown": answer.steps,
        "problem": answer.problem,
        "keys": _OPERAND_KEYS,
        "cleared": dict.fromkeys(_OPERAND_KEYS),
        "table": _table(answer.steps) if answer.steps else [],
        # Measuring takes a moment, so the page fetches it by itself.
        "cost": None if scene.live else await scene.job(measure_cost, chosen),
    }


@part("lanes-cost")
async def cost(scene: Scene) -> Context:
    chosen = Chosen(scene.function, scene.number("lanes.row"))
    return {"cost": await scene.job(measure_cost, chosen)}


def _vector_rows(scene: Scene, stage: Stage, function: str) -> list[Row]:
    listing = read_listing(scene.trace, stage, function)
    rows = listing.rows() if listing else []
    return [
        r for r in rows if r.defs and _VECTOR.search(r.text) and not _ONLY_CARRIES.search(r.text)
    ]


def _instructions(scene: Scene) -> list[Row]:
    """The function's vector instructions, as the SWAR stages receive them."""
    key = last_portable_stage(scene.manifest)
    if key is None:
        raise NothingToShowError("This compilation did not go through the SWAR stages.")
    stage = scene.manifest.stage(key)
    if rows := _vector_rows(scene, stage, scene.function):
        return rows
    marked = dict.fromkeys(remark.function for remark in scene.trace.remarks("swar-find"))
    others = [function for function in marked if _vector_rows(scene, stage, function)]
    where = f"`{demangle(scene.function)}`" if others else "This program"
    raise NothingToShowError(
        f"{where} has no instruction that computes with vectors after optimisation.",
        offers_to_show(others),
    )


def _chosen(scene: Scene, rows: list[Row]) -> Row:
    """The one picked here, else the one selected elsewhere, else the first that does arithmetic."""
    wanted = scene.number("lanes.row", -1)
    candidates = (
        *(row for row in rows if row.id == wanted),
        *filter(scene.selection.covers, rows),
        *(row for row in rows if row.opcode not in _MOVES),
        *rows,
    )
    return candidates[0]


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
