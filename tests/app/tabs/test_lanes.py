"""The Lanes tab reads lanes as the program does, and keeps operands to their operation."""

import html
import re

import pytest

from tests.app.page.support import compiled, text_of

PRODUCT = """fn product(a: Simd<i4, 4>, b: Simd<i4, 4>) -> Simd<i4, 4> { a * b }
fn main() {
    let a = Simd::<i4, 4>::splat(getInt());
    printlnInt(product(a, Simd::splat(getInt())).reduce_sum());
}"""
LITERALS = """fn main() {
    let a = Simd::<u4, 4>::from_array([1, 2, 3, 4]);
    printlnInt((a + a).reduce_sum() as i32);
}"""


def binary(opcode, lanes="4 x i4"):
    return f"""define <{lanes}> @f(<{lanes}> %a, <{lanes}> %b) {{
      %r = {opcode} <{lanes}> %a, %b
      ret <{lanes}> %r
    }}"""


def result(client, source, a, b, **state):
    state = compiled(client, source, tab="lanes", **{"lanes.a": a, "lanes.b": b}, **state)
    return re.search(r"Result ([-\d ]+) Apply", text_of(client, "view", state))[1].split()[0]


@pytest.mark.parametrize(
    ("opcode", "a", "b", "expected"),
    [("mul", "-1", "1", "-1"), ("mul", "15", "1", "15"), ("sdiv", "8", "2", "-4")],
)
def test_lanes_are_signed_if_the_operands_or_the_operation_are(client, opcode, a, b, expected):
    assert result(client, binary(opcode), a, b) == expected


def test_the_sources_type_gives_the_sign_and_the_user_has_the_last_word(client):
    state = {"function": "product", "opt": "0"}
    assert result(client, PRODUCT, "3", "3", **state) == "-7"
    assert result(client, PRODUCT, "3", "3", **state, **{"lanes.reading": "unsigned"}) == "9"
    unsigned = PRODUCT.replace("i4", "u4").replace("getInt()", "getInt() as u32")
    assert result(client, unsigned.replace("sum()", "sum() as i32"), "3", "3", **state) == "9"


def test_operands_stay_with_the_operation_that_they_were_typed_for(client):
    page = client.post("/page/view", data=compiled(client, binary("add", "4 x i8"), tab="lanes"))
    typed_for = {"lanes.for": html.unescape(re.search(r'lanes.for" value="(.*?)"', page.text)[1])}
    renamed = binary("add", "4 x i8").replace("%r", "%sum")
    assert result(client, renamed, "200", "1", **typed_for) == "201"
    other = compiled(client, binary("add"), tab="lanes", **{"lanes.a": "200"}, **typed_for)
    assert "200" not in text_of(client, "view", other)


def test_no_estimate_stands_beside_the_measured_cost(client):
    view = text_of(client, "view", compiled(client, binary("add", "8 x i8"), tab="lanes"))
    assert "word operations for all 8 lanes" in view
    assert "about" not in view


def test_vectors_that_were_folded_away_can_be_seen_unoptimised(client):
    state = compiled(client, LITERALS, tab="lanes")
    assert "Compile at -O0" in text_of(client, "view", state)
    assert " Lanes " in text_of(client, "frame", {"c": state["c"]})
    assert "Word sequence" in text_of(
        client, "view", compiled(client, LITERALS, tab="lanes", opt=0)
    )


def test_floats_are_said_to_have_no_word_sequence(client):
    state = compiled(client, binary("fadd", "4 x float"), tab="lanes")
    assert "floats are computed one lane at a time" in text_of(client, "view", state)
