"""The heap's size over a run, as fractions of a chart. Time is measured in bytes allocated."""

from dataclasses import dataclass
from itertools import pairwise

from compiler.execute.heap.report import HeapReport, Sample

_KIB = 1024


@dataclass(frozen=True)
class Mark:
    """A collection's place, and the strip of the chart that chooses it."""

    sample: Sample
    x: float
    start: float
    width: float


@dataclass(frozen=True)
class Chart:
    """Lines are SVG points in a unit square."""

    objects: str
    survivors: str
    pages: str
    marks: list[Mark]
    ceiling: int
    allocated: int


def byte_size(count: float) -> str:
    for unit in ("bytes", "KiB", "MiB"):
        if count < _KIB:
            return f"{count:.{0 if count >= 100 else 1}f}".removesuffix(".0") + f" {unit}"
        count /= _KIB
    return f"{count:.1f} GiB"


def heap_chart(report: HeapReport, chosen: Sample | None) -> Chart:
    by_number = {sample.number: sample for sample in [*report.samples, *filter(None, [chosen])]}
    samples = [by_number[number] for number in sorted(by_number)]
    most_used = max([report.used, 1, *(sample.before for sample in samples)])
    most_pages = max((sample.heap for sample in samples), default=0)
    # A few objects on one page would be a flat line under it.
    with_pages = most_pages <= 4 * most_used
    highest = max(most_used, most_pages * with_pages)
    step = 1 << max(0, highest.bit_length() - 3)
    ceiling = -(-highest // step) * step

    def x(allocated: int) -> float:
        return round(allocated / max(report.allocated, 1), 5)

    def line(points: list[tuple[int, int]]) -> str:
        return " ".join(f"{x(time)},{1 - size / ceiling:.4f}" for time, size in points)

    saw = [(s.allocated, size) for s in samples for size in (s.before, s.after)]
    floor = [(s.allocated, s.after) for s in samples]
    last_x = floor[-1][0] if floor else 0
    places = [x(sample.allocated) for sample in samples]
    borders = [0, *((a + b) / 2 for a, b in pairwise(places)), 1]
    return Chart(
        objects=line([(0, 0), *saw, (report.allocated, report.used), (report.allocated, 0)]),
        survivors=line([(0, 0), *floor, (last_x, 0)]),
        pages=line([(sample.allocated, sample.heap) for sample in samples if with_pages]),
        marks=[
            Mark(sample, places[i], round(borders[i], 5), round(borders[i + 1] - borders[i], 5))
            for i, sample in enumerate(samples)
        ],
        ceiling=ceiling,
        allocated=report.allocated,
    )
