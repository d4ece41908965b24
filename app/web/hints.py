"""Adds to msgspec's complaint about a value or a field what could stand in its place."""

import re
from collections.abc import Iterator

from msgspec import inspect

_HAS_CHOICES = ("Invalid enum value", "Object contains unknown field")


def with_choices(complaint: str, body: type) -> str:
    if not complaint.startswith(_HAS_CHOICES):
        return complaint
    place = re.search(r"`\$([^`]*)`$", complaint)
    path = place[1].split(".")[1:] if place else []
    choices = dict.fromkeys(map(str, _choices(inspect.type_info(body), path)))
    return f"{complaint}. Use one of: {', '.join(choices)}" if choices else complaint


def _choices(type_: inspect.Type, path: list[str]) -> Iterator[object]:
    match type_:
        case inspect.UnionType():
            for member in type_.types:
                yield from _choices(member, path)
        case inspect.DictType():
            yield from _choices(type_.key_type, path)
        case inspect.LiteralType():
            yield from type_.values
        case inspect.StructType():
            for field in type_.fields:
                if not path:
                    yield field.encode_name
                elif field.encode_name == path[0]:
                    yield from _choices(field.type, path[1:])
