"""LLVM's pipeline with every stage recorded, beside clang: `python -m benchmarks.llvm_speed`.

It needs Debian's libstb-dev, uthash-dev and zlib1g-dev.
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.c_speed import LIBRARIES, compare, library_source, whole_programs
from benchmarks.serving import Server
from benchmarks.speed import ROUNDS, time_ours
from tests.against_gcc import written

TARGET = 1.5
TESTS = Path(__file__).parent.parent / "tests" / "programs" / "c"


def c_tests() -> dict[str, str]:
    return {path.stem: path.read_text() for path in sorted(TESTS.glob("*.c"))}


def against_gcc(paths: list[Path]) -> dict[str, str]:
    """Of up to 2,500 lines with their headers. The peer's command refuses old_style.c."""
    usable = (path for path in paths if path.suffix == ".c" and path.stem != "old_style")
    sources = {path.stem: written.load(path).source for path in usable}
    return {name: text for name, text in sources.items() if text.count("\n") <= 2500}


SETS: dict[str, Callable[[], dict[str, str]]] = {
    "tests": c_tests,
    "pasted": lambda: against_gcc(written.PROGRAMS),
    "drivers": lambda: against_gcc(written.DRIVERS),
    "zlib": whole_programs,
    "stb": lambda: {name: library_source(name) for name in LIBRARIES},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Server(folder := Path(name)) as server:
        time_ours(server, "#include <stdio.h>\nint main(void) {}", lane="llvm")
        for title in arguments.sets:
            compare(server, folder, title, SETS[title](), arguments.rounds, TARGET, lane="llvm")


if __name__ == "__main__":
    main()
