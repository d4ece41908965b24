"""The state of instruction selection: where code goes, and which register holds each IR value.

How a value sits in its register:

| Type | Upper bits |
|---|---|
| `i1` | zero |
| `i8`, `i16` | anything: whoever needs them calls `signed` or `unsigned` |
| `i32` | on RV64, copies of bit 31, as the `w` instructions leave them; `sltu` still works |
| `float` | ones, as the float registers require; `double` fills its register |
"""

from collections.abc import Callable
from typing import NamedTuple

from compiler.backend.machine.mir import MBlock, MFunction, MInstr, Slot, Source
from compiler.backend.riscv.classes import FLOAT
from compiler.backend.riscv.isa import FIRST_VIRTUAL, ZERO, fits_immediate
from compiler.ir.arith import signed
from compiler.ir.nodes import Block, Function, Instr, Local, Param, origins_of
from compiler.ir.ops import Op
from compiler.ir.types import DOUBLE, I1, I8, I16, I32, PTR, FloatType, IntType, Type
from compiler.ir.values import ConstAddress, Constant, ConstFloat, ConstInt, Symbol, Value

MAX_USERS_SEARCHED = 32  # searching all users at each use would take quadratic time
_SIGNED = (Op.SEXT, Op.ASHR, Op.SDIV, Op.SREM, Op.SWITCH, Op.SITOFP)
_MAX_SYMBOL_OFFSET = 1 << 24  # relocations reach 2 GiB; a larger offset is added at run time


class Place(NamedTuple):
    """An address known before the program runs. It is built where it is used, like a number."""

    base: Slot | str | None  # a slot, a symbol, or address 0
    offset: int


Operand = Value | Place | int  # an int is the register that holds it


def number_of(value: ConstInt) -> int:
    return value.value if value.type is I1 else value.signed


def _float_bits(value: ConstFloat) -> int:
    return signed(value.value, value.type.bits)


def loads_signed(load: Instr) -> bool:
    """Whether a narrow load should sign-extend, because its users want that."""
    if load.type not in (I8, I16) or len(load.users) > MAX_USERS_SEARCHED:
        return False
    return any(user.op in _SIGNED or user.predicate[:1] == "s" for user in load.users)


def loads_unsigned_word(e: "Emitter", load: Instr) -> bool:
    """Whether an `i32` is only ever zero-extended, so that `lwu` can do that at once."""
    return load.type is I32 and e.word_bits > 32 and all(user.op is Op.ZEXT for user in load.users)


def _is_zero_extended(e: "Emitter", value: Value, depth: int = 3) -> bool:
    """Whether the register's bits above the value's own are known to be zero."""
    bits = e.bits_of(value)
    if bits in (1, e.word_bits):
        return True
    if isinstance(value, ConstInt):
        return value.signed >= 0
    if isinstance(value, Param):
        return bits < 32 and value.attrs.extend == "zeroext"
    if not isinstance(value, Instr) or not depth:
        return False
    op, args = value.op, value.args
    if op is Op.LOAD:
        return loads_unsigned_word(e, value) or (bits < 32 and not loads_signed(value))
    if op is Op.PHI and len(args) <= MAX_USERS_SEARCHED // 8:
        return all(_is_zero_extended(e, arg, depth - 1) for arg in args)
    if op is Op.ZEXT or (bits < 32 and op in (Op.LSHR, Op.UDIV, Op.UREM)):
        return True
    if op is Op.LSHR:
        return isinstance(args[1], ConstInt) and 0 < args[1].value < 32
    if op is Op.AND:
        return any(_is_zero_extended(e, arg, depth - 1) for arg in args)
    return op in (Op.OR, Op.XOR) and all(_is_zero_extended(e, arg, depth - 1) for arg in args)


def _is_sign_extended(narrow: Value) -> bool:
    if not isinstance(narrow, Instr):
        return False
    return narrow.op in (Op.SEXT, Op.ASHR) or (narrow.op is Op.LOAD and loads_signed(narrow))


