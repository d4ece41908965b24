"""What a worker sends while it compiles."""

from app.service import progress, protocol
from compiler import Options, compile
from tests.app.support import SUM


def messages(options):
    sent = []
    reporter = progress.Progress(sent.append)
    hooks = {name: getattr(reporter, name) for name in ("on_start", "on_stage", "on_work")}
    trace = compile(SUM, options, **hooks).check().trace
    reporter.send(trace)
    recorded = [each for each in sent if isinstance(each, protocol.Recorded)]
    assert [stage for each in recorded for stage in each.stages] == trace.manifest.stages
    assert {key for each in recorded for key in each.chunks} == trace.chunks.keys()
    return [each.key if isinstance(each, protocol.Began) else each.stages for each in sent]


def test_each_of_our_stages_is_announced_and_then_sent():
    *pairs, last = messages(Options())
    assert [[key] for key in pairs[::2]] == [[s.key for s in stages] for stages in pairs[1::2]]
    assert last == []


def test_llvms_stages_are_sent_together_before_it_is_waited_for_again(monkeypatch):
    monkeypatch.setattr(progress, "_LONGEST_WAIT_SECONDS", 600)
    *earlier, announced, last = messages(Options(lane="llvm"))
    assert announced == "llvm-codegen"
    assert {stage.phase for stage in last} == {"backend"}
    assert any(len(each) > 2 for each in earlier if isinstance(each, list))


def test_none_of_them_waits_for_long(monkeypatch):
    monkeypatch.setattr(progress, "_LONGEST_WAIT_SECONDS", -1)
    assert all(len(each) <= 1 for each in messages(Options(lane="llvm")) if isinstance(each, list))
