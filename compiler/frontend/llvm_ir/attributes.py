"""Reads attributes: keeps those that we honour, and drops those that vocabulary.py lists, and all
metadata. Any other is left to LLVM's pipeline."""

import re
from collections.abc import Container
from typing import NamedTuple

from compiler.frontend.llvm_ir import linkage, vocabulary
from compiler.frontend.llvm_ir.tokens import END, Cursor
from compiler.frontend.llvm_ir.types import TypeReader, starts_type
from compiler.ir.nodes import PLAIN, ParamAttrs
from compiler.ir.ops import Op

_KEPT = {"noinline", "alwaysinline", "noreturn", "returns_twice", "cold"}
_KNOWN = vocabulary.FUNCTION_ATTRIBUTES | _KEPT | {"optnone", "align", "section"}
_PROCESSOR = {'"target-cpu"', '"target-features"'}
_FOREIGN_PARAMETER = {"inalloca", "preallocated"}
_PARAMETER = {"signext", "zeroext", "byval", "sret", "align"}
_PARAMETER |= vocabulary.PARAMETER_ATTRIBUTES | _FOREIGN_PARAMETER
_PREFIX = vocabulary.LINKING | linkage.HONOURED | vocabulary.PLAIN_CONVENTIONS
_STARTS_INSTRUCTION = {*Op.BY_NAME, *vocabulary.CALL_MARKERS, *vocabulary.OTHER_INSTRUCTIONS}
_CALL_SECTION = re.compile(
    f"{vocabulary.ELF_CALL_SECTIONS}|{vocabulary.FOREIGN_CONSTRUCTORS}"
    f"|{vocabulary.FOREIGN_DESTRUCTORS}"
)
_WORD = re.compile(r"[a-z_][a-z_0-9]*")
_NUMBERED_CONVENTION = re.compile(r"cc\d+")
_DEFINITION_PART = re.compile(r"[!@]|attributes$|define$")
_MAX_ALIGN = 1 << 12


class FunctionAttrs(NamedTuple):
    kept: set[str]
    align: int


def read_alignment(cursor: Cursor) -> int:
    value = cursor.integer()
    if value <= 0 or value & (value - 1):
        cursor.fail("an alignment must be a power of two", cursor.position - 1)
    if value > _MAX_ALIGN:
        cursor.unsupported(f"an alignment above {_MAX_ALIGN}", cursor.position - 1)
    return value


def _is_quoted(token: str) -> bool:
    return token.startswith('"') and not token.endswith(":")


def check_word(cursor: Cursor, at: int, known: Container[str]) -> None:
    """Nothing is dropped unless it is known to be harmless."""
    word = cursor.tokens[at]
    if word == "addrspace":
        if cursor.tokens[at + 2] != "0":
            cursor.unsupported("an address space", at)
    elif word not in known and _WORD.fullmatch(word):
        cursor.unsupported(f"`{word}`", at)
    elif word == "section" and _CALL_SECTION.fullmatch(cursor.tokens[at + 1][1:-1]):
        cursor.unsupported(f"the section `{cursor.tokens[at + 1][1:-1]}`", at)


def read_param_attrs(cursor: Cursor, types: TypeReader) -> ParamAttrs:
    attrs, pointee = PLAIN, types.pointee
    while cursor.peek() in _PARAMETER or _is_quoted(cursor.peek()):
        word = cursor.take()
        if word in _FOREIGN_PARAMETER:
            cursor.unsupported(f"the attribute `{word}`", cursor.position - 1)
        elif _is_quoted(word):
            cursor.position += 2 * (cursor.peek() == "=")
        elif word in ("signext", "zeroext"):
            attrs = attrs._replace(extend=word)
        elif word in ("byval", "sret"):
            type_ = pointee  # before LLVM 12 it came from the pointer's own type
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
    words, attrs = {}, PLAIN
    types.pointee = None
    while not starts_type(token := cursor.peek()):
        if token in _PARAMETER or _is_quoted(token):
            attrs = ParamAttrs(read_param_attrs(cursor, types).extend)
        elif token.startswith("!"):  # `declare !dbg !7 void @f()`
            cursor.take()
        elif _WORD.fullmatch(token):
            words[token] = cursor.position
            cursor.take()
            if token == "cc":
                words[f"cc{cursor.integer()}"] = words.pop("cc")
            elif cursor.peek() == "(":
                cursor.skip_group()
        else:
            cursor.expected("a type")
    for word, at in words.items():  # only now: before a missing type, a stray word is a typo
        if _NUMBERED_CONVENTION.fullmatch(word) or word in vocabulary.OTHER_CONVENTIONS:
            cursor.notice("convention", f"replaced the calling convention `{word}` with C's", at)
        else:
            check_word(cursor, at, _PREFIX)
    return set(words), attrs


