"""The operands of the Lanes view: the user's, or random ones if none were given."""

import re
from random import Random

from compiler.ir.nodes import Local
from compiler.ir.ops import Op
from compiler.ir.types import Type, VectorType
from compiler.lower.legalize.emitter import DIVISIONS, SHIFTS, bits_of
from compiler.support.diagnostics import UsageError


def operand_lanes(param: Local, text: str, rng: Random) -> list[int]:
    """Always draws random numbers, so that typing one operand leaves the others unchanged."""
    allowed = _allowed(param)
    random = [rng.randrange(allowed.start, allowed.stop) for _ in range(_lane_count(param.type))]
    return _parse(param, text, allowed) if text.strip() else random


def _lane_count(type_: Type) -> int:
    return type_.count if isinstance(type_, VectorType) else 1


def _allowed(value: Local) -> range:
    """The values of a lane for which everything that uses it is defined."""
    low, high = 0, 1 << bits_of(value.type)
    for user in value.users:
        is_last = user.args[-1] is value
        if is_last and user.op in SHIFTS:
            high = min(high, bits_of(user.type))
        elif is_last and user.op in DIVISIONS:
            low = 1
        elif is_last and user.op in (Op.EXTRACTELEMENT, Op.INSERTELEMENT):
            high = min(high, _lane_count(user.args[0].type))
        elif user.op in (Op.INSERTELEMENT, Op.SHUFFLEVECTOR):  # on its way to being a splat
            later = _allowed(user)
            low, high = max(low, later.start), min(high, later.stop)
    return range(low, max(high, low + 1))


def _parse(param: Local, text: str, allowed: range) -> list[int]:
    """Fewer numbers than lanes are repeated."""
    width, count, lanes = bits_of(param.type), _lane_count(param.type), []
    for item in re.findall(r"[^\s,;<>\[\]]+", text.replace("−", "-")):
        try:
            number = int(item, 10 if item.lstrip("+-").isdigit() else 0)
        except ValueError:
            hint = "write lanes like `3, -1, 0xf, 0b101`"
            raise UsageError(f"`{param.ref}`: `{item[:20]}` is not a number; {hint}") from None
        if not -(1 << width - 1) <= number < 1 << width:
            raise UsageError(f"`{param.ref}`: {item[:20]} does not fit in i{width}")
        if number % (1 << width) not in allowed:
            bounds = f"from {allowed.start} to {allowed.stop - 1}"
            raise UsageError(f"`{param.ref}`: this operation is defined {bounds}, not for {item}")
        lanes.append(number % (1 << width))
    if not 0 < len(lanes) <= count:
        raise UsageError(f"`{param.ref}` takes at most {count} values, and you gave {len(lanes)}")
    return (lanes * count)[:count]
