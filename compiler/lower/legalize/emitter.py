"""Turns formulas (words.py) into IR, simplifying as it goes.

A formula is written for the general case, so in any one case many steps do nothing: a shift by
zero, a mask that clears no bit. The emitter folds these away by tracking which bits of each value
can be one (a known-bits analysis), and within a block it emits no instruction twice.
"""

from collections.abc import Callable
from operator import and_, or_, xor

from compiler.ir import arith
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import IntType, Type, VectorType, int_type, vector_type
from compiler.ir.values import ConstAggregate, ConstInt, Value, splat
from compiler.lower.legalize.words import Mask, Word, ones

DIVISIONS = (Op.UDIV, Op.SDIV, Op.UREM, Op.SREM)
SHIFTS = (Op.SHL, Op.LSHR, Op.ASHR)
_ZERO_IS_IDENTITY = (Op.ADD, Op.SUB, Op.OR, Op.XOR, *SHIFTS)
# (x op a) op b is x op merge(a, b).
_MERGE: dict[Op, Callable[[int, int], int]] = {Op.AND: and_, Op.OR: or_, Op.XOR: xor}


def bits_of(type_: Type) -> int:
    """The width of an integer, or of a vector's lanes."""
    element = type_.element if isinstance(type_, VectorType) else type_
    assert isinstance(element, IntType), type_
    return element.bits


def is_wide(type_: Type, word_bits: int) -> bool:
    return isinstance(type_, IntType) and type_.bits > word_bits


def with_bits(type_: Type, bits: int) -> Type:
    element = int_type(bits)
    return vector_type(element, type_.count) if isinstance(type_, VectorType) else element


def known(value: Value) -> int | None:
    """The value of an integer constant, or of every lane of a constant vector."""
    if isinstance(value, ConstAggregate) and len(set(value.elements)) == 1:
        value = value.elements[0]
    return value.value if isinstance(value, ConstInt) else None


def resized(builder: Builder, value: Value, bits: int, signed: bool = False) -> Value:
    """Truncated or extended as asked. `Emitter.resize` does the same, and folds."""
    old = bits_of(value.type)
    if old == bits:
        return value
    return builder.cast(_resizing(old, bits, signed), value, with_bits(value.type, bits))


def _resizing(old: int, new: int, signed: bool) -> Op:
    if new < old:
        return Op.TRUNC
    return Op.SEXT if signed else Op.ZEXT


