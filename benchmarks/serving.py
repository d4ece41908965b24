"""A real server process on loopback, for the benchmarks and the tests."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import httpx
import psutil

_ROOT = Path(__file__).parent.parent
_PATIENCE_SECONDS = 120
_REST_SECONDS = 0.1


class Server:
    """The keywords are settings. Its log is in `folder`, and by default its database too."""

    def __init__(self, folder: Path, checkout: Path = _ROOT, /, **settings: object) -> None:
        settings = {"database": folder / "store.db", "port": 0, **settings}
        environment = {f"PHISCOPE_{name.upper()}": str(value) for name, value in settings.items()}
        self.log = folder / "server.log"
        with self.log.open("a") as log:
            self.process = psutil.Popen(
                [sys.executable, "-c", "from app.server import serve; serve()"],
                cwd=checkout,
                env={**os.environ, **environment},
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )

    def __enter__(self) -> Self:
        try:
            announcement: str = self.process.stdout.readline()
            if not announcement:
                raise RuntimeError(f"the server did not start: {self.log.read_text()}")
            self.url = announcement.split()[-1]
            self.http = self.client()
            self.http.get("healthz").raise_for_status()
        except BaseException:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.http.close()
        with suppress(psutil.NoSuchProcess):
            self.process.terminate()
            self.process.wait(_PATIENCE_SECONDS)
        self.process.stdout.close()

    def client(self) -> httpx.Client:
        """With cookies of its own, as another browser has."""
        return httpx.Client(
            base_url=self.url, timeout=_PATIENCE_SECONDS, verify=False, trust_env=False
        )

    def async_client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            base_url=self.url, timeout=_PATIENCE_SECONDS, verify=False, trust_env=False
        )

    def post(self, path: str, **body: object) -> Any:
        """The answer to a call of the API that has to succeed."""
        response = self.http.post(f"api/v1/{path}", json=body)
        if response.status_code != 200:
            raise RuntimeError(f"POST {path}: {response.status_code} {response.text}")
        return response.json()

    def descendants(self) -> list[psutil.Process]:
        return self.process.children(recursive=True)

    def processor_seconds(self) -> float:
        """With that of ended children: clang, or a worker that grew too large to be kept."""
        spent = 0.0
        for process in (self.process, *self.descendants()):
            with suppress(psutil.NoSuchProcess):
                spent += sum(process.cpu_times()[:4])
        return spent

    def processor_seconds_at_rest(self) -> float:
        """After a compilation the server warms its next worker. That is processor time of ours,
        and must not slow whatever is timed next."""
        spent = self.processor_seconds()
        while True:
            time.sleep(_REST_SECONDS)
            if spent == (spent := self.processor_seconds()):
                return spent
