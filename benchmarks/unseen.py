"""Our -O2 beside LLVM's, on the C and Rust programs of benchmarks/programs/.

    python -m benchmarks.unseen [cycles|native] [--tuning] [--only a,b]

A hash of its name sets half of the programs aside. Those are only ever reported: one that is
examined goes into `EXAMINED`, and a new program takes its place. Both sides have the same front
end, checks and runtime, and their outputs must be equal.
"""

import argparse
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from msgspec.structs import asdict

from benchmarks.tables import print_header, print_row
from compiler.analysis.heap import uses_collector
from compiler.compilation import compile, resume
from compiler.execute.engines import execute
from compiler.execute.result import RunResult
from compiler.frontend.languages import detect_language
from compiler.ir.nodes import Module
from compiler.link.executable import Executable, Part
from compiler.lower.gc.polls import declare_poll
from compiler.support.limits import MIB, Limits
from compiler.support.options import Options, PipelineName, RunOptions
from compiler.targets import NATIVE_TARGET

FOLDER = Path(__file__).with_name("programs")
EXAMINED = """
    c_chacha20 c_thermostat
    c_align c_csv c_frames c_gauss c_heat c_lzw c_nbody c_ntt c_records c_xtea lib_divide
    lib_hexwave lib_image_resize lib_image_write lib_utlist rs_calc rs_expr rs_kmeans rs_ledger
    rs_life rs_logs rs_matrix rs_poker rs_routes rs_signal rs_trie rs_varint rs_words
"""
LANES: tuple[PipelineName, ...] = ("own", "llvm")
NATIVE_ROUNDS, NATIVE_RUNS = 40, 3

_LIMITS = Limits(heap_bytes=4096 * MIB)  # LLVM's side never collects
_COPIES = re.compile(r"(?:rx\.)?(?:mem(?:cpy|move|set)|(?:copy|move|fill)_bytes|fill_four_words)")
_SYSTEM_HEADER = re.compile(r"#include <((?:stb/|xxh|ut[a-z]+\.h).*)>")


class Figures(NamedTuple):
    cycles: int
    code_bytes: int
    stdout: str


def is_set_aside(name: str) -> bool:
    return hashlib.sha256(name.encode()).digest()[0] % 2 == 1 and name not in EXAMINED.split()


def programs(set_aside: bool) -> list[Path]:
    found = sorted(path for path in FOLDER.iterdir() if path.suffix in (".c", ".rs"))
    return [path for path in found if is_set_aside(path.stem) == set_aside]


def source_of(path: Path, rounds: int = 1) -> str:
    """Visitors' C sees no system headers, so Debian's libraries are read into the text here."""

    def include(line: re.Match[str]) -> str:
        return Path("/usr/include", line[1]).read_text("utf-8", errors="replace")

    text = re.sub(r"(ROUNDS(?: |: u32 = ))1\b", rf"\g<1>{rounds}", path.read_text("utf-8"), count=1)
    return _SYSTEM_HEADER.sub(include, text)


class _WithCopies(Executable):
    """Counts `memcpy` and its relatives as the program's own code, wherever they are."""

    def part_at(self, address: int) -> Part:
        part = super().part_at(address)
        if part == "library" and self.library:
            names = [self.library.function_at(address)]
        else:
            start = max((at for at in self.runtime_symbols.values() if at <= address), default=0)
            names = [name for name, at in self.runtime_symbols.items() if at == start]
        return "program" if any(map(_COPIES.fullmatch, names)) else part


def _build(path: Path, options: Options, rounds: int = 1) -> Executable:
    """A module that declares the poll is taken to have its own, so ours never collects either."""
    source, language = source_of(path, rounds), detect_language("", path.name)
    if options.lane == "llvm" or language != "rx":
        built = compile(source, options, language=language, limits=_LIMITS, trace=False)
        return built.executable()
    trace = compile(source, options, language=language, lower=False).check().trace
    last = trace.manifest.stages[-1].key
    return resume(trace, last, trace=False, limits=_LIMITS, edit=_without_polls).executable()


def _without_polls(module: Module) -> None:
    if uses_collector(module):
        declare_poll(module)


def _run(path: Path, executable: Executable, options: RunOptions) -> RunResult:
    result = execute(executable, b"", options, _LIMITS)
    if result.outcome != "exit" or result.engine != options.engine:
        raise SystemExit(f"{path.name}: {result.message or result.notices}")
    return result


def measure(path: Path, options: Options) -> Figures:
    executable = _WithCopies(**asdict(_build(path, options)))
    result = _run(path, executable, RunOptions())
    assert result.costs
    return Figures(result.costs["program"].cycles or 0, executable.code_bytes, result.stdout)


def _check(path: Path, *outputs: str) -> None:
    if len(set(outputs)) > 1:
        raise SystemExit(f"{path.name}: the two sides print different things")


def cycles(paths: list[Path]) -> None:
    print_header("Program", "LLVM's cycles", "Cycles", "Code size")
    rows = []
    for path in paths:
        ours, llvm = (measure(path, Options(lane=lane)) for lane in LANES)
        _check(path, ours.stdout, llvm.stdout)
        rows.append((ours.cycles / llvm.cycles, ours.code_bytes / llvm.code_bytes))
        print_row(path.stem, f"{llvm.cycles:,}", *rows[-1])
    _summarise(rows)


def native(paths: list[Path]) -> None:
    print_header("Program", "LLVM's time", "Time")
    rows = []
    for path in paths:
        sides = [
            _build(path, Options(target=NATIVE_TARGET, lane=lane), NATIVE_ROUNDS) for lane in LANES
        ]
        runs = [_run(path, side, RunOptions(engine="native")) for side in sides * NATIVE_RUNS]
        _check(path, *(run.stdout for run in runs))
        ours, llvm = (min(run.seconds or 0 for run in runs[side::2]) for side in (0, 1))
        rows.append((ours / llvm,))
        print_row(path.stem, f"{llvm * 1000:.1f} ms", *rows[-1])
    _summarise(rows)


def _summarise(rows: Sequence[tuple[float, ...]]) -> None:
    columns = list(zip(*rows, strict=True))
    print_row("**Geometric mean**", "", *map(geometric_mean, columns))
    print_row("**Worst**", "", *map(max, columns))


def main() -> None:
    tables = {"cycles": cycles, "native": native}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", choices=tables, default="cycles")
    parser.add_argument("--tuning", action="store_true", help="the half that may be examined")
    parser.add_argument("--only", default="", help="names of the programs to run")
    args = parser.parse_args()
    paths = programs(set_aside=not args.tuning)
    tables[args.table]([p for p in paths if not args.only or p.stem in args.only.split(",")])


if __name__ == "__main__":
    main()
