from pathlib import Path

import pytest

from compiler.support.options import RunOptions
from tests.compiler.runtime.support import build, clang_ir, observed, with_libc
from tests.support import needs

pytestmark = needs("clang", "gcc")

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.c"))
assert PROGRAMS  # pytest would skip an empty list
STDIN = (bytes(range(256)) + b"line!\r\n") * 150  # more than two buffers


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_agrees_with_the_systems_library(path, tmp_path):
    source = path.read_text()
    expected = with_libc(source, tmp_path)(STDIN)
    # allocation.c asks for 30 MB in all, so it fits only if freed blocks are used again.
    run = RunOptions(heap_limit=2 << 20)
    for target, level in [("riscv64", "-O0"), ("x86_64", "-O1")]:
        assert observed(build(clang_ir(source, level), target=target).run(STDIN, run)) == expected


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("abort();", "the program called abort"),
        ("assert(argc == 5);", "assertion `argc == 5` failed at <stdin>:5"),
        ("free(&argc);", "not a block from malloc"),
        ("char *p = malloc(9000); free(p); free(p);", "not a block from malloc"),
        ("char *p = malloc(9), *q = malloc(9); free(p); free(p);", "not a block from malloc"),
    ],
)
def test_ways_to_stop_are_faults_that_keep_the_output(body, message):
    includes = "".join(f"#include <{name}.h>\n" for name in ("assert", "stdio", "stdlib"))
    source = f'{includes}int main(int argc, char **argv) {{ puts("so far");\n{body} }}'
    result = build(clang_ir(source)).run()
    assert (result.outcome, result.exit_code, result.stdout) == ("fault", 101, "so far\n")
    assert message in result.stderr


def test_rx_io_takes_c_strings():
    source = """
    char *getString(void); void print(char *), println(char *), printInt(int);
    void *builtin_memset(void *, int, int), *builtin_memcpy(void *, void *, int);
    int main(void) {
        char *first = getString(), *second = getString(), *third = getString();
        builtin_memcpy(second, first, 2);
        builtin_memset(second + 2, '-', 3);
        println(first); print(second); printInt(*third);
    }
    """
    result = build(clang_ir(source)).run(b"one\r\n" + b"x" * 40_000)
    assert result.stdout == "one\non---" + "x" * 39_995 + "0"
