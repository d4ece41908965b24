"""Decision trees as branches. Each decision is a block, and each arm's body is written once."""

from collections.abc import Iterator
from contextlib import contextmanager

from compiler.frontend.rx import typed, types
from compiler.frontend.rx.lowering import derived, enums, heap
from compiler.frontend.rx.lowering.arithmetic import is_signed
from compiler.frontend.rx.lowering.data import number
from compiler.frontend.rx.lowering.emitter import Emitter, Rules, as_value, i32
from compiler.frontend.rx.lowering.layouts import Wide, is_enum
from compiler.frontend.rx.lowering.operators import branch
from compiler.frontend.rx.matching import trees
from compiler.frontend.rx.matching.trees import Decision, Place
from compiler.ir.nodes import Block
from compiler.ir.ops import Op
from compiler.ir.types import IntType
from compiler.ir.values import Value, const

_LONGEST_LISTED = 4  # a longer range is two comparisons, not a case of a `switch` for each value


def locals_in(pattern: typed.Pattern) -> list[typed.Local]:
    if type(pattern) is typed.Bind and not pattern.inner:
        return [pattern.local]
    binds = (node for node in typed.walk(pattern) if isinstance(node, typed.Bind))
    return list(dict.fromkeys(bind.local for bind in binds))


@contextmanager
def _bound(e: Emitter, pattern: typed.Pattern) -> Iterator[None]:
    outer = len(e.in_scope)
    if not e.in_library:
        e.declare(locals_in(pattern))
    yield
    e.undeclare(outer)


def _match(e: Emitter, match: typed.Match, destination: Value | None) -> Value | None:
    guards = [arm.guard for arm in match.arms]
    writer = _Writer(e, match, match.scrutinee, [arm.pattern for arm in match.arms], guards)
    if isinstance(root := writer.tree.root, trees.Leaf) and not root.otherwise:
        writer.bind(writer.tree.bindings[root.arm])
        with e.scope(), _bound(e, match.arms[root.arm].pattern):
            return e.lower(match.arms[root.arm].body, destination)
    slot, end = e.result_slot_for(match.type, destination), e.block("match.end")
    writer.decide(None)
    for index, arm in enumerate(match.arms):
        with e.at(arm):
            if writer.start_arm(index):
                with e.scope(), _bound(e, arm.pattern):
                    e.into(arm.body, slot)
                e.b.jump(end)
    e.start(end)
    return e.result_from(match.type, slot)


def destructure(e: Emitter, let: typed.Let) -> None:
    assert let.value
    outer = len(e.guards)
    writer = _Writer(e, let, let.value, [let.pattern], [None])
    if isinstance(writer.tree.root, trees.Leaf):
        writer.bind(writer.tree.bindings[0])
        return
    failure = e.block("let.else") if let.otherwise else None
    writer.decide(failure)
    if failure and let.otherwise:
        e.start(failure)
        e.release(e.guards[outer:])
        e.discard(let.otherwise)
        e.b.unreachable()
    if not writer.start_arm(0):
        e.start(e.block("dead"))


