"""Cuts LLVM's log into entries while it is written: a banner, a dump, and what was said after it.

Entries are those of `-print-changed`, which prints a function before and after each pass to see
whether it changed. It takes under half of that time to use `-print-after`, and to compare each dump
here with the one before.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

START = "Dump At Start"
WALK_ENDED = "Pass ModuleToPostOrderCGSCCPassAdaptor on [module] ignored"
PRINTER = "\n Running pass "  # what a printer pass writes follows the last such line

_UNCHANGED = " omitted because no change"
# Two passes' work shows only in what the next pass is given: an analysis may rename registers, and
# a callee's new parameters change its callers.
_BEFORE_INLINER = "Dump Before InlinerPass", "Dump After ArgumentPromotionPass"
_BEFORE_COALESCER = (
    "Dump Before Register Coalescer (register-coalescer)",
    "Dump After Live Interval Analysis (liveintervals)",
)
_MESSAGE = re.compile(r"\n(?:remark|warning|OptDisable): ")
_MACHINE_FUNCTION = re.compile(r"\n# Machine code for function (.*):")


class Entry(NamedTuple):
    banner: str  # without its frame; empty before the first
    dump: str
    said: str  # by the next pass


def changed_entries(log: Iterable[str]) -> Iterator[Entry]:
    """Of a log that `-print-changed` wrote."""
    for banner, text in _cut(log, "\n*** IR "):
        dump = text.partition(PRINTER)[0]
        yield Entry(banner, dump, text[_end_of_code(dump) :])


def ir_entries(log: Iterable[str]) -> Iterator[Entry]:
    """Of a log that `-print-after` wrote. It must also have the module before the first pass, and
    before each pass on the whole module that follows passes on functions."""
    latest, is_walking = "", False
    for banner, text in _cut(log, "\n; *** IR "):
        banner = banner.replace(*_BEFORE_INLINER)
        start = text.find("\n", 1) if text.startswith("\n (loop: ") else 0
        message = _MESSAGE.search(text, _end_of_code(text))
        end = message.start() if message else len(text)
        earlier, latest, said = latest, text[start:end], text[end:]
        if not banner:
            latest = ""
            yield Entry("", "", text)
        elif not earlier:
            yield Entry(START, latest, said)
        elif banner.startswith("Dump Before "):
            if is_walking:
                yield Entry(WALK_ENDED, "", "")
            yield Entry(banner, latest, said)
            is_walking = False
        elif banner.endswith(" (invalidated)"):  # it deleted its loop, and this is the whole module
            yield Entry(f"Pass {banner.split()[2]} invalidated", "", "")
            yield Entry("Dump Before the next pass on the function", latest, said)
        else:
            is_walking |= banner.startswith("Dump After InlinerPass ")
            yield _compared(banner, earlier, latest, said)


def machine_entries(log: Iterable[str]) -> Iterator[Entry]:
    """Of a log that the code generator's `-print-after` wrote."""
    latest = ""
    for banner, text in _cut(log, "\n# *** IR "):
        if function := _MACHINE_FUNCTION.match(text):
            banner, end = banner.replace(*_BEFORE_COALESCER), _end_of_code(text)
            earlier, latest = latest, text[:end]
            yield _compared(f"{banner} on {function[1]}", earlier, latest, text[end:])
        else:
            yield Entry("", "", text)


def _compared(banner: str, earlier: str, dump: str, said: str) -> Entry:
    return Entry(banner + _UNCHANGED, "", said) if dump == earlier else Entry(banner, dump, said)


def _cut(log: Iterable[str], frame: str) -> Iterator[tuple[str, str]]:
    """Each banner, with all up to the next. The log comes in whole lines."""
    parts = ["\n"]
    for piece in chain(log, [frame]):
        if piece.startswith(frame[1:]):  # its line break came with the piece before
            parts[-1], piece = parts[-1].removesuffix("\n"), f"\n{piece}"
        *ends, start = piece.split(frame)
        for end in ends:
            entry, parts = "".join([*parts, end]), []
            banner = entry[: entry.find("\n")] if "\n" in entry else entry
            yield banner.removesuffix(":").removesuffix(" ***"), entry[len(banner) :]
        parts.append(start)


def _end_of_code(dump: str) -> int:
    """No remark stands before this, and a module's metadata ends in this line."""
    end = max(dump.rfind("\n# End machine code " if dump.startswith("\n# ") else "\n}\n"), 0)
    return max(end, dump.rfind("\n!", end))
