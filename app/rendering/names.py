"""Names as people read them: of targets, and of functions, whose symbols are demangled."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

import pycxxfilt

from compiler.targets import TARGETS

TARGET_NAMES = {name: target.title for name, target in TARGETS.items()}

_PREFIXES = ("_Z", "__Z", "_R", "?")

# Back references let a symbol stand for a name exponentially longer than itself.
_LONGEST_SYMBOL = 512
_MOST_REFERENCES = 16
_REFERENCE = re.compile(r"[SB][0-9A-Za-z]{0,2}_")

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
    path, hashed = _RUST_HASH.subn("", name)
    return _RUST_ESCAPE.sub(_unescape, path.replace("..", "::")) if hashed else name


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if code[0] == "u" else _RUST_ESCAPES.get(code, match[0])
