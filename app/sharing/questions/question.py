"""A question, and how a kind of question is added: a decorated function in kinds/.

The page's state names a question, so links, lectures, rooms and exports all carry it. It has
`tab=question`, and the keys below. Links store the names of kinds and subjects for good.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeVar

from app.rendering.context import ViewContext
from app.rendering.graphs.diagram import Diagram
from app.rendering.graphs.walkthrough import Frame
from app.rendering.markup import Syntax
from compiler.trace.rows import Row

_V = TypeVar("_V")

TAB = "question"
KIND = "question.kind"
ABOUT = "question.about"  # one of the kind's subjects
TEXT = "question.text"  # the lecturer's sentence, in place of the kind's own
ROUND = "question.round"  # a new round of the same question starts with no answers
REVEAL = "question.reveal"

MOST_CHOICES = 400
LONGEST_ANSWER = 500  # characters, of one that is typed

Subjects = dict[str, str]  # what a question can be about: each one's name, and the words for it
WHOLE: Subjects = {"": ""}  # of a kind that needs no subject


@dataclass(frozen=True)
class Choice:
    key: str  # never tells whether it is right
    label: str
    right: bool
    why: str = ""  # with code between backticks


@dataclass(frozen=True, kw_only=True)
class Question:
    """Only `right`, `why`, `output` and `moral` may give the answer away."""

    sentence: str
    given: str = ""  # what else one must know to answer
    choices: list[Choice] = field(default_factory=list)
    has_one_answer: bool = False  # by its nature, so that saying so gives nothing away
    output: str | None = None  # the answer, if it is typed and not chosen
    moral: str = ""
    # What is on show: a graph whose blocks are the choices, rows or tokens that are, or the code
    # or the source, with the choices beside it.
    figure: Literal["graph", "rows", "tokens", "code", "source"]
    diagram: Diagram | None = None
    rows: list[Row] = field(default_factory=list)
    syntax: Syntax = "ir"
    here: int | None = None  # the row or token that it is about; in the source, the line
    step: Frame | None = None  # of an algorithm, whose tables are shown too


Pose = Callable[[ViewContext, str], Awaitable[Question]]


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    subjects: Callable[[ViewContext], Subjects]  # none where the kind does not apply
    pose: Pose
    tabs: tuple[str, ...]  # those that it suits; the first shows the answer
    only_there: bool  # whether Ask leaves it out in other tabs
    ignores_stage: bool


KINDS: dict[str, Kind] = {}


def kind(
    name: str,
    title: str,
    subjects: Callable[[ViewContext], Subjects],
    *,
    tabs: tuple[str, ...],
    only_there: bool = False,
    ignores_stage: bool = False,
) -> Callable[[Pose], Pose]:
    def register(pose: Pose) -> Pose:
        KINDS[name] = Kind(name, title, subjects, pose, tabs, only_there, ignores_stage)
        return pose

    return register


def is_asked(state: Mapping[str, str]) -> bool:
    return state.get("tab") == TAB and KIND in state


def unrevealed(state: Mapping[str, _V]) -> dict[str, _V]:
    """A link or a file is an exercise, even if its sender has seen the answer."""
    return {key: value for key, value in state.items() if key != REVEAL}


def tidy_output(text: str) -> str:
    """Spacing and line breaks are not marked. static/src/sharing/question/sheet.js agrees.

    A NUL can be neither typed, shown in HTML nor stored in PostgreSQL.
    """
    return " ".join(text.replace("\0", "").split())
