"""Loop strength reduction: update a value by a fixed step instead of computing it from a counter.

Before:
    %i = phi i32 [ 0, %entry ], [ %next, %loop ]
    ...
    %row = mul i32 %i, 3
    %index = add i32 %row, 1
    %cell = getelementptr [9 x i32], ptr @grid, i32 0, i32 %index
    %value = load i32, ptr %cell
    ...
    %next = add i32 %i, 1
    %more = icmp slt i32 %next, %rows

After:
    %at = phi ptr [ getelementptr (i8, ptr @grid, i64 4), %entry ], [ %at.next, %loop ]
    %value = load i32, ptr %at
    ...
    %at.next = getelementptr i8, ptr %at, i64 12        <- three elements on
    %more = icmp ne ptr %at.next, %end                  <- and %i is gone

An address or a product that is linear in the loop's induction variables becomes an induction
variable itself, which costs one addition. If the old counter then only ends the loop, the test is
made on the pointer instead: linear function test replacement.

A 32-bit index can wrap where a 64-bit pointer does not, so each rewrite needs a reason why the two
agree. The usual one is that every iteration accesses the address. It then stays inside its object,
and no object is large enough for the index to wrap.
"""

from collections.abc import Hashable
from typing import NamedTuple

from compiler.analysis.dominators import dominators
from compiler.analysis.heap import uses_collector
from compiler.analysis.induction import counters, inductions
from compiler.analysis.linear import (
    Linear,
    constant_step,
    index_form,
    is_unsigned_index,
    linear_form,
)
from compiler.analysis.locations import LONGEST_CHAIN, OFFSET_LIMIT, path_of
from compiler.analysis.loops import Loop, is_invariant, loops
from compiler.analysis.relations import Relations
from compiler.driver.context import Context
from compiler.ir.address import gep_terms
from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import I8, IntType, int_type
from compiler.ir.values import ConstInt, Value, const
from compiler.passes.helpers.exit_tests import Pointer, compare_next_value, replace_exit_test
from compiler.passes.helpers.loop_form import BeforeLoop, at_latch, with_preheaders

MOST_POINTERS, MOST_POINTERS_ACROSS_CALLS = 7, 3  # each takes a register for the whole loop
_FAR = 1 << 29  # an index that moves less than this in total cannot wrap back into its object


class _Use(NamedTuple):
    access: Instr
    offset: int


class _AccessGroup(NamedTuple):
    """Accesses that differ only by constants: one base, plus each index times its stride."""

    indices: list[tuple[Linear, int]]
    uses: list[_Use]


def run(function: Function, ctx: Context) -> None:
    if not loops(function).loops:
        return
    forest = with_preheaders(function, ctx)
    relations = Relations(function)
    for loop in forest.loops:
        # The new variables are stepped in the latch, so there must be just one.
        if len(loop.latches) == 1 and not loop.is_too_tall:
            for counter in counters(loop):
                compare_next_value(counter, ctx)
            _Reducer(loop, relations, ctx).run()


