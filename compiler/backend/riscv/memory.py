"""Instruction selection for allocas, addresses, loads, stores and short copies.

Loads and stores are never split for alignment: Linux carries out misaligned ones.
"""

from compiler.backend.machine.mir import MInstr, Slot
from compiler.backend.riscv import classes
from compiler.backend.riscv.arithmetic import multiply
from compiler.backend.riscv.emitter import (
    MAX_USERS_SEARCHED,
    Emitter,
    Operand,
    Place,
    loads_signed,
    loads_unsigned_word,
)
from compiler.backend.riscv.frame import lower_stack_pointer
from compiler.backend.riscv.isa import FP, SCRATCH, SP, STACK_ALIGN, ZERO, fits_immediate
from compiler.ir.address import gep_terms
from compiler.ir.nodes import Instr, Local
from compiler.ir.ops import Op
from compiler.ir.types import DOUBLE, FLOAT, I32, I64, Type, holds_pointer
from compiler.ir.values import ConstFloat, ConstInt, Value
from compiler.support.diagnostics import START, Diagnostic, SourceError

MAX_INLINE_BYTES = {"memcpy": 128, "memmove": 64, "memset": 256}

_LOAD = {1: "lbu", 2: "lhu", 4: "lw", 8: "ld"}
_STORE = {1: "sb", 2: "sh", 4: "sw", 8: "sd"}
FLOAT_LOAD: dict[Type, str] = {FLOAT: "flw", DOUBLE: "fld"}
FLOAT_STORE: dict[Type, str] = {FLOAT: "fsw", DOUBLE: "fsd"}
_BELOW_LOCALS = 320  # a guess at the bytes of saved registers and spills
_WINDOW = 2048  # far addresses that lie in one window share a base register
_MAX_SLOT_BYTES = 1 << 40  # larger slots are cut to this: it still overflows, but never wraps


def _alignment(e: Emitter, alloca: Instr) -> int:
    return alloca.align or e.layout.align(alloca.element)


def plan_locals(e: Emitter, allocas: list[Instr]) -> None:
    """Give the entry block's fixed allocas their slots: the small ones nearest to `sp`."""
    function, slots = e.function, []
    for alloca in allocas:
        count = alloca.args[0] if alloca.args else None
        fixed = alloca.block is e.ir.entry and (count is None or isinstance(count, ConstInt))
        align = _alignment(e, alloca)
        if not fixed or align > STACK_ALIGN:
            function.base = FP
            continue
        size = e.layout.size(alloca.element) * (count.value if isinstance(count, ConstInt) else 1)
        size = min(size, _MAX_SLOT_BYTES)
        slot = Slot("local", alloca.ref, size, max(align, e.word if size >= e.word else 1))
        slot.element, slot.holds = alloca.element, [alloca.variable or alloca.ref]
        e.places[alloca] = Place(slot, 0)
        slots.append(slot)
    offset = function.outgoing_bytes + _BELOW_LOCALS
    for slot in sorted(slots, key=lambda slot: slot.size):
        function.slots.append(slot)
        e.near[slot] = _WINDOW - offset
        offset += slot.size


def select_alloca(e: Emitter, instr: Instr) -> int | None:
    if instr in e.places:
        return None
    if e.collects and holds_pointer(instr.element):
        # `gc-safepoints` has moved those without a fixed place to the heap.
        message = "the collector cannot find pointers in an `alloca` that is aligned above 16"
        raise SourceError(Diagnostic(message, instr.span or START, help="write `align 16`"))
    count = e.unsigned(instr.args[0]) if instr.args else e.number(1)
    size = multiply(e, count, e.layout.size(instr.element))
    # Outgoing arguments stay at the bottom of the stack, below the new object.
    outgoing = e.function.outgoing_bytes
    top = e.add(e.op("mv", SP), outgoing)
    align = max(_alignment(e, instr), STACK_ALIGN)
    address = e.op("and", e.op("sub", top, size), e.number(-align))
    e.emit("mv", (SCRATCH,), (e.add(address, -outgoing),))
    e.block = lower_stack_pointer(e.function, e.block, e.source)
    return address


def _is_only_accessed(address: Instr, depth: int = 2) -> bool:
    """Whether a constant added to this address would vanish into loads and stores."""
    return all(
        user.op is Op.LOAD
        or (user.op is Op.STORE and user.args[0] is not address)
        or (
            user.op is Op.GEP
            and depth > 0
            and all(isinstance(index, ConstInt) for index in user.args[1:])
            and _is_only_accessed(user, depth - 1)
        )
        for user in address.users
    )


def _is_index_elsewhere(value: Value) -> bool:
    """Whether it is an index elsewhere too, so that its scaled form can probably be reused."""
    users = value.users if isinstance(value, Local) else {}
    return len(users) > MAX_USERS_SEARCHED or any(user.op is Op.GEP for user in users)


def _unextended(index: Value) -> Value:
    """An unsigned index that is accessed is below 2^31, so its register holds it as it is."""
    is_widened = isinstance(index, Instr) and index.op is Op.ZEXT and index.args[0].type is I32
    return index.args[0] if isinstance(index, Instr) and is_widened else index


def _peel_constant(index: Value) -> tuple[Value, int]:
    """`a[i + 1]` is 4 bytes after `a[i]`: had the sum wrapped, it would be 2 GiB away from `a`."""
    if isinstance(index, Instr) and index.op in (Op.ADD, Op.SUB) and index.type in (I32, I64):
        value, amount = index.args
        if isinstance(amount, ConstInt) and (
            all(user.op is Op.GEP for user in index.users) or _is_index_elsewhere(value)
        ):
            return value, amount.signed if index.op is Op.ADD else -amount.signed
    return index, 0


