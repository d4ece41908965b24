"""clang, started before the text that it will translate is known."""

import shutil

import psutil
import pytest

from compiler import Limits, Options, compile
from compiler.frontend.c import clang
from compiler.toolchain import runner

pytestmark = pytest.mark.skipif(not runner.can_start_ahead(), reason="it takes Linux")

SOURCE = "#include <stdio.h>\nint main(void) { puts(WORDS); int unused; }"
FLAGS = r"""-Wall '-DWORDS="two  words, é, \\ and \" or '\''"'"""


@pytest.fixture
def waiting(monkeypatch):
    """Starts them. No other can be started after that."""

    def start():
        clang.expect_translation()
        monkeypatch.setattr(clang, "start", None)

    yield start
    clang.dismiss()


def clangs():
    return [each for each in psutil.Process().children() if each.name() == "zig"]


def test_it_gives_what_a_fresh_one_does(waiting):
    def compiled():
        return compile(SOURCE, Options(cflags=FLAGS), language="c").check()

    fresh = compiled()
    waiting()
    later = compiled()
    assert later.run(b"").stdout == "two  words, é, \\ and \" or '\n"
    assert later.diagnostics == fresh.diagnostics != []
    assert later.trace.chunks == fresh.trace.chunks
    assert not clangs()


def test_it_has_the_limits_of_its_compilation(waiting):
    doubling = "".join(f"#define M{n + 1} M{n} M{n}\n" for n in range(40))
    waiting()
    source, limits = f"#define M0 +1\n{doubling}int x = M40;", Limits(clang_seconds=1)
    (error,) = compile(source, language="c", limits=limits).diagnostics
    assert "limit of 1 s" in error.message


def test_one_that_has_died_is_replaced():
    clang.expect_translation()
    for each in clangs():
        each.kill()
    for running in clang._ready[0].runs:
        assert running.wait(10)
    assert compile("int main(void) { return 7; }", language="c").run(b"").exit_code == 7


def test_so_is_one_whose_folder_was_tidied_away():
    clang.expect_translation()
    shutil.rmtree(clang._ready[0].folder)
    assert compile("int main(void) { return 7; }", language="c").run(b"").exit_code == 7


def test_dismissing_it_leaves_nothing():
    clang.expect_translation()
    folder = clang._ready[0].folder
    assert len(clangs()) == 3
    clang.dismiss()
    assert not (clangs() or folder.exists())
