"""Programs, a PostgreSQL of the tests' own, and ways to wait for and listen to a server."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import pytest

FAULTS = json.dumps([str(Path(__file__).with_name("faults.py"))])  # a value for `plugins`

SUM = """\
fn square(x: i32) -> i32 {
    x * x
}

fn main() {
    let n: i32 = getInt();
    let mut sum: i32 = 0;
    let mut i: i32 = 1;
    while i <= n {
        sum += square(i);
        i += 1;
    }
    printlnInt(sum);
    exit(0);
}
"""
SHIFTS = Path(__file__).with_name("shifts.py")
HALVES = "fn half(n: i32) -> i32 {\n    n / 2\n}\nfn main() { printlnInt(half(getInt())); }\n"
ENDLESS = "fn main() { let mut i: i32 = getInt(); while i != 1 { i += 2; } exit(0); }"


def misbehaving(name, salt=0):
    return f"define i32 @{name}() {{\n  ret i32 {salt}\n}}\n"


def eventually(condition, seconds=60):
    """Only a failing test waits that long."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(psutil.NoSuchProcess):
            if value := condition():
                return value
        time.sleep(0.03)
    raise AssertionError("the condition never came true")


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def view(client, **state):
    """The open tab, as the page asks for it."""
    response = client.post("page/view", data=state)
    assert response.status_code == 200, response.text
    return response.text


class Listener:
    """A room's events. `latest` holds the last of each name."""

    def __init__(self, response):
        self._lines = response.iter_lines()
        self.latest = {}
        self.names = []

    def until(self, name, wanted=lambda data: True):
        current = None
        for line in self._lines:
            field, _, value = line.partition(": ")
            if field == "event":
                current = value
            elif field == "data":
                self.names.append(current)
                self.latest[current] = json.loads(value)
                if current == name and wanted(self.latest[name]):
                    return self.latest[name]
                assert self.names.count("ping") < 5, f"no `{name}` came"
        raise AssertionError(f"the stream ended before `{name}`")


@contextmanager
def listening(server, code, role="follower", secret=None):
    path, headers = f"rooms/{code}/events?role={role}", {"Room-Secret": secret} if secret else {}
    with server.client() as client, client.stream("GET", path, headers=headers) as response:
        yield Listener(response)


class Postgres:
    """It listens only on a socket in its own folder."""

    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        initdb = shutil.which("initdb") or next(reversed(debian), None)
        if not initdb:
            pytest.skip("not installed: PostgreSQL")
        self._programs = Path(initdb).resolve().parent
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self.folder = Path(tempfile.mkdtemp(prefix="phiscope-pg-"))
        if self._user:
            shutil.chown(self.folder, self._user)
        self._databases = 0
        self._run("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8")

    def start(self):
        options = f"-c listen_addresses='' -c fsync=off -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "-l", self.folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    def new_database(self):
        self._databases += 1
        name = f"store{self._databases}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    @contextmanager
    def behind_pgbouncer(self, url):
        """The same database through one session, which is lent for a transaction at a time."""
        program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
        if not program:
            pytest.skip("not installed: pgbouncer")
        settings = self.folder / "pgbouncer.ini"
        settings.write_text(
            f"[databases]\n* = host={self.folder} user=test\n"
            f"[pgbouncer]\nunix_socket_dir = {self.folder}\nlisten_port = 6432\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        with subprocess.Popen([program, "-q", settings], user=self._user) as pooler:
            try:
                eventually((self.folder / ".s.PGSQL.6432").exists)
                yield f"{url}&port=6432"
            finally:
                pooler.kill()

    def _url(self, name):
        return f"postgresql://test@/{name}?host={self.folder}"

    def _run(self, program, *arguments):
        subprocess.run(
            [self._programs / program, "-D", self.folder / "data", *arguments],
            user=self._user,
            cwd=self.folder,
            check=True,
            stdout=subprocess.DEVNULL,
            timeout=180,
        )
