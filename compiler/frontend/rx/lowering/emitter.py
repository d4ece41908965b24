"""Writes one function. An expression can be lowered in four ways, by what its user needs:

- `value`: a scalar or a wide pointer, as SSA values;
- `into`: anything, written to memory that the expression itself cannot reach;
- `place`: an address that holds it, be it a variable's or a temporary's;
- `discard`: only its effects.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from compiler.analysis.cfg import block_succs, reverse_postorder
from compiler.frontend.rx import typed
from compiler.frontend.rx.definitions import Signature
from compiler.frontend.rx.lowering.layouts import OBJECT, SLICE, Wide, is_void, is_wide
from compiler.frontend.rx.lowering.unit import Lifetime, Unit
from compiler.frontend.rx.mono import Specialised
from compiler.frontend.rx.program import Instance
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import Type, is_unsized
from compiler.ir import types as ir
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.typing_rules import lane_type
from compiler.ir.values import NULL, Constant, ConstInt, Value, const, const_member, zero
from compiler.support.diagnostics import Span

# Lowers one kind of expression: returns a scalar, or writes an aggregate to the given address.
Rule = Callable[["Emitter", Any, Any], Value | None]
Rules = Mapping[type[Expr], Rule]


class Grammar(NamedTuple):
    """The rules of the other files, which call one another through the emitter."""

    rules: Rules
    place: Callable[[Emitter, Expr, bool], Value]  # is told whether the place will be written
    invoke: Callable[[Emitter, Instance, list[Value], Value | None], Value | None]


_STACK_ALIGNMENT, _HEAP_ALIGNMENT = 16, 8
_I128 = ir.int_type(128)


def i32(value: int) -> ConstInt:
    return const(ir.I32, value)


def lane_of(type_: ir.Type) -> ir.IntType:
    lane = lane_type(type_)
    assert isinstance(lane, ir.IntType), type_
    return lane


def plain_name(local: typed.Local) -> str:
    """Desugaring's own variables start with `$`."""
    name = local.name.lstrip("$")
    return f"arg{name}" if name.isdigit() else name


def as_value(constant: Constant, type_: Type) -> Value:
    return Wide(*(const_member(constant, at) for at in (0, 1))) if is_wide(type_) else constant


def flattened(values: Sequence[Value]) -> list[Value]:
    return [part for v in values for part in ((v.pointer, v.extra) if type(v) is Wide else (v,))]


class Targets(NamedTuple):
    """Where `continue` and `break` go, and where a `break` leaves its value."""

    next: Block
    exit: Block
    result: Value | None
    guards: int  # how many were held outside


class Guard(NamedTuple):
    """A borrow of a `RefCell` that is being counted. Each field is an address."""

    slot: Value
    borrows: Value  # the cell's count
    held: Value  # what it adds to the count, or 0 once it is released


