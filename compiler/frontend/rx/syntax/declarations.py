"""The items that hold no other items: functions, types, constants and `use`."""

import itertools

from compiler.frontend.rx import tree
from compiler.frontend.rx.syntax.statements import StatementParser
from compiler.frontend.rx.syntax.types import SEGMENT_STARTERS
from compiler.support.diagnostics import Diagnostic

_RICH_VARIANTS = "enum variants with data or explicit values"


class DeclarationParser(StatementParser):
    owners: list[str]  # for each token, the symbol of the function that holds it

    def visibility(self) -> bool:
        if self.token.kind != "pub":
            return False
        self.report.beyond_editions("`pub`", self.token.span)  # parsing can go on
        self.advance()
        scope = self.peek().kind
        if self.token.kind != "(" or scope not in ("crate", "super", "self", "in"):
            return True
        self.skip_brackets()
        return scope != "self"

    def function(self, *, needs_body: bool) -> tree.FnItem:
        start = self.token.span
        is_const = self.accept_beyond_editions("const", "`const fn`")
        symbol = self.owners[self.position]
        self.expect("fn")
        name = self.name()
        generics = self.generic_parameters()
        opener = self.expect("(")
        receiver, params = self._receiver()
        if params and not self.accept(",") and self.token.kind != ")":
            self.unclosed(opener, "`,` or `)`")
        params += self.separated(opener, self._parameter)
        returns = self.type() if self.accept("->") else None
        generics = self.where_clause(generics)
        if self.token.kind == ":":
            self.unexpected("`->` or `{`", "a result type is written `-> T`")
        body = None if not needs_body and self.accept(";") else self.block()
        return tree.FnItem(
            self.since(start),
            name=name,
            generics=generics,
            symbol=symbol,
            receiver=receiver,
            params=params,
            returns=returns,
            body=body,
            is_const=is_const,
        )

    def _receiver(self) -> tuple[tree.Receiver, list[tree.Param]]:
        ahead = 0
        while self.peek(ahead).kind in ("&", "lifetime", "mut"):
            ahead += 1
        if self.peek(ahead).kind != "self":
            return "", []
        start = self.token.span
        is_reference = self.accept("&")
        if is_reference:
            self.accept("lifetime")
        mutable = self.accept("mut")
        self.expect("self")
        span = self.since(start)
        pattern = tree.NamePattern(span, "self", mutable and not is_reference)
        annotation: tree.TypeSyntax
        annotation = tree.PathType(span, tree.Path(span, [tree.Segment(span, "Self")]))
        if is_reference:
            annotation = tree.RefType(span, mutable, annotation)
        elif self.accept(":"):
            self.beyond_editions("`self: T` parameters", span)
            annotation = self.type()
        params = [tree.Param(self.since(start), pattern, annotation)]
        if not isinstance(annotation, tree.RefType):
            return "self", params
        return "&mut self" if annotation.mutable else "&self", params

    def _parameter(self) -> tree.Param:
        if "self" in (self.token.kind, self.peek().kind):
            self.fail(Diagnostic("`self` must be the first parameter", self.token.span))
        if self.token.kind == "#":
            self.annotations()
        pattern = self.single_pattern()
        self.expect(":", "a parameter is written `name: Type`")
        annotation = self.type()
        return tree.Param(self.since(pattern.span), pattern, annotation)

    def struct(self) -> tree.StructItem:
        start = self.advance().span
        name = self.name()
        generics = self.where_clause(self.generic_parameters())
        if self.token.kind not in ("{", "(", ";"):
            self.unexpected("`{`")
        shape, fields = self._fields("tuple structs")
        if shape != "named":
            generics = self.where_clause(generics)
            self.expect(";")
            self.report.not_in(2026, name.span, "unit structs", f"write `struct {name.text} {{}}`")
        span = self.since(start)
        return tree.StructItem(span, name=name, generics=generics, shape=shape, fields=fields)

    def _fields(self, tuples_are: str) -> tuple[tree.Shape, list[tree.FieldItem]]:
        if self.token.kind == "{":
            return "named", self.separated(self.advance(), self._field)
        if self.token.kind != "(":
            return "unit", []
        self.beyond_editions(tuples_are)
        numbers = itertools.count()
        return "tuple", self.separated(self.advance(), lambda: self._field(next(numbers)))

    def _field(self, number: int | None = None) -> tree.FieldItem:
        self._inner_annotations()
        public = self.visibility()
        if number is None:
            name = self.name("a field name")
            self.expect(":", "a field is written `name: Type`")
        else:
            name = tree.Name(self.token.span, str(number))
        annotation = self.type()
        span = self.since(name.span)
        return tree.FieldItem(span, name=name, public=public, annotation=annotation)

    def _inner_annotations(self) -> tree.Attributes:
        start = self.token.span
        annotations = self.annotations()
        if not annotations.is_compiled:
            self.fail(Diagnostic("Rx has no `cfg` on fields and variants", start, help="remove it"))
        return annotations.attributes

    def enum(self) -> tree.EnumItem:
        start = self.advance().span
        self.report.not_in(2026, start, "enums")
        name = self.name()
        generics = self.generic_parameters()
        if self.token.kind == "where":
            self.beyond_editions("user generics")
            generics = self.where_clause(generics)
        variants = self.separated(self.expect("{"), self._variant)
        return tree.EnumItem(self.since(start), name=name, generics=generics, variants=variants)

    def _variant(self) -> tree.VariantItem:
        attributes = self._inner_annotations()
        name = self.name()
        if self.token.kind in ("{", "="):
            self.beyond_editions(_RICH_VARIANTS)
        shape, fields = self._fields(_RICH_VARIANTS)
        for field in fields:
            field.public = True
        discriminant = self.nested("field") if self.accept("=") else None
        return tree.VariantItem(
            self.since(name.span),
            name=name,
            public=True,
            attributes=attributes,
            shape=shape,
            fields=fields,
            discriminant=discriminant,
        )

    def constant(self, *, needs_value: bool) -> tree.ConstItem:
        keyword = self.advance()
        is_static = keyword.kind == "static"
        if is_static:
            self.beyond_editions("`static`", keyword.span)
        mutable = is_static and self.accept("mut")
        if mutable and not self.dialect:
            self.refuse("`static mut`", self.since(keyword.span))
        if not self.report.edition and self.accept("_"):  # there may be many of these
            name = tree.Name(self.last, f"_#{self.position}")
        else:
            name = self.name()
        self.expect(":", "a constant needs its type: `const N: usize = …;`")
        annotation = self.type()
        value = None
        if needs_value or self.token.kind != ";":
            self.expect("=")
            value = self.expression()
        self.expect(";")
        return tree.ConstItem(
            self.since(keyword.span),
            name=name,
            annotation=annotation,
            value=value,
            is_static=is_static,
            mutable=mutable,
        )

    def alias(self, *, needs_value: bool) -> tree.AliasItem:
        self.beyond_editions("type aliases")
        start = self.advance().span
        name = self.name()
        generics = self.generic_parameters()
        bounds = self.bounds() if not needs_value and self.accept(":") else []
        value = None
        if needs_value or self.token.kind == "=":
            self.expect("=")
            value = self.type()
        generics = self.where_clause(generics)
        self.expect(";")
        span = self.since(start)
        return tree.AliasItem(span, name=name, generics=generics, value=value, bounds=bounds)

    def use(self) -> list[tree.Item]:
        self.report.not_in(2025, self.advance().span, "`use`")
        leaves = self._use_tree([])
        self.expect(";")
        return [] if self.report.edition else leaves  # an edition has nothing to import

    def _use_tree(self, prefix: list[tree.Name]) -> list[tree.Item]:
        start, path = self.token.span, list(prefix)
        self.accept("::")
        while self.token.kind in SEGMENT_STARTERS:
            token = self.advance()
            if token.kind != "self" or not path:
                path.append(tree.Name(token.span, token.text))
            if not self.accept("::"):
                name = path[-1]
                if self.accept("as"):
                    name = tree.Name(self.last, "_") if self.accept("_") else self.name()
                return [tree.UseItem(self.since(start), name=name, path=path)]
        if self.token.kind == "{":
            groups = self.separated(
                self.advance(), lambda: self.inside("{", lambda: self._use_tree(path))
            )
            return [leaf for group in groups for leaf in group]
        if not self.accept("*"):
            self.unexpected("a path")
        return [tree.UseItem(self.since(start), name=tree.Name(self.last, "*"), path=path)]
