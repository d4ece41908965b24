"""Loop-invariant code motion: compute once, before a loop, what is the same on every trip.

What may fault moves only if it is safe anywhere or the first trip was sure to run it. A place that
the loop keeps loading and storing moves into a register: loaded before, stored on the way out.
Each such value takes a register for the whole loop, so cheap ones stay when registers run short.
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
from compiler.ir.ops import Op
from compiler.ir.types import I1
from compiler.ir.values import Constant, ConstInt, Symbol, Value
from compiler.passes.helpers.loop_form import preheader, with_preheaders
from compiler.passes.memory import mem2reg

REGISTERS, REGISTERS_ACROSS_CALLS = 20, 11  # of RV64's 27 and 12; temporaries need the rest
OVERDRAFT = 4  # a place in a register saves a load and a store, which is worth a few spills
MOST_EXITS = 12
_MANY_USERS = 8
_WORD_BYTES = 8

_STAYS = frozenset({Op.PHI, Op.ALLOCA, Op.STORE, Op.BR, Op.SWITCH, Op.RET, Op.UNREACHABLE})
_DEAR = DIVISIONS | {Op.MUL, Op.LOAD, Op.CALL}


def run(module: Module, ctx: Context, only: Collection[Function] | None = None) -> None:
    functions = [f for f in module.definitions() if only is None or f in only]
    forests = {function: with_preheaders(function, ctx) for function in functions}
    if not any(forest.loops for forest in forests.values()):
        return
    aliasing = Aliasing(module)
    extents = Extents(aliasing.graph, module.layout)
    collected = uses_collector(module)
    for function, forest in forests.items():
        movers = []
        for loop in forest.loops:  # inner first, so that a value can go on outwards
            if loop.is_too_tall:
                why = f"it is the outermost of {loop.height} nested loops"
                ctx.decline(loop.header, f"nothing moves out of {loop.header.ref}: {why}")
                continue
            movers.append(_Mover(loop, LoopMemory(loop, aliasing), extents, collected, ctx))
            movers[-1].hoist()
        # Outer first: a place then stays in its register through the inner loops too.
        promoted: set[Instr] = set()
        slots = [slot for mover in reversed(movers) for slot in mover.promote(promoted)]
        mem2reg.promote(function, slots, ctx)


class _Mover:
    def __init__(
        self, loop: Loop[Block], memory: LoopMemory, extents: Extents, collected: bool, ctx: Context
    ) -> None:
        self.loop, self.memory, self.extents, self.ctx = loop, memory, extents, ctx
        self.collected = collected
        self.anchor = preheader(loop).terminator
        self.ways_out = [edge for edge in exits(loop) if not is_fault(edge[1])]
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
        """It needs no new register if it takes over from an operand that only it used inside."""
        inside = self.loop.blocks
        frees = any(
            isinstance(arg, Local)
            and len(arg.users) < _MANY_USERS
            and all(user is instr or user.block not in inside for user in arg.users)
            for arg in instr.args
        )
        if frees or self.spare > 0 or instr.op in _DEAR:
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
                if instr.op is Op.LOAD:
                    instr.align = self._early_align(instr)
                    instr.touch()
                instr.move_before(self.anchor)
                why = f"it is the same on every trip of {self.loop.header.ref}"
                self.ctx.remark(instr, f"hoisted {instr.ref}: {why}")

    def _obstacle(self, instr: Instr) -> str | None:
        """Why an instruction whose operands do not change must stay."""
        op, memory = instr.op, self.memory
        if op is Op.LOAD or (op is Op.CALL and instr.has_effect):
            access = memory.accesses[instr]
            if access.writes or not instr.ref or (op is Op.CALL and memory.aliasing.talks(instr)):
                return "it has effects"
            if writer := memory.writer_of(access):
                return f"{describe_access(writer)} may change what it reads"
            if access.source and self._is_valid(access.source):
                return None
        elif op in DIVISIONS:
            divisor = instr.args[1]
            if isinstance(divisor, ConstInt) and divisor.signed not in (0, -1):
                return None
        elif op is not Op.GEP or not self.collected:  # the collector must see no stray pointer
            return None
        return None if memory.always_runs(instr) else "it may fault, and a trip might not reach it"

    def _is_valid(self, location: Location) -> bool:
        return self.extents.behind(location.path) >= location.size

    def _early_align(self, access: Instr) -> int:
        """Only an access that runs vouches for its alignment. x86 faults on a misaligned vector."""
        promised = access.align or self.memory.aliasing.layout.align(accessed_type(access))
        return access.align if promised <= _WORD_BYTES or self.memory.always_runs(access) else 1

    def promote(self, promoted: set[Instr]) -> list[Instr]:
        """Redirect the accesses of each fitting place to a new slot, for mem2reg to finish."""
        slots = []
        for location, group in self.memory.stored_places():
            store = next(instr for instr in group if instr.op is Op.STORE)
            address = store.args[1]
            is_inside = type(address) is Instr and address.block in self.loop.blocks
            if store in promoted or (is_inside and address not in self.invariant):
                continue
            if reason := self._promotion_obstacle(location, group):
                self.ctx.decline(store, f"{address.ref} stays in memory during the loop: {reason}")
                continue
            self.spare -= 1
            self.ctx.remark(
                store, f"{address.ref} lives in a register during {self.loop.header.ref}"
            )
            self._move(address)
            slots.append(self._redirect(store, group, location))
            promoted.update(group)
        return slots

    def _promotion_obstacle(self, location: Location, group: list[Instr]) -> str | None:
        memory = self.memory
        if self.spare < -OVERDRAFT:
            return "the loop has no register to spare"
        if other := memory.other_access(location, group):
            return f"{describe_access(other)} may touch it too"
        if len(self.ways_out) > MOST_EXITS:
            return "each of the loop's many exits would need a store"
        certain = {instr.op for instr in group if memory.always_runs(instr)}
        if Op.STORE in certain:
            return None
        type_ = accessed_type(group[0])
        # Only an access that runs shows that a byte holds an `i1`.
        if has_spare_bits(type_) or (type_ is I1 and not certain):
            return "a trip might not store it, and writing it back would lose its spare bits"
        is_writable = not location.objects & memory.aliasing.constants
        if is_writable and (certain or self._is_valid(location)):
            return None
        return "a trip might not touch it, and then it need not even exist"

    def _redirect(self, store: Instr, group: list[Instr], location: Location) -> Instr:
        value, address = store.args
        name = address.name if isinstance(address, Local | Symbol) else "place"
        first = store.function.entry.instrs[0]
        slot = Builder.before(first, store).alloca(value.type, f"{name}.kept")
        builder, align = Builder.before(self.anchor, store), self._early_align(store)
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
