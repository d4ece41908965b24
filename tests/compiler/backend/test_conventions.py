"""C that leans on the calling convention prints on every target what gcc's build does."""

from pathlib import Path

import pytest

import compiler
from tests.compiler.backend.support import output, run_tool
from tests.support import needs

SOURCE = Path(__file__).with_name("conventions.c")


@needs("gcc")
@pytest.mark.parametrize("target", ["riscv64", "riscv32", "x86_64"])
def test_floats_cross_every_kind_of_call(target, tmp_path):
    run_tool("gcc", "-ffp-contract=off", SOURCE, "-lm", "-o", tmp_path / "program")
    options = compiler.Options(target=target, verify=True)
    compilation = compiler.compile(SOURCE.read_text(), options, language="c", trace=False).check()
    assert compilation.trace.manifest.lane == "own"
    assert output(compilation) == run_tool(tmp_path / "program").decode()
