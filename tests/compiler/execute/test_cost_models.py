"""The cost models, against Cachegrind and against a plain model fed by Unicorn's own hooks."""

import re
import subprocess
from collections import Counter, OrderedDict, defaultdict
from functools import cache

import pytest
import unicorn
from msgspec.structs import replace

import compiler
from app.examples import examples
from compiler import Options, RunOptions, UsageError
from compiler.execute.machine import SimulatedMachine
from compiler.execute.processors import processor_of
from compiler.link.host import Host
from compiler.targets import TARGETS
from tests.compiler.execute.support import needs_native

CACHES = RunOptions(cost_model="caches")
TINY = replace(CACHES, l1_bytes=384, l1_ways=3, l2_bytes=2048, l2_ways=2, line_bytes=32)
MIXED = """
fn depth(n: i32) -> i32 { if n < 2 { n } else { depth(n - 1) + depth(n - 2) } }
fn main() {
    let mut v = Vec::new();
    let mut seed = getInt();
    for _ in 0..getInt() {
        seed = (seed * 75 + 74) % 65537;
        v.push(seed);
    }
    v.sort();
    let mut bytes = [0u8; 999];
    for x in &v { bytes[*x as usize % 999] += 1; }
    println!("{} {} {}", v[7], bytes[5], depth(9));
}
"""


@cache
def built(name, target):
    source = examples()[name].source if name in examples() else MIXED
    return compiler.compile(source, Options(target=target), trace=False).check()


