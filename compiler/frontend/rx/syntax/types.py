"""Types, paths, bounds and generic parameters. Lifetimes are parsed, then dropped."""

from abc import ABC, abstractmethod

from compiler.frontend.rx import tree
from compiler.frontend.rx.syntax.cursor import Cursor
from compiler.frontend.rx.tree import Expr, TypeSyntax

SEGMENT_STARTERS = frozenset({"name", "self", "Self", "super", "crate"})
PATH_STARTERS = SEGMENT_STARTERS | {"::", "<", "<<"}
_BOUND_STARTERS = SEGMENT_STARTERS | {"::", "lifetime", "?", "for", "("}
_CONSTANT_STARTERS = frozenset({"integer", "-", "true", "false", "character", "{"})
_PRIMITIVES = frozenset(
    {f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64, 128, "size")}
    | {"f32", "f64", "bool", "char"}
)


class TypeParser(Cursor, ABC):
    @abstractmethod
    def nested(self, level: str, allows_struct: bool = True) -> Expr:
        """An expression, one level further in."""

    @abstractmethod
    def literal(self) -> Expr:
        """A literal, perhaps with a minus."""

    def type(self) -> TypeSyntax:
        token = self.token
        start = token.span
        if token.kind in PATH_STARTERS:
            path = self.path(in_type=True)
            return tree.PathType(path.span, path)
        if self.accept_first("&"):
            self.accept("lifetime")
            mutable = self.accept("mut")
            inner = self._inner_type()
            return tree.RefType(self.since(start), mutable, inner)
        match token.kind:
            case "[":
                return self._array_type()
            case "(":
                return self._tuple_type()
            case "fn" | "for":
                self.beyond_editions("function values")
                self._binder()
                self.expect("fn")
                params = self.separated(self.expect("("), self._parameter_type)
                returns = self._inner_type() if self.accept("->") else None
                return tree.FnType(self.since(start), params, returns)
            case "impl" | "dyn":
                self.beyond_editions("traits")
                node = tree.ImplType if self.advance().kind == "impl" else tree.DynType
                if not (bounds := self.inside("type", self.bounds)):
                    self.unexpected("a trait")
                return node(self.since(start), bounds)
            case "*":
                self.refuse("raw pointers")
        if self.accept_beyond_editions("_", "`_` in types"):
            return tree.InferType(start)
        if self.accept_beyond_editions("!", "the `!` type"):
            return tree.NeverType(start)
        self.unexpected("a type")

    def cast_type(self) -> TypeSyntax:
        """After a primitive type, `<` is an operator."""
        if self.token.text not in _PRIMITIVES:
            return self.type()
        name = self.advance()
        if self.token.kind in ("<", "<<"):
            what = f"`{self.token.kind}` right after a cast"
            self.report.not_in(2026, self.token.span, what, "put the cast in parentheses")
        return tree.PathType(name.span, tree.Path(name.span, [tree.Segment(name.span, name.text)]))

    def _inner_type(self) -> TypeSyntax:
        return self.inside("type", self.type)

    def _parameter_type(self) -> TypeSyntax:
        if self.peek().kind == ":":
            self.advance()
            self.advance()
        return self._inner_type()

    def _array_type(self) -> TypeSyntax:
        opener = self.advance()
        inner = self._inner_type()
        if self.accept("]"):
            self.beyond_editions("slices", self.since(opener.span))
            return tree.SliceType(self.since(opener.span), inner)
        self.expect(";", "an array type is written `[T; N]`")
        length = self.nested("[")
        self.close(opener)
        return tree.ArrayType(self.since(opener.span), inner, length)

    def _tuple_type(self) -> TypeSyntax:
        opener = self.advance()
        if self.accept(")"):
            return tree.TupleType(self.since(opener.span), [])
        first = self._inner_type()
        if not self.accept(","):
            self.close(opener)
            return first
        self.beyond_editions("tuples", self.since(opener.span))
        rest = self.separated(opener, self._inner_type)
        return tree.TupleType(self.since(opener.span), [first, *rest])

    def path(self, *, in_type: bool) -> tree.Path:
        """In a type, `<` after a name opens its arguments; elsewhere only `::<` does."""
        first = self.token
        owner = trait = None
        if first.kind != "name":
            if first.kind != "Self" and (first.kind != "self" or self.peek().kind == "::"):
                self.beyond_editions("traits" if first.kind[0] == "<" else "modules")
            if self.accept_first("<"):
                owner = self._inner_type()
                trait = self.inside("type", self._trait) if self.accept("as") else None
                if not self.accept_first(">"):
                    self.unexpected("`as` or `>`")
                self.expect("::")
            else:
                self.accept("::")
        segments = [self._segment(in_type)]
        while self.accept("::"):
            if in_type or len(segments) > 1:
                self.beyond_editions("modules", self.since(first.span))
            segments.append(self._segment(in_type))
        return tree.Path(self.since(first.span), segments, owner, trait)

    def _trait(self) -> tree.Path:
        return self.path(in_type=True)

    def _segment(self, in_type: bool) -> tree.Segment:
        if self.token.kind not in SEGMENT_STARTERS:
            self.unexpected("a name")
        name = self.advance()
        kind = self.token.kind
        if kind == "::" and self.peek().kind in ("<", "<<"):
            self.advance()
        elif in_type and kind == "(" and name.text in ("Fn", "FnMut", "FnOnce"):
            return self._call_segment(tree.Name(name.span, name.text))
        elif not in_type or kind not in ("<", "<<"):
            return tree.Segment(name.span, name.text)
        arguments, constraints = self.type_arguments()
        return tree.Segment(self.since(name.span), name.text, arguments, constraints)

    def _call_segment(self, name: tree.Name) -> tree.Segment:
        self.beyond_editions("closures", name.span)
        opener = self.advance()
        elements = self.separated(opener, self._inner_type)
        params = tree.TupleType(self.since(opener.span), elements)
        result = self._inner_type() if self.accept("->") else tree.TupleType(params.span, [])
        output = tree.Constraint(result.span, "Output", result)
        return tree.Segment(self.since(name.span), name.text, [params], [output])

    def type_arguments(self) -> tuple[list[TypeSyntax | Expr], list[tree.Constraint]]:
        if not self.accept_first("<"):
            self.unexpected("`<`")
        arguments: list[TypeSyntax | Expr] = []
        constraints = []
        while not self.accept_first(">"):
            if self.token.kind in _CONSTANT_STARTERS:
                arguments.append(self._constant_argument())
            elif self.token.kind == "name" and self.peek().kind in ("=", ":"):
                constraints.append(self._constraint())
            elif not self.accept("lifetime"):
                arguments.append(self._inner_type())
            self._comma_or_angle()
        return arguments, constraints

    def _comma_or_angle(self) -> None:
        if not self.accept(",") and self.token.kind[0] != ">":
            self.unexpected("`,` or `>`")

    def _constant_argument(self) -> Expr:
        if self.token.kind != "{":
            return self.literal()
        opener = self.advance()
        value = self.nested("[")
        self.close(opener)
        return value

    def _constraint(self) -> tree.Constraint:
        self.beyond_editions("traits")
        name = self.name()
        if self.advance().kind == "=":
            type_ = self._inner_type()
            return tree.Constraint(self.since(name.span), name.text, type_)
        bounds = self.inside("type", self.bounds)
        return tree.Constraint(self.since(name.span), name.text, None, bounds)

    def bounds(self) -> list[tree.Path]:
        found = []
        while self.token.kind in _BOUND_STARTERS:
            if not self.accept("lifetime"):
                self.beyond_editions("traits")
                opener = self.advance() if self.token.kind == "(" else None
                is_relaxed = self.accept("?")
                self._binder()
                path = self._trait()
                if not is_relaxed:
                    found.append(path)
                if opener:
                    self.close(opener)
            if not self.accept("+"):
                break
        return found

    def _binder(self) -> None:
        """`for<'a>`"""
        if self.accept("for"):
            self.type_arguments()

    def generic_parameters(self) -> tree.Generics | None:
        start = self.token.span
        if not self.accept("<") or self.accept(">"):
            return None
        params, predicates = [], []
        while not self.accept_first(">"):
            if self.accept("lifetime"):
                if self.accept(":"):
                    self.bounds()
            else:
                param, bounds = self._generic_parameter()
                params.append(param)
                if bounds:
                    own = tree.Path(param.span, [tree.Segment(param.span, param.name)])
                    span = param.span.to(bounds[-1].span)
                    predicates.append(tree.Predicate(span, tree.PathType(own.span, own), bounds))
            self._comma_or_angle()
        return tree.Generics(self.since(start), params, predicates)

    def _generic_parameter(self) -> tuple[tree.GenericParam, list[tree.Path]]:
        self.beyond_editions("user generics")
        is_const = self.accept("const")
        name = self.name("a type parameter")
        if is_const:
            self.expect(":")
            const_type = self.type()
            value = self._constant_argument() if self.accept("=") else None
            return tree.GenericParam(name.span, name.text, const_type, value), []
        bounds = self.bounds() if self.accept(":") else []
        default = self.type() if self.accept("=") else None
        return tree.GenericParam(name.span, name.text, None, default), bounds

    def where_clause(self, generics: tree.Generics | None) -> tree.Generics | None:
        """The generics, with the predicates of any `where` added."""
        start = self.token.span
        if not self.accept("where"):
            return generics
        self.report.not_in(2025, start, "`where`")
        if self.token.kind in ("{", ";"):
            return generics
        predicates = list(generics.predicates) if generics else []
        while self.token.kind not in ("{", ";"):
            first = self.token.span
            if self.token.kind == "for":
                self.beyond_editions("traits")
                self._binder()
            bounded = None if self.accept("lifetime") else self.type()
            self.expect(":")
            if (bounds := self.bounds()) and bounded:
                predicates.append(tree.Predicate(self.since(first), bounded, bounds))
            if not self.accept(","):
                break
        if generics:
            return tree.Generics(generics.span, generics.params, predicates)
        return tree.Generics(self.since(start), [], predicates)
