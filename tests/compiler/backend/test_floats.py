"""Floats at their edges, bit for bit against what gcc's code computes under qemu."""

import struct
from functools import cache
from math import inf, nan

import pytest

from compiler.ir.float_meanings import PREDICATES
from tests.compiler.backend.mixed_ir import mixed_program
from tests.compiler.backend.support import (
    ALLOCATORS,
    PRINT,
    agrees_with_interpreter,
    build,
    output,
    run_tool,
    under_qemu,
)
from tests.support import needs

C_TYPES = {"float": "float", "double": "double"}
SIZES = (0.0, 0.25, 0.5, 1.0, 1.5, 2.5, 3.0, 0.1, 127.5, 255.9, 32768.0, 1e10, inf)
POWERS = (23, 24, 31, 32, 39, 52, 53, 63, 64, 100, 127)
INTEGERS = (0, 1, 3, 2**24 + 1, 2**24 + 3, 2**31, 2**53 + 1, 2**53 + 3, 2**63, 2**64 - 1)
# Just below, on and just above the middle between two floats, and between two doubles.
INTEGERS += tuple(
    2**top + 2 ** (top - n) + d for top in (63, 100) for n in (24, 53) for d in (-1, 0, 1)
)
INTEGERS += (2**127, 2**127 - 1, *(2**128 - n for n in INTEGERS if n))


def patterns(type_):
    """Numbers and their neighbours, the ends of the subnormal range, and both kinds of NaN."""
    code, integer, bits = ("d", "Q", 64) if type_ == "double" else ("f", "I", 32)

    def pattern(number):
        return struct.unpack(integer, struct.pack(code, number))[0]

    found = [pattern(number) for number in (*SIZES, nan)]
    found += [pattern(2.0**power) - d for power in POWERS for d in (0, 1)]
    found += [
        1,
        3,
        pattern(0.5) - 1,
        pattern(inf) - 1,
        pattern(inf) + 1,
        1 << (52 if bits == 64 else 23),
    ]
    return found + [each | 1 << bits - 1 for each in found]


def operations(t):
    """Each operation on `%a`, `%b` and the integer `%n`: its IR, result type, and the same in C."""
    f, suffix = ("f64", "") if t == "double" else ("f32", "f")
    other = "float" if t == "double" else "double"
    for op, sign in (("fadd", "+"), ("fsub", "-"), ("fmul", "*"), ("fdiv", "/")):
        yield f"{op} {t} %a, %b", t, f"a {sign} b"
    yield f"frem {t} %a, %b", t, f"fmod{suffix}(a, b)"
    yield f"fneg {t} %a", t, "-a"
    yield f"{'fptrunc' if t == 'double' else 'fpext'} {t} %a to {other}", other, "a"
    for outcomes, predicate in enumerate(PREDICATES):
        tests = ("a == b", "a > b", "a < b", "isunordered(a, b)")
        holds = " || ".join(["0", *(test for n, test in enumerate(tests) if outcomes >> n & 1)])
        yield f"fcmp {predicate} {t} %a, %b", "i1", holds
    for name in ("fabs", "sqrt", "floor", "ceil", "trunc", "round", "rint"):
        yield f"call {t} @llvm.{name}.{f}({t} %a)", t, f"{name}{suffix}(a)"
    yield f"call {t} @llvm.copysign.{f}({t} %a, {t} %b)", t, f"copysign{suffix}(a, b)"
    for name in ("min", "max"):  # C and LLVM leave open what these make of a signalling NaN
        quiet = f"f{name}{suffix}(a != a ? NAN : a, b != b ? NAN : b)"
        yield f"call {t} @llvm.{name}num.{f}({t} %quiet.a, {t} %quiet.b)", t, quiet
    for classes, holds in ((3, "isnan(a)"), (0x204, "isinf(a)"), (0x108, "isnormal(a)")):
        yield f"call i1 @llvm.is.fpclass.{f}({t} %a, i32 {classes})", "i1", f"!!{holds}"
    for bits in (1, 8, 16, 24, 32, 40, 64, 100, 128):
        spare = 128 - bits
        for sign, wide in (("s", "__int128"), ("u", "U")):
            digits = bits - (sign == "s")
            highest = f"(~(U)0 >> {128 - digits})" if digits else "0"
            lowest, floor = (f"~(U){highest}", f"-0x1p{digits}") if sign == "s" else ("0", "0")
            clamped = f"a >= 0x1p{digits} ? {highest} : a <= {floor} ? {lowest} : (U)({wide})a"
            call = f"call i{bits} @llvm.fpto{sign}i.sat.i{bits}.{f}({t} %a)"
            yield call, f"i{bits}", f"(isnan(a) ? 0 : {clamped}) << {spare} >> {spare}"
            extended = f"({wide})(n << {spare}) >> {spare}"
            yield f"{sign}itofp i{bits} %n{bits} to {t}", t, extended


