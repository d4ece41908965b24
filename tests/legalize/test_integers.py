"""Integers of every kind of width, and the intrinsics on them, against the plain Python model."""

from random import Random

import pytest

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
