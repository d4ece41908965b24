"""Every corpus program prints what it should, however it is compiled and run."""

import csv
import subprocess

import pytest

from compiler import Options, RunOptions, compile, resume
from tests.compiler.frontend.llvm_ir.checks import assert_sound_stages
from tests.support import CORPUS, corpus_programs, needs, needs_shared, normal_output

pytestmark = needs_shared

PROGRAMS = corpus_programs()
each_program = pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)


def short_programs():
    if not PROGRAMS:
        return []
    with (CORPUS / "llvm-cost.tsv").open() as table:
        rows = csv.DictReader(table, delimiter="\t")
        short = {row["program"] for row in rows if int(row["instructions"]) < 200_000}
    return [path for path in PROGRAMS if path.stem in short]


def input_of(path):
    return path.with_suffix(".in").read_bytes()


def assert_output(path, status, stdout):
    assert (status, normal_output(stdout)) == (
        0,
        normal_output(path.with_suffix(".out").read_text()),
    )


def assert_runs(path, compilation, engine):
    result = compilation.run(input_of(path), RunOptions(engine=engine))
    assert result.engine == engine
    assert_output(path, result.exit_code, result.stdout)


@needs("qemu-riscv64")
@each_program
@pytest.mark.parametrize("opt", [0, 2])
def test_both_targets_on_every_machine(path, opt, tmp_path):
    riscv = compile(path.read_bytes(), Options(opt=opt, verify=True)).check()
    assert_runs(path, riscv, "sim")

    elf = tmp_path / "program"
    elf.write_bytes(riscv.executable().elf)
    elf.chmod(0o755)
    done = subprocess.run(
        ["qemu-riscv64", elf], input=input_of(path), capture_output=True, timeout=300
    )
    assert_output(path, done.returncode, done.stdout.decode())

    optimised = riscv.trace.manifest.portable_stages[-1]
    x86 = resume(riscv.trace, optimised.key, Options(target="x86_64", verify=True), trace=False)
    assert_runs(path, x86, "sim")
    assert_runs(path, x86, "native")


@pytest.mark.parametrize("path", short_programs(), ids=lambda path: path.stem)
@pytest.mark.parametrize("opt", [0, 2])
def test_the_shorter_ones_on_the_interpreter(path, opt):
    compilation = compile(
        path.read_bytes(), Options(opt=opt, verify=True), trace=False, lower=False
    )
    assert_runs(path, compilation, "interp")


@pytest.mark.parametrize(
    "path", sorted(PROGRAMS, key=lambda p: p.stat().st_size)[:4], ids=lambda p: p.stem
)
def test_every_stage_is_valid_llvm_ir_that_parses_back(path):
    options = Options(verify=True)
    assert_sound_stages(
        compile(path.read_bytes(), options, stop_after="gc-safepoints").check().trace
    )
