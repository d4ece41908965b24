"""The machines that we compile for. Other code reads a target's record and never tests its name.

To add one, write its record in a file beside these, and list it in `TargetName` and `TARGETS`.
"""

from typing import Literal

from compiler.targets.riscv64 import RISCV64
from compiler.targets.target import Target
from compiler.targets.x86_64 import X86_64

TargetName = Literal["riscv64", "x86_64"]
TARGETS: dict[TargetName, Target] = {"riscv64": RISCV64, "x86_64": X86_64}

DEFAULT_TARGET: TargetName = "riscv64"  # it has our own back end, and so every view
NATIVE_TARGET: TargetName = "x86_64"  # the one whose code the `native` engine runs

__all__ = ["DEFAULT_TARGET", "NATIVE_TARGET", "TARGETS", "Target", "TargetName"]