class _Reducer:
    def __init__(self, loop: Loop[Block], relations: Relations, ctx: Context) -> None:
        self.relations = relations
        self.loop, self.ctx, self.latch = loop, ctx, loop.latches[0]
        self.function = loop.header.function
        self.word = int_type(8 * self.function.module.layout.pointer_bytes)
        self.unsigned: set[Value] = set()  # zero-extended indices that count as signed ones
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
        self._step_addresses()
        self._step_products(constant=True)

    def _runs_every_iteration(self, instr: Instr) -> bool:
        return self.tree.dominates(instr.block, self.latch)

    def _form(self, value: Value) -> Linear | None:
        return linear_form(value, self.loop, self.inductions)

    def _step(self, form: Linear, type_: IntType) -> Value:
        """What one iteration adds to a linear value."""
        total: Value = const(type_, 0)
        for value, factor in form.terms.items():
            if induction := self.inductions.get(value):
                step = self.before.resize(induction.step, type_)
                part = self.before.binary(Op.MUL, step, const(type_, factor))
                total = self.before.binary(Op.ADD, part, total)
        return total

    def _new_phi(self, model: Instr, name: str) -> tuple[Instr, Builder]:
        """A phi that starts as `model` does, and the place to compute its next value."""
        phi = Builder(self.loop.header, model).phi(model.type, name)
        phi.add_incoming(self.before.first(model, self.unsigned), self.before.block)
        return phi, at_latch(self.latch, model)

    def _step_products(self, constant: bool) -> None:
        """Replace each product of a linear value and an invariant by an induction variable.

        Those with a variable factor go before the addresses, which they make linear. Those with a
        `constant` one go after, as many were only used by addresses.
        """
        for instr in self.own:
            if instr.op is not Op.MUL or instr.erased:
                continue
            if not self._runs_every_iteration(instr):  # the addition would run more often than it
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
            self.ctx.remark(instr, f"{instr.ref} now grows by {step.ref} in each iteration", by=phi)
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
        groups: dict[Hashable, _AccessGroup] = {}
        for instr in self.own:
            if instr.op in (Op.LOAD, Op.STORE) and (found := self._decompose(instr.args[-1])):
                base, indices, offset = found
                key = (base, *((frozenset(form.terms.items()), by) for form, by in indices))
                groups.setdefault(key, _AccessGroup(indices, [])).uses.append(_Use(instr, offset))
        calls = any(i.op is Op.CALL for block in self.loop.blocks for i in block.instrs)
        room = MOST_POINTERS_ACROSS_CALLS if calls else MOST_POINTERS
        chosen = [group for group in groups.values() if self._can_be_stepped(*group)]
        pointers = [self._make_pointer(*group) for group in chosen[:room]]
        for counter in self.counters:
            for pointer in filter(None, pointers):
                if replace_exit_test(counter, pointer, self.before, self.relations, self.ctx):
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
                form = index_form(index, self.loop, self.inductions)
                if form is None:
                    return None
                if abs(form.constant) > _FAR:  # adding it may wrap, and then it is no byte offset
                    return None
                if stride > 1 << 20:  # an object holds too few such elements for it to matter
                    return None
                if is_unsigned_index(index, self.loop):
                    self.unsigned.add(index)
                indices.append((form, stride))
                added += form.constant * stride
            address, offset = address.args[0], offset + added
        return None

    def _can_be_stepped(self, indices: list[tuple[Linear, int]], uses: list[_Use]) -> bool:
        """Whether a pointer would agree with these indices, and be cheaper."""
        if any(self._runs_every_iteration(use.access) for use in uses):
            return True
        # While it is outside its object, a pointer would not keep the object from being collected.
        if uses_collector(self.function.module):
            return False
        # An index may wrap during the iterations that skip the access, unless the trip count is
        # small. The pointer is also stepped in those iterations, so it must save more.
        trips = min((trips for counter in self.counters if (trips := counter.trips)), default=_FAR)
        steps = [constant_step(form, self.inductions) for form, _ in indices]
        cannot_wrap = all(step is not None and abs(step) * trips < _FAR for step in steps)
        work = sum(len(form.terms) + 2 * (by.bit_count() > 1) for form, by in indices)
        return cannot_wrap and work >= 2

    def _make_pointer(self, indices: list[tuple[Linear, int]], uses: list[_Use]) -> Pointer | None:
        """Redirect a group to one new pointer. Returns it if the exit test can use it too."""
        leader = next((use for use in uses if self._runs_every_iteration(use.access)), uses[0])
        address = leader.access.args[-1]
        assert isinstance(address, Instr)
        step: Value = const(self.word, 0)
        for form, stride in indices:
            part = self.before.resize(self._step(form, form.type), self.word)
            part = self.before.binary(Op.MUL, part, const(self.word, stride))
            step = self.before.binary(Op.ADD, part, step)
        phi, builder = self._new_phi(address, "at")
        following = builder.gep(I8, phi, [step], "at.next")
        phi.add_incoming(following, self.latch)
        self.ctx.remark(address, f"{address.ref} now steps {step.ref} bytes per iteration", by=phi)
        layout = self.function.module.layout
        field = path_of(address, layout).field
        # Until the leader has run, the pointer may be outside the object and not keep it alive.
        sooner = uses.index(leader) if uses_collector(self.function.module) else 0
        for access, offset in uses[sooner:]:
            old, new, distance = access.args[-1], phi, offset - leader.offset
            # A far offset takes instructions of its own, so a conditional access would gain little.
            if abs(distance) >= OFFSET_LIMIT and not self._runs_every_iteration(access):
                continue
            if distance:
                new = Builder.before(access).gep(I8, phi, [const(self.word, distance)])
            elif field not in (None, path_of(old, layout).field):
                continue  # alias analysis would take this access to be in the leader's field
            access.set_equal_arg(len(access.args) - 1, new)
            self._erase_unused(old)
        if isinstance(step, ConstInt) and step.value and self._runs_every_iteration(leader.access):
            return Pointer(phi, following, step.signed)
        return None
