"""Logs open as pipelines. What they show is checked against the result that LLVM itself wrote."""

import random
import re
import subprocess
from functools import cache

import pytest

import compiler
from compiler import compile
from compiler.frontend.languages import detect_language
from compiler.support.diagnostics import CannotRunError
from compiler.support.limits import Limits
from tests.compiler.llvm.logs.support import bitcode, clang, opt, series
from tests.compiler.llvm.support import case
from tests.support import needs

SCOPES = {
    "after": ["-print-after-all"],
    "before": ["-print-before-all"],
    "both": ["-print-before-all", "-print-after-all"],
    "numbered": ["-print-after-all", "-print-pass-numbers", "-filter-print-funcs=sum"],
    "changed": ["-print-changed"],
    "quiet": ["-print-changed=quiet"],
    "modules": ["-print-changed", "-print-module-scope"],
    "filtered": ["-print-after-all", "-filter-print-funcs=sum"],
}


def canonical(function):
    """Its instructions, with each local named by its first mention."""
    body = re.sub(r";.*|,? ![\w.]+ !\d+| #\d+", "", function.partition("{\n")[2])
    body = re.sub(r"(?m)^([\w.]+):", r"%\1", body)
    body = body if re.match(r"\s", body) else body.partition("\n")[2]
    names = {}
    return re.sub(r"%[\w.]+", lambda m: f"%{names.setdefault(m[0], len(names))}", body).split()


def functions_of(module):
    return {m[1]: m[0] for m in re.finditer(r"(?ms)^define [^@]*@(\w+)\(.*?^}", module)}


@cache
def replayed(scope):
    return compile(opt("-O2", *SCOPES[scope])[1])


@cache
def real_versions():
    flags = ("-print-before-all", "-print-after-all", "-print-loop-func-scope")
    whole = opt("-O2", *flags, "-filter-print-funcs=sum")[1]
    versions = set(re.findall(r"(?ms)^define [^@]*@sum\(.*?^}", whole))
    return {tuple(canonical(version)) for version in versions}


def shown(trace):
    return [(stage.key, trace.text(stage.key)) for stage in trace.manifest.stages]


@pytest.mark.parametrize("scope", SCOPES)
def test_the_last_stage_is_what_opt_wrote(scope):
    result, _ = opt("-O2", *SCOPES[scope])
    trace = replayed(scope).check().trace
    last = trace.manifest.stages[-1]
    expected = functions_of(result)
    assert set(last.functions) == ({"sum"} if scope in ("filtered", "numbered") else set(expected))
    for name in last.functions:
        assert canonical(trace.listing(last.key, name).text()) == canonical(expected[name])
    assert "sum" in trace.manifest.stage("SROA").changed or scope == "modules"


@pytest.mark.parametrize("scope", ["after", "before", "both", "changed"])
def test_each_version_of_a_function_is_one_that_it_really_had(scope):
    """Loops' blocks are put back into their function, which must invent nothing."""
    trace = replayed(scope).trace
    stages = [stage for stage in trace.manifest.stages if "sum" in stage.changed]
    assert len(stages) > 15
    for stage in stages:
        assert tuple(canonical(trace.listing(stage.key, "sum").text())) in real_versions(), (
            stage.key
        )


@needs("rustc")
@pytest.mark.parametrize("flag", ["-print-changed", "-print-after-all"])
def test_the_last_stage_is_what_rustc_wrote(flag):
    source = "#[no_mangle] pub fn dot(a: &[u8]) -> u8 { a.iter().fold(1, |s, x| s * 3 ^ x) }"
    command = f"rustc - -O --crate-type=lib --emit=llvm-ir=- -Ccodegen-units=1 -Cllvm-args={flag}"
    done = subprocess.run(command.split(), input=source, capture_output=True, text=True, check=True)
    trace = compile(done.stderr).check().trace
    changes = [stage.key for stage in trace.manifest.stages if "dot" in stage.changed]
    assert len(changes) > 5
    last = trace.listing(changes[-1], "dot").text()
    assert canonical(last) == canonical(functions_of(done.stdout)["dot"])


