"""Inputs to try: random ones, and those that the solver's models describe."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from random import Random

from compiler.execute.interpreter.values import Datum, encode
from compiler.ir import ieee
from compiler.ir.nodes import Function, Instr, Param
from compiler.ir.ops import Op
from compiler.ir.types import I1, I8, I32, PTR, FloatType, IntType, Type, member_count, member_type
from compiler.ir.values import ConstAddress, ConstAggregate, ConstFloat, ConstInt, Symbol
from compiler.tools.prove.concrete.runs import Input, Run, is_input
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.addresses import space
from compiler.tools.prove.formulas.operations import leaves
from compiler.tools.prove.formulas.solver import PATIENT, QUICK
from compiler.tools.prove.formulas.terms import Term
from compiler.tools.prove.formulas.translation import Model, Placed
from compiler.tools.prove.pair import Pair
from compiler.tools.prove.symbolic.attempt import Attempt
from compiler.tools.prove.symbolic.sides import INITIAL

ROOMY = 1 << 16  # bytes, for an object whose size nothing decides
_READ_NUMBERS = ("getInt", "get_i32")
_STDIN_NUMBERS = 48
_MOST_OBJECTS = 40
_MOST_WORDS, _LONGEST_WORD = 32, 15  # of a command line
_MANY_TRIPS = (1100, 2500, 5000, 5000, 10_000)


class Inventor:
    """Makes values up, often from the constants in the two functions."""

    def __init__(self, pair: Pair, seed: int) -> None:
        self._pair, self._random = pair, Random(seed)
        self.is_long = False  # whether numbers are often such as to make a loop run long
        self._daring = 0.0  # the chance that a number is not small

    @cached_property
    def _constants(self) -> list[list[int]]:
        """Those of both functions, and those that only one has."""
        found: list[set[int]] = [set(), set()]
        for numbers, function in zip(found, (self._pair.before, self._pair.after), strict=True):
            for arg in (arg for instr in function.instrs() for arg in instr.args):
                for each in arg.elements if isinstance(arg, ConstAggregate) else (arg,):
                    if isinstance(each, ConstInt | ConstFloat):
                        numbers.add(each.signed if isinstance(each, ConstInt) else each.value)
        return [sorted(found[0] | found[1]) or [0], sorted(found[0] ^ found[1]) or [0]]

    def input(self, trial: int) -> Input:
        self._daring = (0.0, 0.3, 0.9)[trial % 3]
        self.is_long = trial % 4 == 3
        given, facts = Input([]), self._pair.facts
        for param in self._pair.before.params:
            given.arguments.append(self._argument(param, given))
            if param in facts.ranges and isinstance(param.type, IntType):
                low, high = facts.ranges[param]
                given.arguments[-1] = low + (given.arguments[-1] - low) % (high - low + 1)
                given.arguments[-1] &= param.type.mask
        given.stdin = " ".join(str(self._number(32)) for _ in range(_STDIN_NUMBERS)).encode()
        for function in self._pair.before.module.functions.values():
            result = function.signature.result
            if not function.blocks and isinstance(result, IntType | FloatType):
                given.results[function.name] = [self._value(result, given) for _ in range(5)]
        return given

    def _argument(self, param: Param, given: Input) -> Datum:
        constant = self._pair.facts.constants.get(param)
        if isinstance(constant, ConstInt | ConstFloat):
            return constant.value
        symbol = constant.symbol if isinstance(constant, ConstAddress) else constant
        if isinstance(symbol, Symbol):
            return (self._pair.pages.of(symbol) << space.page_shift) + getattr(
                constant, "offset", 0
            )
        is_apart = param.attrs.sret or any(param in each for each in self._pair.facts.apart)
        earlier = [each for each in given.arguments if isinstance(each, int) and is_input(each)]
        if param.type is PTR and earlier and not is_apart and self._random.random() < 0.3:
            return self._random.choice(earlier) + self._random.choice((0, 0, 0, 4, 8))
        return self._value(param.type, given)

    def _value(self, type_: Type, given: Input) -> Datum:
        random = self._random
        if isinstance(type_, IntType):
            return self._number(type_.bits) & type_.mask
        if isinstance(type_, FloatType):
            special = (ieee.NAN[type_.bits], ieee.INFINITY[type_.bits], 1 << type_.bits - 1)
            if random.random() < self._daring / 2:
                return random.choice((*special, self._number(type_.bits) & type_.mask))
            return ieee.encode(type_.bits, random.randint(-40, 40) / random.choice((1, 1, 4, 10)))
        if type_ is not PTR:
            count = member_count(type_)
            return tuple(self._value(member_type(type_, at), given) for at in range(count))
        if len(given.sizes) >= _MOST_OBJECTS:
            return 0
        page = next(page for page in space.inputs[::2] if page not in given.sizes)
        given.sizes[page] = ROOMY
        return page << space.page_shift

    def _number(self, bits: int) -> int:
        random = self._random
        if self.is_long and bits > 16 and random.random() < 0.6:
            return random.choice(_MANY_TRIPS)
        if random.random() >= self._daring:
            return random.randint(0, 9) if self._daring == 0 else random.randint(-3, 20)
        if (kind := random.randrange(6)) < 3:
            return random.choice(self._constants[kind > 0]) + random.choice((0, 0, 0, 1, 2, -1))
        if kind == 3:
            return random.choice(
                (-1, 1 << bits - 1, (1 << bits - 1) - 1, 1 << random.randrange(bits))
            )
        return random.randint(-2000, 2000) if kind == 4 else random.getrandbits(bits)

    def fill_memory(self, given: Input, steps: int) -> Run:
        """Runs the earlier side, adding a value to the input wherever it first reads none."""
        run = Run(self._pair, self._pair.before, given, steps)
        known = set(given.memory)
        self.is_long = False  # lengths in memory stay short

        def notice(address: int, size: int) -> None:
            if address in known or not is_input(address) or size > ROOMY:
                return
            found, instr = run.objects[address >> space.page_shift], run.running()
            start, places = address - found.base, range(address, address + size)
            is_new = known.isdisjoint(places) and not any(found.data[start : start + size])
            known.update(places)
            if is_new and not found.written:
                is_load = instr and instr.op is Op.LOAD
                data = self._bytes(instr.type if instr and is_load else None, size, given, run)
                found.data[start : start + size] = data
                given.memory |= {at: byte for at, byte in zip(places, data, strict=True) if byte}

        run.watch_loads(notice)
        return run.go()

    def _bytes(self, type_: Type | None, size: int, given: Input, run: Run) -> bytes:
        if type_ is None or run.layout.store_size(type_) != size:  # a copy, of who knows what
            return bytes(self._value(I8 if self._daring else I1, given) for _ in range(size))
        data = encode(type_, self._value(type_, given), run.layout).to_bytes(size, "little")
        for page in given.sizes.keys() - run.objects.keys():
            run.add_object(page, given.sizes[page])
        return data


def make_command_line(main: Function, given: Input) -> None:
    """Makes `argc`, `argv` and `envp` such as a process gets. Bytes are chosen as they are read."""
    if [param.type for param in main.params[:2]] != [I32, PTR]:
        return
    count = (given.arguments[0] - 1) % _MOST_WORDS + 1
    table, *words = (page << space.page_shift for page in space.inputs[: 2 * count + 2 : 2])
    given.sizes = {word >> space.page_shift: _LONGEST_WORD + 1 for word in words}
    given.sizes[table >> space.page_shift] = space.bytes * (count + 1)
    pointers = b"".join(word.to_bytes(space.bytes, "little") for word in (*words, 0))
    given.memory = dict(enumerate(pointers, table)) | {word + _LONGEST_WORD: 0 for word in words}
    given.arguments[:2] = count, table
    if len(main.params) > 2 and main.params[2].type is PTR:
        given.arguments[2] = table + space.bytes * count


def admits(pair: Pair, run: Run) -> bool:
    """Whether the run's arguments fit all that the stage may know of the callers."""
    facts, given = pair.facts, run.given
    values = dict(zip(pair.before.params, given.arguments, strict=True))
    if facts.is_partial:
        return False
    if any(values[param] != run.constant(constant) for param, constant in facts.constants.items()):
        return False
    for param, (low, high) in facts.ranges.items():
        assert isinstance(param.type, IntType)
        if values[param] - low & param.type.mask > high - low:
            return False
    for param, other in facts.apart:
        page = (
            values[other] >> space.page_shift if isinstance(other, Param) else pair.pages.of(other)
        )
        if values[param] >> space.page_shift == page:
            return False
    for param, size in facts.extents.items():
        page, start = divmod(values[param], 1 << space.page_shift)
        if start + size > given.sizes.get(page, 0):
            return False
    if not facts.hidden:
        return True
    # A pointer in memory need not be aligned, and a call may return one.
    words = [_word_at(given, at - back) for at in given.memory for back in range(space.bytes)]
    words += [result for results in given.results.values() for result in results]
    pointed_at = {word >> space.page_shift for word in words}
    return all(
        is_input(values[p]) and values[p] >> space.page_shift not in pointed_at
        for p in facts.hidden
    )


