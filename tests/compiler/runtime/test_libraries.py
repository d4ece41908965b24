"""Programs that need the C or C++ library: against gcc's build, and on every engine alike."""

import subprocess
import time
from functools import cache
from pathlib import Path

import pytest

import compiler
from compiler import CannotRunError, RunOptions
from compiler.toolchain import libraries
from tests.compiler.execute.support import ENGINES, WITH_INTERP, build, run
from tests.compiler.runtime.support import observed, run_command
from tests.support import needs

PROGRAMS = Path(__file__).parent / "library"
INPUT = b"2.5e1 7 rest of it\nsecond\nthird line\nabcde"

each_engine = pytest.mark.parametrize(("target", "engine"), ENGINES)
with_interp = pytest.mark.parametrize(("target", "engine"), WITH_INTERP)


@cache
def built(source, target="riscv64", lane="own"):
    return build(source, target, lane=lane)


def ran(source, target="riscv64", engine="sim", stdin=b"", lane="own", **how):
    result = built(source, target, lane).run(stdin, RunOptions(engine=engine, **how))
    assert result.engine == engine
    return result


def c(body, headers="stdio stdlib string", before=""):
    included = "".join(f"#include <{name}.h>\n" for name in headers.split())
    return f"{included}{before}\nint main(int argc, char **argv) {{\n{body}\n}}\n"


def line_of(source, text):
    return next(n for n, line in enumerate(source.splitlines(), 1) if text in line)


@needs("gcc")
@pytest.mark.parametrize("name", ["stdio.c", "strings.c", "stdlib.c", "corrected.c"])
def test_c_prints_what_gccs_build_does(name, tmp_path):
    subprocess.run(["gcc", "-w", PROGRAMS / name, "-lm", "-o", tmp_path / "a.out"], check=True)
    expected, source = run_command([tmp_path / "a.out"], INPUT), (PROGRAMS / name).read_text()
    assert observed(ran(source, "riscv64", "sim", INPUT)) == expected
    assert observed(ran(source, "x86_64", "sim", INPUT, lane="llvm")) == expected
    if name != "corrected.c":
        assert observed(ran(source, "riscv64", "interp", INPUT)) == expected


@pytest.mark.parametrize(
    ("target", "lane"), [("riscv64", "own"), ("x86_64", "own"), ("riscv64", "llvm")]
)
def test_the_programs_names_and_the_librarys_stay_apart(target, lane):
    result = ran((PROGRAMS / "names.c").read_text(), target, lane=lane)
    assert result.stdout == "3 1.5 abc\n<7>\nbc 0\n0.9385 0.0306\n"


def test_the_library_allocates_with_the_programs_malloc():
    own = "char pool[64]; void *malloc(size_t bytes) { return pool; }"
    source = c('char *volatile text = "abc"; strdup(text); puts(pool);', before=own)
    assert ran(source).stdout == "abc\n"


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_rint_follows_the_rounding_mode(target):
    body = """volatile double x = 2.5; fesetround(FE_DOWNWARD);
        printf("%g %g %g", rint(x), rint(-x), rint(x / 5));"""
    assert ran(c(body, "stdio math fenv"), target).stdout == "2 -3 0"


@pytest.mark.parametrize("engine", ["sim", "interp"])
def test_every_form_of_new_and_delete_ends_in_the_programs_own(engine):
    own = """using std::size_t; int *volatile kept;
        void *operator new(size_t bytes) { printf("new %zu ", bytes); return malloc(bytes); }
        void operator delete(void *block) noexcept { printf("delete "); free(block); }"""
    body = "kept = new int; delete kept; kept = new int[3]; delete[] kept;"
    source = "#include <cstddef>\n" + c(body, before=own)
    assert ran(source, engine=engine).stdout == "new 4 delete new 12 delete "


def test_the_interpreter_classifies_floats():
    body = "return fpclassify(argc - 1.0) == FP_ZERO && fpclassify(argc * 1e-40f) == FP_SUBNORMAL;"
    assert ran(c(body, "math"), engine="interp").exit_code == 1


