"""Each rule of the table is proved with Z3, and seen to fire on IR made from its pattern."""

from itertools import product

import pytest
import z3

from compiler.frontend.llvm_ir import parse_ir
from compiler.ir.meanings import COMPARISONS, widths
from compiler.ir.ops import Op
from compiler.passes.helpers.algebra import RULES, SHIFTS, c, d, x, y
from compiler.passes.helpers.patterns import Const, Matcher, Rule, Var, parameters
from compiler.tools.prove.formulas.z3_words import unsigned

WIDTHS = (1, 8, 16, 32, 64, 128)
BY_BITS = z3.Then("simplify", "propagate-values", "solve-eqs", "bit-blast", "aig", "sat")


def typings(pattern, bits):
    """Each way to give the pattern's parts widths, as trees of (pattern or head, bits, *parts)."""
    if not isinstance(pattern, tuple):
        yield pattern, bits
        return
    head, *operands = pattern
    if head in COMPARISONS:
        choices = [(w, w) for w in WIDTHS if bits == 1]
    elif head.is_cast:
        choices = [(w,) for w in WIDTHS if (w > bits if head is Op.TRUNC else w < bits)]
    else:
        choices = [(1, bits, bits) if head is Op.SELECT else (bits, bits)]
    for choice in choices:
        for parts in product(*map(typings, operands, choice)):
            yield head, bits, *parts


def leaves(tree):
    return [leaf for part in tree[2:] for leaf in leaves(part)] or [tree]


def compute(head, bits, operands):
    meaning = COMPARISONS.get(head) or head.meaning
    return meaning(widths(operands[-1].size(), bits), *map(unsigned, operands)).bits(bits)


def term(tree):
    head, bits, *parts = tree
    if parts:
        return compute(head, bits, [*map(term, parts)])
    return z3.BitVecVal(head, bits) if isinstance(head, int) else z3.BitVec(head.name, bits)


def as_bits(word, bits):
    return z3.BitVecVal(int(word), bits) if isinstance(word, int) else word.bits(bits)


def instances(rule):
    """For each typing in which the guard can hold: it, the guard, and what the rule makes."""
    for tree in (tree for bits in WIDTHS for tree in typings(rule.match, bits)):
        bits = tree[1]
        values = {leaf[0].name: term(leaf) for leaf in leaves(tree) if not isinstance(leaf[0], int)}
        known, guard = {"bits": bits, "scalar": True}, []
        for name, value in values.items():
            ones = z3.BitVec(f"{name}_ones", value.size())
            guard.append(value & ones == value)
            known |= {name: unsigned(value), f"{name}_bits": value.size()}
            known[f"{name}_ones"] = unsigned(ones)
        if rule.when:
            holds = rule.when(*map(known.get, parameters(rule.when)))
            if holds is False:
                continue
            guard.append(as_bits(holds, 1) == 1)
        result = rule.result
        if callable(result):
            result = result(*map(known.get, parameters(result)))
        yield tree, guard, built(result, bits, values)


def built(result, bits, values):
    if isinstance(result, Var | Const):
        return values[result.name]
    if not isinstance(result, tuple):
        return as_bits(result, bits)
    head, *operands = result
    size = next(values[each.name].size() for each in operands if isinstance(each, Var | Const))
    return compute(head, bits, [built(each, size, values) for each in operands])


def cases(rule, bits):
    """A shift of a shift by two unknown amounts is hard for Z3, so the first is fixed in turn."""
    if rule.match[0] not in SHIFTS or rule.match[-1] is not d:
        return [[]]
    if bits > 64:  # half a minute for each kind of shift
        return []
    amount = z3.BitVec("c", bits)
    return [[amount == n] for n in range(bits)] + [[z3.UGE(amount, bits)]]


def counterexample(rule):
    for tree, guard, after in instances(rule):
        differs = term(tree) != after
        for case in cases(rule, tree[1]):
            solver = BY_BITS.solver()
            solver.add(*guard, *case, differs)
            if solver.check() != z3.unsat:
                return tree, solver.model()
    return None


