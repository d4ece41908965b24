"""Terms, memory and their translations, against the meanings and against plain bytes."""

from random import Random

import pytest
import z3

from compiler.ir import float_meanings, ieee
from compiler.ir import meanings as m
from compiler.ir.ops import FLOAT_BINARY, Op
from compiler.tools.prove.formulas import division
from compiler.tools.prove.formulas import terms as t
from compiler.tools.prove.formulas.memory import Memory, anything
from compiler.tools.prove.formulas.objects import SHARED, Base, Objects
from compiler.tools.prove.formulas.operations import apply
from compiler.tools.prove.formulas.slicing import Slicer
from compiler.tools.prove.formulas.translation import Translation
from compiler.tools.prove.formulas.z3_words import unsigned

BINARY = [op.meaning for op in Op.BY_NAME.values() if op.is_binary]


def evaluate(term, given):
    values = dict(given)
    for each in t.cone([term], given.__contains__):
        values[each] = t.compute(each, [values[arg] for arg in each.args])
    return values[term]


def expression(random, given, bits, depth):
    """A random term, and its value by the meanings alone."""
    if not depth or random.random() < 0.15:
        if random.random() < 0.5:
            term = t.free(random.choice("xy"), bits)
            return term, given.setdefault(term, random.getrandbits(bits))
        value = random.choice((0, 1, 2, 3, 7, -1, bits, 1 << bits - 1)) % (1 << bits)
        return t.const(value, bits), value
    kind, width = random.random(), random.choice((1, 4, 8))
    if kind < 0.2 and width != bits:
        meaning, widths = random.choice((m.resize, m.sext)), [width]
    elif kind < 0.35:
        meaning, widths = m.select, [1, bits, bits]
    elif bits == 1 and kind < 0.8:
        meaning, widths = random.choice(list(m.COMPARISONS.values())), [width, width]
    else:
        meaning, widths = random.choice(BINARY), [bits, bits]
    terms, values = zip(*(expression(random, given, w, depth - 1) for w in widths), strict=True)
    try:
        value = int(meaning(m.widths(widths[-1], bits), *values))
    except ZeroDivisionError:
        return terms[0], values[0]
    return apply(meaning, widths[-1], bits, *terms), value


def test_normal_forms_keep_the_meanings():
    for seed in range(4000):
        random, given = Random(seed), {}
        term, value = expression(random, given, random.choice((1, 4, 8)), 4)
        assert evaluate(term, given) == value, seed


@pytest.mark.parametrize("translation", [Translation, lambda: division.Integers(set())])
def test_a_true_formula_can_be_satisfied(translation):
    for seed in range(120):
        random, given = Random(seed), {}
        term, value = expression(random, given, 8, 3)
        parts = set(t.cone([term]))
        facts = [t.eq(x, t.const(v, x.width)) for x, v in [*given.items(), (term, value)]]
        facts += [division.lemma(part, parts) for part in parts]
        solver = z3.SimpleSolver()
        solver.add(translation().truth(t.all_of(facts)))
        assert solver.check() == z3.sat, seed


@pytest.mark.parametrize("meaning", [m.urem, m.srem])
def test_the_lemmas_hold_for_all_operands(meaning):
    a, b = t.free("x", 4), t.free("y", 4)
    quotients = {apply(each, 4, 4, a, b) for each in (m.udiv, m.sdiv)}
    lemma = division.lemma(apply(meaning, 4, 4, a, b), quotients)
    assert lemma is not t.TRUE
    assert all(evaluate(lemma, {a: x, b: y}) for x in range(16) for y in range(16))


def test_a_slice_follows_from_its_premise():
    for seed in range(1500):
        random, given = Random(seed), {}
        conditions = [expression(random, given, 1, 3) for _ in range(6)]
        premise = t.all_of(term if value else t.not_(term) for term, value in conditions)
        claim, _ = expression(random, given, 1, 2)
        assert evaluate(Slicer().slice(premise, claim, {}), given), seed


