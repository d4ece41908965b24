"""Small functions with one edit each: the right ones are proved, and the wrong ones never are."""

import pytest

from compiler.frontend.llvm_ir import parse_ir
from compiler.tools.prove import prove_functions
from compiler.tools.prove.verdicts import ProofLimits

PREAMBLE = """
@g = internal global i32 0
@table = internal constant [4 x i8] c"\\01\\02\\03\\04"
declare i32 @getInt()
declare void @printlnInt(i32)
declare void @use(ptr)
declare void @exit(i32) noreturn
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define internal void @bump() {
  %old = load i32, ptr @g
  %new = add i32 %old, 1
  store i32 %new, ptr @g
  ret void
}
"""


def loop(body, result="%next", test="slt i32 %i1, %x"):
    return f"""br label %loop; loop:; %i = phi i32 [ 0, %entry ], [ %i1, %loop ];
        %sum = phi i32 [ 0, %entry ], [ %next, %loop ]; {body}; %i1 = add i32 %i, 1;
        %more = icmp {test}; br i1 %more, label %loop, label %end; end:; ret i32 {result}"""


def prove(body, seconds=6, stage="edit"):
    """`«a¦b»` is `a` before the edit and `b` after it."""

    def side(which):
        first, *edits = body.split("«")
        parts = (edit.split("»") for edit in edits)
        text = first + "".join(choice.split("¦")[which] + rest for choice, rest in parts)
        header = "define i32 @f(i32 %x, i32 %y, ptr %p, ptr %q) {\nentry:\n"
        return parse_ir(PREAMBLE + header + text.replace(";", "\n") + "\n}").functions["f"]

    functions = side(0), side(1)
    return prove_functions(lambda: functions, "f", stage, limits=ProofLimits(seconds=seconds))


PRINT = "call void @printlnInt"
TENTH = """%w = zext i32 %x to i64; %m = mul i64 %w, {}; %s = lshr i64 %m, 35;
    %r = trunc i64 %s to i32"""
