"""Compares two runs: how they ended, what they wrote out, and the memory that they left."""

from collections.abc import Iterator
from typing import NamedTuple

from compiler.execute.interpreter.memory import Allocation
from compiler.execute.interpreter.values import Datum
from compiler.ir.types import PTR, VOID, Type, is_aggregate, member_type
from compiler.tools.prove.concrete.runs import OutsideCall, Run, is_local
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.pair import Pair

_MOST_PLACES = 8


class Difference(NamedTuple):
    kind: str  # `output`, `calls`, `ending` or `memory`
    places: tuple[tuple[int, int], ...] = ()  # of differing bytes: an address on each side


def is_evidence(run: Run) -> bool:
    """Whether the later side must do as this run of the earlier side did."""
    return run.ending not in ("undefined", "cannot run") and not run.first_unwritten_read


def difference(pair: Pair, a: Run, b: Run) -> Difference | None:
    if b.ending == "cannot run":
        return None
    # A run that was stopped might have gone on to write the rest.
    is_open = "unfinished" in (a.ending, b.ending)
    for ours, theirs in (
        (a.transcript.stdout, b.transcript.stdout),
        (a.transcript.stderr, b.transcript.stderr),
    ):
        length = min(len(ours), len(theirs)) if is_open else None
        if ours[:length] != theirs[:length]:
            return Difference("output")
    if any(map(calls_differ, a.calls, b.calls)) or (len(a.calls) != len(b.calls) and not is_open):
        return Difference("calls")
    if is_open:
        return None
    if a.ending != b.ending:
        return Difference("ending")
    if a.ending != "returns":
        is_same = a.value == b.value and (a.line == b.line or not pair.stage)
        return None if is_same else Difference("ending")
    params = zip(pair.before.params, a.given.arguments, strict=True)
    dead = {at >> space.page_shift for param, at in params if param in pair.facts.owned}
    heaps = _Heaps(a, b, dead, by_name=bool(pair.stage))
    if not heaps.same_value(a.function.signature.result, a.value, b.value):
        return Difference("ending")
    places = [
        place for place, _ in zip(heaps.differing_places(), range(_MOST_PLACES), strict=False)
    ]
    return Difference("memory", tuple(places)) if places else None


def calls_differ(a: OutsideCall, b: OutsideCall) -> bool:
    pairs = zip(a.seen, b.seen, strict=False)
    return a[:2] != b[:2] or any(x is not None and y is not None and x != y for x, y in pairs)


class _Heaps:
    """Pairs the two runs' heap objects as it meets pointers to them, wherever each lies."""

    def __init__(self, a: Run, b: Run, dead: set[int], by_name: bool) -> None:
        self._a, self._b, self._by_name = a, b, by_name
        self._partners: dict[int, int] = {}
        lasting = (page for page in a.objects if page < space.inputs.stop and page not in dead)
        self._pending = [(page, page) for page in lasting if page in b.objects]

    def same_value(self, type_: Type, a: Datum, b: Datum) -> bool:
        if is_aggregate(type_):
            pairs = enumerate(zip(a, b, strict=True))
            return all(self.same_value(member_type(type_, at), x, y) for at, (x, y) in pairs)
        return type_ is VOID or (self._same_pointer(a, b) if type_ is PTR else a == b)

    def _same_pointer(self, a: int, b: int) -> bool:
        page, other = a >> space.page_shift, b >> space.page_shift
        if page in space.stack or (page in space.heap and page not in self._a.objects):
            return True  # it dangles
        ours, theirs = self._a.objects.get(page), self._b.objects.get(other)
        if ours and theirs and ours.kind == theirs.kind == "constant" and not self._by_name:
            return a - ours.base == b - theirs.base and ours.data == theirs.data
        if page not in space.heap or other not in space.heap or other not in self._b.objects:
            return a == b and not is_local(a)
        if page not in self._partners:
            self._partners[page] = other
            self._pending.append((page, other))
        return self._partners[page] == other and a - (page << space.page_shift) == b - (
            other << space.page_shift
        )

    def differing_places(self) -> Iterator[tuple[int, int]]:
        for page, other in self._pending:  # it grows
            a, b = self._a.objects[page], self._b.objects[other]
            if a.kind != "constant":
                yield from ((a.base + at, b.base + at) for at in self._differing_offsets(a, b))

    def _differing_offsets(self, a: Allocation, b: Allocation) -> Iterator[int]:
        size = min(a.size, b.size)
        for chunk in range(0, size, 1024):
            if a.data[chunk : chunk + 1024] == b.data[chunk : chunk + 1024] == bytes(1024):
                continue
            for start in range(chunk, min(chunk + 1024, size), space.bytes):
                end = min(start + space.bytes, size)
                x, y = (int.from_bytes(each.data[start:end], "little") for each in (a, b))
                if x == y and not is_local(x):
                    continue
                if self._same_pointer(x, y):
                    continue
                differing = (at for at in range(start, end) if a.data[at] != b.data[at])
                written = (at for at in differing if not a.written or a.written[at])
                at = next((at for at in written if not self._is_in_same_pointer(a, b, at)), None)
                if at is not None:
                    yield at

    def _is_in_same_pointer(self, a: Allocation, b: Allocation, at: int) -> bool:
        """One that is not aligned, as in a packed struct or in an input that lies so."""
        last = min(at, min(a.size, b.size) - space.bytes)
        for start in range(max(at - space.bytes + 1, 0), last + 1):
            x, y = (int.from_bytes(e.data[start : start + space.bytes], "little") for e in (a, b))
            pages = x >> space.page_shift, y >> space.page_shift
            is_live = pages[0] in self._a.objects and pages[1] in self._b.objects
            if is_live and pages[0] not in space.stack and self._same_pointer(x, y):
                return True
        return False
