"""Random statements, each on one line, so that a failing program is easy to cut down."""

from tests.generator.full.expressions import Expressions
from tests.generator.full.rules import TOPICS
from tests.generator.full.scopes import ZERO, Variable
from tests.generator.full.types import Type

_FEATURED = [
    rules for topic, rules in TOPICS.items() if topic not in ("sources", "adaptors", "constructors")
]
_CHANGES = [rule for rules in _FEATURED for rule in rules if rule.result.head == "do"]


def show(*variables):
    listed = ", ".join(variable.name for variable in variables)
    return f'println!("{" ".join(["{:?}"] * len(variables))}", {listed});' if variables else ""


class Statements(Expressions):
    nesting = 0

    def statement(self):
        nests = self.nesting < 2 and self.fuel > 0
        self.fuel -= 1
        with self.setting(prelude=[], nesting=self.nesting + 1):
            text = self.weighted(
                {
                    self.featured: 5 * (self.fuel > 0),
                    self.let: 1,
                    self._late_let: 0.5 * nests,
                    self._move: 1,
                    self._assign: 3,
                    self._change: 2 * (self.fuel > 0),
                    self._borrow: 0.7 * nests,
                    self._match_statement: 2.5 * nests,
                    self._if_let: 1 * nests,
                    self._let_else: 3,
                    self._loop: (4 if self.labels else 2) * nests,
                    self._jump: 4,
                    self._closure: 1.5 * nests,
                    self.show_one: 0.5,
                }
            )
            return " ".join([*self.prelude, text])

    def statements(self, most=1):
        with self.scope():
            body = [self.statement() for _ in range(self.random.randint(1, most))]
            return " ".join([*body, self.show_one()])

    def show_one(self):
        variables = self.named_variables()[-2:]
        return show(self.pick(*variables)) if variables else "println!();"

    def featured(self, rule=None):
        """A rule of any topic, whatever types the program has."""
        rule, found = rule or self.pick(*self.pick(*_FEATURED, TOPICS["numbers"])), {}
        if rule.result.head == "do":
            return self.fill(rule, found, 2)
        type_, inferred = self.instantiate(rule.result, found), self.chance(0.5)
        value = self.fill(rule, found, 3 if "`Iter<" in rule.text else 2, inferred)
        return f"let mut {self.declare(type_)}{f': {type_}' * inferred} = {value};"

    def _change(self):
        """Changes a variable that is there already."""
        place = self.place(writing=True)
        fitting = [r for r in _CHANGES if place and f"`mut {place.type.head}" in r.text]
        return self.featured(self.pick(*fitting)) if fitting else None

    def let(self, type_=None, depth=2):
        type_, inferred = type_ or self.any_type(), self.chance(0.6)
        value = self.expression(type_, depth, inferred)
        return f"let mut {self.declare(type_)}{f': {type_}' * inferred} = {value};"

    def _late_let(self):
        type_, condition = self.any_type(), self.condition()
        first, second = self.expression(type_, 1), self.expression(type_, 1, True)
        name = self.declare(type_)
        return (
            f"let mut {name}; if {condition} {{ {name} = {first}; }} else {{ {name} = {second}; }}"
        )

    def _movable(self):
        return [variable for variable in self.variables if variable.block == self.block]

    def _move(self):
        if not self._movable():
            return None
        variable, bound = self.pick(*self._movable()), []
        self.variables.remove(variable)
        pattern = self.pattern(variable.type, "", bound, refutable=False)
        self.variables += bound
        return f"let {pattern} = {variable.name};"

    def _assign(self):
        place = self.place(writing=True)
        if not place or place.type.head == "slice":
            return None
        is_number = self.definitions.fits(Type("A"), place.type)
        operator = self.pick("=", "+=", "-=", "*=") if is_number else "="
        return f"{place.text} {operator} {self.expression(place.type, 2, True)};"

    def _borrow(self):
        place = self.place(writing=True)
        if not place:
            return None
        other, name = self.place(place.type, writing=True), self.fresh("r")
        value = f"if {self.condition()} {{ &mut {place.text} }} else {{ &mut {other.text} }}"
        with self.scope([Variable(name, place.type, True, True)], hidden=[place.root, other.root]):
            return f"{{ let {name} = {value}; {self._assign() or ''} {self.statements()} }}"

    def _match_statement(self):
        text, type_, mode, scope = self.scrutinee(1, may_write=True)

        def body():
            change = (self.chance(0.4) and self._assign()) or ""
            return f'{{ print!("{self.fresh("arm")} "); {change} {self.show_one()} }}'

        with scope:
            return f"match {text} {{ {' '.join(self.arms(type_, mode, self.condition, body))} }}"

    def _if_let(self):
        (text, type_, mode, scope), bound = self.scrutinee(1, may_write=True), []
        pattern = self.pattern(type_, mode, bound)
        with scope, self.scope(bound):
            then = self.statements()
        otherwise = f" else {{ {self.statements()} }}" if self.chance(0.4) else ""
        return f"if let {pattern} = {text} {{ {then} }}{otherwise}"

    def _exit(self):
        if self.labels:
            return f"{self.pick('break', 'continue')} {self.pick('', *self.labels)}"
        return self.result and f"return {self.expression(self.result, 1, True)}"

    def _jump(self):
        jump = self._exit()
        return jump and f"if {self.condition()} {{ {jump}; }}"

    def _let_else(self):
        if not (jump := self._exit()):
            return None
        type_, bound = self.pick(self.any_type(), Type("Option", (self.any_type(),))), []
        value, pattern = self.expression(type_, 1), self.pattern(type_, "", bound)
        self.variables += bound
        return f"let {pattern} = ({{ {value} }}) else {{ {jump}; }};"

    def _loop(self):
        label, name, bound, hidden, shared = self.fresh("'l"), self.fresh("w"), [], [], []
        lists = [
            p for p in self.places(writing=True) if p.type.head in ("Vec", "Array", "VecDeque")
        ]
        item, start = self.any_type(), ""
        if lists and self.chance(0.6):
            place, mode = self.pick(*lists), self.pick("&", "&mut ")
            (shared if mode == "&" else hidden).append(place.root)
            pattern = self.pattern(place.type.args[0], mode, bound, refutable=False)
            head = f"for {pattern} in {mode}{place.text}"
        elif self.chance(0.5):
            # The iterator may borrow any variable that it sees, so the body changes only the rest.
            changed = [variable for variable in self.named_variables() if self.chance(0.5)]
            shared = [variable for variable in self.variables if variable not in changed]
            with self.scope(hidden=changed, frozen=True):
                source = self.expression(Type("Iter", (item,)), 1)
            head = f"for {self.pattern(item, '', bound, refutable=False)} in {source}"
        elif self.chance(0.5):
            start = f"let mut {name} = {self.expression(Type('Vec', (item,)), 1)}; "
            head = f"while let Some({self.pattern(item, '', bound, 2)}) = {name}.pop()"
        else:
            start = f"let mut {name} = 0; "
            head = f"while {{ {name} += 1; {name} < 4 }}"
        with self.scope(bound, hidden=hidden, shared=shared, labels=[*self.labels, label]):
            return f"{start}{label}: {head} {{ {self.statements(2)} }}"

    def _closure(self):
        """One that changes what it captures, by reference or in copies of its own."""
        name, by_move, result = self.fresh("c"), self.chance(0.5), self.any_type()
        captured = [v for v in self.named_variables() if self.chance(0.6)]
        if by_move:
            captured = [v for v in captured if v in self._movable()]
            moved = [v for v in captured if not self.definitions.is_copy(v.type)]
            self.variables[:] = [v for v in self.variables if v not in moved]
        (param,), declared = self.parameters([self.any_type()])
        zero = [variable for variable in self.variables if variable.type == ZERO]
        with self.body_scope([*zero, param, *captured], result):
            body = f"{self._assign()} {self.statements()} {self.expression(result, 1, True)}"
        closure = f"{'move ' * by_move}|{declared}| -> {result} {{ {body} }}"
        signature = f"dyn FnMut({param.type}) -> {result}"
        made = self.pick(
            f" = {closure}",
            f": Box<{signature} + '_> = Box::new({closure})",
            f": &mut {signature} = &mut {closure}",
        )
        with self.scope(hidden=[] if by_move else captured):
            calls = [f"{name}({self.expression(param.type, 1, True)})" for _ in range(2)]
            between = self._assign() or ""
        uses = f"let first = {calls[0]}; {between} (first, {calls[1]})"
        both = self.declare(Type("tuple", (result, result)))
        return f"let mut {both} = {{ let mut {name}{made}; {uses} }};"
