import socket

import pytest

from compiler.support.isolation import landlock, seccomp
from compiler.support.isolation.child import Child
from compiler.support.limits import MIB
from compiler.toolchain.runner import Command, ToolLimitError, run

needs_landlock = pytest.mark.skipif(not landlock.version(), reason="the kernel has no Landlock")

# Each macro is ten of the one before.
EXPLOSION = "#define M0 1,\n" + "".join(f"#define M{n + 1} {f'M{n} ' * 10}\n" for n in range(12))


def preprocess(folder, text, *flags, **settings):
    (folder / "a.c").write_text(text)
    return run(Command(["clang", "-E", "-P", "a.c", *flags], folder, **settings))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


def test_output_log_and_status_come_back(folder):
    status, output, log = preprocess(folder, "#define A 7\nA\n#error no\n")
    assert (status, output.strip()) == (1, b"7")
    assert "a.c:3:2: error: no" in log


@needs_landlock
def test_only_the_given_folders_can_be_read(folder, tmp_path):
    (tmp_path / "outside.h").write_text("hidden")
    text = '#include "../outside.h"\n'
    assert "Permission denied" in preprocess(folder, text).log
    assert preprocess(folder, text, readable=[tmp_path]).output.strip() == b"hidden"


@needs_landlock
def test_only_the_given_folders_can_be_written(folder, tmp_path):
    assert preprocess(folder, "1", "-o", "../out", readable=[tmp_path]).status == 1
    assert not (tmp_path / "out").exists()
    assert preprocess(folder, "1", "-o", "../out", writable=[tmp_path]).status == 0


def test_our_environment_is_not_passed_on(folder, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    assert b"1970" not in preprocess(folder, "__DATE__").output
    assert b"1970" in preprocess(folder, "__DATE__", environment={"SOURCE_DATE_EPOCH": "0"}).output


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"seconds": 1}, "time limit of 1 s"),
        ({"file_bytes": MIB}, "output limit of 1 MiB"),
        ({"memory_bytes": 300 * MIB}, "memory limit of 300 MiB"),
    ],
)
def test_each_limit_is_named(folder, settings, words):
    # An argument is expanded in memory before any of it is written.
    use = "#define SAME(x) x\nSAME(M12)" if "memory_bytes" in settings else "M12"
    with pytest.raises(ToolLimitError, match=words):
        preprocess(folder, EXPLOSION + use, **settings)


@pytest.mark.skipif(not seccomp.offline_filter(), reason="there is no libseccomp")
def test_no_socket_can_be_made():
    def work():
        assert seccomp.installer(seccomp.offline_filter())()
        with pytest.raises(PermissionError):
            socket.socket()

    with Child(work, [0, 1, 2]) as child:
        assert child.wait() == 0
