"""Calls that choose among constant formats. tests/compiler/runtime has what each format prints."""

import pytest

import compiler
from compiler.support.options import Options

HEAD = """@a = constant [5 x i8] c"a%d \\00"
@b = constant [7 x i8] c"..b%x \\00"
@c = constant [3 x i8] c"c \\00"
@table = constant [3 x ptr] [ptr @a, ptr @c, ptr getelementptr (i8, ptr @b, i64 2)]
@changing = global ptr @a
declare i32 @printf(ptr, ...)
"""


def looping(choice):
    """Prints 10, 11 and 12 in the formats that `choice` gives, and exits with the bytes written."""
    return f"""{HEAD}
define i32 @main() {{
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %before = phi i32 [ 0, %entry ], [ %total, %loop ]
  %previous = phi ptr [ null, %entry ], [ %format, %loop ]
  %first = icmp eq i32 %i, 0
  %b = getelementptr i8, ptr @b, i64 2
  %entry.at = getelementptr [3 x ptr], ptr @table, i32 0, i32 %i
  %format = {choice}
  %number = add i32 %i, 10
  %written = call i32 (ptr, ...) @printf(ptr %format, i32 %number)
  %total = add i32 %before, %written
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}}"""


@pytest.mark.parametrize(
    ("choice", "output"),
    [
        ("select i1 %first, ptr @a, ptr %b", "a10 bb bc "),
        ("select i1 %first, ptr %b, ptr %previous", "ba bb bc "),
        ("load ptr, ptr %entry.at", "a10 c bc "),
    ],
)
def test_a_choice_among_constant_formats_runs(choice, output):
    result = compiler.compile(looping(choice), Options(opt=0, verify=True)).check().run()
    assert (result.stdout, result.exit_code) == (output, len(output))


@pytest.mark.parametrize(
    "choice",
    [
        "load ptr, ptr @changing",
        "select i1 %first, ptr @a, ptr @changing",
        "getelementptr i8, ptr @b, i32 %i",
    ],
)
def test_a_format_that_may_be_anything_is_left_to_the_c_library(choice):
    compilation = compiler.compile(looping(choice), Options(opt=0, verify=True)).check()
    assert not compilation.diagnostics
    assert "@printf(" in compilation.trace.listing("legalize", "main").text()
