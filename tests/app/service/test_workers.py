"""What a worker's crash, hang or use of memory costs, and how many clients share workers."""

import asyncio
import io
import json
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import psutil
import pytest

from app.limits import ServerLimits
from app.service import protocol
from app.service.compiled import CompileRequest
from app.service.pool import Pool
from app.service.worker import _read_task
from benchmarks.serving import Server
from compiler.support.limits import MIB
from tests.app.support import ENDLESS, FAULTS, SUM, eventually, is_gone, misbehaving, view
from tests.compiler.execute.support import needs_native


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


def test_an_input_beyond_a_workers_memory_is_refused_and_one_within_it_runs(narrow):
    id_ = narrow.post("compilations", source=SUM, limits={"compile_bytes": 16 * MIB})["id"]
    assert narrow.post(f"compilations/{id_}/runs", stdin="2".ljust(MIB))["stdout"] == "5\n"
    # The worker must live to say so, though the task alone is larger than its limit.
    body = {"stdin": "2".ljust(40 * MIB)}
    refused = narrow.http.post(f"api/v1/compilations/{id_}/runs", json=body)
    assert (refused.status_code, refused.json()["limit"]) == (422, "compile_bytes")


def test_a_class_compiles_and_runs_while_others_hang(server):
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
        for salt in range(5, 8):
            stack.enter_context(compiling(server, misbehaving("hang", salt)))
        assert load(server) == (3, 5)
        assert greedy.get("page/queue").json()["ahead"] is not None
        # The class also wants a program that the greedy client has at the end of its line.
        wanted = {"source": f"{SUM}// student 0"}
        stack.enter_context(greedy.stream("POST", "page/compile", data=wanted))
        with ThreadPoolExecutor(60) as pool:
            assert list(pool.map(student, range(60))) == ["14\n"] * 60
        assert load(server) == (3, 5)
    eventually(lambda: load(server) == (0, 0))


def named(server, name):
    return [process for process in server.descendants() if process.name() == name]


@pytest.fixture(scope="module")
def narrow(tmp_path_factory):
    settings = {
        "plugins": FAULTS,
        "workers": 1,
        "compile_bytes": 320 * MIB,
        "stdin_bytes": 40 * MIB,
    }
    with Server(tmp_path_factory.mktemp("narrow"), **settings) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


def stopped(processes):
    return [process for process in processes if process.status() == psutil.STATUS_STOPPED]


def test_work_that_is_too_large_to_pause_begins_again_and_is_whole(narrow):
    def stages(salt):
        with narrow.client() as client:
            body = {"source": misbehaving("heavy", salt)}
            answer = client.post("api/v1/compilations", json=body).json()
        return answer["ok"], [stage["key"] for stage in answer["stages"]]

    alone = stages(0)
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(stages, 1)
        (first,) = eventually(lambda: named(narrow, "slow"))
        assert narrow.post("compilations", source=f"{SUM}// short")["ok"]
        eventually(lambda: [worker for worker in named(narrow, "slow") if worker != first])
        assert is_gone(first)
        assert answer.result() == alone
    assert alone[0]


def test_a_pause_does_not_count_towards_the_time_limit_of_a_compilation(narrow):
    body = {"source": misbehaving("hang"), "limits": {"compile_seconds": 3}}
    with ThreadPoolExecutor() as pool, narrow.client() as client:
        answer = pool.submit(client.post, "api/v1/compilations", json=body)
        (worker,) = eventually(lambda: named(narrow, "hanging"))
        with compiling(narrow, misbehaving("hang", 1)):
            eventually(lambda: stopped([worker]))
            time.sleep(3.2)  # they take turns, so each has had less than its limit
            assert not answer.done()
        assert "`compile_seconds`" in answer.result().json()["diagnostics"][0]["message"]


def test_a_pause_does_not_count_in_the_time_of_a_stage(narrow):
    with ThreadPoolExecutor() as pool, narrow.client() as client:
        started = time.monotonic()
        body = {"source": misbehaving("slow", 7)}
        answer = pool.submit(client.post, "api/v1/compilations", json=body)
        (worker,) = eventually(lambda: named(narrow, "slow"))
        time.sleep(0.7)  # it sinks, so that the newcomer goes first for over two seconds
        with compiling(narrow, misbehaving("hang", 2)):
            eventually(lambda: stopped([worker]))
            time.sleep(1.5)
        stages = answer.result().json()["stages"]
    assert sum(stage["seconds"] for stage in stages) < time.monotonic() - started - 1


@pytest.mark.parametrize("engine", ["sim", pytest.param("native", marks=needs_native)])
def test_a_pause_counts_neither_towards_the_limit_of_a_run_nor_in_its_time(narrow, engine):
    id_ = narrow.post("compilations", source=ENDLESS, limits={"run_seconds": 1.5})["id"]
    body = {"stdin": "0", "engine": engine}
    with ThreadPoolExecutor() as pool, narrow.client() as client:
        narrow.post(f"compilations/{id_}/runs", stdin="1", engine=engine)
        answer = pool.submit(client.post, f"api/v1/compilations/{id_}/runs", json=body)
        (run,) = eventually(lambda: simulations(narrow))
        time.sleep(0.7)  # it sinks, so that the newcomer goes first for over two seconds
        with compiling(narrow, misbehaving("hang")):
            eventually(lambda: stopped([run]))
            time.sleep(1.5)
        resumed = time.monotonic()
        result = answer.result().json()
    assert "run_seconds" in result["message"]
    assert time.monotonic() - resumed > 0.2
    assert engine == "sim" or result["seconds"] < 2.5