def test_a_log_that_ends_within_a_heading_keeps_its_whole_dumps():
    stages = compile(case("print_after_all.log")).check().trace.manifest.stages
    assert [stage.name for stage in stages] == [
        "MemProfRemoveInfo",
        "Annotation2Metadata",
        "ForceFunctionAttrs",
    ]


def test_a_loop_pass_has_its_own_diff():
    source = "int f(int *a, int n, int k) { for (int i = 0; i < n; i++) a[i] = k * k; return 0; }"
    passes = "-passes=sroa,loop-mssa(licm)"
    trace = compile(opt(passes, "-print-after-all", source=source)[1]).trace
    places = [
        next(b.id for b in trace.listing(key, "f").blocks if "mul" in str(b.rows))
        for key in ("SROA", "LICM")
    ]
    assert places[0] != places[1] == trace.listing("SROA", "f").blocks[0].id


def test_renumbering_is_no_change_and_rows_point_into_the_log():
    slots = "".join(f"  %{n} = alloca i32\n" for n in (1, 2, 3))
    before = f"define i32 @f() {{\n{slots}  store i32 7, ptr %2\n  store i32 8, ptr %3\n"
    before += "  %4 = load i32, ptr %3\n  ret i32 %4\n}"
    after = re.sub(r"%(\d)", lambda m: f"%{int(m[1]) - 1}", before.replace(slots[:18], ""))
    log = series(first=before, dce=after)
    trace = compile(log).trace
    assert trace.manifest.stage("dce").changed == {"f": (0, 1)}
    rows = trace.listing("dce", "f").rows()
    assert [row.defs for row in rows[:2]] == [("%v2",), ("%v3",)]
    assert log.split("\n")[rows[-1].span.line - 1] == "  ret i32 %3"


def test_machine_ir_follows_the_ir_and_warnings_are_passed_over():
    assembly, log = clang("-g", "-mllvm", "-print-after-all")
    assert "warning: unused variable" in log
    assert detect_language(log) == "dump"
    trace = compile(log).check().trace
    forms = [stage.form for stage in trace.manifest.stages]
    assert forms == sorted(forms) and forms[-1] == "machine"
    assert len(trace.manifest.stage("x86-isel").changed) == 5
    final = trace.listings(trace.manifest.stages[-1].key)
    returns = sum(row.opcode.startswith("RET") for each in final for row in each.rows())
    assert returns == assembly.count(b"\tretq")
    assert "debug-location" not in trace.text("x86-isel")


def test_a_machine_block_keeps_its_id_when_llvm_renumbers_it():
    def dump(title, *names):
        blocks = "".join(f"bb.{n}.{name}:\n  NOOP\n\n" for n, name in enumerate(names))
        code = f"# Machine code for function f: IsSSA\n\n{blocks}# End machine code for function f."
        return f"# *** IR Dump After {title} ({title}) ***:\n{code}\n\n"

    trace = compile(dump("a", "entry", "dead", "exit") + dump("b", "entry", "exit")).check().trace
    (entry, _, exit_), later = (trace.listing(key, "f").blocks for key in "ab")
    assert [(block.label, block.id) for block in later] == [("bb.0", entry.id), ("bb.1", exit_.id)]


def test_a_log_as_it_is_really_saved_is_the_same():
    log = opt("-O2", "-print-changed=quiet")[1]
    warning = "a.c:3:5: warning: unused [-Wall]\n    3 | int x = y;\n      |     ^\n"
    noisy = warning + log.replace("\n  ret ", f"\n{warning}  ret ") + "1 warning generated.\n"
    expected = shown(compile(log).trace)
    for saved in (log.replace("\n", "\r\n").encode("utf-16"), noisy, log + "make: Leaving\n"):
        assert shown(compile(saved).check().trace) == expected


