"""Applies our input limits to text for LLVM's pipeline, which our parser does not read."""

import re

from compiler.frontend.llvm_ir.tokens import Cursor

_VECTOR = re.compile(r"< (\d{1,20}) x (?:i(\d{1,20})|(\w+))")
_MAX_ALIGN = 1 << 16
_LANE_BITS = {"half": 16, "bfloat": 16, "float": 32}  # the others have at least 64


def check_limits(cursor: Cursor) -> None:
    """Refuses a stray character, and nesting, a vector or an alignment too large."""
    depths = [0]
    shuffle_line = 0
    for at, token in enumerate(cursor.tokens):
        if token == "shufflevector":
            shuffle_line = cursor.line(at)
        elif token in ("(", "[", "{", "<"):
            depths.append(depths[-1] + _counts_as_nesting(cursor, at))
            if depths[-1] > cursor.limits.nesting:
                cursor.too_deep(at)
            if token == "<":
                _check_vector(cursor, at, in_shuffle=cursor.line(at) == shuffle_line)
        elif token in (")", "]", "}", ">") and len(depths) > 1:
            depths.pop()
        elif token == "align" and len(depths) == 1:
            _check_alignment(cursor, at + 1)


def _counts_as_nesting(cursor: Cursor, at: int) -> bool:
    """Types and constants nest; a list of arguments, a function's body and `<{`'s brace do not."""
    before = cursor.tokens[at - 1]
    if cursor.tokens[at] == "(":
        return not before.startswith(("@", "%"))
    return cursor.tokens[at] != "{" or (before != "<" and cursor.line(at + 1) == cursor.line(at))


def _check_vector(cursor: Cursor, at: int, *, in_shuffle: bool) -> None:
    if vector := _VECTOR.fullmatch(" ".join(cursor.tokens[at : at + 4])):
        count, lane_bits = int(vector[1]), int(vector[2] or _LANE_BITS.get(vector[3], 64))
        may_be_mask = in_shuffle and vector[2] == "32"  # it has an i32 for each lane, however small
        cursor.check_vector_bits(count if may_be_mask else count * lane_bits, at)


def _check_alignment(cursor: Cursor, at: int) -> None:
    """Of a global or a function: LLVM would write out all the padding."""
    written = cursor.tokens[at]
    if written.isdigit() and int(written[:20]) > _MAX_ALIGN:
        cursor.fail(f"this alignment is over the limit of {_MAX_ALIGN} bytes", at)