def test_a_workers_sockets_stay_open_until_the_zygote_has_them():
    async def scenario():
        pool, us = Pool(1, []), psutil.Process()
        try:
            await pool.ready()
            zygote = psutil.Process(pool._zygote.pid)
            for go_on in (zygote.resume, zygote.kill):
                zygote.suspend()
                before = us.num_fds()
                worker = await pool._fork()
                await asyncio.sleep(0.1)
                assert us.num_fds() == before + 4
                go_on()
                async with asyncio.timeout(60):
                    while us.num_fds() > before + 2:
                        await asyncio.sleep(0.01)
                worker.end()
                await asyncio.sleep(0.01)
        finally:
            pool.close()

    asyncio.run(scenario())


@pytest.mark.parametrize("sent", [0, 2, 4, 20])
def test_a_worker_leaves_quietly_if_its_task_is_cut_off(sent):
    task = protocol.frame(protocol.CompileTask(CompileRequest(source=SUM), ServerLimits()))
    assert _read_task(io.BytesIO(task[:sent])) is None
    assert _read_task(io.BytesIO(task)).request.source == SUM


@pytest.mark.parametrize("reset", [False, True])
def test_a_client_that_hangs_up_leaves_nothing_in_the_log(narrow, reset):
    id_ = narrow.post("compilations", source=SUM)["id"]
    room = narrow.http.post("rooms", json={"source": SUM, "state": {"c": id_}}).json()["code"]
    requests = [
        ("GET /", ""),
        (f"GET /rooms/{room}/events", ""),
        ("POST /page/view", f"c={id_}&tab=cfg"),
        ("POST /page/compile", "source=fn+main(){}//SALT"),
        ("POST /page/compile", "source=fn+main(){}"),
        ("POST /page/share", json.dumps({"source": SUM, "state": {"c": id_}})),
        ("POST /rooms", json.dumps({"source": SUM, "state": {"c": id_}})),
        ("POST /api/v1/compilations", json.dumps({"source": f"{SUM}//SALT"})),
        (f"POST /api/v1/compilations/{id_}/runs", json.dumps({"stdin": "3 SALT"})),
        # More than a socket holds, so that the worker has only a part of its task.
        ("POST /api/v1/compilations", json.dumps({"source": f"{SUM}//SALT".ljust(900_000)})),
    ]
    url = urlsplit(narrow.url)
    for line, text in requests:
        for missing, seconds in ((1, 0.002), (0, 0), (0, 0.001), (0, 0.005), (0, 0.03)):
            body = text.replace("SALT", f"{reset}{seconds}")
            head = f"{line} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body) + missing}"
            with socket.create_connection((url.hostname, url.port)) as connection:
                connection.setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0)
                )
                connection.sendall(f"{head}\r\n\r\n{body}".encode())
                time.sleep(seconds)
    assert narrow.post("compilations", source=f"{SUM}// {reset}")["ok"]
    eventually(lambda: load(narrow) == (0, 0))
    assert "Traceback" not in narrow.log.read_text()


def test_waiting_is_shown_the_queue_is_bounded_and_no_process_is_left(tmp_path):
    with Server(tmp_path, plugins=FAULTS, workers=1, queue=1) as server:
        first_processes = server.descendants()
        server.process.children()[0].kill()  # the zygote
        eventually(lambda: all(map(is_gone, first_processes)))
        assert server.post("compilations", source=SUM)["ok"]

        with compiling(server, misbehaving("hang")) as first, ExitStack() as stack:
            until_stage(first, "mem2reg")
            second = stack.enter_context(compiling(server, misbehaving("hang", 1)))
            assert any(event["kind"] == "waiting" for event in second)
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


def test_one_worker_waits_and_its_death_costs_no_compilation(tmp_path):
    with Server(tmp_path, workers=1) as server:
        assert server.post("compilations", source=SUM)["ok"]
        (zygote,) = server.process.children()
        eventually(lambda: len(zygote.children()) == 2)  # the one that holds it, and the spare
        spare = max(zygote.children(), key=lambda process: process.create_time())
        spare.kill()
        eventually(lambda: is_gone(spare))
        assert server.post("compilations", source=f"{SUM}// again")["ok"]


def test_llvms_children_wait_only_after_a_compilation_in_its_pipeline(tmp_path):
    def children_of_workers():
        return sorted(len(worker.children()) for worker in zygote.children())

    with Server(tmp_path, workers=1) as server:
        first = server.post("compilations", source=SUM, options={"lane": "llvm"})
        (zygote,) = server.process.children()
        eventually(lambda: children_of_workers() == [0, 3])
        second = server.post("compilations", source=f"{SUM}// again", options={"lane": "llvm"})
        assert [s["key"] for s in second["stages"]] == [s["key"] for s in first["stages"]]
        assert server.post("compilations", source=SUM)["ok"]
        server.processor_seconds_at_rest()
        assert not any(children_of_workers())


def test_a_killed_worker_leaves_no_scratch_folder(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with Server(tmp_path, workers=1) as server:
        assert server.post("compilations", source="int main(void) {}", language="c")["ok"]
        eventually(lambda: list(scratch.glob("*/source")))  # the spare's, for the next text
    eventually(lambda: not list(scratch.glob("*/source")))
