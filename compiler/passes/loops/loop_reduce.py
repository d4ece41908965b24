"""Strength reduction in loops: what grows by a fixed step is stepped instead of computed anew.

`a[i * n + j]` costs a multiplication, a shift and two additions on every trip; a pointer that moves
along the array costs one addition. A counter that then only ends the loop is replaced by a test of
that pointer. A 32-bit index can wrap and a pointer cannot, so each rewrite needs a reason why the
two agree: mostly that every trip accesses the address, and so keeps it inside its object.
"""

from collections.abc import Hashable
from typing import NamedTuple

from compiler.analysis.conditions import known_on_edge
from compiler.analysis.dominators import dominators
from compiler.analysis.heap import uses_collector
from compiler.analysis.induction import Counter, counters, inductions
from compiler.analysis.linear import Linear, constant_step, linear_form
from compiler.analysis.locations import LONGEST_CHAIN, OFFSET_LIMIT, path_of
from compiler.analysis.loops import Loop, is_invariant, loops
from compiler.driver.context import Context
from compiler.ir.address import gep_terms
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import NEGATED, Op
from compiler.ir.types import I8, I32, I64, IntType, array_type
from compiler.ir.values import ConstInt, Value, const
from compiler.passes.helpers.algebra import rewrite
from compiler.passes.helpers.loop_form import BeforeLoop, at_latch, with_preheaders

MOST_POINTERS, MOST_POINTERS_ACROSS_CALLS = 7, 3
_FAR = 1 << 29  # an index that moves less than this in all cannot wrap back into an object


class _Use(NamedTuple):
    access: Instr
    offset: int


class _Stream(NamedTuple):
    """Accesses that differ only by constants: one base, plus each index times its stride."""

    indices: list[tuple[Linear, int]]
    uses: list[_Use]


class _Pointer(NamedTuple):
    phi: Instr
    next: Instr
    step: int
    forms: list[Linear]  # the indices that move it, and so stay small


def run(function: Function, ctx: Context) -> None:
    if not loops(function).loops:
        return
    for loop in with_preheaders(function, ctx).loops:
        if len(loop.latches) == 1 and not loop.is_too_tall:
            _Reducer(loop, ctx).run()