class Emitter:
    def __init__(self, function: Function, selected: MFunction, collects: bool) -> None:
        self.ir = function
        self.layout = function.module.layout
        self.function = selected
        self.machine = selected.machine
        self.general = selected.machine.general
        self.word, self.word_bits = self.general.size, selected.machine.word_bits
        self.collects = collects
        self.source = Source(function.span)
        self.block = MBlock(function.entry.id, function.entry.name, self.source)
        self.blocks: dict[Block, MBlock] = {}
        self.registers: dict[Value, int] = {}
        self.places: dict[Value, Place] = {}
        self.deferred: dict[Value, Callable[[], int]] = {}  # computed where its one user reads it
        self.pairs: dict[Value, list[int]] = {}  # what a call returned in two registers
        self.variadic: Place | None = None  # where the first variadic argument lies
        self.halves: Slot | None = None  # where RV32 takes a double apart
        self.near: dict[Slot, int] = {}  # how far into a slot a 12-bit offset will probably reach
        self.phi_inputs: dict[Instr, list[int]] = {}
        self._named: set[int] = set()
        self._incoming: dict[Instr, dict[Block, Value]] = {}

    def bits_of(self, value: Value) -> int:
        return value.type.bits if isinstance(value.type, IntType) else self.word_bits

    def wrapped(self, number: int) -> int:
        """As a register holds it, read as signed."""
        return signed(number % (1 << self.word_bits), self.word_bits)

    def derive_from(self, instr: Instr) -> None:
        self.source = Source(instr.span, origins_of(instr), instr.variable)

    def emit(
        self, op: str, defs: tuple[int, ...] = (), uses: tuple[int, ...] = (), imm: int = 0
    ) -> MInstr:
        instr = MInstr(self.ir.new_id(), self.source, op, defs, uses, imm)
        self.block.instrs.append(instr)
        return instr

    def op(self, op: str, *uses: int, imm: int = 0) -> int:
        """Emit an instruction that computes a new virtual register."""
        result = self.function.new_register()
        self.block.instrs.append(MInstr(self.ir.new_id(), self.source, op, (result,), uses, imm))
        return result

    def float_op(self, op: str, *uses: int, imm: int = 0) -> int:
        """The same for a result in a float register."""
        return self.emit(op, (self.function.new_register(FLOAT),), uses, imm).defs[0]

    def register_for(self, type_: Type) -> int:
        return self.function.new_register(FLOAT if isinstance(type_, FloatType) else None)

    def copy_of(self, register: int) -> int:
        own = self.function.classes[register]
        return self.emit(own.move, (self.function.new_register(own),), (register,)).defs[0]

    def as_integer(self, value: Value) -> int:
        """An integer register with the bits of a float."""
        if isinstance(value, ConstFloat):
            return self.number(_float_bits(value))
        return self.op("fmv.x.d" if value.type is DOUBLE else "fmv.x.w", self.read(value))

    def as_float(self, register: int, type_: Type) -> int:
        return self.float_op("fmv.d.x" if type_ is DOUBLE else "fmv.w.x", register)

    def bind(self, value: Local, register: int) -> None:
        """Say that `register` holds `value`. The first value to live in it names it."""
        function = self.function
        self.registers[value] = function.values[value.id] = register
        if register >= FIRST_VIRTUAL and register not in self._named:
            self._named.add(register)
            function.names[register] = value.ref
            if value.variable:
                function.variables[register] = value.variable
            if self.collects and value.type is PTR:
                function.pointers.add(register)

    def number(self, value: int) -> int:
        value = self.wrapped(value)
        return self.op("li", imm=value) if value else ZERO

    def add(self, register: int, amount: int) -> int:
        amount = self.wrapped(amount)
        if fits_immediate(amount):
            return self.op("addi", register, imm=amount) if amount else register
        return self.op("add", register, self.number(amount))

    def place_of(self, value: Value) -> Place | None:
        if isinstance(value, Symbol):
            return Place(value.name, 0)
        if isinstance(value, ConstAddress):
            return Place(value.symbol.name if value.symbol else None, value.offset)
        return Place(None, 0) if isinstance(value, Constant) else self.places.get(value)

    def address_of(self, place: Place) -> int:
        base, offset = place
        if base is None:
            return self.number(offset)
        if abs(offset) > _MAX_SYMBOL_OFFSET:
            return self.add(self.address_of(Place(base, 0)), offset)
        if isinstance(base, Slot):
            result = self.op("addi", self.function.base, imm=offset)
            self.block.instrs[-1].slot = base
        else:
            result = self.op("la", imm=offset)
            self.block.instrs[-1].symbol = base
        return result

    def read(self, value: Value) -> int:
        register = self.registers.get(value)
        if register is not None:
            return register
        if isinstance(value, ConstInt):
            return self.number(number_of(value))
        if isinstance(value, ConstFloat):
            return self.float_op("li.d" if value.type is DOUBLE else "li.s", imm=_float_bits(value))
        if select := self.deferred.pop(value, None):
            return select()
        place = self.place_of(value)
        assert place, f"{value} has no register"
        return self.address_of(place)

    def move(self, target: int, register: int) -> None:
        """Copy to a real register. A constant that was just built is built there instead."""
        last = self.block.instrs[-1] if self.block.instrs else None
        is_temporary = register not in self._named  # a named value may have other readers
        if last and last.defs == (register,) and is_temporary and self.machine.constant(last):
            last.defs = (target,)
        else:
            self.emit(self.function.classes[target].move, (target,), (register,))

    def signed(self, value: Value) -> int:
        """The value, sign-extended to a word."""
        bits = self.bits_of(value)
        if isinstance(value, ConstInt):
            return self.number(value.signed)
        register = self.read(value)
        if bits == 1:
            return self.op("sub", ZERO, register)
        if bits >= 32 or _is_sign_extended(value):
            return register
        spare = self.word_bits - bits
        return self.op("srai", self.op("slli", register, imm=spare), imm=spare)

    def unsigned(self, value: Value) -> int:
        """The value, zero-extended to a word."""
        bits = self.bits_of(value)
        if isinstance(value, ConstInt) and bits < self.word_bits:
            return self.number(value.value)
        register = self.read(value)
        if _is_zero_extended(self, value):
            return register
        if bits == 8:
            return self.op("andi", register, imm=0xFF)
        spare = self.word_bits - bits
        return self.op("srli", self.op("slli", register, imm=spare), imm=spare)

    def incoming(self, phi: Instr, pred: Block) -> Value:
        """`phi.incoming(pred)`, in constant time however many predecessors there are."""
        if phi not in self._incoming:
            self._incoming[phi] = dict(zip(phi.blocks, phi.args, strict=True))
        return self._incoming[phi][pred]

    def new_block(self, name: str) -> MBlock:
        return self.function.new_block(name, self.source)

    def jump(self, target: MBlock) -> None:
        self.function.link(self.block, target, self.source)

    def branch(self, op: str, left: int, right: int, taken: MBlock, other: MBlock) -> None:
        self.function.link(self.block, taken, self.source, op, left, right)
        self.jump(other)
