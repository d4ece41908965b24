"""Which views an export holds, and how they are divided into parts that are drawn one by one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from app.rendering.inlined import hosts
from app.rendering.names import find_function
from compiler.tools.prove import changed_pairs
from compiler.tools.prove.verdicts import Proof
from compiler.trace.manifest import Manifest, Trace

_PART_BYTES = 60_000  # of packed listings: a few seconds' drawing, far below a job's time limit
_UNCHANGED_SHARE = 8  # an unchanged function needs no new graphs, so it costs this much less


class Cell(NamedTuple):
    """One function after one stage."""

    function: str
    position: int


class Plan(NamedTuple):
    cells: dict[str, list[Cell]]  # for each chosen function, what each stage shows of it
    parts: list[list[Cell]]


def plan_export(trace: Trace, functions: Sequence[str]) -> Plan:
    """No `functions` means all the user's. As on the page, one that is inlined away is followed."""
    known = trace.manifest.functions
    functions = [find_function(name, known, trace.manifest.library) for name in functions]
    cells = {
        name: [Cell(host, position) for position, host in enumerate(hosts(trace, name))]
        for name in functions or trace.manifest.own_functions or known
    }
    parts: list[list[Cell]] = []
    room = 0
    for cell in sorted({cell for row in cells.values() for cell in row}):
        if room <= 0:
            parts.append([])
            room = _PART_BYTES
        parts[-1].append(cell)
        room -= _cost(trace, cell)
    return Plan(cells, parts)


def changes_in(trace: Trace, cells: Iterable[Cell]) -> list[tuple[str, str]]:
    """Those of these cells that the prover has a verdict on, as a stage's key and a function."""
    wanted = {(trace.manifest.stages[cell.position].key, cell.function) for cell in cells}
    return [change for change in changed_pairs(trace) if change in wanted]


def proofs_by_cell(manifest: Manifest, proofs: Iterable[Proof]) -> dict[Cell, Proof]:
    positions = {stage.key: position for position, stage in enumerate(manifest.stages)}
    return {Cell(proof.function, positions[proof.stage]): proof for proof in proofs}


def _cost(trace: Trace, cell: Cell) -> int:
    stage = trace.manifest.stages[cell.position]
    chunk = stage.functions.get(cell.function)
    size = len(trace.chunks[chunk]) if chunk else 0
    return size if cell.function in stage.changed else size // _UNCHANGED_SHARE
