"""Links and lectures: what they keep, and what they survive."""

import resource
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from app.settings import Settings
from app.store.links import delete_link
from benchmarks.serving import Server
from tests.app.support import FAULTS, SUM, eventually, listening, misbehaving, view


def get_link(server, id_):
    return server.http.get(f"api/v1/links/{id_}").json()


def test_a_link_gives_back_what_was_shared(server):
    id_ = server.post("compilations", source=SUM, options={"regalloc": "spill-all"})["id"]
    shown = {"stage": "dce", "against": "lower", "function": "main", "zoom": 2, "sel": None}
    link = server.post("links", compilation=id_, view=shown)
    assert link["url"] == f"{server.url}l/{link['id']}"
    assert len(link["id"]) >= 16
    stored = get_link(server, link["id"])
    assert (stored["source"], stored["view"], stored["compilation"]) == (SUM, shown, id_)
    assert (stored["options"]["regalloc"], stored["outdated"]) == ("spill-all", False)
    page = server.http.get(link["url"]).text
    assert '<meta property="og:title" content="main after dce">' in page
    assert '<meta property="og:description" content="15 lines of Rx' in page
    final = server.post("links", compilation=id_, view={"stage": "dce", "tab": "assembly"})
    assert get_link(server, final["id"])["title"] == "Assembly: main"


@pytest.mark.parametrize(
    ("shown", "status"),
    [
        ({"stage": "nothing"}, 422),
        ({"stage": 3}, 422),
        ({"stage": "lower", "function": ["main"]}, 422),
        ({"a": "0" * 32}, 404),
        ({"sel": [[[[[[[[1]]]]]]]]}, 422),
        ({"sel": "x" * 70_000}, 413),
    ],
)
def test_a_view_that_cannot_be_opened_is_refused(server, compiled, shown, status):
    body = {"compilation": compiled["id"], "view": shown}
    assert server.http.post("api/v1/links", json=body).status_code == status


def test_an_input_that_is_not_run_yet_may_be_as_long_as_one_that_was(server, compiled):
    shown = {"source": SUM, "state": {"c": compiled["id"], "typed": "1" * 70_000}}
    assert server.http.post("page/share", json=shown).status_code == 200


def test_a_link_keeps_an_unfinished_edit_beside_the_last_result(server, compiled):
    shown = {"source": SUM + "fn half(", "state": {"c": compiled["id"], "stage": "dce"}}
    id_ = server.http.post("page/share", json=shown).json()["id"]
    opened = server.http.get(f"l/{id_}/steps/0").json()
    assert (opened["source"], opened["state"]) == (shown["source"], shown["state"])


def test_a_link_to_a_crash_does_not_stand_in_for_the_next_try(server):
    crashed = server.post("compilations", source=misbehaving("crash"))
    link = server.post("links", compilation=crashed["id"], view={"stage": "mem2reg"})
    pinned = get_link(server, link["id"])["compilation"]
    assert pinned != crashed["id"]
    assert server.http.get(f"api/v1/compilations/{pinned}").json()["failure"]["stage"] == "faults"


def killed_compilation(server, salt):
    """The id of a good program whose worker was killed from outside."""
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(server.post, "compilations", source=misbehaving("slow", salt))
        eventually(lambda: [p for p in server.descendants() if is_slow(p)])[0].kill()
    assert "died" in answer.result()["diagnostics"][-1]["message"]
    return answer.result()["id"]


def is_slow(process):
    return process.name() == "slow" and process.status() != psutil.STATUS_ZOMBIE


def test_a_link_does_not_keep_a_compilation_whose_worker_was_killed(server, compiled):
    def is_whole(id_):
        return server.http.get(f"api/v1/compilations/{id_}").json()["ok"]

    link = server.post("links", compilation=killed_compilation(server, 1), view={})
    assert is_whole(get_link(server, link["id"])["compilation"])

    compared = {"tab": "compare", "a": killed_compilation(server, 2)}
    link = server.post("links", compilation=compiled["id"], view=compared)
    assert is_whole(get_link(server, link["id"])["view"]["a"])

    # A room shows what the presenter saw, under an id of its own, and a follower shares that.
    shown = {"source": "", "state": {"c": killed_compilation(server, 3)}}
    with listening(server, server.http.post("rooms", json=shown).json()["code"]) as follower:
        followed = follower.until("step")["state"]["c"]
    assert not is_whole(followed)
    link = server.post("links", compilation=followed, view={})
    assert is_whole(get_link(server, link["id"])["compilation"])


