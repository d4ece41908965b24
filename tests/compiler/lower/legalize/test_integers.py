"""Integers of every kind of width, and the intrinsics on them, against the plain Python model."""

from random import Random

import pytest

from benchmarks.scaling import wide_operation
from compiler import Options, RunOptions, compile, resume
from tests.compiler.lower.legalize.cases import SCALAR_OPERATIONS, Program, roll

WIDTHS = {
    "native": (1, 8, 16, 32, 64),
    "odd": (2, 3, 7, 24, 31, 33, 48, 56, 63),
    "wide": (65, 96, 127, 128, 128, 129, 200),
}


@pytest.mark.parametrize(
    ("kind", "target"),
    [
        *((kind, "riscv64") for kind in WIDTHS),
        *((kind, "riscv32") for kind in WIDTHS),
        ("wide", "x86_64"),
    ],
)
def test_operations_match_the_model(kind, target):
    rng = Random(kind)
    cases = [
        maker(rng, name, roll(rng, width, None))
        for maker, name in SCALAR_OPERATIONS
        for width in rng.sample(WIDTHS[kind], 1 if kind == "wide" else 2)
    ]
    Program(rng, cases).run(target=target, opt=0)


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_wide_division(target):
    rng = Random(0)
    divisions = [(m, name) for m, name in SCALAR_OPERATIONS if name[1:] in ("div", "rem")]
    cases = [maker(rng, name, roll(rng, 128, None)) for maker, name in divisions * 6]
    Program(rng, cases).run(target=target, opt=0)


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_what_goes_through_memory_when_very_wide(target):
    rng = Random(1)
    names = ("mul", "shl", "lshr", "ashr", "udiv", "srem", "ctlz", "fshl", "smul")
    names += ("bswap", "bitreverse")
    chosen = [(maker, name) for maker, name in SCALAR_OPERATIONS if name in names]
    assert {name for _, name in chosen} == set(names)
    cases = [m(rng, name, roll(rng, bits, None)) for m, name in chosen for bits in (272, 449)]
    Program(rng, cases).run(target=target, opt=0)


def checked_products(name, bits, pairs):
    """Prints for each pair whether it overflows, and whether the product is Python's."""
    type_ = f"i{bits}"
    calls = "".join(
        f"call void @one({type_} {a}, {type_} {b}, {type_} {a * b % 2**bits})\n" for a, b in pairs
    )
    return f"""
declare void @printlnInt(i32)
define void @one({type_} %a, {type_} %b, {type_} %wanted) noinline {{
  %pair = call {{{type_}, i1}} @llvm.{name}.with.overflow.{type_}({type_} %a, {type_} %b)
  %product = extractvalue {{{type_}, i1}} %pair, 0
  %overflow = extractvalue {{{type_}, i1}} %pair, 1
  %right = icmp eq {type_} %product, %wanted
  %flag = zext i1 %overflow to i32
  %answer = select i1 %right, i32 %flag, i32 -1
  call void @printlnInt(i32 %answer)
  ret void
}}
define i32 @main() {{
{calls}ret i32 0
}}"""


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
@pytest.mark.parametrize("name", ["umul", "smul"])
def test_very_wide_products_overflow_exactly_at_the_bound(name, target):
    bits = 260
    fitting = range(2**bits) if name == "umul" else range(-(2 ** (bits - 1)), 2 ** (bits - 1))
    factors = [a for a in (1, -1, 2, 3, -3, 2**130 - 1, -(2**130)) if a in fitting]
    bounds = (fitting.start, fitting.stop)
    pairs = [(a, end // a + step) for a in factors for end in bounds for step in (-1, 0, 1)]
    pairs += [(fitting[-1], fitting[-1]), (fitting[0], fitting[0]), (0, fitting[-1])]
    pairs = [(a, b) for a, b in pairs if b in fitting]
    source = checked_products(name, bits, pairs)
    printed = compile(source, Options(target=target, opt=0), trace=False).run().stdout
    assert printed.split() == [str(int(a * b not in fitting)) for a, b in pairs]


@pytest.mark.parametrize("name", ["umul", "smul"])
def test_a_checked_product_of_the_widest_integers_can_be_resumed(name):
    source = checked_products(name, 4096, [(3, 2**4094), (2**4094, 5), (2**2000, 7)])
    trace = compile(source, Options(target="x86_64", opt=0), stop_after="legalize").trace
    resumed = resume(trace, "legalize", lower=False)
    printed = resumed.run(options=RunOptions(engine="interp")).stdout
    assert printed.split() == [str(int(name == "smul")), "1", "0"]


@pytest.mark.parametrize("op", ["mul", "shl", "srem"])
def test_code_grows_in_step_with_the_width(op):
    def instructions(bits):
        module = compile(wide_operation(op, bits), stop_after="legalize", trace=False).module
        return sum(len(function.instrs()) for function in module.definitions())

    assert instructions(4000) <= 10 * instructions(400)
