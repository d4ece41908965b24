"""How long the debugger takes to open a run, to step and to jump.

    python -m benchmarks.debugger

A step should take under 50 ms at the 95th percentile, and a jump in a run of ten million
instructions under 1 s. Times are the CPU time of this process and of the replayer together.
"""

import time
from random import Random
from statistics import quantiles

import psutil

from benchmarks.tables import milliseconds, print_header, print_row
from compiler.compilation import compile
from compiler.support.limits import MIB
from compiler.support.options import Options, TargetName
from compiler.tools.debug.debugger import Debugger
from compiler.tools.debug.states import Answer, Question, Step

# Recursion, a heap that is written all over, and output. The input is the number of elements.
SORT = """\
fn sort(cells: &mut Vec<i32>, low: usize, high: usize) {
    if high - low < 2 { return; }
    let pivot = cells[high - 1];
    let mut at = low;
    for i in low..high {
        let cell = cells[i];
        if cell <= pivot {
            cells[i] = cells[at];
            cells[at] = cell;
            at += 1;
        }
    }
    sort(cells, low, at - 1);
    sort(cells, at, high);
}
fn main() {
    let mut cells = Vec::new();
    let mut seed = 1;
    for _ in 0..getInt() {
        seed = seed * 75 % 65537;
        cells.push(seed);
    }
    let count = cells.len();
    sort(&mut cells, 0, count);
    for i in 0..count / 100 { printlnInt(cells[100 * i]); }
}
"""
RUNS: tuple[tuple[TargetName, str, int], ...] = (
    ("riscv64", "asm", 60_000),
    ("riscv32", "asm", 60_000),
    ("x86_64", "asm", 60_000),
    ("riscv64", "gc-safepoints", 5_000),
)
JUMPS, STEPS_PER_JUMP = 25, 8
MOVES = [
    Step(unit, calls, back)
    for unit in ("line", "row")
    for calls in ("into", "over", "out")
    for back in (False, True)
]


def _processor_seconds() -> float:
    """A child's `schedstat` is in nanoseconds; its other clocks tick only every 10 ms."""
    total = time.process_time()
    for child in psutil.Process().children():
        with open(f"/proc/{child.pid}/schedstat") as statistics:
            total += int(statistics.read().split()[0]) / 1e9
    return total


def _timed(debugger: Debugger, question: Question, times: list[float]) -> Answer:
    before = _processor_seconds()
    answer = debugger.ask(question)
    times.append(_processor_seconds() - before)
    return answer


def main() -> None:
    print_header("Target", "Stage", "Steps", "Opening", "Step, 95%", "Slowest jump", "Memory")
    for target, stage, count in RUNS:
        compilation = compile(SORT, Options(target=target), llvm_passes=False).check()
        random, stdin = Random(0), str(count)
        opening, jumps, steps = list[float](), list[float](), list[float]()
        with Debugger(SORT, compilation.trace, compilation.executable) as debugger:
            length = _timed(debugger, Question(stage=stage, stdin=stdin), opening).steps
            for at in random.sample(range(length), JUMPS):
                _timed(debugger, Question(stage=stage, stdin=stdin, step=at), jumps)
                for move in random.choices(MOVES, k=STEPS_PER_JUMP):
                    question = Question(stage=stage, stdin=stdin, step=at, move=move)
                    at = _timed(debugger, question, steps).step
            memory = max(child.memory_info().rss for child in psutil.Process().children())
        times = map(milliseconds, (*opening, quantiles(steps, n=20)[-1], max(jumps)))
        print_row(target, stage, f"{length:,}", *times, f"{memory // MIB} MiB")


if __name__ == "__main__":
    main()
