import os
import tempfile

import pytest

from compiler.support import disk_cache


@pytest.fixture
def builds(monkeypatch, tmp_path):
    """Empty caches, and a list that grows each time the value is made."""
    monkeypatch.setattr(disk_cache, "user_cache_path", lambda name: tmp_path / "home" / name)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return []


def ask(builds):
    squares = [n * n for n in range(500)]
    assert (
        disk_cache.kept_on_disk("squares", list[int], lambda: builds.append(1) or squares)
        == squares
    )


def test_it_is_made_once(builds):
    ask(builds)
    ask(builds)
    assert len(builds) == 1


@pytest.mark.parametrize("damage", [lambda data: data[:100], lambda data: data[:-9] + b"x" * 9])
def test_a_damaged_file_is_replaced(builds, tmp_path, damage):
    ask(builds)
    (path,) = (tmp_path / "home" / "phiscope").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    ask(builds)
    ask(builds)
    assert len(builds) == 2


def test_without_a_writable_home_it_uses_a_private_temporary_directory(builds, tmp_path):
    (tmp_path / "home").write_text("not a directory")
    ask(builds)
    ask(builds)
    assert len(builds) == 1


def test_a_temporary_directory_that_others_can_write_is_not_trusted(builds, tmp_path):
    (tmp_path / "home").write_text("not a directory")
    ask(builds)
    (tmp_path / f"phiscope-{os.getuid()}").chmod(0o777)
    ask(builds)
    assert len(builds) == 2


def test_another_version_makes_its_own(builds, monkeypatch):
    ask(builds)
    monkeypatch.setattr(disk_cache, "version", lambda: "other")
    ask(builds)
    assert len(builds) == 2
