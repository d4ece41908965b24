"""What the student's page does not show of `compare` and `--call`. Its own commands run too."""

import json

from tests.app.cli.support import phiscope
from tests.support import ROOT

STUDENT = ROOT / "examples" / "student"


def test_json_and_the_status():
    status, out, _ = phiscope(
        "compare", "digest.rx", "digest.s", "--json", stdin=b"10", cwd=STUDENT
    )
    first = json.loads(out)["first"]
    assert (status, first["function"], first["a"]["line"], first["b"]["line"]) == (
        1,
        "digest",
        13,
        21,
    )


def test_assembly_keeps_its_own_width(tmp_path):
    (tmp_path / "a.s").write_text(".globl main\nmain: addiw a0, zero, 0\nret\n")
    (tmp_path / "b.s").write_text(".globl main\nmain: li a0, 0\nret\n")
    status, out, _ = phiscope("compare", "a.s", "b.s", cwd=tmp_path)
    assert status == 0
    assert "A's code is for riscv64, and B's for riscv32." in out


def test_a_function_of_ir_is_called_although_it_was_inlined_into_main():
    call = ["--call", "fib", "--arg", "11"]
    assert phiscope("run", STUDENT / "digest.ll", *call)[:2] == (0, "89\n")
