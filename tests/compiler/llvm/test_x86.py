"""x86-64 code for our own IR."""

import subprocess

import pytest

import compiler
from compiler.llvm import verify_text
from compiler.llvm.codegen import x86
from compiler.llvm.codegen.machine_dumps import read_function
from compiler.llvm.dumps.identities import Identities
from compiler.llvm.dumps.origins import Sources
from compiler.support.options import Options
from tests.compiler.execute.support import build, needs_native
from tests.support import needs

SUM = """fn sum(values: &[i32; 100], n: usize) -> i32 {
    let mut total: i32 = 0;
    let mut i: usize = 0;
    while i < n {
        total += values[i] * 77;
        i += 1;
    }
    total
}
fn main() {
    let values: [i32; 100] = [getInt(); 100];
    println("sum");
    printlnInt(sum(&values, getInt() as usize));
}"""

SWITCH = """declare void @printlnInt(i32)
declare i32 @getInt()
define i32 @main() {
entry:
  %n = call i32 @getInt()
  switch i32 %n, label %done [CASES]
BLOCKS
done:
  ret i32 0
}""".replace("CASES", " ".join(f"i32 {n}, label %case{n}" for n in range(6))).replace(
    "BLOCKS",
    "\n".join(f"case{n}:\n  call void @printlnInt(i32 {n})\n  ret i32 {n + 1}" for n in range(6)),
)


def test_assembly_rows_know_their_ir_and_their_source():
    trace = build(SUM, "x86_64", passes=("mem2reg",)).trace
    (multiply,) = [row for row in trace.listing("asm", "sum").rows() if row.opcode == "imul"]
    ir = {row.id: row for row in trace.listing("gc-safepoints", "sum").rows()}
    assert ir[multiply.origins[0][1]].opcode == "mul"
    assert multiply.span.line == 5
    assert "!dbg" not in trace.text("asm")
    assert ".loc" not in trace.text("asm")


@pytest.mark.parametrize("source", [SUM, SWITCH], ids=["loop", "switch"])
def test_each_row_covers_the_bytes_of_its_instruction(source):
    compilation = build(source, "x86_64", passes=("mem2reg",))
    text = compilation.code.sections["text"].data
    rows = {(f.name, r.id): r for f in compilation.trace.listings("asm") for r in f.rows()}
    assert len(compilation.code.rows) == len(rows)
    for placed in compilation.code.rows:
        (_, _, mnemonic, _), *padding = x86.disassemble(text[placed.offset :][: placed.size])
        assert mnemonic == rows[placed.function, placed.row].opcode
        assert all(each[2] == "nop" for each in padding)


def test_a_jump_table_has_an_edge_for_each_case():
    compilation = build(SWITCH, "x86_64", opt=0)
    listing = compilation.trace.listing("asm", "main")
    (jump,) = [block for block in listing.blocks if len(block.edges) > 2]
    names = {block.id: block.label for block in compilation.trace.listing("input", "main").blocks}
    origins = {block.id: names[block.origins[0][1]] for block in listing.blocks}
    assert [origins[edge.target] for edge in jump.edges] == [f"case{n}" for n in range(6)]


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
@pytest.mark.parametrize("lane", ["own", "llvm"])
def test_each_entry_of_a_jump_table_leads_to_its_own_case(lane, target):
    compilation = build(SWITCH, target, opt=0, lane=lane)
    assert [compilation.run(b"%d" % n).exit_code for n in range(7)] == [1, 2, 3, 4, 5, 6, 0]


@needs("as")
@needs_native
@pytest.mark.parametrize(("syntax", "sample"), [("intel", "dword ptr ["), ("att", "(%r")])
@pytest.mark.parametrize("source", [SUM, SWITCH], ids=["loop", "switch"])
def test_gnu_as_accepts_both_syntaxes(source, syntax, sample, tmp_path):
    text = build(source, "x86_64", opt=0, syntax=syntax).trace.text("asm")
    assert sample in text or source is SWITCH
    subprocess.run(["as", "-o", tmp_path / "a.o"], input=text, text=True, check=True)


def test_machine_passes_are_stages_only_on_demand():
    options = Options(target="x86_64", passes=("mem2reg",), verify=True)
    plain, detailed = (
        compiler.compile(SUM, options, llvm_passes=on).check() for on in (False, True)
    )
    keys = [stage.key for stage in detailed.trace.manifest.stages]
    assert [s.key for s in plain.trace.manifest.stages][-3:] == ["gc-safepoints", *keys[-2:]]
    assert keys[-2:] == ["gc-stackmaps", "asm"]
    assert keys.index("x86-isel") < keys.index("phi-node-elimination") < keys.index("prologepilog")
    assert plain.trace.listings("asm") == detailed.trace.listings("asm")

    def multiply(key):
        return next(r for r in detailed.trace.listing(key, "sum").rows() if "IMUL" in r.opcode)

    selected, allocated = multiply("x86-isel"), multiply("virtregrewriter")
    assert (selected.id, selected.span.line) == (allocated.id, 5)
    assert (selected.defs[0][0], allocated.defs[0][0]) == ("%", "$")


