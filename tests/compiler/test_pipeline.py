"""The table of stages is what really runs, and says so truly."""

import subprocess
import sys

import pytest

import compiler
from compiler import Options, pipeline
from compiler.tools.explain import STAGES as EXPLAINED
from compiler.tools.explain import TERMS
from tests.plugins import plugins_forgotten_afterwards
from tests.support import ROOT

RX = "fn main() { let unused = 1 + 2; }"
VECTORS = """define <8 x i8> @f(<8 x i8> %a) {
  %b = add <8 x i8> %a, %a
  ret <8 x i8> %b
}"""


def recorded(source, **options):
    stages = compiler.compile(source, Options(**options)).check().trace.manifest.stages
    return [(stage.name, stage.phase) for stage in stages]


def listed(rows, opt):
    return [(row.name, row.phase) for row in rows if row.name and opt in row.levels]


@pytest.mark.parametrize("opt", [0, 1, 2])
def test_traces_follow_the_table(opt):
    table = [stage for stage in listed(pipeline.STAGES, opt) if stage[0] != "cmov"]  # x86-64's
    assert recorded(VECTORS, opt=opt) == table[table.index(("input", "frontend")) :]
    clean_ups = {(name, "swar") for name in pipeline.PASSES}
    absent = {("preprocess", "frontend"), ("input", "frontend"), *clean_ups}
    assert recorded(RX, opt=opt) == [stage for stage in table if stage not in absent]


def test_the_table_drives_the_compiler(monkeypatch):
    without = [row for row in pipeline.BACK_END if row.name != "layout"]
    monkeypatch.setattr(pipeline, "BACK_END", without)
    assert recorded(RX)[-len(listed(without, 2)) :] == listed(without, 2)


def test_every_row_is_explained():
    explained = {name for names in EXPLAINED.values() for name in names}
    assert {row.name for row in pipeline.STAGES if row.name} <= explained
    assert set(TERMS) == explained


def test_reading_the_table_loads_neither_llvm_nor_a_front_end():
    script = "import sys, compiler.pipeline; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert "compiler.pipeline" in loaded
    heavy = ("llvmlite", "compiler.llvm", "compiler.frontend.rx.", "compiler.frontend.llvm_ir.")
    assert not [name for name in loaded if name.startswith(heavy)]


def test_a_compilation_keeps_the_passes_that_it_began_with():
    seen = []
    with plugins_forgotten_afterwards():
        earlier = compiler.compile(RX)
        compiler.register_pass("spy")(lambda function, ctx: seen.append(function.name))
        earlier.optimized_module()  # compiles again
        assert not seen
        assert ("spy", "optimize") in recorded(RX)
        assert "main" in seen


@pytest.mark.parametrize("passes", [None, ("dce",)])
def test_an_unknown_level_is_refused_by_name(passes):
    with pytest.raises(compiler.UsageError, match="no level 4"):
        compiler.compile(RX, Options(opt=4, passes=passes))
