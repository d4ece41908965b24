"""Constructors run before `main` and destructors after it, in the order of their priorities."""

import pytest

from tests.compiler.backend.support import build, output, run_tool
from tests.support import needs


def listed(name, entries):
    rows = ", ".join(
        f"{{ i32, ptr, ptr }} {{ i32 {p}, ptr @say{n}, ptr null }}" for p, n in entries
    )
    return f"@llvm.{name} = appending global [{len(entries)} x {{ i32, ptr, ptr }}] [{rows}]\n"


SOURCE = (
    listed("global_ctors", [(65535, 2), (101, 1), (65535, 3)])
    + listed("global_dtors", [(101, 7), (65535, 6), (65535, 5)])
    + "declare i32 @putchar(i32)\n"
    + "".join(
        f"define internal void @say{n}() {{\n call i32 @putchar(i32 {48 + n})\n ret void\n}}\n"
        for n in range(1, 8)
    )
    + "define i32 @main() {\n call void @say4()\n ret i32 0\n}"
)


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
def test_their_order(target):
    assert output(build(SOURCE, target=target, passes=None)) == "1234567"


@needs("riscv64-linux-gnu-gcc", "qemu-riscv64")
def test_the_assembly_says_the_same_to_another_toolchain(tmp_path):
    (tmp_path / "main.s").write_text(build(SOURCE).trace.text("asm"))
    run_tool("riscv64-linux-gnu-gcc", "-static", tmp_path / "main.s", "-o", tmp_path / "main")
    assert run_tool("qemu-riscv64", tmp_path / "main") == b"1234567"
