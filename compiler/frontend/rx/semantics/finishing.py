"""The end of checking a body: default what is still open, and put the final types in the tree."""

from compiler.frontend.rx import typed
from compiler.frontend.rx.definitions import Bound, Function
from compiler.frontend.rx.semantics import captures
from compiler.frontend.rx.semantics.checker import Checker
from compiler.frontend.rx.semantics.initialisation import check_initialisation
from compiler.frontend.rx.semantics.unify import resolved
from compiler.frontend.rx.semantics.written_types import needs_pointer
from compiler.frontend.rx.types import (
    F64,
    HAS_ERROR,
    HAS_VARIABLE,
    I32,
    UNIT,
    Closure,
    Variable,
    is_unsized,
    known,
)

_UNFINISHED = HAS_VARIABLE | HAS_ERROR


def finish(cx: Checker, body: typed.Body) -> None:
    _apply_defaults(cx)
    nodes = [node for root in (body, *[inner for _, inner in cx.closures]) for node in _nodes(root)]
    unfinished = _write_types(cx, nodes)
    _report_unknowns(cx, unfinished)
    for check in cx.last_checks:
        check()
    if cx.has_failed:
        return
    owner = cx.scope.owner
    symbol = owner.symbol if isinstance(owner, Function) else owner.name if owner else ""
    numbers = {node: n for n, (node, _) in enumerate(sorted(cx.closures, key=lambda c: c[0].span))}
    for node, inner in cx.closures:
        captures.convert(cx, node, inner, f"{symbol}.closure{numbers[node] or ''}")
    if cx.closures:
        _check_function_pointers(cx, nodes)
    if cx.unassigned:
        for root in (body, *[inner for _, inner in cx.closures]):
            check_initialisation(cx, root)


def _apply_defaults(cx: Checker) -> None:
    solver = cx.solver
    solver.solve()
    for literal in cx.literals:
        if type(open_ := known(literal)) is Variable:
            cx.unify(open_, I32 if open_.name == Variable.INTEGER else F64)
    solver.solve()
    for variable in cx.never_variables:
        cx.unify(variable, UNIT)
    solver.solve()
    for obligation in list(solver.open.values()):  # `[] == [1; 0]` compares two of one type
        bound = obligation.predicate
        if isinstance(bound, Bound) and bound.trait.lang == "PartialEq":
            cx.unify(*bound.args)
    solver.solve()


def _nodes(root: typed.Node) -> list[typed.Node]:
    nodes = [root]
    for node in nodes:
        if type(node) is typed.Bind:
            nodes.append(node.local)
        if type(node) in typed.CHILD_FIELDS:
            nodes += typed.children(node)
    return nodes


def _write_types(cx: Checker, nodes: list[typed.Node]) -> list[typed.Node]:
    """Returns the nodes whose types inference did not find."""
    unfinished = []
    for node in nodes:
        type_ = getattr(node, "type", UNIT)
        flags = type_.flags
        if flags & HAS_VARIABLE:
            type_ = node.type = resolved(type_)  # type: ignore[attr-defined]
            flags = type_.flags
            if is_unsized(type_) and isinstance(node, typed.Local | typed.Call):
                message, help = needs_pointer(type_)
                cx.error(node.span, message, help=help)
        if isinstance(node, typed.Call | typed.NamedConstant) and node.type_args:
            node.type_args = tuple(map(resolved, node.type_args))
            for arg in node.type_args:
                flags |= arg.flags
        if flags & _UNFINISHED:
            cx.has_failed = True
            if flags & HAS_VARIABLE:
                unfinished.append(node)
    return unfinished


def _report_unknowns(cx: Checker, unfinished: list[typed.Node]) -> None:
    """One is enough, and a variable is the best place to ask for a type."""
    locals_ = [n for n in unfinished if isinstance(n, typed.Local) and not n.name.startswith("$")]
    if locals_:
        local = min(locals_, key=lambda each: each.span)
        label = f"all that is known of its type is `{local.type}`"
        cx.needs_annotation(local.span, label, f"write its type: `{local.name}: …`")
    for obligation in cx.solver.open.values():
        obligation.on_failure(None)
    if unfinished:
        cx.needs_annotation(unfinished[-1].span, "cannot infer the type of this")


def _check_function_pointers(cx: Checker, nodes: list[typed.Node]) -> None:
    for node in nodes:
        if isinstance(node, typed.Coerce) and node.kind == "pointer":
            closure = node.operand.type
            if isinstance(closure, Closure) and closure.head.captures:
                name = closure.head.captures[0].name
                message = f"this closure captures `{name}`, so it cannot be a `{node.type}`"
                cx.error(node.span, message, help="use `impl Fn` or `Box<dyn Fn>`")
