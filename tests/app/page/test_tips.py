"""What hovering a register or a fact says, and the source between the rows of assembly."""

import re

import pytest

from app.rendering.markup import tokens
from compiler.ir import facts
from compiler.targets import TARGETS
from compiler.tools.explain.registers import explain_register
from compiler.trace.rows import Row
from tests.app.page.support import COLLATZ, compiled, text_of


@pytest.mark.parametrize(
    ("target", "word", "meaning"),
    [
        ("riscv64", "a0", "first integer or pointer argument and the first integer or pointer res"),
        ("riscv64", "a7", "eighth integer or pointer argument. Caller-saved"),
        ("riscv32", "x9", "Another name for `s1`. Callee-saved"),
        ("riscv64", "$x1", "`ra`. The return address"),
        ("riscv64", "fp", "`s0`. The frame pointer"),
        ("riscv64", "f10", "`fa0`. Holds the first floating-point argument"),
        ("riscv64", "t3", "temporary values. Caller-saved"),
        ("x86_64", "%edx", "low 32 bits of `rdx`. Holds the third integer or pointer argument"),
        ("x86_64", "sil", "low 8 bits of `rsi`. Holds the second"),
        ("x86_64", "r12w", "low 16 bits of `r12`. Callee-saved"),
        ("x86_64", "ah", "Bits 8 to 15 of `rax`. Holds the first integer or pointer result"),
        ("x86_64", "ymm9", "256 bits. Holds temporary values"),
    ],
)
def test_a_register_is_explained_as_its_abi_has_it(target, word, meaning):
    assert meaning in explain_register(word, target)


def test_every_register_is_explained_and_nothing_else():
    for name, target in TARGETS.items():
        names = target.general.registers + target.floating.registers
        assert all(explain_register(register, name) for register in names)
    assert explain_register("%a0", "riscv64") is None  # a virtual one, named after a variable
    assert ("r", "eax") in tokens(Row(1, "inc eax", "inc", ("rax",), ("rax",)), "x86_64")
    assert ("", "si") in tokens(Row(1, "call si", "call", ("rax",), ("rdi",)), "x86_64")


def test_each_fact_is_one_token_with_an_explanation(client):
    plain = [each for each in vars(facts).values() if isinstance(each, facts.Fact)]
    for fact in [*plain, facts.holds("int", "a}b.8")]:
        row = Row(1, f"%x = load i32, ptr %p{fact.text}", "load")
        assert list(tokens(row, "ir"))[-1] == ("f", fact.text)
        assert client.get(f"/page/facts/ir/!{fact.name}").text


def test_source_lines_stand_above_their_instructions(client):
    source = "\ufeff" + COLLATZ.replace("n / 2;", "n / 2; // <b>").replace("\n", "\r\n")
    state = compiled(client, source, opt="0", tab="assembly", function="collatz")
    assert "n / 2" not in text_of(client, "view", state)
    state["interleave"] = "1"
    html = client.post("/page/view", data=state).text
    stretches = re.findall(r"(?s)source-line><b>(\d+)</b>(.*?)</div>(.*?)(?=<div class=so|$)", html)
    for number, _, rows in stretches:
        assert set(re.findall(r'class="row" data-span=(\d+)', rows)) == {number}
    assert [text for _, text, rows in stretches if "divuw" in rows] == ["n = n / 2; // &lt;b&gt;"]
    assert "n / 2" in text_of(client, "parts/assembly-column?column=x86_64", state)
