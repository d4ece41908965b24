import pytest

from compiler import Limits, Options, RunOptions, compile
from compiler.frontend.c import clang
from compiler.frontend.c.headers import leading_includes
from compiler.frontend.languages import detect_language
from compiler.support.processor import baseline

PROGRAM = """\
#include <stdio.h>
#define TWICE(x) ((x) + (x))
struct Pair { int a, b; };
int total(int count, struct Pair pair) {
    int sum = 0;
    for (int i = 0; i < count; i++)
        /* é */ sum += TWICE(i) * pair.b;
    return sum;
}
int main(void) {
    struct Pair pair = {1, 3};
    printf("%d\\n", total(getchar() - '0', pair));
}
"""
VECTOR = """\
#include <vector>
int last(const std::vector<int> &values) {
    int count = values.size();
    return values[count - 1];
}
"""
EVERYWHERE = [(lane, target) for lane in ("own", "llvm") for target in ("riscv64", "x86_64")]


def text_at(source, span):
    return source.split("\n")[span.line - 1][span.column - 1 : span.end_column - 1]


def own_rows(compilation, key, function):
    return compilation.trace.listing(key, function).rows()


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (PROGRAM, "c"),
        ("int square(int x) { return x * x; }", "c"),
        ("struct node { int value; struct node *next; };", "c"),
        ("enum colour { RED };\nstatic unsigned count;", "c"),
        ('// class A { std::x\nint f() { puts("a::b"); asm("" ::: "memory"); }', "c"),
        ("#ifdef __cplusplus\nnamespace a {\n#endif\nint operator = 1, new = 2;", "c"),
        (VECTOR, "c++"),
        ("#include <stdio.h>\nvoid swap(int &a, int &b);", "c++"),
        ("struct A { public: int x; };", "c++"),
        ("template <class T> T same(T x) { return x; }", "c++"),
        ("use std::io;\nenum E { A }\nfn main() {}", "rx"),
        ("struct A { x: [i32\n; 3] }\nfn main() {}", "rx"),
        ('const TEXT: &str = "\n#include <a.h>\n";\nfn main() {}', "rx"),
        ("#[derive(Debug)]\nenum E { A { public: bool } }\nfn main() {}", "rx"),
        ("struct A<T> { private: T }\nfn main() {}", "rx"),
        ('static TEXT: &str = "int x;";\nfn main() {}', "rx"),
        ("template <class T>\nstruct A<T *> {};", "c++"),
        ("define void @f(double %x) {", "llvm"),
    ],
)
def test_the_language_is_told_by_content(text, language):
    assert detect_language(text) == language


def test_the_suffix_comes_first():
    told = [detect_language("int x;", f"a.{each}") for each in ("c", "cpp", "cc", "cxx", "rs")]
    assert told == ["c", "c++", "c++", "c++", "rx"]


@pytest.mark.parametrize(("lane", "target"), EVERYWHERE)
def test_rows_keep_their_lines_through_every_stage(lane, target):
    compilation = compile(PROGRAM, Options(lane=lane, target=target, verify=True)).check()
    trace = compilation.trace
    assert compilation.diagnostics == []
    assert compilation.run(b"4").stdout == "36\n"
    rows = own_rows(compilation, "input", "total")
    assert all(row.span for row in rows)
    [product] = [row for row in rows if row.opcode == "mul"]
    assert (product.span.line, text_at(PROGRAM, product.span)) == (7, "*")
    slots = {row.variable: text_at(PROGRAM, row.span) for row in rows if row.variable}
    assert slots == {name: name for name in ("count", "pair", "sum", "i")}
    for stage in trace.manifest.stages[2:]:
        lines = {row.span.line for row in own_rows(compilation, stage.key, "total") if row.span}
        assert 8 in lines, stage.key
        assert lines <= set(range(4, 10)), stage.key


def test_values_are_named_after_their_variables():
    phis = own_rows(compile(PROGRAM), "mem2reg", "total")
    assert {row.variable for row in phis if row.opcode == "phi"} == {"sum", "i"}


@pytest.mark.parametrize(("lane", "target"), EVERYWHERE)
def test_a_fault_names_its_line(lane, target):
    source = "int *volatile nowhere;\nint main(void) {\n  int x = 1;\n  return *nowhere + x;\n}"
    result = compile(source, Options(lane=lane, target=target)).run()
    assert (result.outcome, result.line) == ("fault", 4)


def test_the_preprocessed_text_and_the_tree_are_the_users_alone():
    compilation = compile(PROGRAM)
    text = compilation.trace.text("preprocess")
    assert [line.strip() for line in text.split("\n") if "Pair {" in line or "+=" in line] == [
        "struct Pair { int a, b; };",
        "sum += ((i) + (i)) * pair.b;",
    ]
    assert "FILE" not in text + compilation.trace.text("typed-ast")
    assert compilation.trace.preamble("typed-ast").startswith("RecordDecl struct Pair")
    nodes = {row.text.strip(): row.span for row in own_rows(compilation, "typed-ast", "total")}
    assert text_at(PROGRAM, nodes["MemberExpr .b : int, place"]) == "pair.b"
    assert text_at(PROGRAM, nodes["BinaryOperator '<' : int"]) == "i < count"
    assert nodes["BinaryOperator '+' : int"] is None  # it stands in the macro, not in the function