class Emitter:
    def __init__(self, unit: Unit, function: Function, grammar: Grammar) -> None:
        self.unit = unit
        self.function = function
        self.slots: dict[typed.Local, Value] = {}
        self.operands: dict[typed.Local, Value] = {}  # parameters that never change, unstored
        self.labels: dict[typed.Label, Targets] = {}
        self.guards: list[Guard] = []  # innermost last
        self.result_slot: Value | None = None
        self.return_to: Targets | None = None  # inside a body that is expanded in place
        self.expanding: list[Specialised] = []
        self.expansions = 0  # the calls met since the outermost of those
        self.is_main = False
        self.open_literals = 0  # aggregates that are half built at this point
        # The library's spans are not the user's, so its code has the span of its call, or none.
        self.in_library = function.library
        self.origin: Span | None = None  # where to report an error that has no span
        self.known_line = 0  # the line to name when there is no span
        self.line_param: Value | None = None  # or the line that the caller passed
        self._rules, self._place, self._invoke = grammar
        self._allocas = Builder(function.add_block("entry"))
        self.b = Builder(function.add_block("body"))
        self.b.span = function.entry.span = function.span
        self._order = list(function.blocks)
        self._faults: list[Block] = []
        self.lifetimes = unit.lifetimes.setdefault(function, [])
        self.in_scope: list[Lifetime] = []
        self.whole_body: list[Expr] = []  # the blocks whose variables last until the `ret`

    def is_aggregate(self, type_: Type) -> bool:
        return self.unit.layouts[type_].is_aggregate

    def is_scalar(self, type_: Type) -> bool:
        """Whether it lives in SSA values, as numbers, pointers and vectors do."""
        return not self.unit.layouts[type_].is_aggregate and not is_void(type_)

    def span_of(self, node: typed.Node) -> Span | None:
        return self.b.span if self.in_library else node.span

    @contextmanager
    def at(self, node: typed.Node) -> Iterator[None]:
        outer, self.b.span = self.b.span, self.span_of(node)
        yield
        self.b.span = outer

    def receive(self, signature: Signature) -> list[Value]:
        """The function's parameters, one for each of the signature's, as `operand` gives them."""
        incoming = iter(self.function.params)
        if self.unit.is_returned_in_memory(signature.result):
            self.result_slot = next(incoming)
        operands: list[Value] = []
        for type_ in signature.params:
            first = NULL if is_void(type_) else next(incoming)
            operands.append(Wide(first, next(incoming)) if is_wide(type_) else first)
        self.line_param = next(incoming, None)
        return operands

    def finish(self) -> None:
        """Put the allocas first and the blocks that report faults last; drop unreachable code."""
        function = self.function
        function.set_block_order(self._order + self._faults)
        function.entry.take_tail(function.blocks[1])
        reachable = set(reverse_postorder(function.entry, block_succs))
        function.remove_blocks([block for block in function.blocks if block not in reachable])

    def lower(self, expr: Expr, destination: Value | None) -> Value | None:
        b = self.b
        outer, b.span = b.span, b.span if self.in_library else expr.span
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
        elif self.is_aggregate(expr.type):
            self.lower(expr, destination)
        else:
            self.store(self.value(expr), destination)

    def place(self, expr: Expr, *, writing: bool = False) -> Value:
        b = self.b
        outer, b.span = b.span, b.span if self.in_library else expr.span
        address = self._place(self, expr, writing)
        b.span = outer
        return address

    def invoke(
        self, callee: Instance, operands: list[Value], destination: Value | None
    ) -> Value | None:
        return self._invoke(self, callee, operands, destination)

    def discard(self, expr: Expr) -> None:
        if is_unsized(expr.type) or self.is_aggregate(expr.type):
            self.place(expr)
        else:
            self.lower(expr, None)

    def temporary(self, expr: Expr, name: str = "tmp") -> Value:
        slot = self.slot(expr.type, name)
        self.into(expr, slot)
        return slot

    def operand(self, expr: Expr) -> Value:
        """A scalar's value, or the address of a private copy of anything else."""
        if is_void(expr.type):
            self.discard(expr)
            return NULL
        return self.value(expr) if self.is_scalar(expr.type) else self.temporary(expr, "arg")

    # Memory

    def slot(self, type_: Type, name: str) -> Instr:
        self.size(type_)
        element = self.unit.ir_type(type_)
        is_overaligned = self.unit.module.layout.align(element) > _STACK_ALIGNMENT
        self._allocas.span = self.b.span
        return self._allocas.alloca(element, name, _STACK_ALIGNMENT if is_overaligned else 0)

    def variable(self, local: typed.Local, suffix: str = "") -> Value:
        outer, self.b.span = self.b.span, self.span_of(local)
        self.slots[local] = slot = self.slot(local.type, plain_name(local) + suffix)
        if not self.in_library and not local.name.startswith("$"):
            slot.variable = local.name
        self.b.span = outer
        return slot

    def declare(self, locals_: Iterable[typed.Local]) -> None:
        """These have their values now, and the debugger may show them until `undeclare`."""
        for local in () if self.in_library else locals_:
            if isinstance(slot := self.slots[local], Local):
                self.in_scope.append(Lifetime(local, slot, self.function.next_id))
                self.lifetimes.append(self.in_scope[-1])

    def undeclare(self, kept: int) -> None:
        while len(self.in_scope) > kept:
            self.in_scope.pop().end = self.function.next_id

    def result_slot_for(self, type_: Type, destination: Value | None) -> Value | None:
        """Where each of several branches leaves its value."""
        return self.slot(type_, "result") if self.is_scalar(type_) else destination

    def result_from(self, type_: Type, slot: Value | None) -> Value | None:
        return self.load(type_, slot) if slot and self.is_scalar(type_) else None

    def size(self, type_: Type) -> int:
        return self.unit.size(type_, self.b.span or self.origin)

    def load(self, type_: Type, address: Value) -> Value:
        loaded = self.unit.ir_type(type_)
        if (loaded is SLICE or loaded is OBJECT) and is_wide(type_):
            pointer = self.b.load(ir.PTR, address)
            second = self.b.gep(loaded, address, (i32(0), i32(1)))
            name = "length" if loaded is SLICE else "vtable"
            return Wide(pointer, self.b.load(ir.member_type(loaded, 1), second, name))
        return self.b.load(loaded, address, align=self._alignment(loaded))

    def store(self, value: Value, address: Value) -> None:
        if type(value) is Wide:
            self.b.store(value.pointer, address)
            self.b.store(value.extra, self.b.gep(value.type, address, (i32(0), i32(1))))
        else:
            self.b.store(value, address, self._alignment(value.type))

    def _alignment(self, type_: ir.Type) -> int:
        """A vector's or an `i128`'s own alignment is its size, more than the heap gives."""
        if type(type_) is not ir.VectorType and type_ is not _I128:
            return 0
        return min(self.unit.module.layout.align(type_), _HEAP_ALIGNMENT)

    def read(self, type_: Type, source: Value, destination: Value | None) -> Value | None:
        """What is at `source`: a scalar is returned, an aggregate written to memory."""
        if not self.is_aggregate(type_):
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
        if self.is_scalar(type_):
            self.store(operand, destination)
        else:
            self.copy(type_, operand, destination)

    def zero(self, scalar: Type) -> Value:
        return as_value(zero(self.unit.ir_type(scalar)), scalar)

    def clear(self, type_: Type, address: Value) -> None:
        if self.is_scalar(type_):
            self.store(self.zero(type_), address)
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

    # Borrows of a `RefCell`

    @contextmanager
    def scope(self, kept: Value | None = None) -> Iterator[None]:
        """Release the guards that are made inside, but for the one in the slot `kept`."""
        outer = len(self.guards)
        yield
        inner, self.guards = self.guards[outer:], self.guards[:outer]
        self.release([guard for guard in inner if guard.slot is not kept])
        self.guards += [guard for guard in inner if guard.slot is kept]

    def release(self, guards: list[Guard]) -> None:
        for _, count, held in guards:
            rest = self.b.binary(Op.SUB, self.b.load(ir.I32, count), self.b.load(ir.I32, held))
            self.store(rest, count)
            self.store(i32(0), held)

    def may_move(self, slot: Value) -> Value:
        """The variable in this slot is used in a way that may end a guard."""
        self.release([guard for guard in self.guards if guard.slot is slot])
        return slot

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

    def choose(self, value: Value, default: Block, cases: dict[ConstInt, Block]) -> None:
        if len(cases) > 1:
            self.b.switch(value, default, cases)
        elif cases:
            [(number, target)] = cases.items()
            self.b.branch(self.b.icmp("eq", value, number), target, default)
        else:
            self.b.jump(default)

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
        values = flattened(args)
        signature = ir.function_type(result, [value.type for value in values])
        return self.b.call(self.unit.runtime(name, signature), values)

    def diverge(self) -> None:
        """After a call that does not return."""
        self.b.unreachable()
        self.start(self.block("dead"))

    @property
    def line(self) -> int:
        """The user's line that this code belongs to, or 0 if there is not just one."""
        return self.b.span.line if self.b.span else self.known_line

    @property
    def fault_line(self) -> Value:
        return self.line_param or i32(self.line)

    def require(self, condition: Value, fault: str, *details: Value) -> None:
        """Go on if `condition` holds, and otherwise stop the program."""
        passed, failed = self.block(f"{fault}.ok"), self.block(f"{fault}.fault")
        self.b.branch(condition, passed, failed)
        self._faults.append(failed)
        self.b.move_to_end(failed)
        self.call_runtime(f"rx.fault.{fault}", ir.VOID, self.fault_line, *details)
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