class _Writer:
    def __init__(
        self,
        e: Emitter,
        matcher: typed.Match | typed.Let,
        subject: typed.Expr,
        patterns: list[typed.Pattern],
        guards: list[typed.Expr | None],
    ) -> None:
        self.e, self.tree = e, e.unit.decisions[matcher]
        self._patterns, self._guards = patterns, guards
        self._arms: dict[int, Block] = {}
        self._blocks: dict[Decision, Block] = {}
        binds = [n for pattern in patterns for n in typed.walk(pattern) if type(n) is typed.Bind]
        writes = any(
            bind.by_reference and isinstance(bind.local.type, types.Ref) and bind.local.type.mutable
            for bind in binds
        )
        self._root = e.place(subject, writing=writes)
        # `match make() { all => … }`, as in a `for`, names the temporary and needs no copy of it.
        only = patterns[0] if len(patterns) == 1 and len(binds) == 1 else None
        is_fresh = isinstance(subject, typed.Call | typed.Construct)
        self._named = isinstance(only, typed.Bind) and not only.by_reference and is_fresh
        if self._named:
            e.slots[binds[0].local] = self._root
            return
        for local in dict.fromkeys(bind.local for bind in binds):
            e.variable(local)

    def address(self, place: Place) -> Value:
        e, parent = self.e, place.parent
        if not parent:
            return self._root
        base = self.address(parent)
        if place.step == "deref":
            return e.load(parent.type, base)
        if place.step == "field":
            return enums.field(e, parent.type, base, place.first, place.second)
        start = base.pointer if isinstance(base, Wide) else base
        index = self._length(parent, base, -place.first) if place.first < 0 else i32(place.first)
        address = heap.element(e, parent.type.args[0], start, index)
        if place.step == "element" or not isinstance(base, Wide):
            return address
        return Wide(address, self._length(parent, base, place.first + place.second))

    def _length(self, sequence: Place, address: Value, less: int) -> Value:
        if isinstance(sequence.type, types.Array):
            return i32(sequence.type.length - less)
        assert isinstance(address, Wide)
        return self.e.b.binary(Op.SUB, address.extra, i32(less))

    def bind(self, bindings: list[trees.Binding] | tuple[trees.Binding, ...]) -> None:
        e = self.e
        for pattern, place in () if self._named else bindings:
            with e.at(pattern):
                address, slot = self.address(place), e.slots[pattern.local]
                if pattern.by_reference:
                    e.store(address, slot)
                else:
                    e.copy(place.type, address, slot)

    def start_arm(self, index: int) -> bool:
        """Unless no value reaches the arm."""
        if block := self._arms.get(index):
            self.e.start(block)
            if not self._guards[index]:
                self.bind(self.tree.bindings[index])
        return block is not None

    def _arm(self, index: int) -> Block:
        if index not in self._arms:
            with self.e.at(self._patterns[index]):
                self._arms[index] = self.e.block("arm")
        return self._arms[index]

    def decide(self, failure: Block | None) -> None:
        """Without a block for `failure`, the patterns are known to cover every value."""
        e, order = self.e, trees.in_order(self.tree.root)
        own = []
        for decision in order:
            if isinstance(decision, trees.Leaf) and not decision.otherwise:
                self._blocks[decision] = self._arm(decision.arm)
            elif isinstance(decision, trees.Fail) and failure:
                self._blocks[decision] = failure
            else:
                own.append(decision)
                name = "guard" if isinstance(decision, trees.Leaf) else "case"
                self._blocks[decision] = e.b.block if decision is order[0] else e.block(name)
        if not own:
            e.b.jump(self._blocks[order[0]])
        for decision in own:
            if decision is not order[0]:
                e.start(self._blocks[decision])
            self._write(decision)

    def _write(self, decision: Decision) -> None:
        e, blocks = self.e, self._blocks
        match decision:
            case trees.Switch():
                self._switch(decision)
            case trees.Compare():
                with e.at(decision.pattern):
                    holds = self._compare(decision.place, decision.pattern)
                    e.b.branch(holds, blocks[decision.then], blocks[decision.otherwise])
            case trees.Bind():
                self.bind(decision.bindings)
                e.b.jump(blocks[decision.next])
            case trees.Leaf(arm=arm, otherwise=otherwise):
                guard = self._guards[arm]
                assert guard and otherwise
                self.bind(self.tree.bindings[arm])
                with _bound(e, self._patterns[arm]):
                    branch(e, guard, self._arm(arm), blocks[otherwise])
            case _:
                e.b.unreachable()

    def _compare(self, place: Place, pattern: typed.ConstantPattern | typed.RangePattern) -> Value:
        e, type_ = self.e, place.type
        value = e.load(type_, self.address(place))
        if isinstance(pattern, typed.ConstantPattern):
            wanted = as_value(e.unit.data.constant(pattern.value, type_), type_)
            return derived.equal(e, type_, value, wanted)
        above = e.b.fcmp("oge", value, number(value.type, pattern.low))
        return e.b.binary(Op.AND, above, e.b.fcmp("ole", value, number(value.type, pattern.high)))

    def _switch(self, switch: trees.Switch) -> None:
        e, type_, address = self.e, switch.place.type, self.address(switch.place)
        cases = sorted(
            (
                (low, high, self._blocks[to])
                for to, own in switch.cases.items()
                for low, high in own
            ),
            key=lambda case: case[0],
        )
        if is_enum(type_):
            targets = [to for low, high, to in cases for _ in range(low, high + 1)]
            enums.switch(e, type_, address, targets)
            return
        value = address.extra if isinstance(address, Wide) else e.load(type_, address)
        if type_ is types.BOOL:
            e.b.branch(value, cases[1][2], cases[0][2])
        else:
            self._search(value, is_signed(type_), cases)

    def _search(self, value: Value, signed: bool, cases: list[tuple[int, int, Block]]) -> None:
        """A `switch` if the long ranges all go one way. Else halve the ranges with a comparison."""
        e, type_ = self.e, value.type
        assert isinstance(type_, IntType)
        long = dict.fromkeys(to for low, high, to in cases if high - low >= _LONGEST_LISTED)
        if len(long) <= 1:
            usual = next(iter(long), cases[-1][2])
            others = (case for case in cases if case[2] is not usual)
            listed = {const(type_, n): to for low, high, to in others for n in range(low, high + 1)}
            e.choose(value, usual, listed)
            return
        halves = cases[: len(cases) // 2], cases[len(cases) // 2 :]
        blocks = [half[0][2] if len(half) == 1 else e.block("case") for half in halves]
        is_below = e.b.icmp("slt" if signed else "ult", value, const(type_, halves[1][0][0]))
        e.b.branch(is_below, *blocks)
        for half, block in zip(halves, blocks, strict=True):
            if len(half) > 1:
                e.start(block)
                self._search(value, signed, half)


RULES: Rules = {typed.Match: _match}
