"""What differs between the two sides lies outside the function that is proved."""

import pytest

from compiler import Options, compile
from compiler.frontend.llvm_ir import parse_ir
from compiler.ir.types import I32
from compiler.ir.values import const
from compiler.pipeline import PASSES
from compiler.tools.prove import changed_pairs, prove_functions, prove_stage
from compiler.tools.prove.verdicts import ProofLimits


def prove(text, name, stage="", edited=1, seconds=1.5):
    """`«a¦b»` is `a` on the earlier side and `b` on the later."""

    def side(which):
        first, *edits = text.split("«")
        parts = (edit.split("»") for edit in edits)
        whole = first + "".join(choice.split("¦")[which] + rest for choice, rest in parts)
        return parse_ir(whole.replace(";", "\n")).functions[name]

    functions = side(0), side(edited)
    return prove_functions(lambda: functions, name, stage, limits=ProofLimits(seconds=seconds))


def returning(name, body):
    return f"define i32 @{name}() {{; {body}; ret i32 %r; }};"


READ, CALL = "%r = load i32, ptr @k", "%r = call i32 @g()"
VARIABLE, CONSTANT = (f"@k = internal {kind} i32 «1¦2»;" for kind in ("global", "constant"))
# The text, the function, the stage and the verdict.
CASES = {
    "a variable": (VARIABLE + returning("f", READ), "f", "", "differs"),
    "a variable in a pass": (VARIABLE + returning("main", READ), "main", "edit", "differs"),
    "a callee's constant": (
        CONSTANT + returning("g", READ) + returning("f", CALL),
        *("f", "edit", "differs"),
    ),
    "a weak constant": (
        "@k = weak constant i32 «1¦2»;" + returning("main", READ),
        *("main", "", "differs"),
    ),
    "a weak function": (
        "define weak i32 @g() {; ret i32 «1¦2»; };" + returning("main", CALL),
        *("main", "", "differs"),
    ),
    "a new body": (
        "«declare void @printlnInt(i32)¦define void @printlnInt(i32 %x) {; ret void; }»;"
        "define void @f() {; call void @printlnInt(i32 1); ret void; }",
        *("f", "edit", "differs"),
    ),
    "a callee's slot is read after it returns": (
        "define internal ptr @g() {; %s = alloca i32; store i32 1, ptr %s; ret ptr %s; };"
        + returning("f", "%p = call ptr @g(); %r = «add i32 1, 0¦load i32, ptr %p»"),
        *("f", "", "differs"),
    ),
    "a constructor goes": (
        """define internal void @c() {; ret void; }; «@llvm.global_ctors = appending global
        [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 65535, ptr @c, ptr null}]¦»;"""
        + returning("main", "%r = add i32 0, 0"),
        *("main", "edit", "unknown"),
    ),
    "the library calls the program's malloc": (
        """declare ptr @strdup(ptr); «¦define ptr @malloc(i64 %n) {; ret ptr null; }»;
        define void @f(ptr %p) {; %q = call ptr @strdup(ptr %p); ret void; }""",
        *("f", "", "unknown"),
    ),
    "a table still passes a dropped parameter": (
        "@t = global ptr @f; define internal i32 @f(i32 %x«, i32 %y¦») {; ret i32 %x; }",
        *("f", "edit", "unknown"),
    ),
    "two structs of one name": (
        """%S = type {i32«¦, i32»}; declare void @use(%S);
        define void @f() {; call void @use(%S zeroinitializer); ret void; }""",
        *("f", "", "unknown"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_proved_only_without_the_difference(name):
    text, function, stage, verdict = CASES[name]
    proof = prove(text, function, stage)
    assert (proof.verdict, "failed" in proof.detail) == (verdict, False), proof.detail
    assert prove(text, function, stage, edited=0, seconds=10).verdict == "proved"


def test_a_variable_that_is_out_of_reach_does_not_matter():
    assert prove(VARIABLE + returning("f", "%r = add i32 1, 2"), "f").verdict == "proved"


def test_that_no_run_comes_to_unreachable_is_an_assumption():
    text = """define i32 @f(i1 %x) {; br i1 COND, label %a, label %b;
        a:; «unreachable¦ret i32 1»; b:; ret i32 0; }"""
    proof = prove(text.replace("COND", "%x"), "f")
    assert (proof.verdict, proof.assumptions) == ("proved", ["No run comes to `unreachable`"])
    assert prove(text.replace("COND", "true"), "f").verdict == "unknown"


def test_a_pass_that_changes_only_a_variable_gets_a_verdict(monkeypatch):
    def wrong(function, _):
        function.module.globals["k"].init = const(I32, 2)

    monkeypatch.setitem(PASSES, "dce", type(PASSES["dce"])("dce", wrong))
    source = "@k = global i32 1\n" + returning("main", READ).replace(";", "\n")
    trace = compile(source, Options(passes=("dce",)), language="llvm").trace
    assert ("dce", "main") in changed_pairs(trace)
    assert prove_stage(trace, "dce", "main").verdict == "differs"


@pytest.mark.parametrize("stage", ["", "edit"])
def test_a_named_struct_is_passed_by_value_and_carried_round_a_loop(stage):
    text = """%S = type {i32, i32}; declare %S @next(%S);
        define %S @f(%S %first) {; entry:; br label %loop;
        loop:; %old = phi %S [ %first, %entry ], [ %new, %loop ]; %new = call %S @next(%S %old);
        %n = extractvalue %S %new, 0; %more = icmp «sgt i32 %n, 0¦sge i32 %n, 1»;
        br i1 %more, label %loop, label %end; end:; ret %S %old; }"""
    assert prove(text, "f", stage).verdict == "proved"
    wrong = text.replace("ret %S %old", "ret %S «%first¦zeroinitializer»")
    wrong = wrong.replace("call %S @next(%S %old)", "insertvalue %S %old, i32 0, 0")
    assert prove(wrong, "f", stage).verdict == "differs"


def test_the_room_behind_sret_is_an_assumption():
    proof = prove("define void @f(ptr sret(i64) %r) {; «¦%v = load i64, ptr %r»; ret void; }", "f")
    assert proof.verdict == "proved"
    assert "Callers pass at least 8 writable bytes at %r" in proof.assumptions
