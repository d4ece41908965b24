"""What each stage is there to achieve, seen in the code that it leaves."""

import pytest

from compiler.backend.riscv.rules import ON_REAL_REGISTERS, ON_VIRTUAL_REGISTERS
from compiler.trace.allocation import ALLOCATION, LOCATIONS, SPILLS, Allocation, Locations, Spills
from tests.compiler.backend.pressure_ir import program
from tests.compiler.backend.support import ALLOCATORS, build, lines, messages, opcodes, output

SSA = ("mem2reg", "cfg-clean")


def body(signature, text):
    return lines(build(f"define internal {signature} {{\n{text}\n}}"), "f")[:-1]


@pytest.mark.parametrize(
    ("signature", "text", "expected"),
    [
        (
            "i32 @f(i32 %x)",
            "%y = mul i32 %x, 9\nret i32 %y",
            ["slliw t0, a0, 3", "addw a0, t0, a0"],
        ),
        ("i32 @f(i32 %x)", "%y = mul i32 %x, 11\nret i32 %y", ["li t0, 11", "mulw a0, a0, t0"]),
        ("i64 @f(i32 %x)", "%y = sext i32 %x to i64\nret i64 %y", []),
        ("i64 @f(i64 %x)", "%y = add i64 %x, 0\nret i64 %y", []),
        (
            "i64 @f(i64 %x)",
            "%y = lshr i64 %x, 56\n%z = and i64 %y, 255\nret i64 %z",
            ["srli a0, a0, 56"],
        ),
        (
            "i64 @f(i64 %x)",
            "%y = lshr i64 %x, 55\n%z = and i64 %y, 255\nret i64 %z",
            ["srli t0, a0, 55", "andi a0, t0, 255"],
        ),
        (
            "i32 @f(i64 %x, i64 %y)",
            "%s = add i64 %x, %y\n%t = trunc i64 %s to i32\nret i32 %t",
            ["addw a0, a0, a1"],
        ),
        (
            "i32 @f(ptr %p)",
            "%q = getelementptr i8, ptr %p, i64 6\n%x = load i16, ptr %q\n"
            "%y = sext i16 %x to i32\nret i32 %y",
            ["lh a0, 6(a0)"],
        ),
    ],
)
def test_selection(signature, text, expected):
    assert body(signature, text) == expected


def test_a_minimum_is_one_branch_over_one_move():
    text = "%c = icmp slt i32 %x, %y\n%m = select i1 %c, i32 %x, i32 %y\nret i32 %m"
    assert [line.split()[0] for line in body("i32 @f(i32 %x, i32 %y)", text)] == ["blt", "mv"]


def test_a_division_needs_no_guard_for_overflow():
    compilation = build("fn f(a: i32, b: i32) -> i32 { a / b }", passes=SSA, unchecked=True)
    assert opcodes(compilation, "f")[-2:] == ["divw", "ret"]
    assert not any(op[0] == "b" for op in opcodes(compilation, "f"))


def test_every_peephole_rule_fires_and_says_so():
    index = """define i64 @g(ptr %p, i32 %i) {
  %wide = zext i32 %i to i64
  %at = getelementptr i64, ptr %p, i64 %wide
  %x = load i64, ptr %at
  %half = lshr i64 %x, 1
  %quarter = lshr i64 %half, 1
  %bit = and i64 %quarter, 1
  %set = icmp ne i64 %bit, 0
  %r = zext i1 %set to i64
  %low = and i64 %x, 255
  %byte = trunc i64 %low to i8
  store i8 %byte, ptr %p
  ret i64 %r
}"""
    compilation = build(program(3, size=30) + index)
    for stage, rules in (("peephole", ON_VIRTUAL_REGISTERS), ("peephole.2", ON_REAL_REGISTERS[1:])):
        said = messages(compilation, stage)
        assert [rule.name for rule in rules if f"{rule.name}: {rule.why}" not in said] == []


def hottest_rows(compilation, function):
    counts = compilation.run().profile.functions[function].rows
    rows = compilation.trace.listing("asm", function).rows()
    return [row.text for row in rows if counts.get(row.id, 0) >= 1000]


@pytest.mark.parametrize("regalloc", ALLOCATORS[1:])
def test_a_loop_has_no_constants_copies_or_jumps(regalloc):
    source = """fn main() {
        let mut x: i32 = 1;
        let mut i: i32 = 0;
        while i < 5000 { x = x * 1234567 + 7654321; i += 1; }
        printlnInt(x);
    }"""
    hot = hottest_rows(build(source, passes=SSA, regalloc=regalloc), "main")
    assert [text.split()[0] for text in hot] in (
        ["mulw", "addw", "addiw", "blt"],
        ["bge", "mulw", "addw", "addiw"],
    )


