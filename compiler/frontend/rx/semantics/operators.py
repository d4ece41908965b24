"""Rules for operators and assignment. On scalars they are built in, and otherwise trait calls."""

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.definitions import Bound, Predicate
from compiler.frontend.rx.semantics import advice, autoderef
from compiler.frontend.rx.semantics.advice import shown
from compiler.frontend.rx.semantics.checker import Checker, Rules
from compiler.frontend.rx.semantics.literals import check_negation
from compiler.frontend.rx.semantics.mutability import require_mutable
from compiler.frontend.rx.semantics.solver import OnFailure
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import (
    BOOL,
    ERROR,
    I32,
    NEVER,
    STR,
    UNIT,
    Lanes,
    Mask,
    Param,
    Ref,
    Simd,
    Type,
    Variable,
    handle_name,
    is_unsized,
    known,
)
from compiler.support.diagnostics import Span

_TRAITS = {
    "+": "Add",
    "-": "Sub",
    "*": "Mul",
    "/": "Div",
    "%": "Rem",
    "&": "BitAnd",
    "|": "BitOr",
    "^": "BitXor",
    "<<": "Shl",
    ">>": "Shr",
}
_BITWISE = ("&", "|", "^", "!")
_SHIFTS = ("<<", ">>")


def is_primitive(cx: Checker, type_: Type) -> bool:
    kinds = cx.markers(type_)
    return "Scalar" in kinds or "Lanes" in kinds


def _peeled(cx: Checker, operand: Expr) -> Expr:
    """A scalar operand may be behind one `&`."""
    type_ = known(operand.type)
    if type(type_) is Ref and not type_.mutable and is_primitive(cx, cx.settled(type_.inner)):
        return autoderef.dereferenced(cx, operand)
    return operand


def _supports(cx: Checker, op: str, type_: Type) -> bool:
    kinds = cx.markers(type_)
    if "Integer" in kinds or isinstance(type_, Simd):
        return True
    if op in _BITWISE:
        return (
            type_ is BOOL or isinstance(type_, Mask) or (cx.crate.is_library and "Scalar" in kinds)
        )
    return "Number" in kinds and op not in _SHIFTS


def _unary(cx: Checker, expr: tree.Unary, expected: Type | None) -> Expr:
    written, op, span = cx.infer(expr.operand), expr.op, expr.span
    operand = _peeled(cx, written)
    if operand.type is NEVER:
        operand = cx.coerce(operand, expected if expected and _supports(cx, op, expected) else I32)
    type_ = known(operand.type)
    if _supports(cx, op, type_):
        if op == "-":
            cx.last_checks.append(lambda: check_negation(cx, span, known(type_)))
        return typed.Unary(span, type_, op, operand)
    bound = cx.bound("Neg" if op == "-" else "Not", cx.certain(written))
    if not cx.edition and cx.solver.holds(bound):
        cx.solver.require(bound, cx.blame(span, bound))
        return cx.lang_call(span, bound, bound.trait.name.lower(), [written], cx.output(bound))
    if type_ is ERROR:
        return operand
    return cx.fail(span, f"cannot apply unary operator `{op}` to {shown(written.type)}")


def arithmetic(cx: Checker, expr: tree.Binary) -> Expr:
    left = cx.infer(expr.left)
    return _operation(cx, expr.span, expr.op, left, expr.right, assigns=False)


def right_operand(cx: Checker, left: Expr, syntax: tree.Expr) -> Expr:
    """`v + Simd::splat(1)` takes its lanes from `v`."""
    lends_type = isinstance(left.type, Lanes) and isinstance(syntax, tree.Call)
    return cx.infer(syntax, left.type if lends_type else None)


def without_never(cx: Checker, left: Expr, right: Expr) -> tuple[Expr, Expr]:
    if left.type is NEVER:
        other = known(right.type)
        type_ = I32 if other is NEVER or is_unsized(other) else other
        left = typed.Coerce(left.span, type_, left, "never")
    if right.type is NEVER:
        type_ = I32 if is_unsized(left.type) else left.type
        right = typed.Coerce(right.span, type_, right, "never")
    return left, right


