"""The registry of source languages. Other code reads a language's record and never tests its name.

To add one, subclass `FrontEnd` and pass a record to `register_language`, here or in a plugin file.
Front ends load on first use, so the web process can read the records without them.
"""

import re
from pathlib import PurePath
from typing import TYPE_CHECKING

from msgspec.structs import replace

from compiler.frontend.assembly.record import ASSEMBLY
from compiler.frontend.c.records import CPP, C
from compiler.frontend.dump.record import log_of
from compiler.frontend.dump.text import is_log
from compiler.frontend.language import Highlighting, Language
from compiler.frontend.pointer_width import stated_pointer_bytes
from compiler.support.diagnostics import UsageError
from compiler.support.limits import SizeLimit
from compiler.support.options import Options
from compiler.targets import DEFAULT_TARGET, TARGETS

if TYPE_CHECKING:
    from compiler.driver.context import Context
    from compiler.frontend.front_end import FrontEnd

LANGUAGES: dict[str, Language] = {}
LANGUAGE_TITLES: dict[str, str] = {}

_COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)|//.*"
_STRING = r'"(?:\\.|[^"\\\n])*+"?'
_IF_CPP = r"\b__cplusplus\b(?s:.*?)(?:\#\s*endif|\Z)"  # C has such parts too


def register_language(language: Language) -> None:
    if language.name in LANGUAGES:
        raise UsageError(f"there is a language `{language.name}` already")
    re.compile(language.sign)  # fail now, and not for every program of every language
    LANGUAGES[language.name] = language
    LANGUAGE_TITLES[language.name] = language.title


def language_named(name: str) -> Language:
    if name not in LANGUAGES:
        raise UsageError(f"there is no language `{name}`; there are: {', '.join(LANGUAGES)}")
    return LANGUAGES[name]


def language_of_file(filename: str | PurePath) -> Language | None:
    suffix = PurePath(filename).suffix.lower()
    return next((each for each in LANGUAGES.values() if suffix in each.suffixes), None)


def detect_language(text: str, filename: str = "") -> str:
    """By the file's suffix, else by the first language's sign that stands outside a comment."""
    if language := language_of_file(filename):
        return language.name
    if is_log(text):  # which may begin with warnings that quote any language
        return DUMP.name
    signs = {name: each.sign for name, each in LANGUAGES.items() if each is not DUMP}
    first = _first_sign(text, signs, _COMMENT) or DEFAULT_LANGUAGE
    additions = {name: each.additions for name, each in LANGUAGES.items() if each.extends == first}
    return _first_sign(text, additions, _COMMENT, _STRING, _IF_CPP) or first


def size_limit_of(text: str, language: str | None = None) -> SizeLimit:
    """Quick, however long the text is."""
    if language in LANGUAGES:
        return LANGUAGES[language].size_limit
    return DUMP.size_limit if is_log(text) else "source_bytes"


def _first_sign(text: str, signs: dict[str, str], *skipped: str) -> str | None:
    names = {f"sign{number}": name for number, name in enumerate(signs)}
    groups = [f"(?P<{group}>{signs[name]})" for group, name in names.items()]
    found = re.finditer("|".join([*groups, *skipped]), text, re.MULTILINE) if signs else ()
    return next((names[match.lastgroup] for match in found if match.lastgroup), None)


def is_portable(name: str) -> bool:
    return name not in LANGUAGES or LANGUAGES[name].portable  # a link can outlive a plugin


def is_assembly(name: str) -> bool:
    return name in LANGUAGES and bool(LANGUAGES[name].assembler)


def with_target_given(options: Options, language: str) -> Options:
    """Assembly chooses its own width, unless the user named a target: even the default one."""
    if options.target == DEFAULT_TARGET and is_assembly(language) and not options.xlen:
        return replace(options, xlen=8 * TARGETS[DEFAULT_TARGET].word_bytes)
    return options


