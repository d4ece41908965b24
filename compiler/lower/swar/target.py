"""Which vector types a target lacks, and what it holds them in."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

from compiler.ir.nodes import Instr
from compiler.ir.types import (
    I64,
    ArrayType,
    FloatType,
    StructType,
    Type,
    VectorType,
    int_type,
    vector_type,
)
from compiler.lower.legalize.breakdown import Parts
from compiler.lower.legalize.words import BYTE_WIDTHS
from compiler.lower.swar.packing import Packing
from compiler.support.options import Options
from compiler.targets import TARGETS

WORD_PAIR = vector_type(I64, 2)  # an SSE register
_T = TypeVar("_T")


def is_float_vector(type_: Type) -> bool:
    return isinstance(type_, VectorType) and isinstance(type_.element, FloatType)


class VectorTarget:
    def __init__(self, options: Options, types: Iterable[Type] = ()) -> None:
        """`types` are those of the module's values."""
        self.isa = TARGETS[options.target].vector_isa
        self.word_bits = TARGETS[options.target].word_bits
        self.word = int_type(self.word_bits)
        self.has_sse = self.isa == "SSE2"
        self.no_swar = options.no_swar
        self._widths_by_size: dict[int, set[int]] = defaultdict(set)
        for type_ in types:
            if isinstance(type_, VectorType):
                self._widths_by_size[type_.element.bits * type_.count].add(type_.element.bits)

    def lacks(self, type_: Type) -> bool:
        """LLVM splits or widens a vector of SSE2's lanes to fit, whatever its length."""
        if not isinstance(type_, VectorType) or isinstance(type_.element, FloatType):
            return False  # vectors of floats have a way of their own: float_vectors.py
        width = type_.element.bits
        if not self.has_sse or width > self.word_bits:
            return True
        return self._llvm_miscompiles(type_) if self.no_swar else width not in BYTE_WIDTHS

    def lacks_within(self, type_: Type) -> bool:
        if isinstance(type_, StructType):
            return any(map(self.lacks_within, dict.fromkeys(type_.fields)))
        if isinstance(type_, ArrayType):
            return self.lacks_within(type_.element)
        return self.lacks(type_)

    def scalarises(self, type_: VectorType) -> bool:
        """Whether each lane is a value of its own. One wider than a word always is."""
        return self.no_swar or type_.element.bits > self.word_bits

    def scalarises_any(self, instr: Instr) -> bool:
        types = (value.type for value in (instr, *instr.args))
        return any(isinstance(type_, VectorType) and self.scalarises(type_) for type_ in types)

    def packing(self, type_: VectorType) -> Packing:
        return Packing.of(type_, self.word_bits)

    def by_register(self, words: list[_T]) -> list[list[_T]]:
        """On x86-64 two words share an SSE register; one left over is cheaper in a general one."""
        size = 2 if self.has_sse else 1
        return [words[start : start + size] for start in range(0, len(words), size)]

    def parts(self, type_: Type) -> Parts | None:
        if not (isinstance(type_, VectorType) and self.lacks(type_)):
            return None
        if self.scalarises(type_):
            return (type_.element,) * type_.count
        groups = self.by_register(self.packing(type_).words)
        return tuple(WORD_PAIR if len(group) == 2 else self.word for group in groups)

    def _llvm_miscompiles(self, type_: VectorType) -> bool:
        """LLVM 22 has two faults with lanes whose width is not a power of two."""
        width, count = type_.element.bits, type_.count
        if width.bit_count() == 1:
            return False
        if count.bit_count() > 1 and width * count % 8 == 0:  # it misplaces those of `<24 x i5>`
            return True
        # It misreads a constant `<4 x i3>` that is reinterpreted as a `<3 x i4>`, in any way.
        return any(width % other and other % width for other in self._widths_by_size[width * count])
