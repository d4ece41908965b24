"""A word that builds Z3 terms, so that proofs can read the opcodes' meanings."""

import operator

import z3

from compiler.ir.meanings import widths


def _size(low, high):
    """The bits that hold every number in the range: in two's complement, if any is negative."""
    return max(high.bit_length(), 1) if low >= 0 else max(high, ~low, 0).bit_length() + 1


def _word(value):
    if isinstance(value, Z3Word):
        return value
    return Z3Word(value, value, lambda size: z3.BitVecVal(int(value), size))


def _common_size(*words):
    return _size(min(word.low for word in words), max(word.high for word in words))


def _arithmetic(apply):
    def method(a, b):
        b = _word(b)
        corners = [apply(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
        return Z3Word(min(corners), max(corners), lambda size: apply(a.bits(size), b.bits(size)))

    return method


def _bitwise(apply):
    def method(a, b):
        b = _word(b)
        size, masks = _common_size(a, b), [word.high for word in (a, b) if word.low >= 0]
        if apply is operator.and_ and masks:
            low, high = 0, min(masks)
        else:
            low = 0 if len(masks) == 2 else -(1 << size - 1)
            high = low + (1 << size) - 1
        return Z3Word(low, high, lambda size: apply(a.bits(size), b.bits(size)))

    return method


def _division(apply):
    def method(a, b):
        b = _word(b)
        assert a.low >= 0 and b.low >= 0
        size = _common_size(a, b)
        high = min(a.high, max(b.high - 1, 0)) if apply is z3.URem else a.high
        return _exactly(0, high, apply(a.bits(size), b.bits(size)))

    return method


def _comparison(signed, unsigned):
    def method(a, b):
        b = _word(b)
        size, apply = _common_size(a, b), signed if min(a.low, b.low) < 0 else unsigned
        truth = apply(a.bits(size), b.bits(size))
        word = _exactly(0, 1, z3.If(truth, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1)))
        word.less = (a, b) if signed is operator.lt else None
        return word

    return method


def _exactly(low, high, term):
    """The word whose whole value is in `term`."""

    def bits(size):
        if size <= term.size():
            return z3.Extract(size - 1, 0, term)
        return (z3.SignExt if low < 0 else z3.ZeroExt)(size - term.size(), term)

    return Z3Word(low, high, bits)


class Z3Word:
    """An unbounded integer from `low` to `high`; `bits(n)` is a bit-vector of its low n bits.

    The low bits of a sum or product need only the operands' low bits, so a wrapped `add` becomes
    Z3's own. Division, right shifts and comparisons take as many bits as the ranges need.
    """

    less = None  # the two sides, if it is the result of `<`

    def __init__(self, low, high, bits):
        self.low, self.high, self.bits = low, high, bits

    __add__ = __radd__ = _arithmetic(operator.add)
    __sub__ = _arithmetic(operator.sub)
    __mul__ = _arithmetic(operator.mul)
    __and__ = _bitwise(operator.and_)
    __or__ = _bitwise(operator.or_)
    __xor__ = _bitwise(operator.xor)
    __floordiv__ = _division(z3.UDiv)
    __mod__ = _division(z3.URem)
    __eq__ = _comparison(operator.eq, operator.eq)
    __ne__ = _comparison(operator.ne, operator.ne)
    __lt__ = _comparison(operator.lt, z3.ULT)
    __le__ = _comparison(operator.le, z3.ULE)
    __gt__ = _comparison(operator.gt, z3.UGT)
    __ge__ = _comparison(operator.ge, z3.UGE)

    def __bool__(self):
        raise TypeError("a meaning must use `choose`, not `if`")

    def __rsub__(self, other):
        return _word(other) - self

    def __neg__(self):
        return 0 - self

    def __abs__(self):
        return Z3Word(0, max(self.high, -self.low), (self < 0).choose(-self, self).bits)

    def __lshift__(self, amount):
        amount = _word(amount)

        def bits(size):
            wide = max(size, _common_size(amount))
            return z3.Extract(size - 1, 0, self.bits(wide) << amount.bits(wide))

        return Z3Word(min(self.low, 0) << amount.high, max(self.high, 0) << amount.high, bits)

    def __rshift__(self, amount):
        amount = _word(amount)
        size, shift = _common_size(self, amount), operator.rshift if self.low < 0 else z3.LShR
        term = shift(self.bits(size), amount.bits(size))
        return _exactly(min(self.low, 0), max(self.high, 0), term)

    def bit_count(self):
        return sum(self >> bit & 1 for bit in range(self.high.bit_length()))

    def bit_length(self):
        return sum(self >> bit != 0 for bit in range(self.high.bit_length()))

    def choose(self, if_true, if_false):
        a, b = _word(if_true), _word(if_false)
        low, high = min(a.low, b.low), max(a.high, b.high)
        # A minimum is no larger than either side. That bounds the amounts of shifts.
        if self.less and self.less[0] is a and self.less[1].low == self.less[1].high == b.high:
            high = b.high
        return Z3Word(low, high, lambda size: z3.If(self.bits(1) == 1, a.bits(size), b.bits(size)))


def unsigned(term):
    """A bit-vector as a word."""
    if z3.is_bv_value(term):
        return _word(term.as_long())
    return _exactly(0, (1 << term.size()) - 1, term)


def on_bit_vectors(meaning, *operands, result_bits=None):
    """What a lane's meaning gives for these operands: a bit-vector, or a pair with a flag."""
    bits = operands[-1].size()
    result_bits = result_bits or bits
    result = meaning(widths(bits, result_bits), *map(unsigned, operands))
    if isinstance(result, tuple):
        return result[0].bits(result_bits), result[1].bits(1)
    return result.bits(result_bits)
