"""The opcodes and what each may do.

| Opcode | `args` | Other fields |
|---|---|---|
| binary | left, right | |
| `icmp` | left, right | `predicate` |
| `select` | condition, if true, if false | |
| casts | value | |
| `alloca` | none, or a run-time count | `element`, `align` |
| `load` | address | `align`, `volatile` |
| `store` | value, address | `align`, `volatile` |
| `getelementptr` | base, indices (sign-extended) | `element` |
| `call` | callee, arguments | `element` (the function type), `attrs` |
| `phi` | one value per distinct predecessor | `blocks`: those predecessors |
| `extractvalue`, `insertvalue` | aggregate [, value] | `indices` |
| `extractelement`, `insertelement` | vector [, value], index | |
| `shufflevector` | two vectors | `indices`: the mask |
| `br` | none, or the condition | `blocks`: the target, or true and false |
| `switch` | value, case constants | `blocks`: default, then one per case |
| `ret` | none, or the value | |
"""

from typing import ClassVar, Literal

Kind = Literal["binary", "cast", "terminator", "other"]


class Op:
    """Not an Enum: passes look opcodes up and hash them all the time, and Enum does both slowly."""

    __slots__ = ("commutes", "is_binary", "is_cast", "is_terminator", "may_fault", "name")

    BY_NAME: ClassVar[dict[str, "Op"]] = {}

    ADD: ClassVar["Op"]
    SUB: ClassVar["Op"]
    MUL: ClassVar["Op"]
    UDIV: ClassVar["Op"]
    SDIV: ClassVar["Op"]
    UREM: ClassVar["Op"]
    SREM: ClassVar["Op"]
    AND: ClassVar["Op"]
    OR: ClassVar["Op"]
    XOR: ClassVar["Op"]
    SHL: ClassVar["Op"]
    LSHR: ClassVar["Op"]
    ASHR: ClassVar["Op"]
    ZEXT: ClassVar["Op"]
    SEXT: ClassVar["Op"]
    TRUNC: ClassVar["Op"]
    BITCAST: ClassVar["Op"]
    PTRTOINT: ClassVar["Op"]
    INTTOPTR: ClassVar["Op"]
    ICMP: ClassVar["Op"]
    SELECT: ClassVar["Op"]
    ALLOCA: ClassVar["Op"]
    LOAD: ClassVar["Op"]
    STORE: ClassVar["Op"]
    GEP: ClassVar["Op"]
    CALL: ClassVar["Op"]
    PHI: ClassVar["Op"]
    EXTRACTVALUE: ClassVar["Op"]
    INSERTVALUE: ClassVar["Op"]
    EXTRACTELEMENT: ClassVar["Op"]
    INSERTELEMENT: ClassVar["Op"]
    SHUFFLEVECTOR: ClassVar["Op"]
    BR: ClassVar["Op"]
    SWITCH: ClassVar["Op"]
    RET: ClassVar["Op"]
    UNREACHABLE: ClassVar["Op"]

    def __init__(self, name: str, kind: Kind) -> None:
        self.name = name
        self.is_binary = kind == "binary"
        self.is_cast = kind == "cast"
        self.is_terminator = kind == "terminator"
        self.commutes = name in ("add", "mul", "and", "or", "xor")
        # What may fault can be deleted when unused, but never moved above its guard.
        self.may_fault = name in ("udiv", "sdiv", "urem", "srem", "load", "store", "call")

    def __repr__(self) -> str:
        return self.name


def _define(kind: Kind, names: str) -> None:
    for name in names.split():
        Op.BY_NAME[name] = op = Op(name, kind)
        setattr(Op, "GEP" if name == "getelementptr" else name.upper(), op)


_define("binary", "add sub mul udiv sdiv urem srem and or xor shl lshr ashr")
_define("cast", "zext sext trunc bitcast ptrtoint inttoptr")
_define("other", "icmp select alloca load store getelementptr call phi extractvalue insertvalue")
_define("other", "extractelement insertelement shufflevector")
_define("terminator", "br switch ret unreachable")

# Each predicate, the one that gives the opposite answer, and the one for exchanged operands.
_COMPARISONS = (
    ("eq", "ne", "eq"),
    ("ne", "eq", "ne"),
    ("ult", "uge", "ugt"),
    ("ule", "ugt", "uge"),
    ("ugt", "ule", "ult"),
    ("uge", "ult", "ule"),
    ("slt", "sge", "sgt"),
    ("sle", "sgt", "sge"),
    ("sgt", "sle", "slt"),
    ("sge", "slt", "sle"),
)
PREDICATES = tuple(predicate for predicate, _, _ in _COMPARISONS)
NEGATED = {predicate: negated for predicate, negated, _ in _COMPARISONS}
SWAPPED = {predicate: swapped for predicate, _, swapped in _COMPARISONS}
