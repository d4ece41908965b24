"""Rules for literals, arrays and structs included."""

from compiler.frontend.rx import tree, types
from compiler.frontend.rx.absent import INTEGER_ADVICE
from compiler.frontend.rx.report import listed
from compiler.frontend.rx.semantics.checker import Checker, Rules
from compiler.frontend.rx.semantics.resolve import constant_argument, fields_of, resolve_type
from compiler.frontend.rx.types import (
    ERROR,
    I32,
    NEVER,
    UNIT,
    Array,
    Int,
    IntVar,
    Record,
    Type,
    Unknown,
    known,
)
from compiler.support.diagnostics import did_you_mean


def _integer(cx: Checker, literal: tree.IntLiteral, expected: Type | None) -> Type:
    type_ = known(expected) if expected else None
    if suffix := literal.suffix:
        dialect = types.DIALECT_INTEGERS if cx.program.dialect else {}
        type_ = types.INTEGERS.get(suffix) or dialect.get(suffix)
        if not type_:
            message = f"invalid suffix `{suffix}` for an integer"
            return cx.error(literal.span, message, help=INTEGER_ADVICE)
    elif type_ is ERROR:
        return ERROR
    elif not isinstance(type_, Int):
        if cx.report.edition != 2026:
            return IntVar()
        type_ = I32
    cx.check_range(literal, type_)
    return type_


def _array(cx: Checker, expr: tree.ArrayLiteral, expected: Type | None) -> Type:
    if isinstance(expected, Array):
        inner = expected.inner
        expr.elements = [cx.expect(element, inner) for element in expr.elements]
    elif expr.elements:
        for element in expr.elements:
            cx.infer(element)
        inner, expr.elements = cx.join(expr.elements)
    else:
        inner = ERROR if expected is ERROR else Unknown()
    return ERROR if inner is ERROR else Array(UNIT if inner is NEVER else inner, len(expr.elements))


def _repeat(cx: Checker, expr: tree.ArrayRepeat, expected: Type | None) -> Type:
    if isinstance(expected, Array):
        expr.element, inner = cx.expect(expr.element, expected.inner), expected.inner
    else:
        expr.element = cx.infer_value(expr.element)
        inner = UNIT if expr.element.type is NEVER else expr.element.type
    length = constant_argument(cx.program, expr.length, cx.scope)
    if length is None or inner is ERROR:
        return ERROR
    if length > 1 and not types.implements(inner, "Copy"):
        cx.report.not_in(2026, expr.element.span, f"repeating `{inner}`, which is not `Copy`")
        if types.owns_heap(inner):
            message = f"cannot repeat `{inner}`: the copies would share its heap storage"
            cx.error(expr.element.span, message, help="list the elements, or `push` to a `Vec`")
    return Array(inner, length)


def _struct(cx: Checker, expr: tree.StructLiteral, _: Type | None) -> Type:
    record = resolve_type(cx.program, expr.name, cx.scope)
    if not isinstance(record, Record):
        for init in expr.fields:
            cx.expect(init.value, ERROR)
        return record if record is ERROR else cx.error(expr.name.span, f"`{record}` is no struct")
    fields = fields_of(cx.program, record)
    missing = dict(fields)
    has_stranger = False
    for init in expr.fields:
        name = init.field.text
        if name not in fields:
            has_stranger = True
            message = f"struct `{record}` has no field named `{name}`"
            cx.error(init.field.span, message, help=did_you_mean(name, missing))
        elif missing.pop(name, None) is None:
            cx.error(init.field.span, f"field `{name}` is given more than once")
        init.value = cx.expect(init.value, fields.get(name, ERROR))
    if missing and not has_stranger:
        noun = "field" if len(missing) == 1 else "fields"
        cx.error(expr.name.span, f"missing {noun} {listed(missing)} in initialiser of `{record}`")
    return record


RULES: Rules = {
    tree.IntLiteral: _integer,
    tree.BoolLiteral: lambda *_: types.BOOL,
    tree.CharLiteral: lambda *_: types.CHAR,
    tree.StrLiteral: lambda *_: types.Ref(types.STR),
    tree.UnitLiteral: lambda *_: UNIT,
    tree.ArrayLiteral: _array,
    tree.ArrayRepeat: _repeat,
    tree.StructLiteral: _struct,
}
