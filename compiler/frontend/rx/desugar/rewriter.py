"""Walks the tree, replacing each piece of sugar and saying what it became."""

import re
from collections.abc import Callable
from inspect import get_annotations
from typing import Any

from compiler.frontend.rx import tree
from compiler.frontend.rx.desugar import control
from compiler.frontend.rx.desugar.build import Builder
from compiler.frontend.rx.desugar.derives import derived_impls
from compiler.frontend.rx.desugar.macros import expand
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.syntax.outline import unique_symbol
from compiler.frontend.rx.tree import Expr
from compiler.support.diagnostics import SourceError

# Is told the symbol of the function (or "" outside any), the new node, and what happened.
Remark = Callable[[str, tree.Node, str], None]

_NODES = {
    name: kind
    for name, kind in vars(tree).items()
    if isinstance(kind, type) and issubclass(kind, tree.Node) and kind is not tree.Name
}


def _fields_with_nodes(kind: type[tree.Node]) -> tuple[str, ...]:
    """Types, paths and patterns too, since any of them may hold an array's length."""
    written = {name: text for base in kind.__mro__ for name, text in get_annotations(base).items()}
    others = (name for name, text in written.items() if _NODES.keys() & re.findall(r"\w+", text))
    return tuple(dict.fromkeys([*tree.CHILD_FIELDS.get(kind, ()), *others]))


_BELOW = {kind: names for kind in _NODES.values() if (names := _fields_with_nodes(kind))}


def desugar(
    items: list[tree.Item], report: Report, remark: Remark | None = None
) -> list[tree.Item]:
    """Changes the items in place, and returns them."""
    rewriter = _Rewriter(report, remark or (lambda *_: None))
    rewriter.items(items)
    for method in rewriter.derived_methods:  # the program's own functions have the first choice
        method.symbol = unique_symbol(method.symbol, rewriter.symbols)
    return items


class _Rewriter:
    def __init__(self, report: Report, remark: Remark) -> None:
        self.report, self.remark = report, remark
        self.function = ""
        self.symbols: dict[str, int] = {}
        self.derived_methods: list[tree.FnItem] = []

    def items(self, items: list[tree.Item]) -> None:
        result: list[tree.Item] = []
        for item in items:
            outer = self.function
            if isinstance(item, tree.FnItem):
                self.function = item.symbol
                self.symbols[item.symbol] = 0
            self.below(item)
            self.function = outer
            result.append(item)
            if isinstance(item, tree.StructItem | tree.EnumItem):
                result += [self._derived(impl) for impl in derived_impls(item, self.report)]
        items[:] = result

    def _derived(self, impl: tree.ImplItem) -> tree.ImplItem:
        self.derived_methods += [item for item in impl.items if isinstance(item, tree.FnItem)]
        if impl.trait and ("implicit", "") not in impl.attributes:
            message = f"`derive({impl.trait.name})` became an `impl` for `{impl.name.text}`"
            self.remark(self.function, impl, message)
        return impl

    def below(self, node: tree.Node) -> None:
        for name in _BELOW.get(type(node), ()):
            child = getattr(node, name)
            if not child:
                continue
            if name == "items":
                self.items(child)
            elif type(child) is list:
                child[:] = [self.rewrite(each) for each in child]
            else:
                setattr(node, name, self.rewrite(child))

    def rewrite(self, node: tree.Node) -> tree.Node:
        if handler := _HANDLERS.get(type(node)):
            return handler(self, node)
        if type(node) in _BELOW:
            self.below(node)
        return node

    def _became(self, node: Expr, message: str) -> Expr:
        self.remark(self.function, node, message)
        return node

    def for_loop(self, node: tree.For) -> Expr:
        self.below(node)
        message = "`for` became a `loop` that calls the iterator's `next` until it gives `None`"
        return self._became(control.for_loop(node), message)

    def _condition(self, holder: tree.Arm | tree.While) -> bool:
        """Rewrites all but the condition's `let` parts themselves, and says if there are any."""
        if not control.has_let(holder.condition):
            self.below(holder)
            return False
        joined = None
        for part in control.conjuncts(holder.condition):
            if type(part) is tree.LetCondition:
                self.below(part)
            done: Any = part if type(part) is tree.LetCondition else self.rewrite(part)
            joined = tree.Binary(holder.condition.span, "&&", joined, done) if joined else done
        assert joined
        holder.condition = joined
        self.below(holder.body)
        return True

    def while_loop(self, node: tree.While) -> Expr:
        if not self._condition(node):
            return node
        message = "`while let` became a `loop` around a `match`, whose last arm is `break`"
        return self._became(control.while_let(node, self.report), message)

    def conditional(self, node: tree.If) -> Expr:
        lets = [self._condition(arm) for arm in node.arms]
        if node.otherwise:
            self.below(node.otherwise)
        if not any(lets):
            return node
        message = "`if let` became a `match`, whose `_` arm is the `else`"
        return self._became(control.if_let(node, self.report), message)

    def question_mark(self, node: tree.Try) -> Expr:
        self.below(node)
        message = "`?` became a `match` that goes on with the value or returns the failure"
        return self._became(control.question_mark(node), message)

    def range(self, node: tree.Range) -> Expr:
        self.below(node)
        literal = control.range_struct(node)
        return self._became(literal, f"the range became a `{literal.path.name}`, a plain struct")

    def assignment(self, node: tree.Assign) -> tree.Node:
        if node.op or not control.is_destructured(node.target):
            self.below(node)
            return node
        block = control.destructuring(node)
        self.below(block)
        message = "the assignment became a `let` with a pattern, then one `=` for each place"
        return self._became(block, message)

    def macro(self, node: tree.Macro) -> Expr:
        self.below(node)
        try:
            expansion, words = expand(node)
        except SourceError as error:
            for diagnostic in error.diagnostics:
                self.report.add(diagnostic)
            return Builder(node.span).never()
        return self._became(expansion, f"`{node.name.text}!` became {words}")

    def underscore(self, node: tree.Underscore) -> Expr:
        self.report.error(node.span, "`_` is not a value")
        return Builder(node.span).never()

    def stray_let(self, node: tree.LetCondition) -> Expr:
        message = "in a condition, `let` can only be joined to other parts by `&&`"
        self.report.error(node.span, message)
        return Builder(node.span).never()


_HANDLERS: dict[type[tree.Node], Callable[[_Rewriter, Any], tree.Node]] = {
    tree.For: _Rewriter.for_loop,
    tree.While: _Rewriter.while_loop,
    tree.If: _Rewriter.conditional,
    tree.Try: _Rewriter.question_mark,
    tree.Range: _Rewriter.range,
    tree.Assign: _Rewriter.assignment,
    tree.Macro: _Rewriter.macro,
    tree.Underscore: _Rewriter.underscore,
    tree.LetCondition: _Rewriter.stray_let,
}
