"""The identities of integer algebra, as a table. patterns.py says how to read a rule.

The first rule that matches an instruction is applied. All arithmetic wraps, so no rule may assume
that `x + 1 > x`. The tests prove every rule with Z3, for all operands at each common width.
"""

from collections.abc import Callable, Iterator
from typing import Any

from compiler.ir.meanings import Word
from compiler.ir.ops import NEGATED, PREDICATES, SWAPPED, Op
from compiler.passes.helpers.patterns import Const, Rule, Var

x, y, z = Var("x"), Var("y"), Var("z")
c, d = Const("c"), Const("d")
constant, variable = Var("k", constant=True), Var("v", constant=False)

ADD, SUB, MUL, AND, OR, XOR = Op.ADD, Op.SUB, Op.MUL, Op.AND, Op.OR, Op.XOR
ZEXT, SEXT, TRUNC, SELECT = Op.ZEXT, Op.SEXT, Op.TRUNC, Op.SELECT
SHIFTS = (Op.SHL, Op.LSHR, Op.ASHR)

_IDENTITIES = {
    **dict.fromkeys((ADD, SUB, OR, XOR, *SHIFTS), 0),
    **dict.fromkeys((MUL, Op.UDIV, Op.SDIV), 1),
    AND: -1,
}
_COMBINED: dict[Op, Callable[..., Any]] = {
    ADD: lambda c, d: (ADD, x, c + d),
    MUL: lambda c, d: (MUL, x, c * d),
    AND: lambda c, d: (AND, x, c & d),
    OR: lambda c, d: (OR, x, c | d),
    XOR: lambda c, d: (XOR, x, c ^ d),
}


def _arithmetic() -> Iterator[Rule]:
    for op, identity in _IDENTITIES.items():
        yield Rule((op, x, identity), x, f"{op} with {{right}} changes nothing")
    for op, n, result in (MUL, 0, 0), (AND, 0, 0), (OR, -1, -1), (Op.UREM, 1, 0), (Op.SREM, 1, 0):
        yield Rule((op, x, n), result, f"{op} with {{right}} gives the same result for any value")
    for op, combined in _COMBINED.items():
        yield Rule(
            (op, constant, variable),
            (op, variable, constant),
            "constants go on the right",
            keeps_fact=True,
        )
        yield Rule((op, (op, x, c), d), combined, "two constants combine")
    for op in SHIFTS:
        yield Rule((op, 0, variable), 0, "zero stays zero when shifted")
        yield Rule(
            (op, (op, x, c), d),
            lambda c, d, op=op: (op, x, c + d),
            "two shifts combine",
            when=lambda c, d, bits: c + d < bits,
        )
    for op in SUB, XOR:
        yield Rule((op, x, x), 0, "x - x and x ^ x are 0")
    for op in AND, OR:
        yield Rule((op, x, x), x, "both operands are the same")
    why = "x - c is x + -c, whose constant can combine with others"
    yield Rule(
        (SUB, x, c),
        lambda c: (ADD, x, -c),
        why,
        when=lambda c, bits: c != 1 << bits - 1,
        keeps_fact=True,
    )
    yield Rule((SUB, x, c), lambda c: (ADD, x, -c), why)
    yield Rule((SUB, (ADD, x, y), y), x, "(a + b) - b is a")
    yield Rule((SUB, (ADD, y, x), y), x, "(a + b) - b is a")
    yield Rule((ADD, (SUB, x, y), y), x, "(a - b) + b is a")
    yield Rule((ADD, y, (SUB, x, y)), x, "b + (a - b) is a")
    yield Rule((SUB, x, (SUB, x, y)), y, "a - (a - b) is b")
    yield Rule((SUB, (ADD, x, c), (ADD, x, d)), lambda c, d: c - d, "only the constants differ")
    yield Rule((SUB, x, (ADD, x, y)), (SUB, 0, y), "a - (a + b) is -b")
    yield Rule((XOR, (XOR, x, y), y), x, "(a ^ b) ^ b is a")
    yield Rule((MUL, x, -1), (SUB, 0, x), "multiplying by -1 negates")
    yield Rule((ADD, x, (SUB, 0, y)), (SUB, x, y), "a + -b is a - b")
    yield Rule((ADD, (SUB, 0, y), variable), (SUB, variable, y), "-b + a is a - b")
    yield Rule((SUB, x, (SUB, 0, y)), (ADD, x, y), "a - -b is a + b")
    yield Rule(
        (Op.LSHR, (OR, x, (Op.SHL, y, c)), c),
        y,
        "it takes out the part that was put in",
        when=lambda c, bits, x_ones, y_ones: (
            (c < bits) & (x_ones >> c % bits == 0) & (y_ones >> bits - c % bits == 0)
        ),
    )
    yield Rule(
        (AND, x, c),
        x,
        "the mask keeps every bit that can be set",
        when=lambda x_ones, c: x_ones & c == x_ones,
    )
    yield Rule(
        (AND, x, c),
        0,
        "the mask keeps no bit that can be set",
        when=lambda x_ones, c: x_ones & c == 0,
    )


