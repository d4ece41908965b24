"""Each file in cases/ is IR, then `; becomes:` and the machine code after one back-end stage.

Its header names the stage, options as JSON, remarks that the stage must make, and calls whose
results must be the interpreter's.
"""

import json
import re
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest

from compiler.backend.regalloc import ALLOCATORS
from tests.compiler.backend.support import PRINT, agrees_with_interpreter, build, messages
from tests.compiler.listings import check_header

FOLDER = Path(__file__).with_name("cases")
CASES = sorted(path.stem for path in FOLDER.glob("*.ll"))

# The case from which each module's opening listing is taken.
QUOTED = {
    "riscv.isel": "isel",
    "riscv.peephole": "peephole",
    "machine.hoist": "hoist",
    "machine.shrink_wrap": "shrink_wrap",
    "machine.phis": "phis_split_edges",
    "regalloc": "linear_scan_across_call",
    "regalloc.linear_scan": "linear_scan",
    "regalloc.coloring": "coloring",
    "regalloc.spill_all": "spill_all",
    "regalloc.spill_cleanup": "spill_cleanup",
    "riscv.frame": "frame",
    "machine.layout": "layout",
    "machine.stackmaps": "stackmaps",
    "riscv.assemble": "asm",
}


class Case(NamedTuple):
    source: str
    expected: str
    stage: str
    options: dict


def header(source, name):
    return re.findall(rf"^; {name}: (.*)$", source, re.MULTILINE)


def read(name):
    source, expected = (FOLDER / f"{name}.ll").read_text().split("; becomes:\n")
    (stage,), (options,) = header(source, "stage"), header(source, "options") or ["{}"]
    return Case(source, expected, stage, json.loads(options))


def around(compilation, stage):
    """The texts before and after a stage."""
    keys = [each.key for each in compilation.trace.manifest.stages]
    return compilation.trace.text(keys[keys.index(stage) - 1]), compilation.trace.text(stage)


@pytest.mark.parametrize("name", CASES)
def test_result_and_remarks(name):
    case = read(name)
    compilation = build(case.source, **case.options)
    before, after = around(compilation, case.stage)
    assert after == case.expected
    assert after != before
    for wanted in header(case.source, "remark"):
        assert wanted in messages(compilation, case.stage)


@pytest.mark.parametrize("name", CASES)
def test_the_code_computes_what_the_ir_does(name):
    case = read(name)
    calls = "".join(
        f"  %r{n} = call i64 {call}\n  call void @show(i64 %r{n})\n"
        for n, call in enumerate(header(case.source, "call"))
    )
    source = case.source.replace("declare void @printlnInt(i32)\n", "")
    main = f"define i32 @main() {{\n{calls}  ret i32 0\n}}\n"
    agrees_with_interpreter(source + PRINT + main, **case.options)


@pytest.mark.parametrize("module", QUOTED)
def test_a_module_opens_with_a_true_listing(module):
    case = read(QUOTED[module])
    before, _ = around(build(case.source, **case.options), case.stage)
    check_header(import_module(f"compiler.backend.{module}"), before, case.expected)


def test_every_stage_has_a_case_and_a_listing():
    stages = build(read("isel").source).trace.manifest.stages
    keys = [stage.key for stage in stages]
    ours = set(keys[keys.index("isel") :])
    assert ours == {read(name).stage for name in CASES}
    # A stage that runs twice has one module.
    assert {key.partition(".")[0] for key in ours} == {read(n).stage for n in QUOTED.values()}


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_every_allocator_has_a_case_and_a_listing(allocator):
    case = read(QUOTED[ALLOCATORS[allocator].__module__.removeprefix("compiler.backend.")])
    assert (case.stage, case.options["regalloc"]) == ("regalloc", allocator)