def _operation(
    cx: Checker, span: Span, op: str, written: Expr, syntax: tree.Expr, *, assigns: bool
) -> Expr:
    left = written if assigns else _peeled(cx, written)
    trait = _TRAITS[op] + "Assign" * assigns
    if not (cx.edition or is_primitive(cx, left.type) or left.type is NEVER):
        return _overloaded(cx, span, op, trait, written, syntax)
    written_right = right_operand(cx, left, syntax)
    left, right = without_never(cx, left, _peeled(cx, written_right))
    a, b = known(left.type), known(right.type)
    if a is ERROR or b is ERROR:
        return cx.failed(span)
    if not cx.edition and not is_primitive(cx, b):
        return _overloaded(
            cx, span, op, trait, written if written.type is not NEVER else left, right
        )
    if not _supports(cx, op, a) or not _supports(cx, op, b):
        _cannot_apply(cx, span, op, written.type, written_right.type)
        return cx.failed(span)
    if not (op in _SHIFTS and "Integer" in cx.markers(b)) and not cx.unify(a, b):
        return cx.coerce(right, a)
    return (
        typed.Assign(span, UNIT, op, left, right)
        if assigns
        else typed.Binary(span, a, op, left, right)
    )


def _overloaded(
    cx: Checker, span: Span, op: str, trait: str, left: Expr, right: tree.Expr | Expr
) -> Expr:
    """As in Rust, a type with one `impl` of the trait tells its right operand what to be."""
    operand: Type = right.type if isinstance(right, Expr) else Variable()
    bound = cx.bound(trait, left.type, operand)
    if isinstance(right, tree.Expr):
        if cx.solver.holds(bound):
            cx.solver.require(bound, _blame(cx, span, op, bound))
        right = cx.expect(right, operand)
    if not cx.solver.require(bound, _blame(cx, span, op, bound)):
        return cx.failed(span)
    name = _TRAITS[op].lower()
    if trait.endswith("Assign"):
        return cx.lang_call(
            span, bound, f"{name}_assign", [autoderef.borrowed(left, True), right], UNIT
        )
    return cx.lang_call(span, bound, name, [cx.sized(left), right], cx.output(bound))


def _blame(cx: Checker, span: Span, op: str, bound: Bound) -> OnFailure:
    def report(failed: Predicate | None) -> None:
        if failed is None:
            cx.needs_annotation(span, f"cannot tell the types of the operands of `{op}`")
        else:
            _cannot_apply(cx, span, op, *bound.args)

    return report


def _cannot_apply(cx: Checker, span: Span, op: str, a: Type, b: Type) -> None:
    a, b, help = known(a), known(b), ""
    core = advice.innermost(a)
    if core is STR or handle_name(core) == "String":
        how = "`append` on a `String`" if cx.edition else "`format!`, or as `String + &str`"
        help = f"join text with {how}"
    elif isinstance(a, Param):
        help = f"add the bound `{a}: std::ops::{_TRAITS[op]}<Output = {a}>`"
    elif isinstance(a, Ref) or isinstance(b, Ref):
        help = "dereference it with `*`"
    elif not cx.edition and not is_primitive(cx, a):
        help = advice.how_to_implement(cx.bound(_TRAITS[op], a, b))
    cx.error(span, f"cannot apply `{op}` to {shown(a)} and {shown(b)}", help=help)


def _assign(cx: Checker, expr: tree.Assign, _: Type | None) -> Expr:
    target = cx.sized(cx.infer(expr.target))
    if isinstance(target, typed.PLACES):
        require_mutable(cx, target, assigning=True)
    elif target.type is not ERROR:
        is_constant = isinstance(expr.target, tree.Path)
        label = "a constant" if is_constant else "a temporary value, not a place"
        target = cx.fail(target.span, "invalid left-hand side of assignment", label)
    if expr.op:
        return _operation(cx, expr.span, expr.op, target, expr.value, assigns=True)
    value = cx.sized(cx.expect(expr.value, target.type))
    return typed.Assign(expr.span, UNIT, "", target, value)


RULES: Rules = {tree.Unary: _unary, tree.Assign: _assign}
