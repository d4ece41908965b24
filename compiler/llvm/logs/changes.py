"""Finds what each pass of a log changed, and sorts the changes into steps.

LLVM takes one function through many passes before it starts on the next. Between two dumps of the
whole module, the functions' lists of passes are merged into one, so that a step is one pass over
all functions. Each function's own history keeps its order.
"""

import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from compiler.llvm.logs.loops import splice
from compiler.llvm.logs.sections import Heading, Section, Text

_NUMBERS_OF_METADATA = re.compile(r"[!#]\d+")
_CONTAINERS = re.compile(r"PassManager|Adaptor")
_NAMED = 12
_MOST_COMPARISONS = 1 << 20  # to merge one function's passes with the others'
_LOOPS_IN_PART = (
    "the log has only a loop's blocks for {}, so their work shows here, with that of {}:"
    " `-print-loop-func-scope` or `-print-module-scope` prints more"
)


@dataclass(eq=False)
class Step:
    name: str
    title: str = ""
    functions: dict[str, Text] = field(default_factory=dict)  # those whose text changed
    notes: dict[str, str] = field(default_factory=dict)  # by function
    module: Section | None = None  # the dump, if it is of a whole module
    gone: list[str] = field(default_factory=list)


class _Event(NamedTuple):
    name: str
    title: str
    text: Text | None  # None if the pass changed nothing
    note: str = ""


class _Track:
    """The steps of one form: IR, or machine IR."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.texts: dict[str, str] = {}
        self._events: dict[str, list[_Event]] = {}

    def differs(self, function: str, text: str) -> bool:
        """Notes the text as the function's latest."""
        old, self.texts[function] = self.texts.get(function), text
        if old is None or old == text:
            return old is None
        return _NUMBERS_OF_METADATA.sub("", old) != _NUMBERS_OF_METADATA.sub("", text)

    def add(self, function: str, event: _Event, *, joins: bool = False) -> None:
        """With `joins`, one pass on one loop after another stays one step."""
        events = self._events.setdefault(function, [])
        if joins and events and events[-1].name == event.name:
            events.pop()
        events.append(event)

    def flush(self) -> None:
        merged: list[Step] = []
        known: dict[tuple[str, ...], list[Step]] = {}
        for function, events in self._events.items():
            names = tuple(event.name for event in events)
            if names not in known:
                known[names] = _merge(merged, names)
            for step, event in zip(known[names], events, strict=True):
                step.title = event.title
                if event.text:
                    step.functions[function] = event.text
                    step.notes[function] = event.note
        self.steps += merged
        self._events = {}


def _merge(merged: list[Step], names: tuple[str, ...]) -> list[Step]:
    """A step for each name, in order. Those that `merged` lacks are put into it."""
    blocks = [(len(merged), len(names), 0)]
    if len(merged) * len(names) <= _MOST_COMPARISONS:
        matcher = SequenceMatcher(None, [step.name for step in merged], names, autojunk=False)
        blocks = [*map(tuple, matcher.get_matching_blocks())]  # type: ignore[list-item]
    result, chosen, done = [], list[Step](), 0
    for theirs, mine, size in blocks:
        added = [Step(name) for name in names[len(chosen) : mine]]
        result += merged[done:theirs] + added + merged[theirs : theirs + size]
        chosen += added + merged[theirs : theirs + size]
        done = theirs + size
    merged[:] = result
    return chosen


