import random

import pytest

import compiler
from compiler.support.options import Options
from tests.compiler.runtime.support import build, clang_ir, observed, run_command, with_libc
from tests.support import needs

NUMBERS = ["0", "1", "-1", "8", "42", "-300", "70000", "2147483647", "-2147483648"]
WIDE_NUMBERS = [*NUMBERS, "9223372036854775807", "-9223372036854775807-1", "1234567890123"]


def random_printf(rng):
    letter = rng.choice("ddiuxXocs")
    flags = "".join(
        rng.sample("-+ #0", rng.randrange(4)) if letter not in "cs" else "-"[: rng.randrange(2)]
    )
    width = rng.choice(["", "", "1", "6", "25", "*"])
    precision = "" if letter == "c" else rng.choice(["", "", ".", ".0", ".3", ".12", ".*"])
    length = "" if letter in "cs" else rng.choice(["", "", "hh", "h", "l", "ll", "z"])
    arguments = [str(rng.randint(-9, 9)) for part in (width, precision) if "*" in part]
    if letter in "cs":
        arguments.append(
            rng.choice(["'a'", "0", "200"] if letter == "c" else ['""', '"some text"'])
        )
    elif length in ("l", "ll", "z"):
        arguments.append(f"(long)({rng.choice(WIDE_NUMBERS)})")
    else:
        arguments.append(f"(int){rng.choice(NUMBERS)}")
    return f'printf("<%{flags}{width}{precision}{length}{letter}>", {", ".join(arguments)})'


@needs("clang", "gcc")
def test_printf_agrees_with_libc(tmp_path):
    rng = random.Random(1)
    calls = [random_printf(rng) for _ in range(300)]
    calls += [
        'printf("")',
        'printf("100%% of %s, %c%c and %%d", "these", 111, 107)',
        'printf("%p %10p %-8p|", (void *)0xbeef, (void *)0, (void *)0)',
        'printf("%s %.3s|", (char *)0, (char *)0)',
        'printf("%#o %#.0o %#x %.0d|%#5.3o", 0, 0, 0, 0, 8)',
        'printf("skip this: %d" + 6, 5)',
    ]
    body = "".join(f'printf(" %d\\n", {call});\n' for call in calls)
    source = f"#include <stdio.h>\nint main(void) {{ {body} }}"
    _, expected, _ = with_libc(source, tmp_path)()
    _, printed, _ = observed(build(clang_ir(source), opt=0).run())
    lines = zip(calls, printed.split(b"\n"), expected.split(b"\n"), strict=False)
    assert [line for line in lines if line[1] != line[2]] == []
    assert printed == expected


SCANS = [
    ("%d%d", "&i, &j"),
    ("%i ,%i", "&i, &j"),
    ("%2d%3x%n", "&i, &j, &n"),
    ("%hhd %hd %lld", "&byte, &half, &wide"),
    ("%o %lu", "&i, &wide"),
    ("%*d %s%n", "text, &n"),
    ("%3s%c", "text, &byte"),
    (" %c%4c", "&byte, text"),
    ("%[0-9a-f] %d", "text, &i"),
    ("%[^\\n]%*c%d", "text, &i"),
    ("%[]x-]", "text"),
    ("x%d%%%d", "&i, &j"),
]
INPUTS = [
    b"",
    b"  \n",
    b"12 34 56",
    b"-17,+0x1F rest",
    b"017 ,-010",
    b"300 70000 -99999999999",
    b"12abcdef 7\n8",
    b"x5 %6",
    b"]x-y",
    b"- 4",
    b"7",
]


@needs("clang", "gcc", "qemu-riscv64")
def test_scanf_agrees_with_libc(tmp_path):
    # Each case runs on its own input, which a first line picks it for.
    cases = "".join(
        f'case {k}: result = scanf("{format_}", {targets}); break;\n'
        for k, (format_, targets) in enumerate(SCANS)
    )
    source = f"""#include <stdio.h>
    int main(void) {{
        int i = -1, j = -1, n = -1, result = 0;
        signed char byte = 1; short half = 1; long long wide = 1; char text[40] = "........";
        switch (getchar() - 'a') {{ {cases} }}
        printf("%d: %d %d %d %d %d %lld %s then %d", result, i, j, n, byte, half, wide, text,
               getchar());
    }}"""
    reference, ours = with_libc(source, tmp_path), tmp_path / "ours"
    ours.write_bytes(build(clang_ir(source)).executable().elf)
    ours.chmod(0o700)
    for k, scan in enumerate(SCANS):
        for text in INPUTS:
            stdin = bytes([ord("a") + k]) + text
            assert run_command(["qemu-riscv64", ours], stdin) == reference(stdin), (scan, text)


def calling(function, format_, arguments=""):
    return f"""
    @format = constant [{len(format_) + 1} x i8] c"{format_}\\00"
    declare i32 @{function}(ptr, ...)
    define i32 @main(i32 %argc, ptr %argv) {{
      %count = call i32 (ptr, ...) @{function}({arguments or "ptr @format"})
      ret i32 %count
    }}"""


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (calling("printf", "a %d"), "no argument is left for `%d`"),
        (calling("printf", "%s", "ptr @format, i32 1"), "`%s` needs a pointer, not i32 1"),
        (calling("printf", "%99999999999d", "ptr @format, i32 1"), "too large"),
        (calling("scanf", "%d", "ptr @format, i32 %argc"), "`%d` needs a pointer"),
        (calling("scanf", "%[abc", "ptr @format, ptr %argv"), "`%[` is not an integer"),
    ],
)
def test_a_format_that_does_not_fit_its_arguments_is_a_warning_on_its_line(text, reason):
    compilation = compiler.compile(text, Options(verify=True)).check()
    (warning,) = [d for d in compilation.diagnostics if d.severity == "warning"]
    assert reason in warning.message
    assert warning.span.line == 5
    assert "@rx." not in compilation.trace.listing("legalize", "main").text()
