"""The signatures of the built-in functions and methods."""

from compiler.frontend.rx import types
from compiler.frontend.rx.syntax.outline import IO_ALIASES
from compiler.frontend.rx.tree import Builtin, Receiver
from compiler.frontend.rx.types import BOOL, I32, STR, STRING, U8, U32, U64, UNIT, USIZE, Ref, Type

# How a member takes `self`, its other parameters, and its result.
_Member = tuple[Receiver, tuple[Type, ...], Type]

_TEXT = Ref(STR)


def _by_name(*functions: Builtin) -> dict[str, Builtin]:
    return {function.name: function for function in functions}


FUNCTIONS = _by_name(
    Builtin("print", (_TEXT,), UNIT),
    Builtin("println", (_TEXT,), UNIT),
    Builtin("printInt", (I32,), UNIT),
    Builtin("printlnInt", (I32,), UNIT),
    Builtin("getInt", (), I32),
    Builtin("getString", (), STRING),
    Builtin("exit", (I32,), UNIT),
)
FUNCTIONS |= {alias: FUNCTIONS[name] for alias, name in IO_ALIASES.items()}
INTEGER_IO = frozenset({*IO_ALIASES, *IO_ALIASES.values()})

DIALECT_FUNCTIONS = _by_name(
    *(Builtin(f"load{word.bits}", (U64,), word) for word in (U8, U32, U64)),
    *(Builtin(f"store{word.bits}", (U64, word), UNIT) for word in (U8, U32, U64)),
    Builtin("symbol_address", (_TEXT,), U64),
    Builtin("syscall", (U64,) * 7, U64),
)

# These take a constant, as in `rotate_elements_left::<1>()`.
LANE_MOVES = tuple(
    f"{how}_elements_{to}" for how in ("rotate", "shift") for to in ("left", "right")
)


def member(owner: Type, name: str) -> Builtin | None:
    found = _members(owner).get(name)
    if found is None:
        return None
    receiver, params, result = found
    if receiver:
        own = owner if receiver == "self" else Ref(owner, receiver == "&mut self")
        params = (own, *params)
    return Builtin(name, params, result, owner, receiver)


def names_of(owner: Type) -> list[str]:
    return list(_members(owner))


def _members(owner: Type) -> dict[str, _Member]:
    found = _own_members(owner)
    if owner is STR or owner is STRING or isinstance(owner, types.Array | types.Vec | types.Lanes):
        found["len"] = ("&self", (), USIZE)
    if types.implements(owner, "Clone"):
        found["clone"] = ("&self", (), owner)
    return found


def _own_members(owner: Type) -> dict[str, _Member]:
    match owner:
        case types.Int() | types.IntVar():
            return {"to_string": ("&self", (), STRING)}
        case types.Box():
            return {"new": ("", (owner.inner,), owner)}
        case types.Vec():
            return {
                "new": ("", (), owner),
                "is_empty": ("&self", (), BOOL),
                "push": ("&mut self", (owner.inner,), UNIT),
                "remove": ("&mut self", (USIZE,), owner.inner),
            }
        case types.Simd():
            return _lane_members(owner) | _simd_members(owner)
        case types.Mask():
            return _lane_members(owner) | _mask_members(owner)
        case _ if owner is STRING:
            return {
                "from": ("", (_TEXT,), STRING),
                "as_str": ("&self", (), _TEXT),
                "as_mut_str": ("&mut self", (), Ref(STR, True)),
                "append": ("&mut self", (_TEXT,), UNIT),
            }
    return {}


def _lane_members(vector: types.Simd | types.Mask) -> dict[str, _Member]:
    array = types.Array(vector.scalar, vector.length)
    return {
        "splat": ("", (vector.scalar,), vector),
        "from_array": ("", (array,), vector),
        "to_array": ("self", (), array),
        "reverse": ("self", (), vector),
        "cast": ("self", (), vector),  # the call's type argument changes the lanes
        **{
            name: ("self", (vector.scalar,) if name.startswith("shift") else (), vector)
            for name in LANE_MOVES
        },
    }


def _simd_members(vector: types.Simd) -> dict[str, _Member]:
    found: dict[str, _Member] = {
        "simd_clamp": ("self", (vector, vector), vector),
        "count_ones": ("self", (), vector),
    }
    if vector.lane.signed:
        found["abs"] = ("self", (), vector)
    for name in ("simd_min", "simd_max", "saturating_add", "saturating_sub"):
        found[name] = ("self", (vector,), vector)
    for relation in ("eq", "ne", "lt", "le", "gt", "ge"):
        found[f"simd_{relation}"] = ("self", (vector,), vector.mask)
    for operation in ("sum", "product", "min", "max", "and", "or", "xor"):
        found[f"reduce_{operation}"] = ("self", (), vector.scalar)
    return found


def _mask_members(mask: types.Mask) -> dict[str, _Member]:
    # `select` works on any lanes of the mask's number; the call's arguments say which.
    vector = types.Simd(types.LANES[f"u{mask.lane.bits}"], mask.length)
    found: dict[str, _Member] = {
        "select": ("self", (vector, vector), vector),
        "any": ("self", (), BOOL),
        "all": ("self", (), BOOL),
        "count_ones": ("self", (), U32),
        "test": ("self", (USIZE,), BOOL),
        "set": ("&mut self", (USIZE, BOOL), UNIT),
    }
    if mask.length <= U32.bits:
        found["to_bitmask"] = ("self", (), U32)
        found["from_bitmask"] = ("", (U32,), mask)
    return found
