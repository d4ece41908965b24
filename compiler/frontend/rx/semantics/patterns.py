"""Checks patterns. `Some(x)` against a reference looks through it, and binds `x` by reference."""

import math

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.definitions import AdtDef, ConstDef, Variant
from compiler.frontend.rx.report import counted, listed
from compiler.frontend.rx.semantics import names
from compiler.frontend.rx.semantics.advice import shown
from compiler.frontend.rx.semantics.checker import Checker
from compiler.frontend.rx.semantics.constant_patterns import constant_pattern, range_pattern
from compiler.frontend.rx.semantics.literals import field_of
from compiler.frontend.rx.semantics.unify import is_unknown
from compiler.frontend.rx.semantics.written_types import needs_pointer
from compiler.frontend.rx.typed import Local, Pattern
from compiler.frontend.rx.types import (
    ERROR,
    Adt,
    Array,
    Const,
    Ref,
    Slice,
    Tuple,
    Type,
    Variable,
    handle_name,
    is_unsized,
    known,
)

# How a plain name binds: None by value, and otherwise by a reference that is mutable or not.
Mode = bool | None


class PatternChecker:
    """For one pattern, or all the parameters of a function."""

    def __init__(self, cx: Checker, what: str = "variable") -> None:
        self.cx, self.what = cx, what
        self.bound: dict[str, Local] = {}
        self.borrows_mutably = False  # a `ref mut` needs the matched place to be mutable
        self._shared: dict[str, Local] = {}  # from the first alternative of an or-pattern

    def declare(self) -> None:
        for local in self.bound.values():
            self.cx.declare(local)

    def irrefutable(self, syntax: tree.Pattern, type_: Type) -> Pattern:
        """Here `None` or `PI` could never be the library's, and may name a variable."""
        if isinstance(syntax, tree.NamePattern):
            found = self.cx.scope.find(syntax.name, "values")
            owner = found.adt if isinstance(found, Variant) else found
            if isinstance(owner, AdtDef | ConstDef) and owner.is_library:
                return self._binding(syntax, type_, None)
        return self.check(syntax, type_)

    def check(self, syntax: tree.Pattern, type_: Type, mode: Mode = None) -> Pattern:
        cx, span = self.cx, syntax.span
        match syntax:
            case tree.NamePattern() if not self._names_constant(syntax):
                return self._binding(syntax, type_, mode)
            case tree.WildPattern():
                return typed.Wildcard(span, type_)
            case tree.OrPattern():
                return self._alternatives(syntax, type_, mode)
            case tree.RefPattern():
                inner: Type = Variable()
                self._demand(syntax, type_, Ref(inner, syntax.mutable))
                return typed.DerefPattern(
                    span, type_, self._behind_pointer(syntax.inner, inner, None)
                )
        type_ = cx.settled(type_)
        if isinstance(type_, Ref) and not self._is_reference_constant(syntax, type_):
            mode = type_.mutable and mode is not False
            return typed.DerefPattern(span, type_, self._behind_pointer(syntax, type_.inner, mode))
        match syntax:
            case tree.NamePattern():
                path = tree.Path(span, [tree.Segment(span, syntax.name)])
                return self._path(syntax, path, type_)
            case tree.PathPattern():
                return self._path(syntax, syntax.path, type_)
            case tree.LiteralPattern():
                return constant_pattern(cx, cx.infer(syntax.value, type_), type_)
            case tree.RangePattern():
                return range_pattern(cx, syntax, type_)
            case tree.TuplePattern():
                return self._tuple(syntax, type_, mode)
            case tree.TupleStructPattern():
                return self._tuple_struct(syntax, type_, mode)
            case tree.StructPattern():
                return self._struct(syntax, type_, mode)
            case tree.SlicePattern():
                return self._slice(syntax, type_, mode)
        cx.error(span, "`..` can stand only once, in a tuple, a tuple struct or a slice")
        return typed.Wildcard(span, ERROR)

    def _behind_pointer(self, syntax: tree.Pattern, type_: Type, mode: Mode) -> Pattern:
        borrows = self.borrows_mutably
        pattern = self.check(syntax, type_, mode)
        self.borrows_mutably = borrows
        return pattern

    def _demand(self, syntax: tree.Pattern, actual: Type, shape: Type) -> None:
        if not self.cx.unify(actual, shape):
            self.cx.mismatch(syntax.span, actual, shape)
            self.cx.unify(shape, ERROR)

    def _failed(self, syntax: tree.Pattern, parts: list[tree.Pattern]) -> Pattern:
        """Its variables are declared all the same, so that their uses are no further errors."""
        self.cx.has_failed = True
        for part in parts:
            rest = part.inner if isinstance(part, tree.NamePattern) else part
            if not isinstance(rest, tree.RestPattern):
                self.check(part, ERROR)
            elif isinstance(part, tree.NamePattern):
                self._bind(part, ERROR, None, None)
        return typed.Wildcard(syntax.span, ERROR)

    # Names

    def _names_constant(self, syntax: tree.NamePattern) -> bool:
        cx, name = self.cx, syntax.name
        found = cx.scope.find(name, "values")
        if isinstance(found, AdtDef):
            found = found.variants[0]
        owner = found.adt if isinstance(found, Variant) else found
        if not isinstance(found, ConstDef | Variant) or not isinstance(owner, AdtDef | ConstDef):
            return False
        if cx.edition and owner.is_library:
            return False
        is_plain = not (syntax.mutable or syntax.by_ref or syntax.inner or cx.edition)
        if is_plain and not (isinstance(found, ConstDef) and found.item.is_static):
            return True
        message = f"`{name}` names a constant here, so it cannot name a variable"
        cx.error(syntax.span, message, help="choose another name")
        return False

    def _is_reference_constant(self, syntax: tree.Pattern, type_: Ref) -> bool:
        """A string is matched as the `&str` that it is."""
        if isinstance(self.cx.settled(type_.inner), Ref):
            return False
        if isinstance(syntax, tree.LiteralPattern):
            return isinstance(syntax.value, tree.StrLiteral | tree.ByteStrLiteral)
        is_path = isinstance(syntax, tree.NamePattern | tree.PathPattern)
        return is_path and is_unsized(known(type_.inner))

    def _binding(self, syntax: tree.NamePattern, type_: Type, mode: Mode) -> Pattern:
        inner = self.check(syntax.inner, type_, mode) if syntax.inner else None
        return self._bind(syntax, type_, mode, inner)

    def _bind(
        self, syntax: tree.NamePattern, type_: Type, mode: Mode, inner: Pattern | None
    ) -> Pattern:
        cx, name, span = self.cx, syntax.name, syntax.span
        if syntax.by_ref:
            mode = syntax.mutable
            self.borrows_mutably = self.borrows_mutably or mode
        elif syntax.mutable:
            mode = None
        own = type_ if mode is None else Ref(type_, mode)
        if is_unsized(known(own)):
            message, help = needs_pointer(own)
            own = cx.fail(span, message, help=help).type
        if name in self.bound:
            message = f"the {self.what} `{name}` is defined more than once"
            cx.error(span, message, "defined again here", "rename or remove one")
        if local := self._shared.get(name):
            self._demand(syntax, local.type, own)
        else:
            local = Local(span, own, name, syntax.mutable and not syntax.by_ref)
        self.bound[name] = local
        if self.what == "binding" and not inner and name[0].isupper():
            self._check_not_variant(syntax, type_)
        return typed.Bind(span, type_, local, mode is not None, inner)

    def _check_not_variant(self, syntax: tree.NamePattern, type_: Type) -> None:
        while isinstance(type_ := known(type_), Ref):
            type_ = type_.inner
        if isinstance(type_, Adt) and (variant := type_.head.variants_by_name.get(syntax.name)):
            message = f"`{syntax.name}` here is a new variable that matches anything"
            self.cx.error(syntax.span, message, help=f"to match the variant, write `{variant}`")

    def _alternatives(self, syntax: tree.OrPattern, type_: Type, mode: Mode) -> Pattern:
        before, shared = self.bound, self._shared
        patterns, bindings = [], []
        for alternative in syntax.alternatives:
            self.bound = dict(before)
            patterns.append(self.check(alternative, type_, mode))
            bindings.append(self.bound)
            self._shared = self.bound | self._shared
        self.bound, self._shared = {k: v for each in bindings for k, v in each.items()}, shared
        for alternative, each in zip(syntax.alternatives, bindings, strict=True):
            for name in self.bound.keys() - each.keys():
                message = f"variable `{name}` is not bound in all patterns"
                self.cx.error(alternative.span, message, f"this one does not bind `{name}`")
        return typed.OrPattern(syntax.span, type_, patterns)

    def _path(self, syntax: tree.Pattern, path: tree.Path, type_: Type) -> Pattern:
        found = names.resolve(self.cx, path, "constant or variant")
        if found and isinstance(found.target, ConstDef):
            return constant_pattern(self.cx, names.value_of(self.cx, found, path), type_)
        if found and isinstance(variant := found.target, Variant) and variant.shape == "unit":
            self._demand(syntax, type_, Adt(variant.adt, found.args))
            return typed.VariantPattern(syntax.span, type_, variant.index, [])
        if found:
            self._wrong_shape(path, found.target, "a constant or a variant without data")
        return self._failed(syntax, [])

    def _wrong_shape(self, path: tree.Path, target: object, wanted: str) -> None:
        forms = {"tuple": "(..)", "named": " { .. }", "unit": ""}
        advice = f"write `{target}{forms[target.shape]}`" if isinstance(target, Variant) else ""
        self.cx.error(path.span, f"expected {wanted}, found `{path.name}`", help=advice)

    # Compound patterns

    def _spread(
        self, syntax: tree.TuplePattern | tree.TupleStructPattern, types: list[Type], mode: Mode
    ) -> list[Pattern] | None:
        """A pattern for each type, with `..` standing for as many as it takes."""
        elements = list(syntax.elements)
        rest = next((at for at, e in enumerate(elements) if isinstance(e, tree.RestPattern)), None)
        if rest is not None and len(elements) - 1 <= len(types):
            skipped = len(types) - len(elements) + 1
            elements[rest : rest + 1] = [tree.WildPattern(elements[rest].span)] * skipped
        if len(elements) != len(types):
            return None
        return [self.check(each, type_, mode) for each, type_ in zip(elements, types, strict=True)]

    def _tuple(self, syntax: tree.TuplePattern, type_: Type, mode: Mode) -> Pattern:
        shape = Tuple([Variable() for _ in syntax.elements])
        if is_unknown(type_):
            self.cx.unify(type_, shape)
            type_ = shape
        fields = self._spread(syntax, list(type_.args), mode) if isinstance(type_, Tuple) else None
        if fields is None:
            self.cx.mismatch(syntax.span, type_, shape)
            return self._failed(syntax, syntax.elements)
        return typed.VariantPattern(syntax.span, type_, 0, fields)

    def _tuple_struct(self, syntax: tree.TupleStructPattern, type_: Type, mode: Mode) -> Pattern:
        cx, span = self.cx, syntax.span
        found = names.resolve(cx, syntax.path, "tuple struct or variant")
        variant = found and found.target
        if not found or not isinstance(variant, Variant) or variant.shape != "tuple":
            if found:
                self._wrong_shape(syntax.path, variant, "a tuple struct or variant")
            return self._failed(syntax, syntax.elements)
        names.check_constructor(cx, variant, syntax.path)
        self._demand(syntax, type_, Adt(variant.adt, found.args))
        types = [cx.instantiated(field.type, found.args, span) for field in variant.fields]
        fields = self._spread(syntax, types, mode)
        if fields is None:
            has = counted(len(syntax.elements), "field")
            cx.error(span, f"this pattern has {has}, but `{variant}` has {len(types)}")
            return self._failed(syntax, syntax.elements)
        return typed.VariantPattern(span, type_, variant.index, fields)

    def _struct(self, syntax: tree.StructPattern, type_: Type, mode: Mode) -> Pattern:
        cx, span = self.cx, syntax.span
        found = names.variant_of(cx, syntax.path)
        if found is None:
            return self._failed(syntax, [field.pattern for field in syntax.fields])
        variant, own = found
        self._demand(syntax, type_, own)
        types = {f.name: cx.instantiated(f.type, own.args, span) for f in variant.fields}
        given: dict[str, Pattern] = {}
        for written in syntax.fields:
            name = written.field.text
            field_of(cx, variant, written.field, syntax.path)
            if name in given:
                cx.error(written.span, f"field `{name}` is matched more than once")
            given[name] = self.check(written.pattern, types.get(name, ERROR), mode)
        missing = [name for name in types if name not in given]
        if missing and not syntax.has_rest and given.keys() <= types.keys():
            message = f"pattern does not mention {listed(missing)}"
            cx.error(span, message, help="add `..` to ignore the other fields")
        fields = [given.get(name) or typed.Wildcard(span, each) for name, each in types.items()]
        return typed.VariantPattern(span, type_, variant.index, fields)

    def _slice(self, syntax: tree.SlicePattern, type_: Type, mode: Mode) -> Pattern:
        cx, span, elements = self.cx, syntax.span, syntax.elements
        inners = [e.inner if isinstance(e, tree.NamePattern) else e for e in elements]
        gap = next((at for at, e in enumerate(inners) if isinstance(e, tree.RestPattern)), None)
        fixed = len(elements) - (gap is not None)
        if is_unknown(type_) and gap is None:
            cx.unify(type_, Array(Variable(), fixed))
        if not isinstance(type_ := known(type_), Array | Slice):
            if type_ is not ERROR:
                advice = "match on `….as_slice()`" if handle_name(type_) == "Vec" else ""
                cx.error(span, f"expected an array or slice, found {shown(type_)}", help=advice)
            return self._failed(syntax, elements)
        middle: Type = type_
        if isinstance(type_, Array):
            if gap is None:
                cx.unify(type_.args[1], Const(fixed))
            length = known(type_.args[1])
            most = fixed if gap is None else math.inf
            if not isinstance(length, Const) or not fixed <= length.value <= most:
                needs = f"{'' if gap is None else 'at least '}{counted(fixed, 'element')}"
                cx.error(span, f"this pattern requires {needs}, but the array has {length}")
                return self._failed(syntax, elements)
            middle = Array(type_.inner, length.value - fixed)
        before = [self.check(each, type_.inner, mode) for each in elements[:gap]]
        if gap is None:
            return typed.SlicePattern(span, type_, before, None, [])
        rest: Pattern = typed.Wildcard(elements[gap].span, middle)
        if isinstance(named := elements[gap], tree.NamePattern):
            rest = self._bind(named, middle, mode, None)
        after = [self.check(each, type_.inner, mode) for each in elements[gap + 1 :]]
        return typed.SlicePattern(span, type_, before, rest, after)