class _Reducer:
    def __init__(self, loop: Loop[Block], ctx: Context) -> None:
        self.loop, self.ctx, self.latch = loop, ctx, loop.latches[0]
        self.function = loop.header.function
        self.tree = dominators(self.function)
        self.before = BeforeLoop(loop)
        self.inductions = inductions(loop)
        self.counters = counters(loop)
        forest = loops(self.function)
        self.own = [i for b in loop.blocks if forest.innermost[b] is loop for i in b.instrs]

    def run(self) -> None:
        if not self.inductions:
            return
        self._step_products(constant=False)
        if uses_collector(self.function.module):
            why = "the collector must never see one step outside its object"
            self.ctx.decline(self.loop.header, f"made no stepping pointers: {why}")
        else:
            self._step_addresses()
        self._step_products(constant=True)

    def _on_every_trip(self, instr: Instr) -> bool:
        return self.tree.dominates(instr.block, self.latch)

    def _form(self, value: Value) -> Linear | None:
        return linear_form(value, self.loop, self.inductions)

    def _step(self, form: Linear, type_: IntType) -> Value:
        """What one trip adds to a linear value."""
        total: Value = const(type_, 0)
        for value, factor in form.terms.items():
            if induction := self.inductions.get(value):
                part = self.before.binary(Op.MUL, induction.step, const(type_, factor))
                total = self.before.binary(Op.ADD, part, total)
        return total

    def _new_phi(self, model: Instr, name: str) -> tuple[Instr, Builder]:
        """A phi that starts as `model` does, and the place to compute its next value."""
        phi = Builder(self.loop.header, model).phi(model.type, name)
        phi.add_incoming(self.before.first(model), self.before.block)
        return phi, at_latch(self.latch, model)

    def _step_products(self, constant: bool) -> None:
        """Products of two variables go first, so that the addresses made from them are linear."""
        for instr in self.own:
            if instr.op is not Op.MUL or instr.erased or not self._on_every_trip(instr):
                continue
            moving, factor = sorted(instr.args, key=lambda arg: is_invariant(arg, self.loop))
            type_ = instr.type
            if isinstance(factor, ConstInt) != constant or not is_invariant(factor, self.loop):
                continue
            form = self._form(moving) if isinstance(type_, IntType) and instr.users else None
            if not form or not any(value in self.inductions for value in form.terms):
                continue
            assert isinstance(type_, IntType)
            step = self.before.binary(Op.MUL, self._step(form, type_), factor)
            phi, builder = self._new_phi(instr, instr.name)
            phi.add_incoming(builder.binary(Op.ADD, phi, step), self.latch)
            self.ctx.remark(instr, f"{instr.ref} now grows by {step.ref} on each trip", by=phi)
            instr.replace_uses(phi)
            self._erase_unused(instr)
            self.inductions = inductions(self.loop)

    def _erase_unused(self, value: Value) -> None:
        stack = [value]
        while stack:
            instr = stack.pop()
            if type(instr) is not Instr or instr.users or instr.erased or instr.op is Op.PHI:
                continue
            if instr.block in self.loop.blocks:
                instr.erase()
                stack += instr.args

    def _step_addresses(self) -> None:
        streams: dict[Hashable, _Stream] = {}
        for instr in self.own:
            if instr.op in (Op.LOAD, Op.STORE) and (found := self._decompose(instr.args[-1])):
                base, indices, offset = found
                key = (base, *((frozenset(form.terms.items()), by) for form, by in indices))
                streams.setdefault(key, _Stream(indices, [])).uses.append(_Use(instr, offset))
        calls = any(i.op is Op.CALL for block in self.loop.blocks for i in block.instrs)
        room = MOST_POINTERS_ACROSS_CALLS if calls else MOST_POINTERS
        chosen = [stream for stream in streams.values() if self._is_worthwhile(*stream)]
        pointers = [self._make_pointer(*stream) for stream in chosen[:room]]
        for counter in self.counters:
            for pointer in filter(None, pointers):
                if self._replace_test(counter, pointer):
                    break

    def _decompose(self, address: Value) -> tuple[Value, list[tuple[Linear, int]], int] | None:
        """An invariant base, linear indices with their strides, and constant bytes."""
        indices: list[tuple[Linear, int]] = []
        offset = 0
        for _ in range(LONGEST_CHAIN):
            if is_invariant(address, self.loop):
                moves = any(v in self.inductions for form, _ in indices for v in form.terms)
                return (address, indices, offset) if moves else None
            if type(address) is not Instr or address.op is not Op.GEP:
                break
            added, terms = gep_terms(self.function.module.layout, address.element, address.args[1:])
            for index, stride in terms:
                form = self._form(index) if index.type in (I32, I64) else None
                if form is None or abs(form.constant) > _FAR or stride > 1 << 20:
                    return None
                indices.append((form, stride))
                added += form.constant * stride
            address, offset = address.args[0], offset + added
        return None

    def _is_worthwhile(self, indices: list[tuple[Linear, int]], uses: list[_Use]) -> bool:
        """An access that some trips skip does not keep its index from wrapping; few trips do."""
        if any(self._on_every_trip(use.access) for use in uses):
            return True
        trips = min((trips for counter in self.counters if (trips := counter.trips)), default=_FAR)
        steps = [constant_step(form, self.inductions) for form, _ in indices]
        cannot_wrap = all(step is not None and abs(step) * trips < _FAR for step in steps)
        work = sum(len(form.terms) + 2 * (by.bit_count() > 1) for form, by in indices)
        return cannot_wrap and work >= 2

    def _make_pointer(self, indices: list[tuple[Linear, int]], uses: list[_Use]) -> _Pointer | None:
        """Returns the pointer if it can serve for the exit test."""
        leader = next((use for use in uses if self._on_every_trip(use.access)), uses[0])
        address = leader.access.args[-1]
        assert isinstance(address, Instr)
        step: Value = const(I64, 0)
        for form, stride in indices:
            part = self.before.cast(Op.SEXT, self._step(form, form.type), I64)
            part = self.before.binary(Op.MUL, part, const(I64, stride))
            step = self.before.binary(Op.ADD, part, step)
        phi, builder = self._new_phi(address, "at")
        following = builder.gep(I8, phi, [step], "at.next")
        phi.add_incoming(following, self.latch)
        self.ctx.remark(address, f"{address.ref} now steps {step.ref} bytes on each trip", by=phi)
        layout = self.function.module.layout
        field = path_of(address, layout).field
        for access, offset in uses:
            old, new, distance = access.args[-1], phi, offset - leader.offset
            if abs(distance) >= OFFSET_LIMIT and not self._on_every_trip(access):
                continue
            if distance:
                new = Builder.before(access).gep(I8, phi, [const(I64, distance)])
            elif field not in (None, path_of(old, layout).field):
                continue  # the pointer's first value names a field that this access is not in
            access.set_arg(len(access.args) - 1, new)
            self._erase_unused(old)
        if isinstance(step, ConstInt) and step.value and self._on_every_trip(leader.access):
            return _Pointer(phi, following, step.signed, [form for form, by in indices if by])
        return None

    def _replace_test(self, counter: Counter, pointer: _Pointer) -> bool:
        """End the loop by the pointer, if the counter serves for nothing else. Whether it did."""
        phi, _, _, following = counter.induction
        test = counter.block.terminator.args[0]
        assert isinstance(test, Instr)
        if (
            counter.block is not self.latch
            or counter.tested is not following
            or not {*phi.users, *following.users} <= {phi, following, test}
            or len(test.users) > 1
            or self.function.module.layout.pointer_bytes != 8
        ):
            return False
        first = pointer.phi.args[0]
        if (trips := counter.trips) and trips < _FAR:
            end = self.before.builder.gep(I8, first, [const(I64, trips * pointer.step)], "end")
            predicate = "ne"
        elif found := self._variable_end(counter, pointer):
            end, predicate = found
        else:
            return False
        leaves_if_true = self.latch.terminator.blocks[0] not in self.loop.blocks
        predicate = NEGATED[predicate] if leaves_if_true else predicate
        test.move_before(self.latch.terminator)
        rewrite(test, Op.ICMP, pointer.next, end, predicate=predicate)
        self.ctx.remark(test, f"tests {pointer.phi.ref} instead, so the loop needs no {phi.ref}")
        self.function.erase_all([phi, following])
        return True

    def _variable_end(self, counter: Counter, pointer: _Pointer) -> tuple[Instr, str] | None:
        """Where the pointer is with the counter at its bound, and how to compare with that."""
        phi, start, _, _ = counter.induction
        predicate, bytes_per_count = counter.predicate, pointer.step // counter.step
        # The counter must not wrap on its first step: it is small, an index or guarded.
        is_small = isinstance(start, ConstInt) and 0 <= start.signed < _FAR
        is_index = any(form.terms == {phi: 1} for form in pointer.forms)
        ways_in = self.before.block.preds
        guards = known_on_edge(next(iter(ways_in)), self.before.block) if len(ways_in) == 1 else []
        is_guarded = counter.ends and (predicate, start, counter.bound) in guards
        if (
            phi.type is not I32
            or pointer.step % counter.step
            or abs(counter.step) > OFFSET_LIMIT
            or not 0 < bytes_per_count < 1 << 24
            or not counter.heads_for_bound
            or not (is_small or ((is_index or is_guarded) and predicate[0] == "s"))
            or predicate.startswith("ug")
        ):
            return None
        extend = Op.SEXT if predicate[0] == "s" else Op.ZEXT
        bound = self.before.cast(extend, counter.bound, I64)
        count = self.before.binary(Op.SUB, bound, self.before.cast(Op.SEXT, start, I64))
        end = self.before.builder.gep(
            array_type(I8, bytes_per_count), pointer.phi.args[0], [count], "end"
        )
        return end, f"s{predicate[1:]}"  # signed: an end before the start may be negative
