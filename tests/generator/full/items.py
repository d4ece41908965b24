"""Random items. Each adds the rules by which it is used, so none can call itself."""

from tests.generator.full.rules import Rule
from tests.generator.full.scopes import Variable
from tests.generator.full.statements import Statements
from tests.generator.full.types import I32, PARAMETER, STRING, T, Type, Variant

_DO = Type("do")
_BOUNDS = "Clone + std::fmt::Debug + PartialOrd + Default + 'static"
_OPERATORS = {"Add": "+", "Sub": "-", "Mul": "*", "Rem": "%", "BitOr": "|", "Shl": "<<"}


def _written(type_):
    """As a rule spells it."""
    args = ", ".join(map(_written, type_.args))
    if type_.head == "tuple":
        return f"({args})"
    return f"{type_.head}<{args}>" if args else type_.head


class Items(Statements):
    def adt(self, field_type):
        """Defines a struct or an enum, whose fields' types come from `field_type`."""
        is_enum, argument = self.chance(0.6), self.any_type() if self.chance(0.25) else None
        name = self.fresh("E" if is_enum else "S")
        own = Type(name, (T,) if argument else ())

        def variant(path, counts):
            fields = tuple(field_type() for _ in range(self.pick(*counts)))
            return Variant(path, fields, bool(fields) and self.chance(0.4))

        if is_enum:
            count = self.pick(2, 2, 3, 4)
            variants = [variant(f"{name}::V{n}", (0, 1, 2, 2, 3)) for n in range(count)]
        else:
            variants = [variant(name, (1, 2, 2, 3))]
        extra = [T] * bool(argument) + [Type("Box", (own,))] * (is_enum and self.chance(0.2))
        variants[-1] = variants[-1]._replace(fields=(*variants[-1].fields, *extra))
        self.definitions.adts[name] = variants
        self.items[name] = self._definition(own, variants)
        return own.replace({T: argument})

    def _definition(self, own, variants):
        known = self.definitions
        derives = ["Debug", "Clone", "PartialEq", "PartialOrd"] + ["Copy"] * known.is_copy(own)
        derives += ["Eq", "Ord", "Hash"] * known.is_ord(own) + ["Default"] * known.has_default(own)
        bodies = [v._replace(path=v.path.partition("::")[2]) for v in variants]
        bodies = [v.spell(list(map(str, v.fields))) for v in bodies]
        if len(variants) == 1:
            text = f"struct {own}{bodies[0]}{';' * (not variants[0].is_named)}"
        else:
            text = f"enum {own} {{ {'#[default] ' * known.has_default(own)}{', '.join(bodies)} }}"
        return f"#[derive({', '.join(derives)})]\n{text}"

    def _body(self, variables, result, statements=1):
        with self.body_scope(variables, result, fuel=4, nesting=1):
            lines = [self.statement() for _ in range(statements)]
            return f"{{ {' '.join([*lines, self.expression(result, 2, True)])} }}"

    def _uses(self, *rules):
        """Expressions may use the rules from now on. Gives them, for `main` to use each once."""
        self.own_rules += rules
        return list(rules)

    def function(self):
        name, types = self.fresh("f"), [self.any_type() for _ in range(self.pick(1, 2, 3))]
        result = self.any_type()
        result = self.pick(
            result, Type("Option", (result,)), Type("Result", (result, self.any_type()))
        )
        variables, declared = self.parameters(types)
        holes = ", ".join(f"`!{_written(type_)}`" for type_ in types)
        attribute = self.pick("", "#[inline(never)] ")
        if self.chance(0.3):
            changed = Variable("out", self.any_type(), True, True)
            body = self._body([*variables, changed], result, 2)
            head = f"{attribute}fn {name}(out: &mut {changed.type}, {declared})"
            self.items[name] = f"{head} -> {result} {body}"
            call = f"{name}(&mut `mut {_written(changed.type)}`, {holes})"
            return [Rule(_DO, f'println!("{{:?}}", {call});')]
        self.items[name] = (
            f"{attribute}fn {name}({declared}) -> {result} {self._body(variables, result)}"
        )
        pointer = f"({name} as fn({', '.join(map(str, types))}) -> {result})"
        return self._uses(Rule(result, f"{self.pick(name, name, pointer)}({holes})"))

    def generic_function(self):
        name = self.fresh("g")
        holder = self.pick(Type("Vec", (PARAMETER,)), Type("Option", (PARAMETER,)), PARAMETER)
        types = [PARAMETER, self.pick(holder, self.any_type())]
        result = self.pick(holder, Type("tuple", (self.any_type(), PARAMETER)))
        variables, declared = self.parameters(types)
        with self.setting(types=[*self.types, PARAMETER, PARAMETER, holder]):
            body = self._body(variables, result)
        head = self.pick(
            f"<Par: {_BOUNDS}>({declared}) -> {result}",
            f"<Par>({declared}) -> {result} where Par: {_BOUNDS}",
        )
        self.items[name] = f"fn {name}{head} {body}"
        general = {PARAMETER: Type("Z")}
        holes = ", ".join(f"`{_written(type_.replace(general))}`" for type_ in types)
        return self._uses(Rule(result.replace(general), f"{name}({holes})")) * 2

    def trait(self):
        name, out, arg = self.fresh("Trait"), self.any_type(), self.any_type()
        owners = self.random.sample(list(dict.fromkeys(self.types)), 2)
        variables, declared = self.parameters([arg])
        get, step, both = (self.fresh(stem) for stem in ("get", "step", "both"))
        default = f"{{ let old = self.{get}(); self.{step}(arg); (old, self.{get}()) }}"
        pair = f"fn {both}(&mut self, arg: {arg}) -> (Self::Out, Self::Out)"
        lines = [
            f"trait {name} {{ type Out; fn {get}(&self) -> Self::Out;",
            f"    fn {step}(&mut self, {declared}) -> i32 {self._body(variables, I32, 0)}",
            f"    {pair} {default} }}",
        ]
        for owner in owners:
            this = Variable("self", owner, False, True)
            lines += [f"impl {name} for {owner} {{ type Out = {out};"]
            lines += [f"    fn {get}(&self) -> {out} {self._body([this], out, 0)}"]
            if self.chance(0.7):
                body = self._body([*variables, this._replace(writable=True)], I32)
                lines += [f"    fn {step}(&mut self, {declared}) -> i32 {body}"]
            lines[-1] += " }"
        lines += [f"fn via_{get}<X: {name} + ?Sized>(x: &X) -> X::Out {{ x.{get}() }}"]
        self.items[name] = "\n".join(lines)
        first, second = map(_written, owners)
        objects = f"[Box<dyn {name}<Out = {out}>>; 2] = [Box::new(`{first}`), Box::new(`{second}`)]"
        each = f'println!("{{:?}} {{:?}}", o.{both}(`!{_written(arg)}`), via_{get}(&**o));'
        dynamic = Rule(_DO, f"{{ let mut all: {objects}; for o in &mut all {{ {each} }} }}")
        direct = self.pick(
            f"via_{get}(&`&{first}`)", f"<{owners[1]} as {name}>::{get}(&`&{second}`)"
        )
        return [dynamic, *self._uses(Rule(out, direct))]

    def standard_trait(self):
        """An operator, a conversion or `Display`, for one of the program's own types."""
        owners = [type_ for type_ in self.types if type_.head in self.items]
        if not owners:
            return self.function()
        owner, other, result = self.pick(*owners), self.any_type(), self.any_type()
        (param,), declared = self.parameters([other])
        left, right = _written(owner), _written(other)
        trait, sign = self.pick(*_OPERATORS.items())
        kind = self.pick("value", "reference", "assign", "from", "display")
        this = Variable("self", owner, kind == "assign", kind != "value")
        if kind == "assign":
            with self.body_scope([param, this], fuel=3, nesting=1):
                body = f"{{ {self.statements(2)} }}"
            head = f"std::ops::{trait}Assign<{other}> for {owner}"
            members = f"fn {trait.lower()}_assign(&mut self, {declared}) {body}"
            rule = Rule(_DO, f"`mut {left}` {sign}= `{right}`;")
        elif kind == "display":
            head = f"std::fmt::Display for {owner}"
            members = "fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result "
            with self.body_scope([this], fuel=2, frozen=True):
                shown = f'"<{{{self.specification(result)}}}>", {self.expression(result)}'
            members += f"{{ write!(f, {shown}) }}"
            rule = Rule(STRING, self.pick(f"`&{left}`.to_string()", f'format!("{{}}!", `&{left}`)'))
        elif kind == "from" and other != owner:
            head = f"From<{other}> for {owner}"
            members = f"fn from({declared}) -> Self {self._body([param], owner, 0)}"
            rule = Rule(owner, f"Into::<{owner}>::into(`{right}`)")
        else:
            sigil = "&" * this.is_reference
            head = f"std::ops::{trait}<{other}> for {sigil}{owner}"
            members = f"type Output = {result}; fn {trait.lower()}(self, {declared}) -> {result} "
            members += self._body([param, this], result, 0)
            rule = Rule(result, f"({sigil}`{sigil}{left}` {sign} `{right}`)")
        if head in self.items:
            return []
        self.items[head] = f"impl {head} {{ {members} }}"
        return [rule] if rule.result == _DO else self._uses(rule)

    def constant(self):
        """A `static` or a `const`, of a type that needs no heap."""
        type_ = self.type_for(Type("C"))
        name, keyword = self.fresh("K"), self.pick("static", "const")
        with self.body_scope([], fuel=0):
            value = self.expression(type_, 0, True)
        if self.definitions.fits(Type("A"), type_):
            other = f"{self.literal(self.type_for(Type('J')))} as u8 as {type_}"
            value = f"{value} / 3 as {type_} + {other} / 4 as {type_}"
        self.items[name] = f"{keyword} {name}: {type_} = {value};"
        return self._uses(Rule(type_, name))
