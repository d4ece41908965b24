"""Reads the few attributes that matter to us, and passes over the rest and all metadata."""

import re

from compiler.ir.nodes import PLAIN, ParamAttrs
from compiler.ir.ops import Op
from compiler.irtext.tokens import END, Cursor
from compiler.irtext.types import TypeReader, starts_type

_KEPT = {"noinline", "alwaysinline", "noreturn", "cold"}
_PROCESSOR = {'"target-cpu"', '"target-features"'}
_NOTED = {*_KEPT, *_PROCESSOR, "optnone"}
_PARAMETER_WORDS = """
    align alignstack allocalign allocptr byref byval captures dead_on_return dead_on_unwind
    dereferenceable dereferenceable_or_null elementtype immarg initializes inreg nest noalias
    nocapture noext nofree nonnull noundef range readnone readonly returned signext sret writable
    writeonly zeroext"""
_PARAMETER = frozenset(_PARAMETER_WORDS.split())
_WORD = re.compile(r"[a-z_][a-z_0-9]*")
_MAX_ALIGN = 1 << 12


def read_alignment(cursor: Cursor) -> int:
    value = cursor.integer()
    if value <= 0 or value & (value - 1):
        cursor.fail("an alignment must be a power of two", cursor.position - 1)
    if value > _MAX_ALIGN:
        cursor.unsupported(f"an alignment above {_MAX_ALIGN}", cursor.position - 1)
    return value


def read_param_attrs(cursor: Cursor, types: TypeReader) -> ParamAttrs:
    attrs, pointee = PLAIN, types.pointee
    while cursor.peek() in _PARAMETER:
        word = cursor.take()
        if word in ("signext", "zeroext"):
            attrs = attrs._replace(extend=word)
        elif word in ("byval", "sret"):
            type_ = pointee  # before LLVM 12 the pointer's own type told
            if type_ is None or cursor.peek() == "(":
                cursor.expect("(")
                type_ = types.sized()
                cursor.expect(")")
            attrs = attrs._replace(byval=type_) if word == "byval" else attrs._replace(sret=type_)
        elif cursor.peek() == "(":
            cursor.skip_group()
        elif word == "align":
            attrs = attrs._replace(align=read_alignment(cursor))
    return attrs if attrs.byval or not attrs.align else attrs._replace(align=0)


def read_prefix(cursor: Cursor, types: TypeReader) -> tuple[set[str], ParamAttrs]:
    """The words before a function's result type (linkage, convention), and the result's attrs."""
    words, attrs = set(), PLAIN
    types.pointee = None
    while not starts_type(token := cursor.peek()):
        if token in _PARAMETER:
            attrs = ParamAttrs(read_param_attrs(cursor, types).extend)
        elif token.startswith("!"):  # `declare !dbg !7 void @f()`
            cursor.take()
        elif _WORD.fullmatch(token):
            words.add(cursor.take())
            if token == "cc":
                cursor.integer()
            elif cursor.peek() == "(":
                cursor.skip_group()
        else:
            cursor.expected("a type")
    return words, attrs


def _ends_attributes(cursor: Cursor) -> bool:
    token = cursor.peek()
    is_instruction = token in Op.BY_NAME and cursor.peek(1) != "("
    return is_instruction or token in ("{", ",", "[", "}") or token.endswith(":")


class Annotations:
    """The module's attribute groups and metadata, found ahead since they stand at its end."""

    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self._groups: dict[str, set[str]] = {}
        self._metadata: set[str] = set()
        tokens = cursor.tokens
        for at, token in enumerate(tokens):
            if token == "attributes" and tokens[at + 2] == "=":
                end = at + 1
                while tokens[end] not in ("}", "attributes", END):
                    end += 1
                self._groups[tokens[at + 1]] = _NOTED.intersection(tokens[at + 4 : end])
            elif token.startswith("!") and (" = " in token or tokens[at + 1] == "="):
                self._metadata.add(token.partition(" ")[0])

    def function_attrs(self) -> set[str]:
        """What follows a function's or a call's parentheses on the same line."""
        cursor = self.cursor
        start, words = cursor.position, set()
        while cursor.statement_goes_on() and not _ends_attributes(cursor):
            token = cursor.peek()
            if token in ("prefix", "prologue"):
                cursor.unsupported(f"a function with a `{token}`")
            if token[0] == "#" and token not in self._groups:
                message = f"dropped the attribute group {token}, which is not defined here"
                cursor.notice("groups", message, cursor.position)
            self._check_metadata()
            words |= self._groups.get(token, {token})
            cursor.skip_group()
        kept = _KEPT & words
        if "optnone" in words:
            message = "dropped `optnone` and its `noinline`, so that the passes can work"
            cursor.notice("optnone", message, start)
            kept.discard("noinline")
        if words & _PROCESSOR:
            cursor.notice("cpu", "replaced the CPU attributes with the chosen target's", start)
        if "noinline" in kept:
            kept.discard("alwaysinline")
        return kept

    def skip_metadata(self) -> None:
        """Pass `, !name !7` at the end of an instruction."""
        cursor = self.cursor
        while cursor.peek() == "," and cursor.peek(1).startswith("!"):
            cursor.position += 2
            self._check_metadata()
            cursor.take()
            if cursor.peek() in ("{", "(") and cursor.on_same_line():
                cursor.skip_group()

    def _check_metadata(self) -> None:
        token = self.cursor.peek()
        if token[:1] == "!" and token[1:].isdigit() and token not in self._metadata:
            message = f"dropped the metadata {token}, which is not defined here"
            self.cursor.notice("metadata", message, self.cursor.position)
