"""Blocks that we cannot read, but that never run.

musl's `isnan` and its like choose by `sizeof`. In a condition, clang leaves code for `long double`
behind a branch on a constant. Such a block is cut short, and ends in `unreachable`.
"""

from compiler.analysis.cfg import reverse_postorder
from compiler.frontend.llvm_ir.operands import OperandReader
from compiler.frontend.llvm_ir.tokens import Name, read_name
from compiler.ir.nodes import Block, Function
from compiler.ir.ops import Op
from compiler.ir.values import ConstInt, zero
from compiler.support.diagnostics import UnsupportedError


def taken_successors(block: Block) -> tuple[Block, ...]:
    branch = block.terminator if block.is_terminated else None
    if branch and branch.op is Op.BR and branch.args and isinstance(branch.args[0], ConstInt):
        return (branch.blocks[1 - branch.args[0].value],)
    return block.succs if branch else ()


class DeadBlocks:
    def __init__(self) -> None:
        self.errors: dict[Block, UnsupportedError] = {}
        self.skipped: list[Name] = []  # the values that they would have defined

    def cut_short(self, r: OperandReader, error: UnsupportedError) -> None:
        """Skip from the instruction that is being read to the end of its block."""
        cursor = r.cursor
        self.errors[r.builder.block] = error
        cursor.position = r.start
        while cursor.peek() != "}" and not cursor.peek().endswith(":"):
            if cursor.peek().startswith("%") and cursor.peek(1) == "=":
                self.skipped.append(read_name(cursor.peek()[1:]))
            cursor.skip_group()
        half_read = [instr for instr in r.builder.block.instrs if instr.span is None]
        r.scope.function.erase_all(half_read)
        r.builder.unreachable().span = cursor.span(r.start)

    def finish(self, function: Function) -> None:
        """Raises the error of one that may run after all. The others' edges leave the phis."""
        for block in reverse_postorder(function.entry, taken_successors):
            if block in self.errors:
                raise self.errors[block]
        for block in function.blocks:
            for phi in block.phis():
                for pred in [pred for pred in phi.blocks if pred in self.errors]:
                    phi.remove_incoming(pred)
                if not phi.args:
                    phi.replace_with(zero(phi.type))
