"""Messages for text that only looks like a program: word-processor characters, other languages."""

import re
import unicodedata

from compiler.support.diagnostics import Diagnostic, Span

# Each plain character, and those that get pasted in its place.
_LOOKALIKES = {
    '"': "“”„‟″«»＂",
    "'": "‘’‚‛′´＇",
    "-": "‐‑‒–—―−",
    "*": "×∗",
    "/": "÷∕⁄",
    ".": "。",
    ",": "、",
    "[": "【",
    "]": "】",
    "<=": "≤",
    ">=": "≥",
    "!=": "≠",
    "->": "→",
}
_PLAIN = {odd: plain for plain, odds in _LOOKALIKES.items() for odd in odds}

# How a line of another language starts.
_SIGNS = {
    "C or C++": re.compile(
        r"""[ \t]*(?:\#[ \t]*(?:include[ \t]*[<"]|define[ \t]+\w)|using[ ]namespace\b|typedef[ ]"""
        r"|(?:static[ ])?(?:int|void|long|char|unsigned|bool|double|float|size_t|u?int\d+_t)"
        r"[ *]+\w+[ ]?\()"
    ),
    "Python": re.compile(
        r"[ \t]*(?:def[ ]\w+\(.*:|import[ ][\w., ]+|from[ ][\w.]+[ ]import[ ].*|class[ ]\w.*:"
        r"|for[ ][\w, ]+[ ]in[ ].*:|(?:if|while)[ ].*:|print\(.*\))[ \t]*$"
    ),
}
_LONGEST_LINE = 200  # the patterns take quadratic time on a line that nearly matches
_OUR_FUNCTION = re.compile(r"\bfn[ ]+\w+[ ]*[(<]|^[ \t]*define[ ].*@", re.MULTILINE)
_ACCEPTED = "phiscope accepts C, C++, LLVM IR and Rx, a subset of Rust that starts at `fn main()`"


def stray_character(character: str, span: Span) -> Diagnostic:
    """Names a character that belongs to no token, and what was probably meant."""
    category = unicodedata.category(character)
    name = unicodedata.name(character, "control character" if category == "Cc" else "character")
    kind = "curly quote, " if character in "“”‘’" else ""
    shown = f"`{character}` " if character.isprintable() else ""
    plain = _PLAIN.get(character) or unicodedata.normalize("NFKC", character)
    if category[0] == "Z":
        advice = "it looks like a space, but is not one: replace it with a plain space"
    elif not shown:
        advice = "it is invisible: delete it"
    elif plain != character and plain.isascii():
        advice = f"it looks like `{plain}`, but is not: replace it with `{plain}`"
    elif category[0] == "L":
        advice = "names are ASCII; other letters may stand in comments and strings"
    else:
        advice = ""
    message = f"unexpected character {shown}({kind}U+{ord(character):04X} {name.lower()})"
    return Diagnostic(message, span, help=advice)


def foreign_language(source: str) -> Diagnostic | None:
    """For text that did not parse: says so if it is C or Python, and what we accept."""
    if _OUR_FUNCTION.search(source):
        return None
    lines = source.split("\n")
    for language, sign in _SIGNS.items():
        for number, line in enumerate(lines, 1):
            if found := sign.match(line[:_LONGEST_LINE]):
                span = Span(number, 1, number, found.end() + 1)
                advice = "" if language == "Python" else "choose C or C++ as the language"
                return Diagnostic(f"this looks like {language}: {_ACCEPTED}", span, help=advice)
    return None
