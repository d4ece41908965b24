"""How fast the simulator counts, beside tools/rvcost.py on the same executables in the same run.

    python -m benchmarks.simulator

Times are CPU seconds for a whole run, ours with its child process and its per-row profile. The
two must also agree on every count.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import TypeVar

from benchmarks.corpus import llvm_costs, programs, rvcost
from benchmarks.tables import print_header, print_row
from benchmarks.timing import processor_seconds
from compiler.compilation import compile
from compiler.support.options import Options

_T = TypeVar("_T")

PROGRAM_COUNT = 5  # the longest-running
REPEATS = 5


def timed(work: Callable[[], _T]) -> tuple[float, _T]:
    """The best of the repeats."""
    times = []
    for _ in range(REPEATS):
        before = processor_seconds()
        result = work()
        times.append(processor_seconds() - before)
    return min(times), result


def rate(instructions: int, seconds: float) -> int:
    return round(instructions / seconds / 1e6)


def main() -> None:
    by_length = sorted(llvm_costs(), key=lambda name: llvm_costs()[name].instructions)
    print_header(
        "Program", "Instructions", "`sim`, M/s", "rvcost.py, M/s", "Ratio", "x86-64 `sim`, M/s"
    )
    ratios = []
    for name in by_length[-PROGRAM_COUNT:]:
        _, source, stdin, _ = programs()[name]
        riscv = compile(source, trace=False).check()
        x86 = compile(source, Options(target="x86_64"), trace=False).check()
        with tempfile.NamedTemporaryFile() as file:
            file.write(riscv.executable().elf)
            file.flush()
            their_seconds, theirs = timed(partial(rvcost().run, file.name, stdin))
        seconds, ours = timed(partial(riscv.run, stdin))
        assert (ours.instructions, ours.cycles) == (theirs.instructions, theirs.cycles), name
        x86_seconds, on_x86 = timed(partial(x86.run, stdin))
        ratios.append(their_seconds / seconds)
        print_row(
            name,
            f"{theirs.instructions:,}",
            rate(theirs.instructions, seconds),
            rate(theirs.instructions, their_seconds),
            f"{ratios[-1]:.2f}",
            rate(on_x86.instructions or 0, x86_seconds),
        )
    print_row("Geometric mean", "", "", "", f"**{geometric_mean(ratios):.2f}**", "")


if __name__ == "__main__":
    main()
