"""Instruction selection for parameters, calls and returns; convention.py says where values go.

A `byval` argument is the address of a copy that the caller makes.
"""

from collections.abc import Sequence

from compiler.backend.machine.mir import CallSite, Slot
from compiler.backend.riscv.convention import (
    ON_STACK,
    Location,
    locate_arguments,
    locations_of_call,
    result_registers,
    result_types,
    stack_words,
    words_taken,
)
from compiler.backend.riscv.emitter import Emitter, Operand, Place
from compiler.backend.riscv.isa import ARGUMENTS, RA, SP, STACK_ALIGN
from compiler.backend.riscv.memory import (
    FLOAT_LOAD,
    FLOAT_STORE,
    MAX_INLINE_BYTES,
    access,
    copy_bytes,
    fill_bytes,
)
from compiler.ir.nodes import PLAIN, Function, Instr, Param, ParamAttrs
from compiler.ir.ops import Op
from compiler.ir.types import I1, I32, FloatType, StructType, Type
from compiler.ir.values import Constant, ConstFloat, ConstInt, Value, const_member

Argument = tuple[Operand, ParamAttrs]


def _normalise(e: Emitter, register: int, type_: Type, attrs: ParamAttrs) -> int:
    """Other compilers extend a narrow value only where an attribute says so."""
    if type_ is I32 and e.word_bits > 32 and attrs.extend != "signext":
        return e.op("addiw", register)
    if type_ is I1 and attrs.extend != "zeroext":
        return e.op("andi", register, imm=1)
    return register


def _extended(e: Emitter, value: Value, attrs: ParamAttrs) -> int:
    if attrs.extend and e.bits_of(value) < 32:
        return e.signed(value) if attrs.extend == "signext" else e.unsigned(value)
    return e.read(value)


def receive_parameters(e: Emitter) -> None:
    types = e.ir.signature.params
    located = locate_arguments(types, len(types), e.word)
    if e.ir.signature.variadic and any(instr.intrinsic == "va_start" for instr in e.ir.instrs()):
        _save_variadic_registers(e, words_taken(located))
    arrived = []
    for param, locations in zip(e.ir.params, located, strict=True):
        if param.users:
            e.source = e.source._replace(origins=((e.ir.name, param.id),), variable=param.variable)
            arrived.append((param, _receive(e, param, locations), e.source))
    # Only now, so that the argument registers are free for the extensions.
    for param, register, source in arrived:
        e.source = source
        if isinstance(param.type, FloatType) and e.function.classes[register] is e.general:
            register = e.as_float(register, param.type)
        if not e.ir.internal or param.attrs.extend == "signext":
            register = _normalise(e, register, param.type, param.attrs)
        e.bind(param, register)


def _receive(e: Emitter, param: Param, locations: list[Location]) -> int:
    def from_stack(location: Location, load: str, words: int) -> int:
        slot = Slot("incoming", param.ref, words * e.word, e.word, location.stack_word * e.word)
        slot.holds.append(param.variable or param.ref)
        e.function.slots.append(slot)
        return access(e, load, Place(slot, 0), 0, None).defs[0]

    first = locations[0]
    if first.register == ON_STACK:
        return from_stack(first, FLOAT_LOAD.get(param.type, e.general.load), len(locations))
    if len(locations) == 1:
        return e.copy_of(first.register)
    place = _place_for_halves(e)
    for index, half in enumerate(locations):
        register = from_stack(half, "lw", 1) if half.register == ON_STACK else half.register
        access(e, "sw", place, 4 * index, register)
    return access(e, "fld", place, 0, None).defs[0]


def _place_for_halves(e: Emitter) -> Place:
    """RV32 has no move between a `double` and two integer registers, so it goes through memory."""
    if not e.halves:
        e.halves = Slot("local", "halves", 8, 8, holds=["a double, in halves"])
        e.function.slots.append(e.halves)
    return Place(e.halves, 0)


def _halves(e: Emitter, double: Value) -> list[int]:
    if isinstance(double, ConstFloat):
        return [e.number(double.value), e.number(double.value >> 32)]
    place = _place_for_halves(e)
    access(e, "fsd", place, 0, e.read(double))
    return [access(e, "lw", place, offset, None).defs[0] for offset in (0, 4)]