class Emitter:
    def __init__(self, function: Function, word_bits: int) -> None:
        self.function = function
        self.word_bits, self.word_type = word_bits, int_type(word_bits)
        self.builder = Builder(function.entry)
        self.first_id = function.next_id
        self.mask_names: dict[int, str] = {}
        self._in_block: dict[tuple[object, ...], Instr] = {}
        self._formula_steps: set[Value] = set()
        self._possible: dict[Value, int] = {}

    def enter(self, block: Block) -> None:
        self.builder.move_to_end(block)
        self._in_block = {}

    def word(self, value: Value) -> Word:
        return Word(self, value)

    def number(self, value: int, type_: Type | None = None) -> Word:
        return Word(self, splat(type_ or self.word_type, value))

    def constant(self, value: int, like: Value) -> Value:
        if isinstance(value, Mask):
            self.mask_names.setdefault(int(value), value.name)
        return splat(like.type, value)

    def name(self, value: Value, name: str) -> None:
        if isinstance(value, Instr) and value.id >= self.first_id and value.name:
            value.name, value.ref = self.function.new_name(name, value.id)

    def assume(self, word: Word, possible: int) -> Word:
        """Promise that no bit outside `possible` is ever one."""
        if known(word.value) is None:
            self._possible[word.value] = self.possible(word.value) & possible
        return word

    def possible(self, value: Value) -> int:
        """The bits that may be one."""
        constant = known(value)
        if constant is not None:
            return constant
        return self._possible.get(value, ones(bits_of(value.type)))

    def binary(self, op: Op, left: Value, right: Value) -> Value:
        if op.commutes and known(left) is not None:
            left, right = right, left
        simpler = self._simplify(op, left, right)
        if simpler:
            return simpler
        possible = self._possible_after(op, left, right) & ones(bits_of(left.type))
        if not possible:
            return splat(left.type, 0)
        result: Value = self.assume(self._make(op, left.type, left, right), possible).value
        return result

    def compare(self, predicate: str, left: Word, right: Word | int) -> Word:
        a, b = left.value, left.like(right).value
        x, y = known(a), known(b)
        result = with_bits(a.type, 1)
        if x is not None and y is not None:
            return self.number(arith.compare(predicate, x, y, bits_of(a.type)), result)
        if a is b or (y == 0 and predicate in ("ult", "uge")):
            return self.number(arith.compare(predicate, 0, 0, 1), result)
        return self._make(Op.ICMP, result, a, b, predicate=predicate)

    def select(self, condition: Word, if_true: Word, if_false: Word) -> Word:
        decided = known(condition.value)
        if decided is not None or if_true.value is if_false.value:
            return if_true if decided else if_false
        a, b = if_true.value, if_false.value
        chosen = self._make(Op.SELECT, a.type, condition.value, a, b)
        if isinstance(a.type, IntType):
            self.assume(chosen, self.possible(a) | self.possible(b))
        return chosen

    def intrinsic(self, name: str, *operands: Word) -> Word:
        """One whose result has its first operand's type."""
        values = [operand.value for operand in operands]
        return Word(self, self.builder.intrinsic(name, values[0].type, values))

    def resize(self, word: Word, bits: int, signed: bool = False) -> Word:
        """Truncate or extend."""
        value = word.value
        old, type_ = bits_of(value.type), with_bits(value.type, bits)
        if old == bits:
            return word
        op = _resizing(old, bits, signed)
        constant = known(value)
        if constant is not None:
            return self.number(arith.cast(op, constant, old, bits), type_)
        if step := self._step(value, Op.ZEXT):
            return self.resize(self.word(step.args[0]), bits)
        if step := self._step(value, Op.TRUNC):
            inner = self.word(step.args[0])
            if op is Op.TRUNC:
                return self.resize(inner, bits)
            if inner.value.type is self.word_type and bits <= self.word_bits:
                return self.resize(self.extend_in_place(inner, old, signed), bits)
        result = self._make(op, type_, value)
        return result if op is Op.SEXT else self.assume(result, self.possible(value))

    def to_word(self, word: Word, signed: bool = False) -> Word:
        return self.resize(word, self.word_bits, signed)

    def extend_in_place(self, word: Word, bits: int, signed: bool) -> Word:
        """Make the bits above the low `bits` zero, or copies of the sign."""
        if not signed or not self.possible(word.value) >> (bits - 1):
            return word & ones(bits)
        spare, below = bits_of(word.value.type) - bits, 0
        field = word.value
        if isinstance(field, Instr) and field.op is Op.LSHR:  # shift it to the top in one go
            distance = known(field.args[1])
            if distance is not None and distance <= spare:
                word, below = self.word(field.args[0]), distance
        return (word << (spare - below)).ashr(spare)

    def _step(self, value: Value, op: Op) -> Instr | None:
        """`value`, if a formula made it with this opcode."""
        if isinstance(value, Instr) and value.op is op and value in self._formula_steps:
            return value
        return None

    def _make(self, op: Op, type_: Type, *args: Value, predicate: str = "") -> Word:
        key = (op, type_, predicate, *args)
        instr = self._in_block.get(key)
        if instr is None:
            instr = self._in_block[key] = self.builder.emit(op, type_, list(args))
            instr.predicate = predicate
            self._formula_steps.add(instr)
        return Word(self, instr)

    def _simplify(self, op: Op, left: Value, right: Value) -> Value | None:
        type_, x, y = left.type, known(left), known(right)
        if y is None:
            if left is right and op in (Op.AND, Op.OR):
                return left
            return splat(type_, 0) if left is right and op in (Op.XOR, Op.SUB) else None
        # A division by zero is not folded: it has no value, and must happen at run time.
        if x is not None and (y or op not in DIVISIONS):
            return splat(type_, arith.binary(op, x, y, bits_of(type_)))
        if y == 0 and op in _ZERO_IS_IDENTITY:
            return left
        if op in (Op.AND, Op.OR) and not self.possible(left) & ~y:
            return left if op is Op.AND else right
        if y.bit_count() == 1 and op is Op.UREM:
            return self.binary(Op.AND, left, splat(type_, y - 1))
        if y.bit_count() == 1 and op in (Op.MUL, Op.UDIV):
            shift = Op.SHL if op is Op.MUL else Op.LSHR
            return self.binary(shift, left, splat(type_, y.bit_length() - 1))
        step = self._step(left, op)
        if step and op in _MERGE and (first := known(step.args[1])) is not None:
            return self.binary(op, step.args[0], splat(type_, _MERGE[op](first, y)))
        return None

    def _possible_after(self, op: Op, left: Value, right: Value) -> int:
        a, b, distance = self.possible(left), self.possible(right), known(right)
        bits = bits_of(left.type)
        if op is Op.AND:
            return a & b
        if op is Op.OR or op is Op.XOR:
            return a | b
        if op is Op.ADD:
            return ones((a + b).bit_length())
        if op is Op.MUL:
            return ones((a * b).bit_length())
        if distance is not None and op in (Op.SHL, Op.LSHR):
            return arith.binary(op, a, distance, bits)
        if op in (Op.LSHR, Op.UDIV, Op.UREM):
            return ones(a.bit_length())
        return 0 if op in SHIFTS and not a else ones(bits)
