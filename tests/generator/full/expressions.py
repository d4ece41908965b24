"""Random expressions of a wanted type: from rules, from constructors, and from control flow."""

from tests.generator.full.patterns import Patterns
from tests.generator.full.rules import FIXED_ITEMS, HOLE, TOPICS
from tests.generator.full.scopes import Variable
from tests.generator.full.types import BOOL, INTEGERS, Type, parse

_EVERY_RULE = [rule for rules in TOPICS.values() for rule in rules]


class Expressions(Patterns):
    def __init__(self, seed):
        super().__init__(seed)
        self.fuel = 0  # how many more expressions may be other than leaves
        self.own_rules = []  # the uses of the program's own items
        self.prelude = []  # declarations that the statement being written needs before it
        self.constructing = ()  # the types whose constructors are being written

    def expression(self, type_, depth=2, inferred=False):
        """If `inferred`, the context gives the type, and the expression need not."""
        if type_.head in ("Iter", "Ends"):
            return self._iterator(type_, depth)
        if type_.head == "slice":
            return f"{self.borrowed(Type('Vec', type_.args), depth)}[..]"
        if depth <= 0 or self.fuel <= 0 or self.chance(0.15):
            return self.leaf(type_, inferred)
        self.fuel -= 1
        return self.weighted(
            {
                lambda: self._by_rule(_EVERY_RULE, type_, depth, inferred, general=False): 8,
                lambda: self._by_rule(_EVERY_RULE, type_, depth, inferred, general=True): 1.5,
                lambda: self._by_rule(self.own_rules, type_, depth, inferred): 4,
                lambda: self._construct(type_, depth, inferred): 4,
                lambda: self._match(type_, depth): 0.7,
                lambda: self._assigning(type_, depth): 1.5,
                lambda: self._question(type_, depth): 5,
                lambda: self.leaf(type_, inferred): 0.01,
            }
        )

    def read(self, place):
        return place.text if self.definitions.is_copy(place.type) else f"{place.text}.clone()"

    def leaf(self, type_, inferred=False):
        if (place := self.place(type_)) and self.chance(0.75):
            return self.read(place)
        return self.literal(type_, inferred) or self._construct(type_, 0, inferred)

    def borrowed(self, type_, depth):
        place = self.place(type_)
        return place.text if place and self.chance(0.7) else self.expression(type_, depth)

    def _construct(self, type_, depth, inferred):
        variants = self.definitions.variants(type_)
        if not variants:
            return self._by_rule(TOPICS["constructors"], type_, depth, inferred)
        # The first variant of a recursive enum ends the recursion.
        is_deep = sum(outer == type_ for outer in self.constructing) > 1
        variant = variants[0] if is_deep else self.pick(*variants, variants[-1])
        if type_.head != "tuple" and type_.args and not inferred:
            variant = variant._replace(path=f"{variant.path}::<{', '.join(map(str, type_.args))}>")
        known = inferred or type_.head != "tuple"
        order = list(range(len(variant.fields)))
        if variant.is_named:
            self.random.shuffle(order)
        with self.setting(constructing=(*self.constructing, type_)):
            parts = {n: self.expression(variant.fields[n], depth - 1, known) for n in order}
        if not variant.is_named:
            return variant.spell(list(parts.values()))
        fields = [f"f{n}: {part}" for n, part in parts.items()]
        if len(variants) == 1 and (base := self.place(type_)) and self.chance(0.5):
            fields[-1] = f"..{self.read(base)}"
        return f"({variant.path} {{ {', '.join(fields)} }})"

    def _iterator(self, type_, depth):
        if depth > 0 and self.chance(0.85):
            wanted = type_ if self.chance(0.75) else Type("Ends", type_.args)
            return self._by_rule(TOPICS["adaptors"], wanted, depth, False)
        wanted = type_ if self.chance(0.6) else Type("Ends", type_.args)
        return self._by_rule(TOPICS["sources"], wanted, 1, False)

    def _by_rule(self, rules, type_, depth, inferred, general=None):
        """A `general` rule gives any type. Kept apart, those do not crowd out the rest."""
        fitting = [
            (rule, found)
            for rule in rules
            if rule.result.head == type_.head or rule.result.is_variable
            if general in (None, rule.result.head in ("T", "O", "C", "Z"))
            if self.definitions.unify(rule.result, type_, found := {})
        ]
        return self.fill(*self.pick(*fitting), depth, inferred) if fitting else None

    def instantiate(self, type_, found):
        for part in type_.walk():
            if part.is_variable and part not in found:
                found[part] = self.type_for(part)
        return type_.replace(found)

    def fill(self, rule, found, depth, inferred=False):
        def hole(match):
            kind, name = match.groups()
            if kind == "@":
                self.items[name] = FIXED_ITEMS[name]
                return name
            type_ = self.instantiate(parse(name), found)
            if kind.startswith("|"):
                written = filter(None, kind.strip("| ").split("; "))
                params = [
                    (p[0] == "&", self.instantiate(parse(p.lstrip("&")), found)) for p in written
                ]
                return self.closure(params, type_, max(depth - 1, 1))
            return self._hole(kind, type_, depth, inferred, changed)

        changed = {}
        for kind, name in HOLE.findall(rule.text):
            if kind == "mut " and (type_ := self.instantiate(parse(name), found)) not in changed:
                changed[type_] = self.target(type_)
        hidden = [place.root for place in changed.values()]
        with self.scope(hidden=hidden, frozen=self.frozen or rule.borrows):
            return HOLE.sub(hole, rule.text)

    def _hole(self, kind, type_, depth, inferred, changed):
        match kind:
            case ":":
                return str(type_)
            case "?":
                return "" if inferred else f"::<{type_}>"
            case "%":
                return self.specification(type_)
            case "mut ":
                return changed[type_].text
            case "&":
                return self.borrowed(type_, depth - 1)
        return self.expression(type_, depth - 1, kind == "!" or (kind == "~" and inferred))

    def target(self, type_):
        """A place to change. If there is none, the statement gets a declaration before it."""
        if not self.place(type_, writing=True):
            value = self.expression(type_, 0, True)
            self.prelude.append(f"let mut {self.declare(type_)}: {type_} = {value};")
        return self.place(type_, writing=True)

    def closure(self, params, result, depth):
        """One that only reads what it captures. `params` are (whether by reference, type)."""
        bound = []
        written = [
            self.pattern(type_, "&" * by_reference, bound, refutable=False)
            for by_reference, type_ in params
        ]
        with self.body_scope([*self.variables, *bound], frozen=True):
            self.fuel += 1
            body = self.expression(result, depth)
            if bound and self.chance(0.3):  # shows when it is called, and with what
                body = f'{{ print!("{{:?}};", {self.pick(*bound).name}); {body} }}'
        return f"|{', '.join(written)}| {body}"

    def scrutinee(self, depth, *, may_write=False):
        """Its text, its type, how it is matched, and the scope to write the arms in."""
        writing = may_write and self.chance(0.4)
        place = self.place(writing=writing)
        if place and self.chance(0.7):
            mode, text, type_ = "&mut " if writing else "&", place.text, place.type
            if type_.head == "Vec":
                text, type_ = f"{text}[..]", Type("slice", type_.args)
            scope = self.scope(hidden=[place.root] * writing, shared=[place.root])
            return mode + text, type_, mode, scope
        type_ = self.any_type()
        if not self.definitions.variants(type_) and self.chance(0.7):
            type_ = Type("tuple", (type_, self.any_type()))
        # The braces make it a value, which a `ref` binding does not borrow from a variable.
        return f"({{ {self.expression(type_, depth)} }})", type_, "", self.scope()

    def condition(self):
        return self.expression(BOOL, 1)

    def _match(self, type_, depth):
        text, matched, mode, scope = self.scrutinee(depth - 1)
        with scope:
            arms = self.arms(
                matched, mode, self.condition, lambda: self.expression(type_, depth - 1)
            )
        return f"(match {text} {{ {', '.join(arms)} }})"

    def _assigning(self, type_, depth):
        """Changes a variable that its neighbours may read, so that their order shows."""
        place = not self.frozen and self.place(type_, writing=True)
        if not place:
            return None
        value = self.expression(type_, depth - 1, True)
        operator = self.pick("=", "+=", "^=") if type_.head in INTEGERS else "="
        return f"({{ {place.text} {operator} {value}; {self.read(place)} }})"

    def _question(self, type_, depth):
        if not self.result or self.result.head not in ("Option", "Result"):
            return None
        return f"{self.expression(Type(self.result.head, (type_, *self.result.args[1:])), depth)}?"

    def parameters(self, types):
        """Variables for them, and their declarations."""
        variables = [Variable(self.fresh("p"), type_, True) for type_ in types]
        return variables, ", ".join(f"mut {v.name}: {v.type}" for v in variables)
