"""Copying a whole loop and joining the copies up, for unrolling, peeling and unswitching."""

from typing import NamedTuple

from compiler.analysis.loops import Loop, exits
from compiler.ir.nodes import Block, Instr, Module
from compiler.ir.ops import Op
from compiler.ir.types import VectorType
from compiler.ir.values import Value
from compiler.passes.helpers.cloning import SsaRepair, copy_blocks

_FREE = frozenset({Op.PHI, Op.BR, Op.GEP})
_VECTOR_SIZE = 4  # it may take several registers, or several masks
WHY_NOT_COPIED = "copying its alloca would hide a stack slot behind a phi"


class Body(NamedTuple):
    """What stands for a loop's blocks and values in one copy of it."""

    blocks: dict[Block, Block]
    values: dict[Value, Value]

    def of(self, value: Value) -> Value:
        return self.values.get(value, value)

    def instr(self, instr: Instr) -> Instr:
        copy = self.of(instr)
        assert isinstance(copy, Instr)
        return copy


def instrs_of(loop: Loop[Block]) -> list[Instr]:
    return [instr for block in loop.blocks for instr in block.instrs]


def size_of(loop: Loop[Block]) -> int:
    """About how many machine instructions it takes."""
    work = [instr for instr in instrs_of(loop) if instr.op not in _FREE]
    return sum(_VECTOR_SIZE if isinstance(instr.type, VectorType) else 1 for instr in work)


def instr_count(module: Module) -> int:
    return sum(len(block.instrs) for function in module.definitions() for block in function.blocks)


def growth_budget(module_size: int, share: float, floor: int) -> int:
    """How many instructions copying may add: this share of the module, plus the floor."""
    return floor + int(share * module_size)


def can_be_copied(loop: Loop[Block]) -> bool:
    return all(instr.op is not Op.ALLOCA for instr in instrs_of(loop))


def itself(loop: Loop[Block]) -> Body:
    return Body({block: block for block in loop.blocks}, {})


def copies_of(loop: Loop[Block], count: int, repair: SsaRepair) -> list[Body]:
    """Loops that leave as this one does, but that nothing enters yet. The caller places them."""
    inside, exit_edges = loop.blocks, exits(loop)
    used_after = [i for i in instrs_of(loop) if any(user.block not in inside for user in i.users)]
    bodies = []
    for _ in range(count):
        values: dict[Value, Value] = {}
        bodies.append(body := Body(copy_blocks(inside, loop.header.function, values), values))
        for instr in used_after:
            repair.add_copy(instr, body.instr(instr))
        for source, target in exit_edges:
            for phi in target.phis():
                phi.add_incoming(body.of(phi.incoming(source)), body.blocks[source])
    return bodies


def blocks_of(bodies: list[Body]) -> list[Block]:
    return [block for body in bodies for block in body.blocks.values()]


def chain(loop: Loop[Block], links: list[tuple[Body, Body]]) -> None:
    """Send the back edges of each first body to the header of the second instead."""
    header = loop.header
    carried = {latch: {phi: phi.incoming(latch) for phi in header.phis()} for latch in loop.latches}
    for body, _ in links:
        for latch, values in carried.items():
            for phi in values:
                body.instr(phi).remove_incoming(body.blocks[latch])
    for body, following in links:
        for latch, values in carried.items():
            source = body.blocks[latch]
            source.terminator.replace_block(body.blocks[header], following.blocks[header])
            for phi, value in values.items():
                following.instr(phi).add_incoming(body.of(value), source)
