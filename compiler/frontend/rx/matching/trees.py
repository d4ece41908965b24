"""Decision trees: what a `match` tests, in which order, and which arm each outcome leads to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from compiler.frontend.rx import typed
from compiler.frontend.rx.matching.intervals import Interval
from compiler.frontend.rx.types import Type


@dataclass(eq=False)
class Place:
    """A part of the value matched. Each part has one `Place`.

    field     `first` is the variant, and `second` the field
    element   `first` counts from the start, or if it is negative from the end
    middle    all but the `first` and the last `second` elements
    """

    type: Type
    parent: Place | None = None
    step: Literal["root", "field", "deref", "element", "middle"] = "root"
    first: int = 0
    second: int = 0


class Binding(NamedTuple):
    pattern: typed.Bind
    place: Place


@dataclass(eq=False)
class Leaf:
    """Run an arm. If it has a guard that fails, go on with `otherwise`."""

    arm: int
    otherwise: Decision | None = None


@dataclass(eq=False)
class Bind:
    """A variable in an or-pattern is bound on the way, since its place depends on the path."""

    bindings: tuple[Binding, ...]
    next: Decision


@dataclass(eq=False)
class Switch:
    """On an integer, an enum's variant or a slice's length. The cases cover all that can occur."""

    place: Place
    cases: dict[Decision, list[Interval]]


@dataclass(eq=False)
class Compare:
    """With a float, a range of floats or a string."""

    place: Place
    pattern: typed.ConstantPattern | typed.RangePattern
    then: Decision
    otherwise: Decision


@dataclass(eq=False)
class Fail:
    """No arm matches."""


Decision = Leaf | Bind | Switch | Compare | Fail


class Tree(NamedTuple):
    root: Decision
    bindings: list[list[Binding]]  # for each arm, those outside its or-patterns
    is_split: bool


def successors(decision: Decision) -> list[Decision]:
    match decision:
        case Switch():
            return list(decision.cases)
        case Compare():
            return [decision.then, decision.otherwise]
        case Bind():
            return [decision.next]
        case Leaf(otherwise=otherwise) if otherwise:
            return [otherwise]
    return []


def in_order(root: Decision) -> list[Decision]:
    """Each decision once, after all that lead to it."""
    order: list[Decision] = []
    seen, stack = {root}, [(root, successors(root))]
    while stack:
        _, rest = stack[-1]
        if not rest:
            order.append(stack.pop()[0])
        elif (following := rest.pop()) not in seen:
            seen.add(following)
            stack.append((following, successors(following)))
    return order[::-1]
