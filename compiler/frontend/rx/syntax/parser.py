"""Items, and so whole programs. `use` and lifetime syntax are parsed, then dropped."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.absent import absent, absent_macro
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.syntax.cursor import ParseError
from compiler.frontend.rx.syntax.lexer import Token
from compiler.frontend.rx.syntax.statements import ITEM_STARTERS, StatementParser
from compiler.support.diagnostics import Diagnostic, Span

_DIALECT_ATTRIBUTES = ("export", "import", "inline", "noinline", "cold")
_PATH_SEGMENTS = ("name", "self", "Self", "super", "crate")
_ONLY_MEMBERS = "an `impl` holds only functions and constants"
_NO_GLOBALS = "outside functions there are only items: use a `const`, or move this into `main`"


class Parser(StatementParser):
    def __init__(
        self, tokens: list[Token], owners: list[str], report: Report, nesting: int, dialect: bool
    ) -> None:
        super().__init__(tokens, report, nesting, dialect)
        self.owners = owners

    def program(self) -> list[tree.Item]:
        items = self._items()
        while self.token.kind == "}":
            brace = self.advance()
            if self.report.is_whole:
                self.report.error(brace.span, "unexpected `}`", "it closes nothing")
            self.report.is_whole = False
            items += self._items()
        return items

    def _items(self) -> list[tree.Item]:
        items = []
        while self.token.kind not in ("}", "end"):
            start, self.allows_struct = self.position, True
            is_indented = self.token.span.column > 1 and not self.levels
            if is_indented and not self.report.is_whole and self.token.kind not in ITEM_STARTERS:
                # The rest of a function that an earlier error closed too soon.
                self._skip_item(start)
                continue
            try:
                if item := self.item():
                    items.append(item)
            except ParseError:
                self._skip_item(start)
        return items

    def _skip_item(self, start: int) -> None:
        self.skip_from(start, ITEM_STARTERS)
        while self.token.kind not in ITEM_STARTERS and self.token.kind not in ("}", "end"):
            self.skip_from(self.position, ITEM_STARTERS)

    def item(self) -> tree.Item | None:
        start = self.token.span
        derives, attributes = self._attributes()
        self._visibility()
        kind = self.token.kind
        if derives and kind not in ("struct", "enum"):
            self.report.error(derives[0].span, "only a struct or an enum can derive")
        match kind:
            case "fn":
                return self._function(attributes)
            case "struct":
                return self._struct(start, derives)
            case "enum":
                return self._enum(start, derives)
            case "impl":
                return self._impl()
            case "const":
                return self._constant(attributes)
            case "static" if self.dialect:
                return self._constant(attributes)
            case "use" if self.levels[-1:] == ["impl"]:
                self.fail(Diagnostic(_ONLY_MEMBERS, start))
            case "use":
                self.report.not_in(2025, self.advance().span, "`use`")
                self._use_tree()
                self.expect(";")
                return None
            case "name" if self.peek().kind == "!":
                self.fail(absent_macro(self.token.text, self.token.span))
        advice = _NO_GLOBALS if kind in ("let", "name") else ""
        self.unexpected("an item (`fn`, `struct`, `enum`, `const` or `impl`)", advice)

    def _visibility(self) -> None:
        if self.token.kind == "pub":
            self.report.add(absent("`pub`", self.advance().span))
            if self.token.kind == "(":
                self.separated(self.advance(), self.advance)

    def _attributes(self) -> tuple[list[tree.Name], tree.Attributes]:
        derives: list[tree.Name] = []
        others: tree.Attributes = []
        while self.token.kind == "#":
            self.report.not_in(2025, self.advance().span, "attributes")
            is_inner = self.accept("!")
            opener = self.expect("[", "comments start with `//`")
            name = self.name()
            if name.text == "derive" and not is_inner:
                derives += self.separated(self.expect("("), self.name)
            elif self.dialect and name.text in _DIALECT_ATTRIBUTES:
                argument = ""
                if self.accept("("):
                    argument = self.expect("string").content
                    self.expect(")")
                others.append((name.text, argument))
            else:
                advice = "remove it: the only attribute is `#[derive(…)]`"
                what = f"{'inner ' * is_inner}attribute `{name.text}`"
                self.fail(Diagnostic(f"Rx has no {what}", name.span, help=advice))
            self.close(opener)
        return derives, others

    def _function(self, attributes: tree.Attributes) -> tree.FnItem:
        symbol = self.owners[self.position]
        start = self.advance().span
        name = self.name()
        lifetimes = self._lifetime_parameters()
        opener = self.expect("(")
        receiver, params = self._receiver()
        if params and not self.accept(",") and self.token.kind != ")":
            self.unclosed(opener, "`,` or `)`")
        params += self.separated(opener, self._parameter)
        returns = self.type() if self.accept("->") else None
        bounds = self._where_clause()
        body = None
        if "import" in dict(attributes):
            self.expect(";")
        elif self.token.kind == ":":
            self.unexpected("`->` or `{`", "a result type is written `-> T`")
        else:
            body = self.block()
        span = self.since(start)
        return tree.FnItem(
            span, name, symbol, receiver, params, returns, body, attributes, lifetimes or bounds
        )

    def _receiver(self) -> tuple[tree.Receiver, list[tree.Binding]]:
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
        if self.token.kind == ":":
            self.refuse("`self: T` parameters", self.since(start))
        span = self.since(start)
        own_type = tree.NamedType(span, "Self")
        if not is_reference:
            return "self", [tree.Binding(span, "self", mutable, own_type)]
        binding = tree.Binding(span, "self", False, tree.RefType(span, mutable, own_type))
        return "&mut self" if mutable else "&self", [binding]

    def _parameter(self) -> tree.Binding:
        if "self" in (self.token.kind, self.peek().kind):
            self.fail(Diagnostic("`self` must be the first parameter", self.token.span))
        binding = self.binding()
        self.expect(":", "a parameter is written `name: Type`")
        binding.annotation = self.type()
        return binding

    def _lifetime_parameters(self) -> Span | None:
        """Their span, if there are any."""
        start = self.token.span
        if not self.accept("<") or self.accept(">"):
            return None
        while not self.accept(">"):
            if not self.accept("lifetime"):
                self.refuse("user generics")
            if self.accept(":"):
                self._lifetime_bounds()
            if not self.accept(",") and self.token.kind != ">":
                self.unexpected("`,` or `>`")
        return self.since(start)

    def _lifetime_bounds(self) -> None:
        while self.accept("lifetime") and self.accept("+"):
            pass
        if self.token.kind == "name":
            self.refuse("traits")

    def _where_clause(self) -> Span | None:
        """Its span, if it bounds anything."""
        start = self.token.span
        if not self.accept("where"):
            return None
        self.report.not_in(2025, start, "`where`")
        is_empty = self.token.kind in ("{", ";")
        while self.token.kind not in ("{", ";"):
            if not self.accept("lifetime"):
                self.type()
            self.expect(":")
            self._lifetime_bounds()
            if not self.accept(","):
                break
        return None if is_empty else self.since(start)

    def _struct(self, start: Span, derives: list[tree.Name]) -> tree.StructItem:
        self.advance()
        name = self.name()
        self._lifetime_parameters()
        self._where_clause()
        if self.token.kind == "(":
            self.refuse("tuple structs")
        fields = None
        if self.accept(";"):
            self.report.not_in(2026, name.span, "unit structs", f"write `struct {name.text} {{}}`")
        else:
            fields = self.separated(self.expect("{"), self._field)
        return tree.StructItem(self.since(start), name, fields, derives)

    def _field(self) -> tree.FieldItem:
        self._visibility()
        name = self.name("a field name")
        self.expect(":", "a field is written `name: Type`")
        annotation = self.type()
        return tree.FieldItem(self.since(name.span), name, annotation)

    def _enum(self, start: Span, derives: list[tree.Name]) -> tree.EnumItem:
        self.report.not_in(2026, self.advance().span, "enums")
        name = self.name()
        self._lifetime_parameters()
        variants = self.separated(self.expect("{"), self._variant)
        return tree.EnumItem(self.since(start), name, variants, derives)

    def _variant(self) -> tree.Name:
        name = self.name()
        if self.token.kind in ("(", "{", "="):
            self.refuse("enum variants with data or explicit values")
        return name

    def _constant(self, attributes: tree.Attributes) -> tree.ConstItem:
        keyword = self.advance()
        if self.token.kind == "fn":
            self.refuse("`const fn`", keyword.span.to(self.token.span))
        if keyword.kind == "static":
            self.expect("mut")
        name = self.name()
        self.expect(":", "a constant needs its type: `const N: usize = …;`")
        annotation = self.type()
        self.expect("=")
        value = self.expression()
        self.expect(";")
        span, is_static = self.since(keyword.span), keyword.kind == "static"
        return tree.ConstItem(span, name, annotation, value, is_static, attributes)

    def _impl(self) -> tree.ImplItem:
        start = self.advance().span
        self._lifetime_parameters()
        owner = self.type()
        if self.token.kind == "for":
            self.refuse("traits", self.since(start))
        if not isinstance(owner, tree.NamedType) or owner.arguments:
            self.fail(Diagnostic("`impl` needs a struct or enum of this program", owner.span))
        self._where_clause()
        opener = self.expect("{")
        members = []
        for item in self.inside("impl", self._items):
            if isinstance(item, tree.FnItem | tree.ConstItem):
                members.append(item)
            else:
                self.report.error(item.name.span, _ONLY_MEMBERS)
        self.close(opener)
        return tree.ImplItem(self.since(start), tree.Name(owner.span, owner.name), members)

    def _use_tree(self) -> None:
        self.accept("::")
        while self.token.kind in _PATH_SEGMENTS:
            self.advance()
            if not self.accept("::"):
                if self.accept("as") and not self.accept("_"):
                    self.name()
                return
        if self.token.kind == "{":
            self.separated(self.advance(), lambda: self.inside("{", self._use_tree))
        elif not self.accept("*"):
            self.unexpected("a path")
