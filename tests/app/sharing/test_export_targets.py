"""An export has the assembly of the targets on show."""

import re

import pytest

import compiler
from app.sharing.export.standalone import export_html
from tests.app.sharing.exported import views_in

SOURCE = "define i32 @f(i32 %a) {\n  %r = xor i32 %a, 1234\n  ret i32 %r\n}\n"


@pytest.mark.parametrize(
    ("start", "target", "shown"),
    [
        ("", "riscv64", ["riscv64", "x86_64"]),
        ("", "riscv32", ["riscv64", "riscv32"]),
        ('target triple = "riscv32"\n', "riscv64", ["riscv32"]),
    ],
)
def test_each_target_on_show_has_its_column(start, target, shown):
    compilation = compiler.compile(start + SOURCE, compiler.Options(target=target))
    assembly = views_in(export_html(start + SOURCE, compilation))[0][0]["assembly"]
    assert re.findall(r'data-syntax="(\w+)"', assembly) == shown
    assert all("1234" in column for column in assembly.split("<section")[1:])
