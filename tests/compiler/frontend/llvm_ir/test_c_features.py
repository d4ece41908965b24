"""What C needs beyond integers stays in our pipeline, and does what gcc's build does."""

import random
import subprocess
from pathlib import Path

import pytest

from compiler import Options, compile
from compiler.execute.interpreter import interpret
from compiler.ir.printer import print_ir
from compiler.pipeline import LEVELS
from tests.compiler.frontend.llvm_ir.checks import assert_sound_text
from tests.compiler.passes.support import run_passes
from tests.support import needs

pytestmark = needs("clang", "gcc")

# The headers are this machine's, so the other target gets its own `va_list` but not its libc.
TARGETS = {
    "x86_64": [],
    "riscv64": [
        "--target=riscv64-linux-gnu",
        "-isystem/usr/include/x86_64-linux-gnu",
        "-D__x86_64__",
    ],
}


@pytest.fixture(
    scope="module", params=sorted(Path(__file__).with_name("c").glob("*.c")), ids=lambda p: p.stem
)
def program(request, tmp_path_factory):
    executable = tmp_path_factory.mktemp("gcc") / "program"
    subprocess.run(["gcc", "-w", request.param, "-o", executable, "-lm"], check=True)
    done = subprocess.run([executable], capture_output=True, timeout=60)
    return request.param, ("exit", done.returncode, done.stdout.decode())


@pytest.mark.parametrize("target", TARGETS)
def test_as_c_source(program, target):
    path, expected = program
    options = Options(target=target, verify=True)
    compilation = compile(path.read_text(), options, language="c", llvm_passes=False).check()
    assert compilation.trace.manifest.lane == "own"
    result = compilation.run()
    assert (result.outcome, result.exit_code, result.stdout) == expected


CONTAINERS = r"""
#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <vector>
struct Shape { virtual double area() const = 0; virtual ~Shape() { std::cout << "gone\n"; } };
struct Square : Shape { double side = 1.5; double area() const override { return side * side; } };
Square square;
Shape *volatile shape = &square;
int main() {
    std::vector<std::string> words{"pear", "fig", "pear"};
    std::sort(words.begin(), words.end());
    std::map<std::string, double> areas;
    for (auto &word : words) areas[word] += shape->area();
    for (auto &[word, area] : areas) std::cout << word << ' ' << area << '\n';
}"""


@pytest.mark.parametrize("target", TARGETS)
def test_cpp_containers_and_virtual_calls(target):
    compilation = compile(CONTAINERS, Options(target=target), language="c++", llvm_passes=False)
    assert compilation.check().trace.manifest.lane == "own"
    assert compilation.run().stdout == "fig 2.25\npear 4.5\ngone\n"


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("target", TARGETS)
def test_same_as_gcc(program, target, level):
    path, expected = program
    command = ["clang", "-w", *TARGETS[target], level, "-S", "-emit-llvm", "-o", "-", path]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    shuffled = ["mem2reg", *random.Random(path.stem).choices(LEVELS[2], k=15)]
    for passes in ((), LEVELS[2], shuffled):
        module = run_passes(text, passes)
        result = interpret(module)
        assert (result.outcome, result.exit_code, result.stdout) == expected, result.message
    assert_sound_text(print_ir(module))
