"""What C guarantees, read from clang's flags and type metadata and stated as our own facts."""

import re
from functools import cache

from compiler.frontend.llvm_ir.facts import fits
from compiler.ir.facts import IN_ARRAY, NO_WRAP, SAME_TYPE, Fact, holds
from compiler.ir.nodes import Function, Instr
from compiler.ir.ops import Op
from compiler.ir.types import ArrayType, StructType, Type
from compiler.ir.values import ConstAddress, ConstInt, Global, Value

_TYPE_NODE = re.compile(r'\n!(\d+) = !\{!"([^"]*)"((?:, !\d+, i64 \d+)*)\}')
_MEMBER = re.compile(r"!(\d+), i64 (\d+)")
_TAG_NODE = re.compile(r"\n!(\d+) = !\{!(\d+), !(\d+), i64 (\d+)\}")
_TAG = re.compile(r", !tbaa !(\d+)")
_SIGNED = re.compile(r" = (?:add|sub|mul)(?: nuw)? nsw ")
_ANY_TYPE = "omnipotent char"


class Guarantees:
    """`ir` is clang's text, with its metadata. It must have the lines that the reader saw."""

    def __init__(self, ir: str) -> None:
        code, _, metadata = ir.partition("\n\n!")
        self._lines = code.split("\n")
        self._tags = {found[0]: found[1:] for found in _TAG_NODE.findall(metadata)}
        self._types = {
            node: (name, [(member, int(at)) for member, at in _MEMBER.findall(members)])
            for node, name, members in _TYPE_NODE.findall(metadata)
        }
        self._holds = cache(self._find_holds)

    def state(self, function: Function) -> None:
        """While its spans are still lines of the IR."""
        for block in function.blocks:
            for instr in block.instrs:
                if instr.span and (fact := self._fact(instr, instr.span.line - 1)):
                    instr.fact = fact if fits(fact, instr) else None

    def _fact(self, instr: Instr, line: int) -> Fact | None:
        if instr.op is Op.GEP:
            return IN_ARRAY if _indexes_inner_field(instr) else None
        if instr.op is Op.LOAD or instr.op is Op.STORE:
            address = instr.args[-1]
            if type(address) is Instr and address.op is Op.ALLOCA:  # nothing to tell apart
                return None
            tag = _TAG.search(self._lines[line])
            return self._holds(tag[1]) if tag else None
        if (
            instr.op is Op.CALL
        ):  # clang tags the copies that assign a struct, and not `memcpy` itself
            return SAME_TYPE if "!tbaa" in self._lines[line] else None
        return NO_WRAP if instr.op.is_binary and _SIGNED.search(self._lines[line]) else None

    def _find_holds(self, tag: str) -> Fact | None:
        """A field is named by the innermost struct, since code may reach it through that alone."""
        outer, scalar, start = self._tags.get(tag, ("", "", "0"))
        name, offset = self._scalar_name(scalar), int(start)
        if not name or outer == scalar:
            return holds(name) if name else None
        while outer in self._types:
            struct, members = self._types[outer]
            outer, at = max(
                (m for m in members if m[1] <= offset), key=lambda m: m[1], default=("", 0)
            )
            if outer == scalar:
                return holds(name, f"{struct}.{offset}") if struct else holds(name)
            offset -= at
        return holds(name)

    def _scalar_name(self, node: str) -> str:
        """The most general type below `char`: all pointers count as one. Empty for `char`."""
        name = ""
        while node in self._types and self._types[node][0] != _ANY_TYPE:
            name, parents = self._types[node]
            node = parents[0][0] if parents else ""
        return name.removeprefix("any ") if node in self._types else ""


def _indexes_inner_field(gep: Instr) -> bool:
    """Programs run past an array that ends a struct, or that has room for one element at most.

    The latter may be the last field too, with padding after it that the type spells out.
    """
    if len(gep.args) != 3 or isinstance(gep.args[2], ConstInt):
        return False
    if not isinstance(gep.element, ArrayType) or gep.element.count <= 1:
        return False
    struct, start = _struct_and_offset(gep.args[0], gep)
    if not isinstance(struct, StructType) or (struct.name or "").startswith("union."):
        return False
    offset = gep.function.module.layout.offset
    return any(
        field is gep.element and offset(struct, index) == start
        for index, field in enumerate(struct.fields[:-1])
    )


def _struct_and_offset(base: Value, user: Instr) -> tuple[Type | None, int]:
    if isinstance(base, Global):
        return base.value_type, 0
    if isinstance(base, ConstAddress) and isinstance(base.symbol, Global):
        return base.symbol.value_type, base.offset
    if isinstance(base, Instr) and base.op is Op.GEP and len(base.args) == 3:
        field = base.args[2]
        if isinstance(base.element, StructType) and isinstance(field, ConstInt):
            return base.element, user.function.module.layout.offset(base.element, field.value)
    return None, 0
