"""Loop-invariant code motion: compute once, before a loop, what is the same in every iteration.

Before:
    loop:
    ...
    %square = mul i32 %n, %n
    ...
    divide:
    %share = sdiv i32 %square, %d        <- invariant too, but it runs only if %d is not 0
    %old = load i32, ptr @total
    %new = add i32 %old, %share
    store i32 %new, ptr @total

After:
    %square = mul i32 %n, %n             <- hoisted
    %v24 = load i32, ptr @total          <- promoted: loaded once before the loop,
    br label %loop
    ...
    %share = sdiv i32 %square, %d
    %new = add i32 %total.kept.29, %share
    ...
    done:
    store i32 %total.kept.28, ptr @total        <- and stored once after it

Hoisting: an instruction is invariant if its operands are, and if the loop writes nothing that it
reads. In the preheader it runs even if the loop would have skipped it. So one that may fault moves
only if the first iteration was sure to run it.

Scalar promotion: a place that the loop loads and stores at a fixed address is kept in a register,
if nothing else in the loop may touch it.

Each value so moved takes a register for the whole loop, so cheap ones stay when registers run
short.
"""

from collections.abc import Collection

from compiler.analysis.aliasing import Aliasing
from compiler.analysis.cfg import is_fault
from compiler.analysis.extents import Extents
from compiler.analysis.heap import uses_collector
from compiler.analysis.intervals import DIVISIONS
from compiler.analysis.locations import Location, accessed_type, describe_access, has_spare_bits
from compiler.analysis.loop_memory import LoopMemory
from compiler.analysis.loops import Loop, exits
from compiler.driver.context import Context
from compiler.ir.builder import Builder
from compiler.ir.edit import split_edge
from compiler.ir.nodes import Block, Function, Instr, Local, Module
from compiler.ir.ops import ALLOCATES, FLOAT_BINARY, JUMPS, Op
from compiler.ir.types import I1
from compiler.ir.values import Constant, ConstInt, Symbol, Value
from compiler.passes.helpers.loop_form import preheader, with_preheaders
from compiler.passes.memory import mem2reg

REGISTERS, REGISTERS_ACROSS_CALLS = 20, 11  # of RV64's 27 and 12; temporaries need the rest
SPILLS_ALLOWED = 4  # a place in a register saves a load and a store, which is worth a few spills
MOST_EXITS = 12  # promotion adds a store at each
_MANY_USERS = 8  # longer lists of users are not searched, which keeps the pass linear
_WORD_BYTES = 8

# These never move, whatever their operands. Loads and calls are judged one by one.
_STAYS = {Op.PHI, Op.STORE} | {op for op in Op.BY_NAME.values() if op.effects & (ALLOCATES | JUMPS)}
_EXPENSIVE = DIVISIONS | {Op.MUL, Op.LOAD, Op.CALL, *FLOAT_BINARY}


def run(module: Module, ctx: Context, only: Collection[Function] | None = None) -> None:
    functions = [f for f in module.definitions() if only is None or f in only]
    forests = {function: with_preheaders(function, ctx) for function in functions}
    if not any(forest.loops for forest in forests.values()):
        return
    aliasing = Aliasing(module)
    extents = Extents(aliasing.graph, module.layout)
    collected = uses_collector(module)
    for function, forest in forests.items():
        motions = []
        for loop in forest.loops:  # inner first, so that a value can go on outwards
            if loop.is_too_tall:
                why = f"with {loop.height} levels of nested loops, the search would take too long"
                ctx.decline(loop.header, f"nothing moves out of {loop.header.ref}: {why}")
                continue
            motions.append(_LoopMotion(loop, LoopMemory(loop, aliasing), extents, collected, ctx))
            motions[-1].hoist()
        # Outer first: a place then stays in its register through the inner loops too.
        promoted: set[Instr] = set()
        slots = [slot for motion in reversed(motions) for slot in motion.promote(promoted)]
        mem2reg.promote(function, slots, ctx)


