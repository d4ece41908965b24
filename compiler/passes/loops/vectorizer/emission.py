"""Builds the vector loop in front of the scalar one, which stays to do whatever is left.

    before ─ too few iterations ───────────────────────────┐
    vector.pre ─ the arrays overlap ───────────────────────┤
    vector, again and again ─ a lane ends the search ──────┤
    vector.done ─ iterations are left ─────────────────────┴─ the scalar loop
        └─ none is left: the loop's exit

So an iteration that faults, or that ends a search, is always run by the scalar loop, after all the
stores of those before it and none of those after it.
"""

from functools import partial, reduce

from compiler.ir.builder import Builder
from compiler.ir.nodes import Block, Instr, origins_of
from compiler.ir.ops import Op
from compiler.ir.types import I1, I32, IntType, NumberType, VectorType, int_type, vector_type
from compiler.ir.values import FALSE, ConstFloat, ConstInt, Value, const, const_aggregate, splat
from compiler.passes.helpers.cloning import SsaRepair
from compiler.passes.helpers.loop_form import BeforeLoop
from compiler.passes.loops.vectorizer.costs import Choice
from compiler.passes.loops.vectorizer.counting import Iteration, keep_apart, resize, safe_iterations
from compiler.passes.loops.vectorizer.plan import Plan, Write
from compiler.passes.loops.vectorizer.reductions import Gathered, neutral
from compiler.passes.loops.vectorizer.safety import Overlap, Room
from compiler.passes.loops.vectorizer.shape import Stream
from compiler.passes.loops.vectorizer.widening import EXTREMES, Node, narrowest