@pytest.mark.parametrize("name", ["unspecified.c", "containers.cpp"])
def test_the_interpreter_agrees_with_the_library(name):
    source = (PROGRAMS / name).read_text()
    expected = observed(ran(source, engine="interp"))
    assert expected[1].count(b"\n") > 3
    assert observed(ran(source)) == observed(ran(source, "x86_64")) == expected


def test_bisect_follows_a_program_through_the_library():
    source = c('printf("%.17g %d", sin(argc + 0.1), rand());', "stdio stdlib math")
    assert compiler.bisect(source).message.endswith("gives the same output and status")


def test_bisect_blames_no_stage_for_what_the_clock_explains():
    verdict = compiler.bisect(c('printf("%ld", (long)time(0));', "stdio time"))
    assert verdict.culprit == "nothing" and "reads the clock" in verdict.message


@pytest.mark.parametrize(
    ("body", "lacking"),
    [("return !tmpfile();", "`tmpfile`"), ('printf("%2$d %1$d", argc, 2);', r"`%2\$`")],
)
def test_the_interpreter_names_what_it_lacks(body, lacking):
    with pytest.raises(CannotRunError, match=f"{lacking}, which the interpreter lacks"):
        ran(c(body), engine="interp")
    assert "the interpreter lacks" in compiler.bisect(c(body)).message


def test_a_simple_program_never_asks_for_a_library(monkeypatch):
    monkeypatch.setattr(libraries, "is_built", lambda _: False)
    source = c('char *p = calloc(9, 1); scanf("%8s", p); printf("%s %zu", p, strlen(p) + !stdin);')
    with libraries.obtained_by(pytest.fail):
        for engine in ("sim", "interp"):
            assert run(source, "riscv64", engine, b"abc").stdout == "abc 3"


def test_an_undefined_symbol_is_named():
    source = c("return helper(argc) + atoi(argv[0]);", before="int helper(int);")
    with pytest.raises(CannotRunError, match="uses `helper`, which neither it nor a library"):
        built(source).executable()


@each_engine
def test_an_exception_unwinds_and_an_uncaught_one_is_a_fault(target, engine):
    source = """#include <cstdio>
    #include <stdexcept>
    struct Guard { ~Guard() { std::puts("unwound"); } };
    void fail(const char *why) {
        Guard guard;
        throw std::runtime_error(why);
    }
    int main() {
        try { fail("first"); } catch (const std::exception &e) { std::puts(e.what()); }
        fail("second");
    }"""
    result = ran(source, target, engine)
    assert (result.outcome, result.stdout, result.line) == ("fault", "unwound\nfirst\n", 6)
    assert "uncaught exception of type std::runtime_error: second" in result.stderr


@with_interp
def test_rxs_built_ins_and_c_share_the_streams(target, engine):
    body = """char rest[9];
    printInt(getInt()); printf("[%.1f]", 0.5); printlnInt(getchar()); fputs("x", stdout);
    ungetc('4', stdin); printInt(getInt()); print(fgets(rest, 9, stdin)); puts(getString());"""
    declared = (
        "void printInt(int), printlnInt(int), print(char *); int getInt(); char *getString();"
    )
    result = ran(c(body, before=declared), target, engine, b"12;3 ab\nlast")
    assert result.stdout == "12[0.5]59\nx43 ab\nlast\n"


@each_engine
def test_the_collector_works_beside_the_library(target, engine):
    source = """declare ptr @rx.alloc(ptr, i64)
    declare double @cbrt(double)
    declare void @printlnInt(i32)
    define i32 @main(i32 %argc) {
      %kept = call ptr @rx.alloc(ptr null, i64 8)
      store i32 26, ptr %kept
      %other = call ptr @rx.alloc(ptr null, i64 8)
      store volatile i32 0, ptr %other
      %n = load volatile i32, ptr %kept
      %sum = add i32 %n, %argc
      %cube = sitofp i32 %sum to double
      %root = call double @cbrt(double %cube)
      %whole = fptosi double %root to i32
      call void @printlnInt(i32 %whole)
      ret i32 0
    }"""
    result = ran(source, target, engine, gc_stress=True)
    assert (result.stdout, result.outcome) == ("3\n", "exit")
    assert result.gc.collections >= 2