class Changes:
    def __init__(self, sections: list[Section]) -> None:
        self.ir, self.machine = _Track(), _Track()
        self.modules: dict[str, set[str]] = {}  # the functions of each, by its id
        self._module = ""
        self._function = ""  # that the passes are working on
        self._unprinted: dict[str, dict[str, None]] = {}  # loop passes, by function if known
        self._loops: dict[str, str] = {}  # the latest dump of a loop that did not fit
        # Under "", the pass on the whole module that a `Before` announced; else each function's.
        self._running: dict[str, Heading] = {}
        self._from_llvm = any(section.module_id for section in sections)
        self._in_parts = any(map(self._is_plainly_a_part, sections))
        for section in sections:
            self._add(section)
        self.ir.flush()
        self.machine.flush()

    @property
    def unseen(self) -> list[str]:
        """The loop passes whose work no later dump has shown."""
        return [name for names in self._unprinted.values() for name in names]

    def _add(self, section: Section) -> None:
        heading = section.heading
        self._function = heading.function or self._function
        if heading.when == "deleted" and not _CONTAINERS.search(heading.name):
            self._unprinted.setdefault(heading.function, {})[heading.name] = None
        elif section.kind == "loop":
            self._add_loop(section)
        elif section.kind == "ir" and self._is_whole(section):
            self._add_module(section)
        elif section.kind != "nothing":
            self._add_functions(section)

    def _is_plainly_a_part(self, section: Section) -> bool:
        if section.kind != "ir" or section.module_id:
            return section.kind == "loop"
        names_it = section.heading.function in section.functions or section.heading.title
        is_alone = len(section.functions) == 1 and not section.outside
        return self._from_llvm or bool(names_it and is_alone)

    def _is_whole(self, section: Section) -> bool:
        unit, functions = section.heading.unit, section.functions
        if section.module_id:
            return not self._in_parts or unit in ("", "[module]")
        if self._from_llvm or (self._in_parts and not section.outside):
            return False  # `-filter-print-funcs` leaves only functions, even of a whole module
        if section.outside or unit == "[module]" or (len(functions) > 1 and unit[:1] != "("):
            return True
        # A lone function under a student's heading is a module, unless others come singly too.
        is_new = bool(self.ir.texts) and not functions.keys() <= self.ir.texts.keys()
        self._in_parts |= bool(unit or section.heading.title or is_new)
        return not self._in_parts

    def _author(self, heading: Heading, function: str) -> Heading:
        """The pass whose result a dump is. Before a pass, that is the one announced last."""
        if heading.when != "before":
            self._running.pop(function, None)
            return heading
        author = self._running.get(function) or self._running.get("")
        self._running[function] = heading
        name = "unprinted" if self.ir.texts or self.ir.steps else "input"
        return author or Heading("after", name, "", "", False)

    def _event(self, track: _Track, author: Heading, function: str, text: Text) -> _Event:
        is_new = function not in track.texts
        changed = track.differs(function, text.text)
        unprinted = self._unprinted.pop(function, {}) | self._unprinted.pop("", {})
        self._loops.pop(function, None)
        if changed and unprinted and not is_new:
            listed = ", ".join(f"`{name}`" for name in [*unprinted][:_NAMED])
            if author.name == "unprinted" and len(unprinted) == 1:
                return _Event(next(iter(unprinted)), "", text)
            note = _LOOPS_IN_PART.format(listed, f"`{author.name}`")
            return _Event("LoopPasses", "", text, note)
        name = "input" if is_new and author.name == "unprinted" else author.name
        return _Event(name, author.title, text if changed else None)

    def _add_functions(self, section: Section) -> None:
        track = self.machine if section.kind == "machine" else self.ir
        for function, text in section.functions.items():
            if section.module_id and track.texts.get(function) == text.text:
                continue  # the whole module is printed after a pass that deleted its loop
            event = self._event(track, self._author(section.heading, function), function, text)
            if event.text or event.name != "unprinted":
                track.add(function, event)
        if len(section.functions) == 1:
            (self._function,) = section.functions

    def _add_loop(self, section: Section) -> None:
        function = self._function
        author = self._author(section.heading, function)
        # A pass on the whole function may have changed other loops too.
        is_behind = author.when == "before" and not author.is_on_a_loop
        is_behind |= function in self._unprinted or "" in self._unprinted
        known = None if is_behind else self.ir.texts.get(function)
        if known and (text := splice(known, section.text)):
            if self.ir.differs(function, text):
                self.ir.add(function, _Event(author.name, author.title, Text(text, 0)), joins=True)
        elif self._loops.get(function) != section.text and author.name != "unprinted":
            self._unprinted.setdefault(section.heading.function, {})[author.name] = None
            self._loops[function] = section.text

    def _add_module(self, section: Section) -> None:
        heading, ir = section.heading, self.ir
        owned = self._functions_of(section)
        # What the last pass on each function did, unless it was printed, shows only now.
        for function, text in section.functions.items() if self._in_parts else ():
            running = heading.when == "before" and function in self._running
            if running or function in self._unprinted:
                author = self._running[function] if running else heading
                ir.add(function, self._event(ir, author, function, text))
        author = self._author(heading, "")
        self._running = {"": heading} if heading.when == "before" else {}
        ir.flush()
        step = Step(author.name, author.title, module=section)
        step.functions = {f: t for f, t in section.functions.items() if ir.differs(f, t.text)}
        unprinted = self.unseen
        if unprinted and step.functions and not self._in_parts:
            step.name = "LoopPasses"
            step.title = f"the work of `{unprinted[0]}`, which was not printed, and `{author.name}`"
        self._unprinted = {}
        step.gone = [f for f in ir.texts if f not in section.functions and f not in owned]
        for function in step.gone:
            del ir.texts[function]
        ir.steps.append(step)

    def _functions_of(self, section: Section) -> set[str]:
        """Notes which module this is, as rustc logs several. Gives the functions of the others."""
        id_, mine = section.module_id, set(section.functions)
        latest = self.modules.get(self._module, set())
        if id_ not in self.modules and (
            "main" in mine & latest or 2 * len(mine & latest) >= len(latest)
        ):
            self.modules.pop(self._module, None)  # the same one, under another name
        self._module, self.modules[id_] = id_, mine
        return {f for other, functions in self.modules.items() if other != id_ for f in functions}