@pytest.mark.parametrize(
    "saved",
    [
        lambda n, line: f"2024-05-01T10:00:{n % 60:02}.{n}Z {line}",
        lambda n, line: f"    {line}",
        lambda n, line: f"> {line}".rstrip(),
        lambda n, line: f"{line}  ",
        lambda n, line: f"\x1b[0m\x1b[1;31m{line}\x1b[K",
        lambda n, line: line if n else f"opt.exe : {line}",
    ],
    ids=["CI", "indented", "quoted", "padded", "coloured", "PowerShell"],
)
def test_what_was_added_to_each_line_is_passed_over(saved):
    log = opt("-passes=sroa,loop-mssa(loop-rotate,licm)", "-print-changed")[1]
    text = "\n".join(saved(*each) for each in enumerate(log.split("\n")))
    assert shown(compile(text, language="dump").check().trace) == shown(compile(log).trace)


def test_an_instruction_of_several_lines_is_one_row():
    function = """define void @f() {
      invoke void @f()
          to label %a unwind label %b
    a:
      ret void
    b:
      %c = landingpad ptr
          cleanup
          catch ptr @d, !dbg !3
      resume ptr %c
    }"""
    entry, _, pad = compile(series(a=function, b=function)).trace.listing("b", "f").blocks
    assert [edge.label for edge in entry.edges] == ["normal", "unwind"]
    assert pad.rows[0].text == "%c = landingpad ptr cleanup catch ptr @d"


def test_a_log_cut_anywhere_shows_nothing_false():
    log = opt("-passes=sroa,instcombine", "-print-after-all", "-print-module-scope")[1]
    whole, rng = shown(compile(log).trace), random.Random(1)
    last = log.rindex("; *** IR Dump")
    between_functions = [m.end() for m in re.finditer("\n}\n", log) if m.start() > last]
    for end in [*rng.sample(range(len(log) // 3, len(log)), 25), *between_functions]:
        compilation = compile(log[:end]).check()
        found = shown(compilation.trace)
        assert found == whole[: len(found)], end
        if end in between_functions:
            assert "cut short" in compilation.diagnostics[0].message


def test_only_whole_modules_run():
    assert replayed("modules").run().stdout == "36 0\n"
    log = opt("-O2", *SCOPES["filtered"])[1]
    for judge in (lambda: compile(log).run(), lambda: compiler.bisect(log)):
        with pytest.raises(CannotRunError, match="-print-module-scope"):
            judge()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("make: nothing to be done\n", "no heading such as"),
        ("*** IR Dump After A ***\n*** IR Dump After B ***\n", "has a whole function"),
        ("*** IR Dump After A on f ***\n*** IR for function f ***\n+ ret\n", "has diffs"),
    ],
)
def test_a_log_without_ir_is_refused_with_the_reason(text, message):
    assert message in compile(text, language="dump").diagnostics[-1].message


def test_a_log_has_a_limit_of_its_own():
    log = opt("-O2", "-print-changed=quiet")[1]
    assert compile(log, limits=Limits(source_bytes=100)).ok
    assert (
        "`dump_bytes` of 999" in compile(log, limits=Limits(dump_bytes=999)).diagnostics[0].message
    )
    assert not compile(log, language="llvm", limits=Limits(source_bytes=100)).ok


def test_functions_that_were_copied_with_their_headings_are_still_plain_ir():
    f, main = (
        "define i32 @f() { ret i32 7 }",
        "define i32 @main() { %r = call i32 @f() ret i32 %r }",
    )
    assert detect_language(series(gvn=f)) == "llvm"
    assert compile(series(gvn=f, dce=main)).run().exit_code == 7
    assert detect_language(series(gvn=f, dce=main, adce=f)) == "dump"
    assert detect_language(f"/*\n{series(a='', b='')}*/ fn main() {{}}") == "rx"


def test_bitcode_opens_as_ir():
    data = bitcode("define i32 @main() { ret i32 42 }")
    assert compile(data).run().exit_code == 42
    assert "cannot read this bitcode" in compile(data[:200]).diagnostics[0].message


def test_a_dump_that_starts_in_its_headings_line_is_reported_at_that_line():
    heading, whole = "*** IR Dump After a ***", "define void @f() {\n  ret void\n}\n"
    log = f"{heading}{whole[:-2]}{heading}{whole}{heading}{whole[:-2]}"
    warnings = [d for d in compile(log, language="dump").diagnostics if d.severity == "warning"]
    assert sorted(each.span.line for each in warnings) == [1, 6]