class PlainModel:
    def __init__(self, options):
        self.options, self.seen = options, Counter()
        self.sets = defaultdict(OrderedDict)
        self.counters, self.history = defaultdict(lambda: 1), 0

    def depth(self, line):
        for level in 1, 2:
            ways = getattr(self.options, f"l{level}_ways")
            count = getattr(self.options, f"l{level}_bytes") // self.options.line_bytes // ways
            lines = self.sets[level, line % count]
            hit, lines[line] = lines.pop(line, False), True
            if hit:
                return level - 1
            if len(lines) > ways:
                lines.popitem(last=False)
        return 2

    def access(self, _cpu, _kind, address, size, *_):
        first, last = (end // self.options.line_bytes for end in (address, address + size - 1))
        depth = max(self.depth(line) for line in range(first, last + 1))
        self.seen.update(data_accesses=1, l1_misses=depth > 0, l2_misses=depth > 1)

    def branch(self, key, taken):
        index = (key ^ self.history) % self.options.predictor_entries
        self.seen.update(branches=1, mispredictions=(self.counters[index] >= 2) != taken)
        self.counters[index] = min(3, max(0, self.counters[index] + (1 if taken else -1)))
        self.history = (2 * self.history + taken) % 2**self.options.history_bits


@pytest.mark.parametrize("history_bits", [0, 5])
@pytest.mark.parametrize("target", [t for t in TARGETS if TARGETS[t].counts_cycles])
def test_a_plain_model_sees_the_same(target, history_bits):
    options = replace(TINY, predictor_entries=64, history_bits=history_bits)
    source = MIXED.replace("getInt()", "150").replace("println!", "let s = format!")
    source = source.replace("depth(9));", "depth(9)); std::process::exit(s.len() as i32);")
    compilation = compiler.compile(source, Options(target=target, opt=1), trace=False).check()
    plain, pending = PlainModel(options), []

    def step(cpu, pc, *_):
        if pending:
            plain.branch(pending[0] // 4, pc != pending.pop() + 4)
        if cpu.mem_read(pc, 1)[0] & 0x7F == 0x63:
            pending.append(pc)

    limits = compilation.limits
    room = limits.heap_bytes - compilation.executable().global_bytes
    host = Host(heap_limit=room, stack_bytes=limits.stack_bytes)
    machine = SimulatedMachine(compilation.executable(), processor_of(target), host)
    machine._cpu.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, plain.access)
    machine._cpu.hook_add(unicorn.UC_HOOK_CODE, step)
    result = compilation.run(b"", options)
    assert machine.run() == result.exit_code
    assert {name: getattr(result.model, name) for name in plain.seen} == plain.seen
    assert min(plain.seen.values()) > 50


@needs_native
@pytest.mark.parametrize(
    "name, options",
    [
        ("cache-rows", CACHES),
        ("cache-blocks", replace(CACHES, l1_bytes=49152, l1_ways=12)),
        ("mixed", replace(CACHES, l1_bytes=4096, l1_ways=1, line_bytes=32)),
    ],
)
def test_misses_are_within_two_percent_of_cachegrinds(name, options, tmp_path):
    compilation, stdin = built(name, "x86_64"), b"1 20000"
    program = tmp_path / "program"
    program.write_bytes(compilation.executable().elf)
    program.chmod(0o755)
    geometry = f"--D1={options.l1_bytes},{options.l1_ways},{options.line_bytes}"
    command = ["valgrind", "--tool=cachegrind", "--cache-sim=yes", geometry, program]
    theirs = subprocess.run(command, input=stdin, capture_output=True, cwd=tmp_path, check=True)
    ours = compilation.run(stdin, options)
    assert ours.stdout_bytes == theirs.stdout
    misses = int(re.search(rb"D1  misses: +([\d,]+)", theirs.stderr)[1].replace(b",", b""))
    print(name, ours.model.l1_misses, misses)
    assert ours.model.l1_misses == pytest.approx(misses, rel=0.02)


def test_each_model_prices_the_same_counts():
    run = built("mixed", "riscv64").run
    options = replace(TINY, l1_penalty=7, l2_penalty=1000, branch_penalty=3)
    weights, caches = run(b"1 300"), run(b"1 300", options)
    reimu = run(b"1 300", RunOptions(cost_model="reimu"))
    assert weights.classes == caches.classes == reimu.classes
    assert weights.model is reimu.model is None
    seen, n = caches.model, weights.classes
    stalls = 7 * seen.l1_misses + 1000 * seen.l2_misses + 3 * seen.mispredictions
    assert caches.cycles == weights.cycles + stalls
    assert reimu.cycles == weights.cycles + 60 * (n["load"] + n["store"]) + 8 * n["branch"]
    for result in caches, reimu:
        assert sum(part.cycles for part in result.costs.values()) == result.cycles


@pytest.mark.parametrize("target", TARGETS)
def test_a_run_that_faults_keeps_its_figures(target):
    source = "define i32 @main() {\n %x = load volatile i32, ptr null\n ret i32 %x\n}"
    result = compiler.compile(source, Options(target=target)).run(b"", CACHES)
    assert (result.outcome, result.line) == ("fault", 2)
    assert 0 < result.model.l1_misses <= result.model.data_accesses


@pytest.mark.parametrize(
    "change, words",
    [
        ({"l1_bytes": 30000}, "`l1_bytes` is 30,000, .* such as 16384"),
        ({"l2_ways": 3}, "`l2_bytes` is 262,144, .* such as 196608"),
        ({"l1_bytes": 64}, "such as 512"),
        ({"l1_ways": 0}, "`l1_ways` is 0, but must be from 1"),
        ({"line_bytes": 48}, "`line_bytes` is 48, but must be a power of two"),
        ({"predictor_entries": 16}, "`history_bits` is 8, .* only 4"),
        ({"cost_model": "cache"}, "no cost model `cache`"),
    ],
)
def test_an_impossible_model_is_refused(change, words):
    with pytest.raises(UsageError, match=words):
        built("mixed", "riscv64").run(b"", replace(CACHES, **change))


@pytest.mark.parametrize("engine, words", [("sim", "only RISC-V"), ("interp", "only the sim")])
def test_a_model_that_cannot_apply_says_so(engine, words):
    compilation = compiler.compile("fn main() {}", Options(target="x86_64"))
    (notice,) = compilation.run(b"", RunOptions(engine=engine, cost_model="reimu")).notices
    assert words in notice


def suffered(name, target, stall, first, last):
    """In the lines from the one that has the text `first` to the next that has `last`."""
    lines = examples()[name].source.splitlines()
    start = next(i for i, line in enumerate(lines) if first in line)
    end = next(i for i, line in enumerate(lines) if last in line and i > start)
    counts = profile_of(name, target).stalls[stall].lines
    return sum(counts.get(line + 1, 0) for line in range(start, end))


@cache
def profile_of(name, target):
    return built(name, target).run(b"", examples()[name].run).profile


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
@pytest.mark.parametrize(
    "name, stall, marks, ratio",
    [
        ("cache-rows", "l1_misses", ("fn by_rows", "fn by_columns", "fn main"), 15),
        ("cache-blocks", "l1_misses", ("fn blocked", "fn main", "fn plain", "fn blocked"), 30),
        ("branch-prediction", "mispredictions", ("mut first", "mut second", "println"), 50),
    ],
)
def test_each_example_shows_its_lesson_when_optimised(name, stall, marks, ratio, target):
    good, bad = (suffered(name, target, stall, *ends) for ends in (marks[:2], marks[-2:]))
    assert bad > ratio * good > 0


def test_blocking_takes_more_instructions_and_fewer_cycles():
    source = examples()["cache-blocks"].source
    blocked, plain = (
        compiler.compile(re.sub(rf"\n    {left_out}\(&a.*", "", source)).run(b"", CACHES)
        for left_out in ("plain", "blocked")
    )
    assert blocked.instructions > plain.instructions
    assert blocked.cycles < 0.9 * plain.cycles
