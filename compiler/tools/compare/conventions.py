"""Works out where a function takes its arguments and leaves its result.

The reference keeps to the standard convention. The other program need not: an optimiser drops
parameters, and the course lets a compiler pass them as it likes. So each likely convention is tried
against the first few calls, and against the registers that the function's code reads.

A slot is one of the 32 general registers, then `fa0` to `fa7`, then a word on the stack.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

from compiler.ir.types import PTR, FloatType, IntType, NumberType, Type
from compiler.tools.compare.builds import Signature
from compiler.tools.compare.code import A0, CALLEE_SAVED, CALLER_SAVED

FA0, STACK, SLOTS = 32, 40, 64
_MOST_SUBSETS = 256

Slots = tuple[int, ...]  # of one value, its low word first; none if its place is not known
Values = Sequence[int]  # of every slot


class Convention(NamedTuple):
    parameters: tuple[Slots, ...]
    result: Slots


class Sample(NamedTuple):
    entry: Values
    returned: Values | None


class Seen(NamedTuple):
    """One side's first calls of a function."""

    samples: list[Sample]
    word_bytes: int


def value_in(slots: Slots, type_: Type, values: Values) -> int | None:
    if not slots or not isinstance(type_, NumberType):
        return None
    low, *high = (values[slot] for slot in slots)
    return (low & 0xFFFF_FFFF | high[0] << 32 if high else low) & type_.mask


def standard(signature: Signature, word_bytes: int, dropped: Sequence[int] = ()) -> Convention:
    types = [None if n in dropped else p.type for n, p in enumerate(signature.parameters)]
    return Convention(_locate(types, word_bytes), _locate([signature.result], word_bytes)[0])


def _locate(types: Sequence[Type | None], word_bytes: int) -> tuple[Slots, ...]:
    located: list[Slots] = []
    floats = word = 0
    for type_ in types:
        if type_ is None:
            located.append(())
        elif isinstance(type_, FloatType) and floats < 8:
            located.append((FA0 + floats,))
            floats += 1
        elif type_ is PTR or (isinstance(type_, NumberType) and type_.bits <= 64):
            count = 2 if isinstance(type_, NumberType) and type_.bits > 8 * word_bytes else 1
            word += word % count * (word >= 8)
            slots = tuple(A0 + w if w < 8 else STACK + w - 8 for w in range(word, word + count))
            located.append(slots if slots[-1] < SLOTS else ())
            word += count
        else:
            break  # a vector or a struct is taken apart as each compiler likes
    return (*located, *[()] * (len(types) - len(located)))


def infer(
    signature: Signature, reference: Seen, other: Seen, live: int, written: int
) -> Convention:
    """`live` and `written` are the registers that the other program's function reads and writes."""
    usual = standard(signature, other.word_bytes)
    if not reference.samples or not other.samples:
        return usual
    guess = _Guess(signature, reference, other, live & (CALLER_SAVED | CALLEE_SAVED))
    best = min(guess.candidates(), key=guess.doubt)  # the standard one comes first, and wins a tie
    has_result = guess.result_in(usual.result) or written >> A0 & 1 or usual.result[:1] != (A0,)
    if has_result and (guess.is_standard(best) or guess.result_in(usual.result)):
        return Convention(best, usual.result)
    places = [(n,) for n in range(32) if written >> n & 1 and guess.result_in((n,))]
    if places and len(usual.result) == 1:
        return Convention(best, places[0])
    return Convention(best, usual.result if has_result or live >> A0 & 1 else ())


class _Guess:
    def __init__(self, signature: Signature, reference: Seen, other: Seen, live: int) -> None:
        self._signature, self._parameters = signature, signature.parameters
        self._other, self._live = other, live
        self._reference = reference
        self._own = standard(signature, reference.word_bytes)
        self._expected = [
            [value_in(slots, parameter.type, sample.entry) for sample in reference.samples]
            for slots, parameter in zip(self._own.parameters, self._parameters, strict=True)
        ]
        self._standard: list[tuple[Slots, ...]] = []

    def candidates(self) -> Iterator[tuple[Slots, ...]]:
        droppable = [
            n
            for n, p in enumerate(self._parameters)
            if not p.used or len(set(self._expected[n])) == 1
        ]
        subsets = (s for size in range(len(droppable) + 1) for s in combinations(droppable, size))
        for dropped in (*islice(subsets, _MOST_SUBSETS), droppable):
            self._standard.append(
                standard(self._signature, self._other.word_bytes, dropped).parameters
            )
        yield from self._standard
        found = self._by_value()
        # Arguments in each other's registers are more likely a slip, unless the result is right.
        is_shuffled = {*found} <= {*self._standard[0], ()}
        if not is_shuffled or self.result_in((A0,)):
            yield found

    def is_standard(self, parameters: tuple[Slots, ...]) -> bool:
        return parameters in self._standard

    def doubt(self, parameters: tuple[Slots, ...]) -> float:
        """How much speaks against these places."""
        taken = sum(1 << slot for slots in parameters for slot in slots)
        doubt = float((self._live & ~taken).bit_count())
        for number, (slots, parameter) in enumerate(zip(parameters, self._parameters, strict=True)):
            if not parameter.used:
                continue
            if not slots:
                # Nothing shows that a word of the stack is read, so dropping one proves nothing.
                on_stack = min(self._standard[0][number], default=0) >= FA0
                doubt += 1.25 if on_stack or len(set(self._expected[number])) > 1 else 0.25
            elif parameter.type is PTR:
                doubt += self._other.samples[0].entry[slots[0]] < 4096
            else:
                doubt += not self._holds(number, slots)
            doubt += 0.5 * any(slot < FA0 and not self._live >> slot & 1 for slot in slots)
        return doubt

    def _holds(self, number: int, slots: Slots) -> bool:
        """Any of the reference's first calls will do, since others may have been inlined."""
        value = value_in(slots, self._parameters[number].type, self._other.samples[0].entry)
        return value in self._expected[number]

    def _by_value(self) -> tuple[Slots, ...]:
        """Each number where it is seen most often, and the pointers in the other live registers."""
        free = [n for n in range(32) if self._live >> n & 1] + list(range(STACK, SLOTS))
        found: list[Slots] = [()] * len(self._parameters)
        for number, parameter in enumerate(self._parameters):
            if parameter.used and isinstance(parameter.type, IntType):
                places = [slot for slot in free if self._holds(number, (slot,))]
                if places:
                    found[number] = (max(places, key=lambda slot: self._agreement(number, slot)),)
                    free.remove(found[number][0])
            elif isinstance(parameter.type, FloatType):
                found[number] = self._standard[0][number]
        pointers = [n for n, p in enumerate(self._parameters) if p.used and p.type is PTR]
        registers = [slot for slot in free if slot < FA0]
        if len(pointers) == len(registers):
            for number, slot in zip(pointers, registers, strict=True):
                found[number] = (slot,)
        return tuple(found)

    def _agreement(self, number: int, slot: int) -> int:
        type_ = self._parameters[number].type
        values = (value_in((slot,), type_, sample.entry) for sample in self._other.samples)
        return sum(a == b for a, b in zip(values, self._expected[number], strict=False))

    def result_in(self, slots: Slots) -> bool:
        type_, returned = self._signature.result, self._other.samples[0].returned
        value = value_in(slots, type_, returned) if returned else None
        results = (sample.returned for sample in self._reference.samples if sample.returned)
        return value is not None and any(
            value_in(self._own.result, type_, r) == value for r in results
        )
