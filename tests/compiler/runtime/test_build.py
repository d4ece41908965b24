import re

import pytest

import compiler
from compiler.runtime import runtime_object
from tests.support import ROOT


def test_it_exports_only_what_is_documented():
    documented = set(re.findall(r"[\w.]+", (ROOT / "docs/internals/runtime.md").read_text()))
    documented |= {name.replace("df", "sf") for name in documented}
    symbols = runtime_object("riscv64").symbols
    assert {name for name, symbol in symbols.items() if symbol.exported} - documented == set()


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_it_can_be_shown_after_the_program(target):
    source = "define i32 @main() { ret i32 0 }\ndefine i32 @getchar() { ret i32 7 }"
    options = compiler.Options(target=target, opt=0, show_runtime=True)
    trace = compiler.compile(source, options, llvm_passes=False).check().trace
    shown = {listing.name: listing for listing in trace.listings("runtime")}
    assert shown["getchar"] == trace.listing("asm", "getchar")
    rows = shown["getchar (runtime)"].rows()
    assert rows and not any(row.span or row.origins for row in rows)
