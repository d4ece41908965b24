"""The passes' integer reasoning against plain evaluation, exhaustively at small widths.

"Unknown" is never wrong, so the tests also say where an analysis must know the answer.
"""

import random
from itertools import pairwise, product

import pytest

from compiler.analysis import intervals
from compiler.analysis.induction import counters
from compiler.analysis.loops import loops
from compiler.frontend.llvm_ir import parse_ir
from compiler.ir import arith
from compiler.ir.ops import PREDICATES, Op
from compiler.ir.values import const
from compiler.passes.helpers.folding import evaluate
from tests.compiler.passes.support import optimized

BITS = 3
INTERVALS = [(low, high) for low in range(-4, 4) for high in range(low, 4)]


def members(interval):
    return [value % 8 for value in range(interval[0], interval[1] + 1)]


@pytest.mark.parametrize("op", intervals.BINARY, ids=str)
def test_interval_holds_every_result(op):
    for a, b in product(INTERVALS, repeat=2):
        low, high = intervals.BINARY[op](a, b, BITS)
        if intervals.within((low, high), intervals.full(BITS)):
            for x, y in product(members(a), members(b)):
                if y or not op.may_fault:
                    assert low <= arith.signed(arith.binary(op, x, y, BITS), BITS) <= high, (a, b)


# For 8 bits, with a left operand from 20 to 30 and a right one from 1 to 2.
KNOWN_RESULTS = {
    Op.ADD: (21, 32),
    Op.SUB: (18, 29),
    Op.MUL: (20, 60),
    Op.SDIV: (10, 30),
    Op.UDIV: (10, 30),
    Op.SREM: (0, 1),
    Op.UREM: (0, 1),
    Op.AND: (0, 2),
    Op.OR: (0, 31),
    Op.XOR: (0, 31),
    Op.SHL: (40, 120),
    Op.ASHR: (5, 15),
    Op.LSHR: (5, 15),
}


@pytest.mark.parametrize("op", arith.BINARY, ids=str)
def test_small_operands_give_a_small_interval(op):
    function = parse_ir(
        f"define i8 @f(i8 %a, i8 %b) {{ %r = {op} i8 %a, %b\n ret i8 %r }}"
    ).functions["f"]
    known = dict(zip(function.params, [(20, 30), (1, 2)], strict=True))
    assert intervals.within(intervals.evaluate(function.instrs()[0], known.get), KNOWN_RESULTS[op])


@pytest.mark.parametrize("predicate", PREDICATES)
def test_deciding_and_narrowing(predicate):
    for a, b in product(INTERVALS, repeat=2):
        pairs = list(product(members(a), members(b)))
        passing = [x for x, y in pairs if arith.compare(predicate, x, y, BITS)]
        answer = intervals.decide(predicate, a, b, BITS)
        assert answer is None or len(passing) == len(pairs) * answer, (a, b)
        narrowed = intervals.narrow(predicate, a, b)
        assert set(passing) <= set(members(narrowed)), (a, b)
        # Intervals are signed, so they are exact for an unsigned test only without negative values.
        if predicate[0] != "u" or min(a[0], b[0]) >= 0:
            assert (answer is None) == (0 < len(passing) < len(pairs)), (a, b)
            values = [arith.signed(x, BITS) for x in passing]
            assert not values or narrowed == (min(values), max(values)), (a, b)


def is_plain_count(predicate, tested, step):
    """Whether the loop stops at once, or moves towards its bound and never wraps around."""
    values = [arith.signed(v, BITS) for v in tested] if predicate[0] == "s" else tested
    towards_bound = predicate == "ne" or predicate[1] == ("l" if step > 0 else "g")
    return len(values) == 1 or (towards_bound and all(b - a == step for a, b in pairwise(values)))


@pytest.mark.parametrize("predicate", PREDICATES)
def test_trip_counts(predicate):
    for start, step, bound, tested in product(range(8), range(1, 8), range(8), ("%i", "%next")):
        function = parse_ir(f"""define void @f() {{
            entry: br label %loop
            loop: %i = phi i3 [ {start}, %entry ], [ %next, %loop ]
              %next = add i3 %i, {step}
              %more = icmp {predicate} i3 {tested}, {bound}
              br i1 %more, label %loop, label %done
            done: ret void }}""").functions["f"]
        (counter,) = counters(loops(function).loops[0])
        seen = [(start + step * (trip + (tested == "%next"))) % 8 for trip in range(8)]
        stops = [n for n, v in enumerate(seen, 1) if not arith.compare(predicate, v, bound, BITS)]
        assert counter.trips is None or counter.trips == stops[0]
        assert stops or not counter.ends
        if stops and is_plain_count(predicate, seen[: stops[0]], arith.signed(step, BITS)):
            assert counter.trips == stops[0] and counter.ends, (start, step, bound, tested)


def run_straight(function, argument):
    values = {function.params[0]: const(function.params[0].type, argument)}
    *body, ret = function.entry.instrs
    for instr in body:
        values[instr] = evaluate(instr, [values.get(arg, arg) for arg in instr.args])
    return values.get(ret.args[0], ret.args[0]).value


@pytest.mark.parametrize("bits", [5, 8, 16, 32, 64, 100])
@pytest.mark.parametrize("op", ["sdiv", "udiv", "srem", "urem"])
def test_division_by_constants(op, bits):
    rng, top = random.Random(bits), 1 << bits
    divisors = {2, 3, 6, 7, 10, 16, 641, 1000, -2, -7, top // 2, top // 2 - 1, top // 2 + 1, -1}
    divisors = sorted({d % top for d in divisors | {rng.randrange(top) for _ in range(3)}} - {0})
    masks = (top - 1, top // 2 - 1, (top - 1) >> (bits // 2))
    shapes = list(product(divisors, masks, (False, True)))
    source = "".join(
        f"define i{1 if test else bits} @f{n}(i{bits} %x) {{\n%a = and i{bits} %x, {mask}\n"
        f"%r = {op} i{bits} %a, {divisor}\n"
        + (f"%z = icmp eq i{bits} %r, 0\nret i1 %z }}\n" if test else f"ret i{bits} %r }}\n")
        for n, (divisor, mask, test) in enumerate(shapes)
    )
    module = optimized(source, ["strength-reduce"]).module
    for function, (divisor, mask, test) in zip(module.definitions(), shapes, strict=True):
        if bits <= 64 and divisor not in (1, top - 1):
            assert not any(instr.op.may_fault for instr in function.instrs())
        size = abs(arith.signed(divisor, bits))
        edges = [0, size, mask, mask // size * size, top // 2, top - top // 2 // size * size]
        near = [edge + delta for edge in edges for delta in (-1, 0, 1)]
        for x in range(top) if bits == 5 else [*near, *(rng.randrange(top) for _ in range(4))]:
            exact = arith.binary(Op.BY_NAME[op], x % top & mask, divisor, bits)
            assert run_straight(function, x) == (exact == 0 if test else exact), (x, divisor, mask)
