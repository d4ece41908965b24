"""A word that writes Python source, so that the interpreter can inline an opcode's meaning.

Running the meaning of an 8-bit `add` on the words `{0}` and `{1}` gives `(({0} + {1}) & 0xff)`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

from compiler.ir.meanings import Meaning, widths


def _text(word: SourceWord | int) -> str:
    return word.text if isinstance(word, SourceWord) else hex(word)


def _operator(pattern: str) -> Callable[..., SourceWord]:
    return lambda *words: SourceWord(f"({pattern.format(*map(_text, words))})")


class SourceWord:
    def __init__(self, text: str) -> None:
        self.text = text

    __add__ = _operator("{} + {}")
    __sub__ = _operator("{} - {}")
    __mul__ = _operator("{} * {}")
    __floordiv__ = _operator("{} // {}")
    __mod__ = _operator("{} % {}")
    __and__ = _operator("{} & {}")
    __or__ = _operator("{} | {}")
    __xor__ = _operator("{} ^ {}")
    __lshift__ = _operator("{} << {}")
    __rshift__ = _operator("{} >> {}")
    __neg__ = _operator("-{}")
    __abs__ = _operator("abs({})")
    __eq__ = _operator("{} == {}")  # type: ignore[assignment]
    __ne__ = _operator("{} != {}")  # type: ignore[assignment]
    __lt__ = _operator("{} < {}")
    __le__ = _operator("{} <= {}")
    __gt__ = _operator("{} > {}")
    __ge__ = _operator("{} >= {}")
    choose = _operator("{1} if {0} else {2}")

    def __bool__(self) -> bool:
        raise TypeError("a meaning must use `choose`, not `if`: this word's value is not known yet")


@lru_cache(maxsize=1024)
def template(meaning: Meaning, operand_count: int, bits: int, result_bits: int) -> str:
    """The meaning as a Python expression, with `{0}`, `{1}`, … for its operands."""
    operands = [SourceWord(f"{{{index}}}") for index in range(operand_count)]
    return _text(meaning(widths(bits, result_bits), *operands))
