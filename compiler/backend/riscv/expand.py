"""The last edits before encoding: pseudo-instructions become real ones, and branches must reach.

A branch reaches 4 KiB and `j` 1 MiB. One that falls short is made longer, which may push others out
of range, so this repeats until all fit.
"""

from compiler.backend.mir import MBlock, MFunction, MInstr
from compiler.backend.riscv.constants import (
    halves,
    length_in_halves,
    steps_to_build,
    through_equal_halves,
)
from compiler.backend.riscv.isa import BRANCHES, OPPOSITE, SCRATCH, fits_immediate
from compiler.context import Context

BRANCH_REACH, JUMP_REACH = 1 << 12, 1 << 20


def size_of(instr: MInstr) -> int:
    """A far call or jump is `auipc` and `jalr`."""
    return 8 if instr.op == "jump" or (instr.op == "call" and instr.symbol) else 4


def expand_constants(function: MFunction) -> None:
    for block in function.blocks:
        code: list[MInstr] = []
        for instr in block.instrs:
            if instr.op == "la":
                low = function.instr(instr.source, "addi", instr.defs, instr.defs, instr.imm)
                low.symbol = instr.symbol
                instr.become("lui", (), instr.imm)
                code += instr, low
            elif instr.op == "li" and not fits_immediate(instr.imm):
                steps = _build(function, instr, instr.defs[0], instr.imm)
                steps[-1].id = instr.id
                code += steps
            else:
                code.append(instr)
        block.instrs = code


def _build(function: MFunction, model: MInstr, register: int, value: int) -> list[MInstr]:
    source, steps = model.source, steps_to_build(value)
    high, low = halves(value)
    if length_in_halves(value) < len(steps) and register != SCRATCH:
        if simpler := through_equal_halves(value):
            code = _build(function, model, register, simpler[0])
            op, imm = simpler[1]
            return [*code, function.instr(source, op, (register,), (register,), imm)]
        code = _build(function, model, register, low)
        code += _build(function, model, SCRATCH, high) if high != low else []
        upper = SCRATCH if high != low else register
        code.append(function.instr(source, "slli", (SCRATCH,), (upper,), 32))
        return [*code, function.instr(source, "add", (register,), (register, SCRATCH))]
    (first, imm), *rest = steps
    code = [function.instr(source, "li" if first == "addi" else first, (register,), (), imm)]
    return code + [function.instr(source, op, (register,), (register,), imm) for op, imm in rest]


def block_offsets(function: MFunction) -> tuple[dict[MBlock, int], int]:
    """Where each block starts, and where the last one ends."""
    offsets, offset = {}, 0
    for block in function.blocks:
        offsets[block] = offset
        offset += sum(map(size_of, block.instrs))
    return offsets, offset


def relax_branches(function: MFunction, ctx: Context) -> None:
    changed = sum(len(block.instrs) for block in function.blocks) * 8 >= BRANCH_REACH
    while changed:
        changed = False
        offsets, end = block_offsets(function)
        blocks = []
        for block, following in zip(function.blocks, [*function.blocks[1:], None], strict=True):
            blocks.append(block)
            position = offsets[following] if following else end
            for instr in block.instrs[:-3:-1]:
                position -= size_of(instr)
                reach = BRANCH_REACH if instr.op in BRANCHES else JUMP_REACH
                if instr.op == "jump" or not instr.target:
                    continue
                if not -reach <= offsets[instr.target] - position < reach:
                    blocks += _lengthen(function, block, instr, following)
                    message = (
                        f"its target is over {reach >> 10} KiB away, so it takes a longer form"
                    )
                    ctx.remark_row(function.name, instr.id, message, instr.source.span)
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
        id_ = function.new_id()
        following = MBlock(id_, f"near.{id_}", instr.source)
        following.instrs.append(block.instrs.pop())
        added.append(following)
    jump = function.instr(instr.source, "j")
    jump.target, instr.target = instr.target, following
    instr.become(OPPOSITE[instr.op], instr.uses)
    block.instrs.append(jump)
    return added
