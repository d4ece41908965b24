"""A value's history follows it, or says that it cannot; it never calls a live value removed."""

import html
import json
import re

import pytest

import compiler
from app.page.history import history
from compiler.support.options import Options
from tests.app.page.support import COLLATZ, compiled, text_of

PIPELINES = [Options(), Options(target="x86_64"), Options(lane="llvm")]


def lives(source, options, function="collatz"):
    """By each value's name, once the variables are values."""
    trace = compiler.compile(source, options).check().trace
    key = next(s.key for s in trace.manifest.stages if s.name in ("mem2reg", "SROA"))
    listing = trace.listing(key, function)
    rows = [row for row in (*listing.params, *listing.rows()) if row.defs]
    return trace, {row.defs[0]: history(trace, function, (row.id,), key) for row in rows}


def named(found, prefix):
    return next(events for name, events in found.items() if name.startswith(prefix))


@pytest.mark.parametrize("options", PIPELINES, ids=["own", "x86", "llvm"])
def test_no_value_that_the_result_needs_is_called_removed(options):
    _, found = lives(COLLATZ, options)
    assert len(found) >= 8
    for name, events in found.items():
        last = events[-1]
        if last.verb == "removed":  # our peephole makes a comparison part of its branch
            assert (last.stage.name, events[0].row.opcode) == ("peephole", "icmp"), name
        if last.verb in ("removed", "trail ends"):
            assert last.remarks, name


def test_a_coalesced_variable_ends_in_the_register_that_the_assembly_uses():
    trace, found = lives(COLLATZ, Options(target="x86_64"))
    written = {row.opcode: row.defs[0] for row in trace.listing("asm", "main").rows() if row.defs}
    n = named(found, "%n.")
    assert [(e.stage.name, e.verb) for e in n[-2:]] == [
        ("register-coalescer", "merged"),
        ("virtregrewriter", "placed"),
    ]
    assert n[-1].location == f"${written['cmove']}"  # the next `n`


def test_an_instruction_of_llvms_is_followed_to_its_own_line_of_assembly():
    trace, found = lives(COLLATZ, Options(target="x86_64"))
    end = next(events[-1] for events in found.values() if "icmp ugt" in events[0].row.text)
    assert end.row.text.startswith("cmp ")  # not another writer of the flags
    back = history(trace, "main", (end.row.id,), "asm")
    assert (back[0].function, back[0].row.opcode) == ("collatz", "icmp")


def test_a_row_that_llvm_selected_from_who_knows_what_is_not_called_born():
    trace, found = lives(COLLATZ, Options(lane="llvm", target="x86_64"))
    rows = {row.opcode: row for row in trace.listing("asm", "main").rows()}
    jump, shift = (history(trace, "main", (rows[op].id,), "asm")[0] for op in ("jb", "shr"))
    assert (jump.stage.key, jump.verb) == ("x86-isel", "trail starts")
    assert (shift.stage.key, shift.verb, shift.row.opcode) == ("Inliner", "trail starts", "lshr")
    assert named(found, "%steps.")[0].verb == "born"


def test_a_variable_is_followed_through_llvms_rotation_and_inlining():
    _, found = lives(COLLATZ, Options(lane="llvm"))
    events = {event.stage.key: event for event in named(found, "%steps.")}
    assert events["LoopRotate"].verb == "replaced"
    assert events["LoopRotate"].row.text.startswith("%steps.")
    assert events["DeadFunctions"].function == "main"


@pytest.mark.parametrize("options", PIPELINES, ids=["own", "x86", "llvm"])
def test_an_inlined_parameter_becomes_its_argument(options):
    _, found = lives(COLLATZ, options)
    inlined = next(event for event in found["%start"] if event.verb == "inlined")
    assert (inlined.function, "@getInt" in inlined.row.text) == ("main", True)
    assert found["%start"][-1].verb == "placed"


def test_a_constant_argument_and_a_dead_value_end_as_what_they_are():
    source = """fn f(k: i32, x: i32) -> i32 { let dead: i32 = x * x; x + k }
    fn main() { printlnInt(f(41, getInt())); }"""
    _, found = lives(source, Options(passes=("mem2reg", "dce", "inline")), "f")
    assert found["%k"][-1].verb == "folded"
    assert "`41`" in found["%k"][-1].remarks[0]
    dead = next(events for events in found.values() if events[0].row.opcode == "mul")
    assert (dead[-1].stage.key, dead[-1].verb) == ("dce", "removed")


def test_a_return_a_store_and_a_call_do_not_end_with_the_copies_that_prepare_them():
    source = "fn f(p: &mut i32, x: i32) -> i32 { *p = 5; printInt(x); getInt() } fn main() {}"
    trace = compiler.compile(source, Options(passes=("mem2reg",))).check().trace
    rows = [row for row in trace.listing("mem2reg", "f").rows() if not row.defs]
    ends = [history(trace, "f", (row.id,), "mem2reg")[-1] for row in rows]
    assert [end.row.text.split()[0] for end in ends] == ["sw", "jal", "ret"]
    assert "removed" not in [end.verb for end in ends]


