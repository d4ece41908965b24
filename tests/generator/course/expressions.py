"""Random expressions of a wanted type, over the variables in scope.

Programs are well defined by construction: a reference never outlives its target, a `Vec` is never
empty, and a value that owns heap storage is cloned rather than moved. Indices and divisors are
safe, except in the few programs that are `risky`, where the fault itself is the expected result.
"""

import re
from dataclasses import dataclass

from tests.generator.choices import Choices
from tests.generator.course.types import (
    BOOL,
    I32,
    STRING,
    U32,
    Array,
    Box,
    Enum,
    Int,
    Record,
    Ref,
    Simd,
    Type,
    Vec,
    members,
    owns_heap,
)

EDGES = (0, 1, -1, 2, 31, 32, 255, 2047, 2048, -2048, -2049, 4096, 65535, 2**31 - 1, -(2**31))
DIVISORS = (
    1,
    2,
    3,
    4,
    5,
    7,
    8,
    10,
    16,
    100,
    641,
    4096,
    65537,
    1000000007,
    2**31 - 1,
    2**31,
    -1,
    -7,
)
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
# What a program has most of: "loops" walk long arrays, "copies" pass few aggregates around.
FLAVOURS = ("mixed", "loops", "copies", "heap", "mixed", "simd", "loops", "heap", "copies", "loops")
_LEAVES_SCOPE = re.compile(r"\b(break|continue)\b")
STEPS = 1500  # about how many statements one function may execute, callees included


@dataclass
class Variable:
    name: str
    type: Type
    writable: bool = True
    is_reference: bool = False
    below: int = 0  # of a `usize` that can serve as an index: it stays under this


@dataclass
class Function:
    name: str
    params: list[Type]
    result: Type | None
    owner: Record | None = None  # of a method, whose first parameter is `self`
    is_recursive: bool = False  # its last parameter is the depth
    steps: int = 0


@dataclass
class Earlier:
    """An expression that may be written again, for the passes that look for repeats."""

    text: str
    type: Type
    steps: int  # of one evaluation
    size: int  # in expressions, since the length of the text differs in Rust's spelling
    is_pure: bool


def parts(type_):
    return [type_.inner] if isinstance(type_, Box | Vec) else members(type_)


def reaches(type_, wanted):
    return type_ == wanted or any(reaches(part, wanted) for part in parts(type_))


def turbofish(type_):
    return str(type_).replace("<", "::<", 1)


