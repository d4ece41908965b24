"""The simulator's counts, against the yardstick and against stepping one instruction at a time."""

from collections import Counter

import msgspec
import pytest

from benchmarks.code_quality import rvcost
from compiler.execute.engines import execute
from compiler.execute.processors.x86 import x86_cost
from compiler.support.options import RunOptions
from tests.compiler.execute.support import after_printing, build, needs_native, run
from tests.support import needs_shared

TARGETS = ["riscv64", "x86_64"]
COLLATZ = """fn main() {
    let mut n: i32 = getInt();
    let mut steps: i32 = 0;
    while n != 1 {
        if n % 2 == 0 { n = n / 2; } else { n = 3 * n + 1; printlnInt(n / (steps + 1)); }
        steps += 1;
    }
    printlnInt(steps);
}"""


class Stepper:
    """A breakpoint on every row: slow, and independent of the hook that counts by blocks."""

    def __init__(self, executable):
        self.rows, self.seen = executable.rows, Counter()

    def breakpoints(self):
        return {r.offset: lambda _, r=r: self.seen.update([r.row]) for r in self.rows if r.size}

    def report(self, _machine):
        return msgspec.json.encode(dict(self.seen))


def stepped(executable, stdin):
    result = execute(executable, stdin, RunOptions(), watcher=Stepper(executable))
    return msgspec.json.decode(result.watched, type=dict[int, int])


@needs_shared
@pytest.mark.parametrize("lane", ["own", "llvm"])
def test_totals_equal_the_yardsticks(lane, tmp_path):
    compilation = build(COLLATZ, lane=lane)
    (tmp_path / "a.out").write_bytes(compilation.executable().elf)
    theirs, ours = rvcost().run(str(tmp_path / "a.out"), b"27"), compilation.run(b"27")
    assert (ours.instructions, ours.cycles) == (theirs.instructions, theirs.cycles)
    assert ours.stdout_bytes == theirs.stdout
    assert sum(ours.classes.values()) == ours.instructions
    assert ours.memory_accesses == ours.classes["load"] + ours.classes["store"]
    shares = sum(function.instructions for function in ours.profile.functions.values())
    assert shares + ours.profile.runtime_instructions == ours.instructions


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("lane", ["own", "llvm"])
def test_each_row_is_counted_exactly(target, lane):
    compilation = build(COLLATZ, target, lane=lane)
    result = compilation.run(b"27")
    rows = result.profile.functions["main"].rows
    assert rows == stepped(compilation.executable(), b"27")
    assert {111, 41} <= set(rows.values())  # the steps from 27, and the odd ones among them
    assert (result.cycles is None) == (target == "x86_64")


@pytest.mark.parametrize("target", TARGETS)
def test_a_fault_counts_only_what_ran_before_it(target):
    stores = "store volatile i32 1, ptr @cell\n" * 3
    wild = "store volatile i32 1, ptr inttoptr (i64 305419896 to ptr)\n"
    compilation = build(after_printing(f"{stores}{wild}{stores}ret i32 0"), target)
    result, executable = compilation.run(), compilation.executable()
    began = stepped(executable, b"")
    *finished, faulting = [row for row in executable.rows if row.row in began]
    assert faulting.line == result.line == 11
    assert result.profile.functions["main"].rows == {row.row: 1 for row in finished}


@pytest.mark.parametrize(
    ("instruction", "kind", "accesses"),
    [
        ("mov eax, dword ptr [rdi]", "load", 1),
        ("mov dword ptr [rdi], eax", "store", 1),
        ("add dword ptr [rdi], eax", "arithmetic", 2),
        ("cmp dword ptr [rdi], eax", "arithmetic", 1),
        ("lea rax, [rdi + 8]", "arithmetic", 0),
        ("imul eax, dword ptr [rdi]", "multiply", 1),
        ("idiv ecx", "divide", 0),
        ("jle 0x10", "branch", 0),
        ("call qword ptr [rax]", "jump", 2),
        ("push rbx", "store", 1),
    ],
)
def test_x86_classes(instruction, kind, accesses):
    mnemonic, _, operands = instruction.partition(" ")
    assert x86_cost(mnemonic, operands)[:2] == (kind, accesses)


@needs_native
def test_a_native_run_has_times_and_no_counts():
    result = run(COLLATZ, "x86_64", "native", b"27")
    assert (result.instructions, result.cycles, result.profile) == (None, None, None)
    assert 0 < result.seconds == result.timing.minimum <= result.timing.median
    assert result.stdout.endswith("111\n")
