"""Programs in all of Rx, against rustc's build of them: `python -m tests.generator.against_rustc`.

Each seed's verdict is a line of the log, and a seed that is already there is skipped. A program
that fails is saved beside the log; moved into regressions/, it is a test.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from compiler.support.options import Allocator, Options, RunOptions
from tests.generator import rust
from tests.generator.programs import generate
from tests.generator.trials import Behaviour, Setup, as_case, discrepancy, header

_BATCH = 50  # programs in one run of rustc
_BACK_ENDS = [
    *(Options(regalloc=name, registers=n) for name, n in product(get_args(Allocator), (None, 5))),
    Options(target="x86_64"),
]


def setups(seed):
    """Always -O2, and for every fourth seed -O0 as well. The back end goes round with the seed."""
    options = _BACK_ENDS[seed % len(_BACK_ENDS)]
    run = RunOptions(engine="native" if options.target == "x86_64" else "sim", gc_stress=True)
    return [Setup(replace(options, opt=opt), run) for opt in ((2,) if seed % 4 else (2, 0))]


def failures(seeds):
    """For each seed: None if all is well, or else the kind of failure, its details and a case."""
    sources = [generate(seed, full=True) for seed in seeds]
    with tempfile.TemporaryDirectory() as directory:
        try:
            executable = rust.build(sources, Path(directory))
        except rust.RefusedError as error:  # the generator's fault; halving finds the seed
            if len(seeds) == 1:
                yield seeds[0], ("rustc refuses", str(error), sources[0])
            else:
                yield from failures(seeds[: len(seeds) // 2])
                yield from failures(seeds[len(seeds) // 2 :])
            return
        for number, (seed, source) in enumerate(zip(seeds, sources, strict=True)):
            status, stdout = rust.run(executable, number, header(source, "input"))
            expected = Behaviour("fault" if status else "exit", status, stdout, None)
            yield seed, _failure(source, setups(seed), expected)


def _failure(source, setups, expected):
    for setup in setups:
        if found := discrepancy(source, setup, expected):
            return *found, as_case(source, setup, expected)
    return None


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--log", type=Path, default=Path("failures/against_rustc.jsonl"))
    args = parser.parse_args(arguments)
    args.log.parent.mkdir(parents=True, exist_ok=True)
    args.log.touch()
    verdicts = dict(map(json.loads, args.log.read_text().splitlines()))
    seeds = range(args.first, args.first + args.count)
    waiting = [seed for seed in seeds if seed not in verdicts]
    with args.log.open("a") as log:
        for start in range(0, len(waiting), _BATCH):
            for seed, failure in failures(waiting[start : start + _BATCH]):
                verdicts[seed] = failure[0] if failure else "agrees"
                print(json.dumps([seed, verdicts[seed]]), file=log, flush=True)
                if failure:
                    kind, details, case = failure
                    args.log.with_name(f"full_{seed}.rx").write_text(case)
                    print(f"seed {seed}: {kind}: {details[:1500]}", flush=True)
    counts = Counter(verdicts[seed] for seed in seeds)
    print(", ".join(f"{verdict}: {count}" for verdict, count in counts.most_common()))
    return int(counts["agrees"] < len(seeds))


if __name__ == "__main__":
    sys.exit(main())
