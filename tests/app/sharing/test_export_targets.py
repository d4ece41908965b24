"""An export has the assembly of every target, however many there are."""

from msgspec.structs import replace

import compiler
from app.rendering.names import TARGET_NAMES
from app.sharing.export.standalone import export_html
from compiler.targets import TARGETS
from tests.app.sharing.exported import views_in

SOURCE = "define i32 @f(i32 %a) {\n  %r = xor i32 %a, 1234\n  ret i32 %r\n}\n"


def test_a_third_target_has_its_column(monkeypatch):
    monkeypatch.setitem(TARGETS, "twin", replace(TARGETS["riscv64"], name="twin", title="Twin"))
    monkeypatch.setitem(TARGET_NAMES, "twin", "Twin")
    assembly = views_in(export_html(SOURCE, compiler.compile(SOURCE)))[0][0]["assembly"]
    assert ["1234" in column for column in assembly.split("<section")[1:]] == [True] * 3
