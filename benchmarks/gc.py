"""The collector's three figures: `python -m benchmarks.gc`. Needs gcc and Boehm's libgc."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import compiler
from benchmarks.tables import print_header, print_row
from benchmarks.timing import Stopwatch
from compiler.execute.result import RunResult
from compiler.ir.nodes import Module
from compiler.lower.gc.polls import declare_poll
from compiler.support.limits import MIB
from compiler.support.options import Options, RunOptions

PROGRAMS = Path(__file__).parent / "gc_programs"
NATIVE = Options(target="x86_64")

STRINGS, STRINGS_LIMIT = 10_000_000, 8 * MIB
DEPTH, NODE_BYTES, ROUNDS = 18, 24, 3
ITERATIONS = 2_000_000


class Process(NamedTuple):
    seconds: float
    cpu_seconds: float
    stdout: str
    stderr: str


def build(name: str, options: Options) -> compiler.Compilation:
    return compiler.compile((PROGRAMS / name).read_text(), options).check()


def finished(result: RunResult) -> RunResult:
    if result.outcome != "exit":
        raise SystemExit(result.message)
    return result


def run_process(program: Path, stdin: str) -> Process:
    pipe, watch = subprocess.PIPE, Stopwatch()
    with subprocess.Popen([program], stdin=pipe, stdout=pipe, stderr=pipe, text=True) as child:
        assert child.stdin and child.stdout and child.stderr
        child.stdin.write(stdin)
        child.stdin.close()
        output = child.stdout.read(), child.stderr.read()
        _, _, usage = os.wait4(child.pid, 0)
    cpu = usage.ru_utime + usage.ru_stime
    return Process(watch.seconds, cpu, *output)


def mib(count: int | None) -> str:
    return f"{(count or 0) / MIB:.2f} MiB"


def short_strings() -> None:
    options = RunOptions(engine="native", heap_limit=STRINGS_LIMIT)
    result = finished(build("strings.rx", NATIVE).run(b"%d" % STRINGS, options))
    assert result.stdout == f"{sum(len(str(n)) for n in range(STRINGS))}\n{STRINGS - 1}\n"
    print_header("Short strings", "Heap limit", "Peak heap", "Collections", "Time")
    heaps = map(mib, (STRINGS_LIMIT, result.gc.peak_heap_bytes))
    print_row(f"{STRINGS:,}", *heaps, f"{result.gc.collections:,}", f"{result.seconds:.2f} s")


def binary_trees(directory: Path) -> None:
    compilation = build("binary_trees.rx", NATIVE)
    ours, boehm = directory / "ours", directory / "boehm"
    ours.write_bytes(compilation.executable().elf)
    ours.chmod(0o700)
    subprocess.run(["gcc", "-O2", PROGRAMS / "binary_trees.c", "-lgc", "-o", boehm], check=True)
    rounds = [
        [run_process(program, str(DEPTH)) for program in (ours, boehm)] for _ in range(ROUNDS)
    ]
    own, peer = (min(runs) for runs in zip(*rounds, strict=True))
    assert own.stdout == peer.stdout

    gc = finished(compilation.run(b"%d" % DEPTH, RunOptions(engine="native"))).gc
    collections, heap = map(int, peer.stderr.split())
    live = ((1 << DEPTH + 2) - 1) * NODE_BYTES  # the first tree, which is one level deeper
    print_header(
        f"binary-trees {DEPTH}", "Time", "CPU", "Ratio", "Collections", "Peak heap", "Per live byte"
    )
    for name, run, count, peak in [
        ("Rx, phiscope -O2", own, gc.collections, gc.peak_heap_bytes or 0),
        ("C, gcc -O2 and Boehm", peer, collections, heap),
    ]:
        times = (f"{seconds:.2f} s" for seconds in (run.seconds, run.cpu_seconds))
        ratio = f"{run.seconds / peer.seconds:.2f}×"
        print_row(name, *times, ratio, count, mib(peak), f"{peak / live:.2f}×")


def leave_polls_out(module: Module) -> None:
    """A module that declares the poll is taken to have placed its own."""
    declare_poll(module)


def polls() -> None:
    print_header("Hot loop", "RV64 cycles without polls", "Polls", "Polls and collections")
    for label, name, options in [
        ("The allocation is in the loop", "hot_loop.rx", Options()),
        ("It is in a function, inlined", "hot_calls.rx", Options()),
        ("It is in a function, not inlined (-O1)", "hot_calls.rx", Options(opt=1)),
    ]:
        polled = build(name, options)
        plain = compiler.resume(polled.trace, "legalize", edit=leave_polls_out).check()
        without, with_ = (finished(c.run(b"%d" % ITERATIONS)) for c in (plain, polled))
        assert without.cycles and with_.cycles and without.stdout == with_.stdout
        polling = (own_cycles(with_) - own_cycles(without)) / without.cycles
        in_all = with_.cycles / without.cycles - 1
        print_row(label, f"{without.cycles:,}", f"{polling:.2%}", f"{in_all:.2%}")


def own_cycles(result: RunResult) -> int:
    """Those of the program's code, without the runtime's."""
    assert result.profile
    return sum(function.cycles or 0 for function in result.profile.functions.values())


def main() -> None:
    short_strings()
    with tempfile.TemporaryDirectory() as directory:
        binary_trees(Path(directory))
    polls()


if __name__ == "__main__":
    main()