def test_a_machine_row_without_a_source_line_keeps_its_id_when_it_is_rewritten():
    def ids(identities, *rows):
        dump = "\nbb.0:\n" + "".join(f"  {row}\n" for row in rows)
        return [row.id for row in identities.listing(read_function("f", dump)).rows()]

    identities = Identities(Sources([]))
    phi, product, other = ids(
        identities, "%1:gpr = PHI %4:gpr, %bb.0", "%2:gpr = MULW %1:gpr, %1:gpr", "%3:gpr = LUI 1"
    )
    later = ids(
        identities, "%1:gpr = PHI %4:gpr, %bb.7", "%2:gpr = MUL %1:gpr, %1:gpr", "%5:gpr = LUI 2"
    )
    assert later[:2] == [phi, product]
    assert later[2] != other


def test_a_row_that_many_blocks_have_stays_in_its_own():
    def ids(first, second):
        dump = f"\nbb.0.a:\n  {first}\nbb.1.b:\n  ADJCALLSTACKUP 0\n  {second}\n"
        return [row.id for row in identities.listing(read_function("f", dump)).rows()]

    identities = Identities(Sources([]))
    assert ids("ADJCALLSTACKUP 0", "B")[1] == ids("C", "D")[1]


def test_a_machine_block_keeps_its_id_when_llvm_renumbers_it():
    def ids(*blocks):
        dump = "".join(f"\nbb.{n}{name}:\n  {row}\n" for n, (name, row) in enumerate(blocks))
        return [block.id for block in identities.listing(read_function("f", dump)).blocks]

    identities = Identities(Sources([]))
    blocks = [(".entry", "A"), (".then", "B"), (".loop", "C"), (".loop", "D"), ("", "E")]
    entry, _, first, second, split = ids(*blocks)
    assert ids(blocks[0], blocks[3], blocks[2], blocks[4]) == [entry, second, first, split]
    assert ids((".loop", "F"), (".exit", "G"))[0] in (first, second)


@pytest.mark.parametrize("lane", ["own", "llvm"])
def test_a_users_function_never_takes_a_call_that_llvm_invents(lane):
    source = """fn memcpy(a: i32) -> i32 { if a > 0 { memcpy(a - 1) * 2 + memset() } else { 1 } }
    fn memset() -> i32 { getInt() }
    fn abs(a: i32) -> i32 { if a > 50 { abs(a / 2) } else { a + 1000 } }
    fn main() {
        let mut a: [i32; 5000] = [0; 5000];
        a[getInt() as usize] = 5;
        let mut b: [i32; 5000] = a;
        b[getInt() as usize] += memcpy(3);
        a[getInt() as usize] += 1;
        printlnInt(a[getInt() as usize] + b[getInt() as usize] + abs(-getInt()));
    }"""
    for opt in (0, 2):
        result = build(source, "x86_64", lane=lane, opt=opt).run(b"1 0 0 0 1 1 1 1 4")
        assert result.stdout == f"{6 + 13 + 996}\n"


def test_names_stay_text_in_assembly():
    name = r'"a\0A.incbin \22x\22 # b"'
    source = f"""define i32 @{name}(i32 %n) noinline {{
    "l\\0Aret":
      ret i32 %n
    }}
    define i32 @main() {{
      %r = call i32 @{name}(i32 6)
      ret i32 %r
    }}"""
    compilation = build(source, "x86_64", opt=0)
    lines = compilation.trace.text("asm").splitlines()
    assert not any(line.strip().startswith(".incbin") for line in lines)
    assert compilation.trace.listing("asm", 'a\n.incbin "x" # b').rows()[-1].text == "ret"
    assert compilation.run().exit_code == 6


def test_verify_text():
    assert verify_text("define i32 @f() {\n  ret i32 0\n}") is None
    assert "result type" in verify_text("define i32 @f() {\n  ret i64 0\n}")
    use_first = "define i32 @f() {\n  %a = add i32 %b, 1\n  %b = add i32 1, 1\n  ret i32 %a\n}"
    assert "does not dominate" in verify_text(use_first)


@pytest.mark.parametrize(
    ("instruction", "writes", "reads"),
    [
        ("mov eax, dword ptr [rdi + rcx*4]", "rax", "rdi rcx"),
        ("add r8d, esi", "r8", "r8 rsi"),
        ("xor eax, eax", "rax", ""),
        ("cmp al, bl", "", "rax rbx"),
        ("mov qword ptr [rsp], rdx", "", "rsp rdx"),
        ("idiv ecx", "rax rdx", "rax rdx rcx"),
        ("imul eax, edi, 3", "rax", "rdi"),
    ],
)
def test_register_effects(instruction, writes, reads):
    mnemonic, _, operands = instruction.partition(" ")
    assert x86.effects(mnemonic, operands) == (tuple(writes.split()), tuple(reads.split()))