def select_address(e: Emitter, instr: Instr) -> int | None:
    base = instr.args[0]
    offset, terms = gep_terms(e.layout, instr.element, instr.args[1:])
    offset = e.wrapped(offset)
    place = e.place_of(base)
    if not terms:
        if place is None:
            return e.add(e.read(base), offset)
        e.places[instr] = Place(place.base, e.wrapped(place.offset + offset))
        return None
    if accessed := _is_only_accessed(instr):
        terms = [(_unextended(index), stride) for index, stride in terms]
    if e.collects and place is None:
        # A partial sum could point outside the object, so the pointer is added last.
        first, *rest = [multiply(e, e.signed(index), stride) for index, stride in terms]
        distance = _sum(e, first, rest)
        return e.op("add", e.read(base), e.add(distance, offset))
    scaled = []
    for index, stride in terms:
        value, extra = _peel_constant(index) if accessed else (index, 0)
        if fits_immediate(extra * stride):
            index, offset = value, offset + extra * stride
        scaled.append(multiply(e, e.signed(index), stride))
    if place is None:
        return e.add(_sum(e, e.read(base), scaled), offset)
    if accessed:
        return _index_for_access(e, place, scaled, offset)
    return _sum(e, e.address_of(Place(place.base, place.offset + offset)), scaled)


def _index_for_access(e: Emitter, place: Place, scaled: list[int], offset: int) -> int:
    """As much of the constant as fits is added last, so that `peephole` can fold it away."""
    whole = place.offset + offset
    if isinstance(place.base, Slot) and _is_near(e, place, offset):
        # The stack pointer serves as the base, and the slot's offset goes into each access.
        address = e.op("addi", _sum(e, e.function.base, scaled), imm=whole)
        e.block.instrs[-1].slot = place.base
        return address
    last = whole if fits_immediate(whole) else offset if fits_immediate(offset) else 0
    return e.add(_sum(e, e.address_of(Place(place.base, whole - last)), scaled), last)


def _sum(e: Emitter, total: int, terms: list[int]) -> int:
    for term in terms:
        total = e.op("add", total, term)
    return total


def _is_near(e: Emitter, place: Place, extra: int) -> bool:
    return isinstance(place.base, Slot) and place.offset + extra < e.near.get(place.base, _WINDOW)


def access(e: Emitter, op: str, address: Operand, offset: int, value: int | None) -> MInstr:
    """Emit a store of `value`, or without one a load."""
    place = (e.place_of(address) or e.read(address)) if isinstance(address, Value) else address
    slot, symbol = None, ""
    if isinstance(place, int):
        base = place
    else:
        scalar = not offset  # the pieces of a copy share one base instead
        near, offset = _is_near(e, place, offset), place.offset + offset
        if near and isinstance(place.base, Slot):
            base, slot = e.function.base, place.base
        elif isinstance(place.base, str) and fits_immediate(offset) and scalar:
            base, symbol = e.op("lui", imm=offset), place.base
            e.block.instrs[-1].symbol = symbol
        else:
            base = e.address_of(Place(place.base, offset - offset % _WINDOW))
            offset %= _WINDOW
    if value is None:
        loaded = e.function.new_register(classes.FLOAT if op in FLOAT_LOAD.values() else None)
        instr = e.emit(op, (loaded,), (base,), offset)
    else:
        instr = e.emit(op, (), (base, value), offset)
    instr.slot, instr.symbol = slot, symbol
    return instr


def select_load(e: Emitter, instr: Instr) -> int:
    op = FLOAT_LOAD.get(instr.type) or _LOAD[e.layout.store_size(instr.type)]
    op = "lwu" if loads_unsigned_word(e, instr) else op
    load = access(e, op.removesuffix("u") if loads_signed(instr) else op, instr.args[0], 0, None)
    load.volatile = instr.volatile
    return load.defs[0]


def select_store(e: Emitter, instr: Instr) -> None:
    value, address = instr.args
    size = e.layout.store_size(value.type)
    if isinstance(value, ConstFloat) and size <= e.word:
        # Its bits are quicker to build in an integer register.
        access(e, _STORE[size], address, 0, e.as_integer(value))
    else:
        access(e, FLOAT_STORE.get(value.type, _STORE[size]), address, 0, e.read(value))


def _pieces(e: Emitter, size: int) -> list[tuple[int, int]]:
    """Offsets and widths that cover `size` bytes. The last piece may overlap the one before."""
    if not size:
        return []
    width = min(e.word, 1 << size.bit_length() - 1)
    pieces = [(offset, width) for offset in range(0, size - width + 1, width)]
    if size % width:
        last = 1 << (size % width - 1).bit_length()
        pieces.append((size - last, last))
    return pieces


def copy_bytes(e: Emitter, target: Operand, source: Value, size: int, overlap: bool) -> None:
    pieces = _pieces(e, size)
    for batch in [pieces] if overlap else [[piece] for piece in pieces]:
        loaded = [access(e, _LOAD[width], source, offset, None) for offset, width in batch]
        for (offset, width), load in zip(batch, loaded, strict=True):
            access(e, _STORE[width], target, offset, load.defs[0])


def fill_bytes(e: Emitter, target: Value, byte: Value, size: int) -> None:
    every_byte = (1 << e.word_bits) // 0xFF
    if isinstance(byte, ConstInt):
        pattern = e.number(byte.value * every_byte)
    else:
        pattern = multiply(e, e.unsigned(byte), every_byte) if size else ZERO
    for offset, width in _pieces(e, size):
        access(e, _STORE[width], target, offset, pattern)
