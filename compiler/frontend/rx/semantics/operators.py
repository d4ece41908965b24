"""Rules for operators, assignment and casts."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.semantics.checker import Checker, Rules, shown
from compiler.frontend.rx.semantics.inference import is_integer, unify
from compiler.frontend.rx.semantics.places import require_mutable
from compiler.frontend.rx.semantics.resolve import require_sized, resolve_type
from compiler.frontend.rx.tree import Expr
from compiler.frontend.rx.types import (
    BOOL,
    CHAR,
    ERROR,
    I32,
    NEVER,
    STR,
    STRING,
    U64,
    UNIT,
    Enum,
    Int,
    IntVar,
    Mask,
    Record,
    Ref,
    Simd,
    Type,
    core,
    implements,
    known,
)

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_BITWISE = ("&", "|", "^", "!")
_SHIFTS = ("<<", ">>")


def _operand(cx: Checker, expr: Expr, sibling: Type = ERROR) -> Expr:
    """An arithmetic operand, which may be behind one `&`."""
    # `v + Simd::splat(1)` takes its lanes from `v`.
    lends_type = isinstance(sibling, Simd | Mask) and isinstance(expr, tree.Call)
    type_ = cx.infer(expr, sibling if lends_type else None)
    return cx.dereferenced(expr) if isinstance(type_, Ref) and not type_.mutable else expr


def _written(operand: Expr) -> str:
    """The operand's type before `_operand` looked through its `&`."""
    is_peeled = isinstance(operand, tree.Deref) and operand.implicit
    return shown(Ref(operand.type) if is_peeled else operand.type)


def _without_never(cx: Checker, left: Expr, right: Expr) -> tuple[Expr, Expr]:
    if left.type is NEVER:
        left = cx.coerce(left, I32 if right.type in (NEVER, STR) else right.type)
    if right.type is NEVER:
        right = cx.coerce(right, I32 if left.type is STR else left.type)
    return left, right


def _supports(op: str, type_: Type) -> bool:
    if type_ is BOOL or isinstance(type_, Mask):
        return op in _BITWISE
    return isinstance(type_, Int | IntVar | Simd)


def _unary(cx: Checker, expr: tree.Unary, expected: Type | None) -> Type:
    operand = _operand(cx, expr.operand)
    if operand.type is NEVER:
        operand = cx.coerce(operand, expected if expected and _supports(expr.op, expected) else I32)
    expr.operand, type_ = operand, operand.type
    if type_ is not ERROR and not _supports(expr.op, type_):
        return cx.error(
            expr.span, f"cannot apply unary operator `{expr.op}` to {_written(operand)}"
        )
    if expr.op == "-":
        cx.check_negation(expr, type_)
    return type_


def _binary(cx: Checker, expr: tree.Binary, _: Type | None) -> Type:
    if expr.op in _COMPARISONS:
        return _comparison(cx, expr)
    if expr.op in ("&&", "||"):
        expr.left = cx.expect(expr.left, BOOL)
        diverges = cx.diverges
        expr.right = cx.expect(expr.right, BOOL)
        cx.diverges = diverges
        return BOOL
    left = _operand(cx, expr.left)
    expr.left, expr.right = _without_never(cx, left, _operand(cx, expr.right, left.type))
    return _arithmetic(cx, expr, expr.op, expr.left, expr.right)


def _arithmetic(cx: Checker, expr: Expr, op: str, left: Expr, right: Expr) -> Type:
    a, b = known(left.type), known(right.type)
    if a is ERROR or b is ERROR:
        return ERROR
    if not _supports(op, a) or not _supports(op, b):
        advice = ""
        if core(a) in (STR, STRING):
            advice = "join text with `append` on a `String`"
        elif isinstance(a, Ref) or isinstance(b, Ref):
            advice = "dereference it with `*`"
        return cx.error(
            expr.span, f"cannot apply `{op}` to {_written(left)} and {_written(right)}", help=advice
        )
    if (op in _SHIFTS and is_integer(b)) or unify(a, b):
        return a
    cx.coerce(right, a)
    return ERROR


