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
    source = SOURCE.read_text()
    if target == "riscv32":  # two words make a `long long` there, and C has nothing wider
        source = source.replace("__int128", "long long").replace("<< 80", "<< 50")
    (tmp_path / "program.c").write_text(source)
    run_tool("gcc", "-ffp-contract=off", tmp_path / "program.c", "-lm", "-o", tmp_path / "program")
    options = compiler.Options(target=target, verify=True)
    compilation = compiler.compile(source, options, language="c", trace=False).check()
    assert compilation.trace.manifest.lane == "own"
    assert output(compilation) == run_tool(tmp_path / "program").decode()
