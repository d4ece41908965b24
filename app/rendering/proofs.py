"""The prover's verdicts for views. Each is its own job, so they stream in and links keep them."""

from collections.abc import Iterable, Sequence
from time import monotonic
from typing import TypeVar

from msgspec.structs import replace

from app.errors import ForbiddenError, InvalidError
from app.rendering.context import ViewContext
from app.service.compiled import Compiled, bundle, unbundle
from app.service.jobs import Job, job
from app.service.service import Service
from app.service.subject import Subject
from compiler.tools import prove
from compiler.tools.prove.verdicts import Proof, ProofLimits, Verdict
from compiler.trace.manifest import Trace

_P = TypeVar("_P")

Change = tuple[str, str]  # a stage's key, and a function that it changed

WORST_FIRST: tuple[Verdict, ...] = ("differs", "unknown", "bounded", "proved")
SECONDS_PER_ANSWER = 0.3


@job("proof", compiles=False, proves=True, background=True)
def prove_change(subject: Subject, change: Change) -> Proof:
    return prove.prove_stage(subject.trace, *change, _limits(subject))


@job("proof-against", compiles=False, proves=True, background=True)
def prove_against(subject: Subject, wanted: tuple[str, bytes]) -> Proof:
    """A function against that of another program, which `reference` has packed."""
    function, other = wanted
    return prove.prove_programs(unbundle(other), subject.trace, function, _limits(subject))


def _limits(subject: Subject) -> ProofLimits:
    limits = subject.limits
    return ProofLimits(seconds=limits.proof_seconds, memory_bytes=limits.compile_bytes)


def reference(trace: Trace) -> bytes:
    """What the prover reads of a program. Timings are left out, as this is part of a job's key."""
    stages = [
        replace(s, seconds=0) for s in trace.manifest.portable_stages if s.phase == "frontend"
    ]
    return bundle(Trace(replace(trace.manifest, stages=stages), trace.chunks))


def is_proving(ctx: ViewContext) -> bool:
    return "prove" in ctx.state and ctx.compiled.done and ctx.manifest.lane != "llvm"


def change_on_show(ctx: ViewContext) -> Change | None:
    """The change that the page is to give a verdict on, if there is one."""
    if not is_proving(ctx) or not ctx.manifest.stages:
        return None
    change = (ctx.stage.key, ctx.hosts[ctx.position])
    return change if change in prove.changed_pairs(ctx.trace) else None


async def known_proofs(
    service: Service, compiled: Compiled, job: Job[_P, Proof], parameters: Iterable[_P]
) -> list[Proof]:
    """Those found already. They are found in order, so after a gap the store is not asked."""
    proofs: list[Proof] = []
    missing = False
    for parameter in parameters:
        proof = await service.peek(compiled, job, parameter, in_store=not missing)
        missing |= proof is None
        proofs += [proof] if proof else []
    return proofs


async def more_proofs(
    ctx: ViewContext, job: Job[_P, Proof], parameters: Sequence[_P], seconds: float
) -> str:
    """Find the missing ones in order, starting none after `seconds`. Says why it cannot go on."""
    deadline = None
    try:
        for parameter in parameters:
            if await ctx.service.peek(ctx.compiled, job, parameter):
                continue
            deadline = deadline or monotonic() + seconds
            if monotonic() > deadline:
                break
            await ctx.service.job(ctx.compiled, job, parameter)
    except (ForbiddenError, InvalidError) as error:
        return error.message
    return ""
