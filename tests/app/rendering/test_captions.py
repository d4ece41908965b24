"""What the pictures and their captions leave out, they say."""

import compiler
from app.rendering.graphs.diagram import Line, Marks
from app.rendering.graphs.dot import to_dot
from app.rendering.graphs.flow import FlowGraph
from app.rendering.graphs.shapes import flow_diagram, wrapped
from app.tabs.steps.mem2reg import Mem2regWalk
from compiler.support.options import Options
from compiler.trace.pass_steps import MEM2REG_STEPS, SlotSteps
from compiler.trace.rows import BlockRows, Listing, Row


def phi(entries):
    return "%x = phi i32 " + ", ".join(f"[ %value.{i}, %case.{i} ]" for i in range(entries))


def frames(source, slot):
    options = Options(passes=("mem2reg",))
    trace = compiler.compile(source, options, explain=["f"], lower=False).check().trace
    slots = trace.attachment("mem2reg", MEM2REG_STEPS, "f", list[SlotSteps])
    graph = FlowGraph(trace.listing(trace.manifest.stages[-2].key, "f"))
    walk = Mem2regWalk(graph, next(each for each in slots if each.name == slot))
    return [walk.frame(number) for number in range(len(walk))]


def test_a_long_phi_is_wrapped_between_its_entries():
    row = Row(2, phi(9), "phi")
    diagram = flow_diagram(FlowGraph(Listing("f", "", [BlockRows(1, "join", [row])])), Marks())
    lines = diagram.boxes[0].lines
    assert " ".join(line.text.strip() for line in lines) == row.text
    assert all(len(line.text) <= 68 and line.row is row for line in lines)
    assert all(f"[ %value.{i}, %case.{i} ]" in to_dot(diagram) for i in range(9))


def test_a_huge_row_says_how_much_is_left_out():
    *shown, last = wrapped(Line(phi(1000)))
    assert len(shown) < 30
    assert "more lines" in last.text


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
