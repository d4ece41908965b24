"""Run mentions a deleted loop only if the author wrote it."""

import pytest

from compiler import compile
from compiler.tools.deleted_loops import deleted_loop_notices


def notices(source):
    trace = compile(source).check().trace
    assert any("deleted the whole loop" in r.message for r in trace.remarks("loop-delete"))
    return deleted_loop_notices(trace)


@pytest.mark.parametrize(
    "source",
    [
        "fn main() { let a = [4, 5, 6]; let b = a; println_i32((a == b) as i32); }",
        """fn main() {
            while getInt() > 0 { let a = [4, 5, 6]; let b = a; printInt((a == b) as i32); }
        }""",
        "fn down(n: u32) { if n != 0 { down(n - 1) } } fn main() { down(getInt() as u32); }",
        """define void @down(i32 %n) {
        entry:
          %zero = icmp eq i32 %n, 0
          br i1 %zero, label %end, label %more
        more:
          %less = add i32 %n, -1
          call void @down(i32 %less)
          ret void
        end:
          ret void
        }""",
    ],
)
def test_the_compilers_own_loops_go_unmentioned(source):
    assert notices(source) == []


@pytest.mark.parametrize(
    "loop",
    [
        "while i < n { i += 1; }",
        "loop { if i >= n { break; } i += 1; }",
        "while i < n { if i % 3 == 0 { s += i; } i += 1; }",
        "while i < 1000 { i += 1; } printlnInt(i);",
    ],
)
def test_a_written_loop_is_named_by_its_line(loop):
    (notice,) = notices(f"fn main() {{ let n = getInt(); let mut i = 0; let mut s = 0;\n{loop} }}")
    assert notice.startswith("The whole loop at line 2 in `main` was deleted by `loop-delete`")
