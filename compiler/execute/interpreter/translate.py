"""Turns an IR function into a Python function, one statement for each instruction.

Python then does the interpreting, several times faster than a loop over the instructions would.
Only ids and numbers enter the generated text, never a name from the program. The names that the
text relies on are bound in machine.py.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

from compiler.execute.interpreter.source_words import template
from compiler.execute.interpreter.values import Datum, decode, encode, is_scalar
from compiler.frontend.llvm_ir.linkage import RETURNS_TWICE
from compiler.ir import intrinsics
from compiler.ir.address import gep_terms
from compiler.ir.arith import bits_of, lane_meaning, operation
from compiler.ir.layout import Layout
from compiler.ir.nodes import Block, Function, Instr, Local
from compiler.ir.ops import Op
from compiler.ir.types import PTR, VOID, Type
from compiler.ir.values import Constant, ConstInt, Value

# What a call counts against the stack limit, at least. It is large so that endless recursion
# overflows the program's stack before Python's own frames fill the memory.
LEAST_FRAME_BYTES = 128


class Environment(Protocol):
    layout: Layout

    def bind(self, value: object) -> str:
        """A name by which the generated text can reach `value`."""

    def constant(self, constant: Constant) -> Datum: ...

    def callable_name(self, function: Function) -> str: ...


def _is_plain_slot(instr: Instr) -> bool:
    """An alloca that is only ever loaded and stored whole can be a Python variable."""
    return (
        instr.op is Op.ALLOCA
        and not instr.args
        and is_scalar(instr.element)
        and all(
            (user.op is Op.LOAD and user.type is instr.element)
            or (
                user.op is Op.STORE
                and user.args[0] is not instr
                and user.args[0].type is instr.element
            )
            for user in instr.users
        )
    )


def _is_unobserved(load: Instr) -> bool:
    """Whether the load may read unwritten memory without being reported.

    It may if it is unused, or is part of setting a C bit field: load, mask, `or`, store.
    """
    return all(
        user.op is Op.AND
        and isinstance(user.args[1], ConstInt)
        and all(u.op is Op.OR for u in user.users)
        for user in load.users
    )


def _sets_a_jump(instr: Instr) -> bool:
    target = instr.args[0] if instr.op is Op.CALL and len(instr.args) > 1 else None
    return isinstance(target, Function) and not target.blocks and target.name in RETURNS_TWICE


class _Piece(NamedTuple):
    """Code that a jump can start: a block's, up to a `setjmp` or from one."""

    instrs: list[Instr]
    after: Instr | None  # the `setjmp` that it follows


