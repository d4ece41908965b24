"""The values behind a mismatch: the arguments, results and memory that each program had there."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from compiler.ir.types import NumberType
from compiler.tools.compare.alignment import Mismatch
from compiler.tools.compare.builds import UNWRITTEN
from compiler.tools.compare.code import SP
from compiler.tools.compare.conventions import value_in
from compiler.tools.compare.pairing import Pairing
from compiler.tools.compare.recording import Contents, Detail, Log
from compiler.tools.compare.regions import Region

OURS, THEIRS = 0, 1
_MOST_WRONG = 1 << 16  # numbers in one region


class WrongNumber(NamedTuple):
    probe: int
    region: Region
    indices: tuple[int, ...]
    address: int  # in the reference
    expected_bytes: bytes  # none if that side has no such element
    found_bytes: bytes

    @property
    def is_unwritten(self) -> bool:
        return set(self.expected_bytes) == {UNWRITTEN}


class Clobber(NamedTuple):
    """A call that changed a register which its caller went on to read."""

    register: int
    returned: int  # the event
    reader: int  # the call of the function whose caller reads it


def expected_call(mismatch: Mismatch, ours: Log, theirs: Log) -> int | None:
    """The reference's call that stands where the other's does: its next of the same function, or
    else its very next."""
    frame = mismatch.frames[-1] if mismatch.frames else None
    end = frame.end if frame else ours.count
    if mismatch.kind != "call" or mismatch.ours >= end:
        return None
    if not (frame and frame.strict):
        try:
            return ours.tags.index(theirs.tags[mismatch.theirs], mismatch.ours, end)
        except ValueError:
            pass
    return None if ours.is_return(mismatch.ours) else mismatch.ours


def events_to_show(mismatch: Mismatch, ours: Log, theirs: Log) -> tuple[list[int], list[int]]:
    paired = [frame for frame in mismatch.frames if frame.ours is not None][-1:]
    shown: list[int | None] = [frame.ours for frame in paired]
    others = [frame.theirs for frame in paired]
    if mismatch.kind not in ("print", "end"):
        shown.append(
            expected_call(mismatch, ours, theirs) if mismatch.kind == "call" else mismatch.ours
        )
        others.append(mismatch.theirs)
    return [event for event in shown if event is not None and event < ours.count], others


def _elements(region: Region, contents: Contents) -> Iterator[tuple[tuple[int, ...], int]]:
    """Each number's indices and offset."""
    counts = [count if isinstance(count, int) else 0 for count, _ in region.dimensions]
    ranges = map(range, [contents.count, *counts[1:]] if counts else [])
    strides = [stride for _, stride in region.dimensions]
    for indices in product(*ranges) if contents.count else ():
        yield indices, sum(index * stride for index, stride in zip(indices, strides, strict=True))


