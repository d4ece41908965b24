"""Splits a log at its headings, and what stands under each into functions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from compiler.frontend.dump.text import HEADING, STARS, headings, without_messages
from compiler.frontend.llvm_ir.tokens import bare_name
from compiler.llvm.bridge.syntax import NAME

_HEADING = re.compile(
    rf"{HEADING}(?:(?P<rest>.*?) ?\*\*\*:?(?: \((?:function|scc|loop): .*\))?|.*\Z)", re.MULTILINE
)
_SILENT = re.compile(r" (?:omitted because no change|filtered out|ignored)$")
_UNIT = re.compile(
    r'(.{0,1000}?) on (\[module\]|\(.*\)|loop .*|(?:Parallel )?Loop at .*|\S+|".*")$'
)
_LEGACY_NAME = re.compile(r" \(([\w-]+)\)$")
_DEFINE = re.compile(rf"\n[ \t]*+define\b[^@\n]*+@({NAME})\s*+\(")
_CLOSE = re.compile(r"\n[ \t]*+\}[ \t]*+(?:;.*)?(?=\n|\Z)")
_CLOSE_ON_A_LINE = re.compile(r"(?m)^(?>.*?\b(?:ret|br|unreachable)\b).*\}[ \t]*+(?:;.*)?$")
_ATTRIBUTES = "\n; Function Attrs:"
_MODULE_ID = re.compile(r"\n; ModuleID = (.*)")
_OUTSIDE = re.compile(rf"\n[ \t]*+((?:declare |target |[@%$]{NAME} *=).*)")
_MACHINE = re.compile(r"\n# Machine code for function (.*):[^:\n]*")
_MACHINE_END = "\n# End machine code for function"
_LOOP = re.compile(r"\n; (?:Preheader|Loop):")
_LONGEST_NAME = 60


class Heading(NamedTuple):
    when: Literal["start", "before", "after", "deleted"]
    name: str  # fit to be a stage's
    title: str  # the long name of a pass of the code generator
    unit: str  # what follows `on`
    silent: bool  # it says that nothing is printed

    @property
    def is_on_a_loop(self) -> bool:
        return self.unit.startswith(("loop ", "Loop at", "Parallel Loop"))

    @property
    def function(self) -> str:
        """The one that the pass was given, if the heading says."""
        if self.unit.startswith("loop "):
            return self.unit.partition(" in function ")[2]
        return "" if self.is_on_a_loop or self.unit.startswith(("[", "(")) else self.unit


class Text(NamedTuple):
    """A function as a dump has it."""

    text: str
    line: int  # of the log, on which the text starts; 0 if it was put together from several


@dataclass
class Section:
    heading: Heading
    text: str  # from the end of the heading
    line: int  # on which the text starts
    kind: Literal["nothing", "ir", "loop", "machine"] = "nothing"
    functions: dict[str, Text] = field(default_factory=dict)
    outside: list[str] = field(default_factory=list)  # declarations, types and variables
    module_id: str = ""
    broken: bool = False  # a function in it has no end
    heading_line: int = field(init=False)

    def __post_init__(self) -> None:
        self.heading_line = self.line


def sections(log: str) -> Iterator[Section]:
    line, counted = 1, 0
    found = list(headings(log, _HEADING))
    for match, following in zip(found, [*found[1:], None], strict=False):
        line, counted = line + log.count("\n", counted, match.start()), match.start()
        if match["rest"] is None:  # the log ends in its heading
            yield Section(Heading("after", "", "", "", False), "", line, broken=True)
            return
        text = log[match.end() : following.start() if following else len(log)]
        words = match[0][match[0].index(STARS) + len(STARS) : match.end("rest") - match.start()]
        section = Section(_heading(words), without_messages(text), line)
        if not section.heading.silent:
            _split(section)
        yield section


@lru_cache(1 << 12)
def _heading(words: str) -> Heading:
    words, silent = _SILENT.subn("", words.removesuffix(" (invalidated)").strip())
    if words.startswith("Dump At Start"):
        return Heading("start", "input", "", "[module]", False)
    when: Literal["before", "after", "deleted"] = "after"
    if words.startswith("Dump Before"):
        when = "before"
    elif words.startswith("Pass") and words.endswith(" invalidated"):
        when, words = "deleted", words.removesuffix(" invalidated")
    words = re.sub(r"^(?:Dump \w+|Pass|Deleted After)\s*(?:\d+-(?=[A-Z]))?", "", words)
    unit = _UNIT.match(words)
    title = unit[1] if unit else words
    if legacy := _LEGACY_NAME.search(title):
        name, title = legacy[1], title[: legacy.start()]
    else:
        name, title = title.partition("<")[0].rpartition("::")[2], ""
        name = re.sub(r"(?<=[a-zA-Z\d])Pass$", "", name.strip())
    # A dot would pass for the number of a second run.
    name = re.sub(r"[^\w+-]+", "-", name).strip("-")[:_LONGEST_NAME] or "pass"
    return Heading(when, name, title, unit[2] if unit else "", bool(silent))


def _split(section: Section) -> None:
    text = section.text
    if machine := _MACHINE.search(text):
        end = text.find(_MACHINE_END, machine.end())
        section.kind, section.broken = "machine", end < 0
        line = section.line + text.count("\n", 0, machine.end())
        section.functions[machine[1]] = Text(text[machine.end() : end], line)
        return
    if not text.startswith("\n"):  # the old pass manager goes on in the heading's line
        section.text = text = f"\n{text}"
        section.line -= 1
    first = _DEFINE.search(text)
    loop = _LOOP.search(text, 0, first.start() if first else len(text))
    for module in _MODULE_ID.finditer(text):
        if section.module_id or (first and first.start() < module.start()) or loop:
            section.text = text = text[: module.start() + 1]  # `opt -S` has printed its result
            break
        section.module_id = module[1]
    if loop:
        section.kind = "loop"
        return
    _split_functions(section)
    if section.functions or section.outside or section.module_id:
        section.kind = "ir"


def _split_functions(section: Section) -> None:
    text, line, done = section.text, section.line, 0
    heads = list(_DEFINE.finditer(text))
    for head, following in zip(heads, [*heads[1:], None], strict=False):
        limit = following.start() if following else len(text)
        close = _CLOSE.search(text, head.end(), limit)
        close = close or _CLOSE_ON_A_LINE.search(text, head.start(), limit)
        if not close:
            section.broken = True
            return
        start = text.rfind("\n", done, head.start())
        start = start if start >= 0 and text.startswith(_ATTRIBUTES, start) else head.start()
        section.outside += _OUTSIDE.findall(text, done, start)
        line += text.count("\n", done, start)
        section.functions[bare_name(head[1])] = Text(text[start + 1 : close.end()], line + 1)
        line, done = line + text.count("\n", start, close.end()), close.end()
    section.outside += _OUTSIDE.findall(text, done)
