"""The table of opcodes. The verifier, folding, value numbering and the interpreter all read it.

A new opcode is a row here, with its rule in typing_rules.py and its meaning in meanings.py. For
the rest that it needs, see "Adding a pass or an opcode" in docs/internals/architecture.md.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from enum import Flag, auto
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, cast

from compiler.ir import float_meanings as f
from compiler.ir import meanings as m
from compiler.ir import typing_rules as rules
from compiler.ir.meanings import Meaning

if TYPE_CHECKING:
    from compiler.ir.nodes import Instr

Kind = Literal["binary", "cast", "float", "terminator", "other"]


class Effects(Flag):
    """What an operation may do besides computing a value from its operands."""

    NONE = 0
    FAULTS = auto()  # it can be deleted when unused, but never moved above the test that guards it
    READS = auto()  # memory
    WRITES = auto()  # memory, or the world outside
    ALLOCATES = auto()  # each run gives a new address
    JUMPS = auto()


NONE, FAULTS, READS = Effects.NONE, Effects.FAULTS, Effects.READS
WRITES, ALLOCATES, JUMPS = Effects.WRITES, Effects.ALLOCATES, Effects.JUMPS


class _Row:
    """A row of the table. It becomes an `Op` as soon as that class exists."""

    def __init__(self, *args: Any, **fields: Any) -> None:
        self.args, self.fields = args, fields

    def __set_name__(self, owner: type[Op], attribute: str) -> None:
        op = owner(*self.args, **self.fields)
        owner.BY_NAME[op.name] = op
        setattr(owner, attribute, op)


_row = cast("Callable[..., Op]", _Row)
_binary = partial(_row, kind="binary", operands="left right", rule=rules.binary)
_cast = partial(_row, kind="cast", operands="value")
_float = partial(_row, kind="float", operands="left right", rule=rules.float_arithmetic)
_float_cast = partial(_float, operands="value")
_other = partial(_row, kind="other")
_terminator = partial(_row, kind="terminator", effects=JUMPS)


class Op:
    """An opcode. Not an Enum: passes look opcodes up and hash them often, and Enum is slow at both.

    - `operands` names an instruction's `args`; `x?` is optional, and `x*` is any number.
    - `is_binary` and `is_cast` leave out the opcodes that compute on floats, which are `is_float`.
    - `rule` says what is wrong with an instruction's types, if anything.
    - `key` names the fields of `Instr` that must be equal, as the operands must, for two
      instructions to compute the same value.
    - `meaning` computes one lane of the result, and `whole_meaning` all of it at once. An opcode
      that depends on memory, addresses or control flow has neither: each engine does its own.
    """

    __slots__ = (
        "commutes",
        "effects",
        "has_effect",
        "is_binary",
        "is_cast",
        "is_float",
        "is_pure",
        "is_terminator",
        "key",
        "may_fault",
        "meaning",
        "name",
        "operand_counts",
        "operands",
        "rule",
        "whole_meaning",
    )

    BY_NAME: ClassVar[dict[str, Op]] = {}

    ADD = _binary("add", meaning=m.add, commutes=True)
    SUB = _binary("sub", meaning=m.sub)
    MUL = _binary("mul", meaning=m.mul, commutes=True)
    UDIV = _binary("udiv", meaning=m.udiv, effects=FAULTS)
    SDIV = _binary("sdiv", meaning=m.sdiv, effects=FAULTS)
    UREM = _binary("urem", meaning=m.urem, effects=FAULTS)
    SREM = _binary("srem", meaning=m.srem, effects=FAULTS)
    AND = _binary("and", meaning=m.and_, commutes=True)
    OR = _binary("or", meaning=m.or_, commutes=True)
    XOR = _binary("xor", meaning=m.xor, commutes=True)
    SHL = _binary("shl", meaning=m.shl)
    LSHR = _binary("lshr", meaning=m.lshr)
    ASHR = _binary("ashr", meaning=m.ashr)

    ZEXT = _cast("zext", rule=rules.extension, meaning=m.resize)
    SEXT = _cast("sext", rule=rules.extension, meaning=m.sext)
    TRUNC = _cast("trunc", rule=rules.trunc, meaning=m.resize)
    BITCAST = _cast("bitcast", rule=rules.bitcast, whole_meaning=m.bitcast)
    PTRTOINT = _cast("ptrtoint", rule=rules.ptrtoint, meaning=m.resize)
    INTTOPTR = _cast("inttoptr", rule=rules.inttoptr, meaning=m.resize)

    FADD = _float("fadd", meaning=f.fadd, commutes=True)
    FSUB = _float("fsub", meaning=f.fsub)
    FMUL = _float("fmul", meaning=f.fmul, commutes=True)
    FDIV = _float("fdiv", meaning=f.fdiv)
    FREM = _float("frem", meaning=f.frem)
    FNEG = _float("fneg", operands="value", meaning=f.fneg)
    # Its meaning is that of its `predicate`, in `float_meanings.COMPARISONS`.
    FCMP = _float("fcmp", rule=rules.fcmp, key="predicate")

    FPEXT = _float_cast("fpext", rule=rules.fpext, meaning=f.convert)
    FPTRUNC = _float_cast("fptrunc", rule=rules.fptrunc, meaning=f.convert)
    FPTOSI = _float_cast("fptosi", rule=rules.float_to_int, meaning=f.fptosi)
    FPTOUI = _float_cast("fptoui", rule=rules.float_to_int, meaning=f.fptoui)
    SITOFP = _float_cast("sitofp", rule=rules.int_to_float, meaning=f.sitofp)
    UITOFP = _float_cast("uitofp", rule=rules.int_to_float, meaning=f.uitofp)

    # Its meaning is that of its `predicate`, in `meanings.COMPARISONS`.
    ICMP = _other("icmp", operands="left right", rule=rules.icmp, key="predicate")
    SELECT = _other("select", operands="condition then else", rule=rules.select, meaning=m.select)

    # `element` is the type to make room for. These three have `align`, the last two `volatile`.
    ALLOCA = _other("alloca", operands="count?", rule=rules.alloca, effects=ALLOCATES)
    LOAD = _other("load", operands="address", rule=rules.load, effects=FAULTS | READS)
    STORE = _other("store", operands="value address", rule=rules.store, effects=FAULTS | WRITES)
    # `element` is the type to step by. The indices are sign-extended (address.py).
    GEP = _other("getelementptr", operands="base indices*", rule=rules.gep, key="element")
    # `element` is the function's type; see also `attrs`. An intrinsic declares its own effects.
    CALL = _other(
        "call", operands="callee arguments*", rule=rules.call, effects=FAULTS | READS | WRITES
    )
    # `blocks` holds each distinct predecessor, in the order of the values.
    PHI = _other("phi", operands="values*", rule=rules.phi, key="type block blocks")

    # `indices` is the path to the member.
    EXTRACTVALUE = _other(
        "extractvalue",
        operands="aggregate",
        rule=rules.extractvalue,
        key="indices",
        whole_meaning=m.extractvalue,
    )
    INSERTVALUE = _other(
        "insertvalue",
        operands="aggregate value",
        rule=rules.insertvalue,
        key="indices",
        whole_meaning=m.insertvalue,
    )
    EXTRACTELEMENT = _other(
        "extractelement",
        operands="vector index",
        rule=rules.extractelement,
        whole_meaning=m.extractelement,
    )
    INSERTELEMENT = _other(
        "insertelement",
        operands="vector value index",
        rule=rules.insertelement,
        whole_meaning=m.insertelement,
    )
    # `indices` is the mask.
    SHUFFLEVECTOR = _other(
        "shufflevector",
        operands="left right",
        rule=rules.shufflevector,
        key="indices",
        whole_meaning=m.shufflevector,
    )

    # `blocks` holds the target, or the targets for true and for false.
    BR = _terminator("br", operands="condition?", rule=rules.br)
    # `blocks` holds the default target, then one for each case.
    SWITCH = _terminator("switch", operands="value cases*", rule=rules.switch)
    RET = _terminator("ret", operands="value?", rule=rules.ret)
    UNREACHABLE = _terminator("unreachable", rule=rules.no_result)

    def __init__(
        self,
        name: str,
        kind: Kind,
        *,
        operands: str = "",
        rule: Callable[[Instr], str | None] = rules.no_result,
        effects: Effects = NONE,
        key: str = "type",
        commutes: bool = False,
        meaning: Meaning | None = None,
        whole_meaning: Meaning | None = None,
    ) -> None:
        self.name = name
        self.is_binary = kind == "binary"
        self.is_cast = kind == "cast"
        self.is_float = kind == "float"
        self.is_terminator = kind == "terminator"
        self.operands = tuple(operands.split())
        required = sum(operand[-1] not in "?*" for operand in self.operands)
        most = sys.maxsize if "*" in operands else len(self.operands) + 1
        self.operand_counts = range(required, most)
        self.rule = rule
        self.key: Callable[[Instr], Any] = operator.attrgetter(*key.split())
        self.commutes = commutes
        self.meaning = meaning
        self.whole_meaning = whole_meaning
        # Passes ask these of every instruction, and testing a Flag is slow.
        self.effects = effects
        self.may_fault = FAULTS in effects
        self.has_effect = bool(effects & (WRITES | JUMPS))  # it must run even if it is unused
        self.is_pure = effects in (NONE, FAULTS)  # the same operands give the same value

    def __repr__(self) -> str:
        return self.name


FLOAT_BINARY = (Op.FADD, Op.FSUB, Op.FMUL, Op.FDIV, Op.FREM)
FLOAT_CASTS = (Op.FPEXT, Op.FPTRUNC, Op.FPTOSI, Op.FPTOUI, Op.SITOFP, Op.UITOFP)

# Each predicate of `icmp`, the one with the opposite answer, and the one for exchanged operands.
_RELATED = (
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
PREDICATES = tuple(m.COMPARISONS)
NEGATED = {predicate: negated for predicate, negated, _ in _RELATED}
SWAPPED = {predicate: swapped for predicate, _, swapped in _RELATED}
