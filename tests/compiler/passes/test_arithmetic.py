"""The passes' integer reasoning against plain evaluation, exhaustively at small widths."""

import random
from itertools import product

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


@pytest.mark.parametrize("predicate", PREDICATES)
def test_deciding_and_narrowing(predicate):
    for a, b in product(INTERVALS, repeat=2):
        pairs = list(product(members(a), members(b)))
        passing = [x for x, y in pairs if arith.compare(predicate, x, y, BITS)]
        answer = intervals.decide(predicate, a, b, BITS)
        assert answer is None or len(passing) == len(pairs) * answer, (a, b)
        assert set(passing) <= set(members(intervals.narrow(predicate, a, b))), (a, b)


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
