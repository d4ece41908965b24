"""The semantic passes, in order. Each goes on past errors, so that one run reports them all."""

from collections.abc import Collection

from compiler.frontend.rx.definitions import (
    Alias,
    AssociatedType,
    ConstDef,
    Definition,
    Function,
    Module,
    Trait,
)
from compiler.frontend.rx.program import Program
from compiler.frontend.rx.report import Report
from compiler.frontend.rx.semantics.adts import check_adts
from compiler.frontend.rx.semantics.collect import collect, index_impls
from compiler.frontend.rx.semantics.crate import Crate
from compiler.frontend.rx.semantics.impls import check_impls
from compiler.frontend.rx.semantics.library import library
from compiler.frontend.rx.semantics.objects import incompatibility
from compiler.frontend.rx.tree import Item
from compiler.support.diagnostics import START
from compiler.support.limits import Limits


def analyze(
    items: list[Item],
    report: Report,
    limits: Limits,
    dialect: bool,
    explained: Collection[str] = (),
) -> Program:
    crate = Crate(report, limits, library(), dialect)
    crate.explained = explained
    collect(items, crate.root.contents)
    index_impls(crate)
    written = [each for each in crate.definitions if not each.is_derived]
    for definition in written:
        _read_declaration(definition)
    check_adts(crate)
    check_impls(crate)
    if crate.main is None and report.edition:
        report.not_in(report.edition, START, "a program without `main`", "add `fn main() { … }`")
    for definition in written:
        if isinstance(definition, Function | ConstDef):
            body = crate.body(definition)
            if body and isinstance(definition, ConstDef) and not definition.generics:
                crate.constants.value(definition, ())
    for trait, span in list(crate.signatures.objects.items()):
        if reason := incompatibility(trait):
            report.error(span, f"the trait `{trait.name}` is not dyn compatible: {reason}")
    report.stop_on_errors()
    return Program(crate)


def _read_declaration(definition: Definition) -> object:
    """Definitions are lazy, and the errors of one that nothing uses have to be found too."""
    match definition:
        case Function():
            return definition.predicates, definition.signature
        case ConstDef() | Alias():
            return definition.type
        case AssociatedType():
            return definition.bounds
        case Trait():
            return definition.predicates, definition.implied
        case Module():
            return None
    return definition.predicates
