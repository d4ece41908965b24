"""Writes one function. An expression can be lowered in four ways, by what its user needs:

- `value`: a scalar, as an SSA value;
- `into`: anything, written to memory that the expression itself cannot reach;
- `place`: an address that holds it, be it a variable's or a temporary's;
- `discard`: only its effects.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from compiler.analysis.cfg import block_succs, reverse_postorder
from compiler.frontend.rx import tree
from compiler.frontend.rx.lowering.unit import Unit, is_aggregate, is_scalar, is_void
from compiler.frontend.rx.tree import Expr
from compiler.frontend.rx.types import Type
from compiler.ir import types as ir
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import Op
from compiler.ir.typing_rules import lane_type
from compiler.ir.values import ConstInt, Value, const, zero

# Lowers one kind of expression: returns a scalar, or writes an aggregate to the given address.
Rule = Callable[["Emitter", Any, Any], Value | None]
Rules = Mapping[type[Expr], Rule]
# Gives the address of a place expression, and is told whether it will be written.
PlaceRule = Callable[["Emitter", Expr, bool], Value]

_STACK_ALIGNMENT, _HEAP_ALIGNMENT = 16, 8


def i32(value: int) -> ConstInt:
    return const(ir.I32, value)


def lane_of(type_: ir.Type) -> ir.IntType:
    lane = lane_type(type_)
    assert isinstance(lane, ir.IntType), type_
    return lane


class LoopTargets(NamedTuple):
    next: Block
    exit: Block
    result: Value | None


class Emitter:
    def __init__(self, unit: Unit, function: Function, rules: Rules, place: PlaceRule) -> None:
        self.unit = unit
        self.function = function
        self.slots: dict[tree.Binding, Value] = {}
        self.loops: list[LoopTargets] = []
        self.result_slot: Value | None = None
        self.is_main = False
        self.open_literals = 0  # aggregates that are half built at this point
        self._rules = rules
        self._place = place
        self._allocas = Builder(function.add_block("entry"))
        self.b = Builder(function.add_block("body"))
        self.b.span = function.entry.span = function.span
        self._order = list(function.blocks)
        self._faults: list[Block] = []

    def for_function(self, function: Function) -> Emitter:
        return Emitter(self.unit, function, self._rules, self._place)

    def finish(self) -> None:
        """Put the allocas first and the blocks that report faults last; drop unreachable code."""
        function = self.function
        function.set_block_order(self._order + self._faults)
        function.entry.take_tail(function.blocks[1])
        reachable = set(reverse_postorder(function.entry, block_succs))
        function.remove_blocks([block for block in function.blocks if block not in reachable])

    def lower(self, expr: Expr, destination: Value | None) -> Value | None:
        b = self.b
        outer, b.span = b.span, expr.span
        result = self._rules[type(expr)](self, expr, destination)
        b.span = outer
        return result

    def value(self, expr: Expr) -> Value:
        result = self.lower(expr, None)
        assert result, expr.type
        return result

    def into(self, expr: Expr, destination: Value | None) -> None:
        if destination is None or is_void(expr.type):
            self.discard(expr)
        elif is_aggregate(expr.type):
            self.lower(expr, destination)
        else:
            self.store(self.value(expr), destination)

    def place(self, expr: Expr, *, writing: bool = False) -> Value:
        b = self.b
        outer, b.span = b.span, expr.span
        address = self._place(self, expr, writing)
        b.span = outer
        return address

    def discard(self, expr: Expr) -> None:
        if is_aggregate(expr.type):
            self.place(expr)
        else:
            self.lower(expr, None)

    def temporary(self, expr: Expr, name: str = "tmp") -> Value:
        slot = self.slot(expr.type, name)
        self.into(expr, slot)
        return slot

    def operand(self, expr: Expr) -> Value:
        """A scalar's value, or the address of a private copy of anything else."""
        return self.value(expr) if is_scalar(expr.type) else self.temporary(expr, "arg")

    # Memory

    def slot(self, type_: Type, name: str) -> Instr:
        self.size(type_)
        element = self.unit.ir_type(type_)
        is_overaligned = self.unit.module.layout.align(element) > _STACK_ALIGNMENT
        self._allocas.span = self.b.span
        return self._allocas.alloca(element, name, _STACK_ALIGNMENT if is_overaligned else 0)

    def size(self, type_: Type) -> int:
        return self.unit.size(type_, self.b.span)

    def load(self, type_: Type, address: Value) -> Value:
        loaded = self.unit.ir_type(type_)
        return self.b.load(loaded, address, align=self._alignment(loaded))

    def store(self, value: Value, address: Value) -> None:
        self.b.store(value, address, self._alignment(value.type))

    def _alignment(self, type_: ir.Type) -> int:
        """A vector's own alignment is its size, which is more than the heap gives."""
        if type(type_) is not ir.VectorType:
            return 0
        return min(self.unit.module.layout.align(type_), _HEAP_ALIGNMENT)

    def read(self, type_: Type, source: Value, destination: Value | None) -> Value | None:
        """What is at `source`: a scalar is returned, an aggregate written to memory."""
        if not is_aggregate(type_):
            return None if is_void(type_) else self.load(type_, source)
        assert destination
        if size := self.size(type_):
            self.b.memcpy(destination, source, size)
        return None

    def copy(self, type_: Type, source: Value, destination: Value) -> None:
        if value := self.read(type_, source, destination):
            self.store(value, destination)

    def put(self, type_: Type, operand: Value, destination: Value) -> None:
        """Write what `operand` returned."""
        if is_scalar(type_):
            self.store(operand, destination)
        else:
            self.copy(type_, operand, destination)

    def clear(self, type_: Type, address: Value) -> None:
        if is_scalar(type_):
            self.store(zero(self.unit.ir_type(type_)), address)
        elif size := self.size(type_):
            self.b.memset(address, const(ir.I8, 0), size)

    def member(self, aggregate: Type, base: Value, index: Value, name: str = "") -> Value:
        return self.b.gep(self.unit.ir_type(aggregate), base, (i32(0), index), name)

    def resize(self, value: Value, type_: ir.Type, signed: bool) -> Value:
        """An integer or vector at another width."""
        old, new = lane_of(value.type).bits, lane_of(type_).bits
        if old == new:
            return value
        if isinstance(value, ConstInt) and isinstance(type_, ir.IntType):
            return const(type_, value.signed if signed else value.value)
        return self.b.cast(Op.TRUNC if new < old else Op.SEXT if signed else Op.ZEXT, value, type_)

    # Control

    def block(self, name: str) -> Block:
        """A block that takes its position in the function when `start` is called."""
        block = Block(self.function, name)
        block.span = self.b.span
        return block

    def start(self, block: Block) -> None:
        self._order.append(block)
        self.b.move_to_end(block)

    def fall_into(self, block: Block) -> None:
        self.b.jump(block)
        self.start(block)

    @contextmanager
    def when(self, condition: Value, name: str) -> Iterator[None]:
        then, end = self.block(name), self.block(f"{name}.end")
        self.b.branch(condition, then, end)
        self.start(then)
        yield
        self.fall_into(end)

    @contextmanager
    def counting(self, first: int, stop: Value, name: str) -> Iterator[Value]:
        """A loop over `first..stop`, which must not be empty."""
        b, before = self.b, self.b.block
        head, end = self.block(name), self.block(f"{name}.end")
        self.fall_into(head)
        index = b.phi(ir.I32, "index")
        index.add_incoming(i32(first), before)
        yield index
        following = b.binary(Op.ADD, index, i32(1))
        index.add_incoming(following, b.block)
        b.branch(b.icmp("ult", following, stop), head, end)
        self.start(end)

    def call_runtime(self, name: str, result: ir.Type, *args: Value) -> Value:
        return self.b.call(self.unit.runtime(name, result, [arg.type for arg in args]), args)

    @property
    def line(self) -> int:
        assert self.b.span
        return self.b.span.line

    def require(self, condition: Value, fault: str, *details: Value) -> None:
        """Go on if `condition` holds, and otherwise stop the program."""
        passed, failed = self.block(f"{fault}.ok"), self.block(f"{fault}.fault")
        self.b.branch(condition, passed, failed)
        self._faults.append(failed)
        self.b.move_to_end(failed)
        self.call_runtime(f"rx.fault.{fault}", ir.VOID, i32(self.line), *details)
        self.b.unreachable()
        self.start(passed)

    def check_index(self, index: Value, length: Value) -> None:
        if (
            isinstance(index, ConstInt)
            and isinstance(length, ConstInt)
            and index.value < length.value
        ):
            return
        if self.unit.checked:
            index = self.resize(index, ir.I32, signed=False)
            self.require(self.b.icmp("ult", index, length), "index", index, length)
