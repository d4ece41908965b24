from pathlib import Path

import pytest

from compiler import Options, RunOptions, compile
from compiler.frontend.llvm_ir import parse_ir
from compiler.ir.printer import print_ir
from compiler.llvm import verify_text

TARGETS = ["riscv64", "x86_64"]
both_lanes = pytest.mark.parametrize("lane", ["own", "llvm"])
both_targets = pytest.mark.parametrize("target", TARGETS)


def assert_sound_text(text):
    """LLVM accepts the text, and parsing then printing gives it back."""
    assert verify_text(text) is None
    assert print_ir(parse_ir(text)) == text


def assert_sound_stages(trace):
    texts = {trace.text(s.key) for s in trace.manifest.stages if s.form == "ir" and s.changed}
    assert texts
    for text in texts:
        assert_sound_text(text)


def in_main(body):
    return f"define i32 @main() {{\n{body}\n}}\n"


def case(name):
    return (Path(__file__).with_name("cases") / f"{name}.ll").read_text("utf-8")


def build(text, *, trace=False, **options):
    chosen = Options(verify=True, **options)
    return compile(text, chosen, language="llvm", trace=trace, llvm_passes=False).check()


def outcomes(text, lane, stdin=b"", *, targets=TARGETS, interpret=True, stress=False):
    """The different endings that the levels, targets and engines give."""
    found = set()
    for opt in (0, 2):
        for target in targets:
            compilation = build(text, lane=lane, target=target, opt=opt)
            engines = ["sim"] if target == "riscv64" else ["native"]
            if interpret and target == targets[0] and compilation.trace.manifest.lane == "own":
                engines.append("interp")
            for engine in engines:
                result = compilation.run(stdin, RunOptions(engine=engine, gc_stress=stress))
                found.add((result.exit_code, " ".join(result.stdout.split())))
    return found


def optimised(text):
    return print_ir(build(text).optimized_module())
