"""Instruction selection for arithmetic, comparisons and casts."""

from compiler.backend.riscv.constants import shifted_terms
from compiler.backend.riscv.emitter import Emitter, number_of
from compiler.backend.riscv.isa import MULTIPLY_CYCLES, ZERO, fits_immediate
from compiler.ir.nodes import Instr
from compiler.ir.ops import SWAPPED, Op
from compiler.ir.types import I1, PTR, FloatType
from compiler.ir.values import ConstInt, Value

_SHIFTS = {Op.SHL: "sll", Op.LSHR: "srl", Op.ASHR: "sra"}
_DIVISIONS = {Op.SDIV: "div", Op.UDIV: "divu", Op.SREM: "rem", Op.UREM: "remu"}


def select_binary(e: Emitter, instr: Instr) -> int | None:
    bits = e.bits_of(instr)
    if bits > e.word_bits:
        return None  # part of a wide product: its `trunc` selects the whole
    op, (left, right) = instr.op, instr.args
    if op.commutes and isinstance(left, ConstInt):
        left, right = right, left
    suffix = "w" if 32 == bits < e.word_bits else ""
    if op in (Op.AND, Op.OR, Op.XOR):
        return _with_operand(e, op.name, e.read(left), right)
    if op in _SHIFTS:
        result = _shift(e, op, left, right, suffix)
    elif op in _DIVISIONS:
        extend = e.read if suffix else e.signed if op in (Op.SDIV, Op.SREM) else e.unsigned
        result = e.op(_DIVISIONS[op] + suffix, extend(left), extend(right))
    elif op is Op.MUL and isinstance(right, ConstInt):
        result = multiply(e, e.read(left), right.signed, suffix)
    elif op is Op.SUB and isinstance(right, ConstInt) and fits_immediate(-right.signed):
        result = e.op("addi" + suffix, e.read(left), imm=-right.signed)
    elif op is Op.ADD:
        result = _with_operand(e, "add", e.read(left), right, suffix)
    else:
        result = e.op(op.name + suffix, e.read(left), e.read(right))
    return e.op("andi", result, imm=1) if bits == 1 else result


def _with_operand(e: Emitter, op: str, left: int, right: Value, suffix: str = "") -> int:
    if isinstance(right, ConstInt) and fits_immediate(right.signed):
        return e.op(f"{op}i{suffix}", left, imm=number_of(right))
    return e.op(op + suffix, left, e.read(right))


def _shift(e: Emitter, op: Op, left: Value, count: Value, suffix: str) -> int:
    extend = e.read if suffix or op is Op.SHL else e.signed if op is Op.ASHR else e.unsigned
    if isinstance(count, ConstInt):
        amount = count.value % (32 if suffix else e.word_bits)
        return e.op(f"{_SHIFTS[op]}i{suffix}", extend(left), imm=amount)
    return e.op(_SHIFTS[op] + suffix, extend(left), e.read(count))


def multiply(e: Emitter, register: int, factor: int, suffix: str = "") -> int:
    """By shifts and additions, when they take fewer cycles than `mul`."""
    factor = e.wrapped(factor)
    terms = sorted(shifted_terms(factor), key=lambda term: -term[0])
    if not terms:
        return ZERO
    negated = terms[0][0] < 0
    if sum(bool(shift) for _, shift in terms) + len(terms) - 1 + negated >= MULTIPLY_CYCLES:
        return e.op("mul" + suffix, register, e.number(factor))
    total = ZERO
    for index, (sign, shift) in enumerate(terms):
        term = e.op("slli" + suffix, register, imm=shift) if shift else register
        if index or negated:
            term = e.op(("add" if sign > 0 else "sub") + suffix, total, term)
        total = term
    return total


def select_compare(e: Emitter, instr: Instr) -> int:
    """RISC-V has only "set if less than"; `peephole` turns most of these into branches."""
    predicate, (left, right) = instr.predicate, instr.args
    if isinstance(left, ConstInt):
        predicate, left, right = SWAPPED[predicate], right, left
    is_signed, relation = predicate[0] == "s", predicate[-2:]
    narrow = e.bits_of(left) < 32
    extend = (e.signed if is_signed else e.unsigned) if narrow else e.read
    first, number = extend(left), None
    if isinstance(right, ConstInt):
        number = right.value if narrow and not is_signed else right.signed
    if relation in ("eq", "ne"):
        if number is not None and fits_immediate(number):
            first = e.op("xori", first, imm=number) if number else first
        else:
            first = e.op("xor", first, extend(right))
        return e.op("sltiu", first, imm=1) if relation == "eq" else e.op("sltu", ZERO, first)
    less = "slt" if is_signed else "sltu"
    if relation in ("gt", "le"):
        result = e.op(less, extend(right), first)
    elif number is not None and fits_immediate(number):
        result = e.op("slti" if is_signed else "sltiu", first, imm=number)
    else:
        result = e.op(less, first, extend(right))
    return e.op("xori", result, imm=1) if relation in ("ge", "le") else result


def select_cast(e: Emitter, instr: Instr) -> int | None:
    op, (value,) = instr.op, instr.args
    if e.bits_of(instr) > e.word_bits:
        return None
    if op is Op.SEXT:
        return e.signed(value)
    if op is Op.ZEXT:
        return e.unsigned(value)
    if op is Op.BITCAST:
        if isinstance(value.type, FloatType) and value.type is not instr.type:
            return e.as_integer(value)
        if isinstance(instr.type, FloatType) and value.type is not instr.type:
            return e.as_float(e.read(value), instr.type)
        return e.read(value)
    if op is Op.INTTOPTR:
        register = e.unsigned(value)
    else:
        register = _high_product(e, value) if e.bits_of(value) > e.word_bits else e.read(value)
    if instr.type is I1:
        return e.op("andi", register, imm=1)
    if 32 == e.bits_of(instr) < e.word_bits:
        return e.op("addiw", register)
    # The collector must see a pointer and must not see an integer: they cannot share a register.
    return e.op("mv", register) if e.collects and PTR in (instr.type, value.type) else register


def _high_product(e: Emitter, shifted: Value) -> int:
    """`lshr (mul (ext a), (ext b)), word`: all that legalisation leaves of two-word values."""
    assert isinstance(shifted, Instr)
    product = shifted.args[0]
    assert isinstance(product, Instr)
    factors = sorted((_factor(e, arg) for arg in product.args), key=lambda factor: factor[1])
    (first, first_sign), (second, second_sign) = factors
    if "unsigned" not in (first_sign, second_sign):
        return e.op("mulh", first, second)
    if first_sign == "signed":
        return e.op("mulhsu", first, second)
    return e.op("mulhu", first, second)


def _factor(e: Emitter, value: Value) -> tuple[int, str]:
    """A register, and how to read it: as `signed`, as `unsigned`, or `either` way."""
    if isinstance(value, ConstInt):
        if value.signed >= 1 << e.word_bits - 1:
            return e.number(value.signed), "unsigned"
        return e.number(value.signed), "signed" if value.signed < 0 else "either"
    assert isinstance(value, Instr)
    if value.op is Op.SEXT:
        return e.signed(value.args[0]), "signed"
    return e.unsigned(value.args[0]), "unsigned"
