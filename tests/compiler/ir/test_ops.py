"""What the table of opcodes declares, as the verifier and value numbering read it."""

import pytest

from compiler.frontend.llvm_ir import parse_ir
from compiler.ir.ops import Op
from compiler.ir.typing_rules import type_error
from compiler.passes.helpers.numbering import value_key

HEADER = """declare i32 @g(i32)
define void @f(i32 %a, i32 %b, ptr %p, <2 x i8> %v, { i8, i8 } %s) {"""


def parsed(*texts):
    body = "".join(f"%r{n} = {text}\n" for n, text in enumerate(texts))
    return parse_ir(f"{HEADER}\n{body}ret void }}").functions["f"].instrs()[:-1]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("add i32 %a, %b", "add i32 %b, %a"),
        ("sdiv i32 %a, %b", "sdiv i32 %a, %b"),
        ("icmp slt i32 %a, %b", "icmp sgt i32 %b, %a"),
        ("call i32 @llvm.ctpop.i32(i32 %a)", "call i32 @llvm.ctpop.i32(i32 %a)"),
    ],
)
def test_equal_values_have_one_key(first, second):
    first, second = map(value_key, parsed(first, second))
    assert first == second is not None


@pytest.mark.parametrize(
    ("shape", "first", "second"),
    [
        ("sub i32 {}", "%a, %b", "%b, %a"),
        ("{} i32 %a to i64", "zext", "sext"),
        ("trunc i32 %a to {}", "i8", "i16"),
        ("icmp {} i32 %a, %b", "slt", "ult"),
        ("getelementptr {}, ptr %p, i32 %a", "i8", "i16"),
        ("extractvalue {{ i8, i8 }} %s, {}", 0, 1),
        ("insertvalue {{ i8, i8 }} %s, i8 7, {}", 0, 1),
        ("shufflevector <2 x i8> %v, <2 x i8> %v, <2 x i32> <i32 0, i32 {}>", 0, 1),
    ],
)
def test_a_key_includes_all_that_tells_two_values_apart(shape, first, second):
    first, second = map(value_key, parsed(shape.format(first), shape.format(second)))
    assert first != second


@pytest.mark.parametrize(
    "text", ["alloca i8", "load i8, ptr %p", "call i32 @g(i32 %a)", "call ptr @llvm.stacksave()"]
)
def test_what_has_an_effect_or_reads_memory_has_no_key(text):
    assert value_key(*parsed(text)) is None


@pytest.mark.parametrize("op", Op.BY_NAME.values(), ids=str)
def test_a_missing_operand_is_an_error_and_no_crash(op):
    (instr,) = parsed("add i32 %a, %b")
    instr.op = op
    instr.set_args([])
    may_have_none = op in (Op.PHI, Op.RET)
    assert (type_error(instr) is None) == may_have_none
