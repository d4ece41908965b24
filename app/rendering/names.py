"""Names as people read them: of targets, and of functions, whose symbols are demangled."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from html import escape

import pycxxfilt

from compiler.targets import TARGETS

TARGET_NAMES = {name: target.title for name, target in TARGETS.items()}

_PREFIXES = ("_Z", "__Z", "_R", "?")

# Back references let a symbol stand for a name exponentially longer than itself.
_LONGEST_SYMBOL = 512
_MOST_REFERENCES = 16
_REFERENCE = re.compile(r"[SB][0-9A-Za-z]{0,2}_")

_SYMBOL = re.compile(r"(?<![\w$])_Z[\w$]+")
# What libc++ adds to the names that people write.
_LIBCXX_DETAILS = re.compile(
    r"(?<=std::)__1::|\[abi:\w+\]|, std::__1::(?:allocator|char_traits)<[^<>]*(?:<[^<>]*>[^<>]*)*>"
)

_RUST_HASH = re.compile(r"::h[0-9a-f]{16}\b.*")
_RUST_ESCAPE = re.compile(r"(?:(?<!\w)_)?\$(u[0-9a-f]{2}|[A-Z]{1,2})\$")
_RUST_ESCAPES = {
    "SP": "@",
    "BP": "*",
    "RF": "&",
    "LT": "<",
    "GT": ">",
    "LP": "(",
    "RP": ")",
    "C": ",",
}


def demangle(symbol: str) -> str:
    """The symbol itself, unless it is a mangled name."""
    if not symbol.startswith(_PREFIXES):  # `f` alone would be read as the type `float`
        return symbol
    if len(symbol) > _LONGEST_SYMBOL or len(_REFERENCE.findall(symbol)) > _MOST_REFERENCES:
        return symbol
    return _demangled(symbol)


def demangle_all(text: str) -> str:
    return _SYMBOL.sub(lambda symbol: demangle(symbol[0]), text)


def with_readable_symbols(html: str) -> str:
    """Each symbol stays in the text, unseen, and it is what a copy takes (styles/code.css)."""
    return _SYMBOL.sub(_readable, html) if "_Z" in html else html


def _readable(symbol: re.Match[str]) -> str:
    if (name := demangle(symbol[0])) == symbol[0]:
        return name
    unseen = f"<span class=symbol aria-hidden=true>{symbol[0]}</span>"
    return f'{unseen}<span class=demangled title="{symbol[0]}">{escape(name)}</span>'


def distinct_names(symbols: Iterable[str]) -> dict[str, str]:
    """Each symbol's name. Those that read alike are numbered, as a Rust generic's instances are,
    and the variants of a C++ constructor."""
    alike = defaultdict(list)
    for symbol in sorted(set(symbols)):
        alike[demangle(symbol)].append(symbol)
    return {
        symbol: f"{name} #{number}" if len(group) > 1 else name
        for name, group in alike.items()
        for number, symbol in enumerate(group, 1)
    }


@lru_cache(maxsize=4096)
def _demangled(symbol: str) -> str:
    try:
        name = pycxxfilt.demangle(symbol) or symbol
    except ValueError:
        return symbol
    name = _LIBCXX_DETAILS.sub("", name).replace("std::basic_string<char>", "std::string")
    path, hashed = _RUST_HASH.subn("", name)
    return _RUST_ESCAPE.sub(_unescape, path.replace("..", "::")) if hashed else name


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if code[0] == "u" else _RUST_ESCAPES.get(code, match[0])
