"""What the reader makes of the text: sections of pieces, and the symbols.

Each symbol has one definition here. The reader gives fresh names to those that the text defines
again and again: local labels such as `1:`, the location `.`, and what `.set` changes.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from compiler.frontend.assembly.expressions import Expression, Value, evaluate
from compiler.frontend.assembly.statements import AssemblyError, Statement, quoted
from compiler.support.diagnostics import Span

# Where a section goes in the object. Nothing is kept of debugging information and notes.
Home = Literal["text", "rodata", "data", "bss", "nowhere"]

_DEEPEST_DEFINITION = 32
_MOST_LOOKUPS = 500_000  # of the symbols in equates, while the text is read


@dataclass(eq=False, slots=True)
class Label:
    name: str
    statement: Statement
    section: "Section"
    offset: int  # in its section; in code it is known only once the instructions have their sizes


class Fixup(NamedTuple):
    """A datum whose value is not known when it is read."""

    offset: int
    size: int
    expression: Expression
    span: Span


class Data(NamedTuple):
    statement: Statement
    contents: bytes
    copies: int = 1
    fixups: tuple[Fixup, ...] = ()  # of each copy

    @property
    def size(self) -> int:
        return len(self.contents) * self.copies


class Alignment(NamedTuple):
    statement: Statement
    boundary: int
    fill: int | None = None  # a byte; by default zeros, or no-ops in code
    most: int = 0  # if it would skip more bytes than this, it skips none

    def padding(self, offset: int) -> int:
        size = -offset % self.boundary
        return 0 if 0 < self.most < size else size


class Instruction(NamedTuple):
    statement: Statement
    position_independent: bool  # under `.option pic`


Piece = Label | Data | Alignment | Instruction


@dataclass(eq=False)
class Section:
    name: str
    home: Home
    pieces: list[Piece] = field(default_factory=list)
    size: int = 0  # until it is laid out, a section of code counts only its data
    align: int = 1
    start: int = 0  # in its home, once it is laid out


class NotYetKnownError(AssemblyError):
    """The expression has a label in code that is still to be laid out."""


class _OverLimitError(AssemblyError):
    """Unlike other errors in an expression, the rest of the text cannot mend it."""


@dataclass
class Program:
    sections: dict[str, Section] = field(default_factory=dict)
    labels: dict[str, Label] = field(default_factory=dict)
    equates: dict[str, tuple[Expression, Span]] = field(default_factory=dict)
    exported: set[str] = field(default_factory=set)
    weak: dict[str, None] = field(default_factory=dict)
    functions: set[str] = field(default_factory=set)  # those that `.type` calls so
    architecture: Statement | None = None  # `.attribute arch`
    producers: list[str] = field(default_factory=list)  # what `.ident` says
    preamble: list[str] = field(default_factory=list)  # the text of all that is not code
    laid_out: bool = False
    _values: dict[str, Value] = field(default_factory=dict)  # of equates, while nothing moves
    _missing: set[str] = field(default_factory=set)  # what those took to be defined elsewhere
    _lookups: int = 0

    def learn_of(self, name: str) -> None:
        """It has just been defined."""
        if name in self._missing:
            self.forget_values()

    def forget_values(self) -> None:
        self._values.clear()
        self._missing.clear()

    def value(self, expression: Expression) -> Value:
        return self._value(expression, 0)

    def _value(self, expression: Expression, depth: int) -> Value:
        return evaluate(expression, lambda name: self._value_of(name, depth))

    def _value_of(self, name: str, depth: int) -> Value:
        if depth and not self.laid_out:  # each new label may undo all that was worked out
            self._lookups += 1
            if self._lookups > _MOST_LOOKUPS:
                problem = f"symbols are looked up more than the limit of {_MOST_LOOKUPS:,} times"
                raise _OverLimitError(problem, "define labels above the `.set`s that use them")
        if label := self.labels.get(name):
            if label.section.home == "text" and not self.laid_out:
                raise NotYetKnownError(f"the address of {quoted(name)} is not known at this point")
            return Value(label.offset, {label.section: 1})
        if name not in self.equates:
            self._missing.add(name)
            return Value(0, {name: 1})
        if depth > _DEEPEST_DEFINITION:
            raise AssemblyError(
                f"{quoted(name)} is defined by itself, or through over {depth - 1} other symbols"
            )
        if name not in self._values:
            self._values[name] = self._value(self.equates[name][0], depth + 1)
        return self._values[name]

    def number(self, expression: Expression) -> int | None:
        """Its value, if that is a plain number that is known by now."""
        if isinstance(expression, int):
            return expression
        try:
            value = self.value(expression)
        except _OverLimitError:
            raise
        except AssemblyError:
            return None
        return None if value.addresses else value.number

    def defines(self, name: str) -> bool:
        return name in self.labels or name in self.equates
