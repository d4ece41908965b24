"""Proves that a stage kept a function's meaning, or finds an input on which it did not.

Each call needs only traces, and works in a throw-away child. docs/internals/prover.md has the
method, and the order in which to read these files.
"""

import resource
import signal
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from time import process_time

import msgspec

from compiler.frontend.llvm_ir.restore import restore_module
from compiler.support.diagnostics import UsageError, did_you_mean
from compiler.support.isolation.child import Child, lower_limit, write_all
from compiler.support.isolation.memory_file import scratch_file
from compiler.tools.prove.pair import Pair
from compiler.tools.prove.verdicts import DEFAULT_PROOF_LIMITS, Proof, ProofLimits
from compiler.trace.manifest import Stage, Trace

_PHASES = ("optimize", "swar")
_GRACE_SECONDS = 2  # the child keeps to its time by itself; after this much more it is ended


def changed_pairs(trace: Trace) -> list[tuple[str, str]]:
    """Each stage's key with each function that it changed, in the pipeline's order."""
    return [
        (stage.key, function)
        for earlier, stage in _steps(trace)
        for function in stage.changed
        if function in earlier.functions and function in stage.functions
    ]


def prove_stage(
    trace: Trace, stage: str, function: str, limits: ProofLimits = DEFAULT_PROOF_LIMITS
) -> Proof:
    """Whether the function after the stage does what it did before, wherever that was defined."""
    later = trace.manifest.stage(stage)
    earlier = next((a for a, b in _steps(trace) if b is later), None)
    if earlier is None:
        raise UsageError(
            f"`{stage}` cannot be proved: only our own pipeline's `optimize` and `swar` stages can"
        )
    _require(function, earlier, f"before `{stage}`")
    _require(function, later, f"after `{stage}`")

    def pair() -> Pair:
        before, after = restore_module(trace, earlier.key), restore_module(trace, stage)
        return Pair(before.functions[function], after.functions[function], later.name)

    return _in_child(pair, stage, function, limits)


def common_functions(a: Trace, b: Trace) -> list[str]:
    """The functions that both programs define."""
    theirs = _first_ir(b).functions
    return [function for function in _first_ir(a).functions if function in theirs]


def prove_programs(
    a: Trace, b: Trace, function: str, limits: ProofLimits = DEFAULT_PROOF_LIMITS
) -> Proof:
    """Whether two programs' functions of this name do the same wherever `a`'s is defined.

    Each is taken as its front end left it, at the stage that `compared_stage` names.
    """
    _require(function, _first_ir(a), "in the first program")
    _require(function, _first_ir(b), "in the second program")

    def pair() -> Pair:
        before, after = (restore_module(trace, compared_stage(trace)) for trace in (a, b))
        return Pair(before.functions[function], after.functions[function])

    return _in_child(pair, "", function, limits)


def compared_stage(trace: Trace) -> str:
    """The key of the stage whose rows a counterexample of `prove_programs` names."""
    return _first_ir(trace).key


def _steps(trace: Trace) -> list[tuple[Stage, Stage]]:
    manifest = trace.manifest
    broken = manifest.failure.stage if manifest.failure else None
    return [
        (earlier, stage)
        for earlier, stage in pairwise(manifest.stages if manifest.lane == "own" else ())
        if stage.phase in _PHASES and earlier.form == stage.form == "ir" and stage.key != broken
    ]


def _first_ir(trace: Trace) -> Stage:
    stages = [stage for stage in trace.manifest.portable_stages if stage.phase == "frontend"]
    if trace.manifest.lane == "llvm" or not stages or trace.manifest.invalid_input:
        raise UsageError("only a program that our own pipeline has compiled can be proved")
    return stages[-1]


def _require(function: str, stage: Stage, where: str) -> None:
    if function not in stage.functions:
        hint = did_you_mean(function, stage.functions)
        raise UsageError(f"there is no function `{function}` {where}{f'; {hint}' if hint else ''}")


def _in_child(pair: Callable[[], Pair], stage: str, function: str, limits: ProofLimits) -> Proof:
    decide = import_module("compiler.tools.prove.decide").decide  # Z3 is loaded once, when needed
    with scratch_file("proof") as result, scratch_file("proof") as log:
        work = partial(_work, lambda: decide(pair(), limits.seconds), limits)
        with Child(work, [result.fileno(), result.fileno(), log.fileno()]) as child:
            status = child.wait()
        result.seek(0)
        log.seek(0)
        answer, errors = result.read(), log.read().decode(errors="replace")
    if status == 0:
        proof = msgspec.json.decode(answer, type=Proof)
        return msgspec.structs.replace(proof, stage=stage)
    proof = Proof(stage=stage, function=function, verdict="unknown", detail="")
    if status == -signal.SIGPROF:
        proof.detail, proof.seconds = f"time: no answer in {limits.seconds:g} s", limits.seconds
    elif status == -signal.SIGKILL or any(w in errors for w in ("memory", "Memory", "bad_alloc")):
        proof.detail = f"size: the proof needs more than {limits.memory_bytes >> 20} MiB of memory"
    else:
        proof.detail = f"the prover failed: {errors.strip()[-300:] or f'status {status}'}"
    return proof


def _work(decide: Callable[[], Proof], limits: ProofLimits) -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, limits.seconds + _GRACE_SECONDS)
    if (pages := Path("/proc/self/statm")).exists():
        inherited = int(pages.read_text().split()[0]) * resource.getpagesize()
        lower_limit(resource.RLIMIT_AS, inherited + limits.memory_bytes)
    proof = decide()
    proof.seconds = round(process_time(), 3)
    write_all(1, msgspec.json.encode(proof))
