"""Gives each definition of a symbol a name of its own, and rewrites operands to use those names."""

import re
from collections import Counter
from collections.abc import Callable

from compiler.frontend.assembly.statements import LITERAL, NAME, AssemblyError
from compiler.support.diagnostics import Span

_WORD = re.compile(rf"{LITERAL}|%[a-z_]+\(|({NAME})|([0-9]+)([bf])(?![\w.$])|\d[\w.]*")
_LOCAL_OR_LOCATION = re.compile(r"\d[bf]|\.(?![\w.$])")


class Names:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()  # definitions so far
        self._current: dict[str, str] = {}  # for symbols that were set more than once
        self._awaited: dict[str, tuple[str, Span]] = {}  # the labels that some `1f` means

    def local_label(self, digits: str) -> str:
        """The third `1:` is `.L1$3`."""
        digits = digits.lstrip("0") or "0"
        self._counts[digits] += 1
        name = f".L{digits}${self._counts[digits]}"
        self._awaited.pop(name, None)
        return name

    def location(self) -> str:
        self._counts["."] += 1
        return f".Lhere${self._counts['.']}"

    def redefine(self, symbol: str) -> str:
        self._counts[symbol] += 1
        name = self._current[symbol] = f"{symbol}${self._counts[symbol] + 1}"
        return name

    def rewrite(self, operands: str, span: Span, here: Callable[[], str]) -> str:
        """`here` makes a label for the location `.`."""
        if not self._current and not _LOCAL_OR_LOCATION.search(operands):
            return operands

        def rename(found: re.Match[str]) -> str:
            if found[1]:
                return here() if found[1] == "." else self._current.get(found[1], found[1])
            return self._local(found[2], found[3], span) if found[2] else found[0]

        return _WORD.sub(rename, operands)

    def _local(self, digits: str, direction: str, span: Span) -> str:
        digits = digits.lstrip("0") or "0"
        count = self._counts[digits] + (direction == "f")
        if not count:
            raise AssemblyError(f"there is no label `{digits}:` above this `{digits}b`")
        name = f".L{digits}${count}"
        if direction == "f":
            self._awaited.setdefault(name, (digits, span))
        return name

    def finish(self) -> None:
        for digits, span in self._awaited.values():
            raise AssemblyError(f"there is no label `{digits}:` below this `{digits}f`").at(span)
