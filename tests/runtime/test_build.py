import os
import re
import tempfile

import pytest

from compiler.runtime import build, runtime_object
from tests.support import ROOT


@pytest.fixture
def builds(monkeypatch, tmp_path):
    """Empty caches, and a list that grows each time the runtime is compiled."""
    code, calls = runtime_object("riscv64"), []
    monkeypatch.setattr(build, "build_runtime", lambda *arguments: calls.append(arguments) or code)
    monkeypatch.setattr(build, "user_cache_path", lambda name: tmp_path / "home" / name)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return calls


def in_a_new_process():
    code = runtime_object.__wrapped__("riscv64")
    assert code == runtime_object("riscv64")


def test_it_is_compiled_once(builds):
    in_a_new_process()
    in_a_new_process()
    assert len(builds) == 1


@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: data[:-9] + b"x" * 9])
def test_a_damaged_file_is_replaced(builds, tmp_path, damage):
    in_a_new_process()
    (path,) = (tmp_path / "home" / "phiscope").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    in_a_new_process()
    in_a_new_process()
    assert len(builds) == 2


def test_without_a_writable_home_it_uses_a_private_temporary_directory(builds, tmp_path):
    (tmp_path / "home").write_text("not a directory")
    in_a_new_process()
    in_a_new_process()
    assert len(builds) == 1


def test_a_temporary_directory_that_others_can_write_is_not_trusted(builds, tmp_path):
    (tmp_path / "home").write_text("not a directory")
    in_a_new_process()
    (tmp_path / f"phiscope-{os.getuid()}").chmod(0o777)
    in_a_new_process()
    assert len(builds) == 2


def test_it_exports_only_what_is_documented():
    documented = set(re.findall(r"[\w.]+", (ROOT / "docs" / "runtime.md").read_text()))
    documented |= {name.replace("df", "sf") for name in documented}
    symbols = runtime_object("riscv64").symbols
    assert {name for name, symbol in symbols.items() if symbol.exported} - documented == set()
