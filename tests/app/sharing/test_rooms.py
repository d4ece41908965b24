"""Rooms over HTTP, on one server and across two replicas."""

import io

import pytest
import segno

from benchmarks.serving import Server
from tests.app.sharing.rooms import Presenter, answer_across
from tests.app.support import SUM, eventually, listening, view


@pytest.fixture
def presenter(server):
    return Presenter(server)


def at(stage):
    return lambda step: step["state"]["stage"] == stage


def test_followers_get_each_step_rendered_and_the_source_once(server, presenter):
    with listening(server, presenter.code) as follower:
        follower.until("step", at("lower"))
        presenter.show(server, stage="mem2reg", tab="run", stdin="10", ran="1")
        follower.until("step", at("mem2reg"))
        assert "385" in follower.latest["panes"]["view"]
        assert follower.latest["source"] == SUM
        assert follower.names.count("source") == 1
    with listening(server, presenter.code) as late:
        assert late.until("step")["state"]["tab"] == "run"


def test_the_presenter_is_told_how_many_follow(server, presenter):
    code = presenter.code
    with listening(server, code, "presenter") as own, listening(server, code, "projector"):
        with listening(server, code), listening(server, code):
            own.until("audience", lambda followers: followers == 2)
        own.until("audience", lambda followers: followers == 0)
        assert "step" not in own.names


def test_only_the_secret_drives_a_room_and_nobody_else_is_shown_it(server, presenter):
    code, secret = presenter.code, presenter.room["secret"]
    for wrong in ("", code, Presenter(server).room["secret"]):
        assert presenter.show(server, wrong, stage="asm").status_code == 403
        assert (
            server.http.delete(f"rooms/{code}", headers={"Room-Secret": wrong}).status_code == 403
        )
    with listening(server, code, "projector") as projector:
        projector.until("step", at("lower"))
        pages = [
            server.http.get(path).text for path in (f"r/{code.lower()}", f"r/{code}/projector")
        ]
        assert all(code in page for page in pages)
        assert secret not in str([*pages, projector.latest])
        assert secret.encode() not in server.log.with_name("store.db-wal").read_bytes()
        server.http.delete(f"rooms/{code}", headers={"Room-Secret": secret})
        projector.until("ended")
    assert server.http.get(f"r/{code}").status_code == 404
    assert presenter.show(server, stage="asm").status_code == 404


@pytest.mark.parametrize("code", ["AB%00DEF", "A" * 5000], ids=["NUL", "long"])
def test_what_cannot_be_a_code_is_not_listened_to(server, code):
    assert server.http.get(f"rooms/{code}/events").status_code == 404


def test_the_qr_code_is_of_the_rooms_address(server, presenter):
    assert presenter.room["url"] == f"{server.url}r/{presenter.code}"
    expected = io.BytesIO()
    qr = segno.make_qr(presenter.room["url"], error="m")
    qr.save(expected, kind="svg", light="#fff", omitsize=True)
    assert server.http.get(f"rooms/{presenter.code}/qr.svg").content == expected.getvalue()


def test_two_replicas_share_links_compilations_and_rooms(tmp_path, postgres):
    database = postgres.new_database()
    starting = [Server(tmp_path, database=database) for _ in range(2)]
    with starting[0] as one, starting[1] as two:
        presenter = Presenter(one)
        with listening(two, presenter.code) as follower, two.client() as browser:
            follower.until("step", at("lower"))
            presenter.show(one, stage="mem2reg")
            follower.until("step", at("mem2reg"))
            assert "phi" in follower.latest["panes"]["view"]
            with listening(one, presenter.code, "presenter") as own:
                own.until("audience", lambda followers: followers == 1)

            browser.headers["Referer"] = f"{two.url}r/{presenter.code}?stage=asm"
            assert "square" in view(browser, c=presenter.id, stage="lower")
            assert "Fork" in view(browser, c=presenter.id, tab="run", ran="1", stdin="4")
            assert "Fork" in browser.post("page/compile", data={"source": SUM + " "}).text
            assert len(two.descendants()) == 1  # the zygote: compiling would have started a worker

        answer_across(one, two)
        other = one.post("compilations", source=f"{SUM}// unshared")["id"]
        assert two.post(f"compilations/{other}/runs", stdin="3")["stdout"] == "14\n"
        link = one.post("links", compilation=other, view={"stage": "dce"})["id"]
        assert two.http.get(f"api/v1/links/{link}").json()["view"] == {"stage": "dce"}

        with listening(two, presenter.code) as follower:
            follower.until("step")
            postgres.stop()
            try:
                typed = one.post("compilations", source=f"{SUM}// with no database")["id"]
                assert one.post(f"compilations/{typed}/runs", stdin="3")["stdout"] == "14\n"
                refused = one.http.post("api/v1/links", json={"compilation": typed})
                assert refused.status_code == 503
                assert "database cannot be reached" in refused.json()["detail"]
            finally:
                postgres.start()
            eventually(lambda: presenter.show(one, stage="asm").is_success)
            follower.until("step", at("asm"))
        assert one.post("links", compilation=typed)["id"]
    assert "Traceback" not in one.log.read_text()
    assert "no database" not in one.log.read_text()


def test_a_follower_is_at_a_stage_that_only_the_pinned_side_has(server, presenter):
    pinned = presenter.id
    presenter.id = server.post("compilations", source=SUM, options={"passes": ["mem2reg"]})["id"]
    with listening(server, presenter.code) as follower:
        presenter.show(server, stage="sccp", tab="compare", compare="stage", a=pinned)
        follower.until("step", at("sccp"))
        assert ">sccp</h2>" in follower.latest["panes"]["frame"]
