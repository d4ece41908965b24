"""Compare's proofs of B against A, function by function."""

import asyncio
from typing import NamedTuple

from app.rendering.context import NothingToShowError, ViewContext
from app.rendering.proofs import known_proofs, more_proofs, prove_against, reference
from compiler.tools.prove import common_functions
from compiler.tools.prove.verdicts import Proof


class VerdictTable(NamedTuple):
    functions: list[str]
    proofs: dict[str, Proof]
    trouble: str


async def verdict_table(a: ViewContext, b: ViewContext, seconds: float = 0) -> VerdictTable:
    """The verdicts that are known after looking for more for `seconds`."""
    folded = set(b.manifest.library) - {b.function}
    functions = [name for name in common_functions(a.trace, b.trace) if name not in folded]
    if not functions:
        raise NothingToShowError("Functions are paired by name, and A and B have none in common.")
    packed = await asyncio.to_thread(reference, a.trace)
    wanted = [(name, packed) for name in sorted(functions, key=lambda name: name != b.function)]
    trouble = ""
    if seconds:
        trouble = await more_proofs(b, prove_against, wanted, seconds)
    elif not b.live:  # for a link or a room, which is to keep the verdict on show
        trouble = await more_proofs(b, prove_against, wanted[:1], float("inf"))
    proofs = await known_proofs(b.service, b.compiled, prove_against, wanted)
    return VerdictTable(functions, {proof.function: proof for proof in proofs}, trouble)


async def known_proof(a: ViewContext, b: ViewContext) -> Proof | None:
    packed = await asyncio.to_thread(reference, a.trace)
    return await b.service.peek(b.compiled, prove_against, (b.function, packed))
