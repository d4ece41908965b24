"""`Simd` and `Mask` against a lane-by-lane model in Python."""

import math
import operator
import random
from functools import reduce

import pytest

import compiler
from compiler.frontend.rx.types import LANES
from compiler.support.options import Options
from tests.compiler.frontend.rx.support import interpreted, messages, program


def _expectations(lane, a, b):
    """Rx expressions over `a` and `b`, each with the lanes or the number that it should give."""

    def each(function):
        return [lane.wrap(int(function(x, y))) for x, y in zip(a, b, strict=True)]

    def clamp(value):
        return min(max(value, lane.low), lane.high)

    def count(y):
        return y % (1 << lane.bits) % lane.bits

    def divide(x, y):
        return math.trunc(x / lane.wrap(y | 1))

    less = [x < y for x, y in zip(a, b, strict=True)]
    vectors = {
        **{f"a {op} b": each(lambda x, y, op=op: eval(f"{x} {op} {y}")) for op in "+-*&|^"},
        "a / (b | Simd::splat(1))": each(divide),
        "a % (b | Simd::splat(1))": each(lambda x, y: x - lane.wrap(y | 1) * divide(x, y)),
        "a << b": each(lambda x, y: x << count(y)),
        "a >> b": each(lambda x, y: x >> count(y)),
        "a >> nine": each(lambda x, _: x >> 9 % lane.bits),
        "!a << 1": each(lambda x, _: ~x << 1 % lane.bits),
        "a.simd_min(b)": each(min),
        "a.simd_clamp(b, b.simd_max(a))": each(max),
        "a.saturating_add(b)": each(lambda x, y: clamp(x + y)),
        "a.saturating_sub(b)": each(lambda x, y: clamp(x - y)),
        "a.count_ones()": each(lambda x, _: (x % (1 << lane.bits)).bit_count()),
        "a.simd_ge(b).select(a, Simd::splat(0))": each(lambda x, y: x * (x >= y)),
        "(!a.simd_eq(b) & a.simd_le(b)).select(a, b)": each(min),
        "a.cast::<i3>()": [LANES["i3"].wrap(x) for x in a],
        "a.cast::<i32>()": [LANES["i32"].wrap(x) for x in a],
        "a.reverse()": a[::-1],
        "a.rotate_elements_left::<1>()": a[1:] + a[:1],
        "a.rotate_elements_right::<2>()": a[-2:] + a[:-2],
        "a.shift_elements_left::<2>(1)": [*a[2:], 1, 1],
        "a.shift_elements_right::<1>(0)": [0, *a[:-1]],
        "a.simd_lt(b)": less,
        "{ let mut m = a.simd_lt(b); m.set(0, true); m[1] = false; m }": [1, 0, *less[2:]],
        "{ let mut c = a; c[1] += nine as LANE; c -= b; c + b }": [
            lane.wrap(x + 9 * (i == 1)) for i, x in enumerate(a)
        ],
        "{ let c: V = Simd::from_array(b.to_array()); c }": b,
    }
    if lane.signed:
        vectors["(-a).abs()"] = each(lambda x, _: abs(x))
    numbers = {
        "a.reduce_sum()": lane.wrap(sum(a)),
        "a.reduce_product()": lane.wrap(math.prod(a)),
        "a.reduce_min()": min(a),
        "a.reduce_max()": max(a),
        "a.reduce_and()": reduce(operator.and_, a),
        "a.reduce_or()": reduce(operator.or_, a),
        "a.reduce_xor()": reduce(operator.xor, a),
        "a.simd_lt(b).count_ones()": sum(less),
        "a.simd_lt(b).any()": any(less),
        "b.simd_gt(a).all()": all(less),
        "a.simd_lt(b).test(2)": less[2],
        "(a == b)": a == b,
        "(a == a.clone())": True,
    }
    if len(a) <= 32:
        numbers["a.simd_lt(b).to_bitmask()"] = sum(bit << i for i, bit in enumerate(less))
        numbers[f"Mask::<{lane}, {len(a)}>::from_bitmask(5).count_ones()"] = 2
    return vectors, numbers


@pytest.mark.parametrize(
    ("name", "length"), [("u1", 70), ("u3", 22), ("i4", 8), ("i7", 5), ("u32", 3)]
)
def test_every_operation(name, length):
    lane, rng = LANES[name], random.Random(name)
    a, b = ([rng.randint(lane.low, lane.high) for _ in range(length)] for _ in range(2))
    vectors, numbers = _expectations(lane, a, b)
    body = [f"let a: V = Simd::from_array({a}); let b: V = Simd::from_array({b});"]
    body.append("let nine = getInt();")
    show = "let mut i: usize = 0; while i < v.len() { printlnInt(v[i] as i32); i += 1; }"
    body += [f"let v = {text}; {show}" for text in vectors]
    body += [f"printlnInt({text} as i32);" for text in numbers]
    source = program("\n".join(body)).replace("V", f"Simd<{name}, {length}>")
    source = source.replace("LANE", "i32" if lane.signed else "u32")
    values = [*(value for lanes in vectors.values() for value in lanes), *numbers.values()]
    expected = [str(LANES["i32"].wrap(int(value))) for value in values]
    assert interpreted(source, b"9").stdout.split() == expected
    if length < 10:
        compiled = compiler.compile(source, Options(verify=True, opt=0), trace=False)
        assert compiled.run(b"9").stdout.split() == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Simd::<i1, 4>::splat(0);", "`u1` to `u32` or `i2` to `i32`"),
        ("Simd::<u33, 4>::splat(0);", "`u1` to `u32` or `i2` to `i32`"),
        ("Simd::<u4, 0>::splat(0);", "at least one lane"),
        ("Simd::splat(0);", "takes 2 type arguments"),
        ("Simd::<u4, 2>::from_array([1, 16]);", "out of range for `u4`"),
        ("v + Simd::<u4, 8>::splat(0);", "expected `Simd<u4, 4>`, found `Simd<u4, 8>`"),
        ("v + 1;", "expected `Simd<u4, 4>`"),
        ("1 << v;", "mismatched types"),
        ("-v;", "unsigned"),
        ("v < v;", "cannot order"),
        ("v.simd_eq(v) + v.simd_eq(v);", "cannot apply `+`"),
        ("v.simd_eq(v).select(1, 2);", "`select` needs vectors of 4 lanes"),
        ("v.cast();", "needs the new lane type"),
        ("&v[0];", "a lane has no address"),
        ("v[0] = 1;", "not declared as mutable"),
    ],
)
def test_misuse(text, reason):
    [message] = messages(program(f"let v = Simd::<u4, 4>::splat(1); {text}"))
    assert reason in message
