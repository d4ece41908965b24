import pytest
from msgspec.structs import replace

import compiler
from compiler.support.options import Options
from tests.against_gcc import csmith, written
from tests.against_gcc.comparing import (
    CONFIGURATIONS,
    Behaviour,
    NoReferenceError,
    Program,
    difference,
    differences,
    with_headers,
)
from tests.support import needs

pytestmark = needs("gcc", "g++")

PATHS = {path.name: path for path in (*written.DRIVERS, *written.PROGRAMS)}
OPTIMISED = [options for options in CONFIGURATIONS if options.opt]


@needs("csmith")
@pytest.mark.parametrize("seed", [0, 4, 9])
def test_random_c(seed):
    assert differences(csmith.generate(seed), csmith.configurations(seed)) == []


@pytest.mark.parametrize(
    ("name", "header"),
    [("stb_perlin.c", "stb/stb_perlin.h"), ("xxhash.c", "xxhash.h"), ("utlist.c", "utlist.h")],
)
def test_a_library_from_debian(name, header):
    if not (written.INSTALLED / header).exists():
        pytest.skip(f"not installed: {header}")
    assert differences(written.load(PATHS[name]), OPTIMISED[:1]) == []


@pytest.mark.parametrize("name", [path.name for path in written.PROGRAMS if path.suffix == ".c"])
def test_c_that_visitors_paste(name):
    assert differences(written.load(PATHS[name]), OPTIMISED) == []


@pytest.mark.parametrize("name", ["gcc_habits.cpp", "chance.cpp"])
def test_cxx_that_visitors_paste(name):
    assert differences(written.load(PATHS[name]), OPTIMISED[:1]) == []


@pytest.mark.parametrize(
    ("cflags", "severity"), [("", "warning"), ("-Werror", "error"), ("-pedantic-errors", "error")]
)
def test_old_c_is_warned_of(cflags, severity):
    compilation = compiler.compile("main() {}", Options(cflags=cflags), language="c", trace=False)
    assert [d.severity for d in compilation.diagnostics if "implicit-int" in d.message] == [
        severity
    ]


def test_each_target_is_compared_with_its_own_char():
    program = Program("int main(void) { return (char)200 < 0; }")
    assert differences(program, OPTIMISED) == []
    unsigned = [replace(options, cflags="-funsigned-char") for options in OPTIMISED]
    (found,) = differences(program, unsigned)
    assert found.startswith("--target x86_64") and found.endswith("wrong status: 0, not 1")


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ('puts("no");', "wrong output"),
        ("*(volatile int *)0 = 1;", "fault"),
        ("volatile long double x = 1; x *= x;", "left our pipeline"),
        ("missing;", "SourceError"),
    ],
)
def test_the_comparison_can_fail(body, found):
    program = Program(f"#include <stdio.h>\nint main(void) {{ {body} }}")
    assert difference(program, Options(), Behaviour(0, "")).startswith(found)


@pytest.mark.parametrize("body", ["for (;;);", "volatile float x = 1e30; return x;"])
def test_a_program_without_a_defined_end_is_not_compared(body):
    with pytest.raises(NoReferenceError):
        differences(Program(f"int main(void) {{ {body} }}"), patience=0.2)


def test_headers_are_pasted_in(tmp_path):
    (tmp_path / "a.h").write_text('#include "a.h"\n #  include "b.h" // why\n#include "stdio.h"')
    (tmp_path / "b.h").write_text("int b;")
    assert with_headers('#include "a.h"', tmp_path) == '#include "a.h"\nint b;\n#include "stdio.h"'
