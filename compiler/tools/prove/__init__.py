"""Proves that a stage kept a function's meaning, or finds an input on which it did not.

Each call needs only traces, and works in a throw-away child. docs/internals/prover.md has the
method, and the order in which to read these files.
"""

import gc
import re
import resource
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from time import process_time

import msgspec

from compiler.frontend.dump.modules import is_whole, why_not_whole
from compiler.frontend.llvm_ir.restore import restore_module
from compiler.ir import startup
from compiler.ir.nodes import Function
from compiler.support.diagnostics import UsageError, did_you_mean
from compiler.support.isolation.child import Child, lower_limit, write_all
from compiler.support.isolation.memory_file import scratch_file
from compiler.support.options import DEFAULT_OPTIONS, Options
from compiler.tools.prove.verdicts import DEFAULT_PROOF_LIMITS, Proof, ProofLimits
from compiler.trace.manifest import Stage, Trace

_PHASES = ("optimize", "swar")
_FOREIGN_PASS = "logged pass"  # whatever its name, it is granted nothing that one of ours is
_VARIABLE = re.compile(r"^@(\S+) = (.*)", re.MULTILINE)
_DECLARATION = re.compile(r'^declare [^@\n]*@"?([^"(]+)', re.MULTILINE)
_RECURSION_LIMIT = 30_000  # a read walks back through the writes before it
_GRACE_SECONDS = 1  # the child keeps to its time by itself; after this much more it is ended


def changed_pairs(trace: Trace) -> list[tuple[str, str]]:
    """Each stage's key with each function that it changed, in the pipeline's order."""
    return [
        (stage.key, function)
        for earlier, stage in _steps(trace)
        for function in (stage.functions if _alters_all(trace, earlier, stage) else stage.changed)
        if function in earlier.functions and function in stage.functions
    ]


def prove_stage(
    trace: Trace, stage: str, function: str, limits: ProofLimits = DEFAULT_PROOF_LIMITS
) -> Proof:
    """Whether the function after the stage does what it did before, wherever that was defined."""
    later = trace.manifest.stage(stage)
    earlier = next((a for a, b in _steps(trace) if b is later), None)
    if earlier is None and trace.manifest.lane == "dump":
        raise UsageError(f"`{stage}` cannot be proved: {_why_not_logged(trace, later)}")
    if earlier is None:
        raise UsageError(
            f"`{stage}` cannot be proved: only our own pipeline's `optimize` and `swar` stages can"
        )
    _require(function, earlier, f"before `{stage}`")
    _require(function, later, f"after `{stage}`")
    if trace.manifest.lane == "dump":
        from compiler.tools.logs.proving import prove_logged  # which imports this package

        def prover(sides: Callable[[], tuple[Function, Function]], share: ProofLimits) -> Proof:
            return prove_functions(sides, function, _FOREIGN_PASS, limits=share)

        proof = prove_logged(trace, earlier, later, function, limits, prover)
        return msgspec.structs.replace(proof, stage=stage)

    def functions() -> tuple[Function, Function]:
        before, after = restore_module(trace, earlier.key), restore_module(trace, stage)
        return before.functions[function], after.functions[function]

    proof = prove_functions(functions, function, later.name, trace.manifest.options, limits)
    return msgspec.structs.replace(proof, stage=stage)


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

    def functions() -> tuple[Function, Function]:
        before, after = (restore_module(trace, compared_stage(trace)) for trace in (a, b))
        return before.functions[function], after.functions[function]

    return prove_functions(functions, function, limits=limits)


def compared_stage(trace: Trace) -> str:
    """The key of the stage whose rows a counterexample of `prove_programs` names."""
    return _first_ir(trace).key


