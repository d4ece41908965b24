"""A student's passes are judged by LLVM's rules, under which poison may become any value."""

import pytest

import compiler
from compiler import compile
from compiler.tools.prove import prove_stage
from tests.compiler.llvm.logs.support import series


def f(body, head="i32 @f(i32 %x, i32 %y)", rest=""):
    return f"define {head} {{\nentry:\n  " + body.replace("; ", "\n  ") + f"\n}}\n{rest}"


def verdict(before, after, name="mine"):
    trace = compile(series(start=before, **{name: after})).check().trace
    return prove_stage(trace, name, "f")


GREATER = "%s = add {} i32 %x, 1; %c = icmp sgt i32 %s, %x; %r = zext i1 %c to i32; ret i32 %r"
HALVED = "%m = mul {} i32 %x, 2; %r = sdiv i32 %m, 2; ret i32 %r"
BOOLEANS = "i1 @f(i1 %a, i1 {} %b)"
SELECT, AND = "%r = select i1 %a, i1 %b, i1 false; ret i1 %r", "%r = and i1 %a, %b; ret i1 %r"
GUARDED = "%s = add nsw i32 %x, 1; %p = icmp sgt i32 %s, 0; %q = icmp slt i32 %x, 9; %r = {}; "
GUARDED += "%z = zext i1 %r to i32; ret i32 %z"
BRANCH = "; br i1 %c, label %a, label %b\na:; ret i32 1\nb:; ret i32 {}"
IN_SLOTS = (
    "%i = alloca i32; %s = alloca i32; store i32 0, ptr %i; store i32 %y, ptr %s; br label %test\n"
    "test:; %a = load i32, ptr %i; %c = icmp slt i32 %a, %x; br i1 %c, label %body, label %end\n"
    "body:; %b = load i32, ptr %s; %t = add nsw i32 %b, %a; store i32 %t, ptr %s"
    "; %n = add nsw i32 %a, 1; store i32 %n, ptr %i; br label %test\n"
    "end:; %r = load i32, ptr %s; ret i32 %r"
)
IN_PHIS = (
    "br label %test\ntest:; %a = phi i32 [ 0, %entry ], [ %n, %body ]"
    "; %b = phi i32 [ %y, %entry ], [ %t, %body ]; %c = icmp slt i32 %a, %x"
    "; br i1 %c, label %body, label %end\n"
    "body:; %t = add nsw i32 %b, %a; %n = add nsw i32 %a, 1; br label %test\nend:; ret i32 %b"
)
PRINT = "declare void @printlnInt(i32)"

