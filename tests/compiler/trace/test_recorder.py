"""The recorder skips the blocks that a stage left alone. That must not show in the trace."""

from itertools import pairwise

import pytest

import compiler
from compiler.support.options import Options
from compiler.trace.chunks import pack

PROGRAM = """
static int step(int n) { return n % 2 ? 3 * n + 1 : n / 2; }
int longest(int *lengths) {
    int best = 0;
    for (int start = 1; start < 8; start++) {
        for (int n = start; n != 1; n = step(n)) lengths[start]++;
        if (lengths[start] > best) best = lengths[start];
    }
    return best;
}
"""


@pytest.mark.parametrize("options", [Options(), Options(lane="llvm")], ids=["own", "llvm"])
def test_chunks_and_counts_are_those_of_whole_listings(options):
    trace = compiler.compile(PROGRAM, options, llvm_passes=False).check().trace
    partly_changed = 0
    for before, after in pairwise(trace.manifest.stages):
        for name in before.functions.keys() & after.functions.keys():
            listings = [trace.listing(stage.key, name) for stage in (before, after)]
            assert pack(listings[1])[0] == after.functions[name]
            old, new = ({(row.id, row.text) for row in each.rows()} for each in listings)
            assert after.changed.get(name, (0, 0)) == (len(new - old), len(old - new)), after.key
            partly_changed += bool(old & new) and old != new
    assert partly_changed > 5