class Evidence:
    """Each pair has the reference's first, and then the other program's."""

    def __init__(
        self,
        pairing: Pairing,
        mismatch: Mismatch,
        logs: tuple[Log, Log],
        details: tuple[dict[int, Detail], dict[int, Detail]],
    ) -> None:
        self.pairing, self.mismatch, self.logs, self.details = pairing, mismatch, logs, details
        self.sides = (pairing.ours, pairing.theirs)
        self.expected = expected_call(mismatch, *logs)
        shown = mismatch.kind.startswith("memory")
        self._probes = pairing.probes(logs[THEIRS].function(mismatch.theirs)) if shown else []

    def arguments(self, side: int, event: int) -> dict[int, int]:
        """Those that are compared, by their positions."""
        function = self.logs[side].function(event)
        places = self.sides[side].conventions[function].parameters
        parameters, slots = (
            self.pairing.signatures[function].parameters,
            self.details[side][event].slots,
        )
        return {
            n: value_in(places[n], parameters[n].type, slots) or 0
            for n in self.pairing.compared_parameters(function)
        }

    def result(self, side: int, event: int) -> int | None:
        function = self.logs[side].function(event)
        if not self.pairing.compares_result(function):
            return None
        place, type_ = (
            self.sides[side].conventions[function].result,
            self.pairing.signatures[function].result,
        )
        return value_in(place, type_, self.details[side][event].slots)

    def unwritten_values(self) -> set[tuple[int, int]]:
        """Arguments, or a result, that differ only in bytes which the reference never wrote: C
        passes a small struct as a number, padding and all."""
        mismatch, (ours, theirs) = self.mismatch, self.logs
        if mismatch.kind not in ("call", "return"):
            return set()
        function = theirs.function(mismatch.theirs)
        signature = self.pairing.signatures[function]
        if self.expected is not None and ours.function(self.expected) == function:
            found = self.arguments(THEIRS, mismatch.theirs)
            values = {
                n: (value, found[n]) for n, value in self.arguments(OURS, self.expected).items()
            }
        elif mismatch.kind == "return" and mismatch.ours < ours.count:
            results = self.result(OURS, mismatch.ours), self.result(THEIRS, mismatch.theirs)
            values = {-1: (results[0] or 0, results[1] or 0)}
        else:
            return set()

        def is_padding(number: int, a: int, b: int) -> bool:
            type_ = signature.result if number < 0 else signature.parameters[number].type
            pairs = zip(a.to_bytes(8, "little"), b.to_bytes(8, "little"), strict=True)
            is_wide = isinstance(type_, NumberType) and type_.bits == 64
            return (
                is_wide
                and all(x in (y, UNWRITTEN) for x, y in pairs)
                and b"\xa5\xa5" in a.to_bytes(8)
            )

        return {(function, n) for n, (a, b) in values.items() if a != b and is_padding(n, a, b)}

    @cached_property
    def wrong_numbers(self) -> list[WrongNumber]:
        mismatch, wrong = self.mismatch, list[WrongNumber]()
        shown = self.details[OURS][mismatch.ours], self.details[THEIRS][mismatch.theirs]
        for number, probe in enumerate(self._probes):
            if probe.on_entry if mismatch.kind == "memory-in" else probe.on_return:
                ours, theirs = (detail.regions[number] for detail in shown)
                wrong += islice(_differences(number, probe.region, ours, theirs), _MOST_WRONG)
        return wrong

    def was_wrong_before(self, wrong: WrongNumber) -> bool:
        """Whether a returning call left this number as it found it, in both programs."""
        frame = self.mismatch.frames[-1]
        assert frame.ours is not None
        shown = self.details[OURS][frame.ours], self.details[THEIRS][frame.theirs]
        ours, theirs = (detail.regions[wrong.probe] for detail in shown)
        return wrong in _differences(wrong.probe, wrong.region, ours, theirs)

    def clobber(self) -> Clobber | None:
        """The first within the call that went wrong, traced to the callee that made it."""
        log, code, mismatch = self.logs[THEIRS], self.sides[THEIRS].code, self.mismatch
        start = mismatch.frames[-1].theirs if mismatch.frames else 0
        for event in range(start, min(mismatch.theirs, log.count)):
            if not log.clobbers[event]:
                continue
            function, site = log.function(event), log.sites[log.partners[event]]
            changed = log.clobbers[event] & (code.live_at(site + 4) | 1 << SP)
            if function < self.pairing.rules.common:
                changed &= ~sum(1 << n for n in self.sides[THEIRS].conventions[function].result)
            if changed and code.instructions[site].kind == "call":
                register = (changed & -changed).bit_length() - 1
                return Clobber(register, self._origin(event, register), log.partners[event])
        return None

    def _origin(self, returned: int, register: int) -> int:
        log = self.logs[THEIRS]
        inner = returned - 1
        while inner > log.partners[returned] and log.is_return(inner):
            if log.clobbers[inner] >> register & 1:
                returned, inner = inner, inner - 1
            else:
                inner = log.partners[inner] - 1
        return returned


def _differences(
    probe: int, region: Region, ours: Contents, theirs: Contents
) -> Iterator[WrongNumber]:
    if ours.data == theirs.data:
        return
    size, mask = (region.type.bits + 7) // 8, region.type.mask
    for indices, at in _elements(region, max(ours, theirs, key=lambda contents: contents.count)):
        a, b = ours.data[at : at + size], theirs.data[at : at + size]
        if a != b and (
            not a or not b or (int.from_bytes(a, "little") ^ int.from_bytes(b, "little")) & mask
        ):
            yield WrongNumber(probe, region, indices, ours.address + at, a, b)
