"""What the four stages record, and the shape of the lowered IR."""

import pytest

from compiler.driver.context import Context
from compiler.frontend.llvm_ir import parse_ir
from compiler.frontend.rx import RxFrontEnd
from compiler.ir.printer import print_ir
from compiler.llvm import verify_text
from compiler.pipeline import read
from compiler.support.options import Options
from tests.compiler.frontend.rx.support import lowered, program
from tests.generator.programs import generate

SOURCE = """struct P { x: u32 }
impl P { fn get(&self) -> u32 { self.x + 1 } }
fn main() { fn inner() {} let p = P { x: 2 }; p.get(); }"""


def ir(text, **options):
    return print_ir(lowered(program(text), **options).check().module)


def test_every_stage_lists_the_same_functions():
    stages = lowered(SOURCE, trace=True).trace.manifest.stages
    keys = ["tokens", "ast", "desugar", "typed-ast", "monomorphisation", "match", "lower"]
    assert [stage.key for stage in stages] == keys
    for stage in stages:
        assert list(stage.functions) == ["P.get", "main", "main.inner"]


def test_the_typed_tree_has_types_places_and_implicit_steps():
    trace = lowered(SOURCE, trace=True).trace
    typed = trace.listing("typed-ast", "P.get").rows()
    assert [row.text for row in typed] == [
        "Body",
        "  Local self : &P",
        "  Block : u32",
        "    Binary + : u32",
        "      Field .x : u32, place",
        "        Deref * (implicit) : P, place",
        "          Variable self : &P, place",
        "      Constant 1 : u32",
    ]
    plain = {row.id: row.span for row in trace.listing("ast", "P.get").rows()}
    assert [row.opcode for row in typed if plain.get(row.id) != row.span] == ["Deref"]
    assert typed[3].span == (2, 33, 2, 43)


def test_typing_says_what_the_text_does_not():
    body = "let mut n = 0; let mut f = || n += 1u8; f(); let s: &[u8] = &[std::cmp::max(n, 2)];"
    trace = lowered(program(body), trace=True).trace
    assert [remark.message for remark in trace.remarks("typed-ast")] == [
        "inferred that `n` is `u8`",
        "inferred that `f` is `{closure@2:40}`",
        "this closure captures `n` by reference",
        "coerced `&[u8; 1]` to `&[u8]`, which is a pointer with a length or a vtable",
        "calls `max` with `T` = `u8`",
    ]


def test_the_stages_before_an_error_stay():
    trace = lowered("fn main() { let a: i32 = true; }", trace=True).trace
    assert [stage.key for stage in trace.manifest.stages] == ["tokens", "ast", "desugar"]


def test_instructions_have_spans_and_slots_have_variables():
    rows = lowered(SOURCE, trace=True).trace.listing("lower", "main").rows()
    assert all(row.span for row in rows)
    assert [row.variable for row in rows if row.opcode == "alloca"] == ["p"]


@pytest.mark.parametrize(
    ("text", "present", "absent"),
    [
        ("let a = [[0; 100]; 100];", "llvm.memset", "br "),
        ("let a = [7; 100];", "phi", "memset"),
        ("let a = [1, 2, 3, 4, 5, 6, 7, 8, 9];", "@const.array", "store"),
        ("struct S { a: [i32; 9] } --- let s = S { a: [0; 9] };", "memset", "memcpy"),
        ("fn f() -> [i32; 9] { [0; 9] } --- let a = f();", "sret", "memcpy"),
        ("let a = getInt(); if a > 0 && !(a > 9) { exit(1); }", "and.right", "xor"),
        ("let a = [1, 2]; a[1]; getInt() / 3 % 5 << 2;", "sdiv", "icmp"),
        ("let a = [1, 2]; a[getInt() as usize];", "rx.fault.index", "rx.fault.divide"),
        ("return; printInt(1);", "ret", "call"),
    ],
)
def test_lowering_is_plain_but_not_wasteful(text, present, absent):
    assert present in ir(text)
    assert absent not in ir(text)


def test_unchecked_drops_the_checks_but_not_the_guards():
    text = ir("[1][getInt() as usize] / getInt() << getInt();", unchecked=True)
    assert "fault" not in text
    assert "select" in text
    assert ", 31" in text


def test_without_main_every_function_is_kept():
    assert "internal" not in print_ir(lowered("fn f() { fn g() {} }").module)
    assert "define internal void @f" in ir("fn f() {} ---")


@pytest.mark.parametrize("seed", [1, 3, 5])
def test_llvm_accepts_the_ir_and_it_parses_back(seed):
    text = print_ir(lowered(generate(seed)).module)
    assert verify_text(text) is None
    assert print_ir(parse_ir(text)) == text


def test_the_dialect():
    source = """#[export("count")] static mut COUNT: u64 = 0xFFFF_FFFF_FFFF_FFFF;
    #[import("other")] fn other(a: u8) -> i64;
    #[export("a")] #[export("b")] #[noinline]
    fn f(at: u64) -> u64 { store8(at, load8(at) + 1); other(1) as u64 + &COUNT as u64 }"""
    text = print_ir(read(RxFrontEnd(source, Context(Options(verify=True)), dialect=True)))
    for part in (
        "@count = global i64 -1",
        "declare i64 @other(i8)",
        "define i64 @a(i64 %at) noinline",
        "call i64 @a(",
        "ptrtoint ptr @count",
    ):
        assert part in text
    assert not lowered(source).ok
