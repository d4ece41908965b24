"""Names as people read them: of targets, and of functions, whose symbols are demangled."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from html import escape

import pycxxfilt

from compiler.support.diagnostics import UsageError
from compiler.support.instance_names import without_type_arguments
from compiler.targets import TARGETS

TARGET_NAMES = {name: target.title for name, target in TARGETS.items()}

_PREFIXES = ("_Z", "__Z", "_R", "?")

# Back references let a symbol stand for a name exponentially longer than itself.
_LONGEST_SYMBOL = 512
_MOST_REFERENCES = 16
_REFERENCE = re.compile(r"[SB][0-9A-Za-z]{0,2}_")

_SYMBOL = re.compile(r"(?<![\w$])_Z[\w$]+")
# Our RISC-V assembly spells a character that a symbol may not have by its code: `Vec$3c$i32$3e$`.
_ASSEMBLY_ESCAPE = re.compile(r"\$([2-7][0-9a-f])\$")
# What libc++ adds to the names that people write.
_LIBCXX_DETAILS = re.compile(
    r"(?<=std::)__1::|\[abi:\w+\]|, std::__1::(?:allocator|char_traits)<[^<>]*(?:<[^<>]*>[^<>]*)*>"
)

_MOST_LISTED = 20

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


def unescaped(assembly: str) -> str:
    return _ASSEMBLY_ESCAPE.sub(lambda code: chr(int(code[1], 16)), assembly)


def symbol_html(symbol: str, name: str) -> str:
    if name == symbol:
        return escape(name)
    unseen = f"<span class=symbol aria-hidden=true>{escape(symbol)}</span>"
    return f'{unseen}<span class=demangled title="{escape(symbol)}">{escape(name)}</span>'


def _readable(symbol: re.Match[str]) -> str:
    return symbol_html(symbol[0], demangle(symbol[0]))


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


def find_function(wanted: str, symbols: Collection[str], library: Collection[str] = ()) -> str:
    """The symbol that a person means: itself, its demangled name, or as much of its path as tells
    it apart. The user's functions hide the library's."""
    if wanted in symbols:
        return wanted
    names = distinct_names(symbols)
    exact = [symbol for symbol in symbols if _squeezed(names[symbol]) == _squeezed(wanted)]
    found = exact or [symbol for symbol in symbols if _is_short_for(wanted, demangle(symbol))]
    library = set(library)
    found = [symbol for symbol in found if symbol not in library] or found
    if len(found) == 1:
        return found[0]
    offered = found or [symbol for symbol in symbols if symbol not in library]
    listed = ", ".join(names[symbol] for symbol in offered[:_MOST_LISTED])
    listed += f" and {len(offered) - _MOST_LISTED} more" * (len(offered) > _MOST_LISTED)
    if found:
        raise UsageError(f"`{wanted}` could be any of: {listed}")
    raise UsageError(f"there is no function `{wanted}`; this program has: {listed or 'none'}")


def _squeezed(name: str) -> str:
    return name.replace(" ", "").replace("::", ".")


def _is_short_for(wanted: str, name: str) -> bool:
    """`area` and `Square::area` are short for `Square::area() const` and `Square.Shape.area`."""
    name = without_type_arguments(name).replace("(anonymous namespace)::", "")
    path, parenthesis, rest = name.partition("(")
    short, given, parameters = _squeezed(wanted).partition("(")
    if given and not (parenthesis and _squeezed(rest).startswith(parameters)):
        return False
    *owners, last = _squeezed(path.rpartition(" ")[2]).split(".")  # after a template's result type
    *wanted_owners, wanted_last = short.split(".")
    remaining = iter(owners)
    return last == wanted_last and all(owner in remaining for owner in wanted_owners)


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
