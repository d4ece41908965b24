"""Lists of items, and so modules, traits, `impl` blocks and whole programs."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.syntax.attributes import Annotations
from compiler.frontend.rx.syntax.cursor import ParseError
from compiler.frontend.rx.syntax.declarations import DeclarationParser
from compiler.frontend.rx.syntax.lexer import Token
from compiler.frontend.rx.syntax.statements import ITEM_STARTERS
from compiler.support.diagnostics import Diagnostic

_ONLY_MEMBERS = "an `impl` or a trait holds only functions, constants and types"
_NO_GLOBALS = "outside functions there are only items: use a `const`, or move this into `main`"


class Parser(DeclarationParser):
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
                is_inner = self.peek().kind == "!"
                annotations = self.annotations(of_item=True)
                if not is_inner or self.token.kind not in ("}", "end"):
                    items += self.item(annotations)
            except ParseError:
                self._skip_item(start)
        return items

    def _skip_item(self, start: int) -> None:
        self.skip_from(start, ITEM_STARTERS)
        while self.token.kind not in ITEM_STARTERS and self.token.kind not in ("}", "end"):
            self.skip_from(self.position, ITEM_STARTERS)

    def item(self, annotations: Annotations) -> list[tree.Item]:
        public = self.visibility()
        within = self.levels[-1] if self.levels else ""
        if self.token.kind == "use" and within in ("impl", "trait"):
            self.fail(Diagnostic(_ONLY_MEMBERS, self.token.span))
        if annotations.derives and self.token.kind not in ("struct", "enum"):
            self.report.error(annotations.derives[0].span, "only a struct or an enum can derive")
        items = self.use() if self.token.kind == "use" else [self._definition(within == "trait")]
        for item in items:
            item.public, item.attributes = public, annotations.attributes
            if isinstance(item, tree.StructItem | tree.EnumItem):
                item.derives = annotations.derives
        return items if annotations.is_compiled else []

    def _definition(self, in_trait: bool) -> tree.Item:
        token, following = self.token, self.peek().kind
        match token.kind:
            case "fn" | "const" if "fn" in (token.kind, following):
                return self.function(needs_body=not in_trait and not self.dialect)
            case "struct":
                return self.struct()
            case "enum":
                return self.enum()
            case "const" | "static":
                return self.constant(needs_value=not in_trait)
            case "type":
                return self.alias(needs_value=not in_trait)
            case "impl":
                return self._impl()
            case "trait":
                return self._trait_item()
            case "mod":
                return self._module()
            case "extern" if following == "crate":
                self.refuse("other crates")
            case "name" if token.text == "union" and following == "name":
                self.refuse("unions")
            case "name" if following == "!":
                self.check_macro(tree.Name(token.span, token.text))
        advice = _NO_GLOBALS if token.kind in ("let", "name") else ""
        self.unexpected("an item, such as `fn`, `struct`, `enum`, `const` or `impl`", advice)

    def _members(self, level: str) -> list[tree.Item]:
        opener = self.expect("{")
        members = []
        for item in self.inside(level, self._items):
            if level == "mod" or isinstance(item, tree.FnItem | tree.ConstItem | tree.AliasItem):
                members.append(item)
            else:
                self.report.error(item.name.span, _ONLY_MEMBERS)
        self.close(opener)
        return members

    def _impl(self) -> tree.ImplItem:
        start = self.advance().span
        generics = self.generic_parameters()
        trait, owner = None, self.type()
        if self.accept_beyond_editions("for", "traits"):
            if not isinstance(owner, tree.PathType):
                self.fail(Diagnostic("expected a trait before `for`", owner.span))
            trait, owner = owner.path, self.type()
        is_plain = isinstance(owner, tree.PathType) and not owner.path.segments[-1].arguments
        if self.report.edition and not is_plain:
            self.fail(Diagnostic("`impl` needs a struct or enum of this program", owner.span))
        generics = self.where_clause(generics)
        items = self._members("impl")
        name = tree.Name(owner.span, owner.path.name if isinstance(owner, tree.PathType) else "")
        span = self.since(start)
        return tree.ImplItem(
            span, name=name, generics=generics, trait=trait, owner=owner, items=items
        )

    def _trait_item(self) -> tree.TraitItem:
        self.beyond_editions("traits")
        start = self.advance().span
        name = self.name()
        generics = self.generic_parameters()
        supertraits = self.bounds() if self.accept(":") else []
        generics = self.where_clause(generics)
        items = self._members("trait")
        return tree.TraitItem(
            self.since(start), name=name, generics=generics, supertraits=supertraits, items=items
        )

    def _module(self) -> tree.ModItem:
        self.beyond_editions("modules")
        start = self.advance().span
        name = self.name()
        if self.token.kind == ";":
            self.refuse("modules in other files", self.since(start))
        items = self._members("mod")
        return tree.ModItem(self.since(start), name=name, items=items)
