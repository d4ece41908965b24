"""The manual's nginx example, run as it is written, in front of a server."""

import json
import re
import shutil
import socket
import subprocess
from contextlib import ExitStack, suppress

import httpx
import pytest

from benchmarks.serving import Server
from compiler.support.limits import MIB
from tests.app.support import FAULTS, SUM, Listener, eventually, misbehaving
from tests.support import ROOT

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
EXAMPLE = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/guide/deployment.md").read_text(), re.S)[1]
PUBLIC = re.search(r"PHISCOPE_PUBLIC_URL=(\S+)", EXAMPLE)[1]
CONFIGURATION = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    access_log off; client_body_temp_path t1; proxy_temp_path t2;
    fastcgi_temp_path t3; uwsgi_temp_path t4; scgi_temp_path t5;
    server { listen 127.0.0.1:%d; %s }
}"""

pytestmark = pytest.mark.skipif(not NGINX, reason="not installed: nginx")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """It names the public host, but talks to nginx on loopback."""
    folder, public = tmp_path_factory.mktemp("proxy"), httpx.URL(PUBLIC)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with ExitStack() as stack:
        server = stack.enter_context(Server(folder, public_url=PUBLIC, plugins=FAULTS))
        location = EXAMPLE.replace(":8000", f":{httpx.URL(server.url).port}")
        (folder / "nginx.conf").write_text(CONFIGURATION % (port, location))
        command = [NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        client = stack.enter_context(server.client())
        client.base_url = f"http://127.0.0.1:{port}{public.path}/"
        client.headers.update({"host": public.host, "origin": f"https://{public.host}"})

        def answers():
            with suppress(httpx.ConnectError):
                return client.get("healthz").is_success

        eventually(answers)
        yield client


def compile_(browser, source=SUM, **headers):
    return browser.post("api/v1/compilations", json={"source": source}, headers=headers)


def test_pages_and_links_have_the_public_address(browser):
    link = browser.post("api/v1/links", json={"compilation": compile_(browser).json()["id"]}).json()
    assert link["url"] == f"{PUBLIC}/l/{link['id']}"
    page = browser.get(f"l/{link['id']}").text
    assert '<base href="/phiscope/">' in page
    assert browser.get(re.search(r'src="(static/page\.js[^"]*)"', page)[1]).is_success
    assert browser.get("r?code=abc").headers["location"] == "/phiscope/r/ABC"


def test_foreign_hosts_and_origins_are_still_refused(browser):
    assert compile_(browser, host="rebound.example").json()["limit"] == "allowed_hosts"
    assert compile_(browser, origin="https://other.example").status_code == 403


def test_the_largest_body_reaches_the_server(browser):
    body = {"source": "\1" * MIB, "state": {"c": "", "stdin": "\1" * MIB}}
    assert "no such compilation" in browser.post("page/share", json=body).json()["detail"]


def test_stages_arrive_as_they_finish_and_hanging_up_cancels_the_rest(browser):
    with browser.stream("POST", "page/compile", data={"source": misbehaving("hang")}) as response:
        events = map(json.loads, response.iter_lines())
        assert any(event.get("stage") == "mem2reg" for event in events)
        assert browser.get("healthz").json()["running"] == 1
    eventually(lambda: browser.get("healthz").json()["running"] == 0, seconds=20)


def test_a_rooms_steps_arrive_one_by_one(browser):
    id_ = compile_(browser).json()["id"]
    first, second = ({"source": SUM, "state": {"c": id_, "stage": key}} for key in ("lower", "asm"))
    room = browser.post("rooms", json=first).json()
    assert room["url"] == f"{PUBLIC}/r/{room['code']}"
    with browser.stream("GET", f"rooms/{room['code']}/events") as response:
        follower = Listener(response)
        assert follower.until("step")["state"]["stage"] == "lower"
        browser.put(f"rooms/{room['code']}", json=second, headers={"Room-Secret": room["secret"]})
        assert follower.until("step")["state"]["stage"] == "asm"