def _save_variadic_registers(e: Emitter, named_words: int) -> None:
    """Store them right below the arguments on the stack, so that one pointer can walk over all."""
    rest, word = ARGUMENTS[named_words:], e.word
    offset = (named_words - len(ARGUMENTS)) * word
    slot = Slot("incoming", "variadic", max(1, len(rest)) * word, word, offset, holds=["..."])
    e.function.slots.append(slot)
    e.variadic = Place(slot, 0)
    for index, register in enumerate(rest):
        access(e, e.general.store, e.variadic, index * word, register)


def member(e: Emitter, pair: Value, index: int) -> int:
    """One of the two scalars of a struct that is returned in registers."""
    while isinstance(pair, Instr) and pair.op is Op.INSERTVALUE:
        if pair.indices == (index,):
            return e.read(pair.args[1])
        pair = pair.args[0]
    return e.read(const_member(pair, index)) if isinstance(pair, Constant) else e.pairs[pair][index]


def emit_return(e: Emitter, value: Value | None) -> None:
    registers = result_registers(result_types(value.type)) if value is not None else []
    if value is not None and isinstance(value.type, StructType):
        for index, register in enumerate(registers):
            e.move(register, member(e, value, index))
    elif value is not None:
        e.move(registers[0], _extended(e, value, e.ir.result_attrs))
    e.emit("ret", (), tuple(registers))


def _pass_arguments(
    e: Emitter, arguments: Sequence[Argument], located: Sequence[list[Location]]
) -> tuple[int, ...]:
    def read(register: int, value: Operand, attrs: ParamAttrs) -> int:
        if not isinstance(value, Value):
            return value if isinstance(value, int) else e.address_of(value)
        if isinstance(value.type, FloatType) and register in ARGUMENTS:
            return e.as_integer(value)
        return _extended(e, value, attrs)

    placed: list[tuple[int, Argument]] = []
    for locations, (value, attrs) in zip(located, arguments, strict=True):
        pieces: Sequence[Operand] = [value]
        if len(locations) == 2 and locations[0].register != ON_STACK:
            assert isinstance(value, Value)
            pieces = _halves(e, value)
        for location, piece in zip(locations, pieces, strict=False):
            if location.register != ON_STACK:
                placed.append((location.register, (piece, attrs)))
                continue
            store = FLOAT_STORE.get(piece.type) if isinstance(piece, Value) else None
            uses = (SP, read(ON_STACK, piece, attrs))
            e.emit(store or e.general.store, (), uses, location.stack_word * e.word)
    # Constants go last, when the registers that they take no longer hold other arguments.
    for register, argument in sorted(placed, key=lambda each: each[1][0] not in e.registers):
        e.move(register, read(register, *argument))
    return tuple([register for register, _ in placed])


def _call_runtime(e: Emitter, symbol: str, arguments: Sequence[Argument]) -> None:
    located = [[Location(register)] for register in ARGUMENTS[: len(arguments)]]
    call = e.emit("call", (), _pass_arguments(e, arguments, located))
    call.symbol, call.call = symbol, CallSite(e.machine.caller_saved)


def _copy_by_value(e: Emitter, source: Value, attrs: ParamAttrs) -> Operand:
    """The copy is no root: a callee that may collect first moves it into its own frame."""
    assert attrs.byval
    size, name = e.layout.size(attrs.byval), f"{source.ref}.copy"
    align = attrs.align or e.layout.align(attrs.byval)
    slack = max(0, align - STACK_ALIGN)
    slot = Slot("local", name, size + slack, STACK_ALIGN, holds=[name])
    e.function.slots.append(slot)
    copy: Operand = Place(slot, 0)
    if slack:
        copy = e.op("and", e.address_of(Place(slot, slack)), e.number(-align))
    if size <= MAX_INLINE_BYTES["memcpy"]:
        copy_bytes(e, copy, source, size, overlap=False)
    else:
        _call_runtime(e, "rx.memcpy", [(copy, PLAIN), (source, PLAIN), (e.number(size), PLAIN)])
    return copy


