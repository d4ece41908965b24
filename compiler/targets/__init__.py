"""The machines that we compile for. Other code reads a target's record and never tests its name.

To add one, write its record in a file beside these, and list it in `TargetName` and `TARGETS`.
"""

from typing import Literal, cast

from compiler.targets.riscv32 import RISCV32
from compiler.targets.riscv64 import RISCV64
from compiler.targets.target import Target
from compiler.targets.x86_64 import X86_64

TargetName = Literal["riscv64", "riscv32", "x86_64"]
TARGETS: dict[TargetName, Target] = {"riscv64": RISCV64, "riscv32": RISCV32, "x86_64": X86_64}

DEFAULT_TARGET: TargetName = "riscv64"  # it has our own back end, and so every view
NATIVE_TARGET: TargetName = "x86_64"  # the one whose code the `native` engine runs


def beside(name: TargetName) -> TargetName:
    return cast(TargetName, TARGETS[name].beside)


def same_pointers(one: TargetName, other: TargetName) -> bool:
    """If not, they lay out data differently, and share no IR."""
    return TARGETS[one].pointer_bytes == TARGETS[other].pointer_bytes


def with_pointers(name: TargetName, pointer_bytes: int | None) -> TargetName:
    """The target of the same family that has such pointers; if there is none, `name` itself."""
    wanted = (TARGETS[name].family, pointer_bytes)
    return next(
        (n for n, each in TARGETS.items() if (each.family, each.pointer_bytes) == wanted), name
    )


__all__ = [
    "DEFAULT_TARGET",
    "NATIVE_TARGET",
    "TARGETS",
    "Target",
    "TargetName",
    "beside",
    "same_pointers",
    "with_pointers",
]
