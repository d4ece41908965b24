"""Intervals, History, Frame and the assembly agree on which spill slots there are."""

import re
from pathlib import Path

import pytest

import compiler
from app.examples import examples
from app.page.history import history
from app.tabs.registers.interference import interference_graph
from app.tabs.registers.replay import Replay
from compiler.support.options import Options
from compiler.trace.allocation import ALLOCATION, FRAME, LOCATIONS, Allocation, Frame, Locations
from tests.app.page.support import compiled, text_of

POLY = examples()["spilling"].source
MIX = Path(__file__).with_name("spill.rx").read_text()


def slots_in(text):
    return set(re.findall(r"\bspill\d+", text))


@pytest.mark.parametrize("regalloc", ["linear-scan", "graph-coloring", "spill-all"])
@pytest.mark.parametrize(
    ("source", "function"), [(POLY, "poly"), (MIX, "mix")], ids=["poly", "mix"]
)
def test_a_slot_of_intervals_is_in_the_frame_or_is_said_to_go(client, source, function, regalloc):
    options = {"opt": 1, "registers": 4, "regalloc": regalloc}
    state = compiled(client, source, tab="registers", function=function, **options)
    intervals = text_of(client, "view", state)
    frame = slots_in(text_of(client, "view", {**state, "show": "frame"}))
    gone = set(re.findall(r"(spill\d+) \( spill-cleanup removes it\)", intervals))
    assert slots_in(intervals) - gone == frame
    assert ("the frame and the assembly lack" in intervals) == bool(gone)
    assert gone or regalloc != "linear-scan"

    trace = compiler.compile(source, Options(**options)).trace
    slots = trace.attachment("frame", FRAME, function, Frame).slots
    assembly = trace.listing("asm", function).text()
    offsets = set(map(int, re.findall(r"(\d+)\(sp\) +# (?:spill|reload)", assembly)))
    assert offsets == {slot.offset for slot in slots if slot.name in frame}

    for id_, location in trace.attachment("regalloc", LOCATIONS, function, Locations).items():
        placed = next(e for e in history(trace, function, (id_,), "gc-safepoints") if e.location)
        assert ("removes that slot" in str(placed.remarks)) == bool(slots_in(location) & gone)


MIXED = """define double @scale(double %x, double %y, i64 %m, i64 %n) {
  %count = add i64 %m, %n
  %factor = sitofp i64 %count to double
  %sum = fadd double %x, %y
  %product = fmul double %sum, %factor
  %result = fadd double %product, 0.1
  ret double %result
}"""


@pytest.mark.parametrize("regalloc", ["linear-scan", "graph-coloring"])
def test_an_integer_never_interferes_with_a_float(client, regalloc):
    options = Options(regalloc=regalloc)
    trace = compiler.compile(MIXED, options, explain=["scale"]).check().trace
    allocation = trace.attachment("regalloc", ALLOCATION, "scale", Allocation)
    replay = Replay(allocation, len(allocation.steps), set())
    graph = interference_graph(replay, trace.listing("phi-elim", "scale"), None)
    conflicts = {frozenset((a.label, b.label)) for a, b, kind in graph.links if kind == "conflict"}
    assert {frozenset(("%x", "%y")), frozenset(("%m", "%n"))} <= conflicts
    assert all(a.register.startswith("f") == b.register.startswith("f") for a, b, _ in graph.links)
    assert "0.1" in {node.label for node in graph.nodes}
    state = compiled(client, MIXED, tab="registers", show="graph", regalloc=regalloc)
    assert "both integers or both floats" in text_of(client, "view", state)


@pytest.mark.parametrize(("name", "most"), [("colouring", 9), ("spilling", 40)])
def test_each_node_has_its_own_label_and_the_lectures_graph_stays_small(name, most):
    example = examples()[name]
    function = example.view["function"]
    trace = compiler.compile(example.source, example.options, explain=[function]).trace
    allocation = trace.attachment("regalloc", ALLOCATION, function, Allocation)
    assert any(step.action == "split" for step in allocation.steps)
    for count in range(len(allocation.steps) + 1):
        replay = Replay(allocation, count, set())
        graph = interference_graph(replay, trace.listing("phi-elim", function), None)
        assert len({node.label for node in graph.nodes}) == graph.total <= most