RIGHT = {
    "nsw compared": (f(GREATER.format("nsw")), f("ret i32 1")),
    "nsw halved": (f(HALVED.format("nsw")), f("ret i32 %x")),
    "flag dropped": (f(HALVED.format("nsw")), f(HALVED.format(""))),
    "flag earned": (
        f("%a = and i32 %x, 255; %r = add i32 %a, 1; ret i32 %r"),
        f("%a = and i32 %x, 255; %r = add nuw nsw i32 %a, 1; ret i32 %r"),
    ),
    "exact": (
        f("%r = sdiv exact i32 %x, 4; ret i32 %r"),
        f("%r = ashr exact i32 %x, 2; ret i32 %r"),
    ),
    "disjoint": (
        f("%r = or disjoint i32 %x, %y; ret i32 %r"),
        f("%r = add i32 %x, %y; ret i32 %r"),
    ),
    "poison chosen": (
        f("%c = icmp eq i32 %y, 0; %r = select i1 %c, i32 %x, i32 poison; ret i32 %r"),
        f("ret i32 %x"),
    ),
    "noundef": (f(SELECT, BOOLEANS.format("noundef")), f(AND, BOOLEANS.format("noundef"))),
    "mem2reg": (f(IN_SLOTS), f(IN_PHIS)),
}
LEGAL = {  # beyond the prover
    "undef chosen": (f("%r = add i32 %x, undef; ret i32 %r"), f("ret i32 7")),
    "frozen": (f("%r = freeze i32 poison; ret i32 %r"), f("ret i32 7")),
    "printed": (
        f(GREATER.format("nsw").replace("ret", "call void @printlnInt(i32 %r); ret"), rest=PRINT),
        f("call void @printlnInt(i32 1); ret i32 1", rest=PRINT),
    ),
    "range": (
        f("%r = lshr i32 %x, 4; ret i32 %r", "i32 @f(i32 range(i32 0, 9) %x)"),
        f("ret i32 0", "i32 @f(i32 %x)"),
    ),
    "vector": (
        f("%r = sdiv exact <2 x i8> %x, splat (i8 2); ret <2 x i8> %r", "<2 x i8> @f(<2 x i8> %x)"),
        f("%r = ashr <2 x i8> %x, splat (i8 1); ret <2 x i8> %r", "<2 x i8> @f(<2 x i8> %x)"),
    ),
    "fast-math": (
        f("%r = fsub nnan ninf double %x, %x; ret double %r", "double @f(double %x)"),
        f("ret double 0.0", "double @f(double %x)"),
    ),
    "noalias": (
        f(
            "store i32 1, ptr %p; store i32 2, ptr %q; %r = load i32, ptr %p; ret i32 %r",
            "i32 @f(ptr noalias %p, ptr %q)",
        ),
        f("store i32 1, ptr %p; store i32 2, ptr %q; ret i32 1", "i32 @f(ptr noalias %p, ptr %q)"),
    ),
    "constant argument": tuple(
        f(body, "internal i32 @f(i32 %x)", f("%r = call i32 @f(i32 3); ret i32 %r", "i32 @main()"))
        for body in ("%r = add i32 %x, 1; ret i32 %r", "ret i32 4")
    ),
}
WRONG = {
    "no flag": (f(GREATER.format("")), f("ret i32 1")),
    "other flag": (f(HALVED.format("nuw")), f("ret i32 %x")),
    "flag added": (f("%r = add i32 %x, %y; ret i32 %r"), f("%r = add nsw i32 %x, %y; ret i32 %r")),
    "poison for zero": (f("ret i32 0"), f("ret i32 poison")),
    "unguarded": (
        f(GUARDED.format("select i1 %q, i1 %p, i1 false")),
        f(GUARDED.format("and i1 %q, %p")),
    ),
    "beside a flag": (
        f("%r = add nsw i32 %x, 1; ret i32 %r"),
        f("%r = add nsw i32 %x, 2; ret i32 %r"),
    ),
}
ILLEGAL = {  # wrong only where poison comes in, or in what the prover does not model
    "select to and": (f(SELECT, BOOLEANS.format("")), f(AND, BOOLEANS.format(""))),
    "undef for zero": (f("ret i32 0"), f("ret i32 undef")),
    "freeze dropped": (f("%r = freeze i32 %x; ret i32 %r"), f("ret i32 %x")),
    "noundef added": (f("ret i32 %x", "i32 @f(i32 %x)"), f("ret i32 %x", "noundef i32 @f(i32 %x)")),
    "noundef parameter": (
        f("ret i32 0", "i32 @f(i32 %x)"),
        f("ret i32 0", "i32 @f(i32 noundef %x)"),
    ),
    "branch on poison": (
        f(
            "%s = add nsw i32 %x, 1; %c = icmp eq i32 %s, 5; %r = zext i1 %c to i32; ret i32 %r",
            "i32 @f(i32 noundef %x)",
        ),
        f(
            "%s = add nsw i32 %x, 1; %c = icmp eq i32 %s, 5" + BRANCH.format(0),
            "i32 @f(i32 noundef %x)",
        ),
    ),
    "loaded": tuple(
        f(f"%v = load i32, ptr %p; %b = icmp eq i32 %v, 3; {body}", "i1 @f(i1 noundef %a, ptr %p)")
        for body in (SELECT, AND)
    ),
    "inbounds added": tuple(
        f(f"%r = getelementptr {flag} i8, ptr %p, i64 9; ret ptr %r", "ptr @f(ptr %p)")
        for flag in ("", "inbounds")
    ),
    "vector flag added": tuple(
        f(f"%r = add {flag} <2 x i8> %x, %x; ret <2 x i8> %r", "<2 x i8> @f(<2 x i8> %x)")
        for flag in ("", "nsw")
    ),
    "fast-math added": tuple(
        f(f"%r = fadd {flag} double %x, %x; ret double %r", "double @f(double %x)")
        for flag in ("", "nnan")
    ),
}


@pytest.mark.parametrize(
    ("pair", "allowed"),
    [
        pytest.param(pair, allowed, id=name)
        for cases, allowed in [
            (RIGHT, {"proved"}),
            (LEGAL, {"proved", "unknown"}),
            (WRONG, {"differs"}),
            (ILLEGAL, {"differs", "unknown"}),
        ]
        for name, pair in cases.items()
    ],
)
def test_verdict(pair, allowed):
    proof = verdict(*pair)
    assert proof.verdict in allowed, proof.detail
    assert not any(words in proof.detail for words in ("failed", "is invalid", "by zero"))


def test_a_counterexample_names_the_rows_of_the_log():
    trace = compile(series(start=WRONG["flag added"][0], mine=WRONG["flag added"][1])).trace
    proof = prove_stage(trace, "mine", "f")
    assert "it now returns poison" in proof.detail
    assert proof.counterexample.after.wrong_row == trace.listing("mine", "f").rows()[-1].id


def main(body):
    rest = f"{PRINT}\ndeclare i32 @getInt()"
    body = body.replace("ret i32", "call void @printlnInt(i32") + "); ret i32 0"
    return f(f"%x = call i32 @getInt(); {body}", "i32 @main()", rest)


def test_bisect_blames_whoever_brought_the_poison():
    plain, flagged, folded = (
        main(GREATER.format("")),
        main(GREATER.format("nsw")),
        main("ret i32 1"),
    )
    largest = b"2147483647"
    assert compiler.bisect(series(a=plain, b=plain, c=folded), stdin=largest).stage == "c"
    assert compiler.bisect(series(a=plain, b=flagged, c=folded), stdin=largest).stage == "b"
    assert compiler.bisect(series(a=flagged, c=folded), stdin=largest).culprit == "program"
    assert compiler.bisect(series(a=flagged, c=folded), stdin=b"3").culprit == "nothing"


def test_bisect_blames_a_pass_that_leaves_invalid_ir():
    good = main(GREATER.format(""))
    log = series(a=good, b=good.replace("%s = add", "%t = add"), c=good)
    found = compiler.bisect(log, stdin=b"1")
    line = 1 + log.split("\n").index("  %t = add  i32 %x, 1")
    assert (found.stage, found.function) == ("b", "main")
    assert f"line {line + 1}: %s is never defined" in found.message
