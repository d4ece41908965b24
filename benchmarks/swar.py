"""Vector addition with and without SWAR, natively on x86-64: `python -m benchmarks.swar`.

The program is examples/swar-benchmark.ll, at three lane widths.
"""

from typing import NamedTuple

import compiler
from app.resources import EXAMPLES
from benchmarks.tables import print_header, print_row
from benchmarks.timing import Stopwatch
from compiler.ir.arith import signed
from compiler.support.options import Options, RunOptions
from compiler.tools.lanes.code_size import instruction_count

ITERATIONS = 7_812_500
TARGET_SPEED_UPS = {1: 125, 2: 50, 4: 25}


class Figures(NamedTuple):
    seconds: float
    compile_seconds: float
    code_bytes: int
    instructions: int  # of @add


def benchmark_source(width: int, iterations: int) -> str:
    text = (EXAMPLES / "swar-benchmark.ll").read_text().replace(str(ITERATIONS), str(iterations))
    return text.replace("128 x i1>", f"{128 // width} x i{width}>").replace("(i1 ", f"(i{width} ")


def expected_output(width: int, iterations: int) -> str:
    """The counter runs 0, -1, -2, …; the program prints the sum of its result's four i32s."""
    lane = -(iterations * (iterations - 1) // 2) % (1 << width)
    part = sum(lane << bit for bit in range(0, 32, width))
    return f"{signed(4 * part % (1 << 32), 32)}\n"


def measure(width: int, no_swar: bool) -> Figures:
    source, options = benchmark_source(width, ITERATIONS), Options(target="x86_64", no_swar=no_swar)
    compile_seconds = []
    for _ in range(3):
        watch = Stopwatch()
        compilation = compiler.compile(source, options, trace=False).check()
        compile_seconds.append(watch.seconds)
    runs = [compilation.run(b"", RunOptions(engine="native")) for _ in range(2)]
    if any(run.stdout != expected_output(width, ITERATIONS) or not run.seconds for run in runs):
        raise SystemExit(f"i{width} did not run natively to the right result: {runs[0]}")
    assert compilation.code
    return Figures(
        min(run.seconds or 0 for run in runs),
        min(compile_seconds),
        compilation.code.sections["text"].size,
        instruction_count(compilation.code, "add"),
    )


def main() -> None:
    measured = ("Compile, ms", "Code, bytes", "`@add`, instructions")
    print_header("Type", "Run, ms", "Speed-up", "Target", *measured)
    for width, target in TARGET_SPEED_UPS.items():
        ours, llvms = measure(width, no_swar=False), measure(width, no_swar=True)
        print_row(
            f"`<{128 // width} x i{width}>`",
            f"{ours.seconds * 1e3:,.1f} / {llvms.seconds * 1e3:,.0f}",
            f"{llvms.seconds / ours.seconds:.0f}×",
            f"{target}×",
            f"{ours.compile_seconds * 1e3:,.0f} / {llvms.compile_seconds * 1e3:,.0f}",
            f"{ours.code_bytes:,} / {llvms.code_bytes:,}",
            f"{ours.instructions:,} / {llvms.instructions:,}",
        )
    print("\nEach pair is with SWAR / with `--no-swar`.")


if __name__ == "__main__":
    main()
