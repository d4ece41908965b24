"""Where the folders of data are: inside the package in a wheel, else beside it."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

TEMPLATES = _ROOT / "templates"
STATIC = _ROOT / "static" / "dist"  # made by hatch_build.py
EXAMPLES = _ROOT / "examples"
DOCS = _ROOT / "docs"