def _word_at(given: Input, address: int) -> int:
    return int.from_bytes(
        bytes(given.memory.get(address + at, 0) for at in range(space.bytes)), "little"
    )


def from_hint(attempt: Attempt, hint: Term) -> Iterator[Input]:
    """Inputs that satisfy a formula. Small numbers are preferred: they are quicker to run."""
    world, solver = attempt.world, attempt.solver
    solver.facts, solver.expand = {}, world.memory.expand
    hint = solver.in_full(hint)[0]
    parts = list(t.cone([hint]))
    numbers: list[Term] = []
    tidy = []
    for param, argument in zip(world.pair.before.params, world.arguments, strict=True):
        if param.type is not PTR:
            numbers += leaves(argument)
        elif argument.op == "free" and not world.objects.of(argument).page:
            tidy.append(_is_tidy(argument))
    numbers += [e.result for e in attempt.leader.events if isinstance(e.result, Term)]
    numbers += [term for term in parts if term.op == "bytes" and term.width == 32]
    mentioned = set(parts)
    numbers = [number for number in numbers if number in mentioned]
    placed = Placed(world.objects)
    question = t.and_(hint, *world.premises)
    model = solver.ask(question, placed, PATIENT)[1]
    if not model:
        return
    wishes = [t.all_of(tidy), *(t.all_of(_is_small(n, bits) for n in numbers) for bits in (12, 4))]
    wishes += [_is_small(number, bits) for number in numbers[:6] for bits in (17, 12, 4)]
    for wish in wishes:
        better = model if model[wish] else solver.ask(t.and_(question, wish), placed, QUICK)[1]
        if better:
            question, model = t.and_(question, wish), better
    yield (given := _read_model(attempt, model, parts, ROOMY))
    if given.sizes:  # the later side may read just past what the earlier one does
        yield _read_model(attempt, model, parts, 0)
    # A model of one trip says what a counter is, but not what limit lets a run get so far.
    is_in_loop = any(
        event.loop and event.loop.invariant in mentioned for event in attempt.leader.events
    )
    for number in numbers[:3] if is_in_loop else ():
        wish = t.eq(number, t.const(_MANY_TRIPS[-1], number.width))
        if model := solver.ask(t.and_(hint, wish, *world.premises, *tidy), placed, QUICK)[1]:
            yield _read_model(attempt, model, parts, ROOMY)


