import pytest

from compiler import SourceError, compile
from compiler.frontend.llvm_ir import parse_ir, read_module
from compiler.ir.printer import print_ir
from compiler.support.diagnostics import UnsupportedError
from tests.compiler.frontend.llvm_ir.checks import assert_sound_text, in_main

EVERYTHING = r"""
%pair = type { i32, [2 x i8] }
%tight = type <{ i8, i64 }>

@text = internal constant [4 x i8] c"a\22\5C\00", align 1
@table = global [2 x ptr] [ptr @f, ptr getelementptr (i8, ptr @text, i64 2)]
@"odd name" = global %tight <{ i8 1, i64 -2 }>
@lanes = global <3 x i7> <i7 1, i7 -2, i7 3>
@outside = external global i32

declare i32 @printf(ptr, ...)
declare void @make(ptr sret(%pair))
declare i32 @llvm.smax.i32(i32, i32)
declare i64 @llvm.umin.i64(i64, i64)

define internal signext i8 @f(ptr %out, ptr byval(%pair) align 8 %in, i128 %n) noinline {
entry:
  %slot = alloca %pair, align 4
  %field = getelementptr %pair, ptr %in, i64 0, i32 1, i128 %n
  %byte = load volatile i8, ptr %field, align 1
  %whole = insertvalue %pair zeroinitializer, i8 %byte, 1, 0
  %first = extractvalue %pair %whole, 0
  store %pair %whole, ptr %out
  %most = call i32 @llvm.smax.i32(i32 %first, i32 3)
  %many = alloca i8, i32 %most
  switch i8 %byte, label %done [ i8 1, label %done  i8 -1, label %"a loop" ]
"a loop":
  %v = phi <3 x i7> [ splat (i7 1), %entry ], [ %mixed, %"a loop" ]
  %lane = extractelement <3 x i7> %v, i32 %most
  %put = insertelement <3 x i7> %v, i7 %lane, i32 0
  %mixed = shufflevector <3 x i7> %put, <3 x i7> zeroinitializer, <3 x i32> <i32 2, i32 0, i32 4>
  %again = icmp slt i7 %lane, 0
  %count = call i32 (ptr, ...) @printf(ptr @text, i32 %most)
  br i1 %again, label %"a loop", label %done
done:
  %result = phi i8 [ 1, %entry ], [ 1, %entry ], [ %byte, %"a loop" ]
  ret i8 %result
}
""".lstrip()


def error_of(text):
    with pytest.raises(SourceError) as caught:
        parse_ir(text)
    return caught.value.diagnostics[0]


def test_every_construct_round_trips():
    assert_sound_text(EVERYTHING)


def test_poison_and_its_flags_are_gone():
    text = print_ir(
        parse_ir(in_main("%a = add nuw nsw i32 undef, poison\n%b = freeze i32 %a\nret i32 %b"))
    )
    assert "%a = add i32 0, 0\n  ret i32 %a" in text


def test_numbers_and_typed_pointers_are_renamed():
    old = """
    %node = type { i32, %node* }
    define i32 @get(%node*, i32 (i32)*) {
      %3 = getelementptr inbounds %node* %0, i32 0, i32 0
      %4 = load i32* %3
      call i32 %1(i32 %4)
      br label %6
    ; <label>:6
      ret i32 %5
    }"""
    text = print_ir(parse_ir(old))
    assert "getelementptr %node, ptr %v0, i32 0, i32 0" in text
    assert "%unused = call i32 %v1(i32 %v4)" in text
    assert "ret i32 %unused" in text
    assert_sound_text(text)


def test_very_long_names_are_cut_and_stay_distinct():
    a, b = ("%" + "x" * 2000 + end for end in "ab")
    assert_sound_text(
        print_ir(parse_ir(in_main(f"{a} = add i32 1, 2\n{b} = add i32 {a}, 3\nret i32 {b}")))
    )


def test_an_address_as_an_integer_becomes_an_instruction():
    text = "@g = global i32 0\n" + in_main(
        "br label %next\nnext:\n%a = phi i32 [ ptrtoint (ptr @g to i32), %0 ]\nret i32 %a"
    )
    assert "%constant = ptrtoint ptr @g to i32\n  br label %next" in print_ir(parse_ir(text))


