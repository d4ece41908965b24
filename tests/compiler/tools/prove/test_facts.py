"""The earlier side may assume its facts, and the later side's must hold."""

import pytest

from compiler import Options, compile
from compiler.tools.prove import assumptions, changed_pairs, prove_stage
from tests.compiler.tools.prove.test_namesakes import prove

INT, FLOAT = ', !holds !{!"int"}', ', !holds !{!"float"}'
CELL = "%e = getelementptr [4 x i32], ptr %p, i32 0, i32 %x"
FIELD = "%n = getelementptr i32, ptr %p, i32 4"
NEAR = "%q = getelementptr i32, ptr %p, i32 %x"


def function(body):
    return f"define i32 @f(ptr %p, ptr %o, i32 %x) {{; entry:; {body}; ret i32 %r; }}"


# The fact, which stands at `§`, the assumption, and an edit that is right only with it.
USES = {
    "nowrap": (
        *(", !nowrap !{}", assumptions.EXACT),
        "%y = add i32 %x, 1§; %c = icmp sgt i32 %y, %x; %r = zext i1 «%c¦true» to i32",
    ),
    "nowrap of a product": (
        *(", !nowrap !{}", assumptions.EXACT),
        "%y = mul i32 %x, 4§; %z = ashr i32 %y, 2; %r = add i32 «%z¦%x», 0",
    ),
    "notnull": (
        *(", !notnull !{}", assumptions.REFERENCES),
        f"{NEAR}§; %c = icmp ne ptr %q, null; %r = zext i1 «%c¦true» to i32",
    ),
    "inarray": (
        *(", !inarray !{}", assumptions.FIELDS),
        f"""{FIELD}; store i32 1, ptr %n; {CELL}§; store i32 2, ptr %e;
        %r = «load i32, ptr %n¦add i32 1, 0»""",
    ),
    "inarray, and then a field": (
        *(", !inarray !{}", assumptions.FIELDS),
        f"""{FIELD}; store i32 1, ptr %n;
        %e = getelementptr [2 x {{i32, i32}}], ptr %p, i32 0, i32 %x§;
        %first = getelementptr {{i32, i32}}, ptr %e, i32 0, i32 0; store i32 2, ptr %first;
        %r = «load i32, ptr %n¦add i32 1, 0»""",
    ),
    "holds": (
        *(FLOAT, assumptions.TYPES),
        f"""store i32 1, ptr %p{INT}; store i32 2, ptr %o§;
        %r = «load i32, ptr %p{INT}¦add i32 1, 0»""",
    ),
    "holds, round a loop": (
        *(FLOAT, assumptions.TYPES),
        f"""store i32 1, ptr %p{INT}; br label %loop;
        loop:; %i = phi i32 [ 0, %entry ], [ %j, %loop ]; %e = getelementptr i32, ptr %o, i32 %i;
        store i32 2, ptr %e§; %j = add i32 %i, 1; %c = icmp slt i32 %j, %x;
        br i1 %c, label %loop, label %end; end:; %r = «load i32, ptr %p{INT}¦add i32 1, 0»""",
    ),
}


@pytest.mark.parametrize("name", USES)
def test_a_fact_is_assumed_only_where_it_is_stated(name):
    fact, assumption, body = USES[name]
    proof = prove(function(body.replace("§", fact)), "f", "mem-forward", seconds=5)
    assert (proof.verdict, assumption in proof.assumptions) == ("proved", True), proof.detail
    assert (
        prove(function(body.replace("§", "")), "f", "mem-forward", seconds=5).verdict == "differs"
    )


@pytest.mark.parametrize("name", USES)
def test_no_counterexample_breaks_a_fact(name):
    """A loop with two entries is not modelled, so only runs can speak."""
    fact, _, body = USES[name]
    knot = """%k = icmp eq i32 %x, 9; br i1 %k, label %a, label %b; a:; br label %b;
        b:; br i1 false, label %a, label %out; out:"""
    proof = prove(function(f"{body.replace('§', fact)}; {knot}"), "f", "edit", seconds=1)
    assert proof.detail.startswith("not modelled"), proof.detail


