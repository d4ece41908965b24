"""Remove the spill code that is not needed after all.

Before:
    add t0, t0, t1
    sd t0, [spill0](sp)  # spill %sum
    ld a0, [spill0](sp)  # reload %sum

After:
    add t0, t0, t1
    mv a0, t0  # reload %sum    <- t0 still has the value, and then nothing reads the slot

An allocator places each load and store on its own. Seen together, some reload what a register still
holds, some store what the slot holds already, and some store what nothing will read.
"""

from compiler.analysis.bitsets import solve_backward
from compiler.backend.machine.mir import MBlock, MFunction, MInstr, Slot

SlotOf = dict[int, Slot]  # for a register, the slot that holds the same value


def clean_spills(function: MFunction) -> None:
    slots = function.spill_slots
    if not slots:
        return
    at_end: dict[MBlock, SlotOf] = {}
    for block in function.dominators.order:
        # A predecessor not yet visited closes a loop, and nothing is assumed about it.
        known = [at_end.get(pred, {}).items() for pred in block.preds] or [{}.items()]
        slot_of = {r: slot for r, slot in known[0] if all((r, slot) in k for k in known)}
        block.instrs = _without_repeats(function, block.instrs, slot_of)
        block.instrs = _without_unused_reloads(function, block.instrs)
        at_end[block] = slot_of
    _remove_unread_stores(function, {slot: 1 << i for i, slot in enumerate(slots)})


def _without_repeats(function: MFunction, instrs: list[MInstr], slot_of: SlotOf) -> list[MInstr]:
    kept, moves = [], function.machine.moves
    for instr in instrs:
        slot = instr.spill_slot
        if slot is None:
            copied = slot_of.get(instr.uses[0]) if instr.op in moves else None
            for register in instr.defs:
                slot_of.pop(register, None)
            if site := instr.call:
                # Before a second return, any slot may have been written.
                for register in [
                    r for r in slot_of if site.returns_twice or site.clobbers >> r & 1
                ]:
                    del slot_of[register]
            if copied:
                slot_of[instr.defs[0]] = copied
        elif not instr.defs:  # a store
            if slot_of.get(instr.uses[1]) is slot:
                function.remark(instr, "removed: the slot holds this value already")
                continue
            for register in [register for register, held in slot_of.items() if held is slot]:
                del slot_of[register]
            slot_of[instr.uses[1]] = slot
        elif slot_of.get(instr.defs[0]) is slot:
            function.remark(instr, "removed: the register still holds this value")
            continue
        else:
            holder = next((register for register, held in slot_of.items() if held is slot), None)
            if holder is not None:
                function.remark(
                    instr, "a move is quicker than a load, and another register has the value"
                )
                instr.slot = None
                instr.become(function.classes[holder].move, (holder,))
            slot_of[instr.defs[0]] = slot
        kept.append(instr)
    return kept


def _without_unused_reloads(function: MFunction, instrs: list[MInstr]) -> list[MInstr]:
    kept, overwritten = [], 0
    for instr in reversed(instrs):
        if instr.spill_slot and instr.defs and overwritten >> instr.defs[0] & 1:
            function.remark(instr, "removed: the register is overwritten before anything reads it")
            continue
        kept.append(instr)
        if instr.call:
            overwritten = instr.call.clobbers
        for register in instr.defs:
            overwritten |= 1 << register
        for register in instr.uses:
            overwritten &= ~(1 << register)
    return kept[::-1]


def _remove_unread_stores(function: MFunction, bits: dict[Slot, int]) -> None:
    def effect(instr: MInstr) -> tuple[int, int]:
        """The slots that it reads, and writes. The collector reads the roots."""
        if instr.call:
            return sum({bits[at] for at, _ in instr.call.roots if isinstance(at, Slot)}), 0
        bit = bits.get(instr.slot, 0) if instr.slot else 0
        return (bit, 0) if instr.defs else (0, bit)

    effects = {
        block: [(instr, *effect(instr)) for instr in block.instrs if instr.slot or instr.call]
        for block in function.blocks
    }
    reads, writes = dict.fromkeys(effects, 0), dict.fromkeys(effects, 0)
    for block, accesses in effects.items():
        for _, read, written in accesses:
            reads[block] |= read & ~writes[block]
            writes[block] |= written
    for block, live in solve_backward(function.dominators.order, reads, writes)[1].items():
        unread = set()
        for instr, read, written in reversed(effects[block]):
            if written & ~live:
                function.remark(
                    instr, "removed: the slot is overwritten or dead before anything reads it"
                )
                unread.add(instr)
            live = live & ~written | read
        if unread:
            block.instrs = [instr for instr in block.instrs if instr not in unread]
