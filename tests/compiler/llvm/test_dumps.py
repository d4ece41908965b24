"""The quick way to hear from LLVM, `-print-after`, tells what `-print-changed` does."""

import os
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from compiler.llvm.bridge import process, streams
from compiler.llvm.dumps import dump_flags
from compiler.llvm.dumps.events import reported_changes
from tests.compiler.llvm.support import by_llvm, case, remarks

PROGRAMS = Path(__file__).parents[2] / "programs" / "c"

quick = pytest.mark.skipif(sys.platform != "linux", reason="only ELF's symbol table is read")


def histories(compilation):
    """Each function's versions, with the passes that made them. Ids may differ."""
    trace, found = compilation.check().trace, defaultdict(list)
    for stage in trace.manifest.stages:
        for function in stage.changed:
            listing = trace.listing(stage.key, function)
            found[function].append((stage.name, listing and re.sub(r"\.\d+", "", listing.text())))
    return found


def said(compilation):
    return Counter((s.name, r.function, r.message, r.span) for s, r in remarks(compilation))


@quick
@pytest.mark.parametrize(
    ("program", "target", "opt"),
    [("arithmetic", "riscv64", 2), ("structs", "x86_64", 3), ("library", "riscv32", 1)],
)
def test_both_ways_give_the_same_histories_remarks_and_code(program, target, opt, monkeypatch):
    def compiled():
        source = (PROGRAMS / f"{program}.c").read_text()
        return by_llvm(source, language="c", target=target, opt=opt, passes=True)

    assert streams.can_buffer()
    after = compiled()
    monkeypatch.setattr(dump_flags, "can_buffer", lambda: False)
    changed = compiled()
    assert histories(after) == histories(changed)
    assert said(after) == said(changed)
    assert after.trace.manifest.optional_passes == changed.trace.manifest.optional_passes
    assert after.code.elf == changed.code.elf


@pytest.mark.parametrize(
    "library", [b"\xcf\xfa\xed\xfe" + bytes(99), None], ids=["Mach-O", "other"]
)
def test_another_library_is_not_called_into(library, tmp_path, monkeypatch):
    path = tmp_path / "library"
    path.write_bytes(library or Path(sys.executable).read_bytes())
    monkeypatch.setattr(streams, "_LIBRARY", path)
    assert streams._addresses.__wrapped__() == {}


PROMOTED = """
__attribute__((noinline)) static int first(const int *pair) { return *pair * 7; }
int twice(const int *pair) { return first(pair) ^ 5; }"""


@quick
def test_a_callees_new_parameters_are_not_the_work_of_its_callers_next_pass():
    versions = histories(by_llvm(PROMOTED, language="c", opt=3))["twice"]
    assert next(name for name, text in versions if "@first(i32" in text) == "CallGraphPasses"


def test_a_deleted_loop_is_the_change_of_the_pass_that_deleted_it():
    source = "int f(int n) { int s = 0; for (int i = 0; i < n; i++) s += 3; return s; }"
    versions = histories(by_llvm(source, language="c"))["f"]
    last_with_a_loop = max(
        at for at, (_, text) in enumerate(versions) if "\nfor.inc:" in text or "\nfor.body:" in text
    )
    assert versions[last_with_a_loop + 1][0] == "LoopDeletion"


def test_renumbered_metadata_is_no_change():
    source = """static void add(int *restrict a, int *restrict b) { *a += *b; *a *= *b; }
    void f(int *a, int *b) { add(a, b); }"""
    texts = [text for _, text in histories(by_llvm(source, language="c"))["f"]]
    assert any("noalias.scope.decl(metadata !{...})" in text for text in texts)
    assert not any(re.search(r"metadata !\d", text) for text in texts)


def test_a_machine_pass_has_a_note_only_on_functions_whose_rows_it_changed():
    compilation = by_llvm(case("saxpy.c"), passes=True)
    notes = [(s, r) for s, r in remarks(compilation) if r.message.startswith("LLVM's ")]
    assert notes
    assert all(remark.function in stage.changed for stage, remark in notes)


UNUSED_AFTER_INLINING = "static int sq(int x) { return x * x; } int main(void) { return sq(3); }"


@pytest.mark.parametrize("off", ["inferattrs", "ipsccp", "deadargelim", "globaldce"])
def test_functions_are_deleted_where_they_are_whichever_pass_is_off(off):
    stages = by_llvm(UNUSED_AFTER_INLINING, llvm_disable=(off,)).check().trace.manifest.stages
    assert [(s.name, *s.removed) for s in stages if s.removed] == [("DeadFunctions", "sq")]


def test_a_remark_on_mutual_recursion_goes_to_the_function_that_is_left():
    source = """int odd(unsigned);
    static int even(unsigned n) { return n ? odd(n - 1) : 1; }
    int odd(unsigned n) { return n ? even(n - 1) : 0; }"""
    found = remarks(by_llvm(source, language="c", target="riscv64"))
    assert {r.function for _, r in found if "uninlinable" in r.message} == {"odd"}


@quick
def test_the_outliner_has_a_stage_after_the_registers_are_allocated():
    stores = "".join(f"a[{n}] = {n};" for n in range(1, 9))
    functions = (f"void {f}(int x) {{ a[{n}] = x; {stores} }}" for n, f in enumerate("fgh", 9))
    source = f"extern volatile int a[64]; {''.join(functions)}"
    compilation = by_llvm(source, language="c", target="riscv64", opt="z", passes=True).check()
    stages = compilation.trace.manifest.stages
    first = next(at for at, s in enumerate(stages) if "OUTLINED_FUNCTION_0" in s.functions)
    assert stages[first].name == "machine-outliner"
    assert "virtregrewriter" in [stage.name for stage in stages[:first]]


def test_a_pass_without_a_name_has_its_own_stage():
    versions = histories(by_llvm(case("saxpy.c"), cpu="x86-64-v3", passes=True))["saxpy"]
    assert (
        next(name for name, text in versions if "VZEROUPPER" in text) == "x86-vzeroupper-inserter"
    )


def test_a_log_may_be_longer_than_any_file(monkeypatch):
    whole = histories(by_llvm(case("saxpy.c"), passes=True))
    monkeypatch.setattr(process, "_FILE_BYTES", 100_000)
    assert histories(by_llvm(case("saxpy.c"), passes=True)) == whole


def test_a_log_that_breaks_off_gives_an_error_and_no_last_event():
    def crash():
        os.write(2, b"\n*** IR Dump At Start ***\nfirst\n*** IR Dump At Start ***\nhalf\n")
        os.abort()

    with process.running(process.Task(crash)) as (started,):
        events = reported_changes(started.follow_log())
        assert [next(events).dump for _ in range(2)] == ["\n", "\nfirst"]
        with pytest.raises(process.LlvmError, match="crashed"):
            next(events)