def column_rows(client, state, target):
    """The id and text of each line in one column of Assembly."""
    page = client.post("/page/parts/assembly-column", data={**state, "column": target}).text
    rows = re.findall(r"data-id=(\d+)[^>]*>(.*?)</div>", page)
    return {id_: " ".join(re.sub(r"<[^>]*>", "", text).split()) for id_, text in rows}


@pytest.mark.parametrize(
    ("target", "other", "opcode"), [("riscv64", "x86_64", "shr"), ("x86_64", "riscv64", "srliw")]
)
def test_a_row_of_the_other_target_has_its_own_history(client, target, other, opcode):
    state = compiled(client, COLLATZ, target=target, tab="assembly")
    id_ = next(n for n, text in column_rows(client, state, other).items() if opcode in text)
    state["sel"] = f"{other}:{id_}@@"
    text = text_of(client, "parts/history", state)
    assert re.search(rf"lower born %\w+ = udiv .* strength-reduce .* {opcode} ", text)
    assert (" shr e" in text, "srliw" in text) == (other == "x86_64", other == "riscv64")
    page = client.post("/page/parts/history", data=state).text
    ways = [json.loads(html.unescape(way)) for _, way in re.findall(r"data-set=(.)(.*?)\1", page)]
    assert (ways[1].get("target"), ways[-1]["target"]) == (None, other)


def test_the_history_gives_the_name_that_the_stage_on_show_uses(client):
    trace, found = lives(COLLATZ, Options())
    born = next(events[0].row for events in found.values() if events[0].row.opcode == "udiv")
    copy = next(row for row in trace.listing("loop-rotate", "main").rows() if row.opcode == "udiv")
    state = compiled(client, COLLATZ, function="collatz", sel=f"{born.id}@@{born.defs[0]}")
    later = text_of(client, "parts/history", state | {"stage": "loop-rotate"})
    assert f"History of {born.defs[0]} Here it is {copy.defs[0]}" in later
    assert "Here it is" not in text_of(client, "parts/history", state | {"stage": "mem2reg"})


SUM = """float sum(const float *x, int n) {
  float s = 0;
  for (int i = 0; i < n; i++)
    s += x[i];
  return s;
}"""


def panel(client, value, **options):
    """The history of a value that is selected in the input of LLVM's pipeline."""
    state = {"language": "c", "lane": "llvm", "function": "sum", "stage": "input", "tab": "diff"}
    return text_of(
        client, "parts/history", compiled(client, SUM, **state, **options, sel=f"@@{value}")
    )


def test_the_header_explains_the_opcode_as_the_stage_on_show_has_it(client):
    assert "add : Adds two integers" in panel(client, "%inc")  # RISC-V has an `add` too
    assert "only reassoc or fast lets it change" in panel(client, "%add")


def life_in_sum(value, **options):
    trace = compiler.compile(SUM, Options(lane="llvm", **options), language="c").check().trace
    row = next(row for row in trace.listing("input", "sum").rows() if value in row.defs)
    return trace, history(trace, "sum", (row.id,), "input")


def test_a_step_by_a_shared_debug_location_is_called_a_guess(client):
    text = panel(client, "%cmp")
    assert "the trail follows debug locations" in text
    assert re.search(r"riscv-isel selected .* a guess: 3 rows share this debug location", text)
    assert "a guess" not in panel(client, "%add")
    for options, noted in ({}, False), ({"target": "x86_64"}, True):  # LLVM's back end
        state = compiled(client, COLLATZ, function="collatz", stage="mem2reg", **options)
        assert (
            "debug locations" in text_of(client, "parts/history", state | {"sel": "@@%start"})
        ) == noted


def test_unrolled_copies_keep_their_order_through_selection():
    trace, events = life_in_sum("%add", target="x86_64")
    assert events[-1].row.text == "addss xmm0, dword ptr [rdi + 4*rcx]"  # x[i], not x[i + 7]
    last = next(row for row in trace.listing("asm", "sum").rows() if "+ 28]" in row.text)
    back = history(trace, "sum", (last.id,), "asm")
    assert [e.row.defs for e in back if e.stage.form == "ir"][-1] == ("%add.7",)


def test_a_comparison_is_not_replaced_by_a_bystander_with_its_location():
    _, events = life_in_sum("%cmp", target="x86_64")
    assert {event.row.opcode for event in events if event.stage.form == "ir"} == {"icmp"}


def test_arithmetic_is_not_selected_as_a_phi_or_a_copy():
    source = (
        "int sum(int *p, int n) { int s = 0; for (int i = 0; i < n; i++) s += p[i]; return s; }"
    )
    options = Options(lane="llvm", triple="aarch64-linux-gnu")
    trace = compiler.compile(source, options, language="c").check().trace
    selected = {
        row.defs[0]: [
            e.row.opcode for e in history(trace, "sum", (row.id,), "input") if e.verb == "selected"
        ]
        for row in trace.listing("input", "sum").rows()
        if row.defs
    }
    assert (selected["%cmp"], selected["%inc"]) == (["SUBSXri"], [])
