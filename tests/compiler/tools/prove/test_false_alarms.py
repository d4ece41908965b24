"""Two programs that do the same are not said to differ, and the search for an input survives."""

import pytest

from compiler import Options, compile
from compiler.tools.prove import changed_pairs, prove_stage
from compiler.tools.prove.verdicts import ProofLimits
from tests.compiler.tools.prove.test_namesakes import prove

STRINGS = """@a = constant [2 x i8] c"«y¦n»\\00"; @b = constant [2 x i8] c"«n¦y»\\00";
    define void @f(ptr %out) {; store ptr «@a¦@b», ptr %out; ret void; }"""
SAME = {
    "a constructor sets a variable": """@k = internal global i32 «0¦1»;
        define internal void @set() {; store i32 1, ptr @k; ret void; };
        «@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}]
        [{i32, ptr, ptr} {i32 65535, ptr @set, ptr null}]¦»;
        define i32 @main() {; %r = load i32, ptr @k; ret i32 %r; }""",
    "a handler prints": """declare i32 @atexit(ptr); declare i32 @putchar(i32);
        define internal void @last() {; %c = call i32 @putchar(i32 65); ret void; };
        define i32 @main() {; «%r = call i32 @atexit(ptr @last)¦call void @last()»; ret i32 0; }""",
    "argv has argc words and then null": """define i32 @main(i32 %argc, ptr %argv) {;
        %end = getelementptr ptr, ptr %argv, i32 %argc; %last = load ptr, ptr %end;
        %a = icmp ne ptr %last, null; %b = icmp slt i32 %argc, 1; %c = or i1 %a, %b;
        %r = zext i1 %c to i32; ret i32 «%r¦0»; }""",
}


@pytest.mark.parametrize("name", SAME)
def test_main_is_run_as_a_process_is(name):
    proof = prove(SAME[name], "main")
    assert (proof.verdict, "failed" in proof.detail) == ("unknown", False), proof.detail


def test_a_longer_command_line_is_still_tried():
    text = """define i32 @main(i32 %argc, ptr %argv) {; %c = icmp eq i32 %argc, 17;
        %r = zext i1 %c to i32; ret i32 «%r¦0»; }"""
    assert prove(text, "main").counterexample.arguments[0].value == "17"


def test_strings_are_paired_by_what_they_hold():
    assert prove(STRINGS, "f").verdict == "proved"
    assert prove(STRINGS.replace("«@a¦@b»", "@a"), "f").verdict == "differs"


def test_a_stored_pointer_to_an_equal_string_is_no_difference():
    text = """@a = constant [2 x i8] c"y\\00"; @b = constant [2 x i8] c"y\\00";
        define void @f(ptr %out) {; store ptr @a, ptr %out;
        %next = getelementptr ptr, ptr %out, i32 1; store ptr «@a¦@b», ptr %next; ret void; }"""
    assert prove(text, "f").verdict != "differs"


def test_many_runs_that_borrow_from_the_library_fit_in_memory():
    text = """declare double @lgamma(double); define double @f(double %x) {;
        %a = call double @lgamma(double %x);
        %b = «call double @lgamma(double %x)¦fmul double %a, 1.0»;
        %r = fadd double %a, %b; ret double %r; }"""
    assert prove(text, "f", seconds=8).detail.startswith("no proof that")


ALIASED = """@g = internal global i32 0; declare ptr @get();
    define internal i32 @f(ptr %p, ptr %q) {; BODY; %r = load i32, ptr %p; ret i32 %r; };
    define i32 @main() {; %q = call ptr @get(); %r = call i32 @f(ptr @g, ptr %q); ret i32 %r; }"""
DEAD_CALL = """define internal i32 @f(i32 %a) {; %r = sdiv i32 %a, 4; ret i32 %r; };
    define i32 @main() {; %r = call i32 @f(i32 1); ret i32 %r;
    dead:; %s = call i32 @f(i32 -2); ret i32 %s; }"""
KNOWN_OF_CALLERS = {
    "a dead call passes another constant": (DEAD_CALL, "const-args", "proved"),
    "a dead call passes a negative number": (DEAD_CALL, "strength-reduce", "proved"),
    "a parameter is a global that never escapes": (
        ALIASED.replace("BODY", "%t = load ptr, ptr %q; store i32 1, ptr %p; store i32 2, ptr %t"),
        *("mem-forward", "proved"),
    ),
    "algebra makes an argument constant": (
        """define internal i32 @f(i32 %a) {; ret i32 %a; };
        define internal i32 @g(i32 %a, i32 %n) {; %b = mul i32 %n, %a; %r = call i32 @f(i32 %b);
        ret i32 %r; }; define i32 @h(i32 %n) {; %r = call i32 @g(i32 0, i32 %n); ret i32 %r; }""",
        *("const-args", "unknown"),
    ),
}


@pytest.mark.parametrize("name", KNOWN_OF_CALLERS)
def test_no_input_is_shown_that_no_caller_gives(name):
    text, stage, verdict = KNOWN_OF_CALLERS[name]
    trace = compile(text.replace(";", "\n"), Options(passes=(stage,)), language="llvm").trace
    assert (stage, "f") in changed_pairs(trace)
    assert prove_stage(trace, stage, "f", ProofLimits(seconds=1.5)).verdict == verdict


def test_a_parameter_that_may_be_a_global_is_not_safe_from_calls():
    text = ALIASED.replace("BODY", "store i32 1, ptr %p; call void @other()")
    text += "; declare void @other(); define void @set() {; store i32 2, ptr @g; ret void; }"
    edited = text.replace("%r = load i32, ptr %p", "%r = «load i32, ptr %p¦add i32 1, 0»")
    assert prove(edited, "f", "mem-forward").verdict != "proved"


def test_what_a_jmp_buf_says_of_the_frame_is_no_difference():
    text = """@env = global [32 x i64] zeroinitializer; declare i32 @setjmp(ptr) returns_twice;
        declare void @longjmp(ptr, i32) noreturn; define i32 @f() {;
        «%unused = alloca [40 x i8]¦»; %r = call i32 @setjmp(ptr @env); %c = icmp eq i32 %r, 0;
        br i1 %c, label %jump, label %end; jump:; call void @longjmp(ptr @env, i32 VALUE);
        unreachable; end:; ret i32 %r; }"""
    assert prove(text.replace("VALUE", "3"), "f", "edit").detail.startswith("not modelled")
    assert prove(text.replace("VALUE", "«3¦4»"), "f", "edit").verdict == "differs"


def test_an_input_that_is_no_char_is_passed_over():
    text = """declare void @rx.write.char(i32, i32, i32, i32); define i32 @f(i32 %x) {;
        %code = or i32 %x, -2147483648; call void @rx.write.char(i32 1, i32 %code, i32 0, i32 0);
        ret i32 «0¦1»; }"""
    assert prove(text, "f").detail.startswith("no proof that")


def test_a_pointer_to_an_equal_string_is_no_difference_at_an_odd_address():
    text = """@a = constant [2 x i8] c"y\\00"; @b = constant [2 x i8] c"y\\00";
        define void @f(ptr %out) {; store ptr @a, ptr %out, align 1;
        %one = getelementptr i8, ptr %out, i32 8; store ptr «@a¦@b», ptr %one, align 1;
        %two = getelementptr i8, ptr %out, i32 20; store ptr «@a¦@b», ptr %two, align 1;
        ret void; }"""
    assert prove(text, "f").verdict != "differs"
    assert prove(text.replace('"y\\00";\n', '"n\\00";\n'), "f").verdict == "differs"