def _comparison(cx: Checker, expr: tree.Binary) -> Type:
    cx.infer(expr.left)
    cx.infer(expr.right, expr.left.type if isinstance(expr.left.type, Simd | Mask) else None)
    left, right = _without_never(cx, expr.left, expr.right)
    a, b = left.type, right.type
    if NEVER in (a, b):  # beside `()`, which it stands for without a coercion
        a = b = UNIT
    if isinstance(a, Ref) and isinstance(b, Ref) and b.mutable and not a.mutable:
        b = Ref(b.inner)
    if not unify(a, b):
        message = f"mismatched types: cannot compare {shown(a)} with {shown(right.type)}"
        label = f"expected {shown(a)}, found {shown(right.type)}"
        cx.error(right.span, message, label, _comparison_advice(a, b))
        return BOOL
    while isinstance(left.type, Ref) and isinstance(right.type, Ref):
        left, right = cx.dereferenced(left), cx.dereferenced(right)
    expr.left, expr.right, type_ = left, right, left.type
    if expr.op in ("==", "!="):
        if not implements(type_, "PartialEq"):
            advice = f"put `#[derive(PartialEq)]` on `{core(type_)}`"
            cx.error(expr.span, f"cannot compare `{type_}` with `{expr.op}`", help=advice)
    elif not is_integer(type_) and type_ not in (BOOL, CHAR, ERROR):
        advice = "only integers, `bool` and `char` have an order"
        if isinstance(type_, Simd):
            advice = "`simd_lt`, `simd_le`, `simd_gt` and `simd_ge` compare lane by lane"
        cx.error(expr.span, f"cannot order `{type_}` with `{expr.op}`", help=advice)
    return BOOL


def _comparison_advice(a: Type, b: Type) -> str:
    if is_integer(a) and is_integer(b):
        return f"convert it with `as {a}`"
    if {core(a), core(b)} == {STR, STRING}:
        return "call `.as_str()` on the `String`"
    if isinstance(a, Record) != isinstance(b, Record):
        return "compare one of the struct's fields"
    return "dereference the reference with `*`" if isinstance(a, Ref) != isinstance(b, Ref) else ""


def _assign(cx: Checker, expr: tree.Assign, _: Type | None) -> Type:
    target = expr.target
    type_ = require_sized(cx.program, cx.infer(target), target)
    if target.is_place:
        require_mutable(cx, target, assigning=True)
    elif type_ is not ERROR:
        is_constant = isinstance(target, tree.Path)
        label = "a constant" if is_constant else "a temporary value, not a place"
        type_ = cx.error(target.span, "invalid left-hand side of assignment", label)
    if expr.op:
        expr.value = _without_never(cx, target, _operand(cx, expr.value, type_))[1]
        _arithmetic(cx, expr, expr.op, target, expr.value)
    else:
        expr.value = cx.expect(expr.value, type_)
    cx.effects += 1
    return UNIT


def _cast(cx: Checker, expr: tree.Cast, _: Type | None) -> Type:
    target = resolve_type(cx.program, expr.to, cx.scope)
    operand = expr.operand
    takes_target = isinstance(operand, tree.IntLiteral) and not operand.negated
    source = cx.infer(operand, target if takes_target else None)
    if source is NEVER:
        expr.operand = cx.coerce(operand, I32)
    is_number = is_integer(source) or source in (BOOL, CHAR, NEVER)
    if (is_number and isinstance(target, Int)) or source is ERROR or target is ERROR:
        return target
    if cx.program.dialect and _is_address_cast(source, target):
        return target
    message = f"cannot cast {shown(source)} as `{target}`"
    cx.error(expr.span, message, help=_cast_advice(source, target))
    return target


def _cast_advice(source: Type, target: Type) -> str:
    if target is BOOL and is_integer(source):
        return "compare it: `… != 0`"
    if isinstance(source, Enum):
        return "write a function that compares the variants"
    return "`as` goes from an integer, `bool` or `char` to an integer"


def _is_address_cast(source: Type, target: Type) -> bool:
    if isinstance(source, Ref):
        return target is U64
    return isinstance(target, Ref) and unify(source, U64)


RULES: Rules = {tree.Unary: _unary, tree.Binary: _binary, tree.Assign: _assign, tree.Cast: _cast}