class VectorLoop:
    def __init__(
        self, plan: Plan, choice: Choice, overlaps: list[Overlap], rooms: list[Room]
    ) -> None:
        self.plan, self.shape, self.choice, self.lanes = plan, plan.shape, choice, choice.lanes
        self.overlaps, self.rooms = overlaps, rooms
        self._test = plan.shape.latch.terminator
        self._vectors: dict[Node, Value] = {}
        self._carried: dict[Instr, Value] = {}  # the new phis, each with its next value

    def emit(self, repair: SsaRepair) -> None:
        shape, test = self.shape, self._test
        self._last = before = BeforeLoop(shape.loop).block
        results = self._results()
        before.terminator.erase()
        builder = Builder(before, test)
        count = safe_iterations(Iteration(shape, builder), self.rooms, results is not None)
        grouped = builder.binary(Op.AND, count, splat(count.type, -self.lanes), "grouped")
        self.setup, self.body = (
            Builder(self._block("vector.pre"), test),
            Builder(self._block("vector"), test),
        )
        self.top = top = self.body.block
        has_group = builder.icmp("ne", grouped, splat(count.type, 0))
        builder.branch(has_group, self.setup.block, shape.header)

        # Addresses are formed only now that they are known to lie in their objects.
        self.first = Iteration(shape, self.setup)
        tests = [keep_apart(self.first, each, self.lanes, grouped) for each in self.overlaps]
        self.index = self._phi(splat(count.type, 0), "group")
        totals = self._emit_group()
        self.body.derive_from(test)
        following = self.body.binary(
            Op.ADD, self.index, splat(count.type, self.lanes), "group.next"
        )
        self._carried[self.index] = following
        for phi, value in self._carried.items():
            phi.add_incoming(value, self.body.block)
        done = Builder(self._block("vector.done"), test)
        self.body.branch(self.body.icmp("ne", following, grouped), top, done.block)
        if tests:
            self._resume(self.first, {})
            self.setup.branch(reduce(partial(self.setup.binary, Op.AND), tests), top, shape.header)
        else:
            self.setup.jump(top)

        reduced = {phi: self._reduce(done, phi, values) for phi, values in totals.items()}
        latest = {
            phi: done.extract_element(self._vectors[node.args[0]], const(I32, self.lanes - 1))
            for phi, node in self.plan.delayed.items()
        }
        self._resume(Iteration(shape, done, grouped), {**reduced, **latest})
        if results is None:
            done.jump(shape.header)
        else:
            last = Iteration(shape, done, done.binary(Op.ADD, grouped, splat(count.type, -1)))
            self._finish(last, results, reduced, repair)

    def _block(self, name: str) -> Block:
        header = self.shape.header
        self._last = block = header.function.add_block(name, after=self._last)
        block.span, block.origins = header.span, origins_of(header)
        return block

    def _phi(self, start: Value, name: str) -> Instr:
        phi = self.body.phi(start.type, name, self.top)
        phi.add_incoming(start, self.setup.block)
        return phi

    # Leaving the vector loop

    def _resume(self, iteration: Iteration, reduced: dict[Instr, Value]) -> None:
        """Let the scalar loop start with this iteration, if the builder's block goes on to it."""
        for phi in self.shape.header.phis():
            value = iteration.of(phi) if phi in self.shape.steps else self.shape.start_of(phi)
            phi.add_incoming(reduced.get(phi, value), iteration.builder.block)

    def _results(self) -> list[Instr] | None:
        """The values used after the latch's exit, or None if only the scalar loop has them."""
        shape, inside = self.shape, self.shape.loop.blocks
        if shape.searches or shape.latch not in shape.counted:
            return None

        def is_used_after(instr: Instr, user: Instr) -> bool:
            if user.op is not Op.PHI or user.block in inside:
                return user.block not in inside
            ways = zip(user.args, user.blocks, strict=True)
            return any(v is instr and (b is shape.latch or b not in inside) for v, b in ways)

        results = [i for i in shape.instrs if any(is_used_after(i, user) for user in i.users)]
        totals = [phi.incoming(shape.latch) for phi in shape.carried]
        known = all(each in totals or shape.step_of(each) is not None for each in results)
        return results if known else None

    def _finish(
        self, last: Iteration, results: list[Instr], reduced: dict[Instr, Value], repair: SsaRepair
    ) -> None:
        """Make the latch's test for the last iteration that was done."""
        shape, test, builder = self.shape, self._test, last.builder
        totals = {phi.incoming(shape.latch): total for phi, total in reduced.items()}
        values = {each: totals.get(each) or last.of(each) for each in results}
        for original, value in values.items():
            if isinstance(value, Instr):
                repair.add_copy(original, value)
            else:  # it has folded, so every iteration gives this constant
                original.replace_uses(value)
        (after,) = (block for block in test.blocks if block is not shape.header)
        for phi in after.phis():
            value = phi.incoming(shape.latch)
            phi.add_incoming(
                values.get(value, value) if isinstance(value, Instr) else value, builder.block
            )
        builder.branch(last.of(test.args[0]), *test.blocks)

    # One group of iterations

    def _emit_group(self) -> dict[Instr, list[Value]]:
        """Returns what each reduction's terms have gathered at the group's end."""
        plan, body = self.plan, self.body
        for node in plan.nodes:
            body.derive_from(node.source)
            self._vectors[node] = self._vector(node)
        if plan.leaving:
            found, rest = self._block("vector.found"), self._block("vector.next")
            body.derive_from(plan.leaving.source)
            body.branch(self._any(plan.leaving), found, rest)
            builder = Builder(found, self._test)
            self._resume(Iteration(self.shape, builder, self.index), {})
            builder.jump(self.shape.header)
            body.move_to_end(rest)
        for write in plan.writes:
            self._write(write)
        return {
            phi: [self._gather(phi, term) for term in terms]
            for phi, terms in plan.reductions.items()
        }

    def _type(self, lane: NumberType) -> VectorType:
        return vector_type(lane, self.lanes)

    def _address(self, stream: Stream) -> Value:
        """Of the lowest element: a loop that goes down has its first iteration in the last lane."""
        body, start = self.body, self.first.of(stream.address)
        index: Value = self.index
        if stream.step < 0:
            index = body.binary(Op.SUB, splat(index.type, 1 - self.lanes), index)
        return body.gep(stream.lane, start, [index]) if stream.step else start

    def _align(self, stream: Stream) -> int:
        return min(stream.size, *(access.align or stream.size for access in stream.accesses))

    def _splat(self, builder: Builder, value: Value, lane: NumberType) -> Value:
        type_ = self._type(lane)
        if isinstance(value, ConstInt | ConstFloat):
            return splat(type_, value.value)
        value = resize(builder, value, lane) if isinstance(lane, IntType) else value
        one = builder.insert_element(splat(type_, 0), value, const(I32, 0))
        return builder.shuffle(one, splat(type_, 0), [0] * self.lanes, "splat")

    def _vector(self, node: Node) -> Value:
        body, detail, type_ = self.body, node.detail, self._type(node.lane)
        args, name = [self._vectors[arg] for arg in node.args], node.source.name
        name = f"{name}.lanes" if name and not name[1:].isdigit() else ""
        if isinstance(detail, Stream):
            loaded = type_ if detail.step else detail.lane
            value = body.load(loaded, self._address(detail), name, self._align(detail))
            return value if detail.step else self._splat(body, value, node.lane)
        if isinstance(detail, Instr) and node.op == "steps":
            return self._steps(detail, node.lane, name)
        if isinstance(detail, Instr) and node.op == "delayed":
            return self._delayed(detail, node, name)
        if isinstance(detail, Value):
            return self._splat(self.setup, detail, node.lane)
        if node.op == "icmp":
            return body.icmp(detail, args[0], args[1], name)
        if node.op == "fcmp":
            return body.fcmp(detail, args[0], args[1], name)
        if node.op == "not":
            return body.binary(Op.XOR, args[0], splat(type_, 1))
        if node.op in Op.BY_NAME:
            return body.emit(Op.BY_NAME[node.op], type_, args, name)
        return body.intrinsic(node.op, type_, args + [FALSE] * (node.op == "abs"), name=name)

    def _steps(self, variable: Instr, lane: NumberType, name: str) -> Value:
        assert isinstance(lane, IntType)
        step, type_ = self.shape.steps[variable], self._type(lane)
        order = range(self.lanes)[:: -1 if self.shape.is_backward else 1]
        offsets = const_aggregate(type_, [const(lane, step * each) for each in order])
        start = self._splat(self.setup, self.shape.start_of(variable), lane)
        phi = self._phi(self.setup.binary(Op.ADD, start, offsets), name)
        self._carried[phi] = self.body.binary(Op.ADD, phi, splat(type_, step * self.lanes))
        return phi

    def _delayed(self, variable: Instr, node: Node, name: str) -> Value:
        """The last lane of the group before, and then all but the last of this group's."""
        body, current, lanes = self.body, self._vectors[node.args[0]], self.lanes
        before = self._phi(self._splat(self.setup, self.shape.start_of(variable), node.lane), name)
        self._carried[before] = current
        if (word := self._as_word(node.args[0])) is None:
            return body.shuffle(before, current, range(lanes - 1, 2 * lanes - 1), name)
        old, bits = body.cast(Op.BITCAST, before, word.type), node.lane.bits
        last = body.binary(Op.LSHR, old, splat(word.type, (lanes - 1) * bits))
        joined = body.binary(Op.OR, last, body.binary(Op.SHL, word, splat(word.type, bits)))
        return body.cast(Op.BITCAST, joined, current.type)

    def _as_word(self, node: Node) -> Value | None:
        """Where SWAR will hold a vector in one word, some things are quicker on that word."""
        bits = self.choice.word_bits
        fits = node.lane.bits * self.lanes == bits
        return self.body.cast(Op.BITCAST, self._vectors[node], int_type(bits)) if fits else None

    def _any(self, mask: Node) -> Value:
        if mask.detail == "ne":
            left, right = map(self._as_word, mask.args)
            if left and right:
                return self.body.icmp("ne", left, right, "any")
        return self.body.intrinsic("vector.reduce.or", I1, [self._vectors[mask]], name="any")

    def _write(self, write: Write) -> None:
        """Memory that the loop never stores to may be read-only, hence the test of the mask."""
        body, (stream, lanes, mask) = self.body, write
        body.derive_from(stream.stores[-1])
        if mask:
            storing, rest = self._block("vector.store"), self._block("vector.next")
            body.branch(self._any(mask), storing, rest)
            body.move_to_end(storing)
        body.store(self._vectors[lanes], self._address(stream), self._align(stream))
        if mask:
            body.jump(rest)
            body.move_to_end(rest)

    # Reductions

    def _gather(self, variable: Instr, term: Gathered) -> Value:
        body, lane, type_ = self.body, term.lanes.lane, variable.type
        assert isinstance(lane, IntType) and isinstance(type_, IntType)
        body.derive_from(term.lanes.source)
        if term.most:
            added = resize(body, self._sum_across(term), type_)
            added = body.binary(Op.ADD, added, const(type_, term.bias * self.lanes))
            phi = self._phi(const(type_, 0), f"{variable.name}.part")
        else:
            added = self._vectors[term.lanes]
            phi = self._phi(splat(added.type, neutral(term.within, lane)), f"{variable.name}.lanes")
        self._carried[phi] = _combine(body, term.within, phi, added)
        return self._carried[phi]

    def _sum_across(self, term: Gathered) -> Value:
        body, bits, total = self.body, term.lanes.bits, term.most * self.lanes
        word = self._as_word(term.lanes)
        if word is None:
            # LLVM has one instruction for the sum of bytes, if they are extended first.
            wide = narrowest((0, max(total, 256)), signed=False)
            assert wide
            lanes = self._vectors[term.lanes]
            if wide.bits > bits:
                lanes = body.cast(Op.ZEXT, lanes, self._type(wide))
            assert isinstance(lanes.type, VectorType)
            return body.intrinsic("vector.reduce.add", lanes.type.element, [lanes], name="sum")

        size = self.choice.word_bits

        def every(width: int, value: int) -> Value:
            return const(int_type(size), sum(value << at for at in range(0, size, width)))

        if total >> bits:  # add neighbours, into fields that can hold the total
            even = every(2 * bits, (1 << bits) - 1)
            odd = body.binary(Op.AND, body.binary(Op.LSHR, word, splat(word.type, bits)), even)
            word, bits = body.binary(Op.ADD, body.binary(Op.AND, word, even), odd), 2 * bits
        product = body.binary(Op.MUL, word, every(bits, 1))  # its top field is the sum of all
        return body.binary(Op.LSHR, product, splat(word.type, size - bits), "sum")

    def _reduce(self, builder: Builder, variable: Instr, gathered: list[Value]) -> Value:
        total, type_ = self.shape.start_of(variable), variable.type
        assert isinstance(type_, IntType)
        for term, value in zip(self.plan.reductions[variable], gathered, strict=True):
            if not term.most:
                value = builder.intrinsic(f"vector.reduce.{term.within}", term.lanes.lane, [value])
            if term.replacement:
                is_set = builder.icmp("ne", value, splat(value.type, 0))
                total = builder.select(is_set, term.replacement, total)
            else:
                total = _combine(
                    builder, term.how, total, resize(builder, value, type_, term.signed)
                )
        return total


def _combine(builder: Builder, how: str, left: Value, right: Value) -> Value:
    if how in EXTREMES:
        return builder.intrinsic(how, left.type, [left, right])
    return builder.binary(Op.BY_NAME[how], left, right)
