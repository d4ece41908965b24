"""The course's editions: which of the library's names each one has.

The parser refuses the syntax that an edition lacks, and a typing rule that differs says so itself.
"""

from compiler.frontend.rx import tree
from compiler.frontend.rx.definitions import AdtDef, Definition, Function, Variant
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.semantics.scopes import Named
from compiler.frontend.rx.syntax.outline import IO_ALIASES
from compiler.frontend.rx.types import (
    BOOL,
    CHAR,
    I32,
    ISIZE,
    STR,
    U32,
    USIZE,
    Array,
    Slice,
    Type,
    Variable,
    handle_name,
)
from compiler.support.diagnostics import Span

INTEGERS = (I32, U32, ISIZE, USIZE)
DERIVES = ("Copy", "Clone", "PartialEq", "Eq")

_INTEGER_IO = frozenset({*IO_ALIASES, *IO_ALIASES.values()})
_FUNCTIONS_2025 = frozenset({"print", "println", "getString", "exit", *IO_ALIASES.values()})
_FIXED_TYPES_2026 = frozenset({*(type_.name for type_ in INTEGERS), "bool", "Box", "Vec", *DERIVES})
_TYPES_WITHOUT = {"Box": 2025, "Vec": 2025, "char": 2026, "str": 2026, "String": 2026}
_MEMBERS = {
    "Box": ("new",),
    "Vec": ("new", "len", "is_empty", "push", "remove"),
    "String": ("from", "len", "as_str", "as_mut_str", "append"),
}


def check_redefinition(report: Report, item: tree.Item) -> None:
    fixed = _FIXED_TYPES_2026 if isinstance(item, tree.StructItem) else _INTEGER_IO
    if item.name.text in fixed:
        report.not_in(2026, item.name.span, f"redefining `{item.name.text}`")


def check_name(report: Report, named: Named, name: str, span: Span) -> None:
    """For the first segment of a path that the program wrote."""
    owner = named.adt if isinstance(named, Variant) else named
    if not report.edition or (isinstance(owner, Definition) and not owner.is_library):
        return
    if isinstance(named, Function) and name in IO_ALIASES:
        report.not_in(2025, span, f"`{name}`", f"write `{IO_ALIASES[name]}`")
    elif isinstance(named, Function) and name in _FUNCTIONS_2025:
        if name not in _INTEGER_IO:
            report.not_in(2026, span, f"the built-in `{name}`")
    elif named in (CHAR, STR) or (isinstance(named, AdtDef) and named.handle):
        report.not_in(_TYPES_WITHOUT[name], span, f"the built-in type `{name}`")
    elif named is not BOOL and named not in INTEGERS:
        report.not_in(report.edition, span, f"`{name}`")


def has_member(owner: Type, name: str) -> bool:
    """Whether the course's language gives the type this method or function of the library."""
    if name == "to_string":
        return owner in INTEGERS or (type(owner) is Variable and owner.name == Variable.INTEGER)
    if name == "len" and (owner is STR or isinstance(owner, Array | Slice)):
        return True
    return name == "clone" or name in _MEMBERS.get(handle_name(owner), ())


def check_member(report: Report, member: Definition, span: Span) -> None:
    if member.is_library and member.name in ("clone", "to_string"):
        edition = 2025 if member.name == "clone" else 2026
        report.not_in(edition, span, f"the built-in `{member.name}`")


_NOT_CONSTANT: dict[type[tree.Node], str] = {
    **dict.fromkeys((tree.Call, tree.MethodCall), "a call"),
    **dict.fromkeys((tree.Break, tree.Continue, tree.Return), "a jump"),
    **dict.fromkeys((tree.While, tree.Loop), "a loop"),
    tree.Block: "a block",
    tree.If: "an `if`",
    tree.Borrow: "a borrow",
    tree.Deref: "a dereference",
    tree.Assign: "an assignment",
}


def allows_constant(report: Report, expr: tree.Expr) -> bool:
    if not report.edition:
        return True
    for node in tree.walk(expr):
        if what := _NOT_CONSTANT.get(type(node)):
            advice = "constants are made of literals, constants, operators, arrays and structs"
            report.error(node.span, f"a constant expression cannot contain {what}", help=advice)
            return False
    simple = expr.operand if isinstance(expr, tree.Unary) and expr.op == "-" else expr
    is_negated_twice = simple is not expr and isinstance(simple, tree.IntLiteral)
    if is_negated_twice or not isinstance(simple, tree.IntLiteral | tree.BoolLiteral | tree.Path):
        report.not_in(2026, expr.span, "constant expressions beyond a literal or a constant's name")
    return True
