"""Installed outside the checkout, the package has all that it needs."""

import os
import socket
import subprocess
import sys
import time

import httpx
import pytest

from tests.support import ROOT


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run(
        [*install, "--no-compile", "--target", folder, ROOT], check=True, capture_output=True
    )
    return folder


def test_run_and_serve_from_the_wheel(installed, tmp_path):
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(installed)}}
    where = subprocess.check_output(
        [sys.executable, "-c", "import app.resources as r; print(r.STATIC)"], text=True, **outside
    )
    assert where.startswith(str(installed))

    command = installed / "bin" / "phiscope"
    assert (
        subprocess.check_output(
            [command, "run", "-"], input=b"fn main() { printInt(42); }", **outside
        )
        == b"42"
    )

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    database = f"sqlite:///{tmp_path / 'links.db'}"
    with subprocess.Popen(
        [command, "serve", "--port", str(port), "--database", database], **outside
    ) as server:
        try:
            with httpx.Client(
                base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False
            ) as client:
                wait_until_healthy(client, server)
                assert "collatz" in client.get("/", follow_redirects=True).text
                assert client.get("/static/page.js").status_code == 200
                assert "What is absent" in client.get("/manual/guide/rx").text
                assert "course/parsing" in client.get("/", follow_redirects=True).text
        finally:
            server.terminate()


def wait_until_healthy(client, server):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline and server.poll() is None:
        try:
            client.get("/healthz").raise_for_status()
            return
        except httpx.TransportError:
            time.sleep(0.2)
    pytest.fail("the server did not start")
