"""What the benchmarks read from ../shared: programs, LLVM's costs, and the independent counter."""

import csv
import importlib.util
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

SHARED = Path(__file__).parent.parent.parent / "shared"


class Program(NamedTuple):
    name: str
    source: str
    stdin: bytes
    stdout: bytes

    @property
    def lines(self) -> int:
        return self.source.count("\n")


class Count(NamedTuple):
    instructions: int
    cycles: int


@cache
def programs() -> dict[str, Program]:
    """By name, shortest first."""
    found = [
        Program(
            path.stem,
            path.read_text("utf-8"),
            path.with_suffix(".in").read_bytes(),
            path.with_suffix(".out").read_bytes(),
        )
        for path in sorted(SHARED.glob("corpus/programs/*.rx"))
    ]
    if not found:
        raise SystemExit("this benchmark needs ../shared/corpus")
    return {program.name: program for program in sorted(found, key=lambda p: p.lines)}


@cache
def llvm_costs() -> dict[str, Count]:
    with (SHARED / "corpus" / "llvm-cost.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {row["program"]: Count(int(row["instructions"]), int(row["cycles"])) for row in rows}


@cache
def rvcost() -> Any:
    """The module tools/rvcost.py."""
    spec = importlib.util.spec_from_file_location("rvcost", SHARED / "tools" / "rvcost.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
