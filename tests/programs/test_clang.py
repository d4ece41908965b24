"""Real clang output behaves here as the same C does when gcc builds it against the real libc."""

import subprocess
from pathlib import Path

import pytest

from compiler import Options, RunOptions, compile
from tests.compiler.frontend.llvm_ir.checks import assert_sound_text
from tests.support import needs

pytestmark = needs("clang", "gcc")

INPUT = b"7 hello\nmore text\n"


@pytest.fixture(
    scope="module", params=sorted(Path(__file__).with_name("c").glob("*.c")), ids=lambda p: p.stem
)
def program(request, tmp_path_factory):
    executable = tmp_path_factory.mktemp("gcc") / "program"
    subprocess.run(["gcc", "-w", "-fsigned-char", request.param, "-o", executable], check=True)
    done = subprocess.run([executable], input=INPUT, capture_output=True, timeout=60)
    return request.param, (done.returncode, done.stdout.decode())


@pytest.mark.parametrize(("flags", "opt"), [("-O0", 0), ("-O0 -g", 2), ("-O2", 2), ("-O2 -g", 0)])
def test_same_as_gcc(program, flags, opt):
    path, expected = program
    command = ["clang", "-w", "-fsigned-char", *flags.split(), "-S", "-emit-llvm", "-o", "-", path]
    text = subprocess.run(command, check=True, capture_output=True).stdout
    compilation = compile(text, Options(opt=opt, verify=True)).check()
    assert compilation.trace.manifest.lane == "own"
    for key in ("input", "gc-safepoints"):
        assert_sound_text(compilation.trace.text(key))
    for engine in ("interp", "sim", "native"):
        result = compilation.run(INPUT, RunOptions(engine=engine))
        assert (result.exit_code, result.stdout) == expected, engine
        assert not (engine == "interp" and flags == "-O0" and result.notices)
