"""The gallery. Each file of examples/ is a program whose first comment lines hold TOML.

Those lines start with `//!`, or in IR with `;!`, so the file compiles as it is. They give the
fields of `Example` from `title` on, and the page shows the program without them.

Each file of examples/course/ is a `Lecture` in TOML.
"""

import tomllib
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Annotated

import msgspec

from app.resources import EXAMPLES
from compiler.frontend.languages import language_of_file
from compiler.support.diagnostics import UsageError
from compiler.support.options import LanguageName, Options, RunOptions
from compiler.support.source import clean_source
from compiler.tools.explain import TERMS


def _search_words(views: list[dict[str, str | int]], stages: tuple[str, ...] = ()) -> str:
    """The tabs, algorithms and stages on show, with the textbook's names for them."""
    names = list(stages)
    for view in views:
        subject = view.get("steps.algorithm") or view.get("stage", "")
        names += [str(view.get("tab", "")), str(subject)]
    return " ".join(f"{name} {TERMS.get(name, '')}" for name in dict.fromkeys(names) if name)


class Example(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str  # the file's, without its suffix
    language: LanguageName
    source: str
    title: str
    summary: str
    group: str
    order: int  # in the gallery; the page opens on the lowest
    shows: tuple[str, ...] = ()  # the stages whose explanation links here
    stdin: str = ""
    options: Options = Options()
    run: RunOptions = RunOptions()
    view: dict[str, str | int] = {}  # the page's state: tab, stage, function, …

    @property
    def search_words(self) -> str:
        return f"{self.name} {_search_words([self.view], self.shows)}"


class Program(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    source: str
    language: LanguageName | None = None
    stdin: str = ""
    options: Options = Options()


class Slide(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A lecture's step."""

    program: str
    caption: str
    view: dict[str, str | int]  # the page's state
    question: dict[str, str] = {}  # `kind`, and perhaps `about` and `text`


class Lecture(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str  # the file's, without its number and suffix
    order: int  # the file's number
    title: str
    summary: str
    programs: dict[str, Program]
    steps: Annotated[list[Slide], msgspec.Meta(min_length=1)]

    def __post_init__(self) -> None:
        for number, step in enumerate(self.steps, 1):
            if step.program not in self.programs:
                raise ValueError(f"step {number} needs a table `[programs.{step.program}]`")

    @property
    def search_words(self) -> str:
        return f"lecture {self.name} {_search_words([step.view for step in self.steps])}"


def load_example(path: Path) -> Example:
    language = language_of_file(path)
    assert language, f"no language has the suffix of {path.name}"
    marker = language.highlighting.line_comment + "!"
    lines = path.read_text("utf-8").splitlines(keepends=True)
    header = list(takewhile(lambda line: line.startswith(marker), lines))
    fields = tomllib.loads("".join(line.removeprefix(marker) for line in header))
    source = "".join(lines[len(header) :]).lstrip("\n")
    return msgspec.convert(
        {**fields, "name": path.stem, "language": language.name, "source": source}, Example
    )


@cache
def examples() -> dict[str, Example]:
    """By name, in the gallery's order."""
    found = [load_example(path) for path in EXAMPLES.iterdir() if language_of_file(path)]
    return {e.name: e for e in sorted(found, key=lambda e: (e.order, e.name))}


def load_lecture(path: Path) -> Lecture:
    """Raises UsageError."""
    order, _, name = path.stem.partition("-")
    try:
        if not (order.isdecimal() and name):
            raise ValueError("its name needs a number first, as in `4-ssa.toml`")
        fields = tomllib.loads(clean_source(path.read_bytes()))
        return msgspec.convert({**fields, "name": name, "order": int(order)}, Lecture)
    except (ValueError, msgspec.ValidationError) as error:
        raise UsageError(f"the lecture `{path.name}` cannot be read: {error}") from None


@cache
def lectures() -> dict[str, Lecture]:
    """By name, in the course's order."""
    found = map(load_lecture, (EXAMPLES / "course").glob("*.toml"))
    return {each.name: each for each in sorted(found, key=lambda each: each.order)}


def example_showing(stage_name: str) -> Example | None:
    return next((e for e in examples().values() if stage_name in e.shows), None)
