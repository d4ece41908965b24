import subprocess
import sys
import time

from tests.app.cli.support import environment, phiscope
from tests.compiler.toolchain.support import NEEDS_LIBC, still_building


def test_prepare_says_when_all_is_ready():
    status, output, errors = phiscope("prepare")
    assert (status, output) == (0, "")
    assert errors.endswith("The C and C++ libraries are ready.\n")


def test_a_run_shows_its_wait_and_is_not_charged_for_it(tmp_path, monkeypatch):
    (tmp_path / "half.c").write_text(NEEDS_LIBC)
    command = [sys.executable, "-m", "app", "run", tmp_path / "half.c", "--timeout", "2"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        still_building(tmp_path, monkeypatch) as finish,
        subprocess.Popen(command, env=environment(), text=True, **pipes) as run,
    ):
        first = run.stderr.readline()
        time.sleep(2.2)
        finish()
        output, rest = run.communicate()
    assert first == "building the C library for RISC-V 64, which is done only once: 50%\n"
    assert (run.returncode, output) == (0, "0.5") and rest.endswith("100%\n")
