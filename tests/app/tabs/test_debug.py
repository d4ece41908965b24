"""What the Debug tab sends, for addresses that were edited by hand too."""

import json
import re

import pytest

from tests.app.page.support import compiled, text_of

MARKUP = """
fn main() {
    let text = String::from("</script><b>😀");
    println!("{}", text);
    let mut sum = 0;
    for i in 0..40 { sum += i; }
    println!("{}", sum);
}
"""


def sent(client, state):
    html = client.post("/page/view", data=state).text
    return json.loads(re.search(r'<script type="application/json">(.*?)</script>', html)[1])


@pytest.fixture
def state(client):
    return compiled(client, MARKUP, opt="0", tab="debug", stage="lower")


def test_the_steps_of_one_window_share_their_view(client, state):
    views = {client.post("/page/view", data=state | {"at": at}).text for at in ("64", "127")}
    assert len(views) == 1
    assert sent(client, state | {"at": "127"})["windows"][0]["first"] == 64


def test_a_programs_text_stays_text(client, state):
    (window,) = sent(client, state | {"at": str(10**30)})["windows"]
    assert window["output"]["stdout"] == "</script><b>😀\n780\n"
    assert window["states"][-1]["printed"]["stdout"] == len(window["output"]["stdout"]) + 1
    assert "&lt;/script&gt;&lt;b&gt;😀" in "".join(window["pieces"])


@pytest.mark.parametrize("odd", [{"at": "x"}, {"at": "-4"}, {"at": "9", "at_stage": "gone"}])
def test_a_position_that_is_none_opens_at_the_start(client, state, odd):
    assert sent(client, state | odd)["opening"] == 0


def test_a_bad_address_or_move_is_named(client, state):
    assert "not an address" in text_of(client, "view", state | {"memory": "sp"})
    assert "no move" in text_of(client, "parts/debug-move", state | {"move": '{"kind": "fly"}'})


def test_without_main_it_says_so(client):
    state = compiled(client, "fn one() -> i32 { 1 }", tab="debug")
    assert "starts at main" in text_of(client, "view", state)


def test_a_safepoint_shows_its_roots(client):
    source = 'fn main() { let text = 1.to_string(); println!("{}{}", 2.to_string(), text); }'
    (window,) = sent(client, compiled(client, source, opt="0", tab="debug", stage="asm"))["windows"]
    roots = [window["pieces"][at] for each in window["states"] for at in each["panels"]["roots"]]
    assert any('"holds">text<' in piece for piece in roots)


def test_a_stage_that_has_lost_the_line_says_so(client):
    source = "fn main() {\n let n = getInt();\n let unused = n ^ 7;\n printlnInt(n);\n}"
    state = compiled(client, source, opt="1", tab="debug", stage="lower", stdin="1")
    lines = [each["line"] for each in sent(client, state)["windows"][0]["states"]]
    moved = {"at": str(lines.index(3, lines.index(2))), "at_stage": "lower", "stage": "asm"}
    assert "line 3 is gone" in text_of(client, "view", state | moved)
