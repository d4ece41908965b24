from pathlib import Path

from compiler.support import fingerprint
from tests.support import ROOT


def test_a_change_in_any_folder_of_the_compiler_changes_the_version(monkeypatch):
    texts = {
        path: path.read_bytes()
        for path in sorted((ROOT / "compiler").rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    # One file of each kind in each folder. The explanations and type hints make no code.
    samples = {
        (p.parent, p.suffix): p for p in texts if p.suffix not in (".toml", ".typed", ".pyi")
    }
    assert {path.parent for path in texts} == {folder for folder, _ in samples}
    read = []
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path) or texts[path])
    before = fingerprint._own_digest.__wrapped__()
    assert set(samples.values()) <= set(read)
    texts[ROOT / "compiler/passes/scalar/dce.py"] += b"\n"
    assert fingerprint._own_digest.__wrapped__() != before
