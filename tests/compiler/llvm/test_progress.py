"""What a compilation says that it is doing, and how much of LLVM's work it asks to see."""

import pytest

from benchmarks.scaling import call_chain
from compiler import Options, compile
from compiler.llvm.bridge.process import Running, run
from compiler.llvm.bridge.tasks import reprint
from compiler.llvm.dumps import dump_flags
from compiler.llvm.dumps.dump_flags import optimiser_dumps
from compiler.llvm.optimizer import admit
from compiler.llvm.optimizer.debug_metadata import without_debug_info as strip
from tests.compiler.llvm.support import by_llvm, case


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (Options(lane="llvm"), ["llvm-optimizer", "llvm-codegen"]),
        (Options(target="x86_64"), ["llvm-codegen"]),
        (Options(), []),
    ],
)
def test_llvms_work_is_announced_apart_from_the_stages(options, expected):
    stages, work = [], []
    compilation = compile("fn main() {}", options, on_start=stages.append, on_work=work.append)
    assert list(dict.fromkeys(work)) == expected
    assert stages == [stage.key for stage in compilation.trace.manifest.stages]


def shows_every_pass(source):
    trace = compile(source, stop_after="lower").trace
    functions = {f: trace.listing("lower", f) for f in trace.manifest.stage("lower").functions}
    return not optimiser_dumps("", functions, Options()).coarse


def test_a_chain_of_calls_counts_as_large_as_inlining_makes_it():
    assert shows_every_pass(call_chain(15))
    assert not shows_every_pass(call_chain(60))
    assert shows_every_pass(call_chain(60).replace("} f", "} // f").replace(") }\n", "\na }\n"))


def test_deeply_inlined_code_still_knows_its_line():
    compilation = compile(call_chain(14), Options(lane="llvm")).check()
    calls = [r for r in compilation.trace.listing("asm", "main").rows() if "rintln" in r.text]
    assert {row.span.line for row in calls} == set(range(2, 16))


# It wakes most of the passes that are printed only where the IR asks for them.
HINTS = """
inline int twice(int x) { return 2 * x; }
int f(int *a, long n, int d, _Atomic int *count) {
    char room[9];
    a = __builtin_assume_aligned(a, 32);
    if (__builtin_expect(n > 99, 0)) return n / d + __builtin_constant_p(d);
    #pragma clang loop vectorize(enable) distribute(enable)
    for (long i = 0; i < n; i++) a[i] += a[d * i] + (int)((double)(short)i + 1.0);
    *count |= 4, *count ^= ~d;
    int (*volatile keep)(int) = twice;
    __builtin_acos(d);
    return __builtin_object_size(room + d, 0) + n / 7 + (n - n / d * d);
}"""


@pytest.mark.parametrize(
    ("source", "target", "opt"),
    [(HINTS, "riscv64", 2), (HINTS, "x86_64", 3), (case("saxpy.c"), "x86_64", 1)],
    ids=["riscv64", "x86_64", "saxpy"],
)
def test_the_passes_that_are_not_printed_change_no_stage(source, target, opt, monkeypatch):
    def stages():
        compilation = by_llvm(source, language="c", target=target, opt=opt, passes=True).check()
        return [(s.key, s.functions, s.remarks) for s in compilation.trace.manifest.stages]

    monkeypatch.setattr(dump_flags, "can_buffer", lambda: False)
    filtered = stages()
    monkeypatch.setattr(dump_flags, "_only", lambda _passes: [])
    assert stages() == filtered


def test_the_passes_on_offer_are_those_that_can_act_and_those_switched_off():
    options = {"language": "c", "llvm_disable": ("openmp-opt",)}
    offered = by_llvm("int f(void) { return 1; }", **options).trace.manifest.optional_passes
    assert {"sroa", "gvn", "machine-cse", "openmp-opt"} <= {*offered}
    assert {"lower-expect", "cg-profile"}.isdisjoint(offered)


@pytest.mark.parametrize("size", [1, 4096])
def test_the_stages_are_the_same_however_the_log_arrives(size, monkeypatch):
    def stages():
        manifest = by_llvm(case("saxpy.c")).check().trace.manifest
        return [(stage.key, stage.functions, stage.remarks) for stage in manifest.stages]

    def in_pieces(running):
        lines = running.output().log.splitlines(keepends=True)
        return ("".join(lines[at : at + size]) for at in range(0, len(lines), size))

    followed = stages()
    monkeypatch.setattr(Running, "follow_log", in_pieces)
    assert stages() == followed


@pytest.mark.parametrize("source", [HINTS, 'char *s = ", !dbg !4"; int g(void) asm("a !dbg !1");'])
def test_clangs_ir_loses_what_llvm_would_strip_and_no_more(source, monkeypatch):
    """Both are reprinted, which numbers the metadata anew."""
    texts = []
    monkeypatch.setattr(admit, "without_debug_info", lambda ir: texts.append(ir) or strip(ir))
    by_llvm(f"{source}\nint g(void); int h(void) {{ for (;;) g(); }}", language="c", trace=False)
    (ir,) = texts
    ours, llvms = run(reprint(strip(ir)), reprint(ir.replace('Version", i32 3', 'Version", i32 0')))
    assert ours.result == llvms.result.replace(b'Version", i32 0', b'Version", i32 3')
    assert b"!tbaa" in ours.result or source != HINTS


def test_a_functions_name_does_not_change_its_stages():
    def keys(name):
        body = "{\n %r = add i32 %x, 0\n ret i32 %r\n}\n"
        source = f'define i32 @"{name}"(i32 %x) {body}define i32 @g(i32 %x) {body}'
        return [stage.key for stage in by_llvm(source, passes=True).trace.manifest.stages]

    assert keys("(*T).f") == keys("f")