# A predicate, and the constant that no value compares so with.
_EXTREMES: dict[str, Callable[..., Word]] = {
    "ult": lambda c: c == 0,
    "ugt": lambda c, x_bits: c == (1 << x_bits) - 1,
    "slt": lambda c, x_bits: c == 1 << x_bits - 1,
    "sgt": lambda c, x_bits: c == (1 << x_bits - 1) - 1,
}


def _comparisons() -> Iterator[Rule]:
    for p in PREDICATES:
        yield Rule(
            (p, x, x), int(p.endswith(("eq", "le", "ge"))), "it compares a value with itself"
        )
        swapped = (SWAPPED[p], variable, constant)
        yield Rule((p, constant, variable), swapped, "constants go on the right")
        why = "negating a comparison gives the opposite one"
        yield Rule((XOR, (p, x, y), -1), (NEGATED[p], x, y), why)
    for p, is_extreme in _EXTREMES.items():
        why = "every value of the type gives this answer"
        yield Rule((p, x, c), 0, why, when=is_extreme)
        yield Rule((NEGATED[p], x, c), 1, why, when=is_extreme)
    for p in PREDICATES:
        why = "the value can be compared without widening it"
        if p[0] in "su":  # so a loop over a `uint8_t` has a counter like any other
            yield Rule(
                (p, (ZEXT, x), c),
                lambda c, p=p: (f"u{p[1:]}", x, c),
                why,
                when=lambda c, x_bits: c >> x_bits == 0,
            )
        if p[0] != "u":
            yield Rule(
                (p, (SEXT, x), c),
                lambda c, p=p: (p, x, c),
                why,
                when=lambda c, x_bits: c >> x_bits - 1 == 0,
            )
    for p, if_equal in ("eq", 1), ("ne", 0):
        for n, result, why in (
            (if_equal, x, "comparing a condition with true gives the condition"),
            (1 - if_equal, (XOR, x, 1), "this test negates a condition"),
        ):
            yield Rule((p, x, n), result, why, when=lambda x_bits: x_bits == 1)
        yield Rule(
            (p, (ZEXT, x), c),
            1 - if_equal,
            "{right} does not fit {x.type.text}",
            when=lambda c, x_bits: c >> x_bits != 0,
        )
        yield Rule(
            (p, (ZEXT, x), c),
            lambda c, p=p: (p, x, c),
            "the value can be compared without widening it",
            when=lambda c, x_bits: c >> x_bits == 0,
        )
        for op in SUB, XOR:
            yield Rule((p, (op, x, y), 0), (p, x, y), "a - b and a ^ b are 0 just when a equals b")
        yield Rule(
            (p, (ADD, x, c), d),
            lambda c, d, p=p: (p, x, d - c),
            "the added constant moves to the other side",
            only_use=True,  # else both `x` and the sum would stay live
        )


def _selections() -> Iterator[Rule]:
    yield Rule((SELECT, 1, x, y), x, "the condition is true")
    yield Rule((SELECT, 0, x, y), y, "the condition is false")
    yield Rule((SELECT, z, x, x), x, "both choices are the same")
    for number, widen in (1, ZEXT), (-1, SEXT):
        why = "it is the condition as a number"
        yield Rule(
            (SELECT, z, number, 0), (widen, z), why, when=lambda bits, scalar: (bits > 1) & scalar
        )
    why = "swapping the choices saves negating the condition"
    yield Rule((SELECT, (XOR, z, 1), x, y), (SELECT, z, y, x), why)
    for match, result, why in (
        ((SELECT, z, x, 0), (AND, z, x), "select c, x, false is c and x"),
        ((SELECT, z, 1, x), (OR, z, x), "select c, true, x is c or x"),
    ):
        yield Rule(match, result, why, when=lambda bits, scalar: (bits == 1) & scalar)


def _casts() -> Iterator[Rule]:
    why = "two casts combine"
    for outer, inner in (ZEXT, ZEXT), (SEXT, SEXT), (TRUNC, TRUNC), (SEXT, ZEXT):
        yield Rule((outer, (inner, x)), (inner, x), why)
    yield Rule(
        (TRUNC, (OR, x, (Op.SHL, y, c))),
        (TRUNC, x),
        "the other part lies above the bits that are kept",
        when=lambda c, bits, x_bits: (bits <= c) & (c < x_bits),
    )
    for widen in ZEXT, SEXT:
        match = (TRUNC, (widen, x))
        undoes = "the second cast undoes the first"
        yield Rule(match, x, undoes, when=lambda x_bits, bits: x_bits == bits)
        yield Rule(match, (TRUNC, x), why, when=lambda x_bits, bits: x_bits > bits)
        yield Rule(match, (widen, x), why, when=lambda x_bits, bits: x_bits < bits)


RULES = (*_arithmetic(), *_comparisons(), *_selections(), *_casts())
