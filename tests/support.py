"""What tests share: the corpus, which is read in place, and skips for what a machine lacks."""

import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
CORPUS = SHARED / "corpus"

needs_shared = pytest.mark.skipif(not CORPUS.is_dir(), reason="../shared is absent")


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


def corpus_programs():
    return sorted((CORPUS / "programs").glob("*.rx"))


def normal_output(text):
    """Corpus outputs are compared without CR and trailing newlines."""
    return text.replace("\r", "").rstrip("\n")
