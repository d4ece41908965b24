"""The records of C and C++ for the registry of languages."""

from functools import partial
from typing import TYPE_CHECKING

from compiler.frontend.language import Highlighting, Language

if TYPE_CHECKING:
    from compiler.driver.context import Context
    from compiler.frontend.front_end import FrontEnd

_TYPES = r"void|char|short|int|long|float|double|signed|unsigned|bool|auto|size_t|u?int\d+_t"
_KEYWORDS = (
    "alignas alignof asm break case const constexpr continue default do else enum extern for goto"
    " if inline register restrict return sizeof static static_assert struct switch thread_local"
    " typedef typeof union volatile while _[A-Z][a-z_]+"
)
_CPP_KEYWORDS = (
    "catch class co_await co_return co_yield concept consteval constinit decltype delete explicit"
    " final friend mutable namespace new noexcept operator override private protected public"
    " requires template this throw try typeid typename using virtual [a-z]+_cast"
)
_LOOP_LABELS = ("for.cond", "while.cond", "while.body", "do.body")

# What C++ text may start with, and what else C does not have.
_CPP_LINES = r"\#[ \t]*include[ \t]*<(?:\w+|bits/stdc\+\+\.h)>|using[ ]\w++[ :]|virtual[ ]\w"
_CPP_OPENINGS = (
    r"class[ ]\w++\s*+[{:]|namespace[ ]\w++\s*+\{|template[ ]?<|public:|private:|protected:"
)
_CPP_WORDS = (
    rf"new[ ]\w|(?:{_TYPES})[ ]?&|operator[ ]?[-+*/<=(\[]{{1,2}}[])]?\(|auto[ ]\w++[ ]?[=:]"
    r"|constexpr\b|nullptr\b|static_cast<|try\s*+\{|throw[ ]\w"
)


def _front_end(name: str, source: str, ctx: "Context") -> "FrontEnd":
    from compiler.frontend.c.stages import CFrontEnd

    return CFrontEnd(source, ctx, name)


def _highlighting(keywords: str, lexer: str) -> Highlighting:
    return Highlighting(
        line_comment="//",
        block_comments=True,
        comments_nest=False,
        rules=(
            (r"//.*", "comment"),
            (r"#\s*include\s*<[^>]*>?|#\s*\w+", "labelName"),
            (r""""(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?""", "string"),
            (rf"(?:{keywords.replace(' ', '|')})\b", "keyword"),
            (r"(?:true|false|NULL|nullptr)\b|\.?\d(?:[eEpP][-+]|'\w|[\w.])*", "number"),
            (rf"(?:{_TYPES}|\w+_t|[A-Z]\w*[a-z]\w*)\b", "typeName"),
            (r"\w+(?=\s*\()", "macroName"),
            (r"\w+", None),
        ),
        lexer=lexer,
    )


C = Language(
    name="c",
    title="C",
    suffixes=(".c", ".h"),
    sign=r"^[ \t]*+(?:\#[ \t]*(?:include|define|ifn?def|if|pragma|embed)\b|typedef[ ])"
    rf"|\b(?:{_TYPES}|struct[ ]\w++)[\s*&]++\w++\s*+[(;=,\[)]",
    front_end=partial(_front_end, "c"),
    highlighting=_highlighting(_KEYWORDS, "c"),
    options=("cflags",),
    manual=(("", "c#the-language"),),
    portable=False,
    loop_labels=_LOOP_LABELS,
)

CPP = Language(
    name="c++",
    title="C++",
    suffixes=(".cpp", ".cc", ".cxx", ".hpp"),
    sign=rf"^[ \t]*+(?:{_CPP_LINES})|\b(?:{_CPP_OPENINGS})",
    extends="c",
    additions=rf"\b(?=[a-z])(?:{_CPP_OPENINGS}|{_CPP_WORDS})|:(?<=\w:):[a-zA-Z_~]"
    rf"|^[ \t]*+(?:{_CPP_LINES})",
    front_end=partial(_front_end, "c++"),
    highlighting=_highlighting(f"{_KEYWORDS} {_CPP_KEYWORDS}", "cpp"),
    options=("cflags",),
    manual=(("", "c#the-language"),),
    portable=False,
    loop_labels=_LOOP_LABELS,
)
