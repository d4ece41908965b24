"""Calls of built-in functions from code with 32-bit words, where a 64-bit value may be in halves.

`legalize` passes an i64 as two words and takes one back as a pair. A built-in wants it whole.
"""

from compiler.execute.interpreter.library import Builtin
from compiler.execute.interpreter.values import Datum
from compiler.ir.types import I32, FloatType, FunctionType, Type, function_type, struct_type

_PAIR = struct_type([I32, I32])
# For each function that takes an i64: how many parameters it has, and which those are.
_WIDE_PARAMS = {
    **dict.fromkeys(("rx.udiv", "rx.sdiv", "rx.urem", "rx.srem"), (2, {0, 1})),
    **dict.fromkeys(("rx.alloc", "rx.string.from_int"), (2, {1})),
    "rx.printf.int": (5, {0}),
    "rx.write.int": (4, {1}),
    "rx.write.wide": (5, {1, 2}),
    "rx.write.float": (5, {1}),
    "llabs": (1, {0}),
}


class Word(int):
    """A variable argument that may be half of one, or the padding before such a pair."""

    is_odd: bool  # a pair starts at an even word

    @classmethod
    def at(cls, position: int, value: int) -> "Word":
        word = cls(value)
        word.is_odd = position % 2 == 1
        return word


def words_before(types: tuple[Type, ...]) -> int:
    """How many integer registers named arguments of these types take."""
    return sum(-(-getattr(t, "bits", 32) // 32) for t in types if not isinstance(t, FloatType))


def taking_pairs(
    name: str, builtin: Builtin, call: FunctionType, named: int
) -> tuple[Builtin, FunctionType]:
    """What serves this call, and the call as the built-in sees it. `named` are not variadic."""
    count, wide = _WIDE_PARAMS.get(name, (0, set()))
    wide = wide if len(call.params) == count + len(wide) else set()
    first_word = words_before(call.params[:named])

    def adapted(*args: int) -> Datum:
        given = iter(args[:named])
        whole = [low | next(given) << 32 if at in wide else low for at, low in enumerate(given)]
        position = first_word
        for value, type_ in zip(args[named:], call.params[named:], strict=True):
            is_word = getattr(type_, "bits", 32) <= 32
            whole.append(Word.at(position, value) if is_word else value)
            position += 1 if is_word else 2 + position % 2
        result = builtin(*whole)
        return (result & I32.mask, result >> 32 & I32.mask) if call.result is _PAIR else result

    result = I32 if call.result is _PAIR else call.result
    return adapted, function_type(result, call.params[len(wide) :])