def _ends_attributes(cursor: Cursor) -> bool:
    token = cursor.peek()
    is_instruction = token in _STARTS_INSTRUCTION and cursor.peek(1) != "("
    return is_instruction or token in ("{", ",", "[", "}") or token.endswith(":")


class Annotations:
    """The module's attribute groups and metadata. They come last, so they are scanned first."""

    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self._groups: dict[str, int] = {}  # where each one's attributes start
        self._group_words: dict[str, dict[str, int]] = {}
        self._metadata: set[str] = set()
        self._defined: set[str] = set()  # functions, as they are spelled
        tokens, defining = cursor.tokens, False
        for at in cursor.find(_DEFINITION_PART.match):
            token = tokens[at]
            if token == "attributes" and tokens[at + 2] == "=":
                self._groups[tokens[at + 1]] = at + 4
            elif token.startswith("!") and (" = " in token or tokens[at + 1] == "="):
                self._metadata.add(token.partition(" ")[0])
            elif token == "define":
                defining = True
            elif defining and token.startswith("@"):
                defining = False
                self._defined.add(token)

    def defines(self, spelled: str) -> bool:
        return spelled in self._defined

    def function_attrs(self) -> FunctionAttrs:
        """What follows a function's or a call's parentheses on the same line."""
        cursor = self.cursor
        start = cursor.position
        words: dict[str, int] = {}
        while cursor.statement_goes_on() and not _ends_attributes(cursor):
            token = cursor.peek()
            if token == "personality":  # only exception handling needs one
                self._skip_personality()
            elif token[0] == "#":
                words |= self._group(token)
                cursor.take()
            else:
                self._check_metadata()
                words[token] = self._attribute()
        kept = _KEPT.intersection(words)
        if "optnone" in words:
            message = "dropped `optnone` and its `noinline`, so that the passes can work"
            cursor.notice("optnone", message, start)
            kept.discard("noinline")
        if words.keys() & _PROCESSOR:
            cursor.notice("cpu", "replaced the CPU attributes with the chosen target's", start)
        if "noinline" in kept:
            kept.discard("alwaysinline")
        return FunctionAttrs(kept, words.get("align", 0))

    def _attribute(self) -> int:
        """Skip one attribute if it is harmless. Returns the alignment, if it is one."""
        cursor = self.cursor
        at, token = cursor.position, cursor.peek()
        check_word(cursor, at, _KNOWN)
        cursor.skip_group()
        if token == "align":
            cursor.accept("=")
            return read_alignment(cursor)
        value = ""
        if cursor.accept("=") or token in ("section", "partition", "gc"):
            value = cursor.take()
        # The C library's own profiling hooks do nothing that the program could see.
        calls_hook = token in vocabulary.HOOK_ATTRIBUTES and self.defines(f"@{value[1:-1]}")
        if calls_hook or token in vocabulary.ACTIVE_ATTRIBUTES:
            cursor.unsupported(f"the attribute `{token}`", at)
        return 0

    def _group(self, name: str) -> dict[str, int]:
        cursor = self.cursor
        if name not in self._groups:
            message = f"dropped the attribute group {name}, which is not defined here"
            cursor.notice("groups", message, cursor.position)
            return {}
        if name not in self._group_words:
            resume, cursor.position = cursor.position, self._groups[name]
            words = {}
            while (token := cursor.peek()) not in ("}", "attributes", END):
                words[token] = self._attribute()
            cursor.position, self._group_words[name] = resume, words
        return self._group_words[name]

    def _skip_personality(self) -> None:
        cursor = self.cursor
        while cursor.statement_goes_on() and not _ends_attributes(cursor):
            self._check_metadata()
            cursor.skip_group()

    def skip_metadata(self) -> None:
        """Skip `, !name !7` at the end of an instruction."""
        cursor = self.cursor
        while cursor.tokens[cursor.position] == "," and cursor.peek(1).startswith("!"):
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
