"""Values as terms, and what the pure instructions compute from them.

A number or pointer is a term; a vector, array or struct is a tuple, as in the interpreter. An
operation is its meaning from the opcode table, applied to terms. Only the meanings in `_NORMAL`
are spelled another way, so that `x * 2`, `x << 1` and `x + x` are one term; tests compare each of
those with its meaning.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any

from compiler.analysis.effects import only_computes
from compiler.ir import float_meanings, ieee
from compiler.ir import meanings as m
from compiler.ir.arith import bits_of, lane_meaning
from compiler.ir.intrinsics import INTRINSICS
from compiler.ir.layout import Layout
from compiler.ir.nodes import Instr
from compiler.ir.ops import Op
from compiler.ir.types import (
    FloatType,
    IntType,
    StructType,
    Type,
    VectorType,
    is_aggregate,
    member_count,
    member_type,
)
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.terms import Applied, Term
from compiler.tools.prove.verdicts import UnmodelledError

Datum = Any  # a term, or a tuple of data
Lane = Callable[..., Datum]

_MOST_MEMBERS = 4096
_MOST_PRODUCTS = 4
_COMMUTING = frozenset(op.meaning for op in Op.BY_NAME.values() if op.commutes)
_SHIFTS = (Op.SHL, Op.LSHR, Op.ASHR)
_DIVISIONS = (Op.UDIV, Op.UREM, Op.SDIV, Op.SREM)
_DIVIDING = frozenset(op.meaning for op in _DIVISIONS)


def leaves(datum: Datum) -> Iterator[Term]:
    if isinstance(datum, Term):
        yield datum
    else:
        for member in datum:
            yield from leaves(member)


def choose(condition: Term, a: Datum, b: Datum) -> Datum:
    if a is b:
        return a
    if isinstance(a, Term):
        return t.ite(condition, a, b)
    return tuple(choose(condition, x, y) for x, y in zip(a, b, strict=True))


def equal(a: Datum, b: Datum) -> Term:
    return t.all_of(t.eq(x, y) for x, y in zip(leaves(a), leaves(b), strict=True))


def pieces(datum: Datum, width: int) -> list[Term]:
    """The parts of this width that lowering may split a value into: lanes, members and words."""
    if isinstance(datum, Term):
        starts = range(0, datum.width, width) if width == space.bits or width == datum.width else ()
        return [
            t.resize(t.extract(datum, at, min(width, datum.width - at)), width) for at in starts
        ]
    lanes = [member for member in datum if isinstance(member, Term)]
    is_vector = len(lanes) == len(datum) and len({lane.width for lane in lanes}) == 1
    if is_vector and width == space.bits and (count := width // lanes[0].width):
        return [
            t.resize(t.concat(lanes[at : at + count]), width) for at in range(0, len(lanes), count)
        ]
    return [piece for member in datum for piece in pieces(member, width)]


def members(type_: Type) -> list[Type]:
    if member_count(type_) > _MOST_MEMBERS:
        raise UnmodelledError(f"a value of over {_MOST_MEMBERS} members")
    return [member_type(type_, index) for index in range(member_count(type_))]


def width_of(type_: Type, layout: Layout) -> int:
    """The bits of a number, a pointer or a whole vector."""
    return bits_of(type_, layout) * (type_.count if isinstance(type_, VectorType) else 1)


def from_bits(type_: Type, bits: Term) -> Datum:
    if not isinstance(type_, VectorType):
        return bits
    lane = type_.element.bits
    return tuple(t.extract(bits, index * lane, lane) for index in range(type_.count))


def any_value(name: str, type_: Type, layout: Layout) -> Datum:
    if is_aggregate(type_):
        return tuple(any_value(f"{name}.{i}", m, layout) for i, m in enumerate(members(type_)))
    return from_bits(type_, t.free(name, width_of(type_, layout)))


def apply(meaning: m.Meaning, bits: int, result_bits: int, *operands: Term) -> Term:
    if (normal := _NORMAL.get(meaning)) and (term := normal(result_bits, *operands)):
        return term
    if meaning in _DIVIDING and operands[1] is t.const(0, bits):  # it has no value to fold to
        return t.make("apply", result_bits, operands, Applied(meaning, bits, result_bits))
    if meaning in _COMMUTING:
        operands = tuple(sorted(operands, key=lambda term: (term.op == "const", term.id)))
    return t.folded("apply", result_bits, operands, Applied(meaning, bits, result_bits))


def _mul(bits: int, a: Term, b: Term) -> Term | None:
    if a.op == "const":
        a, b = b, a
    if b.op == "const":
        return t.linear([(b.data, a)], bits)
    # Multiplying out shows that (i + 1) * n is i * n + n, which a solver is slow to see.
    left, right = _addends(a), _addends(b)
    if "sum" not in (a.op, b.op) or len(left) * len(right) > _MOST_PRODUCTS:
        return None
    products = [(j * k, apply(m.mul, bits, bits, x, y)) for j, x in left for k, y in right]
    return t.linear(products, bits)


def _addends(term: Term) -> list[tuple[int, Term]]:
    if term.op != "sum":
        return [(1, term)]
    factors, constant = term.data
    addends = list(zip(factors, term.args, strict=True))
    return [*addends, (constant, t.const(1, term.width))] if constant else addends


def _shl(bits: int, a: Term, amount: Term) -> Term | None:
    return t.linear([(1 << min(amount.data, bits), a)], bits) if amount.op == "const" else None


def _right_shift(is_signed: bool, bits: int, a: Term, amount: Term) -> Term | None:
    if amount.op != "const" or amount.data >= bits:
        return None
    return t.resize(t.extract(a, amount.data, bits - amount.data), bits, is_signed=is_signed)


def _and(bits: int, a: Term, b: Term) -> Term | None:
    if a.op == "const":
        a, b = b, a
    if b.op == "const" and not b.data & b.data + 1:  # it keeps the low bits
        return t.resize(t.extract(a, 0, b.data.bit_length()), bits) if b.data else b
    return t.and_(a, b) if bits == 1 else None


def _fadd(bits: int, a: Term, b: Term) -> Term | None:
    two = t.const(ieee.nearest(bits, 2), bits)
    return apply(float_meanings.fmul, bits, bits, a, two) if a is b else None


def _fsub(bits: int, a: Term, b: Term) -> Term:
    return apply(float_meanings.fadd, bits, bits, a, _fneg(bits, b))


def _fneg(bits: int, a: Term) -> Term:
    return t.concat([t.extract(a, 0, bits - 1), t.not_(t.extract(a, bits - 1, 1))])


def _fdiv(bits: int, a: Term, b: Term) -> Term | None:
    """If the reciprocal is exact, the product is the same real number, and rounds alike."""
    divisor = ieee.decode(bits, b.data) if b.op == "const" else 0.0
    if not divisor or not math.isfinite(divisor):
        return None
    reciprocal = ieee.nearest(bits, 1 / Fraction(divisor))
    if ieee.decode(bits, reciprocal) != 1 / Fraction(divisor):
        return None
    return apply(float_meanings.fmul, bits, bits, a, t.const(reciprocal, bits))


_NORMAL: dict[m.Meaning, Callable[..., Term | None]] = {
    m.add: lambda _, a, b: t.add(a, b),
    m.sub: lambda _, a, b: t.sub(a, b),
    m.mul: _mul,
    m.shl: _shl,
    m.lshr: partial(_right_shift, False),
    m.ashr: partial(_right_shift, True),
    m.and_: _and,
    m.or_: lambda bits, a, b: t.or_(a, b) if bits == 1 else None,
    m.xor: lambda bits, a, b: t.not_(t.eq(a, b)) if bits == 1 else None,
    float_meanings.fadd: _fadd,
    float_meanings.fsub: _fsub,
    float_meanings.fneg: _fneg,
    float_meanings.fdiv: _fdiv,
    m.resize: lambda bits, a: t.resize(a, bits),
    m.sext: lambda bits, a: t.resize(a, bits, is_signed=True),
    m.select: lambda _, condition, a, b: t.ite(condition, a, b),
    m.COMPARISONS["eq"]: lambda _, a, b: t.eq(a, b),
    m.COMPARISONS["ne"]: lambda _, a, b: t.not_(t.eq(a, b)),
    m.COMPARISONS["ult"]: lambda _, a, b: t.ult(a, b),
    m.COMPARISONS["ule"]: lambda _, a, b: t.ule(a, b),
    m.COMPARISONS["ugt"]: lambda _, a, b: t.ult(b, a),
    m.COMPARISONS["uge"]: lambda _, a, b: t.ule(b, a),
    m.COMPARISONS["slt"]: lambda _, a, b: t.slt(a, b),
    m.COMPARISONS["sle"]: lambda _, a, b: t.sle(a, b),
    m.COMPARISONS["sgt"]: lambda _, a, b: t.slt(b, a),
    m.COMPARISONS["sge"]: lambda _, a, b: t.sle(b, a),
}


def is_mathematics(call: Instr) -> bool:
    """Whether it calls `sin` or the like, which is some function of its numbers and no event."""
    callee = call.callee
    if not callee or callee.blocks or not only_computes(call):
        return False
    types = [call.type, *(arg.type for arg in call.args[1:])]
    return all(isinstance(type_, IntType | FloatType) for type_ in types)


def operate(instr: Instr, operands: Sequence[Datum], layout: Layout) -> Datum:
    """What a pure instruction or intrinsic computes from its operands (a call's callee aside)."""
    if instr.op.whole_meaning:
        return _whole(instr, *operands)
    if is_mathematics(instr):
        return t.free(instr.args[0].ref, bits_of(instr.type, layout), *operands)
    if instr.op is Op.SELECT and isinstance(operands[0], Term):
        return choose(*operands)
    intrinsic = INTRINSICS.get(instr.intrinsic or "")
    meaning = intrinsic.meaning if intrinsic else lane_meaning(instr)
    if meaning is None:
        raise UnmodelledError(f"`{instr.op.name}`")
    operand = instr.args[1 if instr.op in (Op.CALL, Op.SELECT) else 0].type
    bits = bits_of(operand, layout)
    if intrinsic and isinstance(instr.type, StructType):  # a value, and whether it overflowed
        return tuple(
            by_lane(partial(_part, Applied(meaning, bits, bits, part)), operands) for part in (0, 1)
        )
    one_lane = partial(apply, meaning, bits, bits_of(instr.type, layout))
    if intrinsic and intrinsic.reduces:
        return reduce(one_lane, operands[0])
    return by_lane(one_lane, operands)


def _part(applied: Applied, *operands: Term) -> Term:
    return t.folded("apply", 1 if applied.part else applied.bits, operands, applied)


def by_lane(one_lane: Lane, operands: Sequence[Datum]) -> Datum:
    """A scalar operand serves every lane."""
    count = max((len(o) for o in operands if isinstance(o, tuple)), default=0)
    if not count:
        return one_lane(*operands)
    return tuple(map(one_lane, *(o if isinstance(o, tuple) else (o,) * count for o in operands)))


def _whole(instr: Instr, *operands: Datum) -> Datum:
    if instr.op is Op.BITCAST:
        return from_bits(instr.type, t.concat(leaves(operands[0])))
    if instr.op not in (Op.EXTRACTELEMENT, Op.INSERTELEMENT):
        assert instr.op.whole_meaning
        return instr.op.whole_meaning(instr, *operands)  # it only moves members
    vector, index = operands[0], operands[-1]
    hits = [
        t.FALSE if at >> index.width else t.eq(index, t.const(at, index.width))
        for at in range(len(vector))
    ]
    if instr.op is Op.INSERTELEMENT:
        return tuple(t.ite(hit, operands[1], lane) for hit, lane in zip(hits, vector, strict=True))
    result = t.const(0, vector[0].width)
    for hit, lane in zip(hits, vector, strict=True):
        result = t.ite(hit, lane, result)
    return result


def defined_if(instr: Instr, operands: Sequence[Datum]) -> Term:
    """A pure instruction is defined unless it divides by zero, or the least integer by -1."""
    if instr.op not in _DIVISIONS:
        return t.TRUE

    def one_lane(a: Term, b: Term) -> Term:
        least, minus_one = t.const(1 << a.width - 1, a.width), t.const(-1, a.width)
        overflows = t.and_(t.eq(b, minus_one), t.eq(a, least))
        is_signed = instr.op in (Op.SDIV, Op.SREM)
        return t.not_(t.or_(t.eq(b, t.const(0, b.width)), overflows if is_signed else t.FALSE))

    return t.all_of(leaves(by_lane(one_lane, operands)))


def does_not_wrap(op: Op, a: Term, b: Term) -> Term:
    """Whether an `add`, `sub` or `mul` of these, read as signed, gives the exact result."""
    assert op.meaning
    bits = a.width
    wide = 2 * bits if op is Op.MUL else bits + 1
    operands = (t.resize(each, wide, is_signed=True) for each in (a, b))
    result = t.resize(apply(op.meaning, bits, bits, a, b), wide, is_signed=True)
    return t.eq(result, apply(op.meaning, wide, wide, *operands))


def specified_if(instr: Instr, operands: Sequence[Datum], layout: Layout) -> Datum:
    """Lane by lane, when all engines give the value of the meaning. None if they always do."""
    if instr.op in _SHIFTS:
        return by_lane(lambda amount: _below(amount, amount.width), operands[1:])
    if instr.op in (Op.EXTRACTELEMENT, Op.INSERTELEMENT):
        return _below(operands[-1], len(operands[0]))
    if instr.op in (Op.FPTOSI, Op.FPTOUI):
        bits = bits_of(instr.type, layout)
        low, end = (-1 << bits - 1, 1 << bits - 1) if instr.op is Op.FPTOSI else (0, 1 << bits)
        return by_lane(partial(_converts, low, end), operands)
    if instr.intrinsic in ("minnum", "maxnum"):
        return by_lane(_not_both_zeros, operands)
    return None


def _below(term: Term, end: int) -> Term:
    return t.TRUE if end >> term.width else t.ult(term, t.const(end, term.width))


def _converts(low: int, end: int, number: Term) -> Term:
    def compare(predicate: str, limit: int) -> Term:
        bound = t.const(ieee.nearest(number.width, limit), number.width)
        return apply(float_meanings.COMPARISONS[predicate], number.width, 1, number, bound)

    return t.and_(t.or_(compare("ogt", low - 1), compare("oge", low)), compare("olt", end))


def _not_both_zeros(a: Term, b: Term) -> Term:
    sizes = t.concat(t.extract(each, 0, each.width - 1) for each in (a, b))
    return t.or_(t.eq(a, b), t.not_(t.eq(sizes, t.const(0, sizes.width))))