def test_no_link_is_made_while_the_machine_is_at_fault(server):
    failed = server.post("compilations", source=misbehaving("full"))
    refused = server.http.post("api/v1/links", json={"compilation": failed["id"]})
    assert refused.status_code == 503
    assert "No space left" in refused.json()["detail"]


def test_a_lecture_is_reordered_and_captioned_and_outlives_its_parts(server):
    id_ = server.post("compilations", source=f"{SUM}// lecture")["id"]
    first, second = (
        server.post("links", compilation=id_, view={"stage": stage})["id"]
        for stage in ("lower", "asm")
    )
    steps = [{"link": first, "caption": "Start"}, {"link": second, "caption": "End"}]
    lecture = server.post("lectures", steps=steps, title="Week 1")["id"]
    steps = [{"link": lecture, "step": 1}, {"link": lecture, "step": 0, "caption": "Back"}]
    copy = server.post("lectures", steps=steps)["id"]
    settings = Settings(database=str(server.log.with_name("store.db")))
    assert all(
        delete_link(link, settings) for link in (first, f"{server.url}l/{second}?x", lecture)
    )
    assert server.http.get(f"l/{lecture}").status_code == 404
    copied = [(step["view"]["stage"], step["caption"]) for step in get_link(server, copy)["steps"]]
    assert copied == [("asm", "End"), ("lower", "Back")]
    assert server.http.post("api/v1/lectures", json={"steps": [{"link": copy, "step": 2}]}).is_error


def test_a_link_survives_kill_9_and_looks_the_same_under_another_compiler(tmp_path):
    """The second server has a plugin, which makes it another version."""
    with Server(tmp_path) as server:
        a = server.post("compilations", source=SUM, options={"opt": 0})["id"]
        unshared = server.post("compilations", source=SUM, options={"opt": 1})["id"]
        c = server.post("compilations", source=SUM, options={"passes": ["mem2reg"]})["id"]
        state = {"c": c, "a": a, "stage": "mem2reg", "stdin": "10", "ran": "1"}
        native = {"tab": "run", "engine": "native"}
        server.http.post("page/parts/cost-chart", data=state)
        proved = {"tab": "diff", "prove": "1"}
        server.http.post("page/parts/verdicts", data=state | proved)
        tabs = ("diff", "run", "compare", "cost", "cfg")
        visits = [*({"tab": tab} for tab in tabs), native, proved]
        seen = [view(server.http, **state, **visit) for visit in visits]
        link = server.http.post("page/share", json={"source": SUM, "state": state}).json()["id"]
        walked = server.post("compilations", source=SUM, options={"passes": ["inline", "gvn"] * 2})
        steps = {"tab": "steps", "function": "main"}
        walks = {"ast": "binding power", "typed-ast": "Scopes nest", "gvn": "its leader"}
        for stage in walks:
            server.post("links", compilation=walked["id"], view={**steps, "stage": stage})
        server.process.kill()

    with Server(tmp_path, plugins=FAULTS) as server:
        assert get_link(server, link)["outdated"]
        assert [view(server.http, **state, **visit) for visit in visits] == seen
        assert "385" in seen[1]
        assert "Proved" in seen[-1]
        # A released link showed liveness at such a stage, and has kept no steps of the pass.
        for stage, words in (walks | {"inline.2": "A value is live"}).items():
            assert words in view(server.http, c=walked["id"], stage=stage, **steps)
        x86 = server.http.post("page/parts/assembly-column", data={**state, "column": "x86_64"})
        assert ">rbp<" in x86.text
        run = f"api/v1/compilations/{c}/runs"
        assert server.http.post(run, json={"stdin": "10"}).json()["stdout"] == "385\n"
        assert server.http.post(run, json={"stdin": "11"}).status_code == 410
        assert server.http.get(f"api/v1/compilations/{unshared}/stages/lower").status_code == 410

        # A full disk, as the server sees it: no file of its own can grow.
        _, hard = server.process.rlimit(resource.RLIMIT_FSIZE)
        server.process.rlimit(resource.RLIMIT_FSIZE, (1, hard))
        fresh = {"compilation": server.post("compilations", source=SUM)["id"]}
        refused = server.http.post("api/v1/links", json=fresh)
        assert refused.status_code == 503
        assert "disk is full" in refused.json()["detail"]
        server.process.rlimit(resource.RLIMIT_FSIZE, (hard, hard))
        assert get_link(server, server.post("links", **fresh)["id"])["source"] == SUM
