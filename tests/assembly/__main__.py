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
        for path, bits in product(sorted(CORPUS.glob("programs*/*.rx")), (64, 32)):
            yield f"{path.name} RV{bits} -O2", partial(read_back, path, bits)
            yield f"{path.name} RV{bits} -O0", partial(read_back, path, bits, 0, run=False)
    if part != "corpus":
        paths = [*C_PROGRAMS, *(path for path in written.PROGRAMS if path.suffix == ".c")]
        for case in product(paths, ("gcc", "clang"), (64, 32), ("-O0", "-O2 -g", "-O2 -fno-pic")):
            if case[2] == 32 and "__int128" in case[0].read_text():
                continue
            yield "{0.name} {1} RV{2} {3}".format(*case), partial(c_trial, *case)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("corpus", "c"))
    parser.add_argument("--first", type=int, default=0, help="the trial to go on from")
    arguments, failures = parser.parse_args(), 0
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
