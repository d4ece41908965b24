"""The long sweep: `python -m tests.against_gcc csmith --count 1000`, `shapes` or `written`."""

import argparse
import resource
import sys
from collections import Counter
from itertools import count
from random import Random

from compiler.pipeline import LEVELS
from compiler.support.options import Options
from tests.against_gcc import csmith, written
from tests.against_gcc.comparing import (
    CHAR,
    CONFIGURATIONS,
    ON_RV32,
    NoReferenceError,
    Program,
    difference,
    differences,
    reference,
)
from tests.compiler.passes import random_c

_AT_ONCE = 0.5  # seconds; some of Csmith's programs never end


def _report(name, found, tally):
    tally["compared"] += 1
    tally["left our pipeline"] += any("left our pipeline" in line for line in found)
    tally["failed"] += bool(found)
    print(f"{name}: {'FAILED' if found else 'ok'}", *found, sep="\n  ", flush=True)


def _random_programs(first, wanted, plain, tally):
    for seed in count(first):
        if tally["compared"] == wanted:
            print(f"To go on: --first {seed}")
            return
        if not (program := csmith.generate(seed)):
            tally["dropped for their size"] += 1
            continue
        try:
            found = differences(program, csmith.configurations(seed, plain), _AT_ONCE)
        except NoReferenceError as reason:
            tally[f"dropped as it {reason}"] += 1
            continue
        tally["with floats"] += csmith.has_floats(seed)
        tally["full-sized"] += csmith.is_full_sized(seed)
        _report(f"seed {seed}", found, tally)


def _shaped_programs(first, wanted, only_rv32, tally):
    """Each is built once, so that there is time for many. Its `long`s are never large."""
    for seed in range(first, first + wanted):
        rng, passes = Random(seed), list(LEVELS[2])
        if seed % 3 == 0:
            passes[12:] = rng.sample(passes[12:], len(passes) - 12)
        drawn = rng.choice(("riscv64", "riscv64", "riscv32", "x86_64"))
        target = "riscv32" if only_rv32 else drawn
        options = Options(target=target, passes=tuple(passes), verify=True)
        program = Program(random_c.generate(seed))
        found = difference(program, options, reference(program, CHAR["riscv64"]))
        _report(f"seed {seed}", [f"{target}: {found}"] if found else [], tally)


def _written_programs(names, plain, tally):
    for path in (*written.DRIVERS, *written.PROGRAMS):
        has_reference = path.suffix == ".c" or plain is not ON_RV32  # there is no cross g++
        if has_reference and (path.stem in names or not names):
            try:
                _report(path.name, differences(written.load(path), plain), tally)
            except NoReferenceError as reason:
                if plain is not ON_RV32:
                    raise
                tally[f"dropped as it {reason}"] += 1


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.against_gcc", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    random = commands.add_parser("csmith", help="random programs")
    shapes = commands.add_parser("shapes", help="random loops and switches that our passes rewrite")
    for command in (random, shapes):
        command.add_argument("--first", type=int, default=0, help="the first seed")
        command.add_argument("--count", type=int, default=1000, help="how many programs to compare")
    random.add_argument("--show", action="store_true", help="only print the first seed's program")
    ours = commands.add_parser("written", help="Debian's libraries, and what visitors paste")
    stems = [path.stem for path in (*written.DRIVERS, *written.PROGRAMS)]
    ours.add_argument("--only", nargs="+", default=(), choices=stems, metavar="NAME")
    for command in (random, shapes, ours):
        command.add_argument("--rv32", action="store_true", help="in place of the 64-bit targets")
    args = parser.parse_args()
    plain = ON_RV32 if args.rv32 else CONFIGURATIONS
    if args.command == "csmith" and args.show:
        program = csmith.generate(args.first)
        print(program.source if program else "/* This seed is dropped. */")
        return 0
    tally = Counter()
    if args.command == "csmith":
        _random_programs(args.first, args.count, plain, tally)
    elif args.command == "shapes":
        _shaped_programs(args.first, args.count, args.rv32, tally)
    else:
        _written_programs(args.only, plain, tally)
    usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    tally["seconds of processor time"] = round(sum(u.ru_utime + u.ru_stime for u in usage))
    print(", ".join(f"{number} {what}" for what, number in tally.items()))
    return int(tally["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
