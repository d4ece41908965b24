"""Two programs that do the same are not said to differ, and the search for an input survives."""

import pytest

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
    text = """declare double @sin(double); define double @f(double %x) {;
        %a = call double @sin(double %x); %b = «call double @sin(double %x)¦fmul double %a, 1.0»;
        %r = fadd double %a, %b; ret double %r; }"""
    assert prove(text, "f", seconds=8).detail.startswith("no proof that")