RIGHT = {
    "a magic number": f"«%r = udiv i32 %x, 10¦{TENTH.format(3435973837)}»; ret i32 %r",
    "an unused division goes": "«%d = sdiv i32 %x, %y¦»; ret i32 %x",
    "an unused load goes": "«%d = load i32, ptr %p¦»; ret i32 %x",
    "a store is forwarded": "store i32 %x, ptr %p; %r = load i32, ptr %p; ret i32 «%r¦%x»",
    "a store is overwritten": f"""«store i32 1, ptr %p¦»; {PRINT}(i32 1); store i32 2, ptr %p;
        ret i32 0""",
    "a slot is no parameter": """%s = alloca i32; call void @use(ptr %s); store i32 4, ptr %s;
        store i32 5, ptr %p; %r = load i32, ptr %s; ret i32 «%r¦4»""",
    "a call writes only its own": """%s = alloca [2 x i32]; store i32 4, ptr %s; call void @bump();
        %r = load i32, ptr %s; ret i32 «%r¦4»""",
    "a constant is read": """%a = getelementptr i8, ptr @table, i32 2; %b = load i8, ptr %a;
        %r = zext i8 %b to i32; ret i32 «%r¦3»""",
    "a product becomes a sum": loop(
        "«%t = mul i32 %i, 3; %next = add i32 %t, 3¦%next = add i32 %sum, 3»"
    ),
    "a float is halved": """%a = bitcast i32 %x to float;
        %b = «fdiv float %a, 2.0¦fmul float %a, 0.5»;
        %r = bitcast float %b to i32; ret i32 %r""",
    "a float is compared": """%a = bitcast i32 %x to float;
        %c = fcmp «ord float %a, 0.0¦oeq float %a, %a»;
        %r = zext i1 %c to i32; ret i32 %r""",
}
WRONG = {
    "a magic number is one short": f"«%r = udiv i32 %x, 10¦{TENTH.format(3435973836)}»; ret i32 %r",
    "one argument": """%m = mul i32 %x, 48271; %c = icmp eq i32 %m, 5; %r = zext i1 %c to i32;
        ret i32 «0¦%r»""",
    "a division is added": "«¦%d = udiv i32 %x, %y»; ret i32 %x",
    "a load is added": "«¦%d = load i32, ptr %p»; ret i32 %x",
    "a load is widened": "%d = load «i32¦i64», ptr %p; ret i32 %x",
    "a division passes output": """«¦%d = udiv i32 1, %y»; call void @exit(i32 1);
        «%d = udiv i32 1, %y¦»; ret i32 %d""",
    "pointers alias": """store i32 1, ptr %p; store i32 2, ptr %q; %r = load i32, ptr %p;
        ret i32 «%r¦1»""",
    "pointers overlap": """%c = icmp eq ptr %p, %q; br i1 %c, label %same, label %apart; same:;
        ret i32 1;
        apart:; store i32 1, ptr %p; store i32 1, ptr %q; %r = load i32, ptr %p; ret i32 «%r¦1»""",
    "a parameter is a global": """store i32 1, ptr @g; store i32 2, ptr %p; %r = load i32, ptr @g;
        ret i32 «%r¦1»""",
    "a call writes a global": """store i32 1, ptr @g; call void @bump(); %r = load i32, ptr @g;
        ret i32 «%r¦1»""",
    "a call writes a slot": """%s = alloca i32; store i32 4, ptr %s; call void @use(ptr %s);
        %r = load i32, ptr %s; ret i32 «%r¦4»""",
    "a call reads a slot": """%s = alloca i32; store i32 «4¦5», ptr %s; call void @use(ptr %s);
        ret i32 0""",
    "a slot is reached through memory": """%s = alloca i32; store i32 1, ptr %s;
        store ptr %s, ptr %p;
        %t = load ptr, ptr %q; store i32 2, ptr %t; %r = load i32, ptr %s; ret i32 «%r¦1»""",
    "a last store goes": "«store i32 %x, ptr %p¦»; ret i32 0",
    "a slot is not cleared": """%s = alloca [2 x i32];
        «call void @llvm.memset.p0.i64(ptr %s, i8 0, i64 8, i1 false)¦»; %r = load i32, ptr %s;
        ret i32 %r""",
    "a copy is short": """call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 «40¦39», i1 false);
        ret i32 0""",
    "an index is not signed": """%i = «sext¦zext» i32 %x to i64;
        %a = getelementptr i128, ptr %p, i64 %i;
        %r = load i32, ptr %a; ret i32 %r""",
    "output is repeated": f"{PRINT}(i32 %x); «¦{PRINT}(i32 %x)»; ret i32 0",
    "output is swapped": f"{PRINT}(i32 «%x¦%y»); {PRINT}(i32 «%y¦%x»); ret i32 0",
    "input is read once": """%a = call i32 @getInt(); %b = «call i32 @getInt()¦add i32 %a, 0»;
        ret i32 %b""",
    "output before what is undefined": f"{PRINT}(i32 «1¦2»); %d = udiv i32 1, %y; ret i32 0",
    "a negative zero": """%a = bitcast i32 %x to float; %b = fadd float %a, 0.0;
        %c = fcmp ord float %a, %a;
        %r = bitcast float «%b¦%a» to i32; %s = select i1 %c, i32 %r, i32 0; ret i32 %s""",
    "a lane": """%v = bitcast i32 %x to <4 x i8>; %w = add <4 x i8> %v, splat (i8 1);
        %r = «bitcast <4 x i8> %w to i32¦add i32 %x, 16843009»; ret i32 %r""",
    "a late trip": loop("%t = «add i32 %i, 0¦and i32 %i, 1023»; %next = add i32 %sum, %t"),
    "one trip more": loop("%next = add i32 %sum, 2", test="«slt¦sle» i32 %i1, %x"),
    "a load leaves a loop that stores": "%early = load i32, ptr %p;"
    + loop("%v = load i32, ptr %p; %next = add i32 %sum, «%v¦%early»; store i32 %i, ptr %q"),
    "a store leaves a loop": loop(
        "%next = add i32 %sum, 1; %a = getelementptr i32, ptr %p, i32 %i; «store i32 7, ptr %a¦»"
    ),
}
# These differ, but no finite run on the interpreter shows it.
UNSOUND = {
    "an endless loop goes": "«"
    + loop("%next = add i32 %sum, 0", "0", "ne i32 %x, 7")
    + "¦ret i32 0»",
    "a loop never ends": loop("%next = add i32 %sum, 0", "0", "«slt i32 %i1, 3¦eq i32 0, 0»"),
    "a shift by the width is zero": "%a = or i32 %y, 32; %s = shl i32 %x, %a; ret i32 «0¦%s»",
    "a division overflows": "%r = «sub i32 0, %x¦sdiv i32 %x, -1»; ret i32 %r",
    "a volatile load goes": "«%v = load volatile i32, ptr %p¦»; ret i32 0",
    "a slot's address is even": """%s = alloca i8; %a = ptrtoint ptr %s to i32;
        %r = and i32 %a, 1; ret i32 «%r¦0»""",
    "a slot starts as zero": """%s = alloca i32; «store i32 0, ptr %s¦»; %r = load i32, ptr %s;
        ret i32 %r""",
}


@pytest.mark.parametrize("name", RIGHT)
def test_a_right_edit_is_proved(name):
    proof = prove(RIGHT[name], stage="")
    assert proof.verdict == "proved", proof.detail


@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_edit_differs(name):
    proof = prove(WRONG[name])
    assert proof.verdict == "differs", proof.detail


@pytest.mark.parametrize("name", UNSOUND)
def test_what_no_run_shows_is_still_not_proved(name):
    proof = prove(UNSOUND[name], seconds=0.7)
    assert proof.verdict in ("bounded", "unknown")
    assert not proof.detail.startswith(("the prover failed", "time")), proof.detail


def test_assumptions_are_listed_and_must_be_satisfiable():
    proof = prove("%r = udiv i32 %x, %y; %s = «add i32 %r, %r¦shl i32 %r, 1»; ret i32 %s")
    assert (proof.verdict, len(proof.assumptions)) == ("proved", 1)
    assert "division" in proof.assumptions[0]
    never = prove("%z = sub i32 %y, %y; %r = udiv i32 %x, %z; ret i32 «%r¦1»", seconds=1)
    assert (never.verdict, "defined" in never.detail) == ("unknown", True)


def test_an_unmodelled_construct_is_named():
    proof = prove("%s = alloca i8, i32 %x; ret i32 «0¦0»", seconds=1)
    assert (proof.verdict, "`alloca` of variable size" in proof.detail) == ("unknown", True)


def test_a_counterexample_shows_the_memory_of_aliasing_pointers():
    example = prove(
        "%a = load i32, ptr %q; store i32 7, ptr %p; %b = load i32, ptr %q; ret i32 «%b¦%a»"
    ).counterexample
    p, q = (argument.value for argument in example.arguments[2:])
    assert p.partition("+")[0] == q.partition("+")[0] == "&object1"
    assert example.memory[0].name == "object1"
    assert example.before.result != example.after.result
