"""The prover's marks on the pipeline. The page asks for them again until all are in."""

from collections import Counter, defaultdict

from msgspec import Struct
from starlette.responses import Response

from app.rendering.context import ViewContext
from app.rendering.names import demangle
from app.rendering.proofs import (
    SECONDS_PER_ANSWER,
    WORST_FIRST,
    Change,
    change_on_show,
    is_proving,
    known_proofs,
    more_proofs,
    prove_change,
)
from app.rendering.registry import part
from app.rendering.templating import render
from app.web.parts import json_response
from compiler.tools.prove import changed_pairs
from compiler.tools.prove.verdicts import Proof, Verdict

_MOST_NAMED = 8


class Mark(Struct):
    verdict: Verdict
    title: str


class Verdicts(Struct):
    marks: dict[str, Mark] = {}  # by the stage's key
    summary: str = ""  # HTML
    finished: bool = True
    has_shown: bool = False  # whether the verdict on the open diff is among them


@part("verdicts")
async def verdicts(ctx: ViewContext) -> Response:
    return json_response(await known_verdicts(ctx, SECONDS_PER_ANSWER))


async def known_verdicts(ctx: ViewContext, seconds: float = 0) -> Verdicts:
    """Those that are known after looking for more for `seconds`."""
    if not is_proving(ctx):
        return Verdicts()
    pairs, shown = changed_pairs(ctx.trace), change_on_show(ctx)
    changes = _by_urgency(ctx, pairs, shown)
    trouble = await more_proofs(ctx, prove_change, changes, seconds) if seconds else ""
    found = await known_proofs(ctx.service, ctx.compiled, prove_change, changes)
    known = {(proof.stage, proof.function): proof for proof in found}
    by_stage: dict[str, dict[str, Proof | None]] = defaultdict(dict)
    for key, function in changes:
        by_stage[key][function] = known.get((key, function))
    marks = {
        stage.key: mark
        for stage, function in zip(ctx.manifest.stages, ctx.hosts, strict=True)
        if (mark := _mark(by_stage[stage.key], function))
    }
    tally = Counter(proof.verdict for proof in found)
    in_order = (known[change] for change in pairs if change in known)
    summary = render(
        "page/verdicts.html",
        tally=[(verdict, tally[verdict]) for verdict in WORST_FIRST if tally[verdict]],
        known=len(known),
        total=len(changes),
        wrong=next((proof for proof in in_order if proof.verdict == "differs"), None),
        trouble=trouble,
    )
    finished = len(known) == len(changes) or bool(trouble)
    return Verdicts(marks, summary, finished, shown in known)


def _by_urgency(ctx: ViewContext, pairs: list[Change], shown: Change | None) -> list[Change]:
    """The one on show, then the chosen function's, and the library's last."""
    chosen = set(zip((stage.key for stage in ctx.manifest.stages), ctx.hosts, strict=True))
    library = set(ctx.manifest.library)
    return sorted(pairs, key=lambda each: (each != shown, each not in chosen, each[1] in library))


def _mark(proofs: dict[str, Proof | None], chosen: str) -> Mark | None:
    """The chosen function's verdict, as the sizes beside it are; but no wrong change is hidden."""
    known = {name: proof.verdict for name, proof in proofs.items() if proof}
    names = sorted(known, key=lambda name: WORST_FIRST.index(known[name]))
    if not names:
        return None
    title = "\n".join(f"{demangle(name)}: {known[name]}" for name in names[:_MOST_NAMED])
    title += "\n…" * (len(names) > _MOST_NAMED)
    if known[names[0]] == "differs" or (chosen not in proofs and len(known) == len(proofs)):
        return Mark(known[names[0]], title)
    return Mark(known[chosen], title) if chosen in known else None