def test_a_copied_function_gets_a_notice_for_each_thing_that_it_lacks():
    copied = """target triple = "arm64-apple-macosx14.0.0"
    define i32 @f() #0 !dbg !7 {
      %1 = call i32 @helper(i32 1), !dbg !8
      ret i32 %1
    }"""
    module, notices = read_module(copied)
    said = " ".join(notice.message for notice in notices)
    assert all(word in said for word in ("arm64-apple", "#0", "!7", "@helper"))
    assert "declare i32 @helper(i32)" in print_ir(module)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (in_main("%sum = add i32 1, 2\nret i32 %summ"), 3, "did you mean `%sum`?"),
        (in_main("br label %exi\nexit:\nret i32 0"), 2, "did you mean `%exit`?"),
        (in_main("%a = addd i32 1, 2"), 2, "did you mean `add`?"),
        (in_main("%a = add i64 1, 2\nret i32 %a"), 3, "expected `i32`, but %a has the type `i64`"),
        (in_main("%a = add i32 1, 2\n%a = add i32 1, 2\nret i32 0"), 3, "defined twice"),
        ("define [9 x i64] @main() { ret [9 x i64] undef }", 1, "gives the exit status"),
        ("define <40 x i5> @main() { ret <40 x i5> undef }", 1, "gives the exit status"),
        (in_main("ret i64 0"), 2, "returns i32, not i64"),
        (in_main("%a = add i32 1, 2"), 2, "does not end in a terminator"),
        (in_main("%a = add i32 %b, 2\n%b = add i32 1, 2\nret i32 0"), 2, "does not dominate"),
        (in_main("br label %b\nb:\n%p = phi i32 [ 1, %b ]\nret i32 0"), 4, "each predecessor"),
        (in_main("%a = zext i32 1 to i8\nret i32 0"), 2, "cannot turn i32 into i8"),
        (in_main("%a = call i32 @llvm.smax.i32(i32 1)\nret i32 0"), 2, "i32 (i32, i32)"),
        (in_main("store i32 1, ptr 0\nret i32 0"), 2, "write `null`"),
        (in_main('call void asm "nop", ""()\nret i32 0'), 2, "assembly is not accepted"),
        ('module asm ".text"', 1, "assembly is not accepted"),
        ("declare i32 @f(ptr sret(i32))", 1, "`sret`"),
        ("declare void @f(ptr signext)", 1, "`signext`"),
        ("%t = type { %t }", 1, "contains itself"),
        ("@a = global [2 x i8] [i8 1]", 1, "2 elements, but 1 are given"),
        ("%a = add i32 1, 2", 1, "inside a function"),
        ("define i32 @main() {\nret i32 0\n", 1, "never closed"),
        ("@a = global ptr\n@b = global i32 0", 1, "no initial value"),
        ("@a = global i32 1 2", 1, "found `2`"),
        ("@a = global %struct.S zeroinitializer", 1, "paste its line too"),
        ("@a = global i32 1\n/* and\nso on", 2, "found `/* and`"),
        ("declare void @f(i32 ()()*)", 1, "cannot return a function"),
        (in_main("%a = alloca [70368744177664 x i8], i32 9\nret i32 0"), 2, "too large"),
        (in_main('%a = call i32 asm "", "=r,0"()\nret i32 0'), 2, "constraints do not fit"),
        (
            "%t0 = type {}\n"
            + "".join(f"%t{n + 1} = type {{ %t{n}, [1 x %t{n}] }}\n" for n in range(99)),
            16,
            "over 65536 parts",
        ),
    ],
)
def test_errors_name_their_cause_and_line(text, line, words):
    error = error_of(text)
    assert words in f"{error.message} {error.help}"
    assert error.span.line == line


@pytest.mark.parametrize(
    ("text", "corrected"),
    [
        ("@define f(<4 x i4> %a) {\nret <4 x i4> %a\n}", "define <4 x i4> @f(<4 x i4> %a) {"),
        ("@define i32 @f() {\nret i32 0\n}", "define i32 @f() {"),
        (in_main("%r = <4 x i32> add %a, %b"), "%r = add <4 x i32> %a, %b"),
        (in_main("%r = add <128 x i1> %a, <i1 1, i1 1, ...>"), "%a, splat (i1 1)"),
        (in_main("%r = add <4 x i4> %a, <i4 0, i4 1, ...>"), "<i4 0, i4 1, i4 2, i4 3>"),
    ],
)
def test_shorthand_from_articles_is_corrected(text, corrected):
    assert corrected in error_of(text).message


@pytest.mark.parametrize("body", ["%f = fadd half 1.0, 2.0", "%p = alloca fp128", "resume i32 0"])
def test_what_is_outside_the_subset_says_so(body):
    with pytest.raises(UnsupportedError):
        parse_ir(in_main(f"{body}\nret i32 0"))


def test_input_that_fails_verification_keeps_its_stage_with_both_ends_marked():
    text = in_main(
        "br i1 true, label %a, label %b\na:\n%x = add i32 1, 2\nbr label %b\nb:\nret i32 %x"
    )
    compilation = compile(text)
    assert not compilation.ok
    assert compilation.failure is None
    rows = {row.id: row.text for row in compilation.trace.listing("input", "main").rows()}
    marked = [rows[id_] for id_ in compilation.trace.manifest.invalid_input.ids]
    assert marked == ["ret i32 %x", "%x = add i32 1, 2"]
