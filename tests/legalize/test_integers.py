"""Integers of every kind of width, and the intrinsics on them, against the plain Python model."""

from random import Random

import pytest

from benchmarks.scaling import wide_operation
from compiler import compile
from tests.legalize.cases import SCALAR_OPERATIONS, Program, roll

WIDTHS = {
    "native": (1, 8, 16, 32, 64),
    "odd": (2, 3, 7, 24, 31, 33, 48, 56, 63),
    "wide": (65, 96, 127, 128, 128, 129, 200),
}


@pytest.mark.parametrize(
    ("kind", "target"), [*((kind, "riscv64") for kind in WIDTHS), ("wide", "x86_64")]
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


@pytest.mark.parametrize("op", ["mul", "shl", "srem"])
def test_code_grows_in_step_with_the_width(op):
    def instructions(bits):
        module = compile(wide_operation(op, bits), stop_after="legalize", trace=False).module
        return sum(len(function.instrs()) for function in module.definitions())

    assert instructions(4000) <= 10 * instructions(400)
