"""Reads the operands of one function's instructions."""

from typing import Protocol

from compiler.frontend.llvm_ir.attributes import Annotations
from compiler.frontend.llvm_ir.constants import ConstantReader, Expression
from compiler.frontend.llvm_ir.scope import Scope
from compiler.frontend.llvm_ir.symbols import Symbols
from compiler.frontend.llvm_ir.tokens import Cursor, Name
from compiler.frontend.llvm_ir.types import TypeReader
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Instr
from compiler.ir.types import Type
from compiler.ir.values import Value


class ModuleScope(Protocol):
    """What a body needs of the module around it."""

    cursor: Cursor
    types: TypeReader
    constants: ConstantReader
    annotations: Annotations
    symbols: Symbols
    tail_calls: list[Instr]  # those that must not grow the stack

    @property
    def va_list_fits(self) -> bool: ...


class OperandReader:
    def __init__(self, outer: ModuleScope, scope: Scope, builder: Builder, function: Name) -> None:
        self.function_name = function  # as it is written
        self.outer = outer
        self.cursor = outer.cursor
        self.types = outer.types
        self.scope = scope
        self.builder = builder
        self.name = ""  # of the instruction being read
        self.start = 0  # its first token
        self.marker = ""  # its `tail`, `musttail` or `notail`

    def operand(self, type_: Type) -> Value:
        cursor = self.cursor
        if cursor.tokens[cursor.position][:1] == "%":
            return self.scope.value(type_)
        return self.compute(self.outer.constants.read(type_))

    def compute(self, value: Value) -> Value:
        if not isinstance(value, Expression):
            return value
        args = [self.compute(arg) for arg in value.args]
        instr = self.builder.emit(value.op, value.type, args, "constant")
        instr.predicate = value.predicate
        return instr

    def typed(self) -> Value:
        return self.operand(self.types.sized())

    def next_typed(self) -> Value:
        self.cursor.expect(",")
        return self.operand(self.types.sized())

    def pair(self) -> tuple[Value, Value]:
        left = self.typed()
        self.cursor.expect(",")
        return left, self.operand(left.type)

    def more(self) -> bool:
        """Whether another operand follows, rather than metadata or an alignment."""
        after = self.cursor.peek(1)
        return after[:1] != "!" and after not in ("align", "addrspace") and self.cursor.accept(",")

    def slot(self, element: Type, name: str, align: int = 0) -> Instr:
        """A new stack slot in the entry block."""
        entry = self.builder.block.function.entry
        at_entry = Builder.before(entry.instrs[0]) if entry.instrs else Builder(entry)
        at_entry.span, at_entry.origins = self.cursor.span(self.start), ()
        return at_entry.alloca(element, name, align)

    def label(self) -> Block:
        self.cursor.expect("label")
        return self.scope.target()

    def next_label(self) -> Block:
        self.cursor.expect(",")
        return self.label()
