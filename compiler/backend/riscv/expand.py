"""The last edits before encoding: pseudo-instructions become real ones, and branches must reach.

A branch reaches 4 KiB and `j` 1 MiB. One that falls short is made longer, which may push others out
of range, so this repeats until all fit.
"""

from compiler.backend.machine.mir import MBlock, MFunction, MInstr
from compiler.backend.riscv.constants import (
    POOL_CYCLES,
    cycles_for_float,
    cycles_to_build,
    repeated_half,
    steps_to_build,
)
from compiler.backend.riscv.isa import (
    BRANCHES,
    FLOAT_CONSTANTS,
    OPPOSITE,
    SCRATCH,
    ZERO,
    fits_immediate,
)
from compiler.backend.riscv.printer import number_text
from compiler.ir.types import I64
from compiler.ir.values import Global, const

BRANCH_REACH, JUMP_REACH = 1 << 12, 1 << 20


def size_of(instr: MInstr) -> int:
    """A far call or jump is `auipc` and `jalr`."""
    return 8 if instr.op == "jump" or (instr.op == "call" and instr.symbol) else 4


def expand_constants(function: MFunction, pool: dict[int, Global]) -> None:
    """`pool` collects the constants that are quicker to load than to build."""
    for block in function.blocks:
        code: list[MInstr] = []
        for instr in block.instrs:
            if instr.op == "la":
                code += _through_symbol(function, instr, "addi")
            elif instr.op in FLOAT_CONSTANTS:
                code += _float_constant(function, instr, pool)
            elif instr.op != "li" or fits_immediate(value := instr.imm):
                code.append(instr)
            elif cycles_to_build(value) == POOL_CYCLES:
                instr.symbol, instr.imm = _pooled(value, pool), 0
                code += _through_symbol(function, instr, "ld")
            else:
                code += _build(function, instr, value)
                code[-1].id = instr.id
        block.instrs = code


def _pooled(value: int, pool: dict[int, Global]) -> str:
    name = f"rx.constant.{value % (1 << 64):x}"
    pool[value] = Global(name, I64, const(I64, value), constant=True)
    return name


def _float_constant(function: MFunction, instr: MInstr, pool: dict[int, Global]) -> list[MInstr]:
    """No instruction puts a number in a float register: it comes through SCRATCH, or memory."""
    bits, is_double = instr.imm, instr.op == "li.d"
    instr.comment = number_text(instr)
    first = function.instr(instr.source._replace(variable=""), "lui", (SCRATCH,))
    exceeds_word = is_double and function.machine.word_bits == 32
    if (
        cycles_for_float(bits, exceeds_word) == POOL_CYCLES
    ):  # never a single, which two steps can build
        first.symbol = instr.symbol = _pooled(bits, pool)
        instr.become("fld", (SCRATCH,))
        return [first, instr]
    move = "fcvt.d.w" if exceeds_word else "fmv.d.x" if is_double else "fmv.w.x"
    instr.become(move, (SCRATCH if bits else ZERO,))
    return [*_build(function, first, bits), instr] if bits else [instr]


def _through_symbol(function: MFunction, instr: MInstr, op: str) -> list[MInstr]:
    low = function.instr(instr.source, op, instr.defs, instr.defs, instr.imm)
    low.symbol = instr.symbol
    instr.become("lui", (), instr.imm)
    return [instr, low]


def _build(function: MFunction, model: MInstr, value: int) -> list[MInstr]:
    source, result, steps = model.source, model.defs, steps_to_build(value)
    half = repeated_half(value)
    if half is not None and len(steps) > cycles_to_build(value) and result != (SCRATCH,):
        return [
            *_build(function, model, half),
            function.instr(source, "slli", (SCRATCH,), result, 32),
            function.instr(source, "add", result, (*result, SCRATCH)),
        ]
    (first, imm), *rest = steps
    if function.machine.word_bits == 32:  # its plain addition wraps as `addiw` does
        rest = [("addi", low) for _, low in rest]
    code = [function.instr(source, "li" if first == "addi" else first, result, (), imm)]
    return code + [function.instr(source, op, result, result, imm) for op, imm in rest]


def block_offsets(function: MFunction) -> tuple[dict[MBlock, int], int]:
    """Where each block starts, and where the last one ends."""
    offsets, offset = {}, 0
    for block in function.blocks:
        offsets[block] = offset
        offset += sum(map(size_of, block.instrs))
    return offsets, offset


def relax_branches(function: MFunction) -> None:
    changed = sum(len(block.instrs) for block in function.blocks) * 8 >= BRANCH_REACH
    while changed:
        changed = False
        offsets, end = block_offsets(function)
        blocks = []
        for block, following in function.blocks_and_next():
            blocks.append(block)
            position = offsets[following] if following else end
            for instr in block.instrs[:-3:-1]:
                position -= size_of(instr)
                reach = BRANCH_REACH if instr.op in BRANCHES else JUMP_REACH
                if instr.op == "jump" or not instr.target:
                    continue
                if not -reach <= offsets[instr.target] - position < reach:
                    blocks += _lengthen(function, block, instr, following)
                    far = f"its target is over {reach >> 10} KiB away"
                    message = f"{far}, so it takes a longer form"
                    function.remark(instr, message)
                    changed = True
        function.blocks = blocks


def _lengthen(
    function: MFunction, block: MBlock, instr: MInstr, following: MBlock | None
) -> list[MBlock]:
    """A branch skips over a jump to its target. Returns the block that this needs, if any."""
    if instr.op == "j":
        instr.become("jump", ())
        return []
    added = []
    if instr is not block.instrs[-1]:
        following = function.unplaced_block("near", instr.source)
        following.instrs.append(block.instrs.pop())
        added.append(following)
    jump = function.instr(instr.source, "j")
    jump.target, instr.target = instr.target, following
    instr.become(OPPOSITE[instr.op], instr.uses)
    block.instrs.append(jump)
    return added
