"""Checks a struct once its fields are known: a finite size, and derives that they allow."""

from compiler.frontend.rx.semantics.program import Program
from compiler.frontend.rx.types import DERIVES, Record, Type, implements, members


def check_records(program: Program) -> None:
    heights: dict[Type, int | None] = {}
    for record, item in program.records.items():
        if _height(program, record, heights) > program.limits.nesting:
            program.report.too_deep(item.name.span, program.limits.nesting)
        for field in item.fields or ():
            type_ = record.fields[field.name.text]
            for trait in DERIVES:
                if trait in record.derives and not implements(type_, trait):
                    message = f"`{record}` cannot derive `{trait}`, which `{type_}` lacks"
                    program.report.error(field.span, message, f"this field is not `{trait}`")


def _height(program: Program, type_: Type, heights: dict[Type, int | None]) -> int:
    """How many structs and arrays lie inside one another. None marks those being measured."""
    if type_ not in heights:
        heights[type_] = None
        inner = [_height(program, member, heights) for member in members(type_)]
        heights[type_] = 1 + max(inner, default=-1)
    height = heights[type_]
    if height is None:
        while not isinstance(type_, Record):
            type_ = members(type_)[0]
        program.report.error(
            program.records[type_].name.span,
            f"recursive type `{type_}` has infinite size",
            "it contains itself",
            f"put it behind `Box<{type_}>`, `Vec<{type_}>` or a reference",
        )
    return height or 0
