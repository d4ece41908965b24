"""What a worker's crash, hang or appetite costs, and what a crowd gets."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest

from benchmarks.serving import Server
from compiler.limits import MIB
from tests.server.support import ENDLESS, FAULTS, SUM, eventually, is_gone, misbehaving, view


def load(server):
    health = server.http.get("healthz").json()
    return health["running"], health["waiting"]


@contextmanager
def compiling(server, source):
    """The events that the page gets, for as long as it listens. Each call is another browser."""
    with server.client() as client:
        client.get("healthz")
        with client.stream("POST", "page/compile", data={"source": source}) as response:
            yield map(json.loads, response.iter_lines())


def until_stage(events, key):
    return next(event for event in events if event.get("stage") == key)


@pytest.mark.parametrize(("fault", "said"), [("crash", "died"), ("throw", "thrown on purpose")])
def test_a_failed_pass_is_named_and_the_stages_before_it_stay(server, fault, said):
    failed = server.post("compilations", source=misbehaving(fault))
    assert not failed["ok"]
    assert failed["failure"]["stage"] == "faults"
    assert said in failed["diagnostics"][-1]["message"]
    assert failed["stages"][-1]["key"] == "mem2reg"
    stage = server.http.get(f"api/v1/compilations/{failed['id']}/stages/mem2reg").json()
    assert f"@{fault}" in stage["text"]
    assert server.post("compilations", source=f"{SUM}// after a {fault}")["ok"]


@pytest.mark.parametrize(
    ("fault", "limits"), [("hang", {"compile_seconds": 3}), ("hog", {"compile_bytes": 512 * MIB})]
)
def test_a_compilation_is_stopped_at_its_limit(server, fault, limits):
    stopped = server.post("compilations", source=misbehaving(fault), limits=limits)
    (name,) = limits
    assert not stopped["ok"]
    assert (
        f"the limit `{name}`, and was stopped in `faults`" in stopped["diagnostics"][0]["message"]
    )
    assert stopped["stages"][-1]["key"] == "mem2reg"


def test_stages_can_be_viewed_as_they_finish_and_hanging_up_cancels_the_rest(server):
    with compiling(server, misbehaving("hang")) as events:
        id_ = until_stage(events, "mem2reg")["id"]
        worker = eventually(lambda: [p for p in server.descendants() if p.name() == "hanging"])[0]
        shown = server.http.post("page/view", data={"c": id_, "stage": "input"})
        assert "@hang" in shown.text
    eventually(lambda: is_gone(worker))
    assert load(server) == (0, 0)


def simulations(server):
    (zygote,) = server.process.children()
    return [child for worker in zygote.children() for child in worker.children()]


def test_a_worker_that_is_killed_during_a_run_costs_that_request(server):
    path = f"api/v1/compilations/{server.post('compilations', source=ENDLESS)['id']}/runs"
    with ThreadPoolExecutor() as pool, server.client() as client:
        running = pool.submit(client.post, path, json={"stdin": "0"})
        (simulation,) = eventually(lambda: simulations(server))
        simulation.parent().kill()
        assert running.result().status_code == 503
    eventually(lambda: not simulation.is_running())  # not even as a zombie
    assert server.http.post(path, json={"stdin": "1"}).json()["outcome"] == "exit"


def test_a_run_that_was_killed_from_outside_is_not_kept(server):
    path = f"api/v1/compilations/{server.post('compilations', source=ENDLESS)['id']}/runs"
    with ThreadPoolExecutor() as pool, server.client() as client:
        for _ in range(2):  # the second has a simulation of its own to kill
            running = pool.submit(client.post, path, json={"stdin": "2"})
            eventually(lambda: simulations(server))[0].kill()
            assert "killed" in running.result().json()["message"]


@pytest.mark.parametrize("tab", ["run", "cfg"])  # the graph's counts come from a run of its own
def test_a_run_that_met_the_time_limit_is_kept_only_for_that_press_of_run(server, tab):
    id_ = server.post("compilations", source=ENDLESS, limits={"run_seconds": 0.1})["id"]
    state = {"c": id_, "stage": "lower", "tab": tab, "stdin": "0"}
    seen = view(server.http, **state, ran="1")
    server.post("links", compilation=id_, view={**state, "ran": "1"})
    with server.client() as follower:  # it is shown what is there, and can have nothing run
        follower.headers["Referer"] = f"{server.url}r/ROOM"
        assert view(follower, **state, ran="1") == seen
        assert "Fork" in view(follower, **state, ran="2")


def test_a_worker_with_little_memory_still_takes_a_long_input(server):
    id_ = server.post("compilations", source=SUM, limits={"compile_bytes": 2 * MIB})["id"]
    for stdin in ("1", "2".ljust(MIB)):
        answer = server.http.post(f"api/v1/compilations/{id_}/runs", json={"stdin": stdin})
        assert answer.status_code == 200 or answer.json()["limit"] == "compile_bytes"


def test_a_class_compiles_and_runs_while_one_client_hangs(server):
    def student(number):
        with server.client() as browser:
            browser.get("healthz")
            source = f"{SUM}// student {number % 20}"
            id_ = browser.post("api/v1/compilations", json={"source": source}).json()["id"]
            run = browser.post(f"api/v1/compilations/{id_}/runs", json={"stdin": "3"})
            return run.json()["stdout"]

    with ExitStack() as stack, server.client() as greedy:
        greedy.get("healthz")
        for salt in range(5):
            request = greedy.stream(
                "POST", "page/compile", data={"source": misbehaving("hang", salt)}
            )
            stack.enter_context(request)
        assert load(server) == (2, 3)
        # The class also wants a program that the greedy client has at the end of its line.
        wanted = {"source": f"{SUM}// student 0"}
        stack.enter_context(greedy.stream("POST", "page/compile", data=wanted))
        assert greedy.get("page/queue").json() == {"ahead": 0}
        with ThreadPoolExecutor(60) as pool:
            assert list(pool.map(student, range(60))) == ["14\n"] * 60
        assert load(server) == (2, 3)
    eventually(lambda: load(server) == (0, 0))


def test_waiting_is_shown_the_queue_is_bounded_and_no_process_is_left(tmp_path):
    with Server(tmp_path, plugins=FAULTS, workers=1, queue=1) as server:
        first_processes = server.descendants()
        server.process.children()[0].kill()  # the zygote
        eventually(lambda: all(map(is_gone, first_processes)))
        assert server.post("compilations", source=SUM)["ok"]

        with compiling(server, misbehaving("hang")) as first, ExitStack() as stack:
            until_stage(first, "mem2reg")
            second = stack.enter_context(compiling(server, misbehaving("hang", 1)))
            assert next(second)["kind"] == "waiting"
            refused = server.http.post("api/v1/compilations", json={"source": ENDLESS})
            assert (refused.status_code, refused.json()["limit"]) == (503, "queue")
            assert int(refused.headers["Retry-After"]) > 0
            assert server.post("compilations", source=SUM)["ok"]  # what is cached needs no worker

            processes = server.descendants()
            assert len(processes) >= 2
            server.process.kill()
            eventually(lambda: all(map(is_gone, processes)))


def test_stopping_the_server_turns_a_run_away_and_leaves_no_process(tmp_path):
    with Server(tmp_path, run_seconds=600, cache_bytes=1) as server, ThreadPoolExecutor() as pool:
        path = f"api/v1/compilations/{server.post('compilations', source=ENDLESS)['id']}/runs"
        server.post("compilations", source=SUM)  # the other leaves the cache, and is compiled again
        running = pool.submit(server.http.post, path, json={"stdin": "0"})
        eventually(lambda: simulations(server))
        processes = server.descendants()
        server.process.terminate()
        assert (running.result().status_code, running.result().headers["Retry-After"]) == (503, "5")
    eventually(lambda: all(map(is_gone, processes)))
    assert "Traceback" not in server.log.read_text()
