import json

import pytest

from tests.app.cli.support import phiscope
from tests.app.support import HALVES, SHIFTS


@pytest.fixture
def halves(tmp_path):
    (path := tmp_path / "halves.rx").write_text(HALVES)
    return path


def test_right_passes_are_proved(halves):
    status, output, _ = phiscope("prove", halves, "--function", "half", "--json")
    proofs = json.loads(output)
    assert status == 0
    assert {(proof["function"], proof["verdict"]) for proof in proofs} == {("half", "proved")}
    assert "mem2reg" in [proof["stage"] for proof in proofs]
    assert proofs[0].keys() >= {"stage", "function", "verdict", "detail", "seconds"}


def test_a_wrong_pass_ends_with_status_1(halves):
    status, output, _ = phiscope("prove", halves, "--plugin", SHIFTS, "--stage", "shifts")
    assert status == 1
    assert output.startswith("differs half after shifts")
    assert "arguments: %n = -" in output


def test_two_programs_are_paired_by_function(halves, tmp_path):
    other = tmp_path / "other.ll"
    other.write_text("define i32 @half(i32 %n) {\n  %h = sdiv i32 %n, 2\n  ret i32 %h\n}\n")
    status, output, errors = phiscope("prove", halves, other)
    assert (status, output.split()[:2]) == (0, ["proved", "half:"])
    assert "only the first program has main" in errors


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--stage", "nonsense"], "no stage `nonsense`"),
        (["--stage", "asm"], "`asm` cannot be proved"),
        (["--function", "nonsense"], "no function `nonsense`"),
        (["--lane", "llvm"], "only our own"),
    ],
)
def test_what_cannot_be_proved_is_refused(halves, flags, message):
    status, output, errors = phiscope("prove", halves, *flags)
    assert (status, output) == (2, "")
    assert message in errors
