"""The meanings of the float operations, against this machine's processor and C library."""

import ctypes
import random
import subprocess
from fractions import Fraction
from itertools import product

import pytest

from compiler.frontend.llvm_ir import parse_ir
from compiler.ir import arith, ieee
from compiler.ir.float_meanings import NEGATED, PREDICATES, SWAPPED
from compiler.ir.intrinsics import ON_FLOATS
from compiler.ir.ops import Op
from compiler.ir.types import DOUBLE, FLOAT
from compiler.ir.values import const_bits
from compiler.llvm import verify_text
from tests.support import needs

TYPES = {32: "float", 64: "double"}
ORDERED = {"eq": "a == b", "gt": "a > b", "ge": "a >= b", "lt": "a < b", "le": "a <= b"}
ORDERED["ne"] = "a < b || a > b"
CLASSES = {
    0b11: "isnan(a)",
    0b1: "issignaling(a)",
    0b100: "isinf(a) && a < 0",
    0b1000: "isnormal(a) && a < 0",
    0b10010000: "issubnormal(a)",
    0b100000: "a == 0 && signbit(a)",
    0b1111000000: "!isnan(a) && !signbit(a)",
}
ALIKE = ("fabs", "sqrt", "floor", "ceil", "trunc", "round", "rint")


def cases(bits):
    """Each as its result's type, its IR, and C that computes the same from `a`, `b` and `c`."""
    t, other = TYPES[bits], TYPES[96 - bits]
    for op, c in {"fadd": "+", "fsub": "-", "fmul": "*", "fdiv": "/"}.items():
        yield t, f"{op} {t} %a, %b", f"a {c} b"
    yield t, f"frem {t} %a, %b", "fmod(a, b)"
    yield t, f"fneg {t} %a", "-a"
    for name, c in ORDERED.items():
        yield "i1", f"fcmp o{name} {t} %a, %b", c
        yield "i1", f"fcmp u{name} {t} %a, %b", f"{c} || isunordered(a, b)"
    yield "i1", f"fcmp ord {t} %a, %b", "!isunordered(a, b)"
    yield "i1", f"fcmp uno {t} %a, %b", "isunordered(a, b)"
    yield other, f"{'fpext' if bits == 32 else 'fptrunc'} {t} %a to {other}", "a"
    for name in ALIKE:
        yield t, f"call {t} @llvm.{name}({t} %a)", f"{name}(a)"
    for name, c in {
        "minnum": "fminimum_num",
        "maxnum": "fmaximum_num",
        "copysign": "copysign",
    }.items():
        yield t, f"call {t} @llvm.{name}({t} %a, {t} %b)", f"{c}{'f' * (bits == 32)}(a, b)"
    yield t, f"call {t} @llvm.fma({t} %a, {t} %b, {t} %c)", "fma(a, b, c)"
    for mask, c in CLASSES.items():
        yield "i1", f"call i1 @llvm.is.fpclass({t} %a, i32 {mask})", c
    for width, (sign, u) in product((8, 32, 64), (("s", ""), ("u", "u"))):
        type_, high = f"{u}int{width}_t", f"{u.upper()}INT{width}_MAX"
        low = "0" if u else f"INT{width}_MIN"
        c = f"a != a ? 0 : a >= (long double){high} ? {high} : a <= {low} ? {low} : ({type_})a"
        yield f"i{width}", f"call i{width} @llvm.fpto{sign}i.sat({t} %a)", c
        yield f"i{width}", f"fpto{sign}i {t} %a to i{width}", c
    for sign, u in (("s", ""), ("u", "u")):
        for result in TYPES.values():
            yield result, f"{sign}itofp i{bits} %n to {result}", f"({u}int{bits}_t)x"


CASES = [(bits, *case) for bits in TYPES for case in cases(bits)]


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    lines = ["#define _GNU_SOURCE", *(f"#include <{h}.h>" for h in ("tgmath", "stdint", "string"))]
    for index, (bits, result, _, c) in enumerate(CASES):
        c_type = "_Bool" if result == "i1" else f"u{result}_t".replace("ui", "uint")
        lines.append(f"""uint64_t f{index}(uint64_t x, uint64_t y, uint64_t z) {{
            {TYPES[bits]} a, b, c; uint64_t out = 0;
            memcpy(&a, &x, sizeof a); memcpy(&b, &y, sizeof b); memcpy(&c, &z, sizeof c);
            {c_type if result[0] == "i" else result} r = {c};
            memcpy(&out, &r, sizeof r); return out; }}""")
    path = tmp_path_factory.mktemp("floats") / "reference.so"
    command = ["gcc", "-w", "-shared", "-fPIC", "-xc", "-", "-o", path, "-lm"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)
    return ctypes.CDLL(str(path))


