"""Static data: constants, statics, string literals and vtables."""

from __future__ import annotations

from fractions import Fraction
from itertools import cycle

from compiler.frontend.rx import typed, types
from compiler.frontend.rx import values as rx
from compiler.frontend.rx.definitions import ConstDef
from compiler.frontend.rx.lowering import indirect
from compiler.frontend.rx.lowering.layouts import SLICE, is_enum, is_wide
from compiler.frontend.rx.lowering.unit import Unit
from compiler.frontend.rx.types import Type
from compiler.ir import ieee, values
from compiler.ir import types as ir
from compiler.ir.values import NULL, Constant, Global, const, const_aggregate, zero
from compiler.support.diagnostics import Diagnostic, SourceError, Span

# Constant data is spelled out value by value, unless it is all zeros.
MAX_CONSTANT_VALUES = 1 << 20


def number(type_: ir.Type, value: int | float) -> Constant:
    if isinstance(type_, ir.IntType):
        return const(type_, int(value))
    assert isinstance(type_, ir.FloatType), type_
    if isinstance(value, int):
        return values.const_bits(type_, ieee.nearest(type_.bits, Fraction(value)))
    return values.const_float(type_, value)


class Data:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._globals: dict[Constant, Global] = {}
        self._spelled: dict[tuple[rx.Value, Type], Constant] = {}
        self._statics: dict[ConstDef, Global] = {}
        self._vtables: dict[tuple[Type, Type], Global] = {}

    def value_of(self, expr: typed.Expr) -> rx.Value | None:
        """The value of an expression, if it is known now and small enough to spell out."""
        value = self._unit.program.promoted(expr)
        return value if value is not None and rx.weight(value) <= MAX_CONSTANT_VALUES else None

    def is_zero(self, value: rx.Value, type_: Type) -> bool:
        return not rx.weight(value) and self._unit.layouts.zeros_are_first_variants(type_)

    def constant(self, value: rx.Value, type_: Type) -> Constant:
        if isinstance(value, int | float):
            return number(self._unit.ir_type(type_), value)
        if isinstance(value, str):
            encoded = value.encode(errors="replace")
            start = self.global_of(values.const_bytes(encoded), "str") if encoded else NULL
            return const_aggregate(SLICE, [start, const(ir.I32, len(encoded))])
        if (value, type_) not in self._spelled:
            self._spelled[value, type_] = self._spell(value, type_)
        return self._spelled[value, type_]

    def _spell(self, value: rx.Value, type_: Type) -> Constant:
        unit = self._unit
        if isinstance(value, rx.Borrowed):
            return self._reference(value, type_)
        if isinstance(value, rx.FunctionAddress):
            return indirect.function_pointer(unit, value.type, None)
        if self.is_zero(value, type_):
            return zero(unit.ir_type(type_))
        if isinstance(value, rx.Repeated):
            assert isinstance(type_, types.Array)
            repeated = [self.constant(value.element, type_.inner)] * type_.length
            return const_aggregate(unit.ir_type(type_), repeated)
        assert isinstance(value, rx.Parts)
        is_array = isinstance(type_, types.Array)
        members = type_.args[:1] if is_array else unit.program.fields(type_, value.variant)
        parts = list(map(self.constant, value.parts, cycle(members)))
        if is_enum(type_):
            return self._variant(type_, value.variant, parts)
        return const_aggregate(unit.ir_type(type_), parts)

    def _reference(self, value: rx.Borrowed, type_: Type) -> Constant:
        unit = self._unit
        unit.size(value.type, value.span)
        address = self.global_of(self.constant(value.referent, value.type), "borrowed")
        if not is_wide(type_):
            return address
        if isinstance(value.type, types.Array) and isinstance(type_.args[0], types.Slice):
            return const_aggregate(SLICE, [address, const(ir.I32, value.type.length)])
        vtable = self.vtable(type_.args[0], value.type, None)
        return const_aggregate(unit.ir_type(type_), [address, vtable])

    def _variant(self, enum: Type, variant: int, fields: list[Constant]) -> Constant:
        layouts = self._unit.layouts
        shape = layouts[enum]
        if shape.null_variant is not None:
            return fields[0] if fields else NULL
        if not shape.slots:
            return layouts.tag(enum, variant)
        assert isinstance(shape.ir_type, ir.StructType)
        given = {
            0: layouts.tag(enum, variant),
            **dict(zip(shape.slots[variant], fields, strict=True)),
        }
        slots = (given.get(at) or zero(slot) for at, slot in enumerate(shape.ir_type.fields))
        return const_aggregate(shape.ir_type, slots)

    def initializer(self, value: rx.Value, type_: Type, span: Span | None) -> Constant:
        self._unit.size(type_, span)
        if rx.weight(value) > MAX_CONSTANT_VALUES:
            assert span
            message = f"this constant is too large: the limit is {MAX_CONSTANT_VALUES:,} values"
            raise SourceError(Diagnostic(message, span, help="fill a variable instead"))
        return self.constant(value, type_)

    def static(self, static: ConstDef) -> Global:
        if static not in self._statics:
            unit = self._unit
            span, type_ = static.span, unit.program.concrete(static.type, ())
            value = unit.program.constant_value(static)
            if value is None:
                message = f"the value of `{static.name}` is not known until the program runs"
                advice = "use a `const`, or a variable in `main`"
                raise SourceError(Diagnostic(message, span, help=advice))
            symbol = next((text for key, text in static.item.attributes if key == "export"), "")
            init = self.initializer(value, type_, span)
            name = symbol or unit.unused_name(static.name)
            variable = Global(name, init.type, init, internal=not symbol)
            self._statics[static] = unit.module.add_global(variable)
        return self._statics[static]

    def global_of(self, init: Constant, hint: str) -> Global:
        """A read-only global that holds `init`."""
        if init not in self._globals:
            self._globals[init] = self._read_only(f"const.{hint}", init)
        return self._globals[init]

    def vtable(self, object_: Type, type_: Type, user: indirect.User) -> Global:
        """The address of each of the trait's methods, as `type_` has them."""
        if (object_, type_) not in self._vtables:
            assert isinstance(object_, types.Dyn)
            methods = indirect.methods(self._unit, object_, type_, user)
            init = const_aggregate(ir.array_type(ir.PTR, len(methods)), methods)
            name = f"vtable.{type_}.{object_.head.name}"
            self._vtables[object_, type_] = self._read_only(name, init)
        return self._vtables[object_, type_]

    def _read_only(self, wanted: str, init: Constant) -> Global:
        name = self._unit.unused_name(wanted)
        return self._unit.module.add_global(Global(name, init.type, init, constant=True))
