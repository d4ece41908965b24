"""Second pass: turn written types into types, for fields, constants and signatures."""

from compiler.frontend.rx import tree, types
from compiler.frontend.rx.absent import ABSENT_TYPES
from compiler.frontend.rx.report import counted
from compiler.frontend.rx.semantics.collect import define
from compiler.frontend.rx.semantics.program import Program, Scope
from compiler.frontend.rx.types import ERROR, STR, UNIT, USIZE, Record, Type
from compiler.support.diagnostics import did_you_mean

_PLAIN: dict[str, Type] = {
    **types.INTEGERS,
    "bool": types.BOOL,
    "char": types.CHAR,
    "str": STR,
    "String": types.STRING,
}
_GENERIC = {"Box": "Box<T>", "Vec": "Vec<T>", "Simd": "Simd<L, N>", "Mask": "Mask<L, N>"}
_EDITION_WITHOUT = {"Box": 2025, "Vec": 2025, "char": 2026, "str": 2026, "String": 2026}


def resolve_items(program: Program) -> None:
    for record in program.records:
        fields_of(program, record)
    for constant in program.constants:
        constant_type(program, constant)
    for function in program.functions:
        _signature(program, function)


def fields_of(program: Program, record: Record) -> dict[str, Type]:
    item = program.records[record]

    def resolve() -> None:
        for field in item.fields or ():
            type_ = resolve_type(program, field.annotation, program.scopes[item])
            define(program, record.fields, field.name, type_, "field")

    program.once("layout", item, resolve)
    return record.fields


def constant_type(program: Program, item: tree.ConstItem) -> Type:
    def resolve() -> None:
        item.type = resolve_type(program, item.annotation, program.scopes[item])

    program.once("type", item, resolve)
    return item.type


def _signature(program: Program, function: tree.FnItem) -> None:
    scope = program.scopes[function]
    if function.receiver and scope.self_type is None:
        message = "only a function in an `impl` can take `self`"
        program.report.error(function.params[0].span, message)
    for param in function.params:
        if param.name != "_":
            name = tree.Name(param.span, param.name)
            define(program, scope.variables, name, param, "parameter")
    for param in function.params:
        assert param.annotation
        param.type = resolve_type(program, param.annotation, scope)
    function.result = resolve_type(program, function.returns, scope) if function.returns else UNIT
    scope.variables.clear()


def resolve_type(
    program: Program, syntax: tree.TypeSyntax, scope: Scope, *, sized: bool = True
) -> Type:
    if isinstance(syntax, tree.NamedType):
        type_ = _named(program, syntax, scope)
        return require_sized(program, type_, syntax) if sized else type_
    if isinstance(syntax, tree.RefType):
        inner = resolve_type(program, syntax.inner, scope, sized=False)
        return ERROR if inner is ERROR else types.Ref(inner, syntax.mutable)
    if isinstance(syntax, tree.ArrayType):
        inner = resolve_type(program, syntax.inner, scope)
        length = constant_argument(program, syntax.length, scope)
        return ERROR if inner is ERROR or length is None else types.Array(inner, length)
    return UNIT


def require_sized(program: Program, type_: Type, at: tree.Node) -> Type:
    if type_ is not STR:
        return type_
    program.report.error(at.span, "`str` can only stand behind a reference", help="use `&str`")
    return ERROR


def constant_argument(program: Program, syntax: tree.Node, scope: Scope) -> int | None:
    """An array's length, or the `N` of `Simd<L, N>`, where a name was parsed as a type."""
    if isinstance(syntax, tree.NamedType) and not syntax.arguments:
        syntax = tree.Path(syntax.span, None, syntax.name)
    if not isinstance(syntax, tree.Expr):
        program.report.error(syntax.span, "expected a constant, found a type")
        return None
    value = program.evaluate(program, syntax, USIZE, scope)
    return value if isinstance(value, int) else None


def is_generic(name: str, scope: Scope) -> bool:
    return name in _GENERIC and not scope.find_type(name)


def _named(program: Program, syntax: tree.NamedType, scope: Scope) -> Type:
    name, report = syntax.name, program.report
    found = scope.self_type if name == "Self" else scope.find_type(name)
    if not found:
        if name in _EDITION_WITHOUT:
            report.not_in(_EDITION_WITHOUT[name], syntax.span, f"the built-in type `{name}`")
        if name in _GENERIC:
            return _generic(program, syntax, scope)
        found = _PLAIN.get(name) or (types.DIALECT_INTEGERS.get(name) if program.dialect else None)
    if found and syntax.arguments:
        report.error(syntax.span, f"`{name}` takes no type arguments")
    elif not found and name == "Self":
        report.error(syntax.span, "`Self` means something only inside an `impl` or a struct")
    elif not found and name in ABSENT_TYPES:
        report.error(syntax.span, f"Rx has no `{name}`", help=ABSENT_TYPES[name])
    elif not found:
        known = [*_PLAIN, *_GENERIC, *(name for outer in scope.outwards() for name in outer.types)]
        message = f"cannot find type `{name}` in this scope"
        report.error(syntax.span, message, "not found", did_you_mean(name, known))
    return found or ERROR


def _generic(program: Program, syntax: tree.NamedType, scope: Scope) -> Type:
    name, arguments = syntax.name, syntax.arguments
    wanted = _GENERIC[name].count(",") + 1
    if len(arguments) != wanted:
        message = f"`{name}` takes {counted(wanted, 'type argument')}, not {len(arguments)}"
        advice = (
            f"write `{_GENERIC[name]}`, or in an expression `{_GENERIC[name].replace('<', '::<')}`"
        )
        program.report.error(syntax.span, message, help=advice)
        return ERROR
    if wanted == 2:
        return _vector(program, syntax, scope)
    if not isinstance(arguments[0], tree.TypeSyntax):
        program.report.error(arguments[0].span, "expected a type, found a constant")
        return ERROR
    inner = resolve_type(program, arguments[0], scope)
    if inner is ERROR:
        return ERROR
    return types.Box(inner) if name == "Box" else types.Vec(inner)


def _vector(program: Program, syntax: tree.NamedType, scope: Scope) -> Type:
    if program.report.edition:
        program.report.not_in(program.report.edition, syntax.span, f"`{syntax.name}`")
    lane = lane_type(program, syntax.arguments[0])
    length = constant_argument(program, syntax.arguments[1], scope)
    if lane is None or length is None:
        return ERROR
    vector = checked_vector(program, types.Simd(lane, length), syntax)
    return vector.mask if syntax.name == "Mask" and isinstance(vector, types.Simd) else vector


def checked_vector(program: Program, vector: types.Simd, at: tree.Node) -> Type:
    bits, limit = vector.lane.bits * vector.length, program.limits.vector_bits
    if not bits:
        program.report.error(at.span, "a vector needs at least one lane")
    elif bits > limit:
        program.report.error(at.span, f"`{vector}` has {bits} bits: the vector limit is {limit}")
    return vector if 0 < bits <= limit else ERROR


def lane_type(program: Program, syntax: tree.Node) -> types.Int | None:
    if isinstance(syntax, tree.NamedType) and syntax.name != "i1" and syntax.name in types.LANES:
        return types.LANES[syntax.name]
    program.report.error(syntax.span, "a lane's type is one of `u1` to `u32` or `i2` to `i32`")
    return None
