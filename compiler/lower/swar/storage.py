"""`swar-legalize`, for memory: variables that hold vectors get types of the very same layout.

Before:
    @v = global <4 x i4> <i4 1, i4 2, i4 3, i4 4>

After:
    @v = global i16 17185, align 2                   <- 0x4321: lane 0 is lowest
"""

from compiler.driver.context import Context
from compiler.ir.address import gep_terms
from compiler.ir.nodes import Function, Instr, Module, ParamAttrs
from compiler.ir.ops import Op
from compiler.ir.types import (
    I8,
    I64,
    ArrayType,
    StructType,
    Type,
    VectorType,
    array_type,
    int_type,
    member_count,
    struct_type,
)
from compiler.ir.values import Constant, Value, const, const_aggregate, const_member, zero
from compiler.lower.legalize.emitter import known
from compiler.lower.legalize.memory import Place
from compiler.lower.legalize.rewriter import Rewriter
from compiler.lower.swar.target import VectorTarget


class Storage:
    def __init__(self, module: Module, target: VectorTarget) -> None:
        self.module = module
        self.layout = module.layout
        self.changes = target.lacks_within

    def retype(self, ctx: Context) -> None:
        module = self.module
        for variable in module.globals.values():
            if self.changes(variable.value_type):
                # Keep the vector's alignment, which accesses rely on: the new type's may be
                # smaller.
                variable.align = variable.align or self.layout.align(variable.value_type)
                variable.value_type = self.type(variable.value_type)
                variable.init = variable.init and self._constant(variable.init)
        for function in module.functions.values():
            for param in function.params:
                if param.attrs != (attrs := self.attrs(param.attrs)):
                    param.attrs = attrs
                    function.touch()
            one_of_each = {(instr.element, instr.attrs): instr for instr in function.instrs()}
            if any(map(self.mentions_vector, one_of_each.values())):
                _StorageRewriter(function, ctx, self).run()
        module.structs = {name: s for name, s in module.structs.items() if not self.changes(s)}

    def mentions_vector(self, instr: Instr) -> bool:
        """Whether a type that changes is what it allocates, steps over, or passes by pointer."""
        return self.changes(instr.element) or any(a != self.attrs(a) for a in instr.attrs)

    def type(self, type_: Type) -> Type:
        if not self.changes(type_):
            return type_
        if isinstance(type_, StructType):  # packed, with its padding spelled out
            padded = zip(map(self.type, type_.fields), self._padding(type_), strict=True)
            return struct_type([t for field, pad in padded for t in (field, *pad)], packed=True)
        if isinstance(type_, ArrayType):
            return array_type(self.type(type_.element), type_.count)
        size = self.layout.size(type_)
        return int_type(8 * size) if size <= 8 else array_type(I64, size // 8)

    def attrs(self, attrs: ParamAttrs) -> ParamAttrs:
        pointee = attrs.byval or attrs.sret
        if not pointee or not self.changes(pointee):
            return attrs
        new, align = self.type(pointee), attrs.align or self.layout.align(pointee)
        return attrs._replace(byval=attrs.byval and new, sret=attrs.sret and new, align=align)

    def _padding(self, struct: StructType) -> list[list[Type]]:
        """After each field, an array of bytes or nothing."""
        starts = [self.layout.offset(struct, index) for index in range(len(struct.fields))]
        spans = zip(starts, struct.fields, [*starts[1:], self.layout.size(struct)], strict=True)
        gaps = [end - start - self.layout.size(field) for start, field, end in spans]
        return [[array_type(I8, gap)] if gap else [] for gap in gaps]

    def _constant(self, constant: Constant) -> Constant:
        old, new = constant.type, self.type(constant.type)
        if old is new:
            return constant
        if constant is zero(old):
            return zero(new)
        members = [self._constant(const_member(constant, i)) for i in range(member_count(old))]
        if isinstance(old, StructType):
            padded = zip(members, self._padding(old), strict=True)
            members = [c for member, pad in padded for c in (member, *map(zero, pad))]
        elif isinstance(old, VectorType):
            bits = sum((known(lane) or 0) << i * old.element.bits for i, lane in enumerate(members))
            if not isinstance(new, ArrayType):
                return const(int_type(8 * self.layout.size(old)), bits)
            members = [const(I64, bits >> I64.bits * index) for index in range(new.count)]
        return const_aggregate(new, members)


class _StorageRewriter(Rewriter):
    def __init__(self, function: Function, ctx: Context, storage: Storage) -> None:
        super().__init__(function, ctx)
        self.storage = storage

    def rewrite(self, instr: Instr) -> bool:
        if not self.storage.mentions_vector(instr):
            return False
        if instr.op is Op.GEP:
            self.replace(instr, self._address_in_bytes(instr))
            return True
        if instr.op is Op.ALLOCA:
            instr.align = instr.align or self.layout.align(instr.element)
            instr.element = self.storage.type(instr.element)
            self.ctx.remark(instr, f"the same bytes, as {instr.element}")
        instr.attrs = tuple(map(self.storage.attrs, instr.attrs))
        instr.touch()
        return False

    def _address_in_bytes(self, gep: Instr) -> Value:
        offset, terms = gep_terms(self.layout, gep.element, gep.args[1:])
        address = gep.args[0]
        for index, stride in terms:
            address = self.builder.gep(array_type(I8, stride), address, [index])
        return Place(address, 1, offset).address(self.emit)
