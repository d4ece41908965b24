"""Children that are started ahead of their tasks."""

import os
import resource
from functools import partial

import psutil
import pytest

from compiler.llvm import dismiss, expect_compilation
from compiler.llvm.bridge import process, streams
from compiler.llvm.bridge.process import LlvmError, Task, run, start_ahead
from tests.compiler.llvm.support import by_llvm, case, few_stages


@pytest.fixture
def waiting():
    """The process ids of those that have been started."""
    earlier = {each.pid for each in psutil.Process().children()}
    yield lambda: {each.pid for each in psutil.Process().children()} - earlier
    dismiss()


def recorded(**options):
    compilation = by_llvm(case("saxpy.c"), passes=True, **options).check()
    stages = compilation.trace.manifest.stages
    return [(s.key, s.functions, s.remarks) for s in stages], compilation.code.elf


def answer(work=os.getpid):
    return str(work()).encode()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"target": "riscv32", "opt": 1},
        {"llvm_disable": ("gvn", "machine-cse"), "syntax": "att"},
    ],
)
def test_they_compile_as_fresh_ones_do(options, waiting, monkeypatch):
    fresh = recorded(**options)
    streams._addresses.cache_clear()
    expect_compilation("x86_64")
    monkeypatch.setattr(process, "Child", None)
    assert recorded(**options) == fresh
    assert len(waiting()) == 3
    dismiss()
    assert not waiting()


@pytest.mark.usefixtures("waiting")
@pytest.mark.parametrize("options", [{}, {"triple": "aarch64-linux-gnu"}])
def test_a_filter_of_passes_still_holds(options):
    with few_stages():
        fresh = recorded(**options)
        expect_compilation("x86_64")
        assert recorded(**options) == fresh


def test_each_takes_one_task_of_its_own_kind(waiting):
    start_ahead([Task(answer)])
    (standby,) = waiting()
    other_kind, first, second = run(Task(lambda: answer()), Task(answer), Task(answer))
    assert int(first.result) == standby
    assert standby not in (int(other_kind.result), int(second.result))


def test_one_that_has_died_is_replaced(waiting):
    start_ahead([Task(answer)])
    (standby,) = waiting()
    psutil.Process(standby).kill()
    os.waitid(os.P_PID, standby, os.WEXITED | os.WNOWAIT)
    assert int(run(Task(answer))[0].result) != standby


@pytest.mark.usefixtures("waiting")
def test_it_is_confined_as_a_fresh_one_is(tmp_path):
    if not process.seccomp.compute_filter():
        pytest.skip("no seccomp")
    (tmp_path / "secret").write_text("secret")
    start_ahead([Task(answer), Task(answer)])
    with pytest.raises(LlvmError, match="not permitted"):
        run(Task(partial(answer, (tmp_path / "secret").read_text)))

    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 2**28, before[1]))
    try:
        with pytest.raises(MemoryError):
            run(Task(partial(answer, partial(bytes, 2**30))))
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