class Expressions(Choices):
    def __init__(self, seed, *, portable, as_rust):
        super().__init__(seed)
        self.portable = portable
        self.as_rust = as_rust
        self.flavour = FLAVOURS[seed % len(FLAVOURS)]
        self.risky = self.chance(0.08)
        self.variables: list[Variable] = []
        self.functions: list[Function] = []
        self.types: list[Type] = []
        self.earlier: list[Earlier] = []  # in scope, as the variables are
        self.pure = 0  # while above zero, nothing with an effect is made
        self.repeats = 1  # how often the code being made will run
        self.steps = 0
        self.size = 0  # how many expressions have been written

    def integer_type(self):
        return self.pick(I32, I32, U32)

    def purely(self, make, *args):
        self.pure += 1
        made = make(*args)
        self.pure -= 1
        return made

    def place(self, wanted, *, writing=False, among=None, in_heap=True):
        fitting = [
            variable
            for variable in (self.variables if among is None else among)
            if (variable.writable or not writing)
            and reaches(variable.type, wanted)
            and (in_heap or variable.type == wanted or not owns_heap(variable.type))
        ]
        if not fitting:
            return None
        arrays = [v for v in fitting if parts(v.type)] if self.flavour == "loops" else []
        variable = self.pick(
            *self.pick(fitting, fitting[-4:], arrays or fitting, arrays or fitting)
        )
        text, type_ = variable.name, variable.type
        if variable.is_reference and (type_ == wanted or isinstance(type_, Box | Vec)):
            text = f"(*{text})"
        while type_ != wanted:
            text, type_ = self._step(text, type_, wanted, writing)
        return text

    def _step(self, text, type_, wanted, writing):
        if isinstance(type_, Record):
            name = self.pick(*(n for n, field in type_.fields.items() if reaches(field, wanted)))
            return f"{text}.{name}", type_.fields[name]
        if isinstance(type_, Box):
            return f"(*{text})", type_.inner
        if isinstance(type_, Array):
            return f"{text}[{self.index(type_.length)}]", type_.inner
        index = self.pick("0", f"{text}.len() - 1", f"{self.leaf(U32)} as usize % {text}.len()")
        holder = f"unbound(&mut {text})" if self.as_rust and writing else text
        return f"{holder}[{index}]", type_.inner

    def index(self, length):
        slack = self.risky and self.chance(0.1)
        counters = [v for v in self.variables if 0 < v.below <= length + slack]
        if counters and self.chance(0.9):
            counter = self.pick(*counters)
            room = self.random.randint(0, length + slack - counter.below)
            others = [v for v in counters if v.below * counter.below <= length]
            if others and self.chance(0.5):  # as in a matrix that is stored row by row
                other = self.pick(*others)
                width = self.pick(other.below, other.below, 1, other.name)
                return f"{counter.name} * {width} + {other.name}"
            mirrored = counter.name if slack else f"{length - 1} - {counter.name}"
            return self.pick(counter.name, counter.name, f"{counter.name} + {room}", mirrored)
        if self.chance(0.6):
            return str(self.random.randrange(length))
        scalars = [v for v in self.variables if isinstance(v.type, Int) and not v.is_reference]
        number = self.pick(*scalars).name if scalars else "3"
        mask = (1 << (length.bit_length() - 1 + slack)) - 1
        forms = (f"({number} as u32 % {length + slack})", f"({number} & {mask})")
        return f"{self.pick(*forms)} as usize"

    def borrow(self, reference, among=None):
        """rustc gets `unbound` around a borrow, so that it too lets two of them alias."""
        target, mutable = reference.inner, reference.mutable
        # Rust frees what a vector outgrows. In Rx only a removed element's handles go stale.
        in_heap = not self.portable and not owns_heap(target)
        place = self.place(target, writing=mutable, among=among, in_heap=in_heap)
        if place is None:
            return None
        text = f"&mut {place}" if mutable else f"&{place}"
        return f"{'unbound' if mutable else 'shared'}({text})" if self.as_rust else text

    def literal(self, type_, value=None):
        if value is None:
            small, wide = self.random.randint(-3, 20), self.random.getrandbits(32)
            value = self.pick(small, small, small, self.pick(*EDGES), self.pick(*EDGES), wide)
        value = type_.wrap(value)
        return f"({value}i32)" if value < 0 else f"{value}{'' if type_ is I32 else type_}"

    def leaf(self, type_):
        counters = [v.name for v in self.variables if v.below]
        if counters and self.chance(0.25):
            return f"({self.pick(*counters)} as {type_})"
        plain = [v for v in self.variables if not owns_heap(v.type)]
        return (self.chance(0.85) and self.place(type_, among=plain)) or self.literal(type_)

    def expression(self, type_, depth=2):
        steps, size = self.steps, self.size
        self.size += 1
        text = self._expression(type_, depth)
        if depth > 0:
            each = (self.steps - steps) // self.repeats
            self.earlier.append(Earlier(text, type_, each, self.size - size, bool(self.pure)))
        return text

    def _repeat(self, type_):
        fitting = [
            earlier
            for earlier in self.earlier
            if earlier.type == type_
            and (earlier.is_pure or not self.pure)
            and self.steps + earlier.steps * self.repeats <= STEPS
            and not _LEAVES_SCOPE.search(earlier.text)
            and earlier.size < 16
        ]
        if not fitting:
            return None
        chosen = self.pick(*fitting[-5:])
        self.steps += chosen.steps * self.repeats
        self.size += chosen.size
        return chosen.text

    def _expression(self, type_, depth):
        options = {lambda: self._read(type_): 6 if depth > 0 else 12}
        options[lambda: self._repeat(type_)] = 5 if depth > 0 else 1
        if depth > 0:
            options[lambda: self._choice(type_, depth)] = 1
            options[lambda: self.call(type_, depth)] = 3
            options[lambda: self.returned_place(type_)] = 3
            options[lambda: self.block_expression(type_, depth)] = 0.4
        if isinstance(type_, Int):
            options[lambda: self.leaf(type_) if self.chance(0.4) else self.literal(type_)] = 4
            options[lambda: self._integer(type_, depth - 1)] = 18 if depth > 0 else 0
        elif type_ is BOOL:
            options[lambda: self._condition(depth - 1)] = 24
        else:
            options[lambda: self._construct(type_, depth - 1)] = 6
        return self.weighted(options)

    def block_expression(self, type_, depth):
        raise NotImplementedError

    def _read(self, type_):
        place = self.place(type_)
        return f"{place}.clone()" if place and owns_heap(type_) else place

    def returned_place(self, type_):
        """What a call's result refers to, which is a part of one of its arguments."""
        call = self.call(Ref(type_, True), 1)
        return call and f"(*{call})"

    def _choice(self, type_, depth):
        condition = self.expression(BOOL, depth - 1)
        then, otherwise = (self.expression(type_, depth - 1) for _ in range(2))
        return f"(if ({condition}) {{ {then} }} else {{ {otherwise} }})"

    def call(self, result, depth, function=None):
        fitting = [function] if function else [f for f in self.functions if f.result == result]
        fitting = [f for f in fitting if self.steps + f.steps * self.repeats <= STEPS or function]
        if self.pure or not fitting:
            return None
        function = self.pick(*fitting)
        args = [self.argument(param, depth - 1) for param in function.params]
        if None in args:
            return None
        self.steps += function.steps * self.repeats
        if function.is_recursive:
            args.append(f"{self.leaf(I32)} & 3")
        if function.owner:
            return f"({args[0]}).{function.name}({', '.join(args[1:])})"
        return f"{function.name}({', '.join(args)})"

    def argument(self, type_, depth):
        return self.borrow(type_) if isinstance(type_, Ref) else self.expression(type_, depth)

    def _integer(self, type_, depth):
        def operand():
            return self.expression(type_, depth)

        other = U32 if type_ is I32 else I32
        return self.weighted(
            {
                lambda: f"({operand()} {self.pick(*'++--**&|^')} {operand()})": 12,
                lambda: f"({operand()} {self.pick('<<', '>>')} {self.shift_count(depth)})": 3,
                lambda: self._division(type_, operand(), depth): 4,
                lambda: f"({self.pick('!', '-' if type_.signed else '!')}{operand()})": 1,
                lambda: f"({self.expression(self.pick(other, other, BOOL), depth)} as {type_})": 3,
                lambda: self._measure(type_, depth): 3,
            }
        )

    def shift_count(self, depth):
        if self.chance(0.6):
            return str(self.pick(1, 2, 31, 32, self.random.randrange(40)))
        return self.expression(self.integer_type(), depth)

    def _division(self, type_, dividend, depth):
        op = self.pick("/", "%")
        if self.chance(0.6):
            divisor = self.literal(type_, self.pick(*DIVISORS))
        else:
            divisor = self.expression(type_, depth)
            if not (self.risky and self.chance(0.3)):
                divisor = self.pick(f"({divisor} | 1)", f"(({divisor} & 15) + 1)")
        if self.as_rust:
            return f"{type_}::wrapping_{'div' if op == '/' else 'rem'}({dividend}, {divisor})"
        return f"({dividend} {op} {divisor})"

    def _measure(self, type_, depth):
        """An integer that says something about a string or a vector."""
        source = self.pick(*self.types)
        if isinstance(source, Simd):
            vector = self.expression(source, depth)
            operation = self.pick("sum", "product", "min", "max", "and", "or", "xor")
            forms = (
                f"{vector}.reduce_{operation}()",
                f"{vector}[{self.index(source.length)}]",
                f"{self._mask(source, depth)}.count_ones()",
            )
            return f"({self.pick(*forms)} as {type_})"
        place = (source is STRING or isinstance(source, Vec)) and self.place(source)
        return f"({place}.len() as {type_})" if place else None

    def _condition(self, depth):
        def comparison():
            type_ = self.integer_type()
            left = self.expression(type_, depth)
            return f"({left} {self.pick(*COMPARISONS)} {self.expression(type_, depth)})"

        def equality():
            type_ = self.pick(*self.types)
            if isinstance(type_, Simd) and self.chance(0.7):
                return f"{self._mask(type_, depth)}.{self.pick('any', 'all')}()"
            left, right = (self.purely(self.expression, type_, 0) for _ in range(2))
            return f"({left} {self.pick('==', '!=')} {right})"

        def logic():
            op = self.pick("&&", "&&", "||", "||", "&", "|", "^", "<", "==")
            return f"({self.expression(BOOL, depth)} {op} {self.expression(BOOL, depth)})"

        return self.weighted(
            {
                comparison: 10,
                lambda: f"({self.leaf(I32)} & {self.pick(1, 2, 3)} == 0)": 3,
                lambda: self.pick("true", "false"): 1,
                equality: 1.5 if depth >= 0 else 0,
                logic: 5 if depth >= 0 else 0,
                lambda: f"(!{self.expression(BOOL, depth)})": 1 if depth >= 0 else 0,
            }
        )

    def _construct(self, type_, depth):
        if isinstance(type_, Enum):
            return f"{type_}::{self.pick(*type_.variants)}"
        if isinstance(type_, Record):
            fields = self.random.sample(list(type_.fields.items()), len(type_.fields))
            listed = ", ".join(f"{name}: {self.expression(field, depth)}" for name, field in fields)
            return f"({type_} {{ {listed} }})"
        if isinstance(type_, Array):
            return self._array(type_, depth)
        if isinstance(type_, Simd):
            return self._vector(type_, depth)
        if isinstance(type_, Box):
            return f"{turbofish(type_)}::new({self.expression(type_.inner, depth)})"
        if isinstance(type_, Vec):
            name, count = self.fresh("w"), self.pick(1, 1, 2)
            pushes = (f"{name}.push({self.expression(type_.inner, depth)});" for _ in range(count))
            start = f"let mut {name}: {type_} = {turbofish(type_)}::new();"
            return f"({{ {start} {' '.join(pushes)} {name} }})"
        text = self.pick("", "a", "collect", "a longer piece of text")
        return self.pick(f'String::from("{text}")', f"({self.leaf(I32)}).to_string()")

    def _array(self, array, depth):
        inner, length = array.inner, array.length
        if isinstance(inner, Int) and length < 16 and self.chance(0.3):
            return f"[{', '.join(self.literal(inner) for _ in range(length))}]"
        if owns_heap(inner) or (length <= 4 and not parts(inner) and self.chance(0.5)):
            return f"[{', '.join(self.expression(inner, depth) for _ in range(length))}]"
        is_zero = isinstance(inner, Int) and self.chance(0.3)
        return f"[{self.literal(inner, 0) if is_zero else self.expression(inner, depth)}; {length}]"

    def _mask(self, vector, depth):
        relation = self.pick("eq", "ne", "lt", "le", "gt", "ge")
        return f"{self.expression(vector, depth)}.simd_{relation}({self.expression(vector, depth)})"

    def _vector(self, vector, depth):
        def operand():
            return self.expression(vector, depth)

        def lane():
            return self.random.randint(vector.lane.low, vector.lane.high)

        name = turbofish(vector)
        binary = self.pick("simd_min", "simd_max", "saturating_add", "saturating_sub")
        distance = self.random.randrange(vector.length + 1)
        unary = self.pick(
            "count_ones()",
            "reverse()",
            "abs()" if vector.lane.signed else "reverse()",
            f"rotate_elements_{self.pick('left', 'right')}::<{distance}>()",
            f"shift_elements_{self.pick('left', 'right')}::<{distance}>({lane()})",
            f"cast::<{self.pick('u3', 'i5', 'u8', 'i16')}>().cast::<{vector.lane}>()",
        )
        deep = depth >= 0
        return self.weighted(
            {
                lambda: f"{name}::splat({self.leaf(I32)} as {vector.scalar})": 1,
                lambda: f"{name}::from_array({[lane() for _ in range(vector.length)]})": 2,
                lambda: f"({operand()} {self.pick(*'+-*&|^', '<<', '>>')} {operand()})": 8 * deep,
                lambda: f"({operand()} {self.pick('<<', '>>')} {self.shift_count(0)})": 2 * deep,
                lambda: f"({operand()} {self.pick(*'/%')} ({operand()} | {name}::splat(1)))": deep,
                lambda: f"{operand()}.{binary}({operand()})": 3 * deep,
                lambda: f"{operand()}.{unary}": 3 * deep,
                lambda: f"{self._mask(vector, depth)}.select({operand()}, {operand()})": 2 * deep,
            }
        )
