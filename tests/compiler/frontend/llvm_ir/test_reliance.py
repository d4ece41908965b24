"""The notice about poison comes where LLVM would give another answer, and nowhere else."""

import pytest

from compiler import Options, compile
from tests.compiler.llvm.logs.support import opt, unoptimised


def offers(text, lane="own"):
    found = compile(text, Options(opt=0, lane=lane), lower=False).check().diagnostics
    return [d for d in found if d.offer and d.offer.options == (("lane", "llvm"),)]


def function(body):
    return "define i32 @f(i32 %x, i1 %c) {\n" + body.replace("; ", "\n") + "\nret i32 %r\n}"


@pytest.mark.parametrize(
    ("body", "word"),
    [
        ("%s = add nsw i32 %x, 1; %b = icmp sgt i32 %s, %x; %r = zext i1 %b to i32", "nsw"),
        ("%s = mul nsw i32 %x, 2; %r = sdiv i32 %s, 2", "nsw"),
        ("%s = shl nuw i32 %x, 3; %r = lshr i32 %s, 3", "nuw"),
        ("%s = udiv exact i32 %x, 3; %r = mul i32 %s, 3", "exact"),
        ("%r = add nsw i32 2147483647, 1", "nsw"),
        ("%r = select i1 %c, i32 %x, i32 poison", "poison"),
        ("%r = xor i32 %x, undef", "undef"),
    ],
)
def test_ir_that_leans_on_poison_is_offered_llvm(body, word):
    (notice,) = offers(function(body))
    assert f"`{word}`" in notice.message and notice.span.line == 2
    assert not offers(function(body), lane="llvm")


@pytest.mark.parametrize(
    "body",
    [
        "%r = add nsw i32 %x, 1",
        "%r = add nsw i32 2, 1",
        "%s = add nuw i32 %x, 1; %b = icmp sgt i32 %s, %x; %r = zext i1 %b to i32",
        "%s = add nsw i32 %x, 1; %b = icmp slt i32 %s, 10; %r = zext i1 %b to i32",
        "%v = insertelement <2 x i32> poison, i32 %x, i32 0"
        "; %r = extractelement <2 x i32> %v, i32 0",
        "%dead = add i32 %x, poison; %poison = add i32 %x, 1; %r = add i32 %poison, 1",
    ],
)
def test_other_ir_is_left_alone(body):
    assert not offers(function(body))


def test_what_clang_writes_is_left_alone():
    assert not offers(unoptimised().decode()) and not offers(opt("-O2")[0])
