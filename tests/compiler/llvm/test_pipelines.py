"""Any pipeline of LLVM's passes, against `opt` itself."""

import re
import subprocess

import pytest

import compiler
from compiler import UsageError
from compiler.llvm.bridge.any_pipeline import run_pipeline
from compiler.llvm.bridge.process import LlvmError
from compiler.llvm.dumps.identities import Identities
from compiler.llvm.dumps.ir_dumps import name_by_ids, read_function
from compiler.llvm.dumps.origins import Sources
from compiler.llvm.processors import target_lines
from compiler.support.isolation import landlock
from compiler.support.limits import Limits
from compiler.support.options import Options
from compiler.support.processor import processor_of
from compiler.toolchain import ZIG
from compiler.tools.explain import account_of
from tests.compiler.llvm.support import by_llvm, case, few_stages, final_ir, remarks
from tests.support import needs

PIPELINES = [
    "mem2reg",
    "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>",
    "function(mem2reg,simplifycfg<switch-to-lookup>,adce)",
    "sroa,loop-mssa(loop-rotate,licm)",
    "sroa,gvn,dse,sccp,bdce",
    "mem2reg,newgvn,reassociate",
    "mem2reg,jump-threading,correlated-propagation,tailcallelim",
    "function(sroa),cgscc(inline,function-attrs)",
    "function(sroa),ipsccp,deadargelim,globalopt,globaldce",
    "function(sroa),cgscc(argpromotion),function(instsimplify)",
    "sroa,simplifycfg,loop(loop-rotate,indvars,loop-idiom,loop-deletion,loop-unroll-full)",
    "sroa,loop-mssa(loop-rotate,simple-loop-unswitch<nontrivial>),loop-vectorize",
    "sroa,early-cse,slp-vectorizer,vector-combine",
    "sroa,loop(loop-rotate),loop-unroll<O3>,loop(loop-reduce)",
    "lower-switch,break-crit-edges,mem2reg,reg2mem",
    "internalize<preserve-gv=main>,globaldce,mergefunc",
    "default<O1>",
    "default<O3>",
    "default<Oz>",
    "thinlto-pre-link<O2>,lto<O2>",
]


@pytest.fixture(scope="module")
def mixed():
    flags = "--target=x86_64-unknown-linux-gnu -O2 -Xclang -disable-llvm-passes -fno-exceptions"
    command = [ZIG, "clang", *flags.split(), "-fno-pic", "-S", "-emit-llvm", "-xc++", "-", "-o-"]
    return subprocess.check_output(command, input=case("mixed.cpp"), text=True)


def up_to_names(module):
    """Globals, headers and instructions, less what the views hide and what linking here adds."""
    module = re.sub(r"(?m)^; Function Attrs:(.*)\n(.*?) #\d+", r"\2\1", module)
    module = re.sub(
        r"(?m)^(declare .*@llvm\..*?\)) [a-z].*", r"\1", module
    )  # reset at each reading
    hidden = r",? ![\w.]+ !\d+| #\d+| *;.*| dso_local|,? comdat(?:\(.*?\))?|(?<=metadata )!\d+"
    module = re.sub(r"\n  (?: +|(?=\]))", " ", re.sub(hidden, "", module))
    pieces = re.findall(r"(?m)^(?:@|declare ).*|^define (?s:.*?)^\}", module)

    def renamed(text):
        names = {}
        text = re.sub(r"\{\n(?:[\w.]+:\n)?", "{\n", re.sub(r"\n+", "\n", text))
        text = re.sub(r"(?m)^([-\w.]+):", r"%\1:", text)
        return re.sub(r"%[-\w.]+", lambda name: names.setdefault(name[0], f"%{len(names)}"), text)

    defined = [renamed(piece) for piece in pieces if piece.startswith("define")]
    others = sorted(renamed(p) for p in pieces if not p.startswith("define"))
    return "\n".join(others + defined)


def opt(module, *flags):
    return subprocess.check_output(["opt-22", "-S", *flags], input=module, text=True)


@needs("opt-22")
@pytest.mark.parametrize("pipeline", PIPELINES)
def test_the_ir_after_a_pipeline_is_opts(mixed, pipeline):
    with few_stages():  # which only a pipeline with a level heeds
        ours = by_llvm(mixed, llvm_pipeline=pipeline)
    expected = up_to_names(opt(mixed, f"-passes={pipeline}"))
    assert expected != up_to_names(mixed)
    assert up_to_names(final_ir(ours)) == expected
    assert ours.run(b"5").stdout == "156\n157\n161\n"


@needs("opt-22")
@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({"opt": 3}, ["-O3"]),
        ({"opt": "s"}, ["-Os", "-force-attribute=optsize"]),
        ({"llvm_disable": ("licm", "inline")}, ["-O2", "-opt-disable=licm,inline"]),
    ],
    ids=["O3", "Os", "disabled"],
)
@few_stages()
def test_the_ir_after_a_level_is_opts(mixed, options, flags):
    assert up_to_names(final_ir(by_llvm(mixed, **options))) == up_to_names(opt(mixed, *flags))


