"""Closure conversion: finds what a closure uses of the function around it, and makes those fields.

    let mut count = 0;                       let mut count = 0;
    let mut bump = || count += step.0;       let mut bump = Closure { &mut count, &step.0 };
                                             fn call(env) { *env.0 += *env.1 }

As in Rust 2021, a capture is the field that is used rather than the whole variable.
"""

from enum import IntEnum

from compiler.frontend.rx import typed
from compiler.frontend.rx.definitions import ClosureDef, FieldDef, Signature
from compiler.frontend.rx.semantics.checker import Checker
from compiler.frontend.rx.semantics.collect import is_implicit
from compiler.frontend.rx.semantics.signatures import synthetic_function
from compiler.frontend.rx.semantics.unify import resolved
from compiler.frontend.rx.typed import Expr
from compiler.frontend.rx.types import Adt, Array, Closure, Ref, Tuple, Type

# A variable, and the fields that lead into it.
_Path = tuple[typed.Local | int, ...]


class _Use(IntEnum):
    """When a place is used in several ways, the greatest decides how it is captured."""

    FOLLOW = 0  # only what it points to is used, so a copy of the pointer will do
    READ = 1
    WRITE = 2
    MOVE = 3


def convert(cx: Checker, node: typed.Construct, body: typed.Body, symbol: str) -> None:
    """The types are final, and the closures inside this one have been converted."""
    closure, span = node.type, node.span
    definition: ClosureDef = closure.head
    uses = _Uses(cx, body)
    environment = typed.Local(span, Ref(closure, True), "captures")
    fields: dict[_Path, tuple[int, bool]] = {}
    for path, (use, place) in uses.outermost().items():
        by_reference = not definition.is_move and use in (_Use.READ, _Use.WRITE)
        definition.is_once |= use is _Use.MOVE
        value = _rebuilt(place)
        if by_reference:
            value = typed.Borrow(
                span, Ref(place.type, use is _Use.WRITE), value, use is _Use.WRITE, True
            )
        fields[path] = len(node.values), by_reference
        definition.captures.append(FieldDef(_name(place), value.type, True))
        node.indices.append(len(node.values))
        node.values.append(value)

    def replaced(expr: typed.Node) -> typed.Node:
        if isinstance(expr, Expr) and (found := fields.get(_path(expr))):
            index, by_reference = found
            name, type_, _ = definition.captures[index]
            whole = typed.Variable(expr.span, environment.type, environment)
            field = typed.Field(
                expr.span, type_, typed.Deref(expr.span, closure, whole, True), index, name
            )
            return typed.Deref(expr.span, expr.type, field, True) if by_reference else field
        for attribute in typed.CHILD_FIELDS.get(type(expr), ()):
            child = getattr(expr, attribute)
            if child:
                new = [replaced(each) for each in child] if type(child) is list else replaced(child)
                setattr(expr, attribute, new)
        return expr

    replaced(body)
    params, result = definition.signature
    definition.signature = Signature(tuple(map(resolved, params)), resolved(result))
    body.params.insert(0, environment)
    assert cx.scope.owner
    function = synthetic_function(cx.scope.owner, "{closure}", symbol, body, resolved(result))
    function.closure, definition.function = definition, function
    cx.crate.closures.append(function)


def _path(expr: Expr) -> _Path:
    indices: list[int] = []
    while type(expr) is typed.Field:
        indices.append(expr.index)
        expr = expr.base
    return (expr.local, *reversed(indices)) if type(expr) is typed.Variable else ()


def _rebuilt(place: Expr) -> Expr:
    if isinstance(place, typed.Field):
        return typed.Field(place.span, place.type, _rebuilt(place.base), place.index, place.name)
    assert isinstance(place, typed.Variable)
    return typed.Variable(place.span, place.type, place.local)


def _name(place: Expr) -> str:
    if isinstance(place, typed.Field):
        return f"{_name(place.base)}.{place.name}"
    assert isinstance(place, typed.Variable)
    return place.local.name


def _is_copy_only_in_rx(cx: Checker, type_: Type) -> bool:
    """Of a `Copy` type: whether Rust would move it, for an enum in it that never asked to be."""
    seen, work = {type_}, [type_]
    for part in work:
        if isinstance(part, Adt) and part.head.is_fieldless_enum:
            selected = cx.crate.instances.select(cx.bound("Copy", part))
            if selected and is_implicit(selected.impl):
                return True
        elif isinstance(part, Adt | Tuple | Array):
            work += set(part.args) - seen
            seen.update(part.args)
    return False


def _fields(cx: Checker, place: Expr) -> list[typed.Field]:
    """Of a struct or a tuple."""
    own, span = place.type, place.span
    if isinstance(own, Tuple):
        members = [(str(index), type_) for index, type_ in enumerate(own.args)]
    else:
        declared = own.head.variants[0].fields
        members = [(f.name, resolved(cx.instantiated(f.type, own.args, span))) for f in declared]
    return [
        typed.Field(span, type_, _rebuilt(place), index, name)
        for index, (name, type_) in enumerate(members)
    ]


