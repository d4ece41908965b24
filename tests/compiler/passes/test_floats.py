"""The passes keep every bit of every float, and say when that stopped them."""

import random

import pytest

from compiler.execute.interpreter import interpret
from compiler.ir.float_meanings import PREDICATES
from compiler.ir.printer import print_ir
from compiler.ir.types import DOUBLE, FLOAT
from compiler.ir.values import const_bits, const_float
from compiler.pipeline import LEVELS
from tests.compiler.passes.support import optimized, run_passes

NUMBERS = (0.0, -0.0, 1.0, -1.0, 2.0, 0.5, -4.0, 3.0, 0.1, 2.0**127, 2.0**-149, float("inf"))
NANS = {FLOAT: (0x7FC00000, 0xFF800001), DOUBLE: (0xFFF8000000000000, 0x7FF0000000000001)}
INTEGERS = {FLOAT: "i32", DOUBLE: "i64"}
CONSTANTS = {
    type_: [const_float(type_, n).ref for n in NUMBERS] + [const_bits(type_, n).ref for n in nans]
    for type_, nans in NANS.items()
}


class Program:
    """A function of random float operations, called with every pair of edge values."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.lines, self.count = [], 0
        self.values = {FLOAT: ["%f"], DOUBLE: ["%d"]}
        for _ in range(24):
            type_ = rng.choice([FLOAT, DOUBLE])
            step = rng.choice([self.binary] * 3 + [self.unary, self.branch, self.through_doubles])
            self.values[type_].append(step(type_))
            if rng.random() < 0.5:
                bits = self.let(f"bitcast {type_} {self.pick(type_)} to {INTEGERS[type_]}")
                self.lines.append(f"call void @mix.{INTEGERS[type_]}({INTEGERS[type_]} {bits})")

    def let(self, text):
        self.count += 1
        self.lines.append(f"%t{self.count} = {text}")
        return f"%t{self.count}"

    def pick(self, type_, constant=0.0):
        if self.rng.random() < constant:
            return self.rng.choice(CONSTANTS[type_][: self.rng.choice([5, None])])
        return self.rng.choice([self.values[type_][0], *self.values[type_][-2:]])

    def binary(self, type_, left=None):
        op = self.rng.choice(["fadd", "fsub", "fmul", "fdiv"] * 3 + ["frem"])
        return self.let(f"{op} {type_} {left or self.pick(type_, 0.2)}, {self.pick(type_, 0.6)}")

    def unary(self, type_):
        return self.let(f"fneg {type_} {self.pick(type_, 0.1)}")

    def through_doubles(self, type_):
        wide = self.let(f"fpext float {self.pick(FLOAT)} to double")
        wide = self.binary(DOUBLE, wide) if self.rng.random() < 0.7 else wide
        return wide if type_ is DOUBLE else self.let(f"fptrunc double {wide} to float")

    def branch(self, type_):
        """A comparison, and another of the same operands on each of its edges."""
        operands = [self.pick(type_, 0.1), self.pick(type_, 0.4)]

        def compare():
            self.rng.shuffle(operands)
            return self.let(f"fcmp {self.rng.choice(PREDICATES)} {type_} {', '.join(operands)}")

        test, entries = compare(), []
        self.lines.append(f"br i1 {test}, label {test}.yes, label {test}.no")
        for arm in ("yes", "no"):
            self.lines.append(f"{test[1:]}.{arm}:")
            chosen = self.let(f"select i1 {compare()}, {type_} {operands[0]}, {type_} 7.0")
            self.lines.append(f"br label {test}.join")
            entries.append(f"[ {chosen}, {test}.{arm} ]")
        self.lines.append(f"{test[1:]}.join:")
        return self.let(f"phi {type_} {', '.join(entries)}")

    def text(self):
        doubles = CONSTANTS[DOUBLE]
        calls = [
            f"call void @test(float {f}, double {d})"
            for f in CONSTANTS[FLOAT]
            for d in self.rng.sample(doubles, 3)
        ]
        test = ["define void @test(float %f, double %d) noinline {", *self.lines, "ret void }"]
        main = ["define i32 @main() {", *calls, "call void @report() ret i32 0 }"]
        return "\n".join([HASH, *test, *main])


HASH = """
@hash = global i64 0
@format = constant [4 x i8] c"%lx\\00"
declare i32 @printf(ptr, ...)
define void @mix.i64(i64 %bits) noinline {
  %old = load i64, ptr @hash
  %turned = call i64 @llvm.fshl.i64(i64 %old, i64 %old, i64 7)
  %spread = mul i64 %turned, 1099511628211
  %new = add i64 %spread, %bits
  store i64 %new, ptr @hash
  ret void
}
define void @mix.i32(i32 %bits) noinline {
  %wide = zext i32 %bits to i64
  call void @mix.i64(i64 %wide)
  ret void
}
define void @report() {
  %hash = load i64, ptr @hash
  call i32 (ptr, ...) @printf(ptr @format, i64 %hash)
  ret void
}"""


@pytest.mark.parametrize("seed", range(30))
def test_random_arithmetic_keeps_its_bits(seed):
    text = Program(seed).text()
    plain, optimized = (interpret(run_passes(text, passes)) for passes in ((), LEVELS[2]))
    assert plain.outcome == "exit"
    assert optimized.stdout == plain.stdout != "0"


def function(*lines):
    return f"define double @f(double %x, double %y, float %s) {{ {' '.join(lines)} ret double %r }}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("%r = fdiv double %x, -8.0", "%r = fmul double %x, -0.125"),
        ("%r = fmul double 2.0, %x", "%r = fadd double %x, %x"),
        ("%n = fneg double %y  %r = fadd double %x, %n", "%r = fsub double %x, %y"),
        ("%m = fmul double %x, 1.0  %r = fdiv double %m, %y", "%r = fdiv double %x, %y"),
        ("%r = fadd double 0.1, 0.2", "ret double 0.30000000000000004"),
        ("%r = call double @llvm.sqrt(double -0.0)", "ret double -0.0"),
        (
            "%w = fpext float %s to double  %h = fmul double %w, 0.5"
            "  %t = fptrunc double %h to float  %r = fpext float %t to double",
            "%t = fmul float %s, 0.5",
        ),
    ],
)
def test_an_exact_identity_is_used(before, after):
    assert after in print_ir(run_passes(function(before), ["constfold"]))


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("%r = fadd double %x, 0.0", "it is 0.0 if %x is -0.0"),
        ("%r = fmul double %x, 0.0", "depends on the sign of %x"),
        ("%r = fmul double %x, 1.0", "if %x is a NaN, this changes its bits"),
        ("%r = fsub double %x, %x", "if %x is an infinity"),
        ("%r = fdiv double %x, 3.0", "1 / 3.0 is not exact"),
        ("%r = fdiv double %x, 5.0e-324", "is not exact"),
        ("%a = fadd double %x, 0.1  %r = fadd double %a, 0.2", "would round differently"),
        ("%e = fcmp oeq double %x, %x  %r = uitofp i1 %e to double", "differs if %x is a NaN"),
        (
            "%c = call double @f(double %y, double %x, float %s)  %r = fadd double %c, %x",
            "would reorder the float arithmetic",
        ),
    ],
)
def test_a_remark_says_what_stopped_a_pass(body, why):
    trace = optimized(function(body), ["constfold", "tail-recursion"]).trace
    stages = trace.manifest.stages[1:]
    assert not any(stage.changed for stage in stages)
    remarks = [remark for stage in stages for remark in trace.remarks(stage.key)]
    assert any(remark.kind == "declined" and why in remark.message for remark in remarks)
