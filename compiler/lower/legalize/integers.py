"""Integers of widths that the target lacks become words: one for an i3, two for an i64 on RV32.

The bits of the top word above the integer's width may hold anything. Most operations ignore them,
so they are cleared, or filled with the sign, only before those that read them.

Before:
    %s = add i3 %a, %b
    %r = lshr i3 %s, 1

After:
    %s = add i64 %a, %b                              <- may carry into bit 3
    %v11 = and i64 %s, 7                             <- which the shift would bring down
    %r = lshr i64 %v11, 1
"""

from compiler.ir.nodes import Instr, ParamAttrs
from compiler.ir.ops import Op
from compiler.ir.types import DOUBLE, I8, I32, I64, VOID, IntType, Type, array_type, int_type
from compiler.ir.values import Constant, ConstFloat, ConstInt, Value, const
from compiler.lower.legalize import multiword
from compiler.lower.legalize.breakdown import Parts
from compiler.lower.legalize.emitter import DIVISIONS, SHIFTS, bits_of, is_wide, known
from compiler.lower.legalize.memory import Place, load_words, store_words
from compiler.lower.legalize.splitter import Splitter
from compiler.lower.legalize.words import BYTE_WIDTHS, INLINE_WORDS, Words, word_count

_MULTIWORD = {Op.ADD: multiword.add, Op.SUB: multiword.subtract, Op.MUL: multiword.multiply}


def integer_parts(type_: Type, word_bits: int) -> Parts | None:
    if not isinstance(type_, IntType):
        return None
    if type_.bits in (1, *BYTE_WIDTHS) and type_.bits <= word_bits:
        return None
    return (int_type(word_bits),) * word_count(type_.bits, word_bits)


