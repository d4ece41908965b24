"""What each integer operation means, in plain Python that shares nothing with the compiler."""

import operator
from functools import reduce


def signed(x, w):
    return x - (1 << w) if x >> (w - 1) else x


def clamp(x, w, is_signed):
    low, high = (-(1 << (w - 1)), (1 << (w - 1)) - 1) if is_signed else (0, (1 << w) - 1)
    return max(low, min(high, x))


def sdiv(w, a, b):
    a, b = signed(a, w), signed(b, w)
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def bit_string(w, a):
    return format(a, f"0{w}b")


# The results are still to be wrapped to the width.
BINARY = {
    "add": lambda w, a, b: a + b,
    "sub": lambda w, a, b: a - b,
    "mul": lambda w, a, b: a * b,
    "and": lambda w, a, b: a & b,
    "or": lambda w, a, b: a | b,
    "xor": lambda w, a, b: a ^ b,
    "shl": lambda w, a, b: a << b,
    "lshr": lambda w, a, b: a >> b,
    "ashr": lambda w, a, b: signed(a, w) >> b,
    "udiv": lambda w, a, b: a // b,
    "urem": lambda w, a, b: a % b,
    "sdiv": sdiv,
    "srem": lambda w, a, b: signed(a, w) - sdiv(w, a, b) * signed(b, w),
}
INTRINSICS = {
    "umin": lambda w, a, b: min(a, b),
    "umax": lambda w, a, b: max(a, b),
    "smin": lambda w, a, b: min(signed(a, w), signed(b, w)),
    "smax": lambda w, a, b: max(signed(a, w), signed(b, w)),
    "uadd.sat": lambda w, a, b: clamp(a + b, w, False),
    "usub.sat": lambda w, a, b: clamp(a - b, w, False),
    "sadd.sat": lambda w, a, b: clamp(signed(a, w) + signed(b, w), w, True),
    "ssub.sat": lambda w, a, b: clamp(signed(a, w) - signed(b, w), w, True),
    "abs": lambda w, a: abs(signed(a, w)),
    "ctpop": lambda w, a: bit_string(w, a).count("1"),
    "ctlz": lambda w, a: w - len(bit_string(w, a).lstrip("0")),
    "cttz": lambda w, a: w - len(bit_string(w, a).rstrip("0")),
    "bitreverse": lambda w, a: int(bit_string(w, a)[::-1], 2),
    "bswap": lambda w, a: int.from_bytes(a.to_bytes(w // 8, "big"), "little"),
    "fshl": lambda w, a, b, c: int((bit_string(w, a) + bit_string(w, b))[c % w :][:w], 2),
    "fshr": lambda w, a, b, c: int((bit_string(w, a) + bit_string(w, b))[w - c % w :][:w], 2),
}
PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
REDUCTIONS = ("add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")


def compare(predicate, w, a, b):
    if predicate[0] == "s":
        a, b = signed(a, w), signed(b, w)
    return int(getattr(operator, predicate[-2:])(a, b))


def reduced(name, w, lanes):
    combine = BINARY.get(name) or INTRINSICS[name]
    return reduce(lambda x, y: combine(w, x, y) % (1 << w), lanes)


def overflows(name, w, a, b):
    """For `sadd`, `umul`, …"""
    is_signed = name[0] == "s"
    exact = BINARY[name[1:]](w, *((signed(a, w), signed(b, w)) if is_signed else (a, b)))
    return int(exact != clamp(exact, w, is_signed))
