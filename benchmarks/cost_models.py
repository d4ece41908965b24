"""The cost model `caches` beside the plain simulator, and beside Cachegrind on x86-64.

    python -m benchmarks.cost_models

Speed is the plain run's CPU time over the modelled run's; the target is at least 0.2. The programs
are the corpus's longest, and the gallery's matrix product, which is almost all loads.
"""

import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from app.examples import examples
from benchmarks.corpus import llvm_costs, programs
from benchmarks.simulator import PROGRAM_COUNT, timed
from benchmarks.tables import print_header, print_row
from compiler.compilation import Compilation, compile
from compiler.support.options import Options, RunOptions

CACHES = RunOptions(cost_model="caches")


def cachegrind_misses(compilation: Compilation, stdin: bytes) -> int:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "program")
        program.write_bytes(compilation.executable().elf)
        program.chmod(0o755)
        geometry = f"--D1={CACHES.l1_bytes},{CACHES.l1_ways},{CACHES.line_bytes}"
        command = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", geometry, str(program)]
        report = subprocess.run(command, input=stdin, capture_output=True, cwd=folder).stderr
    return int(re.findall(rb"D1  misses: +([\d,]+)", report)[0].replace(b",", b""))


def relative_speed(compilation: Compilation, stdin: bytes) -> str:
    plain, _ = timed(partial(compilation.run, stdin))
    modelled, _ = timed(partial(compilation.run, stdin, CACHES))
    return f"{plain / modelled:.2f}"


def main() -> None:
    longest = sorted(llvm_costs(), key=lambda name: llvm_costs()[name].instructions)
    chosen = {name: programs()[name][1:3] for name in longest[-PROGRAM_COUNT:]}
    chosen["cache-blocks"] = (examples()["cache-blocks"].source, b"")
    print_header("Program", "Speed, RV64", "Speed, x86-64", "L1 misses", "Cachegrind", "Apart")
    for name, (source, stdin) in chosen.items():
        riscv = compile(source, trace=False).check()
        x86 = compile(source, Options(target="x86_64"), trace=False).check()
        seen, theirs = x86.run(stdin, CACHES).model, cachegrind_misses(x86, stdin)
        assert seen
        speeds = relative_speed(riscv, stdin), relative_speed(x86, stdin)
        apart = f"{seen.l1_misses / theirs - 1:+.2%}"
        print_row(name, *speeds, f"{seen.l1_misses:,}", f"{theirs:,}", apart)


if __name__ == "__main__":
    main()