def test_the_levels_for_size_make_smaller_code():
    builds = (by_llvm(case("mixed.cpp"), opt=level, trace=False) for level in (3, "s", "z"))
    sizes = [build.run(b"5").code_bytes for build in builds]
    assert sizes[0] > sizes[1] > sizes[2]


def test_flags_undef_and_poison_reach_llvm_untouched():
    source = case("run_line.ll") + "define i32 @u(i32 %x) {\n %r = or i32 %x, undef\n ret i32 %r\n}"
    compilation = by_llvm(source, llvm_pipeline="instcombine")
    assert [stage.key for stage in compilation.trace.manifest.stages] == [
        "input",
        "InstCombine",
        "asm",
    ]
    read, manifest = compilation.trace.text("input"), compilation.trace.manifest
    assert "reach LLVM untouched" in account_of(manifest.stage("input"), manifest)
    assert all(word in read for word in ("add nsw", "i32 poison", "%x, undef"))
    assert re.findall("ret .*", final_ir(compilation)) == [
        "ret i1 true",
        "ret i32 %x",
        "ret i32 -1",
    ]


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("opt < %s -passes=instcombine -S | FileCheck %s -passes=x", "instcombine"),
        ("opt -S -passes 'loop(licm)' %s", "loop(licm)"),
        ('opt %s \\\n; RUN:   -p="sroa,gvn" -S', "sroa,gvn"),
        ("opt -O3 -S %s", "default<O3>"),
        ("llc -passes=x < %s", None),
        ("opt -passes='unclosed", None),
    ],
)
def test_a_run_line_is_offered(line, offered):
    source = f"; RUN: {line}\ndefine void @f() {{ ret void }}"
    notices = compiler.compile(source, lower=False, trace=False).diagnostics
    wanted = [{"lane": "llvm", "llvm_pipeline": offered}] if offered else []
    assert [dict(notice.offer.options) for notice in notices] == wanted


def test_a_run_lines_features_are_for_the_modules_own_triple():
    source = """; RUN: opt -passes=slp-vectorizer -mattr=+avx2 %s
    target triple = "x86_64-unknown-linux-gnu"
    define void @f() { ret void }"""
    offer = compiler.compile(source, lower=False).diagnostics[0].offer
    assert compiler.compile(source, Options(**dict(offer.options)), llvm_passes=False).ok


@pytest.mark.parametrize(
    "options", [{"llvm_pipeline": "instcombine"}, {"triple": "aarch64"}], ids=["test", "foreign"]
)
def test_llvm_sees_printf_where_nothing_will_run(options):
    source = r"""@text = constant [4 x i8] c"hi\0A\00"
    declare i32 @printf(ptr, ...)
    define void @f() {
      call i32 (ptr, ...) @printf(ptr @text)
      ret void
    }"""
    assert "call i32 @puts(" in final_ir(by_llvm(source, **options))


def test_a_nameless_value_takes_no_name_that_llvm_gave():
    dumped = read_function(
        "f", "define void @f() {\nb:\n  %0 = add i8 0, 0\n  %.1 = add i8 0, 0\n}"
    )
    listing = name_by_ids(Identities(Sources([])).listing(dumped), dumped)
    assert [each.defs for each in listing.rows()] == [("%.1.v",), ("%.1",)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"llvm_pipeline": "function(dot-cfg)"}, "`dot-cfg` is refused: it reads or writes files"),
        ({"llvm_pipeline": "memprof-use<profile-filename=x>"}, "`memprof-use` is refused"),
        ({"llvm_pipeline": "sroa,instcombin"}, "`instcombin`; did you mean `instcombine`"),
        ({"llvm_pipeline": "sroa,globaldce"}, "`globaldce`; it works on another unit"),
        ({"llvm_pipeline": "function(sroa"}, "cannot be read: invalid pipeline"),
        ({"llvm_pipeline": "sroa\ngvn"}, "needs a comma before `gvn`"),
        ({"llvm_pipeline": "@file"}, "cannot contain `@`"),
        ({"llvm_disable": ("lcim",)}, "no pass `lcim`; did you mean `licm`"),
        ({"lane": "own", "opt": 3}, "only LLVM's pipeline has -O3"),
    ],
)
def test_a_bad_choice_is_refused_by_name(options, message):
    with pytest.raises(UsageError, match=message):
        by_llvm(case("run_line.ll"), **options)


