"""Generic code and desugared trees read well."""

from app.rendering.align import align_by_id
from app.rendering.inlined import hosts
from app.rendering.markup import highlight, lines_of
from compiler import compile

SOURCE = """
#[inline(never)]
fn same<T>(x: T) -> T { x }
fn sign<T: PartialOrd>(a: T, b: T) -> i32 { if a < b { return getInt(); } 1 }
trait Half { fn half(self) -> i32; }
impl Half for i32 { fn half(self) -> i32 { self / 2 } }
fn main() {
    let total: i32 = (0..getInt()).sum();
    printlnInt(same(total) + sign(total.half(), 3));
}
"""


def changes(trace, before, after):
    rows = (lines_of(trace.listing(key, "main")) for key in (before, after))
    pairs = [pair for pair in align_by_id(*rows, "main") if pair.kind != "same"]
    counted = tuple(sum(pair[side] is not None for pair in pairs) for side in (2, 1))
    assert trace.manifest.stage(after).changed["main"] == counted
    return {(kind, (new or old).opcode) for kind, old, new in pairs}


def test_a_trees_diff_has_only_the_nodes_that_changed():
    trace = compile(SOURCE, stop_after="monomorphisation").trace
    assert changes(trace, "ast", "desugar") == {
        ("removed", "Range"),
        ("added", "StructLiteral"),
        ("added", "FieldInit"),
    }
    assert changes(trace, "typed-ast", "monomorphisation") == {("changed", "Call")}


def test_an_instances_name_is_readable_in_assembly_and_stays_out_of_labels():
    trace = compile(SOURCE).trace
    call = next(row for row in trace.listing("asm", "main").rows() if "same" in row.text)
    html = highlight(call, "riscv64")
    assert ">same&lt;i32&gt;<" in html
    assert "class=symbol aria-hidden=true>same$3c$i32$3e$<" in html
    assert any(
        block.label.startswith("sign.done") for block in trace.listing("inline", "main").blocks
    )


def test_a_generic_function_is_followed_into_its_instance():
    trace = compile(f"{SOURCE} fn idle<T>(x: T) {{}}").trace
    assert hosts(trace, "same")[-1] == "same<i32>"
    assert hosts(trace, "sign")[-1] == "main"
    removed = trace.manifest.stage("monomorphisation").removed
    assert removed["same"] == "replaced by one instance"
    assert removed["idle"] == "dropped: it is generic and never used"
