"""Follows a path through modules, and says why when a name cannot be found or used."""

from compiler.frontend.rx import tree
from compiler.frontend.rx.absent import ABSENT_TYPES, ABSENT_VALUES
from compiler.frontend.rx.definitions import AdtDef, Definition, Function, Module, Trait
from compiler.frontend.rx.semantics import editions
from compiler.frontend.rx.semantics.scopes import Named, Namespace, Scope, member_of
from compiler.frontend.rx.types import PRIMITIVES, Adt
from compiler.support.diagnostics import Span, did_you_mean


def follow(
    path: tree.Path, scope: Scope, namespace: Namespace, what: str
) -> tuple[Named, int] | None:
    """What the path names once past its modules, and at which segment. None after an error."""
    segments, last = path.segments, len(path.segments) - 1
    first = segments[0]
    found = _start(first, scope, "types" if last else namespace, "type" if last else what, last > 0)
    at = 0
    while isinstance(found, Module) and at < last:
        module, segment = found, segments[at + 1]
        found = member_of(module, segment.name, namespace if at + 1 == last else "types", scope)
        if found is None and module.is_library and module.name in PRIMITIVES:
            return PRIMITIVES[module.name], at  # after `use std::f64`, `f64::MAX` is the type's
        at += 1
        if found is None:
            _not_in_module(scope, module, segment.name, segment.span, what if at == last else "")
        elif first.name != tree.STD and not is_usable(scope, found, segment.span):
            return None
    if isinstance(found, Module) and found.is_library and found.name in PRIMITIVES:
        found = PRIMITIVES[found.name]
    return (found, at) if found else None


def _start(
    segment: tree.Segment, scope: Scope, namespace: Namespace, what: str, is_prefix: bool
) -> Named | None:
    name, report = segment.name, scope.crate.report
    if name == "Self":
        own = scope.owner.self_type if scope.owner else None
        if own is None:
            report.error(segment.span, "`Self` means something only inside an `impl` or a struct")
        return own
    if param := scope.parameter(name):
        return param
    found = scope.start(name, namespace)
    if found is None:
        _not_found(scope, name, segment.span, namespace, what, is_prefix)
        return None
    if name != tree.STD:
        editions.check_name(report, found, name, segment.span)
    return found if is_usable(scope, found, segment.span) else None


def is_usable(scope: Scope, named: Named, span: Span) -> bool:
    """Reports what is private, or is in the library only to be refused by name."""
    if not isinstance(named, Definition) or scope.crate.is_library:
        return True
    report = scope.crate.report
    if named.is_library and not isinstance(named, Module):
        advice = dict(named.item.attributes).get("absent")
        if advice is not None:
            report.error(span, f"Rx has no `{named.qualified_name}`", help=advice)
            return False
    if scope.can_see(named):
        return True
    advice = "" if named.is_library else "declare it with `pub`"
    report.error(span, f"{named.KIND} `{named.name}` is private", "private", advice)
    return not named.is_library


def _not_in_module(scope: Scope, module: Module, name: str, span: Span, what: str) -> None:
    tables = module.contents.tables.values()
    names = [known for table in tables for known in table if scope.can_see(table[known])]
    advice = did_you_mean(name, names)
    if module.is_library:
        prefix, outer = module.name, module
        while outer is not module.outer.crate.root:
            outer = outer.outer.module
            prefix = f"{outer.name}::{prefix}"
        advice = ABSENT_TYPES.get(name) or ABSENT_VALUES.get(name) or advice
        scope.crate.report.error(span, f"Rx has no `{prefix}::{name}`", help=advice)
    else:
        message = f"cannot find {what or 'module or type'} `{name}` in `{module.name}`"
        scope.crate.report.error(span, message, "not found", advice)


