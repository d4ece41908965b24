"""Each example compiles, runs as its unoptimised IR does, and shows what it says it shows."""

import pytest
from msgspec.structs import replace

from app.examples import examples
from compiler import RunOptions, compile

# These record facts, or add to the listing, and need not rewrite a row.
ONLY_ANNOTATE = {"swar-find", "gc-stackmaps"}


@pytest.mark.parametrize("example", examples().values(), ids=lambda example: example.name)
def test_example(example):
    options = replace(example.options, verify=True)
    compilation = compile(example.source, options, language=example.language).check()
    manifest = compilation.trace.manifest
    worked = {stage.name for stage in manifest.stages if stage.changed} | ONLY_ANNOTATE
    assert set(example.shows) - worked == set()
    if key := example.view.get("stage"):
        assert example.view.get("function", "main") in manifest.stage(key).functions


@pytest.mark.parametrize(
    "example",
    [example for example in examples().values() if example.language == "rx"],
    ids=lambda example: example.name,
)
def test_rx_example_runs_as_it_does_unoptimised(example):
    stdin = example.stdin.encode()
    plain = compile(example.source, replace(example.options, opt=0, passes=None), trace=False)
    result = compile(example.source, example.options, trace=False).run(stdin, example.run)
    assert (result.outcome, result.exit_code) == ("exit", 0)
    assert result.stdout == plain.run(stdin, RunOptions(engine="native")).stdout != ""
