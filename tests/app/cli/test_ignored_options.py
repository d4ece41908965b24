import pytest

from tests.app.cli.support import phiscope
from tests.support import ROOT


@pytest.mark.parametrize(
    ("example", "flags"), [("invoke.ll", []), ("collatz.rx", ["--lane", "llvm"])]
)
def test_llvms_pipeline_names_the_options_that_it_ignores(example, flags):
    build = ["build", ROOT / "examples" / example, *flags]
    status, assembly, notices = phiscope(*build, "--passes", "dce", "--no-swar")
    assert "the option `passes` is ignored" in notices
    assert "the option `no-swar` is ignored" in notices
    *plain, notices = phiscope(*build)
    assert plain == [status, assembly]
    assert "ignored" not in notices
