"""What each register is for, read from the target's calling convention."""

from functools import cache
from typing import NamedTuple

from compiler.targets import TARGETS, TargetName
from compiler.targets.target import Registers, Target

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")
_CALLER_SAVED = "Caller-saved: a call may overwrite it."
_CALLEE_SAVED = "Callee-saved: a function that uses it restores it, so it survives calls."
_FIXED_ROLES = {
    "zero": "Always reads as 0; a write to it is discarded.",
    "gp": "The global pointer: a linker may address global variables from it. Never allocated.",
    "tp": "The thread pointer: the base of thread-local variables. Never allocated.",
    "rip": "The instruction pointer: in an address, where the next instruction starts.",
}
UNLISTED = ("zero", "rip")  # no row counts them among the registers that it reads


class Spelling(NamedTuple):
    register: str
    part: str = ""  # of the register, if the spelling means less or more than all of it


def _riscv_spellings(target: Target) -> dict[str, Spelling]:
    found = {"fp": Spelling(target.abi.frame_pointer)}
    for prefix, each in (("x", target.general), ("f", target.floating)):
        found |= {f"{prefix}{n}": Spelling(name) for n, name in enumerate(each.registers)}
    return found | {f"${name}": spelling for name, spelling in (_whole(target) | found).items()}


def _x86_spellings(target: Target) -> dict[str, Spelling]:
    found = _whole(target) | {"rip": Spelling("rip")}
    for name in target.general.registers:
        stem = name[1:]
        parts = [f"e{stem}", stem, f"{stem.removesuffix('x')}l"]
        parts = [name + suffix for suffix in "dwb"] if stem.isdigit() else parts
        for part, bits in zip(parts, (32, 16, 8), strict=True):
            found[part] = Spelling(name, f"The low {bits} bits of `{name}`.")
        if stem.endswith("x"):
            found[f"{stem[0]}h"] = Spelling(name, f"Bits 8 to 15 of `{name}`.")
    for name in target.floating.registers:
        for letter, bits in (("y", 256), ("z", 512)):
            found[letter + name[1:]] = Spelling(name, f"`{name}`, widened to {bits} bits.")
    return {prefix + name: each for name, each in found.items() for prefix in ("", "%", "$")}


_SPELLINGS = {"riscv": _riscv_spellings, "x86": _x86_spellings}


def _whole(target: Target) -> dict[str, Spelling]:
    return {name: Spelling(name) for name in target.general.registers + target.floating.registers}


@cache
def spellings(name: TargetName) -> dict[str, Spelling]:
    """Every way in which assembly and LLVM's machine IR write the target's registers."""
    target = TARGETS[name]
    return _whole(target) | _SPELLINGS[target.assembly.glossary](target)


def explain_register(word: str, name: TargetName) -> str | None:
    spelling = spellings(name).get(word)
    if spelling is None:
        return None
    register = spelling.register
    alias = f"Another name for `{register}`." if word.lstrip("%$") != register else ""
    return " ".join(filter(None, [spelling.part or alias, _role(register, TARGETS[name])]))


def _role(register: str, target: Target) -> str:
    abi = target.abi
    if register in _FIXED_ROLES:
        return _FIXED_ROLES[register]
    if register == abi.stack_pointer:
        return (
            "The stack pointer. The stack grows down, and at a call its address is a multiple of"
            f" {abi.stack_align}."
        )
    if register == abi.return_address:
        return "The return address: a call writes it, so a function that calls saves it first."
    if register == abi.frame_pointer:
        return f"The frame pointer, in a function that keeps one. {_CALLEE_SAVED}"
    if register in abi.callee_saved + abi.float_callee_saved:
        return _CALLEE_SAVED
    kind = "integer or pointer" if register in target.general.registers else "floating-point"
    uses = [
        *_place(register, (abi.arguments, abi.float_arguments), f"the {{}} {kind} argument"),
        *_place(register, (abi.results, abi.float_results), f"the {{}} {kind} result"),
    ]
    return f"Holds {' and '.join(uses) or 'temporary values'}. {_CALLER_SAVED}"


def _place(register: str, lists: tuple[Registers, ...], words: str) -> list[str]:
    return [words.format(_ORDINALS[each.index(register)]) for each in lists if register in each]
