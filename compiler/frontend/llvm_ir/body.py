"""Reads a function's blocks, line by line."""

from compiler.frontend.llvm_ir import atomics
from compiler.frontend.llvm_ir.constants import Expression, skip_flags
from compiler.frontend.llvm_ir.dead_blocks import DeadBlocks, taken_successors
from compiler.frontend.llvm_ir.facts import fits, read_fact
from compiler.frontend.llvm_ir.instructions import read_indirect_branch, read_instruction
from compiler.frontend.llvm_ir.operands import ModuleScope, OperandReader
from compiler.frontend.llvm_ir.scope import Scope, value_name
from compiler.frontend.llvm_ir.tokens import Name, read_name
from compiler.frontend.llvm_ir.varargs import read_va_arg
from compiler.frontend.llvm_ir.vocabulary import CALL_MARKERS, FOREIGN_INSTRUCTIONS
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import VOID
from compiler.ir.typing_rules import type_error
from compiler.ir.values import Value, zero
from compiler.support.diagnostics import Diagnostic, SourceError, UnsupportedError, did_you_mean

# LLVM's instructions that become others of ours.
_EXPANDED = {
    **atomics.READERS,
    "freeze": OperandReader.typed,
    "indirectbr": read_indirect_branch,
    "va_arg": read_va_arg,
}


def read_body(
    outer: ModuleScope, function: Function, name: Name, params: list[Name | None]
) -> None:
    scope = Scope(outer.cursor, function)
    for written, param in zip(params, function.params, strict=True):
        scope.define(written, param, outer.cursor.position)
    outer.cursor.expect("{")
    _BodyReader(outer, scope, name).read()


def _start_block(scope: Scope) -> Block:
    cursor = scope.cursor
    at = cursor.position
    return scope.place_block(
        read_name(cursor.take()[:-1]) if cursor.peek()[-1:] == ":" else None, at
    )


class _BodyReader(OperandReader):
    def __init__(self, outer: ModuleScope, scope: Scope, name: Name) -> None:
        super().__init__(outer, scope, Builder(_start_block(scope)), name)
        self._late_operands: list[tuple[Instr, Block, Expression]] = []
        self._dead = DeadBlocks()

    def read(self) -> None:
        try:
            self._blocks()
            self.scope.finish(self._dead.skipped)
        except SourceError as error:  # skipping a block may have caused it
            raise next(iter(self._dead.errors.values()), error) from None
        for phi, pred, expression in self._late_operands:
            if pred.is_terminated:
                self.builder = Builder.before(pred.terminator)
                phi.set_arg(phi.blocks.index(pred), self.compute(expression))
        if self._dead.errors:
            self._dead.finish(self.scope.function)

    def _blocks(self) -> None:
        cursor, has_dead_edge = self.cursor, False
        while (token := cursor.peek()) != "}":
            if token.startswith("#dbg_"):
                cursor.take()
                cursor.skip_group()
            elif token[-1:] == ":" or self.builder.block.is_terminated:
                if (block := self.builder.block).is_terminated:
                    has_dead_edge |= taken_successors(block) != block.succs
                self.builder.move_to_end(_start_block(self.scope))
            else:
                try:
                    self._statement(token)
                except UnsupportedError as error:
                    if not has_dead_edge:
                        raise
                    self._dead.cut_short(self, error)
        cursor.take()

    def _statement(self, token: str) -> None:
        cursor = self.cursor
        self.start = start = cursor.position
        written = None
        if token[:1] == "%":
            written = read_name(token[1:])
            cursor.position += 1
            cursor.expect("=")
        self.name = "unused" if written is None else value_name(written)
        instrs = self.builder.block.instrs
        count, first_id = len(instrs), self.scope.function.next_id
        value = self._instruction()
        metadata = cursor.position
        self.outer.annotations.skip_metadata()
        if cursor.position > metadata and instrs and value is instrs[-1] and value.id >= first_id:
            fact = read_fact(cursor, metadata, cursor.position)
            instrs[-1].fact = fact if fact and fits(fact, instrs[-1]) else None
        span = cursor.span(start, cursor.position - 1)
        for instr in instrs[count:]:
            if instr.id < first_id:  # an older one, shifted here by a new `alloca`
                continue
            instr.span = span
            if problem := type_error(instr):
                raise SourceError(Diagnostic(problem, span))
        if value and value.type is not VOID:
            self.scope.define(written, value, start)
        elif written is not None:
            cursor.fail(f"this instruction gives no value for %{written} to name", start)

    def _instruction(self) -> Value | None:
        cursor = self.cursor
        self.marker, word = "", cursor.peek()
        if word in CALL_MARKERS:
            self.marker, word = cursor.take(), cursor.peek()
        if word in FOREIGN_INSTRUCTIONS:
            meaning = ", a call that may throw an exception," if word == "invoke" else ""
            cursor.unsupported(f"the instruction `{word}`{meaning}")
        if word in _EXPANDED:
            return _EXPANDED[cursor.take()](self)
        op = Op.BY_NAME.get(word)
        if op is None:
            if advice := did_you_mean(word, Op.BY_NAME):
                cursor.fail(f"`{word}` is not an instruction", help=advice)
            cursor.expected("an instruction or `}`")
        cursor.position += 1
        skip_flags(cursor)
        return self._phi() if op is Op.PHI else read_instruction(self, op)

    def _phi(self) -> Value:
        cursor = self.cursor
        phi = self.builder.emit(Op.PHI, self.types.sized(), [], self.name)
        entries: dict[Block, Value] = {}
        while self.more() if entries else cursor.peek() == "[":
            cursor.expect("[")
            is_local = cursor.peek().startswith("%")
            value = self.scope.value(phi.type) if is_local else self.outer.constants.read(phi.type)
            cursor.expect(",")
            pred = self.scope.target()
            cursor.expect("]")
            if isinstance(value, Expression):  # it is computed at the end of the predecessor
                self._late_operands.append((phi, pred, value))
                value = zero(phi.type)
            if entries.setdefault(pred, value) is not value:
                cursor.fail(f"this phi has two different values for {pred.ref}", self.start)
        phi.set_args(entries.values())
        phi.set_blocks(entries)
        return phi
