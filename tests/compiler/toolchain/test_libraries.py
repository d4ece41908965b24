"""The cache of the C and C++ libraries, with a stand-in for the minutes of compiling."""

import multiprocessing
import os
import signal
import time

import pytest

from compiler.toolchain import libraries
from compiler.toolchain.libraries import Library, LibraryError

C, CXX = Library("c", "riscv64"), Library("c++", "riscv64")
processes = multiprocessing.get_context("fork")


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """Gives the names of the libraries compiled so far, by any process."""
    log = tmp_path / "log"
    log.touch()

    def stand_in(library, work, report):
        with log.open("a") as file:
            print(library.name, file=file)
        work.mkdir(exist_ok=True)
        made = [work / name for name in libraries._RECIPES[library.name].archives]
        for path in made:
            path.write_text(f"all of {path.name}")
            report()
            time.sleep(0.05)
        return made

    monkeypatch.setattr(libraries, "cache_directories", lambda: [tmp_path / "cache"])
    monkeypatch.setattr(libraries, "_compile", stand_in)
    return lambda: log.read_text().split()


def is_whole(library):
    return all(path.read_text() == f"all of {path.name}" for path in libraries.archives(library))


def test_a_run_waits_only_for_what_it_needs(builds):
    assert is_whole(C) and builds() == ["c"]
    assert not libraries.is_built(CXX) and not libraries.is_built(Library("c", "x86_64"))
    assert is_whole(CXX) and is_whole(C) and builds() == ["c", "c++"]


def test_builds_that_start_together_compile_once(builds):
    racing = [processes.Process(target=libraries.build, args=(each,)) for each in (C, CXX, CXX)]
    for process in racing:
        process.start()
    for process in racing:
        process.join()
    assert [process.exitcode for process in racing] == [0, 0, 0]
    assert builds() == ["c", "c++"] and is_whole(CXX)


@pytest.mark.parametrize("moment", ["compiling", "installing"])
def test_a_killed_build_leaves_no_library_and_no_lock(moment, builds):
    def die(*_):
        os.kill(os.getpid(), signal.SIGKILL)

    def doomed():
        os.fsync = die
        libraries.build(C, die if moment == "compiling" else None)

    process = processes.Process(target=doomed)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL and not libraries.is_built(C)
    assert is_whole(C) and builds() == ["c", "c"]


def test_a_library_that_lost_a_file_is_built_again(builds):
    libraries.archives(C)[1].unlink()
    assert is_whole(C) and builds() == ["c", "c"]


def test_a_cache_that_cannot_be_written_is_a_clear_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(libraries, "cache_directories", lambda: [tmp_path / "file"])
    with pytest.raises(LibraryError, match="XDG_CACHE_HOME"):
        libraries.archives(C)


def test_a_failed_build_says_why(tmp_path, monkeypatch):
    monkeypatch.setattr(libraries, "cache_directories", lambda: [tmp_path])
    monkeypatch.setattr(libraries, "target_flags", lambda _: ["-target", "no-such-target"])
    monkeypatch.setattr(libraries, "_key", lambda _: "key")
    with pytest.raises(LibraryError, match=r"C library for RISC-V 64 could not be built: .*error"):
        libraries.build(C)
    assert not libraries.is_built(C)
