"""Rules for calls: of functions, constructors, methods, closures and function pointers."""

from collections.abc import Sequence

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.definitions import Bound, Function, Signature, Trait, Variant
from compiler.frontend.rx.report import counted
from compiler.frontend.rx.semantics import (
    autoderef,
    coercion,
    editions,
    lookup,
    missing_members,
    names,
    paths,
    vectors,
)
from compiler.frontend.rx.semantics.advice import shown
from compiler.frontend.rx.semantics.built_in_impls import signature_of
from compiler.frontend.rx.semantics.checker import Checker, Rules, firm
from compiler.frontend.rx.semantics.mutability import require_mutable
from compiler.frontend.rx.semantics.objects import needs_sized
from compiler.frontend.rx.semantics.unify import is_unknown, resolved
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import (
    ERROR,
    HAS_VARIABLE,
    NEVER,
    STR,
    Adt,
    Ref,
    Slice,
    Tuple,
    Type,
    Variable,
    handle_name,
    is_unsized,
    known,
)
from compiler.support.diagnostics import Span


def _call(cx: Checker, call: tree.Call, expected: Type | None) -> Expr:
    path, span = call.callee, call.span
    if not isinstance(path, tree.Path) or names.variable(cx, path):
        return _call_value(cx, call, cx.infer(path), expected)
    found = names.resolve(cx, path, "function", expected)
    if found is None:
        return cx.failed(span, call.args)
    target, type_args = found
    if isinstance(target, Function):
        if target.is_library and target.name == "exit" and call is not cx.final_exit:
            cx.report.not_in(2025, span, "`exit` anywhere but at the very end of `main`")
        signature = _instantiated(cx, target.signature, type_args, span)
        if (
            target.name == "from"
            and handle_name(known(signature.result)) == "String"
            and len(call.args) == 1
        ):
            arg = _text_argument(cx, call.args[0], signature.params[0])
            return typed.Call(span, signature.result, target, type_args, [arg])
        args = _arguments(cx, call, target.name, signature, expected)
        return typed.Call(span, signature.result, target, type_args, args)
    if isinstance(target, vectors.LaneFunction):
        target = vectors.with_arguments(cx, target, path.span, path.segments[-1].arguments)
        args = _arguments(cx, call, target.name, Signature(target.params, target.result), None)
        return vectors.call(cx, call, target, args)
    if isinstance(target, Variant) and target.shape == "tuple":
        names.check_constructor(cx, target, path)
        fields = tuple([cx.instantiated(field.type, type_args, span) for field in target.fields])
        signature = Signature(fields, Adt(target.adt, type_args))
        args = _arguments(cx, call, str(target), signature, expected)
        return typed.Construct(span, signature.result, target.index, list(range(len(args))), args)
    if isinstance(target, Variant) and target.shape == "unit":
        what = "variant" if target.adt.is_enum else "struct"
        message = f"`{target}` is a {what} without data, not a function"
        cx.error(path.span, message, help="remove the parentheses")
        return cx.failed(span, call.args)
    return _call_value(cx, call, names.value_of(cx, found, path), expected)


def _text_argument(cx: Checker, syntax: tree.Expr, param: Type) -> Expr:
    """The course's `String::from` takes a `&str`, and so whatever coerces to one."""
    arg = inner = cx.infer(syntax, param)
    while autoderef.is_pointer(known(inner.type)):
        inner = autoderef.dereferenced(cx, inner)
    if arg.type is NEVER or (isinstance(arg.type, Ref) and inner.type is STR):
        arg = cx.coerce(arg, Ref(STR))
    return cx.coerce(cx.sized(arg), param)


def _call_value(cx: Checker, call: tree.Call, callee: Expr, expected: Type | None) -> Expr:
    type_ = cx.certain(callee)
    for times, layer in enumerate(autoderef.layers(cx, type_)):
        if signature := _callable(cx, layer, call.span):
            callee = autoderef.dereferenced(cx, callee, times)
            if _is_used_up(cx, layer):
                callee = typed.Block(callee.span, layer, [], callee)
            name = call.callee.name if isinstance(call.callee, tree.Path) else "this function"
            args = _arguments(cx, call, name, signature, expected)
            return typed.CallValue(call.span, signature.result, callee, args)
    if type_ is not ERROR:
        message = f"expected a function, found {shown(type_)}"
        if isinstance(call.callee, tree.Path):
            what = "a variable" if isinstance(callee, typed.Variable) else "a constant"
            name = "::".join(segment.name for segment in call.callee.segments)
            message = f"expected a function, but `{name}` is {what} of type `{type_}`"
        cx.error(callee.span, message)
    return cx.failed(call.span, call.args)


def _callable(cx: Checker, type_: Type, span: Span) -> Signature | None:
    if signature := signature_of(type_):
        return _instantiated(cx, signature, None, span)
    for bound in cx.solver.assumed(type_):
        if isinstance(bound, Bound) and bound.trait.is_callable and bound.args[0] is type_:
            params = cx.normalize(bound.args[1], span)
            if isinstance(params, Tuple):
                return Signature(params.args, cx.output(cx.bound("FnOnce", type_, params)))
    return None


def _is_used_up(cx: Checker, callee: Type) -> bool:
    """An `FnOnce` is moved into its call, where the others are called in place."""
    bounds = [each for each in cx.solver.assumed(callee) if isinstance(each, Bound)]
    kinds = {bound.trait.lang for bound in bounds if bound.args[0] is callee}
    return "FnOnce" in kinds and "FnMut" not in kinds and not is_unsized(callee)