def _words(words: str) -> str:
    """Any of these, unless it begins a label."""
    return rf"(?:{words.replace(' ', '|')})\b(?![.$-]\w*:)"


def _rx_front_end(source: str, ctx: "Context") -> "FrontEnd":
    from compiler.frontend.rx import RxFrontEnd

    return RxFrontEnd(source, ctx)


def _ir_front_end(source: str, ctx: "Context") -> "FrontEnd":
    from compiler.frontend.llvm_ir import IrFrontEnd

    return IrFrontEnd(source, ctx)


_RX_KEYWORDS = (
    "as async await break const continue crate dyn else enum extern fn for if impl in let loop"
    " match mod move mut pub ref return self static struct super trait type unsafe use where while"
)

RX = Language(
    name="rx",
    title="Rx",
    suffixes=(".rx", ".rs"),
    sign=r"\b(?:fn|impl)\s+\w|\b(?:const|static)\s++\w++\s*+:(?!:)"
    r"|^[ \t]*+(?:\#!?\[|use[ ]\w++::|impl<|(?:pub|trait|mod)[ ]\w|(?:struct|enum)[ ]\w++<)"
    r"|\bstruct\s++\w++\s*+\{\s*+(?!public|private|protected)\w++\s*+:(?!:)",
    front_end=_rx_front_end,
    highlighting=Highlighting(
        line_comment="//",
        block_comments=True,
        rules=(
            (r"//.*", "comment"),
            (r"""b?r(#*)".*?"\1|b?"(?:\\.|[^"\\])*"?|b?'(?:\\.[^']*|[^'\\])'""", "string"),
            (r"'\w+", "labelName"),
            (r"#!?\[.*?\]", "comment"),
            (rf"(?:{_RX_KEYWORDS.replace(' ', '|')})\b", "keyword"),
            (r"(?:true|false|\d[\d_]*(?:\.\d[\d_]*)?(?:[eE][-+]\d)?\w*)\b", "number"),
            (r"(?:[iuf](?:\d+|size)|bool|char|str|[A-Z]\w*)\b", "typeName"),
            (r"\w+(?:!(?!=)|(?=\s*\(|::<))", "macroName"),
            (r"\w+", None),
        ),
        lexer="rust",
    ),
    options=("edition", "unchecked"),
    manual=(
        (r"^edition \d", "rx#editions"),
        (r"Rx has no|not supported", "rx#what-is-absent"),
        ("", "rx#the-language"),
    ),
    front_end_finds_all_errors=True,
    loop_labels=("while.test", "loop"),
)

LLVM_IR = Language(
    name="llvm",
    is_llvm_ir=True,
    title="LLVM IR",
    suffixes=(".ll", ".bc"),
    sign=r"^[^\S\n]*+(?:;|@?(?:define|declare)\s|target\s+(?:triple|datalayout)"
    r'|source_filename\b|module\s+asm|[@%][-\w$."]+\s*=)',
    front_end=_ir_front_end,
    pointer_bytes=stated_pointer_bytes,
    manual=(("", "ir#errors"),),
    highlighting=Highlighting(
        line_comment=";",
        rules=(
            (r";.*", "comment"),
            (r'c?"[^"]*"?', "string"),
            (r"[!#][\w.]*", "comment"),
            (r'@(?:"[^"]*"|[\w.$-]+)', "macroName"),
            (r'%(?:"[^"]*"|[\w.$-]+)', None),
            (r"[\w.$-]+:", "labelName"),
            (r"(?:-?\d[\w.+]*|true|false|null|undef|poison|zeroinitializer)\b", "number"),
            (_words(r"i\d+ ptr void label float double x"), "typeName"),
            (r"\w+", "keyword"),
        ),
        lexer="llvm",
    ),
)

DUMP = log_of(LLVM_IR)

register_language(RX)
register_language(LLVM_IR)
register_language(C)
register_language(CPP)
register_language(ASSEMBLY)
register_language(DUMP)

DEFAULT_LANGUAGE = RX.name