@pytest.mark.parametrize(
    ("pipeline", "ending"),
    [
        ("trigger-crash-module", "LLVM crashed (status -6)"),
        ("trigger-verifier-error", "the IR is invalid: Aliasee cannot be NULL!"),
        ("ctx-instr-gen", "x86_64: instrprof failed to lower an increment"),
    ],
)
def test_a_pass_that_fails_is_an_error_without_the_log(pipeline, ending):
    compilation = by_llvm(case("run_line.ll"), llvm_pipeline=pipeline)
    assert compilation.diagnostics[-1].message.endswith(ending)


@pytest.mark.skipif(not landlock.version(), reason="needs Landlock")
def test_the_runner_stops_a_pass_that_the_list_missed(tmp_path):
    processor = processor_of(Options())
    text = target_lines(processor) + "define void @f() {\n ret void\n}\n"
    flags = [f"-cfg-dot-filename-prefix={tmp_path}/graph"]
    try:
        log = run_pipeline(text, "dot-cfg", processor, flags, Limits()).log
    except LlvmError as error:
        log = str(error)
    assert "error opening file" in log
    assert not list(tmp_path.iterdir())


def test_passes_of_both_kinds_can_be_switched_off():
    def names(**options):
        manifest = by_llvm(case("saxpy.c"), passes=True, **options).trace.manifest
        return {stage.name for stage in manifest.stages}, manifest

    usual, manifest = names()
    assert {"loop-vectorize", "block-placement"} <= set(manifest.optional_passes)
    assert not any("<" in name or "advisor" in name for name in manifest.optional_passes)
    fewer, manifest = names(llvm_disable=("loop-vectorize", "block-placement", "newgvn"))
    assert {"LoopVectorize", "block-placement"} <= usual - fewer
    assert [d.message[:29] for d in manifest.diagnostics] == ["`newgvn` was not switched off"]


def test_a_printer_pass_is_a_stage_with_its_printout():
    compilation = by_llvm(case("saxpy.c"), llvm_pipeline="mem2reg,print<scalar-evolution>")
    ((stage, printout),) = [pair for pair in remarks(compilation, "sum") if pair[0].form == "ir"]
    assert (stage.name, printout.kind) == ("ScalarEvolutionPrinter", "note")
    assert "{0,+,1}<nuw><nsw><%for.cond>" in printout.message


def test_licm_without_memoryssa_is_the_pipelines_fault():
    source = "define void @f() {\n br label %l\nl:\n br label %l\n}"
    with pytest.raises(UsageError, match=r"write `loop-mssa\(licm\)`"):
        by_llvm(source, llvm_pipeline="loop(licm)")


def test_a_printout_has_only_the_users_functions():
    ((_, printout),) = remarks(by_llvm(case("run_line.ll"), llvm_pipeline="print-callgraph"))
    defined = re.findall(r"define .*@(\w+)", case("run_line.ll"))
    assert set(re.findall(r"'(.*?)'", printout.message)) == set(defined)


def test_llvms_options_are_not_used_unasked():
    compilation = by_llvm("fn main() {}", lane="own", cpu="x86-64-v3")
    (notice,) = compilation.diagnostics
    assert ("`cpu`" in notice.message, notice.offer.flags) == (True, "--lane llvm")
    assert compilation.run().outcome == "exit"


def test_a_stage_that_is_a_whole_program_behaves_as_the_others():
    trace = by_llvm(case("mixed.cpp"), target="riscv64", opt=3).trace
    outputs, half_done = set(), []
    for stage in trace.manifest.successive_programs[::8]:
        try:
            outputs.add(compiler.resume(trace, stage.key, trace=False).run(b"5").stdout)
        except compiler.CannotRunError:
            half_done.append(stage.key)
    assert outputs == {"156\n157\n161\n"}
    assert len(half_done) <= 3


OVERFLOWS = """int getInt(void); void printlnInt(int);
int grows(int x) { return x + 1 > x; }
int main(void) { printlnInt(grows(getInt())); }"""


def test_bisect_finds_the_pass_that_exploits_an_overflow():
    options = Options(lane="llvm")
    verdict = compiler.bisect(OVERFLOWS, options, b"2147483647")
    assert (verdict.culprit, verdict.stage, verdict.function) == ("stage", "EarlyCSE", "grows")
    assert "`1` instead of `0`" in verdict.message
    assert compiler.bisect(OVERFLOWS, options, b"7").culprit == "nothing"
    outside = "int main(void) {\n int a[2] = {1, 2}, i = 5;\n return a[i];\n}"
    verdict = compiler.bisect(outside, options)
    assert (verdict.culprit, verdict.line) == ("program", 3)


def test_loop_strength_reduction_can_be_switched_off():
    usual, without = (
        by_llvm(case("saxpy.c"), target="riscv64", llvm_disable=off).check()
        for off in ((), ("loop-reduce",))
    )
    assert "loop-reduce" in usual.trace.manifest.optional_passes
    assert not without.diagnostics
    assert usual.trace.text("asm") != without.trace.text("asm")
