"""The lane-wise operations on all lanes of a word at once, each written once for any width.

The one idea: set the lanes' top bits aside, so that a carry or a borrow stops there and never
reaches the next lane; then work out the top bits on their own. Every formula leaves the padding
zero. A comparison answers in the top bit of each lane; we call such a word *flags*.

tests/compiler/lower/swar/test_proofs.py runs these very functions on Z3 terms.
"""

from collections.abc import Callable
from functools import partial

from compiler.ir.ops import Op
from compiler.lower.legalize.words import Word, ones
from compiler.lower.swar.packing import Lanes

Formula = Callable[..., Word]  # takes the Lanes, then a Word for each operand


def add(m: Lanes, a: Word, b: Word) -> Word:
    if m.width == 2:  # the only carry goes from the low bit to the top bit
        return a ^ b ^ ((a & b & m.low) << 1).named("carries")
    lower = ((a & m.rest) + (b & m.rest)).named("low.sums")
    return lower ^ ((a ^ b) & m.high).named("top.sums")


def subtract(m: Lanes, a: Word, b: Word) -> Word:
    if m.width <= 2:
        return a ^ b ^ (((a ^ b) & b & m.low & m.rest) << 1).named("borrows")
    return _lower_difference(m, a, b) ^ ((a ^ b) & m.high ^ m.high).named("top.fix")


def _lower_difference(m: Lanes, a: Word, b: Word) -> Word:
    """Subtract below the top bits. Each top bit is set first, and a borrow clears it."""
    return ((a | m.high) - (b & m.rest)).named("low.differences")


def product_row(bit: int, m: Lanes, a: Word, b: Word) -> Word:
    """`a` shifted up by `bit`, in the lanes where `b` has that bit."""
    chosen = b & m.each(1 << bit, f"bit {bit} of each lane")
    upwards = chosen if bit == m.width - 1 else (chosen << (m.width - bit)) - chosen
    return ((a << bit) & upwards).named("row")


def multiply(m: Lanes, a: Word, b: Word) -> Word:
    """Long multiplication in base two. The last row is only top bits, which need no carry."""
    total = a.like(0)
    for bit in range(m.width - 1):
        row = product_row(bit, m, a, b)
        total = add(m, total, row).named("total") if bit else row
    return total ^ product_row(m.width - 1, m, a, b)


