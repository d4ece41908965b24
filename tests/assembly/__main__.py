"""Every corpus program and C test through the assembler, for both widths. Part of `make sweep`."""

import argparse
import sys
from functools import partial
from itertools import product

from tests.against_gcc import written
from tests.assembly.trials import C_PROGRAMS, c_trial, read_back
from tests.support import CORPUS


def trials(part):
    if part != "c":
        for opt, path, bits in product((2, 0), sorted(CORPUS.glob("programs*/*.rx")), (64, 32)):
            yield f"{path.name} RV{bits} -O{opt}", partial(read_back, path, bits, opt, run=opt > 0)
    if part != "corpus":
        paths = [*C_PROGRAMS, *(path for path in written.PROGRAMS if path.suffix == ".c")]
        levels = ("-O2 -g", "-O0", "-O2 -fno-pic")
        for flags, path, compiler, bits in product(levels, paths, ("gcc", "clang"), (64, 32)):
            if bits == 64 or "__int128" not in path.read_text():
                trial = partial(c_trial, path, compiler, bits, flags)
                yield f"{path.name} {compiler} RV{bits} {flags}", trial


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("corpus", "c"))
    parser.add_argument("--first", type=int, default=0, help="the trial to go on from")
    arguments, failures = parser.parse_args(), 0
    if arguments.part != "c" and not CORPUS.is_dir():
        parser.error(f"there is no corpus at {CORPUS}")
    for number, (name, trial) in list(enumerate(trials(arguments.part)))[arguments.first :]:
        try:
            problem = trial()
        except Exception as error:
            problem = repr(error)
        failures += bool(problem)
        print(f"{number} {name}: {problem[:500] or 'ok'}", flush=True)
    print(f"{failures} failed")
    sys.exit(bool(failures))


main()
