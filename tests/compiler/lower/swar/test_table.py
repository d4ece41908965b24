"""benchmarks/swar_table.py has the whole table; these are the cells that came closest."""

import pytest

from benchmarks import swar_table

SAMPLE = [
    "add",
    "sdiv",
    "shl by a constant",
    "reduce.smin",
    "sext",
    "bitcast",
    "extractelement, constant",
]


@pytest.mark.parametrize("target", swar_table.TARGETS)
def test_a_sample_of_the_table_is_no_worse_than_llvm(target):
    for width in (7, 8):
        counts = swar_table.measure(width, target, SAMPLE)
        assert {name: pair for name, pair in counts.items() if not 0 < pair[0] <= pair[1]} == {}
