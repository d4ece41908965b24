"""A setting that cannot be used is named."""

import pytest

from app.settings import load_settings
from compiler import UsageError


@pytest.mark.parametrize(
    ("name", "value"), [("plugins", "mine.py"), ("public_url", "example.edu"), ("workers", "0")]
)
def test_a_wrong_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"PHISCOPE_{name.upper()}", value)
    with pytest.raises(UsageError, match=f"`{name}`"):
        load_settings()
