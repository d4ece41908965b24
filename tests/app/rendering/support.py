"""A small compiled function and made-up graphs, for the tests of pictures."""

import compiler
from app.rendering.graphs.flow import FlowGraph
from compiler.support.options import Options
from compiler.trace.rows import BlockRows, Edge, Listing

COLLATZ = """fn collatz(start: u32) -> i32 {
    let mut n: u32 = start;
    let mut steps: i32 = 0;
    let mut one: i32 = 1;
    while n != 1 {
        if n % 2 == 0 { n = n / 2; } else { n = 3 * n + 1; }
        if one != 1 { one = 2; }
        steps += one;
    }
    steps
}
fn main() { printlnInt(collatz(getInt() as u32)); }"""


PASSES = ("mem2reg", "sccp", "cfg-clean")


def compiled(**options):
    chosen = Options(**{"passes": PASSES, "verify": True, **options})
    return compiler.compile(COLLATZ, chosen, explain=["collatz"]).check()


def graph_at(trace, key):
    return FlowGraph(trace.listing(key, "collatz"))


def made_up(succs, labels=None):
    """Blocks 1, 2, … with these successors and no rows."""
    blocks = [
        BlockRows(id_, labels[id_ - 1] if labels else f"b{id_}", [], [Edge(to) for to in targets])
        for id_, targets in enumerate(succs, 1)
    ]
    return FlowGraph(Listing("f", "", blocks))
