"""How to build a 64-bit constant from 12- and 20-bit pieces, and multiply by one with shifts."""

from functools import lru_cache

from compiler.backend.riscv.isa import MEMORY_CYCLES, fits_immediate, split_immediate
from compiler.ir.arith import signed

Step = tuple[str, int]  # an instruction that works on the value so far, and its immediate

POOL_CYCLES = 1 + MEMORY_CYCLES  # `lui`, then a load from read-only data
_MASK_64 = (1 << 64) - 1


def fits_word(value: int) -> bool:
    return -(1 << 31) <= value < 1 << 31


def trailing_zeros(value: int) -> int:
    return (value & -value).bit_length() - 1


def _from_the_top(value: int) -> list[Step]:
    if fits_immediate(value):
        return [("addi", value)]
    high, low = split_immediate(value)
    if fits_word(value):
        upper = ("lui", high >> 12 & 0xFFFFF)
        return [upper, ("addiw", low)] if low else [upper]
    high = signed(high & _MASK_64, 64)
    shift = trailing_zeros(high)
    if not fits_immediate(high >> shift) and fits_word(high >> shift << 12):
        shift -= 12  # `lui` supplies twelve of the zeros
    steps = [*_from_the_top(high >> shift), ("slli", shift)]
    return [*steps, ("addi", low)] if low else steps


@lru_cache(maxsize=1024)
def steps_to_build(value: int) -> tuple[Step, ...]:
    """At most eight steps, starting from zero and using no second register."""
    best = _from_the_top(value)
    if len(best) > 2 and value > 0:
        # A mask such as 0xffffffff is shorter as a negative number shifted down.
        zeros = 64 - value.bit_length()
        filled = signed((value + 1 << zeros) - 1, 64)
        best = min(best, [*_from_the_top(filled), ("srli", zeros)], key=len)
    return tuple(best)


def repeated_half(value: int) -> int | None:
    """The 32-bit `half` for which `value` is `(half << 32) + half`, if there is one."""
    half = signed(value & 0xFFFFFFFF, 32)
    return half if (half << 32) + half == value else None


@lru_cache(maxsize=1024)
def cycles_to_build(value: int) -> int:
    """By steps, from a repeated half, or with a load: whichever is quickest."""
    half = repeated_half(value)
    doubling = POOL_CYCLES if half is None else len(steps_to_build(half)) + 2
    return min(len(steps_to_build(value)), doubling, POOL_CYCLES)


def cycles_for_float(bits: int, exceeds_word: bool) -> int:
    """Build its bits as an integer and move them over, or load it: whichever is quicker."""
    if exceeds_word:  # only zero can come from an integer register then, by a conversion
        return POOL_CYCLES if bits else POOL_CYCLES - 1
    return min(len(steps_to_build(bits)) + 1, POOL_CYCLES) if bits else 1


def shifted_terms(factor: int) -> list[tuple[int, int]]:
    """`factor` as the fewest terms `sign << shift`, the largest first: 7 is 8 - 1."""
    terms = []
    while factor:
        shift = trailing_zeros(factor)
        rest = factor >> shift
        sign = -1 if rest & 2 and rest != 3 else 1
        terms.append((sign, shift))
        factor -= sign << shift
    return terms[::-1]
