"""Short accounts of every stage and opcode, for the page and the command line."""

import tomllib
from pathlib import Path
from typing import Literal

from compiler.plugins import plugin_summary
from compiler.targets import TARGETS, TargetName
from compiler.trace.manifest import Manifest, Stage

OpcodeKind = Literal["ir", TargetName]


def _load(name: str) -> dict[str, dict[str, str]]:
    tables = tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))
    return {
        title: {key: " ".join(text.split()) for key, text in table.items()}
        for title, table in tables.items()
    }


STAGES = _load("stages.toml")  # by phase, then by name
TERMS = _load("terms.toml")["terms"]  # the textbook's, by a stage's name
OPCODES = _load("opcodes.toml")
_LLVM_STAGES = _load("llvm-passes.toml")
_LLVM_PASS = (
    "One of LLVM's own passes. It is listed only where it changed the code or made a remark."
)
_LOGGED_PASS = "The code as the log has it at this point."


def explain_stage(name: str) -> str | None:
    """The first sentence can stand alone. None for a stage that is not ours."""
    return next(
        (stages[name] for stages in STAGES.values() if name in stages), plugin_summary(name)
    )


def account_of(stage: Stage, manifest: Manifest) -> str:
    """Of a stage of ours or of LLVM's, whose passes may have the same names."""
    if manifest.lane == "dump":
        return _LLVM_STAGES["theirs"].get(stage.name) or _LOGGED_PASS
    theirs = manifest.lane == "llvm" and (stage.phase == "optimize" or stage.name == "input")
    ours = None if theirs else explain_stage(stage.name)
    if gist := _LLVM_STAGES["theirs"].get(stage.name):
        return ours or f"{gist} {_LLVM_PASS}"
    return ours or _LLVM_STAGES["ours"].get(stage.name, _LLVM_PASS)


def explain_opcode(opcode: str, kind: OpcodeKind) -> str | None:
    if kind == "ir":
        return OPCODES["ir"].get(opcode)
    assembly, bits = TARGETS[kind].assembly, TARGETS[kind].word_bits
    table = OPCODES[assembly.glossary]
    if not assembly.suffixes:
        return table.get(opcode, "").format(bits=bits, shift_bits=bits.bit_length() - 1) or None
    if opcode in table:
        return table[opcode]
    for stem in ("cmov", "set", "j"):
        condition = opcode.removeprefix(stem)
        meaning = OPCODES["conditions"].get(condition) or OPCODES["conditions"].get(condition[:-1])
        if opcode.startswith(stem) and meaning:
            return table[f"{stem}cc"].format(meaning)
    # AT&T syntax adds the operands' sizes: `addl`, `movzbl`, `movslq`.
    return table.get(opcode[:-1]) or table.get(f"{opcode[:-2]}x") if opcode[-1:] in "bwlq" else None