class _Uses:
    def __init__(self, cx: Checker, body: typed.Body) -> None:
        self.cx = cx
        self.own = {*body.params, *(n.local for n in typed.walk(body) if isinstance(n, typed.Bind))}
        self.found: dict[_Path, tuple[_Use, Expr]] = {}
        self.value(body.value)

    def outermost(self) -> dict[_Path, tuple[_Use, Expr]]:
        """If both `p` and `p.x` are used, `p` is captured for both."""
        merged: dict[_Path, tuple[_Use, Expr]] = {}
        for path, (use, _) in self.found.items():
            prefix = next(path[:n] for n in range(1, len(path) + 1) if path[:n] in self.found)
            before, place = merged.get(prefix, self.found[prefix])
            merged[prefix] = max(before, use), place
        return merged

    def consumption(self, type_: Type) -> _Use:
        if isinstance(type_, Ref):  # Rust borrows its referent again, so the variable may go away
            return _Use.FOLLOW
        is_copy = self.cx.solver.holds(self.cx.bound("Copy", type_))
        return _Use.READ if is_copy and not _is_copy_only_in_rx(self.cx, type_) else _Use.MOVE

    def is_captured(self, expr: Expr) -> bool:
        return bool(path := _path(expr)) and path[0] not in self.own

    def by_field(self, statement: typed.Let | Expr) -> list[typed.Let | Expr]:
        """`let (a, _) = pair;` as `let a = pair.0;`, which leaves the rest of `pair` outside."""
        match statement:
            case typed.Let(span, typed.VariantPattern() as whole, Expr() as value, None) if (
                self.is_captured(value)
                and not (type(value.type) is Adt and value.type.head.is_enum)
            ):
                return [
                    each
                    for pattern, field in zip(whole.fields, _fields(self.cx, value), strict=True)
                    if not isinstance(pattern, typed.Wildcard)
                    for each in self.by_field(typed.Let(span, pattern, field))
                ]
        return [statement]

    def spell_out(self, node: typed.Node) -> None:
        """Name the fields that are taken from a captured struct, so that only those are used."""
        if isinstance(node, typed.Block):
            node.statements = [each for old in node.statements for each in self.by_field(old)]
        elif isinstance(node, typed.Construct) and node.base and self.is_captured(node.base):
            rest = [f for f in _fields(self.cx, node.base) if f.index not in node.indices]
            node.indices += [field.index for field in rest]
            node.values += rest
            node.base = None

    def value(self, node: typed.Node) -> None:
        self.spell_out(node)
        match node:
            case typed.Variable() | typed.Field() | typed.Index() | typed.Deref():
                self.place(node, self.consumption(node.type))
            case typed.Borrow():
                self.place(node.operand, _Use.WRITE if node.mutable else _Use.READ)
            case typed.Cast(implicit=True):
                self.place(node.operand, _Use.READ)
            case typed.Assign():
                self.value(node.value)
                self.place(node.target, _Use.WRITE)
            case typed.CallValue():
                callee = node.callee.type
                is_once = isinstance(callee, Closure) and callee.head.is_once
                self.place(node.callee, _Use.MOVE if is_once else _Use.READ)
                for arg in node.args:
                    self.value(arg)
            case typed.Match():
                uses = [self.matching(arm.pattern) for arm in node.arms]
                self.place(node.scrutinee, max(uses, default=_Use.READ))
                for arm in node.arms:
                    self.value(arm)
            case typed.Let(value=Expr() as value):
                self.place(value, self.matching(node.pattern))
                if node.otherwise:
                    self.value(node.otherwise)
            case _:
                for child in typed.children(node):
                    self.value(child)

    def place(self, expr: Expr, use: _Use) -> None:
        if path := _path(expr):
            if path[0] not in self.own:
                before = self.found.get(path, (use, expr))
                self.found[path] = max(before[0], use), before[1]
        elif isinstance(expr, typed.Field):
            self.place(expr.base, use)
        elif isinstance(expr, typed.Index):
            self.place(expr.base, use)
            self.value(expr.index)
        elif isinstance(expr, typed.Deref):
            self.place(expr.operand, _Use.FOLLOW)
        else:
            self.value(expr)

    def matching(self, pattern: typed.Node) -> _Use:
        if isinstance(pattern, typed.DerefPattern | typed.Wildcard):
            return _Use.FOLLOW
        uses = [self.matching(child) for child in typed.children(pattern)]
        if isinstance(pattern, typed.Bind):
            if not pattern.by_reference:
                uses.append(self.consumption(pattern.type))
            else:
                uses.append(_Use.WRITE if pattern.local.type.head else _Use.READ)
        return max(uses, default=_Use.READ)