def _attrs_of(call: Instr) -> Sequence[ParamAttrs]:
    """The result's, then each argument's. Where the call gives none, the callee's hold."""
    callee = call.callee
    if callee is None or callee.signature.variadic:
        return call.attrs
    declared = (callee.result_attrs, *(param.attrs for param in callee.params))
    return [own if own != PLAIN else other for own, other in zip(call.attrs, declared, strict=True)]


def emit_call(e: Emitter, instr: Instr, site: CallSite) -> int | None:
    target = instr.args[0]
    result_attrs, *argument_attrs = _attrs_of(instr)
    arguments: list[Argument] = [
        (_copy_by_value(e, value, attrs) if attrs.byval else value, attrs)
        for value, attrs in zip(instr.args[1:], argument_attrs, strict=True)
    ]
    uses = _pass_arguments(e, arguments, locations_of_call(instr, e.word))
    if not isinstance(target, Function):
        e.move(RA, e.read(target))
        uses += (RA,)
    types = result_types(instr.type) if instr.users else ()
    call = e.emit("call", tuple(result_registers(types)), uses)
    call.symbol, call.call = target.name if isinstance(target, Function) else "", site
    results = [e.copy_of(register) for register in call.defs]
    if not (instr.callee and instr.callee.blocks) or result_attrs.extend == "signext":
        arrived = zip(results, types, strict=False)
        results = [_normalise(e, register, type_, result_attrs) for register, type_ in arrived]
    if isinstance(instr.type, StructType):
        e.pairs[instr] = results
        return None
    return results[0] if results else None


def can_be_tail_call(e: Emitter, call: Instr, result: Value | None) -> bool:
    """Whether the callee can return to our caller: it must need nothing of our frame."""
    callee = call.callee
    return (
        callee is not None
        and not callee.intrinsic
        and not e.collects  # the collector needs our frame and its stack map
        and not stack_words(call, e.word)  # those arguments would lie in our frame
        and not any(attrs.byval for attrs in _attrs_of(call))  # and so would these copies
        and result in (None, call)  # no code runs afterwards to return another value
        # Nor to extend the result, so the callee must leave it as our caller expects it.
        and (result is None or (bool(callee.blocks) and callee.result_attrs == e.ir.result_attrs))
    )


def emit_tail_call(e: Emitter, instr: Instr) -> None:
    assert instr.callee
    arguments = list(zip(instr.args[1:], _attrs_of(instr)[1:], strict=True))
    call = e.emit("tail", (), _pass_arguments(e, arguments, locations_of_call(instr, e.word)))
    call.symbol, call.call = instr.callee.name, CallSite(e.machine.caller_saved)


def select_intrinsic(e: Emitter, instr: Instr, name: str) -> int | None:
    if name == "stacksave":
        return e.op("mv", SP)
    if name == "stackrestore":
        e.emit("mv", (SP,), (e.read(instr.args[1]),))
    elif name == "va_start":
        assert e.variadic, "only a variadic function may call `llvm.va_start`"
        access(e, e.general.store, instr.args[1], 0, e.address_of(e.variadic))
    elif name == "trap":
        e.emit("unimp")
    elif name in MAX_INLINE_BYTES:
        _select_memory_intrinsic(e, instr, name)
    else:
        assert name in ("sideeffect", "gcroot"), f"llvm.{name} should have been legalised"
    return None


def _select_memory_intrinsic(e: Emitter, instr: Instr, name: str) -> None:
    target, source, size = instr.args[1:4]
    if isinstance(size, ConstInt) and size.value <= MAX_INLINE_BYTES[name]:
        if name == "memset":
            fill_bytes(e, target, source, size.value)
        else:
            copy_bytes(e, target, source, size.value, overlap=name == "memmove")
        return
    count = size if e.bits_of(size) == e.word_bits else e.unsigned(size)
    byte_or_source = (source, ParamAttrs(extend="zeroext"))
    _call_runtime(e, f"rx.{name}", [(target, PLAIN), byte_or_source, (count, PLAIN)])
