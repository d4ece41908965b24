"""Long runs: `python -m tests.generator --count 5000`. Each failure is shrunk and saved.

A saved file moved into regressions/ is a test.
"""

import argparse
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path
from subprocess import TimeoutExpired

from compiler import Options, RunOptions
from tests.compiler.passes import random_ir
from tests.compiler.passes.test_any_order import shuffled
from tests.generator import csmith
from tests.generator.programs import generate
from tests.generator.rust import disagreements
from tests.generator.shrink import shrink
from tests.generator.trials import Setup, as_case, discrepancy, random_setup, reference

_RUST_BATCH = 50


def _save(path, source, setup):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(as_case(source, setup))
    print(f"saved {path}: {discrepancy(source, setup, reference(source))}", flush=True)


def _fuzz(seeds, full, directory, most_shrunk, target):
    failures = Counter()
    for seed in seeds:
        source = generate(seed, full=full)
        expected = reference(source)
        setup = random_setup(seed, may_fault=expected.outcome != "exit", target=target)
        if found := discrepancy(source, setup, expected):
            kind, details = found
            failures[kind] += 1
            print(f"seed {seed}: {kind}: {details[:200]!r} {setup.text()}", flush=True)
            if failures[kind] <= most_shrunk:
                _save(directory / f"seed_{seed}.rx", *shrink(source, setup, kind))
    return failures.total()


def _random_ir(seeds):
    failures = 0
    for seed in seeds:
        source = random_ir.generate(seed)
        passes = shuffled(seed) if seed % 3 == 0 else None
        setup = Setup(
            Options(passes=passes and tuple(passes), verify=True), RunOptions(engine="interp")
        )
        if found := discrepancy(source, setup, reference(source)):
            failures += 1
            print(f"seed {seed}: {found[0]}: {found[1][:200]!r} {setup.text()}", flush=True)
    return failures


def _against_rustc(seeds):
    failures = 0
    for start in range(0, len(seeds), _RUST_BATCH):
        with tempfile.TemporaryDirectory() as directory:
            for seed in disagreements(seeds[start : start + _RUST_BATCH], Path(directory)):
                failures += 1
                print(f"seed {seed}: rustc disagrees", flush=True)
    return failures


def _against_clang(seeds):
    failures = 0
    for seed in seeds:
        with tempfile.TemporaryDirectory() as directory, suppress(TimeoutExpired):
            if found := csmith.compare(seed, Path(directory), patience=1):
                failures += 1
                print(f"seed {seed}: {found}", flush=True)
    return failures


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.generator", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--failures", type=Path, default=Path("failures"), help="where to save")
    parser.add_argument("--shrink", type=int, default=3, help="how many failures of each kind")
    parser.add_argument("--rustc", action="store_true", help="compare the interpreter with rustc")
    parser.add_argument("--csmith", action="store_true", help="compare random C with clang's build")
    parser.add_argument("--ir", action="store_true", help="IR with odd widths and tangled loops")
    parser.add_argument("--full", action="store_true", help="all of Rx, not the course's subset")
    parser.add_argument("--target", help="only this one")
    parser.add_argument("--show", action="store_true", help="only print the first seed's program")
    args = parser.parse_args()
    if args.show:
        print(generate(args.first, full=args.full, portable=args.rustc), end="")
        return 0
    seeds = range(args.first, args.first + args.count)
    if args.rustc:
        failures = _against_rustc(seeds)
    elif args.ir:
        failures = _random_ir(seeds)
    elif args.csmith:
        failures = _against_clang(seeds)
    else:
        failures = _fuzz(seeds, args.full, args.failures, args.shrink, args.target)
    print(f"{len(seeds)} programs, {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
