"""Keeps the library calls that LLVM emits apart from a program's own functions of the same names.

LLVM copies a large struct by calling `memcpy`, and an Rx program may well have a `fn memcpy` that
does something else. Such a function goes through LLVM under another name.
"""

from compiler.ir.nodes import Module
from compiler.link.objects import ObjectCode
from compiler.llvm.bridge.syntax import substitute

COPIES = ("memcpy", "memmove", "memset")
FUSED = ("fma", "fmaf")  # with COPIES, all the calls that the code generator adds to legalised IR
_MATH = ("fma", "fmod", "floor", "ceil", "trunc", "round", "rint", "fmin", "fmax", "ldexp")
_OTHERS = ("bcmp", "memcmp", "memchr", "strlen", "wcslen", "calloc", "puts", "putchar")
LIBRARY = (*COPIES, *_OTHERS, *_MATH, *(f"{name}f" for name in _MATH))


class Libcalls:
    def __init__(self, module: Module, names: tuple[str, ...]) -> None:
        own = {function.name for function in module.definitions()}
        own |= {name for name, variable in module.globals.items() if variable.init is not None}
        self.aliases = {name: module.unused_name(f"{name}.own") for name in names if name in own}

    def hide(self, text: str) -> str:
        for name, alias in self.aliases.items():
            text = substitute(rf"@{name}(?![-\w$.])", f"@{alias}", text)
        return text

    def restore(self, code: ObjectCode) -> None:
        """Give the program its names back, and point LLVM's copies at the runtime's."""
        names = {name: f"rx.{name}" for name in COPIES}
        names |= {alias: name for name, alias in self.aliases.items() if name in COPIES}
        code.symbols = {names.get(name, name): symbol for name, symbol in code.symbols.items()}
        for relocation in code.relocations:
            relocation.symbol = names.get(relocation.symbol, relocation.symbol)
