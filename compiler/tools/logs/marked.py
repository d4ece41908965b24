"""Reads a stage of a log without losing sight of `poison`, `undef`, `freeze` and the flags."""

import re
from functools import cached_property

from compiler.frontend.dump.modules import adopt, logged_module, unreadable_stage
from compiler.frontend.llvm_ir.constants import ConstantReader, Expression
from compiler.frontend.llvm_ir.module import ModuleReader
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import PTR, FloatType, IntType, Type
from compiler.ir.values import FALSE, Constant, Global, zero
from compiler.support.diagnostics import SourceError, Span
from compiler.support.limits import Limits
from compiler.trace.manifest import Trace

_LIMITS = Limits(nesting=1 << 12, vector_bits=1 << 20)
_FREEZE = re.compile(
    r'(?<==)\s*freeze (i\d+|ptr|float|double) (%"[^"\n]*"|[%@]?[-+\w$.]+)(?=[,\s])'
)
_FROZEN = "/*freeze*/"
_GROUP = re.compile(r"^\s*attributes (#\d+) = \{(.*)\}", re.MULTILINE)


def is_scalar(type_: Type) -> bool:
    return type_ is PTR or isinstance(type_, IntType | FloatType)


class _Constants(ConstantReader):
    """An operand that is `poison` or `undef` becomes a `select` with that word for a predicate."""

    depth = 0

    def read(self, type_: Type) -> Constant:
        word = self.cursor.peek()
        if word in ("poison", "undef") and not self.depth and is_scalar(type_):
            self.cursor.take()
            return Expression(Op.SELECT, type_, [FALSE, zero(type_), zero(type_)], word)
        self.depth += 1
        try:
            return super().read(type_)
        finally:
            self.depth -= 1


class _Reader(ModuleReader):
    constants: _Constants

    def _initialise(self, variable: Global) -> None:
        self.constants.depth += 1
        super()._initialise(variable)
        self.constants.depth -= 1


class Marked:
    """A stage's module, beside the text of each of its parts."""

    def __init__(self, trace: Trace, key: str) -> None:
        logged = logged_module(trace, key)
        self.text = _FREEZE.sub(rf" select{_FROZEN} i1 true, \1 \2, \1 \2", logged.in_place())
        try:
            reader = _Reader(self.text, _LIMITS, trace.manifest.options.target)
            reader.constants = _Constants(reader.cursor, reader.types, reader.symbols.read)
            module = reader.read()
        except SourceError as error:
            raise unreadable_stage(key, error) from None
        self.module = adopt(module, logged, trace, key)
        self.lines = self.text.split("\n")

    @cached_property
    def _groups(self) -> dict[str, str]:
        return dict(_GROUP.findall(self.text))

    def written(self, span: Span | None) -> str:
        if span is None:
            return ""
        lines = self.lines[span.line - 1 : span.end_line]
        lines[-1] = lines[-1][: span.end_column - 1]
        return " ".join(lines)[span.column - 1 :]

    def with_attributes(self, text: str) -> str:
        return re.sub(r"#\d+", lambda group: self._groups.get(group[0], ""), text)

    def header(self, function: Function) -> str:
        return self.with_attributes(self.written(function.span))

    def is_freeze(self, instr: Instr) -> bool:
        return instr.op is Op.SELECT and not instr.predicate and _FROZEN in self.written(instr.span)


def marker(instr: Instr) -> str:
    """`poison` or `undef`, if the instruction stands for that operand."""
    return instr.predicate if instr.op is Op.SELECT and instr.predicate else ""
