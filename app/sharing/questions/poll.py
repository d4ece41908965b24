"""A question as a room puts it: what counts as an answer, and what the answers add up to."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated

from msgspec import Meta, Struct

from app.errors import InvalidError, RefusalError
from app.rendering.context import NothingToShowError, ViewContext
from app.sharing.questions.question import (
    LONGEST_ANSWER,
    MOST_CHOICES,
    REVEAL,
    is_asked,
    tidy_output,
)
from app.sharing.questions.view import pose, question_id
from compiler.support.diagnostics import UsageError

_MOST_TYPED = 8  # different typed answers in a tally


class Answer(Struct, forbid_unknown_fields=True):
    picked: Annotated[list[str], Meta(max_length=MOST_CHOICES)] = []
    typed: Annotated[str, Meta(max_length=2 * LONGEST_ANSWER)] = ""


class Tally(Struct, frozen=True):
    question: str
    answered: int
    counts: dict[str, int]  # by a choice's key, or by the text of the commonest typed answers
    right: int | None = None  # after the reveal


class Poll(Struct, frozen=True, kw_only=True):
    """Followers are sent it. Rooms outlive an upgrade: add a field only with a default."""

    id: str
    choices: list[str]  # their keys; none if the answer is typed
    solution: str | None = None  # only once it is revealed, which closes the poll

    @property
    def is_open(self) -> bool:
        return self.solution is None

    def spell(self, answer: Answer) -> str:
        """As it is stored: equal answers are equal texts."""
        if not self.choices:
            typed = tidy_output(answer.typed)
            if len(typed) > LONGEST_ANSWER:
                raise InvalidError(f"An answer may have at most {LONGEST_ANSWER} characters.")
            return typed
        picked = set(answer.picked)
        if not picked.issubset(self.choices):
            raise InvalidError("That answer has a choice that the question does not offer.")
        return " ".join(key for key in self.choices if key in picked)

    def tally(self, answers: Mapping[str, int]) -> Tally:
        """`answers` says how many gave each."""
        counts: Counter[str] = Counter()
        for answer, count in sorted(answers.items()):
            for key in answer.split() if self.choices else [answer]:
                counts[key] += count
        shown = counts.most_common(None if self.choices else _MOST_TYPED)
        right = None if self.solution is None else answers.get(self.solution, 0)
        return Tally(self.id, sum(answers.values()), dict(shown), right)


async def poll_of(ctx: ViewContext) -> Poll | None:
    """None if the page shows no question, or says why it cannot."""
    if not is_asked(ctx.state):
        return None
    with suppress(NothingToShowError, RefusalError, UsageError):
        question = await pose(ctx)
        right = " ".join(choice.key for choice in question.choices if choice.right)
        solution = right if question.output is None else tidy_output(question.output)
        return Poll(
            id=question_id(ctx, question),
            choices=[choice.key for choice in question.choices],
            solution=solution if REVEAL in ctx.state else None,
        )
    return None