STATED = {
    "!nowrap": "%r = add i32 %x, 77§",
    "!notnull": f"{NEAR}§; %r = add i32 0, 0",
    "!inarray": f"{CELL}§; %r = load i32, ptr %e",
    "!holds": f"store i32 2, ptr %o{FLOAT}; %r = load i32, ptr %p§",
}


@pytest.mark.parametrize("name", STATED)
def test_a_fact_may_be_dropped_but_not_made_up(name):
    fact = INT if name == "!holds" else f", {name} !{{}}"
    for kept in (fact, f"«{fact}¦»"):
        assert prove(function(STATED[name].replace("§", kept)), "f", "dse").verdict == "proved"
    proof = prove(function(STATED[name].replace("§", f"«¦{fact}»")), "f", "dse", seconds=5)
    assert (proof.verdict, f"is marked `{name}`" in proof.detail) == ("differs", True), proof.detail


def test_a_type_that_only_a_caller_could_contradict_is_not_proved():
    body = f"store i32 2, ptr %p«¦{FLOAT}»; %r = add i32 0, 0"
    assert prove(function(body), "f", "gvn", seconds=0.5).verdict == "unknown"


def test_a_store_that_may_not_run_says_nothing_of_where_a_load_is():
    body = f"""br label %loop; loop:; %i = phi i32 [ 0, %entry ], [ %j, %next ];
        %s = icmp eq i32 %i, 99; br i1 %s, label %set, label %next;
        set:; store i32 2, ptr %o{FLOAT}; br label %next;
        next:; %j = add i32 %i, 1; %c = icmp slt i32 %j, %x; br i1 %c, label %loop, label %end;
        end:; %v = load i32, ptr %p{INT}; %e = icmp eq ptr %p, %o; %r = zext i1 «%e¦false» to i32"""
    text = function(body).replace("ptr %o, i32 %x) {; entry:", "i32 %x) {; entry:; " + NEAR)
    assert prove(text.replace("%o", "%q"), "f", "licm", seconds=5).verdict == "differs"


def test_a_fact_does_not_move_above_its_guard():
    body = """«¦%y = add i32 %x, 1§»; %c = icmp slt i32 %x, 100; br i1 %c, label %a, label %b;
        a:; «%y = add i32 %x, 1, !nowrap !{}¦»; br label %b;
        b:; %r = phi i32 [ %y, %a ], [ 0, %entry ]"""
    assert prove(function(body.replace("§", "")), "f", "licm").verdict == "proved"
    assert prove(function(body.replace("§", ", !nowrap !{}")), "f", "licm").verdict == "differs"


def proofs(text, *passes):
    trace = compile(text.replace(";", "\n"), Options(passes=passes), language="llvm").trace
    pairs = [pair for pair in changed_pairs(trace) if pair[0] == passes[-1]]
    return {function: prove_stage(trace, key, function) for key, function in pairs}


def test_an_element_stays_marked_on_its_way_through_a_slot():
    body = f"""%s = alloca ptr; {CELL}, !inarray !{{}}; store ptr %e, ptr %s; %v = load ptr, ptr %s;
        %r = load i32, ptr %v"""
    assert proofs(function(body), "mem2reg")["f"].verdict == "proved"


def test_bytes_that_are_copied_through_booleans_are_assumed_to_be_those():
    copy = "call void @llvm.memcpy.p0.p0.i64(ptr {}, ptr {}, i64 4, i1 false)".format
    body = f"""%s = alloca [4 x i1]; {copy("%s", "%p")}; store i1 true, ptr %s; {copy("%o", "%s")};
        %r = add i32 0, 0"""
    proof = proofs(
        "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1);" + function(body), "sroa"
    )
    assert (proof["f"].verdict, assumptions.BOOLEANS in proof["f"].assumptions) == ("proved", True)
