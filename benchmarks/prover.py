"""How much the prover proves, and whether it catches wrong edits. Times are CPU time.

python -m benchmarks.prover [gallery | corpus | edits]
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from random import Random
from statistics import median

from app.examples import examples
from benchmarks.corpus import programs
from benchmarks.tables import milliseconds, print_header, print_row
from benchmarks.wrong_edits import Program, WrongEdit, wrong_edits
from compiler.analysis.loops import loops
from compiler.compilation import compile
from compiler.frontend.llvm_ir.restore import restore_module
from compiler.tools.prove import changed_pairs, prove_functions, prove_stage
from compiler.tools.prove.verdicts import Proof, ProofLimits
from compiler.trace.manifest import Trace

# The gallery of the first release. It is fixed, so that figures can be compared.
RELEASED = """
    aliasing bounds branches calls collatz constants copies cost dead-code division dominators
    fields floats frames gc-interior gc-root gc-strings inlining invariants one-lane pasted
    redundancy ring selection spilling swap swar-benchmark swar-dna swar-dot swar-life
    swar-wide-integers syntax two-machines unrolling
"""
EDITS = {
    "A slip": 125,
    "One rare argument": 25,
    "Two aliasing pointers": 25,
    "A thousand trips": 25,
}
VERDICTS = ("proved", "bounded", "unknown", "differs")

Case = tuple[str, Trace, str, str]  # a program's name and trace, a stage's key and a function


def gallery() -> list[Program]:
    found = (examples()[name] for name in RELEASED.split())
    return [
        Program(e.name, compile(e.source, e.options, language=e.language).trace, e.stdin)
        for e in found
    ]


def _has_loops(trace: Trace, key: str, function: str) -> bool:
    return bool(loops(restore_module(trace, key).functions[function]).loops)


def _print_shares(title: str, proofs: list[Proof]) -> None:
    counts = Counter(proof.verdict for proof in proofs)
    shares = (f"{counts[v]} ({counts[v] / len(proofs):.0%})" for v in VERDICTS)  # type: ignore[index]
    print_row(title, len(proofs), *shares, milliseconds(median(proof.seconds for proof in proofs)))


def measure_pairs(cases: Iterable[Case], limits: ProofLimits) -> None:
    proofs, with_loops = [], []
    for name, trace, key, function in cases:
        proofs.append(proof := prove_stage(trace, key, function, limits))
        keys = [stage.key for stage in trace.manifest.stages]
        if any(_has_loops(trace, each, function) for each in (keys[keys.index(key) - 1], key)):
            with_loops.append(proof)
        if proof.verdict != "proved":
            print(f"{name}, {key}, {function}: {proof.verdict}: {proof.detail}", flush=True)
    print_header("Pairs", "Count", *VERDICTS, "Median")
    _print_shares("All", proofs)
    _print_shares("With loops", with_loops)


def _cases(traces: Iterable[tuple[str, Trace]]) -> list[Case]:
    return [(name, trace, *pair) for name, trace in traces for pair in changed_pairs(trace)]


def _prove(edit: WrongEdit, limits: ProofLimits) -> Proof:
    functions = edit.before, edit.after
    proof = prove_functions(
        lambda: functions, edit.before.name, edit.stage_name, edit.options, limits
    )
    if proof.verdict != "differs":
        print(f"{edit.title}: {proof.verdict}: {proof.detail}", flush=True)
    return proof


def measure_edits(seed: int, limits: ProofLimits) -> None:
    supplies = wrong_edits(gallery(), seed)
    proofs = {
        kind: [_prove(edit, limits) for edit in islice(supplies[kind], count)]
        for kind, count in EDITS.items()
    }
    print_header("Wrong edit", "Count", *VERDICTS, "Median")
    for kind, found in proofs.items():
        _print_shares(kind, found)
    _print_shares("All", [proof for found in proofs.values() for proof in found])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.prover", description=__doc__)
    parser.add_argument("part", nargs="?", choices=("gallery", "corpus", "edits"))
    parser.add_argument("--seed", type=int, default=0, help="of the edits and the corpus's sample")
    parser.add_argument("--sample", type=int, default=200, help="how many of the corpus's pairs")
    parser.add_argument("--seconds", type=float, default=ProofLimits().seconds, help="for each")
    args = parser.parse_args()
    limits = ProofLimits(seconds=args.seconds)
    if args.part in (None, "gallery"):
        measure_pairs(_cases(program[:2] for program in gallery()), limits)
    if args.part in (None, "corpus"):
        cases = _cases(
            (p.name, compile(p.source, stop_after="legalize").trace) for p in programs().values()
        )
        print(f"\nThe corpus has {len(cases)} pairs.")
        measure_pairs(Random(args.seed).sample(cases, min(args.sample, len(cases))), limits)
    if args.part in (None, "edits"):
        measure_edits(args.seed, limits)


if __name__ == "__main__":
    main()
