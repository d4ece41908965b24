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
    definition.is_once = bool(uses.moved)
    environment = typed.Local(span, Ref(closure, True), "captures")
    fields: dict[_Path, tuple[int, bool]] = {}
    for path, (use, place) in uses.outermost().items():
        by_reference = not definition.is_move and use in (_Use.READ, _Use.WRITE)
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


def _overlap(first: _Path, second: _Path) -> bool:
    return first[: len(second)] == second[: len(first)]


class _Uses:
    def __init__(self, cx: Checker, body: typed.Body) -> None:
        self.cx = cx
        self.own = {*body.params, *(n.local for n in typed.walk(body) if isinstance(n, typed.Bind))}
        self.found: dict[_Path, tuple[_Use, Expr]] = {}
        self.value(body.value)
        self.moved = [path for path, (use, _) in self.found.items() if use is _Use.MOVE]

    def outermost(self) -> dict[_Path, tuple[_Use, Expr]]:
        """If both `p` and `p.x` are used, `p` is captured for both.

        Rust captures the fields of a struct that is only taken apart one by one. If it borrows
        one, the closure cannot outlive the struct, which can so be borrowed for them all.
        """
        merged: dict[_Path, tuple[_Use, Expr]] = {}
        borrowed: dict[_Path, tuple[_Use, Expr]] = {}
        for path, (use, _) in self.found.items():
            prefix = next(path[:n] for n in range(1, len(path) + 1) if path[:n] in self.found)
            own, place = self.found[prefix]
            merged[prefix] = max(merged.get(prefix, (own,))[0], use), place
            is_borrowed = own is _Use.FOLLOW and use in (_Use.READ, _Use.WRITE)
            if is_borrowed and not any(_overlap(path, moved) for moved in self.moved):
                borrowed[prefix] = _Use.WRITE, place
        return merged | {p: use for p, use in borrowed.items() if merged[p][0] is _Use.MOVE}

    def consumption(self, type_: Type) -> _Use:
        if isinstance(type_, Ref):  # Rust borrows its referent again, so the variable may go away
            return _Use.FOLLOW
        is_copy = self.cx.solver.holds(self.cx.bound("Copy", type_))
        return _Use.READ if is_copy and not _is_copy_only_in_rx(self.cx, type_) else _Use.MOVE

    def value(self, node: typed.Node) -> None:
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
                self.take_apart(node.scrutinee, [arm.pattern for arm in node.arms])
                for arm in node.arms:
                    self.value(arm)
            case typed.Let(value=Expr() as value):
                self.take_apart(value, [node.pattern])
                if node.otherwise:
                    self.value(node.otherwise)
            case typed.Construct(base=Expr() as base) if path := _path(base):
                for value in node.values:
                    self.value(value)
                self.note(path, _Use.FOLLOW, base)
                for index, field in enumerate(base.type.head.variants[0].fields):
                    if index not in node.indices:
                        type_ = self.cx.instantiated(field.type, base.type.args, base.span)
                        self.note((*path, index), self.consumption(resolved(type_)), base)
            case _:
                for child in typed.children(node):
                    self.value(child)

    def take_apart(self, subject: Expr, patterns: list[typed.Pattern]) -> None:
        if not (whole := _path(subject)):
            self.place(subject, max(map(self.matching, patterns), default=_Use.READ))
            return
        self.note(whole, _Use.FOLLOW, subject)
        work = [(whole, pattern) for pattern in patterns]
        for path, pattern in work:
            is_enum = isinstance(pattern.type, Adt) and pattern.type.head.is_enum
            if isinstance(pattern, typed.VariantPattern) and not is_enum:
                work += [((*path, index), field) for index, field in enumerate(pattern.fields)]
            else:
                self.note(path, self.matching(pattern), subject)

    def note(self, path: _Path, use: _Use, place: Expr) -> None:
        """`place` is at the path, or at a start of it that has been noted."""
        if path[0] not in self.own:
            before, place = self.found.get(path, (use, place))
            self.found[path] = max(before, use), place

    def place(self, expr: Expr, use: _Use) -> None:
        if path := _path(expr):
            self.note(path, use, expr)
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
        elif not isinstance(pattern, typed.OrPattern):
            uses.append(_Use.READ)
        return max(uses)
