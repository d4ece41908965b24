"""The page shows every option that is not at its default, and which of them do nothing."""

import re

import pytest

from app.examples import examples
from app.rendering.controls import CONTROLS
from compiler.support.options import Options, RunOptions
from tests.app.page.support import COLLATZ, compiled


def offered_resets(client, state):
    frame = client.post("/page/frame", data=state).text
    buttons = re.findall(r'the default" data-set="{&quot;([\w-]+)&quot;: null}">(.*)', frame)
    return {key: re.sub(r"<[^>]*>", " ", words).strip() for key, words in buttons}


def off_default(key):
    if key == "passes":
        return "mem2reg"
    control = CONTROLS[key]
    if control.choices:
        return next(value for value in control.choices if value != control.default)
    return "16" if control.bounds else "1"


@pytest.mark.parametrize("key", [*Options.__struct_fields__, *RunOptions.__struct_fields__])
def test_each_option_is_listed_once_it_is_chosen(client, key):
    state = compiled(client, "fn main() {}", **{"verify": "", key: off_default(key)})
    assert list(offered_resets(client, state)) == [key]


def test_the_language_and_limits_are_listed_too(client):
    state = compiled(client, COLLATZ, verify="", language="rx", **{"limit-run_seconds": "1"})
    assert offered_resets(client, state) == {
        "language": "Language: Rx",
        "limit-run_seconds": "Limit run_seconds: 1",
    }


def test_an_option_that_llvm_takes_no_notice_of_is_marked(client):
    invoke = compiled(client, examples()["invoke"].source, passes="mem2reg")
    assert "ignored by LLVM" in offered_resets(client, invoke)["passes"]
    x86 = offered_resets(
        client, compiled(client, COLLATZ, passes="dce", registers=4, target="x86_64")
    )
    assert ["ignored" in x86[key] for key in ("passes", "registers")] == [False, True]


def test_an_option_of_another_language_is_marked(client):
    resets = offered_resets(
        client, compiled(client, "fn main() {}", cflags="-DN=2", edition="2026")
    )
    assert ("ignored by Rx" in resets["cflags"], "ignored" in resets["edition"]) == (True, False)
