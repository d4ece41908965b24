"""How fast the simulator counts, beside tools/rvcost.py on the same executables in the same run.

    python -m benchmarks.simulator

Times are CPU seconds for a whole run, ours with its child process and its per-row profile. The
two must also agree on every count.
"""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import TypeVar

from benchmarks.code_quality import PROGRAMS, llvm_costs, rvcost
from compiler.compilation import compile
from compiler.options import Options

_T = TypeVar("_T")

PROGRAM_COUNT = 5  # the longest-running
REPEATS = 2


def timed(work: Callable[[], _T]) -> tuple[float, _T]:
    """The best of the repeats."""
    times = []
    for _ in range(REPEATS):
        before = sum(os.times()[:4])
        result = work()
        times.append(sum(os.times()[:4]) - before)
    return min(times), result


def main() -> None:
    lengths = {name: cost.instructions for name, cost in llvm_costs().items()}
    names = sorted(lengths, key=lengths.__getitem__)
    print("| Program | Instructions | `sim`, M/s | rvcost.py, M/s | Ratio | x86-64 `sim`, M/s |")
    print("|---|--:|--:|--:|--:|--:|")
    ratios = []
    for name in names[-PROGRAM_COUNT:]:
        source, stdin = ((PROGRAMS / name).with_suffix(end).read_bytes() for end in (".rx", ".in"))
        riscv = compile(source, trace=False).check()
        x86 = compile(source, Options(target="x86_64"), trace=False).check()
        with tempfile.NamedTemporaryFile() as file:
            file.write(riscv.executable().elf)
            file.flush()
            their_seconds, theirs = timed(partial(rvcost().run, file.name, stdin))
        seconds, ours = timed(partial(riscv.run, stdin))
        assert (ours.instructions, ours.cycles) == (theirs.instructions, theirs.cycles), name
        x86_seconds, on_x86 = timed(partial(x86.run, stdin))
        millions = theirs.instructions / 1e6
        ratios.append(their_seconds / seconds)
        print(
            f"| {name} | {theirs.instructions:,} | {millions / seconds:.0f} "
            f"| {millions / their_seconds:.0f} | {ratios[-1]:.2f} "
            f"| {(on_x86.instructions or 0) / 1e6 / x86_seconds:.0f} |"
        )
    print(f"| Geometric mean | | | | **{geometric_mean(ratios):.2f}** | |")


if __name__ == "__main__":
    main()
