"""What each released format stored opens whole, for good. write_stored.py made the databases."""

import json
import shutil
from pathlib import Path

import pytest

from app.sharing.links.document import FORMAT
from benchmarks.serving import Server
from tests.app.support import FAULTS, listening, view
from tests.server.write_stored import figures, stage_hashes


def contains(whole, part):
    """Later versions may add fields."""
    if isinstance(part, dict):
        return all(key in whole and contains(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(contains, whole, part))
    return whole == part


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_stored_database_opens_whole(tmp_path, number):
    stored = Path(__file__).with_name(f"format-{number}.db")
    expected = json.loads(stored.with_suffix(".json").read_text())
    shutil.copy(stored, tmp_path / "store.db")
    # The plugin makes sure that this is another compiler, so nothing can be computed again.
    settings = {"plugins": FAULTS, "room_expiry_hours": 1e9, "scratch_store_bytes": 1}
    with Server(tmp_path, **settings) as server:
        for link in expected["links"]:
            body = server.http.get(f"api/v1/links/{link['id']}").json()
            assert contains(body, link["body"] | {"outdated": True})
            assert stage_hashes(server, body["compilation"]) == link["stages"]
            assert "Kept é" in server.http.get(f"l/{link['id']}").text
            for state, numbers in link["views"]:
                html = view(server.http, **state)
                assert "Another version of the compiler" not in html, state.get("tab")
                assert figures(html) >= set(numbers), state.get("tab")
        assembly = {**expected["links"][0]["views"][0][0], "column": "x86_64"}
        assert ">call<" in server.http.post("page/parts/assembly-column", data=assembly).text

        lecture = expected["lecture"]
        steps = server.http.get(f"api/v1/links/{lecture['id']}").json()["steps"]
        assert contains(steps, lecture["steps"])
        assert server.http.get(f"l/{lecture['id']}/steps/3").json()["caption"] == "Step 3"

        room = expected["room"]
        with listening(server, room["code"]) as follower:
            assert follower.until("step")["caption"] == "Now"
            assert follower.latest["source"] == room["shown"]["source"]
            headers = {"Room-Secret": room["secret"]}
            server.http.put(f"rooms/{room['code']}", json=room["shown"], headers=headers)
            follower.until("step", lambda step: step["sequence"] == 2)

            asked = {"tab": "question", "stage": "lower", "question.kind": "frontier"}
            state = room["shown"]["state"] | asked | {"question.about": "entry"}
            step = room["shown"] | {"state": state}
            server.http.put(f"rooms/{room['code']}", json=step, headers=headers)
            poll = follower.until("step", lambda step: step["poll"])["poll"]
            path = f"rooms/{room['code']}/answers/{poll['id']}"
            server.http.put(path, json={"picked": poll["choices"][:1]})
            assert server.http.get(path).json() == {"answer": poll["choices"][0]}
