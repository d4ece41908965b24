"""Short accounts of every stage and opcode, for the page and the command line."""

import tomllib
from pathlib import Path
from typing import Literal

from compiler.plugins import plugin_summary

OpcodeKind = Literal["ir", "riscv64", "x86_64"]


def _load(name: str) -> dict[str, dict[str, str]]:
    tables = tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))
    return {
        title: {key: " ".join(text.split()) for key, text in table.items()}
        for title, table in tables.items()
    }


STAGES = _load("stages.toml")  # by phase, then by name
OPCODES = _load("opcodes.toml")
LLVM_PASS = (
    "One of LLVM's own passes. It is listed only where it changed the code, and gives no remarks."
)


def explain_stage(name: str) -> str | None:
    """The first sentence can stand alone. None for a pass of LLVM's: see LLVM_PASS."""
    return next(
        (stages[name] for stages in STAGES.values() if name in stages), plugin_summary(name)
    )


def explain_opcode(opcode: str, kind: OpcodeKind) -> str | None:
    table = OPCODES[kind]
    if kind != "x86_64" or opcode in table:
        return table.get(opcode)
    for stem in ("cmov", "set", "j"):
        condition = opcode.removeprefix(stem)
        meaning = OPCODES["conditions"].get(condition) or OPCODES["conditions"].get(condition[:-1])
        if opcode.startswith(stem) and meaning:
            return table[f"{stem}cc"].format(meaning)
    # AT&T syntax adds the operands' sizes: `addl`, `movzbl`, `movslq`.
    return table.get(opcode[:-1]) or table.get(f"{opcode[:-2]}x") if opcode[-1:] in "bwlq" else None