def _is_small(number: Term, bits: int) -> Term:
    return t.eq(
        number, t.resize(t.resize(number, min(bits, number.width)), number.width, is_signed=True)
    )


def _is_tidy(pointer: Term) -> Term:
    """It is aligned, and near the start of an object of the input's own."""
    page, position = (
        t.extract(pointer, space.page_shift, space.page_bits),
        t.extract(pointer, 0, space.page_shift),
    )
    return t.and_(
        t.ult(t.sub(page, t.const(space.inputs.start, page.width)), t.const(64, page.width)),
        t.ult(position, t.const(256, space.page_shift)),
        t.eq(t.extract(pointer, 0, 2), t.const(0, 2)),
    )


def _read_model(attempt: Attempt, model: Model, parts: list[Term], least_size: int) -> Input:
    def concrete(datum: Datum) -> Datum:
        return model[datum] if isinstance(datum, Term) else tuple(map(concrete, datum))

    world = attempt.world
    given = Input([concrete(argument) for argument in world.arguments])
    for param, address in zip(world.pair.before.params, given.arguments, strict=True):
        if param.type is PTR and is_input(address):
            given.sizes[address >> space.page_shift] = least_size
    for term in parts:
        if (
            term.op == "free"
            and term.data == "size"
            and (page := model[term.args[0]]) in space.inputs
        ):
            given.sizes[page] = max(model[term], least_size)
        elif term.op == "bytes" and term.data == INITIAL and not world.pair.is_whole_program:
            data = model[term].to_bytes(term.width // 8, "little")
            given.memory |= dict(enumerate(data, model[term.args[0]]))
    typed = []
    for event in attempt.leader.events:
        callee = event.row.callee if isinstance(event.row, Instr) else None
        if _is_outside(callee) and isinstance(event.result, Term) and model[event.state.reached]:
            assert callee
            result = model[event.result]
            given.results.setdefault(callee.name, []).append(result)
            if callee.name in _READ_NUMBERS:
                typed.append(b"%d " % (result - (result >> 31 << 32)))
            elif callee.name == "getchar":
                typed.append(bytes([result & 0xFF]))
    given.stdin = b"".join(typed + typed[-1:] * _STDIN_NUMBERS)
    return given


def _is_outside(callee: Function | None) -> bool:
    return bool(callee and not callee.blocks)
