"""The passes that look at the whole module, and those that copy loops."""

from pathlib import Path

import pytest

from compiler import compile
from compiler.frontend.llvm_ir.restore import restore_module
from compiler.ir.ops import Op
from compiler.ir.types import VectorType
from compiler.tools.prove import prove_functions
from compiler.tools.prove.verdicts import ProofLimits
from tests.compiler.tools.prove.test_facts import proofs
from tests.compiler.tools.prove.test_namesakes import prove

CASES = Path(__file__).parents[2] / "passes" / "cases"


@pytest.mark.parametrize(
    ("case", "stated"),
    [
        ("memory/global_opt", "Nothing in the program reads @calls"),
        ("memory/owned_args", "No caller reads what is left in the object of %cells"),
        ("calls/ipsccp", "Every call of @pick returns 8"),
        ("calls/devirtualize", ""),
        ("memory/mem_forward_by_type", "No load that is marked `!holds`"),
        ("scalar/implied", ""),
        ("scalar/switch_table", ""),
        ("loops/peel", ""),
        ("loops/unswitch", ""),
        ("loops/runtime_unroll", ""),
    ],
)
def test_a_pass_is_proved_on_its_own_case(case, stated):
    lines = (CASES / f"{case}.ll").read_text("utf-8").split("; becomes:")[0].splitlines()
    passes = lines[0].removeprefix("; passes:").replace(",", " ").split()
    found = proofs("\n".join(line.partition(";")[0] for line in lines), *passes).values()
    assert {proof.verdict for proof in found} == {"proved"}, [proof.detail for proof in found]
    assert stated in " ".join(each for proof in found for each in proof.assumptions)


SET = "define void @set(i32 %x) {; store i32 %x, ptr @g; ret void; };"
GET = "define i32 @get() {; %r = load i32, ptr @g; ret i32 %r; };"
VARIABLE = "@g = internal global i32 1;"
WRONG = {
    "a written variable is made constant": "@g = internal «global¦constant» i32 1;"
    + SET.replace("@set", "@f"),
    "a store that is read is deleted": VARIABLE
    + GET
    + "define void @f(i32 %x) {; «store i32 %x, ptr @g¦»; ret void; }",
    "a counter is made local": VARIABLE
    + """define i32 @f() {; «¦%g = alloca i32; store i32 1, ptr %g»; %r = load i32, ptr «@g¦%g»;
    %n = add i32 %r, 1; store i32 %n, ptr «@g¦%g»; ret i32 %r; }""",
}


@pytest.mark.parametrize("name", WRONG)
def test_what_global_opt_relies_on_is_checked(name):
    assert prove(WRONG[name], "f", "global-opt", seconds=5).verdict == "differs"


ALLOCATES = """declare ptr @malloc(i64); declare void @free(ptr); declare void @other(ptr);
    define i32 @f(ptr %p) {; %m = call ptr @malloc(i64 4); store i32 1, ptr %m; store i32 2, ptr %p;
    call void @other(ptr ARGUMENT); %r = «load i32, ptr %m¦add i32 1, 0»; call void @free(ptr %m);
    ret i32 %r; }"""


def test_a_new_object_is_out_of_reach_until_it_escapes():
    assert prove(ALLOCATES.replace("ARGUMENT", "%p"), "f", "mem-forward").verdict == "proved"
    assert prove(ALLOCATES.replace("ARGUMENT", "%m"), "f", "mem-forward").verdict == "differs"


def test_a_sine_need_be_computed_only_once():
    text = """declare double @sin(double); define double @f(double %x) {;
        %a = call double @sin(double %x); «%b = call double @sin(double %x)¦»;
        %r = fsub double %a, «%b¦%a»; ret double %r; }"""
    assert prove(text, "f", "mem-forward").verdict == "proved"


def test_a_slip_that_only_the_vector_loop_makes_is_found():
    source = (
        "void f(char *a, char *b, int n) { for (int i = 0; i < n; i++) a[i] ^= b[i]; }"
        "int main(void) {}"
    )
    trace = compile(source, language="c", stop_after="legalize").trace
    keys = [stage.key for stage in trace.manifest.stages]
    both = [
        restore_module(trace, key).functions["f"]
        for key in (keys[keys.index("vectorize") - 1], "vectorize")
    ]

    def verdict(seconds):
        limits = ProofLimits(seconds=seconds)
        return prove_functions(both.copy, "f", "vectorize", limits=limits).verdict

    assert verdict(1) in ("bounded", "unknown")
    vectors = (i for i in both[1].instrs() if isinstance(i.type, VectorType))
    next(instr for instr in vectors if instr.op is Op.XOR).op = Op.OR
    assert verdict(5) == "differs"
