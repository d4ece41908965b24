"""The directives that make bytes: integers, floats, strings and runs of one value."""

import math
import re
import struct
from collections.abc import Callable

from compiler.frontend.assembly.expressions import parse, symbols_in
from compiler.frontend.assembly.program import Data, Fixup, Program
from compiler.frontend.assembly.statements import (
    STRING,
    AssemblyError,
    Statement,
    quoted,
    split_operands,
    unescape,
)

INTEGER_DIRECTIVES = {
    ".byte": 1,
    **dict.fromkeys((".half", ".short", ".hword", ".2byte"), 2),
    **dict.fromkeys((".word", ".long", ".int", ".4byte"), 4),
    **dict.fromkeys((".dword", ".quad", ".8byte"), 8),
    ".octa": 16,
}
FLOAT_DIRECTIVES = {".float": "<f", ".single": "<f", ".double": "<d"}
_TERMINATORS = {".ascii": b"", ".asciz": b"\0", ".string": b"\0"}


def known_number(text: str, program: Program) -> int:
    """For a size or a condition, which cannot wait until the rest of the text has been read."""
    expression = parse(text)
    value = program.value(expression)
    if value.addresses:
        unknown = [name for name in symbols_in(expression) if not program.defines(name)]
        why = f"{quoted(unknown[0])} is not defined above" if unknown else "this is an address"
        raise AssemblyError(f"a number is needed here, but {why}")
    return value.number


def integer_bytes(value: int, size: int) -> bytes:
    if not -(1 << 8 * size) < value < 1 << 8 * size:
        raise AssemblyError(f"{value} does not fit in {size} byte{'s' * (size > 1)}")
    return (value % (1 << 8 * size)).to_bytes(size, "little")


def _integers(statement: Statement, program: Program) -> Data:
    size, contents, fixups = INTEGER_DIRECTIVES[statement.name], bytearray(), []
    for operand in split_operands(statement.operands):
        expression = parse(operand)
        number = program.number(expression)
        if number is None:
            fixups.append(Fixup(len(contents), size, expression, statement.span))
        contents += integer_bytes(number or 0, size)
    return Data(statement, bytes(contents), 1, tuple(fixups))


def _floats(statement: Statement, _: Program) -> Data:
    contents = bytearray()
    for operand in split_operands(statement.operands):
        text = re.sub(r"^0[fFdD](?=.)", "", operand)
        try:
            number = float.fromhex(text) if "x" in text.lower() else float(text)
            if math.isinf(number) and "inf" not in text.lower():
                raise OverflowError
            contents += struct.pack(FLOAT_DIRECTIVES[statement.name], number)
        except ValueError:
            raise AssemblyError(f"{quoted(operand)} is not a floating-point number") from None
        except OverflowError:
            raise AssemblyError(f"{quoted(operand)} is too large for `{statement.name}`") from None
    return Data(statement, bytes(contents))


def _strings(statement: Statement, _: Program) -> Data:
    contents = bytearray()
    for operand in split_operands(statement.operands):
        if not re.fullmatch(rf"(?:{STRING}\s*)+", operand):
            unclosed = operand.startswith('"') and not re.match(STRING, operand)
            problem = f"expected a string in double quotes, found {quoted(operand)}"
            raise AssemblyError("this string has no closing quote" if unclosed else problem)
        for string in re.findall(STRING, operand):
            contents += unescape(string[1:-1])
        contents += _TERMINATORS[statement.name]
    return Data(statement, bytes(contents))


def _run(statement: Statement, program: Program) -> Data:
    """`.zero count[, byte]`, and `.fill count[, size[, value]]`."""
    count, *rest = (
        known_number(each, program) for each in split_operands(statement.operands) or [""]
    )
    is_fill = statement.name == ".fill"
    size = rest.pop(0) if is_fill and rest else 1
    if len(rest) > 1:
        raise AssemblyError(f"`{statement.name}` has too many operands")
    if count < 0 or not 0 <= size <= 8:
        raise AssemblyError(f"`{statement.name}` cannot make {count} items of size {size}")
    value = rest[0] if rest else 0
    if is_fill:  # only 32 bits of the value count
        return Data(statement, (value % (1 << 32)).to_bytes(8, "little")[:size], size and count)
    return Data(statement, integer_bytes(value, 1), count)


def _leb128(statement: Statement, program: Program) -> Data:
    contents, is_signed = bytearray(), statement.name == ".sleb128"
    for operand in split_operands(statement.operands):
        number = known_number(operand, program)
        if number < 0 and not is_signed:
            number %= 1 << 64
        while not (-64 <= number < 64 if is_signed else number < 128):
            contents.append(number & 0x7F | 0x80)
            number >>= 7
        contents.append(number & 0x7F)
    return Data(statement, bytes(contents))


DATA_DIRECTIVES: dict[str, Callable[[Statement, Program], Data]] = {
    **dict.fromkeys(INTEGER_DIRECTIVES, _integers),
    **dict.fromkeys(FLOAT_DIRECTIVES, _floats),
    **dict.fromkeys(_TERMINATORS, _strings),
    **dict.fromkeys((".zero", ".space", ".skip", ".fill"), _run),
    **dict.fromkeys((".uleb128", ".sleb128"), _leb128),
}