@cache
def programs(t):
    """In IR and in C. For each operation and `a`, they print a hash of the results for all `b`."""
    values, listed, integer = patterns(t), list(operations(t)), "i64" if t == "double" else "i32"
    numbers = [INTEGERS[index % len(INTEGERS)] for index in range(len(values))]
    narrow = "".join(f"%n{n} = trunc i128 %n128 to i{n}\n" for n in (1, 8, 16, 24, 32, 40, 64, 100))
    quiet = "".join(f"%quiet.{name} = fmul {t} %{name}, 1.0\n" for name in "ab")
    ir = c = ""
    for index, (operation, result, expression) in enumerate(listed):
        if result in C_TYPES:
            raw = "i64" if result == "double" else "i32"
            widen = f"""%nan = fcmp uno {result} %r, 0.0
                %raw = bitcast {result} %r to {raw}
                %tidy = select i1 %nan, {raw} -1, {raw} %raw
                %wide = zext {raw} %tidy to i128"""
            expression = f"{result}_bits({expression})"
        else:
            widen = (
                f"%wide = {'or i128 %r, 0' if result == 'i128' else f'zext {result} %r to i128'}"
            )
        before = narrow * ("%n" in operation) + quiet * ("%quiet" in operation)
        ir += f"""define internal i128 @op{index}({t} %a, {t} %b, i128 %n128) {{
            {before}%r = {operation}\n{widen}\nret i128 %wide\n}}\n"""
        if "@llvm." in operation and (declared := declaration(operation)) not in ir:
            ir += declared
        c += f"static U op{index}({t} a, {t} b, U n) {{ return {expression}; }}\n"
    count = len(values)
    ir += f"""{PRINT}
@values = constant [{count} x {integer}] [{", ".join(f"{integer} {v}" for v in values)}]
@numbers = constant [{count} x i128] [{", ".join(f"i128 {n}" for n in numbers)}]
define internal void @sweep(ptr %op) {{
entry:
  br label %row
row:
  %i = phi i64 [ 0, %entry ], [ %i.next, %print ]
  %a.at = getelementptr {t}, ptr @values, i64 %i
  %a = load {t}, ptr %a.at
  %n.at = getelementptr i128, ptr @numbers, i64 %i
  %n = load i128, ptr %n.at
  br label %column
column:
  %j = phi i64 [ 0, %row ], [ %j.next, %column ]
  %hash = phi i128 [ 0, %row ], [ %mixed, %column ]
  %b.at = getelementptr {t}, ptr @values, i64 %j
  %b = load {t}, ptr %b.at
  %r = call i128 %op({t} %a, {t} %b, i128 %n)
  %top = lshr i128 %hash, 61
  %stirred = xor i128 %hash, %top
  %scaled = mul i128 %stirred, 1000003
  %mixed = add i128 %scaled, %r
  %j.next = add i64 %j, 1
  %more = icmp ult i64 %j.next, {count}
  br i1 %more, label %column, label %print
print:
  %rest = urem i128 %mixed, {2**61 - 1}
  %shown = trunc i128 %rest to i64
  call void @show(i64 %shown)
  %i.next = add i64 %i, 1
  %again = icmp ult i64 %i.next, {count}
  br i1 %again, label %row, label %done
done:
  ret void
}}
define i32 @main() {{
{"".join(f"call void @sweep(ptr @op{index}){chr(10)}" for index in range(len(listed)))}
  ret i32 0
}}"""
    c = f"""#include <math.h>
#include <stdio.h>
typedef unsigned __int128 U;
typedef union {{ unsigned long bits; double as_double; float as_float; }} Raw;
static U double_bits(double x) {{ return x != x ? -1UL : (Raw){{.as_double = x}}.bits; }}
static U float_bits(float x) {{ return x != x ? -1U : (unsigned)(Raw){{.as_float = x}}.bits; }}
{c}
static Raw values[] = {{{", ".join(f"{{{v}UL}}" for v in values)}}};
static U numbers[] = {{{", ".join(f"(U){n >> 64}UL << 64 | {n % 2**64}UL" for n in numbers)}}};
static void sweep(U op({t}, {t}, U)) {{
    for (int i = 0; i < {count}; i++) {{
        U hash = 0;
        for (int j = 0; j < {count}; j++)
            hash = (hash ^ hash >> 61) * 1000003
                + op(values[i].as_{t}, values[j].as_{t}, numbers[i]);
        unsigned long shown = hash % {2**61 - 1};
        printf("%d\\n%d\\n", (int)(shown >> 32), (int)shown);
    }}
}}
int main(void) {{ {"".join(f"sweep(op{index});" for index in range(len(listed)))} }}"""
    return ir, c, [f"{each[0]} with a = {value:#x}" for each in listed for value in values]


