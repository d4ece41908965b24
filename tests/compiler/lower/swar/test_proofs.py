"""Z3 proves each formula equal to its opcode's meaning in every lane of a full word.

Lanes have 1 to 8 bits. Most formulas take one query for the whole word. Products and quotients are
too hard for that, so they are proved in two steps: first the formulas that they call, then the
formula itself with each such call replaced by its proved meaning, one query per lane.
"""

from functools import partial

import pytest
import z3

from compiler.ir.intrinsics import INTRINSICS
from compiler.ir.meanings import COMPARISONS
from compiler.ir.ops import Op
from compiler.lower.legalize.words import Word
from compiler.lower.swar import formulas
from compiler.lower.swar.packing import Lanes
from compiler.tools.prove.formulas.z3_words import on_bit_vectors

WIDTHS = range(1, 9)


class Z3Machine:
    def constant(self, value, like):
        return z3.BitVecVal(int(value), like.size())

    def binary(self, op, left, right):
        """The emitter folds a constant shift by 64; machines take the amount's low six bits."""
        if op.name in SHIFTS and not z3.is_bv_value(z3.simplify(right)):
            right &= 63
        return z3.simplify(on_bit_vectors(op.meaning, left, right))

    def name(self, value, name):
        pass


def lane_meaning(name):
    """From the table of opcodes, or that of intrinsics."""
    return partial(on_bit_vectors, (Op.BY_NAME.get(name) or INTRINSICS[name]).meaning)


MEANINGS = {name: lane_meaning(name) for name in formulas.FORMULAS}
SHIFTS = ("shl", "lshr", "ashr")
HARD = ("mul", "udiv", "urem", "sdiv", "srem")


def flag(condition, width):
    return z3.If(condition, z3.BitVecVal(1 << width - 1, width), z3.BitVecVal(0, width))


def flag_of(comparison, a, b):
    return flag(on_bit_vectors(comparison, a, b, result_bits=1) == 1, a.size())


def is_flag(lane):
    return lane << 1 == 0


