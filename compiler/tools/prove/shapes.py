"""Types that can be compared between two modules, each of which has its own named structs."""

from functools import cache

from compiler.ir.types import (
    ArrayType,
    FunctionType,
    StructType,
    Type,
    array_type,
    function_type,
    struct_type,
)


@cache
def shape(type_: Type) -> Type:
    """The same type, with no names for its structs."""
    if isinstance(type_, StructType):
        return struct_type(map(shape, type_.fields), type_.packed)
    if isinstance(type_, ArrayType):
        return array_type(shape(type_.element), type_.count)
    if isinstance(type_, FunctionType):
        return function_type(shape(type_.result), map(shape, type_.params), type_.variadic)
    return type_


def is_same(a: Type, b: Type) -> bool:
    return shape(a) is shape(b)
