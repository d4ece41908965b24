"""Pasted IR that is no whole module of today: lone functions, and old syntax."""

import pytest

from compiler import Options, compile
from tests.compiler.frontend.llvm_ir.checks import (
    both_targets,
    build,
    case,
    outcomes,
)


@both_targets
@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("lone_function", "supplied a declaration of @putchard"),
        ("lone_function_with_metadata", "!12 is not defined"),
        ("address_space", "takes LLVM's pipeline"),
    ],
)
def test_a_lone_function_compiles_in_llvms_pipeline(name, said, target):
    lane = "own" if name == "address_space" else "llvm"  # that one goes there by itself
    compilation = build(case(name), target=target, trace=True, lane=lane)
    assert any(said in each.message for each in compilation.diagnostics)
    (listing,) = compilation.trace.listings("input")
    for row in listing.rows():
        assert row.opcode in case(name).splitlines()[row.span.line - 1]
    assert compilation.trace.listing("asm", listing.name).rows()


def test_a_lone_function_may_lack_its_comdat_and_debug_information():
    text = """define linkonce_odr float @f(float %x) #0 comdat personality ptr @p !dbg !9 {
        #dbg_value(float %x, !10, !DIExpression(), !11)
      call void @llvm.dbg.value(metadata float %x, metadata !10, metadata !DIExpression()), !dbg !11
      %scale = load float, ptr @scale, !dbg !11, !tbaa !3
      %y = fmul float %x, %scale
      ret float %y
    }"""
    assert build(text, opt=0, trace=True).trace.listing("asm", "f").rows()
    (error,) = compile(text.replace("%y\n", "%z\n"), Options(lane="llvm")).diagnostics
    assert (error.message, error.span.line) == ("use of undefined value '%z'", 6)


def test_syntax_before_llvm_3_7_runs_with_floats():
    text = r"""
    %pair = type { double, double (double)* }
    @format = private constant [4 x i8] c"%d\0A\00"
    @pair = global %pair { double 1.5, double (double)* @twice }
    declare i32 @printf(i8*, ...)
    define double @twice(double %x) nounwind readnone {
      %1 = fadd double %x, %x
      ret double %1
    }
    define i32 @main() {
      %1 = load volatile double* getelementptr inbounds (%pair* @pair, i32 0, i32 0), !tbaa !0
      %2 = getelementptr inbounds %pair* @pair, i32 0, i32 1
      %3 = load double (double)** %2, align 8
      %4 = call double %3(double %1)
      %5 = fptosi double %4 to i32
      %6 = call i32 (i8*, ...)* @printf(i8* getelementptr ([4 x i8]* @format, i32 0, i32 0), i32 %5)
      ret i32 0
    }
!0 = metadata !{metadata !"double", null}
"""
    assert outcomes(text, "own") == {(0, "3")}
