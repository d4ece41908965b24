"""What our RV32 code costs on both corpora, against LLVM -O2's, on the simulator.

    python -m benchmarks.rv32 [NAME ...]

Both start from our front end's IR without checks, and link with the same runtime. Only ours
collects garbage. Every run's output is checked.
"""

import argparse
from pathlib import Path
from statistics import geometric_mean

from benchmarks.corpus import SHARED
from benchmarks.tables import print_header, print_row
from compiler.compilation import compile
from compiler.support.options import Options, PipelineName

FEWEST_INSTRUCTIONS = 100_000  # shorter programs mostly measure printing


def measure(path: Path, lane: PipelineName) -> tuple[int, int]:
    """Instructions and cycles."""
    options = Options(target="riscv32", lane=lane, unchecked=True)
    compilation = compile(path.read_bytes(), options, trace=False)
    result = compilation.run(path.with_suffix(".in").read_bytes())
    expected = path.with_suffix(".out").read_text("utf-8")
    if result.stdout.rstrip() != expected.rstrip():
        raise SystemExit(f"{path.stem} printed the wrong output in the pipeline `{lane}`")
    assert result.instructions and result.cycles
    return result.instructions, result.cycles


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the programs to run; else all")
    names = parser.parse_args().names
    for corpus in ("programs", "programs-2026"):
        print_header(f"`{corpus}`", "LLVM's cycles", "Ours", "Cycles", "Instructions")
        ratios = []
        for path in sorted((SHARED / "corpus" / corpus).glob("*.rx")):
            if names and path.stem not in names:
                continue
            llvm = measure(path, "llvm")
            if llvm[0] >= FEWEST_INSTRUCTIONS:
                ours = measure(path, "own")
                ratios.append((ours[1] / llvm[1], ours[0] / llvm[0]))
                print_row(path.stem, f"{llvm[1]:,}", f"{ours[1]:,}", *ratios[-1])
        if ratios:
            print_row("**Geometric mean**", "", "", *map(geometric_mean, zip(*ratios, strict=True)))
        print()


if __name__ == "__main__":
    main()
