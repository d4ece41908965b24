"""Pairs the calls of two logs, up to the first that has no like in the reference's.

The reference makes every call that its source has. The other program may have inlined or removed
any of them, so each of its calls is looked for among those that the reference has yet to make
before the caller returns. A pure function's may have been moved, and is looked for anywhere.
"""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal, NamedTuple

from compiler.tools.compare.recording import Log

_MOST_TRIES = 64  # of calls with the same arguments
_LONGEST_SKIP = 4096  # events

Kind = Literal["call", "memory-in", "return", "memory-out", "print", "end", "unlogged"]


@dataclass(slots=True)
class Frame:
    """A call under way in the other program. The reference's events are `ours`."""

    theirs: int
    ours: int | None  # None if the reference lacks the function
    next: int  # the reference's first event that is yet to be paired
    next_pure: int
    end: int
    strict: bool
    skipped: tuple[int, int] | None = None  # the first pair of calls that was out of step


class Mismatch(NamedTuple):
    kind: Kind
    ours: int
    theirs: int
    frames: list[Frame]  # the outermost first
    agreed: tuple[int, int]  # the last two calls that were paired in step


class Rules(NamedTuple):
    """Functions by their numbers."""

    common: int  # both programs have those below this
    pure: Container[int]
    strict: Container[int]  # those whose code has the same calls in both
    main: int | None  # it may return where the reference calls `exit`
    has_all_calls: bool  # False if the reference may have been optimised too


def first_mismatch(ours: Log, theirs: Log, rules: Rules, memory: bool = True) -> Mismatch:
    return _Alignment(ours, theirs, rules, memory).run()


