"""Lay out the stack frame, add the prologue and epilogues, and turn slots into offsets.

Before:
    sd t0, [spill0](sp)  # spill %sum
    li a0, 7
    call printlnInt
    ...
    ret

After:
    addi sp, sp, -16              <- the prologue
    sd ra, 0(sp)
    ...
    sd t0, 8(sp)  # spill %sum    <- the slot has an offset now
    li a0, 7
    call printlnInt
    ...
    ld ra, 0(sp)                  <- the epilogue
    addi sp, sp, 16
    ret

From the stack pointer upward: outgoing arguments, saved registers, spills, then locals from the
smallest to the largest, so that what is used most is within reach of a 12-bit offset. At the top,
a variadic function stores its argument registers, so that they adjoin the arguments on the stack.
"""

from compiler.backend.machine.mir import MBlock, MFunction, MInstr, Slot, Source
from compiler.backend.machine.shrink_wrap import frame_region
from compiler.backend.riscv.constants import fits_word
from compiler.backend.riscv.isa import (
    CALLEE_SAVED,
    FLOAT_CALLEE_SAVED,
    FLOAT_CONSTANTS,
    FP,
    LOADS,
    RA,
    REGISTER_NAMES,
    SCRATCH,
    SP,
    STACK_ALIGN,
    STORES,
    ZERO,
    fits_immediate,
    split_immediate,
)
from compiler.ir.layout import align_up
from compiler.trace.allocation import FRAME, Frame, FrameSlot

# A frame larger than the unmapped guard below the stack could skip it, and hide an overflow.
# Frames above this size, which is well under the guard's, touch each page as they grow.
_MAX_UNPROBED_BYTES = 256 << 10
_LONGEST_STEP = 2032  # the largest immediate that keeps `sp` aligned
_SAVED = (RA, *CALLEE_SAVED, *FLOAT_CALLEE_SAVED)
_FRAME_REGISTERS = frozenset({SP, *_SAVED})


def build_frame(function: MFunction) -> None:
    users, saved, slots = _frame_needs(function)
    if not users:
        function.remark(
            None, "needs no frame: it makes no call that returns and keeps nothing on the stack"
        )
        return
    _lay_out(function, saved, slots)
    described = [FrameSlot(s.kind, s.name, s.offset, s.size, s.holds) for s in function.slots]
    function.ctx.attach(
        FRAME, function.name, Frame(function.frame_size, REGISTER_NAMES[function.base], described)
    )
    names = ", ".join(REGISTER_NAMES[register] for register in saved) or "no registers"
    function.remark(None, f"the frame takes {function.frame_size} bytes and saves {names}")
    region = function.blocks if function.base == FP else frame_region(function, users)
    if region[0] is not function.blocks[0]:
        message = "the prologue moved here: paths that avoid this block need no frame"
        function.remark(region[0], message)
    for block in region:
        if block.instrs[-1].op in ("ret", "tail"):
            block.instrs[-1:-1] = _epilogue(function, block.instrs[-1].source)
    _add_prologue(function, region[0])
    for block in function.blocks:
        _resolve_offsets(function, block)


def _frame_needs(function: MFunction) -> tuple[list[MBlock], list[int], set[Slot]]:
    """The blocks that need the frame, the registers to save, and the slots still in use."""
    users, written, slots = [], {function.base}, set()
    for block in function.blocks:
        touched: set[int] = set()
        for instr in block.instrs:
            touched.update(instr.uses, instr.defs)
            if instr.slot:
                slots.add(instr.slot)
            elif instr.op == "call" and instr.call and instr.call.returns:
                touched.add(RA)
                slots.update(instr.call.locals)
        if not touched.isdisjoint(_FRAME_REGISTERS):
            users.append(block)
        written |= touched
    return users, [register for register in _SAVED if register in written], slots


def _lay_out(function: MFunction, saved: list[int], used: set[Slot]) -> None:
    for register in saved:
        name, size = REGISTER_NAMES[register], function.classes[register].size
        function.saved[register] = Slot("saved", name, size, size, holds=[name])
    slots = [slot for slot in function.slots if slot in used]
    outgoing = function.outgoing_bytes
    inside = [
        *(
            [Slot("outgoing", "arguments", outgoing, function.machine.general.size)]
            if outgoing
            else []
        ),
        *function.saved.values(),
        *(slot for slot in function.spill_slots if slot in used),
        *sorted((slot for slot in slots if slot.kind == "local"), key=lambda slot: slot.size),
    ]
    size = 0
    for slot in inside:
        slot.offset = align_up(size, slot.align)
        size = slot.offset + slot.size
    incoming = [slot for slot in slots if slot.kind == "incoming"]
    size -= min([0, *(slot.offset for slot in incoming)])
    # A large frame is rounded to what one `lui` can make.
    function.frame_size = align_up(size, 4096 if size > 1 << 15 else STACK_ALIGN)
    for slot in incoming:
        slot.offset += function.frame_size
    function.slots = inside + incoming


def _reachable(function: MFunction, distance: int) -> int:
    """Cut to what a signed word holds. A frame so large overflows the stack, and must not wrap."""
    most = (1 << function.machine.word_bits - 1) - 4096
    return max(-most, min(distance, most))


