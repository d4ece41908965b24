"""Most tests ask whether a number lies in an interval: a value, an enum's variant, a length."""

from bisect import bisect_left
from collections.abc import Iterable

from compiler.frontend.rx import typed, types
from compiler.frontend.rx.types import Adt, Type

Interval = tuple[int, int]  # both ends are included

_LONGEST_SLICE = types.USIZE.high
_CHARACTERS = [(0, 0xD7FF), (0xE000, 0x10FFFF)]


def domain(type_: Type) -> list[Interval] | None:
    """The numbers that a test of this type tells apart. Floats and strings have none."""
    if isinstance(type_, types.Int):
        return [(type_.low, type_.high)]
    if type_ is types.BOOL:
        return [(0, 1)]
    if type_ is types.CHAR:
        return _CHARACTERS
    if isinstance(type_, types.Slice):
        return [(0, _LONGEST_SLICE)]
    if isinstance(type_, Adt) and type_.head.is_enum:
        return [(0, len(type_.head.variants) - 1)] if type_.head.variants else []
    return [] if type_ is types.NEVER else None


def interval_of(pattern: typed.Pattern) -> Interval:
    match pattern:
        case typed.ConstantPattern():
            return int(pattern.value), int(pattern.value)
        case typed.RangePattern():
            return int(pattern.low), int(pattern.high)
        case typed.VariantPattern():
            return pattern.variant, pattern.variant
    assert isinstance(pattern, typed.SlicePattern), pattern
    length = len(pattern.before) + len(pattern.after)
    return length, _LONGEST_SLICE if pattern.rest else length


class Pieces:
    """A domain, cut so that each piece lies wholly inside or outside each of some intervals."""

    def __init__(self, whole: list[Interval], intervals: Iterable[Interval]) -> None:
        cuts = sorted({cut for low, high in intervals for cut in (low, high + 1)})
        self.pieces: list[Interval] = []
        for low, high in whole:
            starts = [low, *(cut for cut in cuts if low < cut <= high)]
            self.pieces += zip(starts, [*(start - 1 for start in starts[1:]), high], strict=True)
        self._starts = [low for low, _ in self.pieces]

    def inside(self, interval: Interval) -> range:
        return range(*(bisect_left(self._starts, end) for end in (interval[0], interval[1] + 1)))
