"""Which row takes over from which, when a stage ends one row and starts another.

Our own passes say so, in `origins` and in a remark's `successor`. LLVM's seldom do, so for those
the answer is read from the code: a copy's name, a row's position, or what its readers read now.
"""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from app.rendering.markup import label_row
from compiler.targets import TARGETS
from compiler.trace.manifest import Trace
from compiler.trace.rows import Listing, Origin, Row

_TOKEN = re.compile(r'[%@]"[^"]*"|[%@]?[\w.$-]+')
_MOST_VOTERS = 16
_TAKE_NO_CODE = (":", "KILL", "IMPLICIT_DEF")  # labels, and LLVM's pseudo-instructions
_ONLY_MOVE = ("PHI", "COPY", "SUBREG_TO_REG")


class Place(NamedTuple):
    row: Row
    block: int  # -1 for a parameter
    label: str


class Relative(NamedTuple):
    verb: str  # what the stage did, between the two rows
    function: str
    row: Row
    doubt: str = ""  # why it may be another row


class Lineage:
    """Stages go by their index in `stages`. Each version of a function is read once."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.stages = [s for s in trace.manifest.stages if s.form not in ("tokens", "tree")]
        self._versions: dict[str | None, dict[int, Place]] = {None: {}}

    def places(self, index: int, function: str) -> dict[int, Place]:
        chunk = self.stages[index].functions.get(function) if index >= 0 else None
        if chunk not in self._versions:
            listing = self.trace.listing(self.stages[index].key, function)
            self._versions[chunk] = dict(_places(listing)) if listing else {}
        return self._versions[chunk]

    def rows(self, index: int, function: str) -> list[Row]:
        return [place.row for place in self.places(index, function).values()]

    def readers(self, index: int, function: str, value: str) -> list[Row]:
        return [row for row in self.rows(index, function) if value in row.uses]

    def is_llvms(self, index: int) -> bool:
        manifest, stage = self.trace.manifest, self.stages[index]
        if manifest.lane == "dump":
            return True
        if manifest.lane == "llvm":
            return stage.name not in ("lower", "input")
        return stage.form != "ir" and not TARGETS[manifest.options.target].own_back_end

    def has_debug_locations(self, index: int) -> bool:
        """Whether the stage's `origins` are only what LLVM kept as debug locations."""
        return self.is_llvms(index) and self.trace.manifest.lane != "dump"

    def parent(self, index: int, function: str, row: Row) -> Relative | None:
        """The row that this new one replaced, or is a copy of."""
        now = self.places(index, function)
        if (
            row.origins
            and self.has_debug_locations(index)
            and self._replacement(index) == "selected"
        ):
            olds, news = self._sharing(index, function, row.origins[0])
            if olds[1:]:
                paired = (old for old, new in _in_order(olds, news) if new.id == row.id)
                original = (old for old in olds if (function, old.id) == row.origins[0])
                if guess := next(paired, None) or next(original, None):
                    return Relative("selected", function, guess, _doubt(olds, news))
        for source, id_ in row.origins:
            old = self.places(index - 1, source).get(id_)
            if old and source != function:
                return Relative("inlined", source, old.row)
            if old and id_ not in now:
                return Relative(self._replacement(index), function, old.row)
            if old and old.row.opcode == row.opcode:
                return Relative("copied", function, old.row)
        gone = [old for old in self.rows(index - 1, function) if old.id not in now]
        if namesake := next((old for old in gone if _same_value(old, row)), None):
            return Relative(self._replacement(index), function, namesake)
        olds = [old for old, new in self._counterparts(index, function) if new.id == row.id]
        return Relative(self._replacement(index), function, olds[0]) if olds else None

    def heir(self, index: int, function: str, row: Row) -> Relative | None:
        """What the row lives on as, after the stage that removed it."""
        places, rows = self.places(index, function), self.rows(index, function)
        for remark in self.trace.remarks(self.stages[index].key, function):
            if remark.id == row.id and remark.successor in places:
                old = remark.successor in self.places(index - 1, function)
                return Relative(
                    "merged" if old else "replaced", function, places[remark.successor].row
                )
        if not places:
            return self._inlined_copy(index, function, row)
        if namesake := next((new for new in rows if _same_value(new, row)), None):
            return Relative(self._replacement(index), function, namesake)
        if made := _made_from(function, row, rows):
            if self.has_debug_locations(index):
                return self._heir_by_location(index, function, row)
            return Relative(self._replacement(index), function, made)
        news = [new for old, new in self._counterparts(index, function) if old.id == row.id]
        return Relative(self._replacement(index), function, news[-1]) if news else None

    def read_instead(self, index: int, function: str, value: str) -> tuple[str, str] | None:
        """What most of the value's readers read in its place after the stage, and where."""
        places, votes = self.places(index, function), Counter[tuple[str, str]]()
        in_ir = self.stages[index].form == "ir"
        names = [value]  # and the copies of it that went too
        for name in names:
            for old in self.readers(index - 1, function, name)[:_MOST_VOTERS]:
                new = None
                if old.id in places:
                    new = Relative("kept", function, places[old.id].row)
                elif not places:
                    new = self._inlined_copy(index, function, old)
                elif old.opcode == "COPY" and len(names) < _MOST_VOTERS:
                    names += {value_of(old) or name}.difference(names)
                if new and (operand := _operand_in_place_of(name, old, new.row, in_ir)):
                    votes[operand, new.function] += 1
        return max(votes, key=votes.__getitem__, default=None)

    def _replacement(self, index: int) -> str:
        before, after = self.stages[index - 1].form, self.stages[index].form
        return "replaced" if before == after else "selected" if before == "ir" else "printed"

    def _sharing(self, index: int, function: str, location: Origin) -> tuple[list[Row], list[Row]]:
        """The instructions with that debug location, before the stage and after it."""
        olds, news = (
            [
                row
                for row in self.rows(at, function)
                if location in ((function, row.id), *row.origins[:1])
            ]
            for at in (index - 1, index)
        )
        return olds, news

    def _heir_by_location(self, index: int, function: str, row: Row) -> Relative | None:
        """LLVM gives a row's location to its copies too, and to new code that it puts nearby."""
        olds, news = self._sharing(index, function, (function, row.id))
        verb, likely = self._replacement(index), news
        if verb != "selected":  # a row that the stage left alone has not taken over
            likely = [new for new in news if new not in olds]
        elif row.opcode != "phi":
            likely = [new for new in news if new.opcode != "PHI"]
            if olds[1:] and row.opcode not in ("call", "invoke"):  # a call's result is a COPY
                paired = [new for old, new in _in_order(olds, news) if old.id == row.id]
                likely = paired or _computing(news) or likely
        guess = _made_from(function, row, likely)
        return Relative(verb, function, guess, _doubt(olds, news)) if guess else None

    def _inlined_copy(self, index: int, function: str, row: Row) -> Relative | None:
        """The function is gone. It may have been inlined at an earlier stage, as LLVM does it."""
        stage = self.stages[index]
        for host in dict.fromkeys([*stage.changed, *stage.functions]):
            if self.is_llvms(index):
                copy = _named_copy(function, row, [*self.places(index, host).values()])
            else:
                copy = _made_from(function, row, self.rows(index, host))
            if copy:
                return Relative("inlined", host, copy)
        return None

    def _counterparts(self, index: int, function: str) -> Iterator[tuple[Row, Row]]:
        """Old and new rows where LLVM starts a new form: both know only what went into LLVM."""
        if not self.is_llvms(index) or self.stages[index - 1].form == self.stages[index].form:
            return
        olds, news = (
            [row for row in self.rows(at, function) if row.opcode not in _TAKE_NO_CODE]
            for at in (index - 1, index)
        )
        before, after = ([row.origins[:1] for row in rows] for rows in (olds, news))
        if self.stages[index - 1].form == "machine":  # printing keeps the order
            matcher = SequenceMatcher(None, before, after)
            for _, old_start, old_end, start, end in matcher.get_opcodes():
                if old_end - old_start == end - start:
                    yield from zip(olds[old_start:old_end], news[start:end], strict=True)
        else:
            sharing, by_source = Counter(before), dict(zip(before, olds, strict=True))
            for source, new in zip(after, news, strict=True):
                if source and sharing[source] == 1:
                    yield by_source[source], new


