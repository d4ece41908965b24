"""What our RV64 code costs on the corpus, against LLVM -O2's, as counted by tools/rvcost.py.

    python -m benchmarks.code_quality [programs|backends|passes] [--only 7,46] [--all]

`backends` and `passes` compile each program many times, so without `--all` they take only those
of at most 400 lines. Every run's output is checked.
Counts are exact, so they are cached by the executable's hash.
"""

import argparse
import hashlib
import json
import tempfile
from functools import cache
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from typing import get_args

from benchmarks.corpus import Count, llvm_costs, programs, rvcost
from benchmarks.tables import print_header, print_row
from compiler.compilation import compile
from compiler.pipeline import LEVELS
from compiler.support.options import Allocator, Options, PhiStyle

CACHE = Path(tempfile.gettempdir()) / "phiscope-rvcost"
FEWEST_INSTRUCTIONS = 100_000  # shorter programs mostly measure printing
MOST_LINES = 400


@cache
def measure(name: str, options: Options) -> Count:
    _, source, stdin, expected = programs()[name]
    elf = compile(source, options, trace=False).executable().elf
    CACHE.mkdir(exist_ok=True)
    known = CACHE / hashlib.sha256(elf + stdin).hexdigest()
    if not known.exists():
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(elf)
            run = rvcost().run(file.name, stdin, seconds=1200)
        if run.exit_code is None:
            raise SystemExit(f"{name} ran out of time with {options}")
        if run.stdout.rstrip() != expected.replace(b"\r", b"").rstrip():
            raise SystemExit(f"{name} printed the wrong output with {options}")
        known.write_text(json.dumps([run.instructions, run.cycles]))
    return Count(*json.loads(known.read_text()))


def ratios(names: list[str], options: Options) -> list[float]:
    return [measure(name, options).cycles / llvm_costs()[name].cycles for name in names]


def against_llvm(names: list[str]) -> None:
    print_header("Program", "LLVM's cycles", "Ours", "Cycles", "Instructions", "Cycles with checks")
    rows = []
    for name in names:
        llvm, ours = llvm_costs()[name], measure(name, Options(unchecked=True))
        checked = measure(name, Options()).cycles / llvm.cycles
        rows.append((ours.cycles / llvm.cycles, ours.instructions / llvm.instructions, checked))
        print_row(name, f"{llvm.cycles:,}", f"{ours.cycles:,}", *rows[-1])
    means = [geometric_mean(column) for column in zip(*rows, strict=True)]
    print_row("**Geometric mean**", "", "", *means)
    print(f"\nThe checks add {means[2] / means[0] - 1:.1%}.")


def backends(names: list[str]) -> None:
    print_header("Allocator", "Phi style", "Mean", "Worst")
    for allocator, phi in product(get_args(Allocator), get_args(PhiStyle)):
        found = ratios(names, Options(unchecked=True, regalloc=allocator, phi=phi))
        print_row(f"`{allocator}`", f"`{phi}`", geometric_mean(found), max(found))


def passes(names: list[str]) -> None:
    print_header("Left out", "Mean", "Worst")
    whole = ratios(names, Options(unchecked=True))
    for left_out in dict.fromkeys(LEVELS[2]):
        rest = tuple(name for name in LEVELS[2] if name != left_out)
        found = ratios(names, Options(unchecked=True, passes=rest))
        losses = [a / b for a, b in zip(found, whole, strict=True)]
        print_row(f"`{left_out}`", f"{geometric_mean(losses) - 1:+.1%}", f"{max(losses) - 1:+.1%}")


def main() -> None:
    tables = {"programs": against_llvm, "backends": backends, "passes": passes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=tables, default="programs")
    parser.add_argument("--only", default="", help="numbers of the programs to run")
    parser.add_argument("--all", action="store_true", help="take the longer programs too")
    args = parser.parse_args()
    names = [
        name for name, cost in llvm_costs().items() if cost.instructions >= FEWEST_INSTRUCTIONS
    ]
    if args.only:
        names = [f"comprehensive{number}" for number in args.only.split(",")]
    elif args.table != "programs" and not args.all:
        names = [name for name in names if programs()[name].lines <= MOST_LINES]
    tables[args.table](names)


if __name__ == "__main__":
    main()