def full_word(width):
    return Lanes(width, 64 // width)


def word_of(lanes):
    """With zero padding."""
    packed = z3.Concat(*reversed(lanes)) if len(lanes) > 1 else lanes[0]
    return Word(Z3Machine(), z3.ZeroExt(64 - packed.size(), packed))


def lanes_of(m, word):
    return [z3.Extract(m.width * (k + 1) - 1, m.width * k, word.value) for k in range(m.filled)]


def unknown_word(m, name):
    return word_of([z3.BitVec(name, m.width * m.filled)])


def has_clear_padding(m, word):
    return word.value & ~int(m.all) == 0


def holds(claim, one_lane=False):
    """Plain bit-blasting is the quicker for one lane's arithmetic, Z3's own mix for a word's."""
    solver = z3.Then("simplify", "bit-blast", "sat").solver() if one_lane else z3.SolverFor("QF_BV")
    solver.add(z3.Not(claim))
    return solver.check() == z3.unsat


def agrees(m, formula, meaning, arity, given=lambda *lanes: True, where=lambda *lanes: True):
    """`given` is assumed of every lane. A lane outside `where` may be anything, but harms none."""
    operands = [unknown_word(m, name) for name in "abc"[:arity]]
    rows = list(zip(*(lanes_of(m, operand) for operand in operands), strict=True))
    results, wanted = formula(m, *operands), [meaning(*row) for row in rows]
    if isinstance(results, Word):
        results, wanted = [results], [[lane] for lane in wanted]
    claims = [has_clear_padding(m, result) for result in results]
    for index, result in enumerate(results):
        for row, found, lane in zip(rows, lanes_of(m, result), wanted, strict=True):
            claims.append(z3.Implies(where(*row), found == lane[index]))
    return holds(z3.Implies(z3.And([given(*row) for row in rows]), z3.And(claims)))


def test_the_formulas_by_a_scalar_are_those_proved_here():
    assert set(formulas.BY_SCALAR) == {"mul", *SHIFTS}


def test_a_carry_into_the_next_lane_is_found():
    assert not agrees(full_word(4), lambda m, a, b: a + b, MEANINGS["add"], 2)


def test_stray_padding_is_found():
    assert not agrees(full_word(7), lambda m, a: ~a, lambda a: ~a, 1)


@pytest.mark.parametrize("width", WIDTHS)
def test_lanewise_operations(width):
    for name, meaning in MEANINGS.items():
        if name not in (*HARD, *SHIFTS):
            arity = 1 if name in ("abs", "ctpop") else 2
            assert agrees(full_word(width), formulas.FORMULAS[name], meaning, arity), name


@pytest.mark.parametrize("width", WIDTHS)
def test_comparisons_and_select(width):
    m = full_word(width)
    for predicate, meaning in COMPARISONS.items():
        formula = partial(formulas.compare, predicate)
        assert agrees(m, formula, partial(flag_of, meaning), 2), predicate
    assert agrees(
        m, formulas.select, lambda c, a, b: z3.If(c != 0, a, b), 3, given=lambda c, *_: is_flag(c)
    )


@pytest.mark.parametrize("width", WIDTHS)
def test_shifts(width):
    m = full_word(width)
    for name in SHIFTS:
        formula, meaning = formulas.FORMULAS[name], MEANINGS[name]
        assert agrees(m, formula, meaning, 2, where=lambda _, b: z3.ULT(b, width)), name
        for by in range(width):
            assert agrees(
                m,
                lambda m, a, name=name, by=by: formulas.BY_SCALAR[name](m, a, a.like(by)),
                lambda a, meaning=meaning, by=by: meaning(a, z3.BitVecVal(by, width)),
                1,
            ), (name, by)


@pytest.mark.parametrize("width", [3, 21, 32, 63, 64])
def test_shifts_by_a_scalar_that_is_unknown(width):
    m, by = full_word(width), z3.BitVec("by", 64)
    a = unknown_word(m, "a")
    for name in SHIFTS:
        result = formulas.BY_SCALAR[name](m, a, Word(a.machine, by))
        wanted = [MEANINGS[name](lane, z3.Extract(width - 1, 0, by)) for lane in lanes_of(m, a)]
        assert holds(z3.Implies(z3.ULT(by, width), result.value == word_of(wanted).value)), name
        assert holds(has_clear_padding(m, result)), name


@pytest.mark.parametrize("width", WIDTHS)
def test_sign_extension(width):
    for bits in range(1, width):
        assert agrees(
            full_word(width),
            partial(formulas.extend_sign, bits),
            lambda a, spare=width - bits: a << spare >> spare,
            1,
            given=lambda a, bits=bits: z3.LShR(a, bits) == 0,
        ), bits


@pytest.mark.parametrize("width", WIDTHS)
def test_product_by_a_scalar(width):
    m, factor = full_word(width), z3.BitVec("factor", width)
    a = unknown_word(m, "a")
    product = formulas.multiply_by(m, a, word_of([factor]))
    assert holds(has_clear_padding(m, product))
    for found, lane in zip(lanes_of(m, product), lanes_of(m, a), strict=True):
        assert holds(found == lane * factor)


def division_step(bit, a, b, rest):
    rest = rest << 1 | z3.LShR(a, bit) & 1
    return flag(z3.UGE(rest, b), a.size()), z3.If(z3.UGE(rest, b), rest - b, rest)


def anything(*_):
    return True


# The formulas that products and quotients call: how many words each takes, what it means in one
# lane (after a bit's number, for two of them), and what it assumes.
LEMMAS = {
    "add": (2, MEANINGS["add"], anything),
    "absolute": (1, MEANINGS["abs"], anything),
    "negate_where": (2, lambda c, a: z3.If(c != 0, -a, a), lambda c, _: is_flag(c)),
    "product_row": (2, lambda bit, a, b: (a << bit) & -(z3.LShR(b, bit) & 1), anything),
    "divide_step": (3, division_step, lambda a, b, rest: rest >= 0),
}


@pytest.mark.parametrize("width", WIDTHS)
def test_lemmas(width):
    for name, (arity, meaning, given) in LEMMAS.items():
        if name in ("add", "absolute"):  # test_lanewise_operations proves these
            continue
        takes_bit = name in ("product_row", "divide_step")
        for bit in [[bit] for bit in range(width)] if takes_bit else [[]]:
            formula = partial(getattr(formulas, name), *bit)
            assert agrees(full_word(width), formula, partial(meaning, *bit), arity, given), name


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("name", HARD)
def test_products_and_quotients(name, width, monkeypatch):
    m = full_word(width)
    claims = [[] for _ in range(m.filled)]  # by lane

    def by_meaning(arity, meaning, given, *args):
        bit, words = args[: -arity - 1], args[-arity:]
        assert all(z3.is_true(z3.simplify(has_clear_padding(m, word))) for word in words)
        rows = list(zip(*(lanes_of(m, word) for word in words), strict=True))
        for own, row in zip(claims, rows, strict=True):
            own.append(given(*row))
        results = [meaning(*bit, *row) for row in rows]
        if isinstance(results[0], tuple):
            return [word_of(lanes) for lanes in zip(*results, strict=True)]
        return word_of(results)

    for lemma, parts in LEMMAS.items():
        monkeypatch.setattr(formulas, lemma, partial(by_meaning, *parts))
    lefts, rights = ([z3.BitVec(f"{side}{k}", width) for k in range(m.filled)] for side in "ab")
    result = formulas.FORMULAS[name](m, word_of(lefts), word_of(rights))
    assert holds(has_clear_padding(m, result))

    # With its own operands renamed, one lane's claim is usually the very term of another's.
    distinct = {}
    for own, found, a, b in zip(claims, lanes_of(m, result), lefts, rights, strict=True):
        is_right = z3.Implies(name == "mul" or b != 0, found == MEANINGS[name](a, b))
        renaming = [(a, z3.BitVec("a", width)), (b, z3.BitVec("b", width))]
        claim = z3.simplify(z3.substitute(z3.simplify(z3.And(is_right, *own)), *renaming))
        distinct[claim.get_id()] = claim
    assert all(holds(claim, one_lane=True) for claim in distinct.values())
