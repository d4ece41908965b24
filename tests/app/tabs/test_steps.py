"""The Steps tab's walks through mem2reg, SCCP and liveness, and their captions."""

import pytest

import compiler
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.layout import sketch
from app.rendering.graphs.shapes import flow_diagram
from app.tabs.steps.liveness import LivenessWalk
from app.tabs.steps.mem2reg import Mem2regWalk
from app.tabs.steps.sccp import SccpWalk
from compiler.support.options import Options
from compiler.trace.pass_steps import MEM2REG_STEPS, SCCP_STEPS, LatticeStep, SlotSteps
from tests.app.rendering.support import compiled, graph_at


@pytest.fixture(scope="module")
def trace():
    return compiled().trace


def assert_one_layout(graph, walk):
    last = flow_diagram(graph, walk.frame(len(walk) - 1).marks)
    for number in range(len(walk)):
        diagram = flow_diagram(graph, walk.frame(number).marks)
        diagram.make_room_for(last)
        assert sketch(diagram) == sketch(last), number


def test_the_mem2reg_walk_ends_with_the_phis_that_the_pass_made(trace):
    graph = graph_at(trace, "lower")
    made = {
        row.defs[0]: row
        for row in trace.listing("mem2reg", "collatz").rows()
        if row.opcode == "phi"
    }
    shown = []
    for slot in trace.attachment("mem2reg", MEM2REG_STEPS, "collatz", list[SlotSteps]):
        walk = Mem2regWalk(graph, slot)
        assert_one_layout(graph, walk)
        shown += walk.frame(len(walk) - 1).marks.phis.values()
    assert len(made) >= 3
    assert {line.text.split()[0] for line in shown} == made.keys()
    assert all(line.text.count("[") == 2 for line in shown)


def test_the_sccp_walk_ends_with_what_the_pass_removed(trace):
    graph = graph_at(trace, "mem2reg")
    walk = SccpWalk(graph, trace.attachment("sccp", SCCP_STEPS, "collatz", list[LatticeStep]))
    assert_one_layout(graph, walk)
    end = walk.frame(len(walk) - 1)
    assert any(fact.startswith("%one") and fact.endswith("= 1") for fact in end.facts["Constant"])
    (unreached,) = end.marks.tags
    assert unreached not in graph_at(trace, "cfg-clean").blocks


def test_the_liveness_walk_keeps_one_layout(trace):
    graph = graph_at(trace, "phi-elim")
    assert_one_layout(graph, LivenessWalk(graph))


def frames(source, slot):
    options = Options(passes=("mem2reg",))
    trace = compiler.compile(source, options, explain=["f"], lower=False).check().trace
    slots = trace.attachment("mem2reg", MEM2REG_STEPS, "f", list[SlotSteps])
    graph = FlowGraph(trace.listing(trace.manifest.stages[-2].key, "f"))
    walk = Mem2regWalk(graph, next(each for each in slots if each.name == slot))
    return [walk.frame(number) for number in range(len(walk))]


def test_a_join_without_a_phi_may_overwrite_the_slot():
    source = """fn f(c: bool) -> i32 {
        let mut x: i32 = 1;
        if c { x = 2; printlnInt(x); }
        x = 3;
        x
    }
    fn main() { f(true); }"""
    walked = frames(source, "%x")
    assert any("overwrites it before reading it" in frame.caption for frame in walked)
    stacks = [frame.facts["Stack, top last"] for frame in walked if "top last" in str(frame.facts)]
    assert stacks[0] == ["(uninitialised)", "1"]


def test_the_value_of_a_path_without_a_store_is_explained():
    source = """define i32 @f(i1 %c) {
    entry:
      %x = alloca i32
      br i1 %c, label %set, label %join
    set:
      store i32 7, ptr %x
      br label %join
    join:
      %v = load i32, ptr %x
      ret i32 %v
    }"""
    captions = [frame.caption for frame in frames(source, "%x") if "`0`" in frame.caption]
    assert len(captions) == 1
    assert "Nothing is stored on this path" in captions[0]
