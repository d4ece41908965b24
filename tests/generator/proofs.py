"""Proves the stages of the corpus and of random programs: `python -m tests.generator.proofs`.

Each program's verdicts are a line of the log, and a program that is already there is skipped.
"""

import argparse
import json
import math
import os
import sys
from collections import Counter, defaultdict
from functools import cache
from itertools import count
from pathlib import Path

from benchmarks.corpus import SHARED
from compiler import compile
from compiler.frontend.llvm_ir.restore import restore_module
from compiler.tools.prove import changed_pairs, prove_functions
from compiler.tools.prove.verdicts import ProofLimits
from tests.compiler.passes import random_c
from tests.generator import array_loops
from tests.generator.programs import generate

_WEIGHTS = {"corpus": 20, "Rx": 1, "C": 4}  # of the budget: larger programs get more


def _programs(args):
    """Each one's name, text and language."""
    if args.corpus:
        for path in sorted(SHARED.glob("corpus/programs*/*.rx")):
            yield f"corpus {path.parent.name}/{path.stem}", path.read_text("utf-8"), "rx"
    in_rx = ((f"Rx {seed}", generate(seed), "rx") for seed in count(args.first))
    short = (each for each in in_rx if len(each[1]) <= args.longest)
    in_c = ((f"C {seed}", _in_c(seed), "c") for seed in count(args.first))
    for number in range(1, args.count + 1):
        yield next(in_c if args.c_every and number % args.c_every == 0 else short)


def _in_c(seed):
    """One in three has the loops over arrays that the vectoriser takes."""
    return array_loops.program(seed, 3) if seed % 3 == 2 else random_c.generate(seed)


def _prove(name, source, language, args, spent):
    """The verdicts of as many pairs as the budget allows, and how many pairs there are.

    The pass that has had the least time so far goes first, so that rare passes get their turn.
    """
    trace = compile(source, language=language, stop_after="legalize").check().trace
    manifest, limits = trace.manifest, ProofLimits(seconds=args.seconds)
    keys = [stage.key for stage in manifest.stages]
    module = cache(lambda key: restore_module(trace, key))  # a proof edits only its child's copy
    pairs, verdicts = changed_pairs(trace), []
    start, budget = _cpu_time(), args.budget * _WEIGHTS[name.split()[0]]
    while pairs and _cpu_time() - start < budget:
        key, function = min(pairs, key=lambda pair: spent[_pass(pair[0])])
        pairs.remove((key, function))
        both = [module(each).functions[function] for each in (keys[keys.index(key) - 1], key)]
        proof = prove_functions(both.copy, function, _pass(key), manifest.options, limits)
        spent[_pass(key)] += proof.seconds
        if proof.verdict == "differs" or proof.detail.startswith("the prover failed"):
            print(f"{name}, {key}, {function}: {proof.verdict}: {proof.detail}", flush=True)
        detail = "" if proof.verdict == "proved" else proof.detail
        verdicts.append((key, function, proof.verdict, proof.seconds, detail))
    return verdicts, len(verdicts) + len(pairs)


def _cpu_time():
    return sum(os.times()[:4])  # with that of the children


def _pass(key):
    return key.partition(".")[0]


def _summarise(entries):
    by_pass = defaultdict(Counter)
    for key, _, verdict, *_ in (pair for _, pairs, _ in entries for pair in pairs):
        by_pass[_pass(key)][verdict] += 1
    for name, verdicts in sorted(by_pass.items()):
        print(f"{name}: {dict(verdicts.most_common())}")
    for title in _WEIGHTS:
        part = [entry for entry in entries if entry[0].split()[0] == title]
        verdicts = Counter(pair[2] for _, pairs, _ in part for pair in pairs)
        share = f"{verdicts.total()} of {sum(total for *_, total in part)} pairs"
        print(f"{len(part)} {title} programs, {share}: {dict(verdicts.most_common())}")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.generator.proofs", description=__doc__)
    parser.add_argument("--corpus", action="store_true", help="start with the corpus")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="0 only sums up the log")
    parser.add_argument("--c-every", type=int, default=10, help="one program in so many is C")
    parser.add_argument("--longest", type=float, default=math.inf, help="characters of Rx")
    parser.add_argument("--seconds", type=float, default=2.0, help="of CPU time for each pair")
    parser.add_argument(
        "--budget", type=float, default=math.inf, help="seconds for each Rx program"
    )
    parser.add_argument("--log", type=Path, default=Path("failures/proofs.jsonl"))
    args = parser.parse_args()
    args.log.parent.mkdir(parents=True, exist_ok=True)
    args.log.touch()
    entries = [json.loads(line) for line in args.log.read_text().splitlines()]
    done, spent = {entry[0] for entry in entries}, Counter()
    for key, _, _, seconds, _ in (pair for _, pairs, _ in entries for pair in pairs):
        spent[_pass(key)] += seconds
    for name, source, language in _programs(args):
        if name not in done:
            entries.append([name, *_prove(name, source, language, args, spent)])
            with args.log.open("a") as log:
                print(json.dumps(entries[-1]), file=log)
    _summarise(entries)
    return int(any(pair[2] == "differs" for _, pairs, _ in entries for pair in pairs))


if __name__ == "__main__":
    sys.exit(main())
