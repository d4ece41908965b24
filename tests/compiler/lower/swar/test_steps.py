"""The Lanes view's data."""

from random import Random

import pytest

from compiler.frontend.llvm_ir import parse_ir
from compiler.support.diagnostics import UsageError
from compiler.tools.lanes.steps import MOST_STEPS, lane_steps
from tests.compiler.lower.legalize import cases


def last_instruction(params, body, result):
    text = f"define {result} @f({params}) {{\n{body}\nret {result} %r\n}}"
    return parse_ir(text).functions["f"].entry.instrs[-2]


def binary(op, type_):
    return last_instruction(f"{type_} %a, {type_} %b", f"%r = {op} {type_} %a, %b", type_)


def test_the_steps_lead_to_the_models_result():
    rng = Random(0)
    for maker, name in cases.VECTOR_OPERATIONS:
        width = rng.choice([2, 3, 4, 8, 33])
        case = maker(rng, name, cases.roll(rng, width, 70 // width + 1))
        if maker in (cases.use_mask, cases.with_overflow):  # more than the view takes as one
            continue
        named = dict(zip("abc", case.operands, strict=False))
        params = ", ".join(f"{data.type} %{name}" for name, data in named.items())
        instr = last_instruction(params, case.body, case.expected.type)
        order = [operand.name for operand in lane_steps(instr, [], 0, 0).operands]
        shown = lane_steps(instr, [" ".join(map(str, named[n].lanes)) for n in order], 0, 0)
        assert case.expected.like(shown.result.lanes).bits == case.expected.bits, case.body
        last = shown.steps[-1]
        gap = last.width - case.expected.width if case.expected.is_vector else 0  # a mask's flags
        lanes = shown.result.lanes[: 64 // last.width]
        assert int(last.value, 16) == sum(x << gap + i * last.width for i, x in enumerate(lanes))


def test_operands_may_be_negative_hexadecimal_or_short():
    shown = lane_steps(binary("add", "<5 x i4>"), ["<-1, 0xa; 0b11 07>", "1"], 0, 0)
    assert shown.result.lanes == [0, 11, 4, 8, 0]


@pytest.mark.parametrize(
    ("op", "text", "message"),
    [
        ("add", "1 x", "`x` is not a number"),
        ("add", "16", "16 does not fit in i4"),
        ("add", "-9", "-9 does not fit in i4"),
        ("add", "1 2 3 4 5", "at most 4 values, and you gave 5"),
        ("udiv", "1 0", "defined from 1 to 15, not for 0"),
        ("shl", "4", "defined from 0 to 3, not for 4"),
    ],
)
def test_bad_operands_are_named(op, text, message):
    with pytest.raises(UsageError, match=message):
        lane_steps(binary(op, "<4 x i4>"), ["", text], 0, 0)


def test_an_operation_with_two_results_is_refused():
    body = "%r = call {0} @llvm.uadd.with.overflow.v4i4(<4 x i4> %a, <4 x i4> %a)"
    pair = "{ <4 x i4>, <4 x i1> }"
    with pytest.raises(UsageError, match="two results"):
        lane_steps(last_instruction("<4 x i4> %a", body.format(pair), pair), [], 0, 0)


def test_a_later_word_shows_its_own_lanes():
    shown = lane_steps(binary("xor", "<20 x i7>"), [], 0, 2)
    assert (shown.words, shown.steps[0].formula) == (3, "lanes 19 … 18")


def test_a_long_sequence_is_cut_before_its_result():
    body = "%r = call i8 @llvm.vector.reduce.mul.v512i8(<512 x i8> %a)"
    shown = lane_steps(last_instruction("<512 x i8> %a", body, "i8"), ["1 1 1 3"], 0, 0)
    assert (len(shown.steps), shown.steps[-1].kind) == (MOST_STEPS, "result")
    assert shown.omitted > 0 and shown.result.lanes == [3**128 % 256]