def multiply_by(m: Lanes, a: Word, factor: Word) -> Word:
    """By one factor for all lanes: with every other lane cleared, the products have room."""
    even = Lanes(2 * m.width, (m.filled + 1) // 2).each(ones(m.width), "even lanes")
    odd = Lanes(2 * m.width, m.filled // 2).each(ones(m.width) << m.width, "odd lanes")
    return ((a & even) * factor & even).named("even") | ((a & odd) * factor & odd).named("odd")


# Comparing and choosing


def differs(m: Lanes, a: Word, b: Word) -> Word:
    """Adding all ones below the top bit carries into it unless those bits are all zero."""
    changed = (a ^ b).named("changed")
    return (((changed & m.rest) + m.rest).named("any.low.bit") | changed) & m.high


def at_least(m: Lanes, a: Word, b: Word, signed: bool = False) -> Word:
    """Where the top bits differ they decide; elsewhere the borrow from the bits below does."""
    winner, loser = (b, a) if signed else (a, b)
    if m.width == 1:
        return winner | loser ^ m.high
    return (_blend(a ^ b, winner, _lower_difference(m, a, b)) & m.high).named("at.least")


def compare(predicate: str, m: Lanes, a: Word, b: Word) -> Word:
    if predicate in ("eq", "ne"):
        flags = differs(m, a, b)
    else:
        first, second = (b, a) if predicate[1:] in ("le", "gt") else (a, b)
        flags = at_least(m, first, second, signed=predicate[0] == "s")
    return flags ^ m.high if predicate[-2:] in ("eq", "lt", "gt") else flags


def fill(m: Lanes, flags: Word) -> Word:
    """All ones in each flagged lane: the next lane's 1 minus this lane's 1."""
    if m.width == 1:
        return flags
    return ((flags << 1) - (flags >> (m.width - 1))).named("filled")


def _blend(mask: Word, if_one: Word, if_zero: Word) -> Word:
    return if_zero ^ ((if_one ^ if_zero) & mask)


def select(m: Lanes, flags: Word, a: Word, b: Word) -> Word:
    return _blend(fill(m, flags), a, b)


def extreme(name: str, m: Lanes, a: Word, b: Word) -> Word:
    """`umin`, `umax`, `smin` or `smax`."""
    if m.width == 1:  # signed, a set bit is -1
        return a & b if name in ("umin", "smax") else a | b
    flags = at_least(m, a, b, signed=name[0] == "s")
    return select(m, flags, a, b) if name.endswith("max") else select(m, flags, b, a)


def negate_where(m: Lanes, flags: Word, a: Word) -> Word:
    return add(m, a ^ fill(m, flags), flags >> (m.width - 1))


def absolute(m: Lanes, a: Word) -> Word:
    """A negative lane, inverted, has a clear top bit, so adding 1 cannot carry out of it."""
    if m.width == 1:
        return a
    signs = (a & m.high).named("signs")
    return (a ^ fill(m, signs)) + (signs >> (m.width - 1))


def add_saturating(m: Lanes, a: Word, b: Word) -> Word:
    if m.width == 1:
        return a | b
    total = add(m, a, b).named("wrapped")
    carries = (_blend(a ^ b, total ^ m.high, a) & m.high).named("carries")
    return total | fill(m, carries)


def subtract_saturating(m: Lanes, a: Word, b: Word) -> Word:
    if m.width == 1:
        return a & (b ^ m.high)
    keep = fill(m, at_least(m, a, b))
    return (a & keep) - (b & keep)


def signed_saturating(name: str, m: Lanes, a: Word, b: Word) -> Word:
    """A lane overflowed if its result has a sign that its operands rule out."""
    is_add = name == "sadd.sat"
    result = (add if is_add else subtract)(m, a, b).named("wrapped")
    overflows = ((result ^ a) & ((result if is_add else a) ^ b) & m.high).named("overflows")
    limits = (((a >> (m.width - 1)) & m.low) + m.rest).named("limits")
    return select(m, overflows, limits, result)


def count_ones(m: Lanes, a: Word) -> Word:
    """Add neighbouring bits, then neighbouring pairs, nibbles, …, never across a lane's edge."""
    for size in (1 << power for power in range((m.width - 1).bit_length())):
        even = sum(ones(size) << start for start in range(0, m.width, 2 * size)) & ones(m.width)
        odd = (a >> size) & m.each((even ^ ones(m.width)) >> size, f"odd {size}-bit fields, moved")
        # Two bits xy stand for 2x + y, so their count is that less x.
        a = a - odd if size == 1 else (a & m.each(even, f"even {size}-bit fields")) + odd
        a.named("counts")
    return a


def extend_sign(bits: int, m: Lanes, a: Word) -> Word:
    """Each lane holds a number of only `bits` bits: copy its sign into those above."""
    signs = (a & m.each(1 << (bits - 1), "sign bits")).named("signs")
    copies = (signs << (m.width - bits + 1)) - signs
    return copies if bits == 1 else a | copies


# Shifts. An amount of the width or more gives some value in that lane, and harms no other.


def shift_by(name: str, m: Lanes, a: Word, amount: Word) -> Word:
    """By one amount for all lanes: shift the word, without the bits that would change lanes."""
    if m.width == 1:
        return a
    if m.width == m.word_bits:  # the mask below would need a shift by a whole word
        return a.apply(Op.BY_NAME[name], amount)
    low = a.like(m.low)
    kept = ((low << (a.like(m.width) - amount)) - low).named("bits.that.stay")
    if name == "shl":
        return (a & kept) << amount & m.all
    shifted = ((a >> amount) & kept).named("shifted")
    if name == "lshr":
        return shifted
    signs = (shifted & a.like(m.high) >> amount).named("signs")
    return (shifted | ((signs << (amount + 1)) - signs).named("sign.copies")) & m.all


def shift(name: str, m: Lanes, a: Word, amounts: Word) -> Word:
    """A barrel shifter: by 1, 2, 4, … in the lanes whose amount has that bit."""
    if name == "ashr" and m.width > 1:  # invert the negative lanes before and after
        signs = fill(m, a & m.high)
        return shift("lshr", m, a ^ signs, amounts) ^ signs
    for bit in range((m.width - 1).bit_length()):
        wanted = ((amounts >> bit) & m.low).named("wanted")
        moved = shift_by(name, m, a, a.like(1 << bit)).named("moved")
        a = _blend((wanted << m.width) - wanted, moved, a).named("shifted")
    return a


# Division. No machine division is involved, so zero lanes and padding cannot fault.


def divide_step(bit: int, m: Lanes, a: Word, b: Word, rest: Word) -> tuple[Word, Word]:
    """Bring down a bit of `a`, and subtract `b` where it fits: those flags, and the remainder."""
    rest = (rest << 1 | (a >> bit) & m.low).named("rest")
    fits = at_least(m, rest, b)
    return fits, rest - (b & fill(m, fits))


def _divide_unsigned(m: Lanes, a: Word, b: Word) -> tuple[Word, Word]:
    """Long division in base two. The remainder has only the bits brought down, so it fits."""
    quotient = rest = a.like(0)
    for bit in reversed(range(m.width)):
        fits, rest = divide_step(bit, m, a, b, rest)
        quotient = (quotient | fits >> (m.width - 1 - bit)).named("quotient")
    return quotient, rest


def divide(name: str, m: Lanes, a: Word, b: Word) -> Word:
    """`udiv`, `urem`, `sdiv` or `srem`."""
    wants_remainder = name.endswith("rem")
    if m.width == 1:  # the divisor can only be 1
        return a.like(0) if wants_remainder else a
    if name[0] == "u":
        quotient, rest = _divide_unsigned(m, a, b)
        return rest if wants_remainder else quotient
    quotient, rest = _divide_unsigned(m, absolute(m, a), absolute(m, b))
    if wants_remainder:
        return negate_where(m, a & m.high, rest)
    return negate_where(m, (a ^ b) & m.high, quotient)


def _family(formula: Formula, *names: str) -> dict[str, Formula]:
    return {name: partial(formula, name) for name in names}


# By opcode, or by intrinsic.
FORMULAS: dict[str, Formula] = {
    "add": add,
    "sub": subtract,
    "mul": multiply,
    "and": lambda _, a, b: a & b,
    "or": lambda _, a, b: a | b,
    "xor": lambda _, a, b: a ^ b,
    "abs": absolute,
    "ctpop": count_ones,
    "uadd.sat": add_saturating,
    "usub.sat": subtract_saturating,
    **_family(signed_saturating, "sadd.sat", "ssub.sat"),
    **_family(extreme, "umin", "umax", "smin", "smax"),
    **_family(shift, "shl", "lshr", "ashr"),
    **_family(divide, "udiv", "urem", "sdiv", "srem"),
}
# For a second operand that is the same in every lane, given once as a plain number.
BY_SCALAR: dict[str, Formula] = {"mul": multiply_by, **_family(shift_by, "shl", "lshr", "ashr")}
