import pytest

from compiler import CannotRunError, Limits, Options, RunOptions, compile
from compiler.execute.interpreter import interpret
from compiler.frontend.llvm_ir import parse_ir
from tests.compiler.frontend.llvm_ir.checks import in_main

FUNCTIONS = """
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @printlnInt(i32)
define i32 @same(i32 %x) { ret i32 %x }
"""


def run(body, **limits):
    text = in_main(body) + FUNCTIONS
    return interpret(parse_ir(text), b"", Limits(**limits))


@pytest.mark.parametrize(
    ("body", "line", "words"),
    [
        (
            "%a = alloca [4 x i32]\n%p = getelementptr i32, ptr %a, i32 4\nstore i32 1, ptr %p",
            4,
            "out-of-bounds write of 4 bytes at offset 16",
        ),
        (
            "%a = alloca [4 x i32]\n%b = alloca [400 x i32]\n"
            "%p = getelementptr i32, ptr %a, i32 100\n%v = load i32, ptr %p",
            5,
            "out-of-bounds read",
        ),
        (
            "%a = alloca [4 x i32]\n%p = getelementptr i32, ptr %a, i32 -1\n%v = load i32, ptr %p",
            4,
            "at offset -4",
        ),
        ("%v = load i32, ptr null", 2, "null pointer"),
        (
            "%p = call ptr @malloc(i64 4)\ncall void @free(ptr %p)\nstore i32 1, ptr %p",
            4,
            "dangling",
        ),
        (
            "%p = call ptr @malloc(i64 4)\ncall void @free(ptr %p)\ncall void @free(ptr %p)",
            4,
            "freed already",
        ),
        ("%v = sdiv i32 1, 0", 2, "division by zero"),
        ("call void null()", 2, "no function's address"),
        ("call void @printlnInt()", 2, "cannot be called as `void ()`"),
        ("call void @printlnInt({ i32 } undef)", 2, "cannot be called as"),
        ("%pair = call { i32, i32 } @malloc(i64 1)", 2, "cannot be called as"),
        ("%v = call <2 x i8> @same(i32 1)", 2, "cannot be called as"),
        ("%v = call i32 @same(i64 -1)", 2, "cannot be called as `i32 (i64)`"),
        ("%v = call i32 @rx.printf.int(i64 1, i32 102, i32 0, i32 0, i32 0)", 2, "`%f`"),
    ],
)
def test_undefined_behaviour_is_a_fault_at_its_line(body, line, words):
    result = run(f"{body}\nret i32 0")
    assert (result.outcome, result.exit_code, result.line) == ("fault", 101, line)
    assert words in result.message


@pytest.mark.parametrize("slot", ["i32", "[2 x i32]"])
def test_unwritten_memory_is_reported_and_reads_as_zero(slot):
    result = run(f"%a = alloca {slot}\n%v = load i32, ptr %a\nret i32 %v")
    assert (result.exit_code, result.notices) == (
        0,
        ["line 3: a read of memory that was never written"],
    )


def test_a_call_may_be_as_lax_as_old_c():
    result = run("call void @printlnInt(i64 -1)\n%v = call i32 @same(i8 5, ptr null)\nret i32 %v")
    assert (result.stdout, result.exit_code) == ("-1\n", 5)


@pytest.mark.parametrize("engine", ["interp", "sim"])
def test_main_gets_the_programs_name(engine):
    text = """define i32 @main(i32 %argc, ptr %argv) {
      %name = load ptr, ptr %argv
      call i32 @puts(ptr %name)
      ret i32 %argc
    }"""
    result = compile(text).run(b"", RunOptions(engine=engine))
    assert (result.stdout, result.exit_code) == ("program\n", 1)


def test_a_lower_heap_limit_leaves_the_globals_out():
    body = "store ptr @g, ptr @g\n%p = call ptr @malloc(i64 {})\nstore i8 1, ptr %p\nret i32 0"

    def outcome(size):
        module = parse_ir("@g = global [9999 x ptr] zeroinitializer\n" + in_main(body.format(size)))
        return interpret(module, options=RunOptions(heap_limit=1000)).outcome

    assert (outcome(800), outcome(1001)) == ("exit", "fault")


def test_phis_act_at_once():
    body = """br label %loop
    loop:
      %a = phi i32 [ 1, %0 ], [ %b, %loop ]
      %b = phi i32 [ 2, %0 ], [ %a, %loop ]
      call void @printlnInt(i32 %a)
      %again = icmp eq i32 %a, 1
      br i1 %again, label %loop, label %done
    done:
      ret i32 %b"""
    result = run(body)
    assert (result.stdout, result.exit_code) == ("1\n2\n", 1)


def test_limits_are_outcomes():
    forever = "br label %l\nl:\n{}br label %l"
    assert "time limit" in run(forever.format(""), run_seconds=0.05).message
    chatty = run(forever.format("call void @printlnInt(i32 7)\n"), output_bytes=10)
    assert (chatty.outcome, chatty.stdout) == ("limit", "7\n" * 5)
    assert "stack overflow" in run("%r = call i32 @main()\nret i32 %r", stack_bytes=1 << 20).message


def test_missing_symbols_are_named_before_the_run():
    with pytest.raises(CannotRunError, match="`tmpfile`"):
        run("call void @tmpfile()\nret i32 0")


@pytest.mark.parametrize(("triple", "size"), [("riscv32", 16), ("i386-linux", 12)])
def test_32_bit_modules_run_under_their_own_layout(triple, size):
    text = f"""target triple = "{triple}"
    define i32 @main() {{
      %end = getelementptr {{ ptr, i64 }}, ptr null, i32 1
      %size = ptrtoint ptr %end to i32
      %two = alloca [2 x ptr]
      %second = getelementptr i8, ptr %two, i32 4
      store ptr %two, ptr %second
      ret i32 %size
    }}"""
    compilation = compile(text, Options(verify=True))
    assert compilation.trace.manifest.stages[-1].key == "asm"
    assert compilation.run(b"", RunOptions(engine="interp")).exit_code == size
    assert compilation.run().exit_code == size