def _not_found(
    scope: Scope, name: str, span: Span, namespace: Namespace, what: str, is_prefix: bool
) -> None:
    report = scope.crate.report
    for outer in scope.outwards():
        for use in outer.imports.get(name, ()):
            if _blame_import(outer, use, namespace):
                return
    if namespace == "values" and not scope.declared and name in _parameter_names(scope):
        message = f"cannot evaluate this constant: `{name}` is a variable"
        report.error(span, message, help="declare it with `const`")
        return
    if namespace == "types" and name in ABSENT_TYPES and not _elsewhere(scope, name, namespace):
        report.error(span, f"Rx has no `{name}`", help=ABSENT_TYPES[name])
        return
    advice = _value_advice(scope, name, what) if namespace == "values" else ""
    advice = advice or _elsewhere(scope, name, namespace)
    if not advice:
        names = scope.names(namespace) + list(scope.crate.library.module("prelude").imports)
        if namespace == "types":
            names += [*PRIMITIVES, "Simd", "Mask"]
        elif what == "function":
            names += scope.crate.library.module("rx").tables["values"]
        else:
            names += scope.variables
        advice = did_you_mean(name, names)
    if is_prefix and name.islower():
        what, advice = "module", advice or "Rx has no crates but `std`"
    report.error(span, f"cannot find {what} `{name}` in this scope", "not found", advice)


def _parameter_names(scope: Scope) -> list[str]:
    params = scope.owner.item.params if isinstance(scope.owner, Function) else []
    return [p.pattern.name for p in params if isinstance(p.pattern, tree.NamePattern)]


def _blame_import(scope: Scope, use: tree.UseItem, namespace: Namespace) -> bool:
    """Report the segment at which an import goes wrong, unless it is good for another namespace."""
    if scope.follow(use, "types" if namespace == "values" else "values"):
        return False
    report = scope.crate.report
    steps = scope.steps([name.text for name in use.path], namespace)
    for step, name in zip(steps, use.path, strict=False):
        if not scope.can_see(step):
            is_usable(scope, step, name.span)
            return True
    if len(steps) == len(use.path):
        return False
    name = use.path[len(steps)]
    if steps and isinstance(steps[-1], Module):
        _not_in_module(scope, steps[-1], name.text, name.span, "item")
    else:
        advice = "" if steps else "Rx has no crates but `std`"
        report.error(name.span, f"unresolved import `{name.text}`", "not found", advice)
    return True


def _elsewhere(scope: Scope, name: str, namespace: Namespace) -> str:
    """The `use` that would bring the name into scope."""
    crate = scope.crate
    for outer in scope.outwards():
        if outer.owner is not scope.owner and outer.parameter(name):
            return "an item cannot use the generic parameters of the one around it"
    for enum in crate.all(AdtDef):
        if name in enum.variants_by_name:
            return f"did you mean `{enum.name}::{name}`?"
    for module in (crate.root, *crate.all(Module)):
        if name in module.contents.tables[namespace] and module is not scope.module:
            names = [name]
            while module is not crate.root:
                names.append(module.name)
                module = module.outer.module
            return f"import it: `use crate::{'::'.join(reversed(names))};`"
    if crate.report.edition or namespace == "values":
        return ""
    if name in crate.library.root.contents.tables["types"]:
        return f"import it: `use std::{name};`"
    found = crate.library.everything.tables["types"].get(name)
    if isinstance(found, AdtDef | Trait) and found.public:
        return f"import it: `use std::{found.outer.module.name}::{name};`"
    return ""


def _value_advice(scope: Scope, name: str, what: str) -> str:
    owner = scope.owner
    own = owner.self_type if owner else None
    if name == "self":
        return "a method takes `self`, `&self` or `&mut self` as its first parameter"
    if name in scope.declared:
        return f"the `{name}` declared earlier lives only to the end of its block"
    if any(name in outer.declared for outer in scope.outwards()):
        return "an item cannot see the variables around it: pass the value as a parameter"
    if scope.find(name, "types") and not name.islower():
        return f"`{name}` is a type: write `{name} {{ … }}` or `{name}::…`"
    if (
        isinstance(own, Adt)
        and not own.head.is_enum
        and what == "value"
        and name in own.head.variants[0].positions
    ):
        return f"did you mean `self.{name}`?"
    if isinstance(owner, Function) and owner.parent and name in owner.parent.members:
        return f"did you mean `Self::{name}`?"
    return ABSENT_VALUES.get(name, "")
