"""Optimised corpus programs under the allocators and phi styles that are not the default.

The short programs take every pair and the long ones take turns. For all pairs on the long ones too,
run `python -m benchmarks.code_quality backends --all`.
"""

from itertools import product
from typing import get_args

import pytest

from compiler import Options, compile
from compiler.support.options import Allocator, PhiStyle
from tests.support import corpus_programs, needs_shared, normal_output

DEFAULT = (Options().regalloc, Options().phi)
PAIRS = [pair for pair in product(get_args(Allocator), get_args(PhiStyle)) if pair != DEFAULT]


def trials():
    for number, path in enumerate(corpus_programs()):
        is_short = path.read_bytes().count(b"\n") <= 300
        for pair in PAIRS if is_short else [PAIRS[number % len(PAIRS)]]:
            yield pytest.param(path, *pair, id="-".join((path.stem, *pair)))


@needs_shared
@pytest.mark.parametrize(("path", "regalloc", "phi"), list(trials()))
def test_output(path, regalloc, phi):
    options = Options(regalloc=regalloc, phi=phi, unchecked=True, verify=True)
    result = compile(path.read_bytes(), options, trace=False).run(
        path.with_suffix(".in").read_bytes()
    )
    assert normal_output(result.stdout) == normal_output(path.with_suffix(".out").read_text())