def edges(bits):
    numbers = (0.5, 1, 1.5, 2.5, 0.1, 127.5, 255, 2**23 + 1, 2**31, 2**52 + 1, 2**63, 2**64, 1e-45)
    infinity, least_normal = ieee.INFINITY[bits], 1 << ieee.FRACTION_BITS[bits]
    sizes = [0, 1, least_normal - 1, least_normal, infinity - 1, infinity, infinity + 1]
    sizes += [ieee.NAN[bits], ieee.encode(bits, 0.5) - 1, *(ieee.encode(bits, n) for n in numbers)]
    if bits == 64:  # where rounding twice goes wrong, and the least double that overflows a float
        sizes += [1 << 60 | 1 << 36 | 1, 0x47EFFFFFF0000000, 0x47EFFFFFEFFFFFFF]
    return [sign | size for size in sizes for sign in (0, 1 << bits - 1)]


def is_nan(bits, pattern):
    return pattern % (1 << bits - 1) > ieee.INFINITY[bits]


@needs("gcc")
@pytest.mark.parametrize("index", range(len(CASES)), ids=[case[2] for case in CASES])
def test_against_c(index, reference):
    bits, result, text, _ = CASES[index]
    t, rng = TYPES[bits], random.Random(index)
    header = f"define void @f({t} %a, {t} %b, {t} %c, i{bits} %n)"
    module = parse_ir(f"{header} {{ %r = {text} ret void }}")
    function = module.functions["f"]
    instr = function.instrs()[0]
    ours, theirs = arith.operation(instr, module.layout), getattr(reference, f"f{index}")
    theirs.argtypes, theirs.restype = [ctypes.c_uint64] * 3, ctypes.c_uint64
    values = edges(bits)
    rows = [(a, b, rng.choice(values)) for a in values for b in (values if "%b" in text else [0])]
    rows += [tuple(rng.getrandbits(bits) for _ in range(3)) for _ in range(100)]
    # With the product's own negation as its addend, `fma` gives just the rounding error.
    rows += [
        (a, b, ieee.OPERATIONS["mul"](bits, bits, a, b) ^ 1 << bits - 1) for a, b, _ in rows[::5]
    ]
    for row in rows:
        given = dict(zip(function.params, (*row, row[0]), strict=True))
        args = instr.args[instr.op is Op.CALL :]
        given |= {arg: arg.value for arg in args if arg not in given}
        got, wanted = ours(*map(given.get, args)), theirs(*row)
        moves_bits = any(word in text for word in ("fneg", "fabs", "copysign"))
        if result[0] != "i" and is_nan(instr.type.bits, wanted) and not moves_bits:
            wanted = ieee.NAN[instr.type.bits]
        assert got == wanted, [hex(operand) for operand in row]


def test_every_meaning_is_tested():
    texts = " ".join(case[2] for case in CASES)
    names = [f"{op.name} " for op in Op.BY_NAME.values() if op.is_float]
    assert [n for n in (*names, *(f"llvm.{name}(" for name in ON_FLOATS)) if n not in texts] == []


@pytest.mark.parametrize("predicate", PREDICATES)
def test_negated_and_swapped_predicates(predicate):
    def holds(name, a, b):
        module = parse_ir(f"define i1 @f() {{ %r = fcmp {name} float 0.0, 0.0 ret i1 %r }}")
        return arith.operation(module.functions["f"].instrs()[0], module.layout)(a, b)

    for a, b in ((0, 0), (0, 1), (1, 0), (0, ieee.NAN[32])):
        assert holds(predicate, a, b) == holds(SWAPPED[predicate], b, a)
        assert holds(predicate, a, b) != holds(NEGATED[predicate], a, b)


@pytest.mark.parametrize("type_", [FLOAT, DOUBLE], ids=str)
def test_a_printed_constant_is_llvms_and_reads_back(type_):
    rng = random.Random(0)
    patterns = edges(type_.bits) + [rng.getrandbits(type_.bits) for _ in range(300)]
    text = "".join(f"@g{n} = global {const_bits(type_, p)!r}\n" for n, p in enumerate(patterns))
    assert verify_text(text) is None
    assert [variable.init.value for variable in parse_ir(text).globals.values()] == patterns


def test_a_fraction_is_rounded_once():
    just_over_a_tie = 1 + Fraction(1, 2**24) + Fraction(1, 2**60)
    assert ieee.nearest(32, just_over_a_tie) == 0x3F800001
    assert ieee.encode(32, float(just_over_a_tie)) == 0x3F800000
