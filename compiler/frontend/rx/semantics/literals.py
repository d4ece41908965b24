"""Rules for literals, tuples, arrays and structs included."""

import math
import struct
from fractions import Fraction

from compiler.frontend.rx import tree, typed, types
from compiler.frontend.rx.definitions import FieldDef, Variant
from compiler.frontend.rx.report import listed
from compiler.frontend.rx.semantics import coercion, editions
from compiler.frontend.rx.semantics.checker import Checker, Rules, firm
from compiler.frontend.rx.semantics.names import variant_of
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import (
    ERROR,
    F32,
    I32,
    NEVER,
    UNIT,
    Array,
    Const,
    Float,
    Int,
    Ref,
    Simd,
    Slice,
    Tuple,
    Type,
    Variable,
    handle_name,
    known,
    substitute,
)
from compiler.support.diagnostics import Span, did_you_mean

_F32_OVERFLOW = 2.0**128 - 2.0**103  # halfway between the largest `f32` and the next power of two


def _integer(cx: Checker, literal: tree.IntLiteral, expected: Type | None) -> Expr:
    type_ = expected
    if suffix := literal.suffix:
        type_ = types.PRIMITIVES.get(suffix)
        if not isinstance(type_, Int) or (cx.edition and type_ not in editions.INTEGERS):
            names = [each.name for each in editions.INTEGERS] if cx.edition else types.INTEGERS
            advice = f"the integer types are {listed(names)}"
            return cx.fail(literal.span, f"invalid suffix `{suffix}` for an integer", help=advice)
    elif type_ is ERROR:
        return cx.failed(literal.span)
    elif type(type_) is not Int:
        if cx.edition != 2026:
            variable = cx.literal(Variable.INTEGER)
            if literal.negated or literal.value > types.I8.high:
                cx.last_checks.append(lambda: check_range(cx, literal, known(variable)))
            return typed.Constant(literal.span, variable, literal.value)
        type_ = I32
    check_range(cx, literal, type_)
    return typed.Constant(literal.span, type_, literal.value)


def check_range(cx: Checker, literal: tree.IntLiteral, type_: Type) -> None:
    if literal.negated and not check_negation(cx, literal.span, type_):
        return
    if isinstance(type_, Int) and not type_.low <= literal.value <= type_.high:
        label = f"`{type_}` holds {type_.low} to {type_.high}"
        cx.error(literal.span, f"literal out of range for `{type_}`", label)


def check_negation(cx: Checker, span: Span, type_: Type) -> bool:
    lane = type_.lane if isinstance(type_, Simd) else type_
    if isinstance(lane, Int) and not lane.signed:
        message = f"cannot apply unary operator `-` to unsigned type `{type_}`"
        cx.error(span, message, help="to wrap around, subtract from zero")
        return False
    return True


def _float(cx: Checker, literal: tree.FloatLiteral, expected: Type | None) -> Expr:
    type_ = types.PRIMITIVES.get(literal.suffix) if literal.suffix else expected
    if not isinstance(type_, Float):
        if literal.suffix:
            return cx.fail(literal.span, f"invalid suffix `{literal.suffix}` for a float")
        type_ = cx.literal(Variable.FLOAT)
    node = typed.Constant(literal.span, type_, float(literal.digits))

    def finish() -> None:
        node.value = float_value(literal.digits, known(type_))
        if math.isinf(node.value):
            cx.error(literal.span, f"literal out of range for `{known(type_)}`")

    cx.last_checks.append(finish)
    return node


def float_value(digits: str, type_: Type) -> float:
    """Rounded once: an `f64` that lies halfway between two `f32`s is nudged towards the digits."""
    value = float(digits)
    if type_ is not F32 or not value or math.isinf(value):
        return value
    error = Fraction(digits) - Fraction(value)
    if error and not struct.unpack("<Q", struct.pack("<d", value))[0] & 1:
        value = math.nextafter(value, math.inf if error > 0 else -math.inf)
    return to_f32(value)


def to_f32(value: float) -> float:
    if abs(value) >= _F32_OVERFLOW:
        return math.copysign(math.inf, value)
    return float(struct.unpack("<f", struct.pack("<f", value))[0])


def _part(cx: Checker, syntax: tree.Expr, expected: Type | None) -> Expr:
    wanted = firm(expected and known(expected))
    return cx.expect(syntax, wanted) if wanted else cx.infer_value(syntax)


def _tuple(cx: Checker, expr: tree.TupleLiteral, expected: Type | None) -> Expr:
    count = len(expr.elements)
    hints = expected.args if isinstance(expected, Tuple) and len(expected.args) == count else ()
    values = [_part(cx, e, hints[at] if hints else None) for at, e in enumerate(expr.elements)]
    type_ = Tuple([value.type for value in values])
    return typed.Construct(expr.span, type_, 0, list(range(count)), values)


def _element_type(expected: Type | None) -> Type | None:
    return firm(known(expected.inner)) if isinstance(expected, Array | Slice) else None


def _array(cx: Checker, expr: tree.ArrayLiteral, expected: Type | None) -> Expr:
    if inner := _element_type(expected):
        elements = [cx.expect(element, inner) for element in expr.elements]
    elif expr.elements:
        inner, elements = coercion.join(cx, [cx.infer(element) for element in expr.elements])
    else:
        inner, elements = ERROR if expected is ERROR else Variable(), []
    if inner is ERROR:
        return cx.failed(expr.span)
    type_ = Array(UNIT if inner is NEVER else inner, len(elements))
    return typed.ArrayLiteral(expr.span, type_, elements)


