"""Proves every stage of the corpus and of random programs: `python -m tests.generator.proofs`.

Each program's verdicts are a line of the log, and a program that is already there is skipped.
"""

import argparse
import json
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from random import Random

from benchmarks.corpus import programs
from compiler import compile
from compiler.frontend.llvm_ir.restore import restore_module
from compiler.tools.prove import changed_pairs, prove_functions
from compiler.tools.prove.verdicts import ProofLimits
from tests.generator.programs import generate


def _verdicts(name, source, limits, most):
    """For each pair: the stage, the function, the verdict, the time, and unless proved, why."""
    trace = compile(source, stop_after="legalize").check().trace
    keys = [stage.key for stage in trace.manifest.stages]
    module = cache(lambda key: restore_module(trace, key))  # a proof edits only its child's copy
    pairs = changed_pairs(trace)
    for key, function in Random(name).sample(pairs, min(most or len(pairs), len(pairs))):
        both = [module(each).functions[function] for each in (keys[keys.index(key) - 1], key)]
        stage, options = trace.manifest.stage(key).name, trace.manifest.options
        proof = prove_functions(both.copy, function, stage, options, limits)
        if proof.verdict == "differs" or proof.detail.startswith("the prover failed"):
            print(f"{name}, {key}, {function}: {proof.verdict}: {proof.detail}", flush=True)
        detail = "" if proof.verdict == "proved" else proof.detail
        yield key, function, proof.verdict, proof.seconds, detail


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.generator.proofs", description=__doc__)
    parser.add_argument("--corpus", action="store_true", help="start with the corpus")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--pairs", type=int, help="prove only so many of each program's pairs")
    parser.add_argument("--seconds", type=float, default=2.0, help="of CPU time for each pair")
    parser.add_argument("--log", type=Path, default=Path("failures/proofs.jsonl"))
    args = parser.parse_args()
    args.log.parent.mkdir(parents=True, exist_ok=True)
    args.log.touch()
    done = dict(map(json.loads, args.log.read_text().splitlines()))
    corpus = {name: program.source for name, program in programs().items()} if args.corpus else {}
    seeds = {f"seed {seed}": seed for seed in range(args.first, args.first + args.count)}
    for name in (*corpus, *seeds):
        if name not in done:
            source = corpus.get(name) or generate(seeds[name])
            done[name] = list(
                _verdicts(name, source, ProofLimits(seconds=args.seconds), args.pairs)
            )
            with args.log.open("a") as log:
                print(json.dumps([name, done[name]]), file=log)
    verdicts = Counter(pair[2] for name in (*corpus, *seeds) for pair in done[name])
    print(f"{len(corpus) + len(seeds)} programs, {verdicts.total()} pairs: {dict(verdicts)}")
    return int(verdicts["differs"] > 0)


if __name__ == "__main__":
    sys.exit(main())