class _LoopMotion:
    def __init__(
        self, loop: Loop[Block], memory: LoopMemory, extents: Extents, collected: bool, ctx: Context
    ) -> None:
        self.loop, self.memory, self.extents, self.ctx = loop, memory, extents, ctx
        self.collected = collected
        self.anchor = preheader(loop).terminator
        self.exits = [edge for edge in exits(loop) if not is_fault(edge[1])]
        self.invariant: set[Value] = set()
        self.spare = REGISTERS_ACROSS_CALLS if memory.has_calls else REGISTERS

    def hoist(self) -> None:
        inside, invariant = self.loop.blocks, self.invariant
        found = []
        held: set[Value] = set(self.loop.header.phis())  # what takes a register already
        for block in inside:
            for instr in block.instrs:
                varies = instr.op in _STAYS
                for arg in instr.args:
                    if type(arg) is Instr and arg.block in inside:
                        varies = varies or arg not in invariant
                    elif isinstance(arg, Local) and instr.op is not Op.PHI:
                        held.add(arg)
                if varies:
                    continue
                if reason := self._obstacle(instr):
                    self.ctx.decline(instr, f"{instr.ref or 'it'} stays in the loop: {reason}")
                else:
                    invariant.add(instr)
                    found.append(instr)
        self.spare -= len(held)
        for instr in found:
            if instr.block in inside and not _is_free(instr):
                self._hoist_if_room(instr)

    def _hoist_if_room(self, instr: Instr) -> None:
        """Hoisting costs a register, unless it frees one: an operand that only it used inside."""
        inside = self.loop.blocks
        frees = any(
            isinstance(arg, Local)
            and len(arg.users) < _MANY_USERS
            and all(user is instr or user.block not in inside for user in arg.users)
            for arg in instr.args
        )
        if frees or self.spare > 0 or instr.op in _EXPENSIVE:
            self.spare -= not frees
            self._move(instr)
        else:
            why = "it is cheap, and the loop has no register to spare"
            self.ctx.decline(instr, f"{instr.ref} stays in the loop: {why}")

    def _move(self, value: Value) -> None:
        """Move an invariant value out, after those of its operands that are still inside."""
        stack = [value]
        while stack:
            instr = stack[-1]
            if type(instr) is not Instr or instr.block not in self.loop.blocks:
                stack.pop()
            elif waiting := [
                a for a in instr.args if type(a) is Instr and a.block in self.loop.blocks
            ]:
                stack += waiting
            else:
                fact = instr.fact
                if instr.op is Op.LOAD:
                    instr.align = self._hoisted_align(instr)
                    instr.touch()
                instr.move_before(self.anchor)
                if fact and self.memory.always_runs(instr):
                    instr.set_fact(fact)
                why = f"it is the same in every iteration of {self.loop.header.ref}"
                self.ctx.remark(instr, f"hoisted {instr.ref}: {why}")

    def _obstacle(self, instr: Instr) -> str | None:
        """Why an instruction must stay in the loop although its operands are invariant."""
        op, memory = instr.op, self.memory
        if op is Op.LOAD or (op is Op.CALL and instr.has_effect):
            access = memory.accesses[instr]
            # Its effects must happen in every iteration, and a call with no result has only those.
            if access.writes or not instr.ref or (op is Op.CALL and memory.aliasing.does_io(instr)):
                return "it has side effects"
            if writer := memory.writer_of(access):
                return f"{describe_access(writer)} may change what it reads"
        risk = self._speculation_risk(instr)
        if risk and not memory.always_runs(instr):
            return f"{risk}, and the loop might not run it"
        return None

    def _speculation_risk(self, instr: Instr) -> str | None:
        """What may go wrong if it runs where the program would not have run it."""
        op = instr.op
        if op is Op.LOAD or (op is Op.CALL and instr.has_effect):
            source = self.memory.accesses[instr].source
            return None if source and self._is_dereferenceable(source) else "it may fault"
        if op in DIVISIONS:  # by 0, or the most negative number by -1
            divisor = instr.args[1]
            is_safe = isinstance(divisor, ConstInt) and divisor.signed not in (0, -1)
            return None if is_safe else "it may fault"
        if op is Op.GEP and self.collected:
            return "it may show the collector a pointer outside its object"
        return None

    def _is_dereferenceable(self, location: Location) -> bool:
        return self.extents.dereferenceable(location.path) >= location.size

    def _hoisted_align(self, access: Instr) -> int:
        """The alignment that may be promised before the loop.

        Only an access that runs proves its alignment, and x86 faults on a misaligned vector.
        """
        promised = access.align or self.memory.aliasing.layout.align(accessed_type(access))
        return access.align if promised <= _WORD_BYTES or self.memory.always_runs(access) else 1

    def promote(self, promoted: set[Instr]) -> list[Instr]:
        """Redirect the accesses of each fitting place to a new slot, for mem2reg to finish."""
        slots = []
        for location, group in self.memory.stored_places():
            store = next(instr for instr in group if instr.op is Op.STORE)
            address = store.args[1]
            is_inside = type(address) is Instr and address.block in self.loop.blocks
            if store in promoted:  # by a loop around this one
                continue
            if is_inside and address not in self.invariant:  # it is not one fixed place
                continue
            if reason := self._promotion_obstacle(location, group):
                self.ctx.decline(store, f"{address.ref} stays in memory during the loop: {reason}")
                continue
            self.spare -= 1
            self.ctx.remark(
                store, f"{address.ref} is kept in a register during the loop {self.loop.header.ref}"
            )
            self._move(address)
            slots.append(self._redirect(store, group, location))
            promoted.update(group)
        return slots

    def _promotion_obstacle(self, location: Location, group: list[Instr]) -> str | None:
        memory = self.memory
        if self.spare < -SPILLS_ALLOWED:
            return "the loop has no register to spare"
        # That access would go to memory, and miss the value in the register or leave it stale.
        if other := memory.other_access(location, group):
            return f"{describe_access(other)} may touch it too"
        if len(self.exits) > MOST_EXITS:
            return "each of the loop's many exits would need a store"
        # Promotion loads and stores the place even if the loop would have done neither. That is
        # harmless if the first iteration is sure to store it.
        certain = {instr.op for instr in group if memory.always_runs(instr)}
        if Op.STORE in certain:
            return None
        type_ = accessed_type(group[0])
        # Otherwise, storing what was loaded must change nothing. But an `i7` drops a bit of its
        # byte, and so does an `i1`, unless an access that runs shows the byte to be 0 or 1.
        if has_spare_bits(type_) or (type_ is I1 and not certain):
            return "the loop might not store it, and writing it back would change its padding bits"
        # Nor may the added load and store fault.
        is_writable = not location.objects & memory.aliasing.constants
        if is_writable and (certain or self._is_dereferenceable(location)):
            return None
        return "the loop might not store it, and then its address need not be writable"

    def _redirect(self, store: Instr, group: list[Instr], location: Location) -> Instr:
        """Make the group use a new slot, filled before the loop and written back at its exits."""
        value, address = store.args
        name = address.name if isinstance(address, Local | Symbol) else "place"
        first = store.function.entry.instrs[0]
        slot = Builder.before(first, store).alloca(value.type, f"{name}.kept")
        builder, align = Builder.before(self.anchor, store), self._hoisted_align(store)
        builder.store(builder.load(value.type, address, align=align), slot)
        for inside, outside in exits(self.loop):
            if self.memory.may_be_read_from(outside, location):
                landing = (
                    outside if len(outside.preds) == 1 else split_edge(inside, outside, "exit")
                )
                builder = Builder.before(landing.instrs[len(landing.phis())], store)
                builder.store(builder.load(value.type, slot), address, align)
        for access in group:
            access.set_arg(len(access.args) - 1, slot)
        return slot


def _is_free(instr: Instr) -> bool:
    """Whether the back end folds it into its users, so moving it would only take a register."""
    if instr.op is Op.GEP:
        return all(isinstance(index, Constant) for index in instr.args[1:])
    if instr.op is Op.ICMP:
        return all(user.op is Op.BR or user.op is Op.SELECT for user in instr.users)
    return instr.op is Op.SEXT