def declaration(call):
    head, _, arguments = call.removeprefix("call ").partition("(")
    return f"declare {head}({', '.join(each.split()[0] for each in arguments.split(', '))})\n"


@pytest.fixture(scope="module", params=C_TYPES)
def sweep(request, tmp_path_factory):
    ir, c, cases = programs(request.param)
    directory = tmp_path_factory.mktemp("floats")
    (directory / "sweep.c").write_text(c)
    flags = ("-O1", "-static", "-w", "-ffp-contract=off")
    run_tool(
        "riscv64-linux-gnu-gcc", *flags, directory / "sweep.c", "-lm", "-o", directory / "sweep"
    )
    return ir, cases, run_tool("qemu-riscv64", directory / "sweep").decode()


def differences(cases, found, expected):
    pairs = zip(found.split(), expected.split(), strict=True)
    return list(dict.fromkeys(cases[n // 2] for n, (x, y) in enumerate(pairs) if x != y))


@needs("riscv64-linux-gnu-gcc", "qemu-riscv64")
@pytest.mark.parametrize("target", ["riscv64", "riscv32", "x86_64"])
def test_edge_cases_agree_with_gcc_under_qemu(sweep, target, tmp_path):
    ir, cases, expected = sweep
    compilation = build(ir, trace=False, target=target)
    code = compilation.code
    assert set(code.undefined()) <= {"printlnInt", "rx.udiv"}  # no library
    assert differences(cases, output(compilation), expected) == []
    if target == "riscv64":
        assert differences(cases, under_qemu(compilation, tmp_path).stdout.decode(), expected) == []


@pytest.mark.parametrize("allocator", ALLOCATORS)
@pytest.mark.parametrize("seed", range(4))
def test_pressure_in_both_classes(seed, allocator):
    for phi, registers, opt in (("copies", None, 2), ("split-edges", 3 + seed, seed % 2 * 2)):
        options = {"regalloc": allocator, "phi": phi, "registers": registers, "opt": opt}
        agrees_with_interpreter(mixed_program(seed, size=120), **options)


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_fma_rounds_once_even_in_a_function_of_that_name(target):
    """The exact product of 0.1 and 10 is 1 + 2⁻⁵⁴."""
    source = """declare double @llvm.fma.f64(double, double, double)
    define internal double @fma(double %a, double %b) {
      %r = call double @llvm.fma.f64(double %a, double %b, double -1.0)
      ret double %r
    }
    define i32 @main() {
      %r = call double @fma(double 0.1, double 10.0)
      %exact = fcmp oeq double %r, 0x3C90000000000000
      %status = select i1 %exact, i32 7, i32 1
      ret i32 %status
    }"""
    assert build(source, target=target).run().exit_code == 7
