"""The general stages work from the machine description alone, with any number of classes."""

import ast
from pathlib import Path

import pytest

from compiler import backend
from compiler.backend.machine.frequencies import estimate_frequencies
from compiler.backend.machine.hoist import hoist
from compiler.backend.machine.layout import lay_out_blocks
from compiler.backend.machine.phis import eliminate_phis
from compiler.backend.machine.shrink_wrap import split_at_prologue
from compiler.backend.regalloc import allocate_registers, coloring
from compiler.backend.regalloc.checker import AllocationError, Checker
from compiler.backend.regalloc.problem import Problem
from compiler.backend.regalloc.spill_cleanup import clean_spills
from compiler.backend.riscv import isa
from tests.compiler.backend.support import ALLOCATORS, PHI_STYLES
from tests.compiler.backend.toy_machine import D4, FLOAT, I4, INT, TOY, emulate, program


def allocate(function):
    for stage in (estimate_frequencies, hoist, split_at_prologue, eliminate_phis):
        stage(function)
    checker = Checker(function)
    allocate_registers([function], function.ctx)
    checker.check()
    return checker


def instructions(function):
    return [instr for block in function.blocks for instr in block.instrs]


@pytest.mark.parametrize("registers", [3, None])
@pytest.mark.parametrize("phi", PHI_STYLES)
@pytest.mark.parametrize("regalloc", ALLOCATORS)
def test_two_register_classes(regalloc, phi, registers):
    for seed in range(4):
        function = program(seed, regalloc=regalloc, phi=phi, registers=registers)
        expected = emulate(function)
        assert {type(value) for value in expected} == {int, float}
        checker = allocate(function)
        assert emulate(function) == expected, seed
        code = instructions(function)
        assert all(r < TOY.first_virtual for instr in code for r in instr.defs + instr.uses)
        assert {i.op for i in code if i.spill_slot} == {"get.i", "put.i", "get.d", "put.d"}
        slots = function.spill_slots
        assert {(slot.size, slot.align) for slot in slots} == {(4, 4), (8, 8)}
        assert len({slot.name for slot in slots}) == len(slots)
        clean_spills(function)
        checker.check()
        lay_out_blocks(function)
        assert emulate(function) == expected, seed


def test_values_of_different_classes_do_not_interfere():
    function = program(0)
    eliminate_phis(function)
    graph, _ = coloring._interference(Problem(function))
    edges = {(node.register_class, other.register_class) for node in graph for other in graph[node]}
    assert edges == {(INT, INT), (FLOAT, FLOAT)}


@pytest.mark.parametrize(
    ("op", "field", "wrong", "message"),
    [
        ("put.d", "op", INT.store, "does not suit class float"),
        ("get.i", "op", FLOAT.load, "does not suit class int"),
        ("copy.d", "op", INT.move, "cannot copy from class float"),
        ("scale", "defs", (I4,), "not in a register that it may use"),
        ("round", "defs", (D4,), "not in a register that it may use"),
    ],
)
def test_the_checker_rejects_the_wrong_class(op, field, wrong, message):
    function = program(0, regalloc="spill-all")
    checker = allocate(function)
    setattr(next(instr for instr in instructions(function) if instr.op == op), field, wrong)
    with pytest.raises(AllocationError, match=message):
        checker.check()


def test_the_checker_rejects_a_slot_that_is_too_small():
    function = program(0)
    checker = allocate(function)
    next(slot for slot in function.spill_slots if slot.size == FLOAT.size).size = INT.size
    with pytest.raises(AllocationError, match="does not suit class float"):
        checker.check()


@pytest.mark.parametrize("folder", ["machine", "regalloc"])
def test_general_code_spells_no_mnemonic_or_register(folder):
    words = {*isa.REGISTER_NAMES, *isa.ARITHMETIC, *isa.LOADS, *isa.STORES, *isa.BRANCHES}
    words |= {*isa.BLOCK_ENDS, "mv", "riscv64"}  # `call` is also a field's name in `__slots__`
    paths = list((Path(backend.__file__).parent / folder).glob("*.py"))
    assert paths
    for path in paths:
        nodes = ast.walk(ast.parse(path.read_text()))
        assert not words & {node.value for node in nodes if isinstance(node, ast.Constant)}, path
