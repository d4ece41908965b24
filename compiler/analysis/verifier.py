"""Checks the invariants that every pass may assume and must keep.

- Every block ends in its only terminator and starts with its phis; nothing jumps to the entry.
- A phi has one entry for each predecessor.
- An instruction has the operands and types that its opcode's row asks for (ir/ops.py).
- A definition dominates its uses; a phi uses a value at the end of the matching predecessor.
- Ids are unique, and use lists and predecessor counts agree with a recount.
"""

from collections import Counter

from compiler.analysis.cfg import block_succs
from compiler.analysis.dominators import DominatorTree
from compiler.ir.nodes import Block, Function, Instr, Local, Module
from compiler.ir.ops import Op
from compiler.ir.printer import print_instr
from compiler.ir.typing_rules import type_error
from compiler.ir.values import Symbol


class InvalidIRError(Exception):
    """`culprits` starts with what is wrong. A definition that the error concerns may follow."""

    def __init__(self, problem: str, *culprits: Local | Block) -> None:
        first = culprits[0]
        self.problem = problem
        self.function = first.function.name
        self.ids = tuple(culprit.id for culprit in culprits)
        self.span = first.span
        super().__init__(f"in {first.function.ref}, {_describe(first)}: {problem}")


def _describe(culprit: Local | Block) -> str:
    try:
        return f"`{print_instr(culprit) if isinstance(culprit, Instr) else culprit.ref}`"
    except (ValueError, IndexError):  # too malformed to print
        return f"`{culprit.ref}`"


def verify(module: Module) -> None:
    for function in module.definitions():
        verify_function(function)


def verify_function(function: Function) -> None:
    _check_blocks(function)
    position = {instr: i for block in function.blocks for i, instr in enumerate(block.instrs)}
    for instr in position:
        if problem := type_error(instr):
            raise InvalidIRError(problem, instr)
    _check_uses(function, position)
    _check_dominance(function, position)


def _check_blocks(function: Function) -> None:
    edges: dict[Block, Counter[Block]] = {block: Counter() for block in function.blocks}
    ids = {param.id for param in function.params}
    for block in function.blocks:
        if not block.is_terminated:
            raise InvalidIRError("the block does not end in a terminator such as br or ret", block)
        phi_count = len(block.phis())
        for index, instr in enumerate(block.instrs):
            if instr.block is not block or instr.erased or instr.id in ids:
                raise InvalidIRError("it is erased, listed twice, or in the wrong block", instr)
            ids.add(instr.id)
            if instr.op is Op.PHI and index >= phi_count:
                raise InvalidIRError("phis must come first in their block", instr)
            if instr.op.is_terminator and instr is not block.terminator:
                raise InvalidIRError("a terminator must be last in its block", instr)
        for target in block.terminator.blocks:
            if target not in edges:
                raise InvalidIRError(f"{target.ref} is not in this function", block.terminator)
            if target is function.entry:
                raise InvalidIRError("nothing may jump to the entry block", block.terminator)
            edges[target][block] += 1
    for block, preds in edges.items():
        if dict(preds) != block.preds:
            raise InvalidIRError("its list of predecessors is out of date", block)
        for phi in block.phis():
            if len(phi.blocks) != len(preds) or preds.keys() != set(phi.blocks):
                wanted = ", ".join(pred.ref for pred in preds) or "it has none"
                raise InvalidIRError(f"a phi needs one entry for each predecessor ({wanted})", phi)


def _check_uses(function: Function, instrs: dict[Instr, int]) -> None:
    users: dict[Local, set[Instr]] = {value: set() for value in (*function.params, *instrs)}
    module = function.module
    for instr in instrs:
        for arg in instr.args:
            if isinstance(arg, Local):
                if arg not in users:
                    raise InvalidIRError(f"{arg.ref} is not defined in this function", instr, arg)
                users[arg].add(instr)
            elif isinstance(arg, Symbol) and arg is not (
                module.functions.get(arg.name) or module.globals.get(arg.name)
            ):
                raise InvalidIRError(f"{arg.ref} is not in this module", instr)
    for value, recounted in users.items():
        if value.users.keys() != recounted:
            raise InvalidIRError("its list of users is out of date", value)


def _check_dominance(function: Function, position: dict[Instr, int]) -> None:
    # Built afresh: a cached tree that is out of date could hide the error.
    tree = DominatorTree(function.entry, block_succs)
    for block in tree.order:
        for instr in block.instrs:
            is_phi = instr.op is Op.PHI
            for index, arg in enumerate(instr.args):
                if not isinstance(arg, Instr):
                    continue
                at = instr.blocks[index] if is_phi else block
                if arg.block is at:
                    dominated = is_phi or position[arg] < position[instr]
                else:
                    dominated = at not in tree or (
                        arg.block in tree and tree.dominates(arg.block, at)
                    )
                if not dominated:
                    problem = f"the definition of {arg.ref} does not dominate this use"
                    raise InvalidIRError(problem, instr, arg)