def _repeat(cx: Checker, expr: tree.ArrayRepeat, expected: Type | None) -> Expr:
    element = _part(cx, expr.element, _element_type(expected))
    length = cx.reader().constant(expr.length)
    if length is ERROR or element.type is ERROR:
        return cx.failed(expr.span)
    if not isinstance(length, Const) or length.value > 1:
        cx.last_checks.append(lambda: _check_repeatable(cx, element))
    return typed.ArrayRepeat(expr.span, Array(element.type, length), element)


def _check_repeatable(cx: Checker, element: Expr) -> None:
    """Rx repeats any value's bytes, unless the copies would then share something."""
    type_ = element.type
    if cx.solver.holds(cx.bound("Copy", type_)):
        return
    cx.report.not_in(2026, element.span, f"repeating `{type_}`, which is not `Copy`")
    if cx.crate.is_library or _holds_nothing(cx, element):
        return
    if _owns_heap(cx, type_):
        message = f"cannot repeat `{type_}`: the copies would share its heap storage"
        advice = "list the elements, or `push` to a `Vec`" if cx.edition else "use `vec![…; N]`"
        cx.error(element.span, message, help=advice)


def _holds_nothing(cx: Checker, element: Expr) -> bool:
    """`[None; N]`, also by way of a constant."""
    if isinstance(element, typed.NamedConstant) and not element.type_args:
        return cx.crate.constants.value(element.definition, ()) is not None
    return isinstance(element, typed.Construct) and not element.values


def _owns_heap(cx: Checker, type_: Type) -> bool:
    seen, work = {type_}, [type_]
    while work:
        part = work.pop()
        if handle_name(part) or isinstance(part, types.Param | types.Projection | types.Opaque):
            return True
        inner = part.args[:1] if isinstance(part, Array) else ()
        if isinstance(part, Tuple):
            inner = part.args
        elif isinstance(part, types.Adt) and part.depth <= cx.crate.limits.nesting:
            fields = [field for variant in part.head.variants for field in variant.fields]
            inner = tuple(substitute(field.type, part.args) for field in fields)
        work += [member for member in inner if member not in seen]
        seen.update(inner)
    return False


def _struct(cx: Checker, expr: tree.StructLiteral, expected: Type | None) -> Expr:
    found = variant_of(cx, expr.path)
    if found is None:
        return cx.failed(expr.span, [init.value for init in expr.fields])
    variant, type_ = found
    if expected and expected.head is type_.head:
        cx.unify(type_, expected)
    missing, has_stranger = dict(variant.positions), False
    indices, values = [], []
    for init in expr.fields:
        name, field = init.field.text, field_of(cx, variant, init.field, expr.path)
        has_stranger = has_stranger or field is None
        if field and missing.pop(name, None) is None:
            cx.error(init.field.span, f"field `{name}` is given more than once")
        wanted = cx.instantiated(field.type, type_.args, init.span) if field else ERROR
        indices.append(variant.positions.get(name, 0))
        values.append(cx.expect(init.value, wanted))
    base = cx.expect(expr.base, type_) if expr.base else None
    if base and variant.adt.is_enum:
        cx.error(base.span, "`..` fills in the fields of a struct, not of a variant")
    if missing and not has_stranger and not base:
        noun = "field" if len(missing) == 1 else "fields"
        cx.error(expr.path.span, f"missing {noun} {listed(missing)} in initialiser of `{variant}`")
    return typed.Construct(expr.span, type_, variant.index, indices, values, base)


def field_of(cx: Checker, variant: Variant, name: tree.Name, path: tree.Path) -> FieldDef | None:
    """The field that a struct's literal or pattern names."""
    if name.text not in variant.positions:
        what = "variant" if variant.adt.is_enum else "struct"
        message = f"{what} `{variant}` has no field named `{name.text}`"
        cx.error(name.span, message, help=did_you_mean(name.text, variant.positions))
        return None
    field = variant.fields[variant.positions[name.text]]
    is_generated = path.segments[0].name == tree.STD
    if not (field.public or is_generated or cx.scope.is_within(variant.adt.outer.module)):
        cx.error(name.span, f"field `{name.text}` of struct `{variant}` is private", "private")
    return field


RULES: Rules = {
    tree.IntLiteral: _integer,
    tree.FloatLiteral: _float,
    tree.BoolLiteral: lambda cx, e, _: typed.Constant(e.span, types.BOOL, int(e.value)),
    tree.CharLiteral: lambda cx, e, _: typed.Constant(e.span, types.CHAR, ord(e.value)),
    tree.StrLiteral: lambda cx, e, _: typed.Constant(e.span, Ref(types.STR), e.value),
    tree.ByteStrLiteral: lambda cx, e, _: typed.Constant(
        e.span, Ref(Array(types.U8, len(e.value))), e.value
    ),
    tree.TupleLiteral: _tuple,
    tree.ArrayLiteral: _array,
    tree.ArrayRepeat: _repeat,
    tree.StructLiteral: _struct,
}
