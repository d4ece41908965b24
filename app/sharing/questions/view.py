"""The Question tab, and the Ask dialog's list of what can be asked about the view on show."""

from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import app.sharing.questions.kinds  # noqa: F401
from app.rendering.context import NothingToShowError, ViewContext
from app.rendering.graphs.pictures import Panel, draw, graph_of
from app.rendering.registry import TemplateData, chosen_tab, part, tab
from app.rendering.source import source_lines
from app.service.compiled import digest
from app.sharing.questions.question import (
    ABOUT,
    KIND,
    KINDS,
    LONGEST_ANSWER,
    MOST_CHOICES,
    REVEAL,
    ROUND,
    TAB,
    TEXT,
    Kind,
    Question,
    Subjects,
)
from compiler.support.source import clean_source

_MOST_SUBJECTS = 500


class _Offer(NamedTuple):
    kind: Kind
    subjects: Subjects
    chosen: str


def _ignores_stage(ctx: ViewContext) -> bool:
    kind = KINDS.get(ctx.state.get(KIND, ""))
    return kind is not None and kind.ignores_stage


def _subjects(ctx: ViewContext, kind: Kind) -> Subjects:
    with suppress(NothingToShowError):
        return kind.subjects(ctx)
    return {}


async def pose(ctx: ViewContext) -> Question:
    """The question that the state names. Raises NothingToShowError."""
    kind, about = KINDS.get(ctx.state.get(KIND, "")), ctx.state.get(ABOUT, "")
    if kind is None:
        raise NothingToShowError("No question is set. Ask makes one of any diff, graph or step.")
    if about not in _subjects(ctx, kind):
        raise NothingToShowError("This question does not fit the program on show. Ask another.")
    question = await kind.pose(ctx, about)
    if not question.choices and question.output is None:
        raise NothingToShowError("There is nothing here to choose from. Ask another question.")
    if len(question.choices) > MOST_CHOICES:
        raise NothingToShowError(
            f"This question would have {len(question.choices):,} choices, and the most is "
            f"{MOST_CHOICES}. Ask about a smaller function."
        )
    return question


def question_id(ctx: ViewContext, question: Question) -> str:
    """Answers are filed under it. It is made of nothing that the reveal keeps back."""
    place = None if _ignores_stage(ctx) else ctx.stage.key
    asked = [ctx.state.get(key, "") for key in (KIND, ABOUT, ROUND, "stdin")]
    choices = [(choice.key, choice.label) for choice in question.choices]
    return digest(
        ctx.compiled.id, place, ctx.function, asked, question.sentence, question.given, choices
    )


@tab(
    TAB,
    "Question",
    order=5,
    manual="teaching#questions",
    when=lambda ctx: KIND in ctx.state,
    ignores_stage=_ignores_stage,
    conceals=lambda ctx: KIND in ctx.state,
)
async def question_tab(ctx: ViewContext) -> TemplateData:
    try:
        question = await pose(ctx)
    except NothingToShowError as error:
        leave = {"Leave the question": {"tab": ctx.state.get("question.from", ""), KIND: ""}}
        raise NothingToShowError(str(error), leave) from None
    picture = None
    if question.diagram:
        panel = Panel("", question.diagram, question.syntax)
        picture = await draw(ctx, panel, lambda _: {})
    source = clean_source(ctx.compiled.request.source)
    lines = groupby(question.rows, lambda row: row.span.line if row.span else 0)
    return {
        "question": question,
        "id": question_id(ctx, question),
        "kind": KINDS[ctx.state[KIND]],
        "sentence": ctx.state.get(TEXT) or question.sentence,
        "revealed": REVEAL in ctx.state,
        "choices": {choice.key: choice for choice in question.choices},
        "picture": picture,
        "token_lines": [list(line) for _, line in lines] if question.figure == "tokens" else [],
        "source": source_lines(source, ctx.manifest.language)
        if question.figure == "source"
        else [],
        "longest": LONGEST_ANSWER,
    }


@part("ask", template="questions/offers.html")
async def offers(ctx: ViewContext) -> TemplateData:
    """Those that suit the open tab come first."""
    found, open_tab = [], chosen_tab(ctx).name
    for kind in KINDS.values():
        if kind.only_there and open_tab not in kind.tabs:
            continue
        asking = replace(ctx, state={**ctx.state, "tab": TAB, KIND: kind.name})
        if subjects := _subjects(asking, kind):
            chosen = next((name for name in _selected(asking) if name in subjects), "")
            shown = {*list(subjects)[:_MOST_SUBJECTS], chosen}
            found.append(_Offer(kind, {k: v for k, v in subjects.items() if k in shown}, chosen))

    def rank(offer: _Offer) -> int:
        tabs = offer.kind.tabs
        return tabs.index(open_tab) if open_tab in tabs else len(KINDS)

    return {"offers": sorted(found, key=rank)}


def _selected(ctx: ViewContext) -> list[str]:
    """The names that the selection could have as a subject, the most exact first."""
    selection = ctx.selection
    with suppress(NothingToShowError):
        graph = graph_of(ctx)
        if (block := graph.selected(selection)) is not None:
            row = [f"#{id_}" for id_ in selection.ids[:1]]
            return [*row, *filter(None, [selection.value]), graph.name(block)]
    return []
