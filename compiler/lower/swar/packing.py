"""How lanes lie in words: as many as fit in each, lane 0 lowest, and every other bit zero."""

from typing import NamedTuple

from compiler.ir.types import VectorType
from compiler.lower.legalize.words import Mask, ones


class Lanes(NamedTuple):
    """The lanes of one word, and the masks that formulas need for them."""

    width: int
    filled: int  # how many lanes
    word_bits: int = 64

    def each(self, pattern: int, name: str) -> Mask:
        """`pattern` in every lane."""
        return Mask(pattern * (ones(self.width * self.filled) // ones(self.width)), name)

    @property
    def all(self) -> Mask:
        return self.each(ones(self.width), "all lanes")

    @property
    def low(self) -> Mask:
        return self.each(1, "low bits")

    @property
    def high(self) -> Mask:
        return self.each(1 << (self.width - 1), "top bits")

    @property
    def rest(self) -> Mask:
        return self.each(ones(self.width - 1), "all but the top bits")


class Packing(NamedTuple):
    """The words of a vector whose lanes are `stride` bits apart."""

    stride: int
    length: int
    word_bits: int = 64

    @classmethod
    def of(cls, type_: VectorType, word_bits: int) -> "Packing":
        return cls(type_.element.bits, type_.count, word_bits)

    @property
    def per_word(self) -> int:
        return self.word_bits // self.stride

    @property
    def words(self) -> list[Lanes]:
        starts = range(0, self.length, self.per_word)
        filled = [min(self.per_word, self.length - start) for start in starts]
        return [Lanes(self.stride, lanes, self.word_bits) for lanes in filled]

    @property
    def sizes(self) -> list[int]:
        """The bits in use in each word."""
        return [lanes.width * lanes.filled for lanes in self.words]

    def position(self, lane: int) -> tuple[int, int]:
        """The lane's word, and its lowest bit there."""
        word, index = divmod(lane, self.per_word)
        return word, index * self.stride
