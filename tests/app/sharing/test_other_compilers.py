"""Links, rooms and exports of code for another processor, and of a log."""

import pytest

from tests.app.sharing.exported import views_in
from tests.app.support import listening, view

NAME = "<b>f"
FUNCTION = f'define i32 @"{NAME}"(i32 %a) {{\n  %r = mul i32 %a, 8\n  ret i32 %r\n}}\n'
LOG = f"; *** IR Dump After read ***\n{FUNCTION}; *** IR Dump After InstCombine ***\n"
LOG += FUNCTION.replace("mul i32 %a, 8", "shl i32 %a, 3")
STEERED = {"lane": "llvm", "llvm_pipeline": "instcombine<no-verify-fixpoint>"}
# A source, its options, and a tab with a word that it shows.
CASES = {
    "AArch64": (FUNCTION, {**STEERED, "triple": "aarch64"}, "assembly", "lsl"),
    "v3": (FUNCTION, {**STEERED, "target": "x86_64", "cpu": "x86-64-v3"}, "assembly", "x86-64-v3"),
    "log": (LOG, {}, "diff", "shl"),
}


@pytest.fixture(params=CASES)
def shared(request, server):
    source, options, tab, word = CASES[request.param]
    id_ = server.post("compilations", source=source, options=options)["id"]
    return {"source": source, "state": {"c": id_, "stage": "InstCombine", "tab": tab}}, word


def test_a_link_shows_what_was_shared(server, shared):
    step, word = shared
    id_ = server.http.post("page/share", json=step).json()["id"]
    assert NAME not in server.http.get(f"l/{id_}").text
    opened = server.http.get(f"l/{id_}/steps/0").json()
    assert opened["source"] == step["source"]
    assert word in view(server.http, **opened["state"])
    for tab in ("diff", "cfg", "assembly", "run", "cost"):
        assert NAME not in view(server.http, **opened["state"] | {"tab": tab})


def test_a_room_shows_it_to_followers(server, shared):
    step, word = shared
    with listening(server, server.http.post("rooms", json=step).json()["code"]) as follower:
        follower.until("step")
        assert word in follower.latest["panes"]["view"]
        assert follower.latest["source"] == step["source"]


def test_an_export_has_it(server, shared):
    step, word = shared
    html = server.http.post(f"page/export/{step['state']['c']}", json={"functions": []}).text
    (stages,) = views_in(html)
    assert word in stages[1][step["state"]["tab"]]
    assert not any(NAME in text for tabs in stages for text in tabs.values())
