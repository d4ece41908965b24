"""Every heap program, collecting at every safepoint, against the interpreter, which never does."""

import subprocess
from functools import cache
from pathlib import Path

import pytest
from msgspec.structs import replace

from compiler.execute.engines import execute
from compiler.link.linker import link
from compiler.runtime import runtime_object
from compiler.support.options import RunOptions
from tests.compiler.lower.gc.support import CONFIGURATIONS, CORNERS, STRESS, build, named, printed
from tests.support import SHARED, needs, needs_shared

DIRECTORY = Path(__file__).parent / "programs"
PROGRAMS = sorted(path.name for path in DIRECTORY.iterdir())
STDIN = b"first line\r\nsecond\n"


def source(name):
    return (DIRECTORY / name).read_text()


@cache
def expected(name):
    return printed(build(source(name), opt=0).run(STDIN, RunOptions(engine="interp")))


@pytest.mark.parametrize("configuration", CONFIGURATIONS, ids=named)
@pytest.mark.parametrize("name", PROGRAMS)
def test_under_stress(name, configuration):
    result = build(source(name), **configuration).run(STDIN, STRESS)
    assert printed(result) == expected(name)
    assert result.gc.collections >= 10


@pytest.mark.parametrize("name", PROGRAMS)
def test_with_few_registers_and_copied_phis(name):
    result = build(source(name), registers=4, phi="copies").run(STDIN, STRESS)
    assert printed(result) == expected(name)


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("opt", [0, 2])
def test_with_32_bit_pointers(name, opt):
    result = build(source(name), target="riscv32", opt=opt).run(STDIN, STRESS)
    assert printed(result) == expected(name)
    assert result.gc.collections >= 10


@pytest.mark.parametrize("configuration", CORNERS[:3], ids=named)
@pytest.mark.parametrize("name", ["interior.rx", "ir_roots.ll", "stack_aggregates.rx"])
def test_with_all_roots_gathered_into_arrays(name, configuration, monkeypatch):
    monkeypatch.setattr("compiler.lower.gc.root_arrays.MOST_ROOTS", 1)
    result = build(source(name), **configuration).run(STDIN, STRESS)
    assert printed(result) == expected(name)


@pytest.mark.parametrize("name", PROGRAMS)
def test_natively_with_and_without_stress(name):
    compilation = build(source(name), target="x86_64")
    for stress in (False, True):
        result = compilation.run(STDIN, RunOptions(engine="native", gc_stress=stress))
        assert printed(result) == expected(name)


@needs("qemu-riscv64")
def test_the_executable_collects_under_qemu(tmp_path):
    program = tmp_path / "trees"
    executable = build(source("trees.rx")).executable()
    program.write_bytes(executable.patched({"rx.host": b"\1"}))  # its first word is the stress flag
    program.chmod(0o700)
    done = subprocess.run(["qemu-riscv64", program], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (0, expected("trees.rx"))


@needs("rustc")
@needs_shared
@pytest.mark.parametrize(
    "name", [n for n in PROGRAMS if n.endswith(".rx") and not source(n).startswith("// Not Rust")]
)
def test_the_interpreter_agrees_with_rustc(name, tmp_path):
    text = source(name) + (SHARED / "tools" / "prelude.rs").read_text()
    command = ["rustc", "--edition=2021", "-Awarnings", "-", "-o", tmp_path / "program"]
    subprocess.run(command, input=text, text=True, check=True)
    done = subprocess.run([tmp_path / "program"], input=STDIN, capture_output=True, check=True)
    assert done.stdout.decode() == expected(name)


THREE_ROOTS = """
fn litter(n: i32) -> i32 {
    if n == 0 { 0 } else { n.to_string().len() as i32 + litter(n - 1) }
}
fn main() {
    let text = String::from("text");
    let boxed = Box::<i32>::new(5);
    let pair = [String::from("left"), String::from("right")];
    printlnInt(litter(getInt()));
    println(text.as_str());
    printlnInt(*boxed);
    println(pair[getInt() as usize].as_str());
}
"""


@pytest.mark.parametrize("configuration", CORNERS, ids=named)
def test_dropping_any_one_root_from_a_map_is_caught(configuration):
    code = build(THREE_ROOTS, passes=("mem2reg",) * configuration["opt"], **configuration).code
    index, safepoint = next(
        (i, s) for i, s in enumerate(code.safepoints) if s.function == "main" and s.line == 9
    )

    def run(roots):
        maps = [*code.safepoints[:index], replace(safepoint, roots=roots)]
        tampered = replace(code, safepoints=maps + code.safepoints[index + 1 :])
        return execute(link(tampered, runtime_object(code.target)), b"3 1", STRESS).stdout

    right = "3\ntext\n5\nright\n"
    assert sorted(root.name for root in safepoint.roots) == ["boxed", "pair", "text"]
    assert run(safepoint.roots) == right
    for dropped in safepoint.roots:
        assert run([root for root in safepoint.roots if root is not dropped]) != right, dropped


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_a_missing_map_is_a_fault_not_a_guess(target):
    code = build(THREE_ROOTS, opt=0, target=target).code
    tampered = replace(code, safepoints=[s for s in code.safepoints if s.function == "main"])
    result = execute(link(tampered, runtime_object(target)), b"3 1", STRESS)
    assert result.outcome == "fault"
    assert "no stack map for the return address 0x" in result.stderr
