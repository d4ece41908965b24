"""What the page says a stage does, whether the stage is ours or LLVM's."""

import tomllib
from pathlib import Path

from compiler.explain import LLVM_PASS, explain_stage
from compiler.trace.manifest import Manifest, Stage

_TABLES = tomllib.loads(Path(__file__).with_name("llvm-passes.toml").read_text("utf-8"))
_LLVM_STAGES: dict[str, str] = _TABLES["ours"] | {
    name: f"{gist} {LLVM_PASS}" for name, gist in _TABLES["theirs"].items()
}


def account_of(stage: Stage, manifest: Manifest) -> str:
    """The first sentence can stand alone. A pass of LLVM's may have the name of one of ours."""
    theirs = manifest.lane == "llvm" and stage.phase == "optimize"
    ours = None if theirs else explain_stage(stage.name)
    return ours or _LLVM_STAGES.get(stage.name, LLVM_PASS)