def prove_functions(
    functions: Callable[[], tuple[Function, Function]],
    name: str,
    stage_name: str = "",
    options: Options = DEFAULT_OPTIONS,
    limits: ProofLimits = DEFAULT_PROOF_LIMITS,
) -> Proof:
    """`functions` is called in the child, and gives the earlier and the later one."""
    decide = import_module("compiler.tools.prove.decide").decide  # Z3 is loaded only when needed

    def work() -> None:
        _confine(limits)
        decide(*functions(), stage_name, options, limits.seconds - process_time(), _report)

    with scratch_file("proof") as result, scratch_file("proof") as log:
        with Child(work, [result.fileno(), result.fileno(), log.fileno()]) as child:
            status = child.wait()
        result.seek(0)
        log.seek(0)
        lines, errors = result.read().split(b"\n")[:-1], log.read().decode(errors="replace")
    late = f"time: no answer in {limits.seconds:g} s"
    proof = Proof(stage="", function=name, verdict="unknown", detail=late)
    if lines:  # the child reports each better verdict, so one survives if it is ended
        proof = msgspec.json.decode(lines[-1], type=Proof)
    if status == -signal.SIGPROF:
        proof.seconds = limits.seconds + _GRACE_SECONDS
    elif status and proof.verdict == "unknown":
        if status == -signal.SIGKILL or re.search("out of memory|MemoryError|bad_alloc", errors):
            proof.detail = f"size: the proof needs more than {limits.memory_bytes >> 20} MiB"
        elif "RecursionError" in errors:
            proof.detail = "size: it makes too many writes in a row"
        else:
            proof.detail = f"the prover failed: {errors.strip()[-300:] or f'status {status}'}"
    proof.detail = proof.detail or late
    return proof


def _confine(limits: ProofLimits) -> None:
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, limits.seconds + _GRACE_SECONDS)
    if (pages := Path("/proc/self/statm")).exists():
        inherited = int(pages.read_text().split()[0]) * resource.getpagesize()
        lower_limit(resource.RLIMIT_AS, inherited + limits.memory_bytes)
    sys.setrecursionlimit(_RECURSION_LIMIT)
    gc.freeze()  # the search collects its own garbage, but must leave the parent's alone


def _report(proof: Proof) -> None:
    proof.seconds = round(process_time(), 3)
    write_all(1, msgspec.json.encode(proof) + b"\n")


def _steps(trace: Trace) -> list[tuple[Stage, Stage]]:
    manifest = trace.manifest
    if manifest.lane == "dump":
        return [pair for pair in pairwise(manifest.stages) if all(map(is_whole, pair))]
    broken = manifest.failure.stage if manifest.failure else None
    return [
        (earlier, stage)
        for earlier, stage in pairwise(manifest.stages if manifest.lane == "own" else ())
        if stage.phase in _PHASES and earlier.form == stage.form == "ir" and stage.key != broken
    ]


def _why_not_logged(trace: Trace, stage: Stage) -> str:
    stages = trace.manifest.stages
    at = stages.index(stage)
    if not at:
        return "the log does not have the IR before it"
    return why_not_whole(stages[at - 1 : at + 1]) if stage.form == "ir" else "it is machine IR"


def _alters_all(trace: Trace, earlier: Stage, stage: Stage) -> bool:
    """Whether a pass changed what a variable starts as, or gave or took a callee's body."""
    if stage.phase != "optimize" or earlier.preamble == stage.preamble:
        return False
    texts = [trace.preamble(each.key) for each in (earlier, stage)]
    old, new = (dict(_VARIABLE.findall(text)) for text in texts)
    was_declared, is_declared = (set(_DECLARATION.findall(text)) for text in texts)
    names = {*(old.keys() & new.keys()), *startup.LISTS}
    return any(old.get(name) != new.get(name) for name in names) or bool(
        was_declared & stage.functions.keys() or is_declared & earlier.functions.keys()
    )


def _first_ir(trace: Trace) -> Stage:
    stages = [stage for stage in trace.manifest.portable_stages if stage.phase == "frontend"]
    if trace.manifest.lane != "own" or not stages or trace.manifest.invalid_input:
        raise UsageError("only a program that our own pipeline has compiled can be proved")
    return stages[-1]


def _require(function: str, stage: Stage, where: str) -> None:
    if function not in stage.functions:
        hint = did_you_mean(function, stage.functions)
        raise UsageError(f"there is no function `{function}` {where}{f'; {hint}' if hint else ''}")