ACCIDENTS = """#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int argc, char **argv) {
    printf(%s);
    int choice = getchar();
    if (choice == 's') return strlen(argv[argc]) + 1;
    if (choice == 'a') abort();
    if (choice == 'f') free(argv[0]);
    assert(choice != 'n');
}"""


@each_engine
@pytest.mark.parametrize("printed", ['"%.0f", 7.0', '"%d", 7'], ids=["library", "runtime"])
def test_a_fault_outside_the_program_has_the_line_of_its_call(printed, target, engine):
    for choice, line, words in [
        (b"s", 8, "called from `main` at line 8: a null pointer"),
        (b"a", 9, "called abort"),
        (b"f", 10, "not a block from malloc"),
        (b"n", 11, "assertion `choice != 'n'` failed"),
    ]:
        result = ran(ACCIDENTS % printed, target, engine, choice)
        assert (result.outcome, result.stdout, result.line) == ("fault", "7", line)
        assert words in result.message


@each_engine
def test_files_and_processes_fail_with_an_error_code(target, engine, tmp_path):
    (tmp_path / "there").write_text("secret")
    body = f"""printf("%d", !fopen("{tmp_path}/there", "r") && errno == EPERM);
    printf("%d", !fopen("{tmp_path}/made", "w"));
    printf("%d%d", remove("{tmp_path}/there"), (int)fork());
    printf(" %d %ld", clock() >= 0, (long)time(0));
    return fclose(stdout);"""
    result = ran(c(body, "errno stdio time unistd"), target, engine)
    refused, clock, now = result.stdout.split()
    assert (refused, clock, result.exit_code) == ("11-1-1", "1", 0)
    assert abs(int(now) - time.time()) < 600
    assert [path.name for path in tmp_path.iterdir()] == ["there"]


@with_interp
def test_malloc_gives_null_at_the_heap_limit(target, engine):
    body = """int blocks = 0;
    for (char *volatile block; (block = malloc(100000)); blocks++) *block = 1;
    printf("%d %d", blocks, errno == ENOMEM);"""
    result = ran(c(body, "errno stdio stdlib"), target, engine, heap_limit=1 << 20)
    assert result.stdout == "10 1"


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_the_librarys_cost_is_apart_from_the_programs(target):
    source = c('printf("%.3f", sin(argc));', "math stdio")
    result = ran(source, target)
    costs, profile = result.costs, result.profile
    assert sum(part.instructions for part in costs.values()) == result.instructions
    assert costs["program"].instructions == profile.functions["main"].instructions < 30
    assert costs["library"].instructions == sum(profile.library.values()) > 1000
    assert profile.library["sin"] and profile.library["printf"]
    assert line_of(source, "printf") in profile.lines
    assert sum(part.cycles or 0 for part in costs.values()) == (result.cycles or 0)


@needs("qemu-riscv64")
def test_the_file_runs_by_itself(tmp_path):
    compilation, path = built((PROGRAMS / "stdlib.c").read_text()), tmp_path / "a.out"
    path.write_bytes(compilation.executable().elf)
    path.chmod(0o700)
    assert run_command(["qemu-riscv64", path], b"") == observed(compilation.run())


@pytest.mark.parametrize("lane", ["own", "llvm"])
@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("format_in_a_global", "12\n"),
        ("atomic", "1\n"),
        ("wide_shifts", "745 0 11308691700860704315\n"),
        ("apple_libc", "program\n"),
        ("builtins", "4\n"),
    ],
)
def test_pasted_ir_gets_the_library_too(name, printed, target, lane):
    result = ran((PROGRAMS / f"{name}.ll").read_text(), target, lane=lane)
    assert (result.stdout + result.stderr, result.exit_code) == (printed, 0)
