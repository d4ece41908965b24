"""Reads LLVM's log while it is written, as one event for each run of a pass.

There are two ways to ask for it. `-print-changed` prints a function before and after each pass, to
see whether it changed. It takes under half of that time to use `-print-after`, and to compare each
dump here with the one before.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, NamedTuple

from compiler.llvm.dumps.ir_dumps import split_functions

MODULE = "[module]"
PRINTER = "\n Running pass "  # what a printer pass writes follows the last such line

_REPORT = re.compile(
    r"Dump (Before|After) (.*?) on (.*?)( omitted because no change| filtered out)?"
)
_DELETED = re.compile(r"Pass (\w+) invalidated")
_MESSAGE = re.compile(r"\n(?:remark|warning|OptDisable): ")
_MACHINE_FUNCTION = re.compile(r"\n# Machine code for function (.*):")

# Work that `-print-after` never shows, by the pass whose input shows it.
_SEEN_BEFORE = {
    "InlinerPass": "CallGraphPasses",
    "Register Coalescer (register-coalescer)": "Live Interval Analysis (liveintervals)",
    "RISC-V pseudo instruction expansion pass (riscv-expand-pseudo)": (
        "Machine Outliner (machine-outliner)"
    ),
}

Kind = Literal[
    "start",  # the dump is the module before any pass
    "before",  # the dump is the next pass's input
    "changed",
    "unchanged",
    "unprinted",  # the pass was filtered out
    "deleted",  # the pass deleted its loop, or changed the call graph
    "walked",  # the inliner and its passes have been through every function
    "other",
]
_SILENCES: dict[str, Kind] = {
    "": "changed",
    " omitted because no change": "unchanged",
    " filtered out": "unprinted",
}


class Event(NamedTuple):
    kind: Kind
    title: str = ""  # the pass's
    unit: str = ""  # a function, `MODULE`, a loop, or functions that call each other
    dump: str = ""
    said: str = ""  # after the dump, and so by the next pass


def reported_changes(log: Iterable[str]) -> Iterator[Event]:
    """Of a log that `-print-changed` wrote."""
    for banner, text in _cut(log, "\n*** IR "):
        dump = text.partition(PRINTER)[0]
        event = Event("other", "", "", dump, text[_end_of_code(dump) :])
        if banner == "Dump At Start":
            event = event._replace(kind="start", unit=MODULE)
        elif banner.startswith("Pass ModuleToPostOrderCGSCCPassAdaptor on "):
            event = event._replace(kind="walked", unit=MODULE)
        elif deleted := _DELETED.fullmatch(banner):
            event = event._replace(kind="deleted", title=deleted[1])
        elif parts := _REPORT.fullmatch(banner):
            when, title, unit, silence = parts.groups("")
            kind = "before" if when == "Before" else _SILENCES[silence]
            event = Event(kind, title, unit, dump, event.said)
        yield event


def compared_ir(log: Iterable[str]) -> Iterator[Event]:
    """Of a log that `-print-after` wrote. It must also have the module before the first pass, and
    before each pass on the whole module that follows passes on functions."""
    latest, is_walking = "", False
    for banner, text in _cut(log, "\n; *** IR "):
        if not (parts := _REPORT.fullmatch(banner)):
            yield Event("other", said=text)
            continue
        when, title, unit, _ = parts.groups()
        start = text.find("\n", 1) if text.startswith("\n (loop: ") else 0
        message = _MESSAGE.search(text, _end_of_code(text))
        end = message.start() if message else len(text)
        earlier, latest, said = latest, text[start:end], text[end:]
        if not earlier:
            yield Event("start", "", MODULE, latest, said)
        elif when == "Before" and unit == MODULE:
            if is_walking:
                yield Event("walked", unit=MODULE)
            yield Event("before", title, unit, latest, said)
            is_walking = False
        elif unit != MODULE and latest.startswith("\n; ModuleID"):  # its own unit is gone
            yield Event("deleted", title)
            yield Event("before", "", "", latest, said)
        else:
            is_walking |= title == "InlinerPass"
            if unit.startswith("(") and ", " in unit:  # as they were before a pass parted them
                unit = f"({', '.join(name for name, _ in split_functions(latest))})"
            yield _compared(when, title, unit, earlier, latest, said)


def compared_machine_code(log: Iterable[str]) -> Iterator[Event]:
    """Of a log that the code generator's `-print-after` wrote."""
    latest = ""
    for banner, text in _cut(log, "\n# *** IR "):
        if function := _MACHINE_FUNCTION.match(text):
            (_, when, title), end = banner.split(" ", 2), _end_of_code(text)
            earlier, latest = latest, text[:end]
            yield _compared(when, title, function[1], earlier, latest, text[end:])
        else:
            yield Event("other", said=text)


def _compared(when: str, title: str, unit: str, earlier: str, dump: str, said: str) -> Event:
    title = _SEEN_BEFORE[title] if when == "Before" else title
    return Event("unchanged" if dump == earlier else "changed", title, unit, dump, said)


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
