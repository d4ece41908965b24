"""Every way in which a run can end is an outcome with a plain message, and keeps its output."""

import msgspec
import pytest

from compiler.execute.result import RunResult
from tests.compiler.execute.support import ENGINES, WITH_INTERP, after_printing, run

each_engine = pytest.mark.parametrize(("target", "engine"), ENGINES)
with_interp = pytest.mark.parametrize(("target", "engine"), WITH_INTERP)

ACCIDENTS = {
    "wild": (
        "store volatile i32 1, ptr inttoptr (i64 305419896 to ptr)\nret i32 0",
        "a wild pointer (address 0x12345678 is not mapped)",
        8,
    ),
    "null": (
        "%p = inttoptr i32 %zero to ptr\n%v = load volatile i32, ptr %p\nret i32 %v",
        "a null pointer",
        9,
    ),
    "constant": ("store volatile i8 1, ptr @text\nret i32 0", "a write to a constant", 8),
    "jump": ("%p = inttoptr i32 %zero to ptr\ncall void %p()\nret i32 1", "invalid jump", 9),
    "trap": ("call void @llvm.trap()\nunreachable", "trap in `main`", 8),
}


@each_engine
@pytest.mark.parametrize("name", ACCIDENTS)
def test_an_accident_is_a_fault_with_its_line(name, target, engine):
    body, words, line = ACCIDENTS[name]
    result = run(after_printing(body), target, engine, opt=0)
    assert (result.outcome, result.exit_code, result.stdout) == ("fault", 101, "7\n")
    assert words in result.message
    assert result.line == line


@pytest.mark.parametrize(("target", "engine"), ENGINES[1:])
def test_x86_traps_on_division_by_zero(target, engine):
    result = run(after_printing("%q = sdiv i32 5, %zero\nret i32 %q"), target, engine)
    assert (result.outcome, result.stdout, result.line) == ("fault", "7\n", 8)
    assert result.message.startswith("division trap in `main` at line 8")


@with_interp
def test_a_checked_fault_differs_from_exit_101(target, engine):
    source = "fn main() {\n printlnInt(1);\n let n: i32 = getInt();\n exit(101 / n);\n}"
    fault, exited = (run(source, target, engine, stdin) for stdin in (b"0", b"1"))
    assert (fault.outcome, fault.exit_code, fault.stdout, fault.line) == ("fault", 101, "1\n", 4)
    assert "division by zero" in fault.message
    assert (exited.outcome, exited.exit_code, exited.message) == ("exit", 101, "")


@with_interp
def test_an_endless_loop_meets_the_time_limit(target, engine):
    source = after_printing(
        "br label %loop\nloop:\nstore volatile i32 1, ptr @cell\nbr label %loop"
    )
    result = run(source, target, engine, limits={"run_seconds": 1.5})
    assert (result.outcome, result.stdout) == ("limit", "7\n")
    assert "time limit of 1.5 s" in result.message
    assert result.line in (10, 11)


DEEP = """fn down(n: i32) -> i32 {
    let mut frame: [i32; 250] = [0; 250];
    if n > 0 { frame[(n % 250) as usize] = down(n - 1); }
    frame[(n % 250) as usize] + frame[7] * 0 + 1
}
fn main() { printlnInt(7); printlnInt(down(getInt())); }"""


@each_engine
def test_the_stack_limit(target, engine):
    """A frame takes a little over 1,000 bytes."""
    limits = {"stack_bytes": 1 << 20}
    below, above = (run(DEEP, target, engine, n, limits, opt=0) for n in (b"900", b"1049"))
    assert (below.outcome, below.stdout) == ("exit", "7\n901\n")
    assert (above.outcome, above.stdout) == ("fault", "7\n")
    assert "stack overflow" in above.message
    assert "1 MiB" in above.message


@with_interp
@pytest.mark.parametrize("size", [90_000_000, 3 << 30, 1 << 46])
def test_one_frame_larger_than_the_stack(size, target, engine):
    body = f"%big = alloca [{size} x i8]\nstore volatile i8 1, ptr %big\nret i32 0"
    assert "stack overflow" in run(after_printing(body), target, engine, opt=0).message


@with_interp
def test_a_stack_too_small_for_anything(target, engine):
    result = run(DEEP, target, engine, b"1", {"stack_bytes": 1}, opt=0)
    assert "stack overflow" in result.message


@with_interp
def test_the_output_limit(target, engine):
    source = "fn main() { let mut n: i32 = getInt(); while n != 0 { printInt(1); n -= 1; } }"
    limits = {"output_bytes": 5000}
    exact, over, endless = (
        run(source, target, engine, n, limits) for n in (b"5000", b"5001", b"-1")
    )
    assert (exact.outcome, exact.stdout) == ("exit", "1" * 5000)
    for result in (over, endless):
        assert (result.outcome, result.exit_code, result.stdout) == ("limit", 101, "1" * 5000)
        assert "output limit of 5,000 bytes" in result.message


@with_interp
def test_globals_count_against_the_heap_limit(target, engine):
    def with_globals(size):
        source = f"""@a = global [{size} x i8] zeroinitializer
        define i32 @main() {{
          store volatile i8 1, ptr getelementptr (i8, ptr @a, i64 {size - 1})
          ret i32 0
        }}"""
        return run(source, target, engine, limits={"heap_bytes": 1 << 20})

    assert with_globals(1 << 20).outcome == "exit"
    refused = with_globals((1 << 20) + 1)
    assert refused.outcome == "limit"
    assert "limit of 1 MiB for heap and globals" in refused.message


@with_interp
def test_bytes_that_are_not_text_survive_json(target, engine):
    source = """declare i32 @putchar(i32)
    define i32 @main() {
      call i32 @putchar(i32 255)
      ret i32 259
    }"""
    stored = msgspec.json.encode(run(source, target, engine))
    result = msgspec.json.decode(stored, type=RunResult)
    assert (result.stdout, result.stdout_bytes, result.exit_code) == ("\ufffd", b"\xff", 3)
