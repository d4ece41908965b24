"""Each file in cases/ is IR, then `; becomes:` and what its passes make of it.

Its header names the passes, remarks that they must make, and calls whose results must not change.
"""

import re
from importlib import import_module
from pathlib import Path

import pytest

import compiler.passes
from compiler.pipeline import LEVELS, OPTIMIZER, PASSES
from tests.compiler.listings import check_header
from tests.compiler.passes.support import behaviour, optimized

FOLDER = Path(__file__).with_name("cases")
CASES = sorted(FOLDER.rglob("*.ll"))
each_case = pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
# Each pass's module, as `folder/name`.
MODULES = sorted(
    f"{path.parent.name}/{path.stem}"
    for path in Path(compiler.passes.__file__).parent.glob("*/[!_]*.py")
    if path.parent.name != "helpers"
)


def read(path):
    source, expected = path.read_text().split("; becomes:\n")
    return source, expected, header(source, "passes")[0].split(",")


def header(source, name):
    return re.findall(rf"^; {name}: (.*)$", source, re.MULTILINE)


def with_main(source):
    calls = [
        f"  %r{n} = call i32 {call}\n  call void @printlnInt(i32 %r{n})\n"
        for n, call in enumerate(header(source, "call"))
    ]
    assert calls
    declared = "" if "declare void @printlnInt" in source else "declare void @printlnInt(i32)\n"
    return f"{source}{declared}define i32 @main() {{\n{''.join(calls)}  ret i32 0\n}}\n"


@each_case
def test_result_and_remarks(path):
    source, expected, passes = read(path)
    trace = optimized(source, passes).trace
    last = trace.manifest.stages[-1].key
    assert trace.text(last) == expected
    remarks = [remark for stage in trace.manifest.stages for remark in trace.remarks(stage.key)]
    for kind in ("done", "declined"):
        for wanted in header(source, kind):
            assert any(wanted in remark.message for remark in remarks if remark.kind == kind), (
                wanted
            )


@each_case
def test_behaviour_is_kept(path):
    source, _, passes = read(path)
    program = with_main(source)
    expected = behaviour(program, ())
    assert expected[0] == "exit"
    for listed in (passes, LEVELS[2], reversed(LEVELS[2])):
        assert behaviour(program, listed) == expected


def module_of(name):
    return import_module(f"compiler.passes.{name.replace('/', '.')}")


@pytest.mark.parametrize("name", MODULES)
def test_a_pass_opens_with_a_listing_from_its_own_case(name):
    module = module_of(name)
    source, expected, passes = read(FOLDER / f"{name}.ll")
    assert PASSES[passes[0]].run is module.run
    check_header(module, source, expected)


def test_the_modules_are_the_passes_of_the_table():
    assert MODULES
    assert {module_of(name).run for name in MODULES} == {row.pass_.run for row in OPTIMIZER}