def test_line_directives_do_not_move_the_rows():
    source = '#line 500 "grammar.y"\nint f(int x) {\n  int unused;\n  return x * __LINE__;\n}'
    compilation = compile(source, Options(cflags="-Wall"))
    [product] = [row for row in own_rows(compilation, "input", "f") if row.opcode == "mul"]
    assert (product.span.line, ", 502," in product.text) == (4, True)
    assert [warning.span.line for warning in compilation.diagnostics] == [3]
    assert own_rows(compilation, "typed-ast", "f")[0].span[::2] == (2, 5)


def test_a_comment_is_no_line_directive():
    source = "/* Steps:\n# 1. Double it\n*/\nint f(int x) {\n  return x * 2;\n}"
    [product] = [row for row in own_rows(compile(source), "input", "f") if row.opcode == "mul"]
    assert product.span.line == 5


def test_errors_and_warnings_stand_at_their_lines():
    source = 'int f(void) {\n  int unused; char *s = "é"; return missing + *s;\n}\nint f(void) {}'
    found = compile(source, Options(cflags="-Wall")).diagnostics
    errors = [(text_at(source, d.span), d.help) for d in found if d.severity == "error"]
    assert errors == [("missing", ""), ("f", "line 1: previous definition is here")]
    [warning] = compile("void f(void) { int unused; }", Options(cflags="-Wall")).diagnostics
    assert (warning.severity, warning.span) == ("warning", (1, 20, 1, 26))


def test_an_error_in_a_template_stands_where_it_was_asked_for():
    source = VECTOR + "std::vector<int &> references;\n"
    error = next(d for d in compile(source).diagnostics if d.severity == "error")
    assert error.message.startswith("in <")
    assert error.span.line == 6


@pytest.mark.parametrize("lane", ["own", "llvm"])
def test_code_from_headers_is_the_librarys_and_takes_the_line_of_its_call(lane):
    compilation = compile(VECTOR, Options(lane=lane)).check()
    manifest = compilation.trace.manifest
    [last] = manifest.own_functions
    assert (manifest.lane, "last" in last, len(manifest.library)) == (lane, True, 2)
    assert "-fno-exceptions" in compilation.diagnostics[0].message
    rows = own_rows(compilation, manifest.portable_stages[-1].key, last)
    assert "call" not in [row.opcode for row in rows]
    assert [row.span.line for row in rows if row.opcode == "load"] == [3, 3, 4]
    assert "allocator_traits" not in compilation.trace.text("typed-ast")


def test_cpp_that_throws_takes_llvms_pipeline():
    source = "void f();\nint g() {\n  try { f(); } catch (...) { return 1; }\n  return 0;\n}"
    compilation = compile(source).check()
    [notice] = compilation.diagnostics
    assert (compilation.trace.manifest.lane, notice.span.line) == ("llvm", 3)
    assert "`invoke`" in notice.message


def test_each_target_is_compiled_from_the_source():
    source = "int main(void) { volatile char c = 200; return c < 0; }"
    compilation = compile(source)
    assert compilation.run().exit_code == 0
    assert compilation.run(b"", RunOptions(engine="native")).exit_code == 1


def test_flags_reach_clang_and_nothing_is_fused():
    source = "double f(double a, double b) { return a * b + N; }"
    for flags in ("-D N=1", "'-DN=(0 + 1)' -ffast-math"):
        compilation = compile(source, Options(cflags=flags, lane="llvm")).check()
        assert compilation.diagnostics == []
        assert "fmadd" not in compilation.trace.text("asm")


def test_the_source_limit_counts_the_users_text_only():
    limits = Limits(source_bytes=len(VECTOR))
    assert compile(VECTOR, limits=limits, trace=False).ok
    assert "source limit" in compile(VECTOR + " ", limits=limits).diagnostics[0].message


@pytest.mark.parametrize(
    ("source", "leading"),
    [
        ("// a\n#include <map> // b\n/* c */\n#include <set>\nint x;", ["<map>", "<set>"]),
        ("#define NDEBUG\n#include <cassert>\n#define int long\n", ["NDEBUG", "<cassert>"]),
        ("#include <cassert>\n#define NDEBUG\n#include <map>\n", ["<cassert>"]),
        ("#include <map>\n#if 0\n#include <set>\n#endif\n", ["<map>"]),
        ("// continued \\\n#include <map>\n", []),
    ],
)
def test_only_headers_that_come_before_any_code_are_precompiled(source, leading):
    assert [line.split()[1] for line in leading_includes(source).splitlines()] == leading


def test_precompiled_headers_stay_out_of_the_dump():
    job = clang.Job(
        VECTOR, "c++", "riscv64", baseline("riscv64"), ["-fno-exceptions"], Limits(), hints=False
    )
    with clang.translating(job, views=True) as runs:
        dump = runs.tree.finish().output
    assert b" last 'int (const std::vector<int> &)'" in dump
    assert b"ClassTemplateDecl" not in dump


def test_a_header_after_the_code_and_a_function_from_a_macro_leave_the_tree_right():
    source = """\
#define GETTER(n) int get_##n(void) { return n; }
GETTER(1)
#include <string.h>
size_t length(const char *text) { return text == NULL ? 0 : strlen(text); }
int last;
"""
    trace = compile(source).trace
    tops = [line for line in trace.text("typed-ast").split("\n") if "FunctionDecl" in line]
    assert [line.split()[1] for line in tops] == ["get_1", "length"]
    assert list(trace.manifest.stage("typed-ast").functions) == ["get_1", "length"]
    assert trace.preamble("typed-ast") == "VarDecl last : int\n"
