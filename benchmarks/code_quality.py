"""What our RV64 code costs on the corpus, against LLVM -O2's, as counted by tools/rvcost.py.

    python -m benchmarks.code_quality [programs|backends|passes] [--only 7,46] [--all]

`backends` and `passes` compile each program many times, so without `--all` they take only those
of at most 400 lines. Every run's output is checked.
Counts are exact, so they are cached by the executable's hash.
"""

import argparse
import csv
import hashlib
import importlib.util
import json
import tempfile
from collections.abc import Iterable
from functools import cache
from itertools import product
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple, get_args

from compiler.compilation import compile
from compiler.options import Allocator, Options, PhiStyle
from compiler.passes import LEVELS

SHARED = Path(__file__).parent.parent.parent / "shared"
PROGRAMS = SHARED / "corpus" / "programs"
CACHE = Path(tempfile.gettempdir()) / "phiscope-rvcost"
FEWEST_INSTRUCTIONS = 100_000  # shorter programs mostly measure printing
MOST_LINES = 400


class Cost(NamedTuple):
    instructions: int
    cycles: int


@cache
def llvm_costs() -> dict[str, Cost]:
    with (SHARED / "corpus" / "llvm-cost.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row["program"]: Cost(int(row["instructions"]), int(row["cycles"])) for row in rows}


@cache
def rvcost() -> Any:
    spec = importlib.util.spec_from_file_location("rvcost", SHARED / "tools" / "rvcost.py")
    assert spec
    assert spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@cache
def measure(name: str, options: Options) -> Cost:
    source, stdin, expected = ((PROGRAMS / f"{name}.{x}").read_bytes() for x in ("rx", "in", "out"))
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
    return Cost(*json.loads(known.read_text()))


def ratios(names: list[str], options: Options) -> list[float]:
    return [measure(name, options).cycles / llvm_costs()[name].cycles for name in names]


def print_row(cells: Iterable[object]) -> None:
    texts = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def print_header(*titles: str) -> None:
    print_row(titles)
    print_row(["---", *["---:"] * (len(titles) - 1)])


def programs(names: list[str]) -> None:
    print_header("Program", "LLVM's cycles", "Ours", "Cycles", "Instructions", "Cycles with checks")
    rows = []
    for name in names:
        llvm, ours = llvm_costs()[name], measure(name, Options(unchecked=True))
        checked = measure(name, Options()).cycles / llvm.cycles
        rows.append((ours.cycles / llvm.cycles, ours.instructions / llvm.instructions, checked))
        print_row([name, f"{llvm.cycles:,}", f"{ours.cycles:,}", *rows[-1]])
    means = [geometric_mean(column) for column in zip(*rows, strict=True)]
    print_row(["**Geometric mean**", "", "", *means])
    print(f"\nThe checks add {means[2] / means[0] - 1:.1%}.")


def backends(names: list[str]) -> None:
    print_header("Allocator", "Phi style", "Mean", "Worst")
    for allocator, phi in product(get_args(Allocator), get_args(PhiStyle)):
        found = ratios(names, Options(unchecked=True, regalloc=allocator, phi=phi))
        print_row([f"`{allocator}`", f"`{phi}`", geometric_mean(found), max(found)])


def passes(names: list[str]) -> None:
    print_header("Left out", "Mean", "Worst")
    whole = ratios(names, Options(unchecked=True))
    for left_out in dict.fromkeys(LEVELS[2]):
        rest = tuple(name for name in LEVELS[2] if name != left_out)
        found = ratios(names, Options(unchecked=True, passes=rest))
        losses = [a / b for a, b in zip(found, whole, strict=True)]
        print_row(
            [f"`{left_out}`", f"{geometric_mean(losses) - 1:+.1%}", f"{max(losses) - 1:+.1%}"]
        )


def main() -> None:
    tables = {table.__name__: table for table in (programs, backends, passes)}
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
        names = [n for n in names if (PROGRAMS / f"{n}.rx").read_bytes().count(b"\n") <= MOST_LINES]
    tables[args.table](names)


if __name__ == "__main__":
    main()
