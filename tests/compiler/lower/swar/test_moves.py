"""Moves between lanes and reductions at every width, on plain numbers: no code is compiled."""

from random import Random

import pytest

from compiler.ir import arith
from compiler.lower.legalize.words import Word
from compiler.lower.swar.moves import restride, route
from compiler.lower.swar.packing import Packing
from compiler.lower.swar.reductions import reduce_words
from tests.compiler.lower.legalize import model
from tests.compiler.lower.legalize.cases import roll

WIDTHS = range(1, 65)


class NumberMachine:
    def constant(self, value, like):
        return value % 2**64

    def binary(self, op, left, right):
        return arith.binary(op, left, right, 64)

    def name(self, value, name):
        pass


def packed(lanes, stride):
    per_word = 64 // stride
    groups = [lanes[start : start + per_word] for start in range(0, len(lanes), per_word)]
    return [sum(lane << index * stride for index, lane in enumerate(group)) for group in groups]


def words_of(lanes, stride):
    return [Word(NumberMachine(), number) for number in packed(lanes, stride)]


def test_lanes_move_from_any_stride_to_any_other():
    rng = Random(0)
    for old in WIDTHS:
        for new in WIDTHS:
            bits, count = min(old, new), rng.randint(1, 130 // min(old, new))
            lanes = [rng.getrandbits(old) for _ in range(count)]
            moved = restride(words_of(lanes, old), bits, Packing(old, count), Packing(new, count))
            wanted = packed([lane % (1 << bits) for lane in lanes], new)
            assert [word.value for word in moved] == wanted, (old, new, count)


@pytest.mark.parametrize("step", [-2, -1, 0, 1, 2, 3, 8])
def test_regular_shuffles(step):
    rng = Random(step)
    for width in [*WIDTHS, *range(1, 9), *range(1, 9)]:
        count = rng.randint(1, 200 // width)
        lanes, start = [rng.getrandbits(width) for _ in range(count)], rng.randrange(count)
        picks = [(start + index * step) % count for index in range(rng.randint(1, 2 * count))]
        sources = map(Packing(width, count).position, picks)
        moved = route(words_of(lanes, width), width, sources, Packing(width, len(picks)))
        wanted = packed([lanes[pick] for pick in picks], width)
        assert [word.value for word in moved] == wanted, (width, count, start)


@pytest.mark.parametrize("name", model.REDUCTIONS)
def test_reductions_of_full_and_partial_words(name):
    rng = Random(name)
    for width in WIDTHS:
        for count in range(1, 128 // width + 2):
            for lanes in (roll(rng, width, count).lanes, [(1 << width) - 1] * count):
                found = reduce_words(name, Packing(width, count), words_of(lanes, width))
                assert found.value % (1 << width) == model.reduced(name, width, lanes), (
                    width,
                    count,
                )
