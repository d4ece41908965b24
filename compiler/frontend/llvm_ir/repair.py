"""Repairs text that our parser accepts and LLVM's does not: a lone function, syntax before 3.7.

Every line keeps its number, so that LLVM's errors and the rows still point into the text.
"""

from collections import Counter
from typing import NamedTuple

from compiler.frontend.llvm_ir.linkage import assembler_names
from compiler.frontend.llvm_ir.tokens import END, Cursor, Name, read_name
from compiler.ir.types import spell
from compiler.support.diagnostics import Diagnostic
from compiler.support.limits import Limits

_FLAGS = ("atomic", "volatile", "inbounds")
_TAKE_METADATA = ("@llvm.dbg.", "@llvm.experimental.noalias.")


class Repaired(NamedTuple):
    text: str
    notices: list[Diagnostic]


def rename_labels(text: str, cursor: Cursor) -> str:
    """Symbols get the names that our own reader gives them."""
    editor, renamed = _Editor(text, cursor), assembler_names(cursor)
    for at, token in enumerate(cursor.tokens if renamed else ()):
        if token[:1] == "@" and (new := renamed.get(read_name(token[1:]))):
            editor.replace(at, f"@{spell(new)}")
    return editor.result()


def repair(text: str, limits: Limits) -> Repaired:
    """Missing declarations only get their notices: LLVM can supply those itself."""
    editor = _Editor(text, Cursor(text, limits))
    _drop_incomplete_metadata(editor)
    _drop_comdats(editor)
    _spell_out_old_types(editor)
    _note_missing_symbols(editor.cursor)
    return Repaired(editor.result() + _missing_types(editor.cursor), editor.cursor.notices)


class _Editor:
    def __init__(self, text: str, cursor: Cursor) -> None:
        self.cursor = cursor
        self._text = text
        self._replacements: dict[int, str] = {}

    def replace(self, at: int, new: str) -> None:
        self._replacements[at] = new

    def blank(self, start: int, end: int) -> None:
        for at in range(start, end):
            self.replace(at, " " * len(self.cursor.tokens[at]))

    def blank_line(self, at: int) -> int:
        """Returns the first token after the line."""
        cursor, start, end = self.cursor, at, at
        while start and cursor.line(start - 1) == cursor.line(at):
            start -= 1
        while cursor.tokens[end] != END and cursor.line(end) == cursor.line(at):
            end += 1
        self.blank(start, end)
        return end

    def result(self) -> str:
        pieces, done = [], 0
        for at, new in sorted(self._replacements.items()):
            start, end = self.cursor.offsets(at)
            pieces += [self._text[done:start], new]
            done = end
        return "".join([*pieces, self._text[done:]])


def _defines_metadata(tokens: list[str], at: int) -> bool:
    return tokens[at].startswith("!") and (" = " in tokens[at] or tokens[at + 1] == "=")


def _drop_incomplete_metadata(editor: _Editor) -> None:
    """Nodes refer to each other, so if one is missing or in the old syntax, all go."""
    cursor, tokens = editor.cursor, editor.cursor.tokens
    definitions = [at for at in range(len(tokens) - 1) if _defines_metadata(tokens, at)]
    defined = {tokens[at].partition(" ")[0] for at in definitions}
    missing = [
        at
        for at, token in enumerate(tokens)
        if token[:1] == "!" and token[1:].isdigit() and token not in defined
    ]
    old = [at for at in definitions if "= metadata " in " ".join(tokens[at : at + 4])]
    if missing:
        message = f"dropped the metadata, since {tokens[missing[0]]} is not defined here"
        cursor.notice("metadata", message, missing[0])
    elif old:
        cursor.notice("metadata", "dropped the metadata, which is in an old syntax", old[0])
    at = 0
    while (missing or old) and (token := tokens[at]) != END:
        if _defines_metadata(tokens, at) or token.startswith(("#dbg_", *_TAKE_METADATA)):
            at = editor.blank_line(at)
            continue
        if token[0] == "!" and tokens[at + 1][:1] == "!" and tokens[at + 1][1:].isdigit():
            editor.blank(at - (tokens[at - 1] == ","), at + 2)
            at += 1
        at += 1


def _drop_comdats(editor: _Editor) -> None:
    """They only matter between objects, and a copied function comes without its own."""
    tokens = editor.cursor.tokens
    for at, token in enumerate(tokens):
        if token == "comdat" and tokens[at - 1] != "=":
            editor.blank(at - (tokens[at - 1] == ","), at + (4 if tokens[at + 1] == "(" else 1))


def _skip_type(cursor: Cursor) -> None:
    cursor.skip_group()
    while cursor.peek() in ("*", "(", "addrspace"):
        cursor.skip_group()


def _spell_out_old_types(editor: _Editor) -> None:
    """`load double* %p` is `load double, double* %p`, and a call no longer names a pointer type."""
    cursor, tokens = editor.cursor, editor.cursor.tokens
    is_old, in_call, callee_stars = False, False, []
    for at, token in enumerate(tokens):
        if token in ("load", "getelementptr"):
            cursor.position = at + 1
            while cursor.peek() in _FLAGS:
                cursor.take()
            cursor.accept("(")
            start = cursor.position
            _skip_type(cursor)
            end = cursor.position - 1
            if tokens[end] == "*" and cursor.peek() != ",":
                end -= 4 * (tokens[end - 4] == "addrspace" and tokens[end - 1] == ")")
                editor.replace(start, f"{' '.join(tokens[start:end])}, {tokens[start]}")
                is_old = True
        elif token in ("call", "invoke"):
            in_call = True
        elif in_call and token[:1] in ("@", "%") and tokens[at + 1] == "(":
            if tokens[at - 2 : at] == [")", "*"] and tokens[at - 4] != "addrspace":
                callee_stars.append(at - 1)
            in_call = token[0] == "%" and tokens[at - 1] in ("call", "invoke")  # a result's type
    for star in callee_stars:
        if is_old or tokens[star - 2] == "...":
            editor.blank(star, star + 1)


def _note_missing_symbols(cursor: Cursor) -> None:
    tokens, declaring = cursor.tokens, False
    defined: set[Name] = set()
    first_uses: dict[Name, int] = {}
    for at, token in enumerate(tokens):
        if token in ("define", "declare"):
            declaring = True
        elif token[:1] == "@":
            name = read_name(token[1:])
            first_uses.setdefault(name, at)
            if declaring or tokens[at + 1] == "=":
                defined.add(name)
            declaring = False
    for name, at in first_uses.items():
        if name not in defined and not str(name).startswith("llvm."):
            cursor.notice(f"@{name}", f"supplied a declaration of @{name}, which is missing", at)


def _missing_types(cursor: Cursor) -> str:
    """A type that is only pointed to needs no fields."""
    tokens = cursor.tokens
    uses = Counter(token for token in tokens if token[:1] == "%")
    pointers = Counter(
        token
        for at, token in enumerate(tokens)
        if token[:1] == "%" and tokens[at + 1] in ("*", "addrspace")
    )
    return "".join(f"\n{name} = type opaque" for name, n in pointers.items() if n == uses[name])