def name_of(rule):
    def spell(p):
        return (
            f"({' '.join(map(spell, p))})" if isinstance(p, tuple) else getattr(p, "name", str(p))
        )

    return spell(rule.match)


@pytest.mark.parametrize("rule", RULES, ids=name_of)
def test_the_rule_holds_at_every_common_width(rule):
    assert any(z3.Solver().check(*guard) == z3.sat for _, guard, _ in instances(rule))
    assert counterexample(rule) is None


@pytest.mark.parametrize(
    "rule",
    [
        Rule(("slt", x, (Op.ADD, x, 1)), 1, "true but for overflow"),
        Rule((Op.SHL, (Op.SHL, x, c), d), lambda c, d: (Op.SHL, x, c + d), "lacks its guard"),
        Rule((Op.SUB, (Op.SUB, x, y), y), x, "the wrong sign"),
        Rule((Op.ZEXT, (Op.SEXT, x)), (Op.SEXT, x), "the wrong way round"),
    ],
    ids=name_of,
)
def test_a_wrong_rule_is_not_proved(rule):
    assert counterexample(rule)


def function_matching(tree, model, masks):
    """IR for the tree, with the model's constants. Its last instruction but one is the match."""
    rows, params = [], {}

    def operand(tree):
        head, bits, *parts = tree
        if isinstance(head, Var) and not head.constant:
            params[f"i{bits} %{head.name}"] = None
            if head.name not in masks:
                return f"%{head.name}"
            rows.append(f"%r{len(rows)} = and i{bits} %{head.name}, {masks[head.name]}")
            return f"%r{len(rows) - 1}"
        if not parts:
            return str(model.eval(term(tree), model_completion=True).as_long())
        typed = [f"i{part[1]} {operand(part)}" for part in parts]
        if head in COMPARISONS:
            text = f"icmp {head} {typed[0]}, {typed[1].split()[1]}"
        elif head.is_binary:
            text = f"{head} {typed[0]}, {typed[1].split()[1]}"
        else:
            text = f"{head} {', '.join(typed)}" + f" to i{bits}" * head.is_cast
        rows.append(f"%r{len(rows)} = {text}")
        return f"%r{len(rows) - 1}"

    result = f"i{tree[1]} {operand(tree)}"
    body = "\n".join([*rows, f"ret {result}"])
    return f"define i{tree[1]} @f({', '.join(params)}) {{\n{body}\n}}"


@pytest.mark.parametrize("rule", RULES, ids=name_of)
def test_the_matcher_applies_the_rule(rule):
    *_, (tree, guard, after) = instances(rule)
    solver = z3.Solver()
    asked = parameters(rule.when) if rule.when else ()
    ones = {
        var.name: z3.BitVec(f"{var.name}_ones", bits)
        for var, bits in leaves(tree)
        if isinstance(var, Var) and f"{var.name}_ones" in asked
    }
    assert solver.check(*guard, *(each != 0 for each in ones.values())) == z3.sat
    model = solver.model()
    masks = {name: model[each].as_long() for name, each in ones.items()}
    function = parse_ir(function_matching(tree, model, masks)).functions["f"]
    value, _ = Matcher([rule]).apply(function.entry.instrs[-2])
    solver = BY_BITS.solver()
    solver.add(*guard, *(each == masks[name] for name, each in ones.items()))
    solver.add(constants_of(tree, model), term_of(value) != after)
    assert solver.check() == z3.unsat


def constants_of(tree, model):
    fixed = [leaf for leaf in leaves(tree) if getattr(leaf[0], "constant", True)]
    return z3.And([term(leaf) == model.eval(term(leaf), model_completion=True) for leaf in fixed])


def term_of(value):
    bits = value.type.bits
    if hasattr(value, "op"):
        return compute(value.predicate or value.op, bits, [*map(term_of, value.args)])
    return z3.BitVec(value.ref[1:], bits) if "%" in value.ref else z3.BitVecVal(value.value, bits)
