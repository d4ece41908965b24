"""The names of a generic function's or a template's instances."""

import re


def without_type_arguments(name: str) -> str:
    """`Vec<Option<i32>>.push` gives `Vec.push`."""
    kept, depth = [], 0
    for piece in re.split(r"(->|[<>])", name):
        if piece == "<":
            depth += 1
        elif piece == ">" and depth:
            depth -= 1
        elif not depth:
            kept.append(piece)
    return "".join(kept)
