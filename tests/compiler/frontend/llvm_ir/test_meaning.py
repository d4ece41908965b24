"""Nothing that has a meaning is dropped from pasted IR: it is honoured, or Run is refused by name.

The modules in cases/ are mostly clang's. What they print is what they print when clang links them.
"""

import re

import pytest

from compiler.frontend.llvm_ir import parse_ir
from compiler.support.diagnostics import UnsupportedError
from tests.compiler.frontend.llvm_ir.checks import (
    assert_sound_stages,
    both_lanes,
    build,
    case,
    in_main,
    optimised,
    outcomes,
)


@both_lanes
@pytest.mark.parametrize(
    ("name", "stdin", "status", "output"),
    [
        ("pointer_vector", b"", 42, ""),
        ("pointer_pair_from_clang", b"", 42, ""),
        ("weak", b"", 0, "-1 -2"),
        ("init_array", b"", 0, "42"),
        ("constructor", b"5", 0, "58 bye"),
        ("envp", b"", 0, "1 1"),
        ("c99_inline", b"", 0, "49"),
        ("local_label_name", b"", 7, ""),
        ("calling_convention", b"", 42, ""),
        ("windows_long", b"-5", 0, "-5 7 fffffffb"),
    ],
)
def test_it_runs_as_where_it_was_made(name, stdin, status, output, lane):
    assert outcomes(case(name), lane, stdin, stress=True) == {(status, output)}


@pytest.mark.parametrize("name", ["weak", "windows_long", "pointer_vector", "musttail"])
def test_every_stage_keeps_the_meaning_in_its_text(name):
    compilation = build(case(name), trace=True)
    assert compilation.trace.manifest.lane == "own"
    assert_sound_stages(compilation.trace)


# What the optimiser and back end must respect


def test_a_function_keeps_its_alignment_in_our_lane():
    text = """
    @own = thread_local global i32 7
    @table = global [2 x ptr] [ptr @f, ptr @g]
    define i32 @before() { ret i32 0 }
    define i32 @f() align 64 { ret i32 0 }
    define internal i32 @g() #0 { %r = load i32, ptr @own ret i32 %r }
    attributes #0 = { align=1024 }
    """ + in_main("""
      %f = load volatile i32, ptr @table
      %at = getelementptr ptr, ptr @table, i64 1
      %g = load volatile i32, ptr %at
      %callee = load volatile ptr, ptr %at
      %seven = call i32 %callee()
      %f.low = urem i32 %f, 64
      %g.low = urem i32 %g, 1024
      %low = or i32 %f.low, %g.low
      %aligned = icmp eq i32 %low, 0
      %r = select i1 %aligned, i32 %seven, i32 1
      ret i32 %r""")
    assert outcomes(text, "own") == {(7, "")}
    trace = build(text, trace=True).trace
    assert ".balign 64" in trace.text("asm")
    assert_sound_stages(trace)
    assert build(text, trace=True, target="x86_64").run().exit_code == 7


def test_a_volatile_copy_or_fill_is_never_removed():
    fill = "call void @llvm.memset.p0.i64(ptr %slot, i8 0, i64 4, i1 true)\n"
    text = case("volatile_copy") + f"define void @f() {{\n%slot = alloca i32\n{fill * 2}ret void }}"
    assert len(re.findall(r"call void @llvm\.mem\w+.*, i1 true\)", optimised(text))) == 5


@pytest.mark.parametrize("declaration", ["declare i32 @setjmp(ptr)", ""])
def test_a_longjmp_finds_what_was_stored_through_a_parameter(declaration):
    text = """
    @buffer = global [64 x i64] zeroinitializer
    declare void @longjmp(ptr, i32)
    define internal i32 @f(ptr %p) {
      store i32 1, ptr %p
      %again = call i32 @setjmp(ptr @buffer)
      %first = icmp eq i32 %again, 0
      br i1 %first, label %leave, label %back
    leave:
      store i32 2, ptr %p
      call void @longjmp(ptr @buffer, i32 1)
      unreachable
    back:
      %seen = load i32, ptr %p
      ret i32 %seen
    }
    """ + in_main("%x = alloca i32\n%r = call i32 @f(ptr %x)\nret i32 %r")
    assert build(declaration + text).run().exit_code == 2


def test_a_function_that_calls_setjmp_is_not_inlined():
    compilation = build(case("returns_twice"), trace=True)
    assert compilation.trace.manifest.lane == "own"
    assert any("sj" in row.text for row in compilation.trace.listing("asm", "outer").rows())


# What is not known


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("define void @f() naked { unreachable }", "`naked`"),
        ("define void @f() #0 { ret void }\nattributes #0 = { cold newer(3) }", "`newer`"),
        ('define void @f() "interrupt"="machine" { ret void }', '`"interrupt"`'),
        ("define x86_intrcc void @f() { ret void }", "`x86_intrcc`"),
        ("define void @f(ptr inalloca(i32) %p) { ret void }", "`inalloca`"),
        ("define void @f() addrspace(1) { ret void }", "address space"),
        ("define void @f() { %p = alloca i8, addrspace(5) ret void }", "address space"),
        ("define void @f() { call void @f() resume i32 0 }", "`resume`"),
        ('define void @f() { call void @f() [ "ptrauth"(i32 0, i64 0) ] ret void }', "ptrauth"),
        ('define void @f() "instrument-function-entry"="f" { ret void }', "instrument"),
        ("define void @f(...) { musttail call void (...) @f(...) ret void }", "`musttail`"),
        ("@g = newer global i8 0", "`newer`"),
        ("@g = global i8 0, newer", "`newer`"),
        ('@g = global ptr null, section ".ctors.65000"', "`.ctors.65000`"),
    ],
)
def test_what_is_not_known_to_be_harmless_goes_to_llvm(text, named):
    with pytest.raises(UnsupportedError) as caught:
        parse_ir(text)
    assert named in caught.value.diagnostics[0].message


def test_what_is_harmless_stays_in_our_lane():
    text = """
    $f = comdat any
    @g = hidden thread_local(initialexec) global i8 0, section "mine", code_model "large", align 1
    define weak_odr dso_local swiftcc noundef i32 @f(ptr swiftself "a"="b" %p) unnamed_addr #0 \
section ".text.f" comdat align 64 gc "x" personality ptr @f { ret i32 3 }
    define i32 @main() { %r = notail call swiftcc i32 @f(ptr null) [ "mine"(i8 1) ] ret i32 %r }
    attributes #0 = { alignstack=16 uwtable(sync) memory(argmem: read) ssp \
"instrument-function-entry-inlined"="mcount" }"""
    compilation = build(text)
    assert (compilation.trace.manifest.lane, compilation.run().exit_code) == ("own", 3)