class Translator:
    def __init__(self, function: Function, environment: Environment) -> None:
        self.function = function
        self.environment = environment
        self.layout = environment.layout
        self.lines: list[str] = []
        self.instrs: list[Instr | None] = []  # the instruction behind each line
        self._pieces: list[_Piece] = []
        self._numbers: dict[Block, int] = {}  # of each block's first piece
        for block in function.blocks:
            self._numbers[block] = len(self._pieces)
            self._pieces.append(_Piece([], None))
            for instr in block.instrs:
                self._pieces[-1].instrs.append(instr)
                if _sets_a_jump(instr):
                    self._pieces.append(_Piece([], instr))
        self._slots: set[Value] = {i for i in function.instrs() if _is_plain_slot(i)}
        self._frame_bytes = LEAST_FRAME_BYTES + 2 * sum(
            len(block.instrs) for block in function.blocks
        )

    def translate(self, name: str) -> str:
        params = self.function.params
        self._emit(0, f"def {name}({', '.join([*map(self._name, params), '*rest'])}):")
        self._emit(1, "global steps")
        for statement in self._prologue():
            self._emit(1, statement)
        numbers = range(len(self._pieces))
        if len(numbers) == len(self.function.blocks):
            self._emit(1, "while True:")
            self._dispatch(2, numbers)
        else:
            self._emit(1, "activation = next(activations)")
            self._emit(1, "while True:")
            self._emit(2, "try:")
            self._dispatch(3, numbers)
            self._emit(2, "except LongJumpError as jump: block, landed = land(jump, activation)")
        return "\n".join(self.lines)

    def _prologue(self) -> list[str]:
        statements = [f"frame = enter({self._frame_bytes}); block = 0"]
        for param in self.function.params:
            if param.attrs.byval:
                size, name = self.layout.size(param.attrs.byval), self._name(param)
                statements.append(f"{name} = copy(alloca({size}), {name}, {size})")
        return statements

    def _emit(self, depth: int, text: str, instr: Instr | None = None) -> None:
        self.lines.append(" " * depth + text)
        self.instrs.append(instr)

    def _dispatch(self, depth: int, numbers: range) -> None:
        """Find the current piece by binary search, so that a jump costs few comparisons."""
        if len(numbers) == 1:
            self._piece(depth, numbers[0])
            return
        half = len(numbers) // 2
        self._emit(depth, f"if block < {numbers[half]}:")
        self._dispatch(depth + 1, numbers[:half])
        self._emit(depth, "else:")
        self._dispatch(depth + 1, numbers[half:])

    def _piece(self, depth: int, number: int) -> None:
        (*body, last), after = self._pieces[number]
        self._emit(depth, f"steps += {len(body) + 1}")
        if after or not number or any(self._numbers[p] >= number for p in last.block.preds):
            self._emit(depth, "if steps > next_check: check_limits()", last)
        for statement in self._landing(after) if after else ():
            self._emit(depth, statement, after)
        for instr in body:
            for statement in self._statements(instr):
                self._emit(depth, statement, instr)
        if last.op is Op.CALL:
            self._emit(depth, f"block, landed = {number + 1}, 0", last)
            self._emit(depth, f"set_jump({self._name(last.args[1])}, activation, block)", last)
            return
        for statement in self._terminator(last):
            self._emit(depth, statement, last)

    def _landing(self, instr: Instr) -> list[str]:
        """The return from a `setjmp`."""
        return [f"{self._name(instr)} = landed"]

    def _name(self, value: Value) -> str:
        if isinstance(value, Local):
            return f"v{value.id}"
        assert isinstance(value, Constant)
        datum = self.environment.constant(value)
        return f"{datum:d}" if isinstance(datum, int) else self.environment.bind(datum)

    def _signed(self, value: Value) -> str:
        sign = 1 << bits_of(value.type, self.layout) - 1
        return f"(({self._name(value)} ^ {sign}) - {sign})"

    def _mask(self, type_: Type) -> int:
        return (1 << bits_of(type_, self.layout)) - 1

    def _apply(self, function: Callable[..., Datum], *args: str) -> str:
        return f"{self.environment.bind(function)}({', '.join(args)})"

    def _edge(self, source: Block, target: Block) -> str:
        """One parallel assignment, since a phi may read another phi of the same block."""
        phis = target.phis()
        names = ["block", *map(self._name, phis)]
        values = [str(self._numbers[target]), *(self._name(phi.incoming(source)) for phi in phis)]
        return f"{', '.join(names)} = {', '.join(values)}"

    def _terminator(self, instr: Instr) -> list[str]:
        args = [self._name(arg) for arg in instr.args]
        if instr.op is Op.RET:
            return [f"leave(frame, {self._frame_bytes}); return {''.join(args)}"]
        if instr.op is Op.UNREACHABLE:
            return ["unreachable()"]
        edges = [self._edge(instr.block, target) for target in instr.blocks]
        if instr.op is Op.SWITCH:
            cases = zip(args[1:], edges[1:], strict=True)
            return [
                *(f"if {args[0]} == {case}: {edge}; continue" for case, edge in cases),
                edges[0],
            ]
        return [f"if {args[0]}: {edges[0]}", f"else: {edges[1]}"] if args else edges

    def _statements(self, instr: Instr) -> list[str]:
        op, name = instr.op, self._name(instr)
        if op is Op.PHI:  # the edge has assigned it
            return []
        if instr in self._slots:
            return [f"{name} = None"]
        if op is Op.LOAD and instr.args[0] in self._slots:
            report = "" if _is_unobserved(instr) else "; unwritten()"
            return [
                f"{name} = {self._name(instr.args[0])}",
                f"if {name} is None: {name} = 0{report}",
            ]
        if op is Op.STORE:
            return [self._store(*instr.args)]
        return [
            self._expression(instr) if instr.type is VOID else f"{name} = {self._expression(instr)}"
        ]

    def _store(self, value: Value, address: Value) -> str:
        text = self._name(value)
        if address in self._slots:
            return f"{self._name(address)} = {text}"
        if not is_scalar(value.type):
            text = self._apply(partial(encode, value.type, layout=self.layout), text)
        return f"store({self._name(address)}, {self.layout.store_size(value.type)}, {text})"

    def _expression(self, instr: Instr) -> str:
        op, args = instr.op, [self._name(arg) for arg in instr.args]
        if op is Op.LOAD:
            return self._load(instr, args[0])
        if op is Op.ALLOCA:
            return f"alloca({' * '.join([str(self.layout.size(instr.element)), *args])})"
        if op is Op.GEP:
            offset, terms = gep_terms(self.layout, instr.element, instr.args[1:])
            scaled = "".join(f" + {self._signed(index)} * {stride}" for index, stride in terms)
            return f"({args[0]} + {offset}{scaled}) & {self._mask(PTR)}"
        if op is Op.CALL:
            return self._call(instr, args)
        meaning, first = lane_meaning(instr), instr.args[0].type
        if meaning and is_scalar(first) and not op.is_float:  # written in place, to save a call
            bits, result_bits = bits_of(first, self.layout), bits_of(instr.type, self.layout)
            return template(meaning, len(args), bits, result_bits).format(*args)
        return self._apply(operation(instr, self.layout), *args)

    def _load(self, instr: Instr, address: str) -> str:
        size = self.layout.store_size(instr.type)
        text = f"load({address}, {size})"
        if _is_unobserved(instr):
            text = f"int.from_bytes(read({address}, {size}), 'little')"
        if not is_scalar(instr.type):
            return self._apply(partial(decode, instr.type, layout=self.layout), text)
        return f"{text} & {self._mask(instr.type)}"

    def _call(self, instr: Instr, args: list[str]) -> str:
        callee, listed = instr.callee, ", ".join(args[1:])
        if instr.intrinsic in intrinsics.PURE:
            return self._apply(operation(instr, self.layout), *args[1:])
        if instr.intrinsic == "va_start":
            return f"va_start({listed}, *rest)"
        if callee and callee.blocks and not callee.signature.variadic:
            return f"{self.environment.callable_name(callee)}({listed})"
        target = f"callee_at({args[0]}, {self.environment.bind(instr)})"
        if not is_scalar(instr.type):
            return f"{target}({listed})"
        return f"({target}({listed}) or 0) & {self._mask(instr.type)}"
