"""What the functions of one module share: IR types, constant data and declarations."""

from collections.abc import Callable, Hashable
from itertools import cycle

from compiler.frontend.rx import tree, types
from compiler.frontend.rx.semantics.evaluate import (
    Borrowed,
    Constant,
    Evaluator,
    NotConstantError,
    Parts,
    Repeated,
    weight,
)
from compiler.frontend.rx.semantics.program import Program
from compiler.ir import types as ir
from compiler.ir import values
from compiler.ir.nodes import Function, Module
from compiler.ir.values import Global
from compiler.support.diagnostics import Diagnostic, SourceError, Span

# An `i32` index has to reach every byte of a value.
MAX_BYTES = (1 << 31) - 1
# Constant data is spelled out value by value, unless it is all zeros.
MAX_CONSTANT_VALUES = 1 << 20


def is_aggregate(type_: types.Type) -> bool:
    return type(type_) is types.Record or type(type_) is types.Array


def is_void(type_: types.Type) -> bool:
    return type_ is types.UNIT or type_ is types.NEVER


def is_scalar(type_: types.Type) -> bool:
    """Whether it lives in one SSA value, as numbers, pointers and vectors do."""
    return not is_aggregate(type_) and not is_void(type_)


class Unit:
    def __init__(self, program: Program, module: Module, checked: bool) -> None:
        self.program = program
        self.module = module
        self.checked = checked
        self.functions: dict[tree.FnItem, Function] = {}
        self.statics: dict[tree.ConstItem, Global] = {}
        self.helpers: dict[Hashable, Function] = {}
        self.pending: list[Callable[[], None]] = []  # each writes the body of a helper
        self._evaluator = Evaluator(program.values.get)
        self._data: dict[values.Constant, Global] = {}
        self._spelled: dict[Constant, values.Constant] = {}
        self._fields: dict[types.Record, dict[str, int]] = {}
        empty = ir.struct_type([])
        self._types: dict[types.Type, ir.Type] = {
            types.BOOL: ir.I1,
            types.CHAR: ir.I32,
            types.UNIT: empty,
            types.NEVER: empty,
        }

    def ir_type(self, type_: types.Type) -> ir.Type:
        found = self._types.get(type_)
        if found is None:
            found = self._types[type_] = self._translate(type_)
        return found

    def int_type(self, type_: types.Type) -> ir.IntType:
        found = self.ir_type(type_)
        assert isinstance(found, ir.IntType), type_
        return found

    def _translate(self, type_: types.Type) -> ir.Type:
        match type_:
            case types.Int():
                return ir.int_type(type_.bits)
            case types.Enum():
                return ir.I32
            case types.Array():
                return ir.array_type(self.ir_type(type_.inner), type_.length)
            case types.Simd():
                return ir.vector_type(ir.int_type(type_.lane.bits), type_.length)
            case types.Mask():
                return ir.vector_type(ir.I1, type_.length)
            case types.Record():
                fields = [self.ir_type(field) for field in type_.fields.values()]
                structs = self.module.structs
                # The prefix tells alias analysis that an index stays inside its array field.
                name = f"rx.{type_.name}"
                name = f"{name}.{len(structs)}" if name in structs else name
                structs[name] = ir.StructType(name, fields)
                return structs[name]
        return ir.PTR

    def field_index(self, record: types.Record, name: str) -> int:
        if record not in self._fields:
            self._fields[record] = {field: index for index, field in enumerate(record.fields)}
        return self._fields[record][name]

    def size(self, type_: types.Type, span: Span | None) -> int:
        size = self.module.layout.size(self.ir_type(type_))
        if size > MAX_BYTES:
            assert span
            message = (
                f"`{type_}` is too large: it takes {size:,} bytes, and a value's limit is 2 GiB"
            )
            raise SourceError(Diagnostic(message, span))
        return size

    def runtime(self, name: str, result: ir.Type, params: list[ir.Type]) -> Function:
        attrs = ("noreturn", "cold") if name.startswith("rx.fault.") else ()
        return self.module.declare(name, ir.function_type(result, params), attrs)

    def constant_value(self, expr: tree.Expr) -> Constant | None:
        """The value of an expression, if it is known now and small enough to spell out."""
        try:
            value = self._evaluator.value(expr)
        except NotConstantError:
            return None
        return value if weight(value) <= MAX_CONSTANT_VALUES else None

    def constant(self, value: Constant, type_: types.Type) -> values.Constant:
        if isinstance(value, int):
            return values.const(self.int_type(type_), value)
        if isinstance(value, str):
            return self.text(value)
        if value not in self._spelled:
            self._spelled[value] = self._spell(value, type_)
        return self._spelled[value]

    def _spell(self, value: Parts | Repeated | Borrowed, type_: types.Type) -> values.Constant:
        if isinstance(value, Borrowed):
            assert isinstance(type_, types.Ref)
            self.size(type_.inner, value.span)
            return self.data(self.constant(value.referent, type_.inner), "borrowed")
        if not value.weight:
            return values.zero(self.ir_type(type_))
        if isinstance(value, Repeated):
            assert isinstance(type_, types.Array)
            parts = [self.constant(value.element, type_.inner)] * type_.length
        else:  # an array's one member is the type of all its elements
            parts = list(map(self.constant, value.parts, cycle(types.members(type_))))
        return values.const_aggregate(self.ir_type(type_), parts)

    def initializer(self, item: tree.ConstItem) -> values.Constant:
        value = self.program.values[item]
        self.size(item.type, item.name.span)
        if weight(value) > MAX_CONSTANT_VALUES:
            message = f"this constant is too large: the limit is {MAX_CONSTANT_VALUES:,} values"
            raise SourceError(Diagnostic(message, item.name.span, help="fill a variable instead"))
        return self.constant(value, item.type)

    def data(self, init: values.Constant, hint: str) -> Global:
        """A read-only global that holds `init`."""
        if init not in self._data:
            name = self.module.unused_name(f"const.{hint}")
            self._data[init] = self.module.add_global(Global(name, init.type, init, constant=True))
        return self._data[init]

    def text(self, text: str) -> Global:
        """A `str` is its length, then its bytes."""
        encoded = text.encode(errors="replace")
        parts = [values.const(ir.I32, len(encoded))]
        fields = [*parts, values.const_bytes(encoded)] if encoded else parts
        return self.data(
            values.const_aggregate(ir.struct_type(f.type for f in fields), fields), "str"
        )
