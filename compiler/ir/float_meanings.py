"""What each floating-point operation computes, over the same abstract word as meanings.py.

A float is the word that holds its bits. Signs, comparisons and classes are plain integer work. What
rounds is one of `ieee.OPERATIONS`: for those, a word that is not an `int` needs one more method,
`ieee(name, bits, result_bits, *operands)`, where any of the operands may be an `int`.
"""

from functools import partial

from compiler.ir import ieee
from compiler.ir.meanings import Meaning, Widths, Word, choose


def rounded(name: str, w: Widths, *operands: Word) -> Word:
    result_bits = w.mask.bit_length()
    for operand in operands:
        if not isinstance(operand, int):
            return operand.ieee(name, w.bits, result_bits, *operands)
    return ieee.OPERATIONS[name](w.bits, result_bits, *operands)


fadd, fmul, fdiv, frem = (partial(rounded, name) for name in ("add", "mul", "div", "rem"))
convert = partial(rounded, "convert")
sitofp, uitofp = partial(rounded, "from_signed"), partial(rounded, "from_unsigned")
# Out of range, LLVM's `fptosi` and `fptoui` give poison. Here they give some value, which may
# differ between engines; these meanings saturate, as the `.sat` intrinsics must.
fptosi, fptoui = partial(rounded, "to_signed"), partial(rounded, "to_unsigned")


def fsub(w: Widths, a: Word, b: Word) -> Word:
    return fadd(w, a, fneg(w, b))


def fneg(w: Widths, a: Word) -> Word:
    return a ^ w.sign_bit


def fabs(w: Widths, a: Word) -> Word:
    return a & w.sign_bit - 1


def copysign(w: Widths, a: Word, b: Word) -> Word:
    return fabs(w, a) | b & w.sign_bit


def is_nan(w: Widths, a: Word) -> Word:
    return fabs(w, a) > ieee.INFINITY[w.bits]


def _rank(w: Widths, a: Word) -> Word:
    """An integer that orders numbers as their values do. Both zeros have rank 0."""
    return choose(a < w.sign_bit, a, -fabs(w, a))


def _compare(outcomes: int, w: Widths, a: Word, b: Word) -> Word:
    x, y = _rank(w, a), _rank(w, b)
    equal, greater, less, unordered = (outcomes >> bit & 1 for bit in range(4))
    ordered = choose(x < y, less, choose(x > y, greater, equal))
    return choose(is_nan(w, a) | is_nan(w, b), unordered, ordered)


# Two floats are equal (1), greater (2), less (4) or unordered (8), which means that one is a NaN.
# A predicate's position here is the sum of the outcomes for which it is true.
PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"),
)
COMPARISONS: dict[str, Meaning] = {name: partial(_compare, n) for n, name in enumerate(PREDICATES)}
NEGATED = {name: PREDICATES[n ^ 15] for n, name in enumerate(PREDICATES)}
SWAPPED = {
    name: PREDICATES[n & 9 | (n & 2) << 1 | (n & 4) >> 1] for n, name in enumerate(PREDICATES)
}


def _prefer_a_number(w: Widths, a: Word, b: Word, chosen: Word) -> Word:
    only_b = choose(is_nan(w, b), ieee.NAN[w.bits], b)
    return choose(is_nan(w, a), only_b, choose(is_nan(w, b), a, chosen))


def minnum(w: Widths, a: Word, b: Word) -> Word:
    """Of two zeros LLVM may give either. This gives the negative one, as RISC-V does."""
    x, y = _rank(w, a), _rank(w, b)
    return _prefer_a_number(w, a, b, choose(x < y, a, choose(x > y, b, a | b)))


def maxnum(w: Widths, a: Word, b: Word) -> Word:
    x, y = _rank(w, a), _rank(w, b)
    return _prefer_a_number(w, a, b, choose(x > y, a, choose(x < y, b, a & b)))


def is_fpclass(w: Widths, a: Word, classes: Word) -> Word:
    """`classes` has a bit for a signalling NaN, one for a quiet NaN, then 8 from -inf to +inf."""
    size, infinity = fabs(w, a), ieee.INFINITY[w.bits]
    # 0 for a zero, 1 for a subnormal number, 2 for a normal one, 3 for an infinity
    step = (size != 0) + (size >= 1 << ieee.FRACTION_BITS[w.bits]) + (size >= infinity)
    number = choose(a < w.sign_bit, step + 6, -step + 5)
    position = choose(size > infinity, size >= ieee.NAN[w.bits], number)
    return sum((position == bit) & classes >> bit for bit in range(10))
