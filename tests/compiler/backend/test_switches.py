"""A `switch` goes to the same block by a search and by a jump table."""

import random

import pytest

from tests.compiler.backend.support import (
    agrees_with_interpreter,
    build,
    messages,
    opcodes,
    output,
    under_qemu,
)

DENSE = range(16)


def program(cases, bits=32, mask=-1, default="br label %join", linkage=""):
    """Prints where each value near a case goes. Some go straight to a phi, or share a block."""
    targets = {
        case: "join" if n == 2 else f"case{n - (n % 5 == 4)}" for n, case in enumerate(cases)
    }
    blocks = [name for name in dict.fromkeys(targets.values()) if name != "join"]
    listed = " ".join(f"i{bits} {case}, label %{name}" for case, name in targets.items())
    bodies = "".join(
        f"{name}:\n  %{name}.r = mul i32 %kept, {n + 2}\n  br label %join\n"
        for n, name in enumerate(blocks)
    )
    ways = [f"[ %{name}.r, %{name} ]" for name in blocks] + ["[ 1000, %entry ]"]
    is_total = default == "unreachable"
    near = [0] if is_total else [-1, 0, 1, 1 << bits - 1, 1 << bits // 2]
    values = sorted({(case + step) % (1 << bits) for case in cases for step in near})
    calls = "".join(
        f"  %r{n} = call i32 @f(i{bits} {value}, i32 7)\n  call void @printlnInt(i32 %r{n})\n"
        for n, value in enumerate(values)
    )
    return f"""declare void @printlnInt(i32)
define {linkage} i32 @f(i{bits} %x, i32 %kept) {{
entry:
  %v = and i{bits} %x, {mask}
  switch i{bits} %v, label %other [ {listed} ]
{bodies}other:
  {default}
join:
  %r = phi i32 {", ".join(ways + ["[ -1, %other ]"] * (not is_total))}
  ret i32 %r
}}
define i32 @main() {{
{calls}  ret i32 0
}}
"""


@pytest.mark.parametrize("seed", range(12))
def test_random_cases_go_where_the_interpreter_goes(seed):
    rng = random.Random(seed)
    target, bits = ("riscv64", "riscv32")[seed % 2], rng.choice((8, 16, 32, 64)[: 4 - seed % 2])
    first = rng.choice((0, 3, -20, 70, -(1 << bits - 1), (1 << bits - 1) - 50))
    cases = rng.sample(range(first, first + 50), 36)
    built = agrees_with_interpreter(
        program(cases, bits),
        target=target,
        opt=rng.choice((0, 2)),
        regalloc=("linear-scan", "graph-coloring", "spill-all")[seed % 3],
        phi=rng.choice(("copies", "split-edges")),
    )
    assert any(name.startswith("rx.switch.") for name in built.code.symbols)


@pytest.mark.parametrize(
    ("source", "tables", "range_tests"),
    [
        (program(DENSE), 1, 1),
        (program(DENSE, mask=15), 1, 0),
        (program(DENSE, mask=31), 1, 1),
        (program(DENSE, default="unreachable"), 1, 0),
        (program([*range(20), *range(9000, 9020)]), 2, 2),
        (program(range(6)), 0, 0),
        (program(range(0, 1600, 100)), 0, 0),
        (program(DENSE, linkage="weak"), 0, 0),
    ],
    ids=["dense", "masked", "half", "total", "clusters", "few", "sparse", "weak"],
)
def test_a_table_is_made_where_it_pays(source, tables, range_tests):
    built = build(source)
    assert output(built) == output(built, "interp")
    assert opcodes(built, "f").count("jr") == tables == messages(built, "isel").count("jump table")
    assert opcodes(built, "f", "isel").count("bltu") == range_tests


def test_qemu_agrees(tmp_path):
    built = build(program(DENSE))
    assert under_qemu(built, tmp_path).stdout.decode() == output(built, "interp")