class _Alignment:
    def __init__(self, ours: Log, theirs: Log, rules: Rules, memory: bool) -> None:
        self._ours, self._theirs, self._rules, self._memory = ours, theirs, rules, memory
        self._frames = [Frame(-1, None, 0, 0, ours.count, False)]
        self._agreed = (0, 0)

    def run(self) -> Mismatch:
        theirs, frames = self._theirs, self._frames
        event, last = 0, min(theirs.count, theirs.wrong_event)
        while event < last:
            if not theirs.tags[event] & 1:
                paired = self._enter(event, last)
                if isinstance(paired, Mismatch):
                    return paired
                event = paired + 1
                continue
            while len(frames) > 2 and frames[-1].theirs != theirs.partners[event]:
                frames.pop()  # left by a `longjmp`
            if found := self._return(frames[-1], event):
                return found
            if theirs.function(event) == self._rules.main and len(frames) == 2:
                break
            if (done := frames.pop()).ours is None:
                frames[-1].next, frames[-1].next_pure = done.next, done.next_pure
            event += 1
        kind: Kind = "unlogged" if theirs.is_full else "end"
        kind = "print" if event == theirs.wrong_event else kind
        return self._mismatch(kind, self._upcoming(frames[-1]), event)

    def _enter(self, event: int, last: int) -> int | Mismatch:
        """Pairs a call, and gives the last event that is settled by that."""
        ours, theirs, rules, frame = self._ours, self._theirs, self._rules, self._frames[-1]
        function = theirs.function(event)
        match = (
            self._match(frame, event, function in rules.pure) if function < rules.common else None
        )
        if isinstance(match, Mismatch) and (frame.strict or rules.has_all_calls):
            return match
        if not isinstance(match, int):
            self._frames.append(Frame(event, None, frame.next, frame.next_pure, frame.end, False))
            return event
        end = ours.partners[match] or ours.count
        if frame.next_pure <= match < frame.end:
            self._agreed = match, event
        if function not in rules.pure:
            self._note_skip(frame, match, event)
            frame.next = end + 1
        frame.next_pure = max(end + 1, frame.next)
        if theirs.partners[event] < last and self._is_same_throughout(match, event):
            return theirs.partners[event]
        self._frames.append(
            Frame(event, match, match + 1, match + 1, end, function in rules.strict)
        )
        return event

    def _upcoming(self, frame: Frame) -> int:
        return frame.next_pure if frame.next_pure <= frame.end else min(frame.next, frame.end)

    def _mismatch(self, kind: Kind, ours: int, theirs: int) -> Mismatch:
        """If the same caller had already left out a call, that was the first difference."""
        if kind != "unlogged" and (skipped := self._frames[-1].skipped):
            return Mismatch("call", *skipped, self._frames[1:], self._agreed)
        return Mismatch(kind, ours, theirs, self._frames[1:], self._agreed)

    def _note_skip(self, frame: Frame, match: int, event: int) -> None:
        ours, expected = self._ours, frame.next
        if not frame.strict or frame.skipped:
            return
        while expected < match and ours.partners[expected] > expected:
            if ours.function(expected) not in self._rules.pure:
                frame.skipped = expected, event
                return
            expected = ours.partners[expected] + 1

    def _return(self, frame: Frame, event: int) -> Mismatch | None:
        ours, theirs = self._ours, self._theirs
        if frame.ours is None or theirs.function(event) == self._rules.main:
            return None
        if frame.end == ours.count and not ours.is_whole:
            return self._mismatch("unlogged", frame.end, event)
        if frame.end == ours.count or ours.keys[frame.end] != theirs.keys[event]:
            return self._mismatch("return", frame.end, event)
        if self._memory_differs(frame.end, event):
            return self._mismatch("memory-out", frame.end, event)
        return None

    def _memory_differs(self, ours: int, theirs: int) -> bool:
        a, b = self._ours.memories[ours], self._theirs.memories[theirs]
        return self._memory and a != b and bool(a and b)

    def _with_key(self, event: int, start: int, end: int) -> Iterator[int]:
        key, keys = self._theirs.key_bytes[8 * event : 8 * event + 8], self._ours.key_bytes
        at = keys.find(key, 8 * start, 8 * end)
        while at >= 0:
            yield at // 8
            at = keys.find(key, at + 8, 8 * end)

    def _match(self, frame: Frame, event: int, is_pure: bool) -> int | Mismatch:
        """Of calls with the same arguments, one that also ends alike is taken to be the same."""
        ours, theirs = self._ours, self._theirs
        found: Iterator[int] = self._with_key(
            event, frame.next_pure if is_pure else frame.next, frame.end
        )
        found = islice(found, 1 if frame.strict and not is_pure else _MOST_TRIES)
        if is_pure:
            nearby = self._with_key(event, frame.ours or 0, frame.next_pure)
            found = chain(
                found, islice(nearby, _MOST_TRIES), islice(self._with_key(event, 0, ours.count), 1)
            )
        first = entered = None
        returned = theirs.partners[event]
        for candidate in found:
            first = candidate if first is None else first
            if self._memory_differs(candidate, event):
                continue
            end = ours.partners[candidate]
            if not (end and returned) or (
                ours.keys[end] == theirs.keys[returned] and not self._memory_differs(end, returned)
            ):
                return candidate
            entered = candidate if entered is None else entered
        if entered is not None:
            return entered
        if first is not None:
            if not is_pure:
                self._note_skip(frame, first, event)
            return self._mismatch("memory-in", first, event)
        is_beyond = frame.end == ours.count and not ours.is_whole
        if frame.strict and frame.next_pure < ours.count - 1:  # its very next call is in the log
            is_beyond = False
        return self._mismatch("unlogged" if is_beyond else "call", self._upcoming(frame), event)

    def _is_same_throughout(self, match: int, event: int) -> bool:
        ours, theirs = self._ours, self._theirs
        length = theirs.partners[event] - event
        if not 0 < length <= _LONGEST_SKIP or ours.partners[match] - match != length:
            return False
        start, stop = 8 * event, 8 * (event + length + 1)
        return ours.key_bytes.startswith(theirs.key_bytes[start:stop], 8 * match) and (
            not self._memory
            or ours.memory_bytes.startswith(theirs.memory_bytes[start:stop], 8 * match)
        )
