"""First pass: enter every item in its scope, so that order of declaration does not matter."""

from typing import TypeVar

from compiler.frontend.rx import tree
from compiler.frontend.rx.report import listed
from compiler.frontend.rx.semantics.builtins import INTEGER_IO
from compiler.frontend.rx.semantics.program import Member, Program, Scope
from compiler.frontend.rx.types import DERIVES, ERROR, INTEGERS, Enum, Record, Type
from compiler.support.diagnostics import did_you_mean

_T = TypeVar("_T")

_FIXED_TYPES_2026 = frozenset({*INTEGERS, "bool", "Box", "Vec", *DERIVES})


def collect(program: Program, items: list[tree.Item], scope: Scope) -> None:
    """All names first: an `impl` or a function's body may use a type that is declared later."""
    for item in items:
        _declare(program, item, scope)
    for item in items:
        if isinstance(item, tree.ImplItem):
            _impl(program, item, scope)
        elif isinstance(item, Member):
            _enter(program, item, Scope(scope))


def define(program: Program, table: dict[str, _T], name: tree.Name, value: _T, what: str) -> None:
    if name.text in table:
        message = f"the {what} `{name.text}` is defined more than once"
        program.report.error(name.span, message, "defined again here", "rename or remove one")
    else:
        table[name.text] = value


def _declare(program: Program, item: tree.Item, scope: Scope) -> None:
    name = item.name
    if isinstance(item, Member):
        if name.text in INTEGER_IO:
            program.report.not_in(2026, name.span, f"redefining `{name.text}`")
        define(program, scope.values, name, item, "name")
    elif isinstance(item, tree.StructItem):
        if name.text in _FIXED_TYPES_2026:
            program.report.not_in(2026, name.span, f"redefining `{name.text}`")
        record = Record(name.text, {}, _derives(program, item.derives), item.fields is None)
        define(program, scope.types, name, record, "type")
        if record.is_unit and scope.types[name.text] is record:
            define(program, scope.values, name, record, "name")
        program.records[record] = item
        program.scopes[item] = Scope(scope, record)
    elif isinstance(item, tree.EnumItem):
        _derives(program, item.derives)
        enum = Enum(name.text)
        for number, variant in enumerate(item.variants):
            define(program, enum.variants, variant, number, "variant")
        define(program, scope.types, name, enum, "type")


def _derives(program: Program, names: list[tree.Name]) -> frozenset[str]:
    found: dict[str, tree.Name] = {}
    for name in names:
        if name.text not in DERIVES:
            advice = did_you_mean(name.text, DERIVES) or f"Rx can derive {listed(DERIVES)}"
            program.report.error(name.span, f"cannot derive `{name.text}`", help=advice)
        elif found.setdefault(name.text, name) is not name:
            program.report.error(name.span, f"`{name.text}` is derived more than once")
    for trait, needed in (("Copy", "Clone"), ("Eq", "PartialEq")):
        if trait in found and needed not in found:
            message = f"deriving `{trait}` needs `{needed}` too"
            program.report.error(found[trait].span, message, help=f"add `{needed}` to the list")
    return frozenset(found)


def _impl(program: Program, impl: tree.ImplItem, scope: Scope) -> None:
    owner: Type = scope.find_type(impl.name.text) or ERROR
    if owner is ERROR:
        known = [name for outer in scope.outwards() for name in outer.types]
        message = f"`impl` needs a struct or enum of this program, and `{impl.name.text}` is none"
        program.report.error(impl.name.span, message, help=did_you_mean(impl.name.text, known))
    members = {} if owner is ERROR else program.members.setdefault(owner, {})
    for item in impl.items:
        define(program, members, item.name, item, "associated name")
        _enter(program, item, Scope(scope, owner))


def _enter(program: Program, item: Member, scope: Scope) -> None:
    program.scopes[item] = scope
    if isinstance(item, tree.ConstItem):
        program.constants.append(item)
    else:
        program.functions.append(item)
        _nested_items(program, item, scope)


def _nested_items(program: Program, root: tree.Node, scope: Scope) -> None:
    work = tree.children(root)[::-1]
    while work:
        node = work.pop()
        if isinstance(node, tree.Block) and node.items:
            inner = Scope(scope, scope.self_type, scope.variables, scope.declared)
            program.scopes[node] = inner
            collect(program, node.items, inner)
            _nested_items(program, node, inner)
        elif not isinstance(node, tree.Item):
            work += reversed(tree.children(node))
