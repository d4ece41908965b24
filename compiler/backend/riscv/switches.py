"""Instruction selection for `switch`: a binary search, and a jump table where that is quicker.

    bltu %last, %index, .L0.default
    slli %offset, %index, 2
    lui %page, %hi(rx.switch.0.7)
    add %entry, %page, %offset
    lw %case, %lo(rx.switch.0.7)(%entry)        <- a program lies below 2 GiB, so 32 bits do
    jr %case

A table costs the same for any number of cases. The search may split a sparse `switch` into dense
parts, each of which then gets a table.
"""

from typing import NamedTuple

from compiler.analysis.known_bits import possible_ones
from compiler.backend.machine.mir import JumpTable, MBlock
from compiler.backend.riscv.control import Target, compare_and_branch, emit_jump
from compiler.backend.riscv.emitter import Emitter
from compiler.backend.riscv.isa import BRANCH_CYCLES, MEMORY_CYCLES
from compiler.ir.nodes import Block, Instr
from compiler.ir.ops import Op
from compiler.ir.values import ConstInt

_MAX_TESTS_IN_A_ROW = 3  # a switch with more ranges than this is halved first
_MAX_ENTRIES, _MAX_ENTRIES_PER_RUN = 1024, 8
_MAX_PADDING = 4  # entries that are added so that the table starts at 0, and needs no subtraction
_TEST_CYCLES = BRANCH_CYCLES + 1  # with the constant that it compares
_JUMP_CYCLES = 3 + MEMORY_CYCLES + BRANCH_CYCLES


class _Run(NamedTuple):
    """Consecutive cases that go to one block."""

    low: int
    high: int
    target: Block


def emit_switch(e: Emitter, instr: Instr) -> None:
    origin, default = instr.block, instr.blocks[0]
    value = e.signed(instr.args[0])
    pending = [(e.block, _runs(instr))]
    while pending:
        e.block, runs = pending.pop()
        if len(runs) > _MAX_TESTS_IN_A_ROW:
            if not _emit_table(e, instr, value, runs):
                half, below, above = len(runs) // 2, e.new_block("switch"), e.new_block("switch")
                e.branch("blt", value, e.number(runs[half].low), below, above)
                pending += [(above, runs[half:]), (below, runs[:half])]
            continue
        if not runs:
            emit_jump(e, origin, default)
        for count, (low, high, target) in enumerate(runs, 1):
            rest: Target = default if count == len(runs) else e.new_block("switch")
            if low == high:
                compare_and_branch(e, origin, "beq", value, e.number(low), target, rest)
            else:
                distance, width = e.op("sub", value, e.number(low)), e.number(high - low)
                compare_and_branch(e, origin, "bgeu", width, distance, target, rest)
            if isinstance(rest, MBlock):
                e.block = rest


def _runs(switch: Instr) -> list[_Run]:
    cases = [
        (case.signed, target)
        for case, target in zip(switch.args[1:], switch.blocks[1:], strict=True)
        if isinstance(case, ConstInt) and target is not switch.blocks[0]
    ]
    runs: list[_Run] = []
    for number, target in sorted(cases, key=lambda case: case[0]):
        extends = bool(runs) and runs[-1].high == number - 1 and runs[-1].target is target
        runs.append(_Run(runs.pop().low if extends else number, number, target))
    return runs


def _search_cycles(runs: int) -> float:
    """The mean, if every run is as likely as the next."""
    if runs <= _MAX_TESTS_IN_A_ROW:
        return _TEST_CYCLES * (runs + 1) / 2
    halves = runs // 2, runs - runs // 2
    return _TEST_CYCLES + sum(half * _search_cycles(half) for half in halves) / runs


def _emit_table(e: Emitter, switch: Instr, value: int, runs: list[_Run]) -> bool:
    """Whether a table was worth making."""
    origin, default = switch.block, switch.blocks[0]
    low, high = 0 if 0 < runs[0].low <= _MAX_PADDING else runs[0].low, runs[-1].high
    if high - low >= min(_MAX_ENTRIES, _MAX_ENTRIES_PER_RUN * len(runs)):
        return False
    # Its entries count from the function's symbol, which must not come to mean another's code.
    if e.function.weak or len({run.target for run in runs}) <= 2:
        return False
    is_covered = not low and possible_ones(switch.args[0]) <= high
    is_tested = not (is_covered or default.instrs[0].op is Op.UNREACHABLE)
    cycles, by_search = (
        _JUMP_CYCLES + bool(low) + is_tested * _TEST_CYCLES,
        _search_cycles(len(runs)),
    )
    if cycles >= by_search:
        return False

    index = e.add(value, -low)
    if is_tested:
        inside = e.new_block("table")
        compare_and_branch(e, origin, "bltu", e.number(high - low), index, default, inside)
        e.block = inside
    cases = [default] * (high - low + 1)
    for run in runs:
        cases[run.low - low : run.high - low + 1] = [run.target] * (run.high - run.low + 1)
    if not is_tested and default not in cases:  # later stages expect every block to have a way in
        cases.append(default)
    name = e.ir.module.unused_name(f"rx.switch.{e.function.number}.{e.block.id}")
    offset, page = e.op("slli", index, imm=2), e.op("lui")
    e.block.instrs[-1].symbol = name
    address = e.op("lw", e.op("add", page, offset))
    e.block.instrs[-1].symbol = name
    jump, block = e.emit("jr", (), (address,)), e.block
    ways = {case: _way_to(e, origin, case) for case in dict.fromkeys(cases)}
    jump.table, block.succs = JumpTable(name, [ways[case] for case in cases]), list(ways.values())
    for way in block.succs:
        way.preds.append(block)
    search = f"a binary search would take about {by_search:.0f}"
    e.function.remark(jump, f"a jump table of {len(cases)} entries: {cycles} cycles; {search}")
    return True


def _way_to(e: Emitter, origin: Block, target: Block) -> MBlock:
    """Inputs of phis are made in a block of their own, or every case would pay for them."""
    if not target.phis():
        return e.blocks[target]
    e.block = way = e.new_block("case")
    emit_jump(e, origin, target)
    return way
