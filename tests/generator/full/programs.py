"""Whole programs. They are small, as compiling is what a sweep spends its time on, and dense."""

from tests.generator.full.items import Items
from tests.generator.full.scopes import ZERO, Variable
from tests.generator.full.statements import show
from tests.generator.full.types import BOOL, CHAR, FLOATS, INTEGERS, STR, STRING, Type

_USES = "use std::{cmp::Ordering, collections::*, rc::Rc};"
_HOLDERS = ("Vec", "Vec", "Box", "Box", "Option", "Option", "Array", "Rc", "Boxed", "VecDeque")


class FullPrograms(Items):
    def program(self):
        self._choose_types()
        makers = (self.function, self.generic_function, self.trait, self.standard_trait)
        uses = self.pick(*makers, self.function)() if self.chance(0.7) else []
        uses += self.constant() if self.chance(0.2) else []
        self.variables = [Variable("zero", ZERO)]
        body = ["let zero = getInt();"]
        body += [self.let(type_, 0) for type_ in dict.fromkeys([self.types[0], self.types[-1]])]
        for rule in [*uses, None]:
            with self.setting(prelude=[], fuel=1 if rule else 3):
                text = self.featured(rule)
                body += [*self.prelude, text]
        for _ in range(1 if uses else 3):
            self.fuel = 4
            body.append(self.statement())
        body += map(show, self.named_variables())
        main = ["fn main() {", *(f"    {line}" for line in body), "}"]
        return "\n".join(["// input: 0", _USES, *self.items.values(), *main]) + "\n"

    def _choose_types(self):
        self.types = [Type(name) for name in self.random.sample(INTEGERS, 2)]
        self.types.append(self.pick(*map(Type, FLOATS), BOOL, CHAR, STR, STRING, STRING))
        if self.chance(0.5):
            self.types.append(self._compound())
        self.types += [self.adt(self._field) if self.chance(0.7) else self._compound()] * 2

    def _compound(self):
        if self.chance(0.3):
            return Type(self.pick("tuple", "tuple", "Result"), (self.any_type(), self.any_type()))
        return Type(self.pick(*_HOLDERS), (self.any_type(),))

    def _field(self):
        """Often a pointer, so that variants hold them in different places."""
        holder = Type(self.pick("Box", "Box", "Vec"), (self.types[0],))
        return self.pick(holder, STRING) if self.chance(0.35) else self.any_type()
