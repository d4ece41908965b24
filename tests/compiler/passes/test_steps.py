"""The steps that mem2reg and sccp attach for the views, and what values keep through the passes."""

from pathlib import Path

from compiler import Options, compile
from compiler.trace.pass_steps import MEM2REG_STEPS, SCCP_STEPS, LatticeStep, SlotSteps


def explained(case, name, attachment, type_, explain=("f",)):
    source = (Path(__file__).parent / "cases" / case).read_text().split("; becomes:")[0]
    options = Options(passes=(name,), verify=True)
    trace = compile(source, options, lower=False, explain=explain).check().trace
    blocks = {block.id: block.label for block in trace.listing("input", "f").blocks}
    return trace.attachment(name, attachment, "f", type_), blocks


def test_mem2reg_shows_its_frontier_and_its_stack():
    (limit, total), blocks = explained(
        "memory/mem2reg.ll", "mem2reg", MEM2REG_STEPS, list[SlotSteps]
    )
    assert (limit.method, total.method) == ("single-store", "frontiers")
    assert [blocks[block] for block in total.frontier_steps[0].placed] == ["loop"]
    stacks = {step.action: step.stack for step in total.rename_steps}
    assert stacks["store"] == ["0", stacks["phi"][1], "%new"]


def test_sccp_shows_values_falling_and_edges_opening():
    steps, blocks = explained("scalar/sccp.ll", "sccp", SCCP_STEPS, list[LatticeStep])
    falls = [(step.before, step.after) for step in steps if step.value == "%i"]
    assert falls == [("unknown", "0"), ("0", "varying")]
    assert {blocks[step.edge_to] for step in steps if step.edge_to} == {"loop", "latch", "done"}


def test_steps_are_only_made_when_asked_for():
    assert explained("scalar/sccp.ll", "sccp", SCCP_STEPS, list[LatticeStep], explain=())[0] is None


def test_optimised_code_still_points_at_its_source():
    source = """fn square(x: i32) -> i32 {
        x * x
    }
    fn main() {
        let mut total = 0;
        while total < 100 { total += square(getInt()) / 3; }
        printlnInt(total);
    }"""
    trace = compile(source, Options(verify=True), lower=False).check().trace
    rows = trace.listing(trace.manifest.stages[-1].key, "main").rows()
    assert all(row.span for row in rows)
    square = next(row for row in rows if row.opcode == "mul")
    assert (square.span.line, square.origins[0][0]) == (2, "square")
    assert "total" in {row.variable for row in rows}