TWO_LOOPS = """fn f(a: i32, b: i32, c: i32, d: i32) -> i32 {
    let mut x: i32 = 0;
    while x < 2000 { x += a ^ b; }
    while x < 4000 { x += c ^ d; }
    x + a + b + c + d
}
fn main() { printlnInt(f(2, 3, 4, 5)); }"""


@pytest.mark.parametrize("regalloc", ALLOCATORS[1:])
def test_values_step_aside_in_loops_that_do_not_use_them(regalloc):
    compilation = build(TWO_LOOPS, passes=SSA, registers=5, regalloc=regalloc)
    assert compilation.trace.attachment("regalloc", SPILLS, "f", Spills).values >= 2
    hot = hottest_rows(compilation, "f")
    assert hot and not any("sp)" in text for text in hot)
    assert "is spilled to spill0" in messages(compilation, "regalloc")


def test_colouring_does_not_take_a_round_for_each_level_of_a_deep_nest():
    depth = 40
    opened = "".join(f"let mut i{k} = 0; while i{k} < n {{ sum += i{k} + 1; " for k in range(depth))
    closed = "".join(f"i{k} += 1; }} " for k in reversed(range(depth)))
    source = f"""fn f(n: i32) -> i32 {{ let mut sum = 0; {opened}{closed} sum }}
    fn main() {{ printlnInt(f(1)); }}"""
    compilation = build(source, passes=SSA, regalloc="graph-coloring", registers=4, explain=["f"])
    steps = compilation.trace.attachment("regalloc", ALLOCATION, "f", Allocation).steps
    assert sum(step.action == "restart" for step in steps) < 20
    assert output(compilation) == f"{depth}\n"


def test_a_constant_is_rebuilt_and_not_spilled():
    source = """fn f(mut x: i32) -> i32 {
        while x > 0 { x = (x * 100001 + 200001) ^ 300001; }
        x
    }"""
    compilation = build(source, passes=SSA, registers=3)
    assert "is built again where it is used" in messages(compilation, "regalloc")
    assert "spill" not in compilation.trace.listing("asm", "f").text()


@pytest.mark.parametrize("registers", [3, 4, 9, 26, 32])
def test_no_more_registers_are_given_out_than_asked_for(registers):
    compilation = build(program(2, functions=1, size=16), registers=registers, explain=["f0"])
    allocation = compilation.trace.attachment("regalloc", ALLOCATION, "f0", Allocation)
    given = {interval.register for interval in allocation.intervals} - {""}
    assert given <= set(allocation.registers)
    assert len(allocation.registers) == min(registers, 26)


def test_spill_cleanup_removes_all_three_kinds():
    said = messages(build(program(5, functions=2, size=16), regalloc="spill-all"), "spill-cleanup")
    assert "the register still holds this value" in said
    assert "the slot is overwritten or dead" in said
    source = """declare void @g() cold
define i32 @f(i32 %x, i1 %rare) {
entry:
  br i1 %rare, label %calls, label %done
calls:
  call void @g()
  call void @g()
  br label %done
done:
  ret i32 %x
}"""
    compilation = build(source, opt=0)
    assert "the slot holds this value already" in messages(compilation, "spill-cleanup")
    assert sum("spill" in row.text for row in compilation.trace.listing("asm", "f").rows()) == 1


def test_rows_lead_back_to_the_ir_and_values_to_their_registers():
    trace = build("fn f(a: i32, b: i32) -> i32 {\nlet c: i32 = a * b;\nc }", passes=SSA).trace
    product = next(row for row in trace.listing("gc-safepoints", "f").rows() if row.opcode == "mul")
    machine = next(row for row in trace.listing("asm", "f").rows() if row.opcode == "mulw")
    assert (machine.origins[0], machine.span.line, machine.variable) == (("f", product.id), 2, "c")
    assert trace.attachment("regalloc", LOCATIONS, "f", Locations)[product.id] == "a0"


def test_every_stage_has_unique_ids_and_edges_to_its_own_blocks():
    trace = build(program(4, functions=2, size=16), registers=5).trace
    for stage in trace.manifest.stages:
        for listing in trace.listings(stage.key) if stage.form != "ir" else ():
            blocks = [block.id for block in listing.blocks]
            ids = blocks + [row.id for row in listing.rows()]
            assert len(ids) == len(set(ids))
            targets = {edge.target for block in listing.blocks for edge in block.edges}
            assert targets <= set(blocks)
