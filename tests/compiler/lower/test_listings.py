"""The listings with which the stages of compiler/lower, and their hard parts, open."""

from importlib import import_module

import pytest

import compiler
from compiler.support.options import Options
from tests.compiler.listings import check_header
from tests.support import ROOT


def function(header, *body, after=""):
    return "\n".join([f"define {header} {{", "entry:", *body, "}", after, ""])


def binary(op, type_):
    header = f"{type_} @f({type_} %a, {type_} %b)"
    return function(header, f"%r = {op} {type_} %a, %b", f"ret {type_} %r")


def allocating(header, *body):
    return function(header, *body, after="declare ptr @rx.alloc(ptr, i64)")


ALLOCATE = "call ptr @rx.alloc(ptr %type, i64 8)"
VECTOR_SUM = binary("add", "<8 x i8>")

# For each stage: the modules that show it, and the programs that their listings come from.
EXAMPLES = {
    "swar-find": {"swar.find": VECTOR_SUM},
    "swar-rewrite": {
        "swar.rewrite": VECTOR_SUM,
        "swar.float_vectors": binary("fadd", "<2 x float>"),
    },
    "swar-legalize": {
        "swar.retype": VECTOR_SUM,
        "swar.storage": "@v = global <4 x i4> <i4 1, i4 2, i4 3, i4 4>\n"
        + function("void @f()", "ret void"),
    },
    "legalize": {
        "legalize": binary("add", "i128"),
        "legalize.division": binary("udiv", "i128"),
        "legalize.float_remainder": binary("frem", "double"),
        "legalize.floats": function(
            "i24 @f(double %x)", "%r = fptosi double %x to i24", "ret i24 %r"
        ),
        "legalize.multiplication": binary("mul", "i512"),
        "legalize.integers": function(
            "i3 @f(i3 %a, i3 %b)", "%s = add i3 %a, %b", "%r = lshr i3 %s, 1", "ret i3 %r"
        ),
        "legalize.splitter": function(
            "i64 @f(ptr %p)",
            "%pair = load { i64, i64 }, ptr %p",
            "%y = extractvalue { i64, i64 } %pair, 1",
            "ret i64 %y",
        ),
        "legalize.breakdown": function("void @f({ i64, i64 } %two, [3 x i64] %three)", "ret void"),
        "legalize.intrinsics": function(
            "i64 @f(i64 %a, i64 %b)",
            "%r = call i64 @llvm.smax.i64(i64 %a, i64 %b)",
            "ret i64 %r",
            after="declare i64 @llvm.smax.i64(i64, i64)",
        ),
        "legalize.formats": function(
            "void @f(i64 %n)",
            "call i32 (ptr, ...) @printf(ptr @format, i64 %n)",
            "ret void",
            after='@format = constant [5 x i8] c"%ld\\0A\\00"\ndeclare i32 @printf(ptr, ...)',
        ),
    },
    "gc-safepoints": {
        "gc.safepoints": allocating("ptr @f(ptr %type)", f"%new = {ALLOCATE}", "ret ptr %new"),
        "gc.polls": allocating(
            "void @f(ptr %type)", "br label %loop", "loop:", f"%new = {ALLOCATE}", "br label %loop"
        ),
        "gc.root_storage": allocating(
            "void @f(ptr %type, i64 %n)",
            "%array = alloca ptr, i64 %n",
            f"%new = {ALLOCATE}",
            "store ptr %new, ptr %array",
            "ret void",
        ),
        "gc.root_arrays": allocating(
            "void @f(ptr %type)",
            *(f"%p{i} = {ALLOCATE}" for i in range(101)),
            f"%last = {ALLOCATE}",
            *(f"store i64 1, ptr %p{i}" for i in range(101)),
            "ret void",
        ),
    },
}
# x86-64 keeps wide integers whole, so these listings show one step alone.
ON_X86 = ("legalize.division", "legalize.multiplication", "legalize.float_remainder")


def trace_of(source, target="riscv64"):
    return compiler.compile(source, Options(passes=(), target=target)).check().trace


@pytest.mark.parametrize(
    ("stage", "name"), [(stage, name) for stage in EXAMPLES for name in EXAMPLES[stage]]
)
def test_the_listing_is_what_the_stage_does(stage, name):
    trace = trace_of(EXAMPLES[stage][name], "x86_64" if name in ON_X86 else "riscv64")
    keys = [each.key for each in trace.manifest.stages]
    before, after = trace.text(keys[keys.index(stage) - 1]), trace.text(stage)
    if stage == "swar-find":  # it changes no instruction
        after = "\n".join(remark.message for remark in trace.remarks(stage))
    check_header(import_module(f"compiler.lower.{name}"), before, after)


def test_every_stage_has_a_listing():
    stages = trace_of(function("void @f()", "ret void")).manifest.stages
    keys = {stage.key for stage in stages if stage.phase in ("swar", "gc")}
    assert keys - {"gc-stackmaps"} == set(EXAMPLES)  # that one is the back end's


def test_every_listing_is_checked():
    folder = ROOT / "compiler/lower"
    with_listing = {
        ".".join(path.relative_to(folder).with_suffix("").parts).removesuffix(".__init__")
        for path in folder.rglob("*.py")
        if "\nBefore:\n" in path.read_text("utf-8")
    }
    assert with_listing == {name for examples in EXAMPLES.values() for name in examples}