def _places(listing: Listing) -> Iterator[tuple[int, Place]]:
    for param in listing.params:
        yield param.id, Place(param, -1, "")
    for block in listing.blocks:
        for row in [label_row(block), *block.rows]:
            yield row.id, Place(row, block.id, block.label)


def value_of(row: Row) -> str | None:
    """The IR value or virtual register that the row defines."""
    return next((name for name in row.defs[:1] if name.startswith("%")), None)


def _same_value(one: Row, other: Row) -> bool:
    """After phi elimination, one value is defined by several rows."""
    return one.defs == other.defs and value_of(one) is not None


def _made_from(function: str, row: Row, rows: list[Row]) -> Row | None:
    """Of the several instructions that compute a value, the last defines it. A return, store or
    branch is the first that defines nothing: those before it only prepare its operands."""
    made = [other for other in rows if (function, row.id) in other.origins]
    if row.defs:
        return next((r for r in reversed(made) if r.defs), next(iter(made), None))
    return next((r for r in made if not r.defs), next(reversed(made), None))


def _computing(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.opcode not in (*_ONLY_MOVE, *_TAKE_NO_CODE, "phi")]


def _in_order(olds: list[Row], news: list[Row]) -> list[tuple[Row, Row]]:
    """As many instructions after selection as before, such as unrolled copies, likely match."""
    olds, news = _computing(olds), _computing(news)
    return list(zip(olds, news, strict=True)) if len(olds) == len(news) else []


def _doubt(olds: list[Row], news: list[Row]) -> str:
    if olds[1:]:
        return (
            f"a guess: {len(olds)} rows share this debug location before the stage,"
            f" and {len(news)} {'have' if news[1:] else 'has'} it after"
        )
    return f"one of {len(news)} rows with its debug location" if news[1:] else ""


def _named_copy(function: str, row: Row, host: list[Place]) -> Row | None:
    """LLVM's inliner calls the copy of `%x` `%x.i`, and keeps the origins of all but phis."""
    blocks = {p.block for p in host if any(name == function for name, _ in p.row.origins)}
    rows = [p.row for p in host if p.block in blocks and p.row.opcode == row.opcode]
    if value := value_of(row):
        name = re.compile(rf"{re.escape(value)}(\.i\d*)+")
        if named := next((r for r in rows if name.fullmatch(value_of(r) or "")), None):
            return named
    return _made_from(function, row, rows)


def _operand_in_place_of(value: str, old: Row, new: Row, in_ir: bool) -> str | None:
    """Only if `new` is `old` with other operands, and not some other computation."""
    olds, news = (_TOKEN.findall(row.text) if in_ir else row.uses for row in (old, new))
    if old.opcode != new.opcode or value not in olds or len(news) < len(olds):
        return None
    pairs = list(zip(olds, news, strict=False))
    if in_ir and any(was != now and not was.startswith("%") for was, now in pairs):
        return None
    operand: str = dict(pairs)[value]
    return operand if operand == value or operand not in olds else None  # else they were swapped
