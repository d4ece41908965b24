"""What is in scope, and the discipline that keeps the borrow checker content.

A value that is not `Copy` is cloned, or moved in the block that declared it. While a variable is
borrowed it is read-only, and while it is borrowed mutably it is out of sight.
"""

from contextlib import contextmanager
from typing import NamedTuple

from tests.generator.choices import Choices
from tests.generator.full.types import FLOATS, INTEGERS, Definitions, Type

ZERO = Type("zero")  # of a variable that holds 0, which the optimiser cannot know


class Variable(NamedTuple):
    name: str
    type: Type
    writable: bool = False
    is_reference: bool = False
    block: int = -1  # how deep the block that may move it is


class Place(NamedTuple):
    text: str
    type: Type
    root: Variable


class Scopes(Choices):
    def __init__(self, seed):
        super().__init__(seed)
        self.definitions = Definitions()
        self.types = []  # the few that this program mostly uses
        self.items = {}  # their text, by name
        self.variables = []
        self.block = 0
        self.frozen = False  # whether expressions must not assign
        self.labels = []  # of the loops around
        self.result = None  # what `return` and `?` may give

    @contextmanager
    def setting(self, **values):
        before = {name: getattr(self, name) for name in values}
        vars(self).update(values)
        yield
        vars(self).update(before)

    def scope(self, added=(), *, hidden=(), shared=(), **values):
        hidden, shared = ({v.name for v in group} for group in (hidden, shared))
        hidden |= {variable.name for variable in added}
        kept = [
            variable._replace(writable=False) if variable.name in shared else variable
            for variable in self.variables
            if variable.name not in hidden
        ]
        return self.setting(variables=[*kept, *added], block=self.block + 1, **values)

    def body_scope(self, variables, result=None, **values):
        """The scope of a function or closure, which no jump leaves."""
        values = {"labels": [], "result": result, "frozen": False, **values}
        return self.setting(variables=list(variables), block=self.block + 1, **values)

    def declare(self, type_):
        self.variables.append(Variable(self.fresh("v"), type_, True, block=self.block))
        return self.variables[-1].name

    def named_variables(self):
        return [variable for variable in self.variables if variable.type != ZERO]

    def places(self, *, writing=False):
        found = [
            Place(f"(*{v.name})" if v.is_reference else v.name, v.type, v)
            for v in self.named_variables()
            if v.writable or not writing
        ]
        for text, type_, root in found:
            variants = self.definitions.variants(type_)
            if len(variants) == 1:
                base = root.name if text == f"(*{root.name})" else text
                fields = zip(variants[0].labels(), variants[0].fields, strict=True)
                found += [Place(f"{base}.{label}", part, root) for label, part in fields]
            elif type_.head == "Array":
                found.append(Place(f"{text}[{self.pick(0, 1, 2)}]", type_.args[0], root))
            elif type_.head == "Box" or (type_.head == "Rc" and not writing):
                found.append(Place(f"(*{text})", type_.args[0], root))
        return found

    def place(self, type_=None, *, writing=False):
        found = [place for place in self.places(writing=writing) if type_ in (None, place.type)]
        return self.pick(*found, *found[-2:]) if found else None

    def any_type(self):
        return self.pick(*self.types)

    def type_for(self, variable):
        fitting = [type_ for type_ in self.types if self.definitions.fits(variable, type_)]
        if not fitting or (variable.head in "JG" and self.chance(0.7)):
            scalars = map(Type, INTEGERS + FLOATS)
            fitting = [type_ for type_ in scalars if self.definitions.fits(variable, type_)]
        return self.pick(*fitting)