def _move_stack_pointer(function: MFunction, source: Source, amount: int) -> list[MInstr]:
    if abs(amount) > 2 * _LONGEST_STEP:
        return [
            function.instr(source, "li", (SCRATCH,), (), _reachable(function, amount)),
            function.instr(source, "add", (SP,), (SP, SCRATCH)),
        ]
    first = max(-_LONGEST_STEP, min(amount, _LONGEST_STEP))
    steps = filter(None, (first, amount - first))
    return [function.instr(source, "addi", (SP,), (SP,), step) for step in steps]


def _add_prologue(function: MFunction, block: MBlock) -> None:
    source, size = Source(function.span), function.frame_size
    body = block.instrs
    if size <= _MAX_UNPROBED_BYTES:
        block.instrs = _move_stack_pointer(function, source, -size)
    else:
        block = _probe_frame(function, block, source)
    for register, slot in function.saved.items():
        store = function.classes[register].store
        block.instrs.append(function.instr(source, store, (), (SP, register), slot.offset))
    if function.base == FP:
        block.instrs.append(function.instr(source, "mv", (FP,), (SP,)))
    block.instrs += body


def _probe_frame(function: MFunction, block: MBlock, source: Source) -> MBlock:
    """Make `block` walk down a large frame. The block that is returned takes over its edges."""
    succs, taken = block.succs, block.taken
    block.succs, block.taken = [], 1.0
    block.instrs = [
        function.instr(source, "li", (SCRATCH,), (), -_reachable(function, function.frame_size)),
        function.instr(source, "add", (SCRATCH,), (SP, SCRATCH)),
    ]
    rest = lower_stack_pointer(function, block, source)
    rest.succs, rest.taken = succs, taken
    for succ in succs:
        succ.preds[succ.preds.index(block)] = rest
    return rest


def _epilogue(function: MFunction, source: Source) -> list[MInstr]:
    source = source._replace(variable="")
    code = [function.instr(source, "mv", (SP,), (FP,))] if function.base == FP else []
    for register, slot in function.saved.items():
        load = function.classes[register].load
        code.append(function.instr(source, load, (register,), (SP,), slot.offset))
    return code + _move_stack_pointer(function, source, function.frame_size)


def lower_stack_pointer(function: MFunction, block: MBlock, source: Source) -> MBlock:
    """End `block` with a loop that walks `sp` down to SCRATCH, and return the block after it.

    It reads each page on the way, so that an overflow hits the guard and not what lies below it.
    """
    probe, done = function.new_block("probe", source), function.new_block("probed", source)
    probe.frequency = done.frequency = block.frequency
    function.link(block, probe, source)
    touch = function.instr(source, "lw", (ZERO,), (SP,))
    touch.volatile = True
    probe.instrs += [function.instr(source, "addi", (SP,), (SP,), -_LONGEST_STEP), touch]
    function.link(probe, probe, source, "blt", SCRATCH, SP)  # signed: it may be below 0
    function.link(probe, done, source)
    done.instrs.append(function.instr(source, "mv", (SP,), (SCRATCH,)))
    return done


def _resolve_offsets(function: MFunction, block: MBlock) -> None:
    """An offset beyond 12 bits goes through SCRATCH, which later accesses nearby then reuse."""
    code: list[MInstr] = []
    in_scratch: tuple[int, int] | None = None  # SCRATCH holds this register plus this offset
    for instr in block.instrs:
        if instr.slot:
            instr.imm += instr.slot.offset
            instr.slot = instr.row = None
        op, offset = instr.op, instr.imm
        if not fits_immediate(offset) and (op == "addi" or op in LOADS or op in STORES):
            if not instr.symbol:  # the linker splits a symbol's offset itself
                base = instr.uses[0]
                if in_scratch and in_scratch[0] == base and fits_immediate(offset - in_scratch[1]):
                    message = "reuses the far frame address that is still in t6"
                    function.remark(instr, message)
                else:
                    in_scratch = base, _point_scratch_near(function, instr, code)
                instr.become(op, (SCRATCH, *instr.uses[1:]), offset - in_scratch[1])
        elif op == "call" or op in FLOAT_CONSTANTS or (op == "li" and not fits_word(offset)):
            in_scratch = None  # a callee, or the building of a long constant, may overwrite SCRATCH
        if in_scratch and (in_scratch[0] in instr.defs or SCRATCH in instr.defs):
            in_scratch = None
        code.append(instr)
    block.instrs = code


def _point_scratch_near(function: MFunction, instr: MInstr, code: list[MInstr]) -> int:
    """Point SCRATCH near the address that `instr` wants, and say at which offset from its base."""
    source, base = instr.source._replace(variable=""), instr.uses[0]
    if fits_immediate(instr.imm - _LONGEST_STEP):
        code.append(function.instr(source, "addi", (SCRATCH,), (base,), _LONGEST_STEP))
        return _LONGEST_STEP
    high = split_immediate(instr.imm)[0]
    code.append(function.instr(source, "li", (SCRATCH,), (), _reachable(function, high)))
    code.append(function.instr(source, "add", (SCRATCH,), (SCRATCH, base)))
    return high