def _instantiated(
    cx: Checker, signature: Signature, args: Sequence[Type] | None, span: Span
) -> Signature:
    types = (*signature.params, signature.result)
    found = [cx.instantiated(t, args, span) if args else cx.normalize(t, span) for t in types]
    return Signature(tuple(found[:-1]), found[-1])


def _method_call(cx: Checker, call: tree.MethodCall, expected: Type | None) -> Expr:
    receiver, name, span = cx.infer(call.receiver), call.method, call.span
    if receiver.type is NEVER and name.text == "clone" and not call.args:
        cx.report.not_in(2025, name.span, "the built-in `clone`")
        return receiver
    cx.solver.solve()
    method = lookup.find_method(cx, cx.certain(receiver), name)
    if method is None:
        missing_members.no_method(cx, receiver.type, name)
        return cx.failed(span, call.args)
    function, receiver = method.function, _adjusted(cx, receiver, method)
    if isinstance(function, vectors.LaneFunction):
        function = vectors.with_arguments(cx, function, name.span, call.arguments)
        if function.name == "select" and len(call.args) == 2:
            return vectors.select(cx, call, function, receiver, expected)
        signature = Signature(function.params[1:], function.result)
        args = _arguments(cx, call, name.text, signature, None)
        return vectors.call(cx, call, function, [receiver, *args])
    if not paths.is_usable(cx.scope, function, name.span):
        return cx.failed(span, call.args)
    editions.check_member(cx.report, function, name.span)
    type_args = _type_arguments(cx, function, call)
    own = cx.instantiated(function.signature.params[0], type_args, span)
    cx.unify(own, receiver.type)
    cx.require_bounds(function, type_args, name.span)
    is_own = isinstance(function.parent, Trait) and not function.is_library
    if is_own and is_unsized(known(type_args[0])) and needs_sized(function):
        cx.error(name.span, f"`{name.text}` needs `Self: Sized`, which `{type_args[0]}` is not")
    params, result = function.signature
    signature = _instantiated(cx, Signature(params[1:], result), type_args, name.span)
    args = _arguments(cx, call, name.text, signature, expected)
    return typed.Call(span, signature.result, function, type_args, [receiver, *args])


def _adjusted(cx: Checker, receiver: Expr, method: lookup.Method) -> Expr:
    receiver = autoderef.dereferenced(cx, receiver, method.derefs)
    if method.borrow is None:
        if isinstance(receiver.type, Ref) and receiver.type.mutable:  # it is borrowed again
            require_mutable(cx, autoderef.dereferenced(cx, receiver))
        return receiver
    if method.borrow:
        require_mutable(cx, receiver)
    if vectors.is_lane(receiver):  # a lane has no address, so a copy is borrowed
        receiver = typed.Block(receiver.span, receiver.type, [], receiver)
    borrow = autoderef.borrowed(receiver, method.borrow)
    if method.unsizes:
        slice_ = Ref(Slice(known(receiver.type).args[0]), method.borrow)
        return typed.Coerce(borrow.span, slice_, borrow, "unsize")
    return borrow


def _type_arguments(cx: Checker, function: Function, call: tree.MethodCall) -> tuple[Type, ...]:
    if not call.arguments:
        return tuple([Variable() for _ in function.generics])
    assert function.parent
    given = [Variable() for _ in function.parent.generics]
    args = cx.reader().arguments(function, call.arguments, call.method.span, given)
    return tuple([cx.normalize(arg, call.span) for arg in args])


def _arguments(
    cx: Checker,
    call: tree.Call | tree.MethodCall,
    name: str,
    signature: Signature,
    expected: Type | None,
) -> list[Expr]:
    """Closures come last, so that the other arguments can tell them their parameters' types."""
    params, written = signature.params, call.args
    if len(written) != len(params):
        given = f"{len(written)} {'was' if len(written) == 1 else 'were'} given"
        quoted = name if " " in name else f"`{name}`"
        message = f"{quoted} takes {counted(len(params), 'argument')}, but {given}"
        help = f"it takes ({', '.join(map(str, params))})"
        if name in ("print", "println") and not cx.edition and params == (Ref(STR),):
            help += f"; for a format string, write `{name}!`"
        cx.error(call.span, message, help=help)
        cx.failed(call.span, written)
        cx.unify(signature.result, ERROR)
        return []
    hints = _hints(cx, signature, expected) if params else params
    args: dict[int, Expr] = {}
    for at in sorted(range(len(params)), key=lambda at: type(written[at]) is tree.Closure):
        if params[at].flags & HAS_VARIABLE:
            cx.solver.solve()
        args[at] = _argument(cx, written[at], params[at], hints[at])
    return [args[at] for at in range(len(params))]


def _hints(cx: Checker, signature: Signature, expected: Type | None) -> Sequence[Type]:
    """What the parameters would be if the result were just as expected, which it need not be."""
    params, result = signature
    if expected is None or not result.flags & HAS_VARIABLE or is_unknown(expected):
        return params
    length = len(cx.solver.trail)
    hints = [resolved(param) for param in params] if cx.unify(result, expected) else params
    cx.solver.undo(length)
    return hints


def _argument(cx: Checker, syntax: tree.Expr, param: Type, hint: Type) -> Expr:
    arg = cx.infer(syntax, hint)
    if arg.type is param:
        return arg
    if hint is not param and firm(known(hint)) and cx.solver.can_unify((hint,), (param,)):
        arg = coercion.coerce(cx, arg, hint) or arg
    return cx.coerce(cx.sized(arg), param)


RULES: Rules = {tree.Call: _call, tree.MethodCall: _method_call}