class IntegerSplitter(Splitter):
    _halves: Instr | None = None

    def split_constant(self, constant: Constant) -> Words:
        assert isinstance(constant, ConstInt)
        places = range(0, constant.type.bits, self.word_bits)
        return [self.emit.number(constant.value >> place) for place in places]

    def load_parts(self, type_: Type, place: Place) -> Words:
        return load_words(self.emit, place, self.layout.store_size(type_))

    def store_parts(self, type_: Type, place: Place, parts: Words) -> None:
        if bits_of(type_) % 8:
            parts = self._extend_top(parts, type_, signed=False)
        store_words(self.emit, place, self.layout.store_size(type_), parts)

    def passed_parts(self, value: Value, attrs: ParamAttrs) -> Words:
        if attrs.extend and self.breakdown.splits(value.type):
            return self._extended(value, signed=attrs.extend == "signext")
        return self.parts(value)

    def compute(self, instr: Instr) -> bool:
        op, args = instr.op, instr.args
        if op.is_binary:
            return self.define(instr, self._binary(op, *args))
        if op is Op.ICMP:
            left, right = (self._extended(arg, instr.predicate[0] == "s") for arg in args)
            return self.define(instr, [multiword.compare(self.emit, instr.predicate, left, right)])
        if op is Op.PTRTOINT:
            address = self.emit.word(self.builder.cast(op, args[0], self.emit.word_type))
            return self.define(instr, self._fit([address], instr.type, signed=False))
        if op is Op.BITCAST:
            return self.define(instr, self._reinterpret(args[0], instr.type))
        if op.is_cast and op is not Op.INTTOPTR:
            signed = op is Op.SEXT
            truncates_words = op is Op.TRUNC and self.breakdown.splits(args[0].type)
            words = self.parts(args[0]) if truncates_words else self._extended(args[0], signed)
            return self.define(instr, self._fit(words, instr.type, signed))
        if instr.intrinsic:  # `memcpy` or its like, with a length of an odd width
            target, source, length, volatile = (self._low_word(a, signed=False) for a in args[1:])
            overloads = [value.type for value in (target, source, length) if value.type is not I8]
            self.builder.intrinsic(
                instr.intrinsic, VOID, [target, source, length, volatile], overloads
            )
            return True
        if op is Op.SWITCH and is_wide(args[0].type, self.word_bits):
            self._switch_on_case_number(instr)
        else:  # an index, a count, an address or a narrow switch: the low word is enough
            instr.set_args([self._low_word(arg, signed=op is Op.GEP) for arg in args])
        return False

    def _reinterpret(self, value: Value, type_: Type) -> Words:
        """RV32 has no move between a `double` and two words, so the bits go through memory."""
        if value.type is type_:
            return self.parts(value)
        if isinstance(value, ConstFloat):
            return self.parts(const(I64, value.value))
        self._halves = self._halves or self.slot(DOUBLE, "halves")
        place = Place(self._halves, self.layout.align(DOUBLE))
        self._store_value(value, place)
        return self._load(type_, place)

    def _binary(self, op: Op, left: Value, right: Value) -> Words:
        if op in DIVISIONS:  # wide ones have become calls by now
            (a,), (b,) = (self._extended(arg, op.name[0] == "s") for arg in (left, right))
            return [a.apply(op, b)]
        if op in SHIFTS:
            words = self.parts(left) if op is Op.SHL else self._extended(left, op is Op.ASHR)
            amount = self._extended(right, False)[0]
            if len(words) <= INLINE_WORDS or known(amount.value) is not None:
                return multiword.shift(self.emit, op, words, amount)
            buffer = self.slot(array_type(self.emit.word_type, 2 * len(words)), "shifted")
            return multiword.shift_through_memory(self.emit, op, words, amount, buffer)
        lefts, rights = self.parts(left), self.parts(right)
        # A widening signed product is just `mul` and `mulh`.
        if op is Op.MUL and all(_is_signed_word(each, self.word_bits) for each in (left, right)):
            a, b = lefts[0], rights[0]
            return [a * b, multiword.high_product(self.emit, a, b, signed=True)]
        if op in _MULTIWORD:
            return _MULTIWORD[op](self.emit, lefts, rights)
        # Word by word is right only if each bit of the result depends on that bit alone.
        assert op in (Op.AND, Op.OR, Op.XOR), f"no rule splits `{op}` into words"
        return [a.apply(op, b) for a, b in zip(lefts, rights, strict=True)]

    def _extended(self, value: Value, signed: bool) -> Words:
        """The words of any integer, with the top one zero- or sign-extended to its full width."""
        if not self.breakdown.splits(value.type):
            return [self.emit.to_word(self.emit.word(value), signed)]
        return self._extend_top(self.parts(value), value.type, signed)

    def _extend_top(self, words: Words, type_: Type, signed: bool) -> Words:
        top_bits = (bits_of(type_) - 1) % self.word_bits + 1
        return [*words[:-1], self.emit.extend_in_place(words[-1], top_bits, signed)]

    def _low_word(self, value: Value, signed: bool) -> Value:
        return (
            self._extended(value, signed)[0].value if self.breakdown.splits(value.type) else value
        )

    def _fit(self, words: Words, type_: Type, signed: bool) -> Words:
        if not self.breakdown.splits(type_):
            return [self.emit.resize(words[0], bits_of(type_))]
        fill = words[-1].ashr(self.word_bits - 1) if signed else self.emit.number(0)
        count = word_count(bits_of(type_), self.word_bits)
        return (words + [fill] * count)[:count]

    def _switch_on_case_number(self, switch: Instr) -> None:
        """No `switch` takes several words: find the matching case's number, and switch on that."""
        value, *cases = (self._extended(arg, False) for arg in switch.args)
        chosen = self.emit.number(0, I32)
        for number, case in enumerate(cases, 1):
            matches = multiword.compare(self.emit, "eq", value, case)
            chosen = self.emit.select(matches, chosen.like(number), chosen)
        switch.set_args([chosen.value, *(const(I32, n + 1) for n in range(len(cases)))])


def _is_signed_word(value: Value, word_bits: int) -> bool:
    """Whether it has two words, and only sign-extends the low one."""
    if value.type is not int_type(2 * word_bits):
        return False
    if isinstance(value, ConstInt):
        return -(1 << word_bits - 1) <= value.signed < 1 << word_bits - 1
    if not isinstance(value, Instr) or value.op is not Op.SEXT:
        return False
    return not is_wide(value.args[0].type, word_bits)
