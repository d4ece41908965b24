"""Branches that become conditional moves on x86-64."""

import pytest

from compiler import Options, compile
from compiler.ir.nodes import Block
from tests.compiler.passes.support import run_passes
from tests.generator import short_branches
from tests.support import needs

SEARCH = """int find(const int *keys, int low, int high, int key) {
  while (low < high) {
    int middle = low + (high - low) / 2;
    if (keys[middle] < key) low = middle + 1; else high = middle;
  }
  return low;
}"""


def trace_of(source, **options):
    return compile(source, Options(**{"target": "x86_64", **options}), language="c").check().trace


@needs("gcc")
def test_random_branches_agree_with_gcc():
    remarks = [remark for seed in range(2) for remark in short_branches.check(seed)]
    for wanted in ("now run", "goes to %scratch", "one store now serves", "at once"):
        assert any(wanted in remark for remark in remarks), wanted


def test_a_binary_search_keeps_its_conditional_moves_and_halves_by_one_shift():
    opcodes = [row.text.split()[0] for row in trace_of(SEARCH).listing("asm", "find").rows()]
    assert sum(opcode.startswith("cmov") for opcode in opcodes) == 2
    assert sum(opcode in ("shr", "sar") for opcode in opcodes) == 1


@pytest.mark.parametrize("options", [{"target": "riscv64"}, {"opt": 1}])
def test_only_x86_at_o2_has_the_stage(options):
    assert "cmov" not in [stage.name for stage in trace_of(SEARCH, **options).manifest.stages]


@pytest.mark.parametrize(
    ("body", "why"),
    [
        ("if (a[i] < best[i]) best[i] = a[i];", "a new least or greatest value"),
        ("if (a[i] == 7) best[x++] = i;", "mostly goes one way"),
        ("if (a[i] < best[i]) x += 2, y ^= i; switch (x) { case 1: g(); case 5: g(); }", "jump"),
    ],
)
def test_a_branch_that_would_be_guessed_well_stays(body, why):
    source = f"""void g(void);
    int f(int *a, int *best, int n, int x, int y) {{
      for (int i = 0; i < n; i += 3) {{ {body} }}
      return x + y;
    }}"""
    assert any(why in r.message for r in trace_of(source).remarks("cmov") if r.kind == "declined")


def test_a_long_chain_of_branches_becomes_one_block_without_moving_its_end_for_each(monkeypatch):
    moved, take_tail = [], Block.take_tail

    def counting(block, source):
        moved.append(len(source.instrs))
        take_tail(block, source)

    monkeypatch.setattr(Block, "take_tail", counting)
    chain = "".join(
        f"""%c{n} = icmp slt i32 %x, {n}
        br i1 %c{n}, label %then{n}, label %join{n}
        then{n}: store i32 {n}, ptr %p
        br label %join{n}
        join{n}: """
        for n in range(1000)
    )
    module = run_passes(f"define void @f(ptr %p, i32 %x) {{ {chain} ret void }}", ["cmov"])
    (block,) = module.functions["f"].blocks
    assert sum(moved) < 30 * len(block.instrs)
