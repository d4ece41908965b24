"""What is read only if it is used, aliases, and what binds a module to one target."""

import pytest

from compiler import Options, RunOptions, compile, resume
from compiler.frontend.llvm_ir import parse_ir
from compiler.ir.printer import print_ir
from compiler.support.diagnostics import SourceError, UnsupportedError, UsageError
from compiler.tools.call import call
from tests.compiler.frontend.llvm_ir.checks import assert_sound_text, in_main

UNUSED = """
%wide = type { i8, x86_fp80, i8 }
%halves = type { half, half }
@ratio = external global fp128
@table = linkonce_odr constant [1 x ptr] [ptr @throws]
declare x86_fp80 @sinl(x86_fp80)
define linkonce_odr fp128 @precise(fp128 %x) #0 { ret fp128 %x }
define linkonce_odr void @bare() #1 { unreachable }
define linkonce_odr void @bare.too() #1 { unreachable }
define linkonce_odr void @throws() { resume i32 0 }
define linkonce_odr i32 @used() {
  ret i32 ptrtoint (ptr getelementptr (%wide, ptr null, i32 0, i32 2) to i32) }
attributes #0 = { nounwind }
attributes #1 = { naked }
"""


def test_what_nothing_uses_is_not_read():
    module = parse_ir(UNUSED + in_main("%r = call i32 @used()\nret i32 %r"))
    assert (list(module.functions), module.globals) == (["used", "main"], {})
    assert "define internal i32 @used() {\nentry:\n  ret i32 32\n" in print_ir(module)


@pytest.mark.parametrize("name", ["ratio", "table", "sinl", "precise", "bare.too", "throws"])
def test_once_it_is_used_it_goes_to_llvm(name):
    with pytest.raises(UnsupportedError):
        parse_ir(UNUSED + in_main(f"%p = load i32, ptr @{name}\nret i32 %p"))


BY_SIZE = """br i1 {}, label %narrow, label %wide
narrow:
  br label %join
wide:
  %sum = add i32 1, 2
  %long = fpext double 1.0 to fp128
  %class = call i32 @__fpclassifyl(fp128 %long)
  br label %after
after:
  %copy = phi i32 [ %class, %wide ]
  %more = add i32 %class, %copy
  br label %join
join:
  %r = phi i32 [ 6, %narrow ], [ %more, %after ]
  ret i32 %r"""


def test_a_block_that_cannot_run_may_hold_anything():
    compilation = compile(in_main(BY_SIZE.format("true")), Options(verify=True)).check()
    assert (compilation.trace.manifest.lane, compilation.run().exit_code) == ("own", 6)
    assert_sound_text(compilation.trace.text("input"))
    with pytest.raises(UnsupportedError, match="fp128"):
        parse_ir(in_main(BY_SIZE.format("false")))


def test_an_inline_function_pasted_alone_is_kept():
    (function,) = parse_ir("define linkonce_odr i32 @f() { ret i32 1 }").definitions()
    assert not function.internal


def test_aliases_chain_but_do_not_cycle():
    text = """@pair = global [2 x i32] [i32 3, i32 4]
    @again = alias i32, ptr @second
    @second = alias i32, getelementptr (i8, ptr @pair, i64 4)
    """ + in_main("%r = load i32, ptr @again\nret i32 %r")
    assert compile(text).run().exit_code == 4
    with pytest.raises(SourceError, match="nesting limit"):
        compile("@a = alias i8, ptr @b\n@b = alias i8, ptr @a\n@p = global ptr @a").check()


VARIADIC = """define i32 @first(i32 %n, ...) {
  %list = alloca [3 x ptr]
  call void @llvm.va_start(ptr %list)
  %r = va_arg ptr %list, i32
  call void @llvm.va_end(ptr %list)
  ret i32 %r
}
""" + in_main("%r = call i32 (i32, ...) @first(i32 0, i32 9)\nret i32 %r")


@pytest.mark.parametrize(("target", "lane"), [("riscv64", "own"), ("x86_64", "llvm")])
def test_a_va_list_stays_with_us_only_on_its_own_target(target, lane):
    compilation = compile(VARIADIC, Options(target=target), llvm_passes=False).check()
    assert (compilation.trace.manifest.lane, compilation.run().exit_code) == (lane, 9)
    if lane == "own":
        with pytest.raises(UsageError, match="va_list"):
            resume(compilation.trace, "input", Options(target="x86_64"))


def test_variable_arguments_would_hide_roots_from_the_collector():
    collects = "define void @f() { call void @rx.gc.collect() ret void }"
    with pytest.raises(UnsupportedError, match="beside the collector"):
        parse_ir(VARIADIC + collects)


def test_intrinsics_of_the_math_library_become_calls():
    text = print_ir(
        parse_ir("""define float @f(float %x, double %y) {
          %s = call fast float @llvm.sin.f32(float %x)
          %p = call { double, i32 } @llvm.frexp.f64.i32(double %y)
          %e = extractvalue { double, i32 } %p, 1
          %l = call float @llvm.ldexp.f32.i32(float %s, i32 %e)
          %r = call float @llvm.fmuladd.f32(float %l, float %x, float 1.0)
          ret float %r }""")
    )
    assert_sound_text(text)
    for part in ("@sinf(float %x)", "@frexp(double %y, ptr", "i32 signext %e)", "fadd float %pro"):
        assert part in text


@pytest.mark.parametrize(
    ("written", "words"), [("float 0.1", "0.10000000149011612"), ("double 3", "write `3.0`")]
)
def test_a_wrong_float_constant_says_what_to_write(written, words):
    (error,) = compile(f"@g = global {written}").diagnostics
    assert words in error.help


def test_a_function_of_floats_can_be_called():
    text = """define <2 x float> @f(<2 x float> %v, double %by) {
      %narrow = fptrunc double %by to float
      %both = insertelement <2 x float> splat (float 1.0), float %narrow, i32 1
      %r = fmul <2 x float> %v, %both
      ret <2 x float> %r }"""
    trace = compile(text).check().trace
    for engine in ("interp", "sim"):
        result = call(trace, "f", ["<-0.0, 1.5>", "1e1"], options=RunOptions(engine=engine))
        assert result.stdout == "<-0.0, 15.0>\n"