def floats(random, bits):
    special = (
        0.0,
        -0.0,
        1.0,
        -2.5,
        0.5,
        4.0,
        3.0,
        1e-40,
        2.0**-127,
        2.0**127,
        1e300,
        5e-324,
        2.0**31,
    )
    edges = [ieee.encode(bits, number) for number in special] + [
        ieee.NAN[bits],
        ieee.INFINITY[bits],
    ]
    return random.choice(edges) if random.random() < 0.7 else random.getrandbits(bits)


@pytest.mark.parametrize("bits", [32, 64])
def test_normal_forms_of_floats_keep_the_meanings(bits):
    random, x = Random(bits), t.free("x", bits)
    for _ in range(2000):
        meaning, a, b = (
            random.choice(FLOAT_BINARY).meaning,
            floats(random, bits),
            floats(random, bits),
        )
        other, b = random.choice([(t.const(b, bits), b), (x, a)])
        expected = meaning(m.widths(bits, bits), a, b)
        assert evaluate(apply(meaning, bits, bits, x, other), {x: a}) == expected


@pytest.mark.parametrize("name", ieee.OPERATIONS)
def test_z3_rounds_as_the_interpreter_does(name):
    random = Random(name)
    count = {"fma": 3, "add": 2, "mul": 2, "div": 2, "rem": 2}.get(name, 1)
    for _ in range(25):
        bits = random.choice((32, 64))
        result_bits = 96 - bits if name == "convert" or "_" in name else bits
        values = [floats(random, bits) for _ in range(count)]
        words = [unsigned(z3.BitVecVal(value, bits)) for value in values]
        result = float_meanings.rounded(name, m.widths(bits, result_bits), *words)
        expected = ieee.OPERATIONS[name](bits, result_bits, *values)
        assert z3.simplify(result.bits(result_bits)).as_long() == expected, (bits, values)


def evaluate_reads(root, given, memory):
    for term in t.cone([root], given.__contains__):
        if term.op in ("read", "bytes"):
            given[term] = term.op == "read" and evaluate_reads(memory.expand(term), given, memory)
    return evaluate(root, given)


def test_reading_a_history_gives_what_plain_bytes_would():
    for seed in range(400):
        random, objects = Random(seed), Objects()
        memory, regions, data = Memory(objects), {SHARED: anything("start")}, bytearray(256)
        bases = [objects.declare(name, Base("parameter")) for name in "pq"]
        index = t.free("i", 64)
        given = {bases[0]: 64, bases[1]: random.randrange(60, 70), index: random.randrange(3)}
        given |= {objects.page(base): 1 for base in bases}

        def pointer(random=random, bases=bases, index=index, given=given):
            distance = t.linear([(random.choice((0, 0, 1, 4, 8)), index)], 64, random.randrange(12))
            at = t.offset(random.choice(bases), distance)
            return at, evaluate(at, given)

        for step in range(5):
            (at, start), size, kind = pointer(), random.choice((1, 2, 4, 8)), random.random()
            if kind < 0.6:
                given[value := t.free(f"v{step}", 8 * size)] = random.getrandbits(8 * size)
                regions = memory.store(regions, at, value)
                data[start : start + size] = given[value].to_bytes(size, "little")
            elif kind < 0.8:
                regions = memory.fill(regions, at, t.const(size, 64), t.const(step + 1, 8))
                data[start : start + size] = bytes([step + 1]) * size
            else:
                source, first = pointer()
                regions = memory.copy(regions, at, t.const(size, 64), source)
                data[start : start + size] = data[first : first + size]
        (at, start), size = pointer(), random.choice((1, 2, 4, 8))
        read = memory.load(regions, at, size)
        assert evaluate_reads(read, given, memory) == int.from_bytes(
            data[start : start + size], "little"
        ), seed
