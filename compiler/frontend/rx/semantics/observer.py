"""The checker, watched for the Steps tab: the scopes that it opens, and what each name finds."""

from msgspec.structs import replace

from compiler.frontend.rx import tree, typed
from compiler.frontend.rx.definitions import Definition, Function, Variant
from compiler.frontend.rx.semantics.checker import Checker, Rules
from compiler.frontend.rx.semantics.scopes import Named, Namespace, Scope
from compiler.frontend.rx.semantics.unify import resolved
from compiler.frontend.rx.types import Type
from compiler.support.diagnostics import Span
from compiler.trace.syntax_steps import Binding, ScopeStep, ScopeSteps

_LIBRARY = 0  # the outermost scope


class ObservedChecker(Checker):
    def __init__(self, function: Function, rules: Rules) -> None:
        super().__init__(function.scope, rules, function.predicates)
        self._log = log = ScopeSteps(function.item.span, ["the library"])
        self._open: list[tuple[int, Span]] = []
        self._numbers: dict[Scope, int] = {}
        self._locals: dict[typed.Local, int] = {}
        self._items: dict[tuple[int, Namespace, str], int] = {}
        for scope in reversed(list(function.scope.outwards())):
            if scope is function.scope.module.contents:
                is_root = scope.module is self.crate.root
                self._add_scope("the file" if is_root else f"mod {scope.module.name}", scope)
            elif scope.imports or any(scope.tables.values()):
                self._add_scope("a block around the function", scope)
        if function.generics:
            self._add_scope("generic parameters")
        log.outer = len(log.scopes)

    def open_scope(self, kind: str, syntax: tree.Node) -> int:
        items = self.crate.block_scopes.get(syntax) if isinstance(syntax, tree.Block) else None
        number = self._add_scope(f"{kind}, line {syntax.span.line}", items)
        self._open.append((number, syntax.span))
        self._log.steps.append(ScopeStep("open", number, syntax.span))
        return super().open_scope(kind, syntax)

    def forget(self, mark: int) -> None:
        self._log.steps.append(ScopeStep("close", *self._open.pop()))
        super().forget(mark)

    def declare(self, local: typed.Local) -> None:
        if self._open and not local.name.startswith("$"):  # desugaring's own
            log = self._log
            self._locals[local] = len(log.bindings)
            log.steps.append(ScopeStep("declare", len(log.bindings), local.span))
            log.bindings.append(Binding(local.name, "", self._open[-1][0], local.span, True))
        super().declare(local)

    def infer(self, syntax: tree.Expr, expected: Type | None = None) -> typed.Expr:
        if isinstance(syntax, tree.Path):
            self._look_up(syntax)
        elif isinstance(syntax, tree.Call) and isinstance(callee := syntax.callee, tree.Path):
            is_variable = len(callee.segments) == 1 and callee.name in self.scope.variables
            if not is_variable:  # a variable's turn comes when it is inferred
                self._look_up(callee)
        return super().infer(syntax, expected)

    def steps(self) -> ScopeSteps:
        """Once the body is checked. Scopes that hold no name are left out."""
        log = self._log
        for local, number in self._locals.items():
            log.bindings[number].meaning = str(resolved(local.type))
        used = {binding.scope for binding in log.bindings}
        kept = [s for s in log.steps if s.action in ("declare", "lookup") or s.subject in used]
        return replace(log, steps=kept)

    def _add_scope(self, title: str, items: Scope | None = None) -> int:
        number = len(self._log.scopes)
        self._log.scopes.append(title)
        if items:
            self._numbers[items] = number
            for name, item in items.tables["values"].items():
                self._item(number, "values", name, item)
        return number

    def _item(self, scope: int, namespace: Namespace, name: str, named: Named) -> int:
        bindings = self._log.bindings
        number = self._items.setdefault((scope, namespace, name), len(bindings))
        if number == len(bindings):
            kind = named.KIND if isinstance(named, Definition | Variant) else "type"
            span = named.span if isinstance(named, Definition) and not named.is_library else None
            bindings.append(Binding(name, kind, scope, span))
        return number

    def _look_up(self, path: tree.Path) -> None:
        """Of `Type::member`, only the first name is looked up in the scopes."""
        if path.owner:
            return
        first, is_alone = path.segments[0], len(path.segments) == 1
        name, scope, found = first.name, self.scope, None
        namespace: Namespace = "values" if is_alone else "types"
        if is_alone and name in scope.variables:
            found = self._locals.get(scope.variables[name])
        elif parameter := scope.parameter(name):
            found = self._item(self._log.outer - 1, namespace, name, parameter)
            self._log.bindings[found].meaning = "generic parameter"
        elif named := scope.find(name, namespace):
            holders = (s for s in scope.outwards() if s.member(name, namespace, scope) is named)
            holder = next((self._numbers[s] for s in holders if s in self._numbers), _LIBRARY)
            found = self._item(holder, namespace, name, named)
        if found is not None:
            self._log.steps.append(ScopeStep("lookup", found, first.span))
