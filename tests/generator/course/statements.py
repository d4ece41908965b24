"""Random statements. Every loop counts, in one of the shapes that loop passes look for."""

from contextlib import contextmanager

from tests.generator.course.expressions import STEPS, Expressions, Variable, parts
from tests.generator.course.types import BOOL, I32, STRING, U32, USIZE, Array, Int, Ref, Simd, Vec


def braced(head, body):
    return [f"{head} {{".lstrip(), *(f"    {line}" for line in body), "}"]


class Statements(Expressions):
    def __init__(self, seed, **options):
        super().__init__(seed, **options)
        self.result = None
        self.lent: list[Variable] = []  # the function's `&mut` parameters
        self.loops: list[bool] = []  # whether each may `continue`: it has counted already
        self.depth = 0
        self.quiet = False  # a function that does not print may be merged, moved or dropped

    @contextmanager
    def scope(self):
        outer = self.variables, self.earlier
        self.variables, self.earlier = list(self.variables), list(self.earlier)
        self.depth += 1
        yield
        self.depth -= 1
        self.variables, self.earlier = outer

    def any_type(self):
        is_integer = self.chance(0.2 if self.flavour == "copies" else 0.55)
        return self.integer_type() if is_integer else self.pick(*self.types)

    def block_expression(self, type_, depth):
        if self.pure or self.depth > 2:
            return None
        with self.scope():
            effects = " ".join(self.statement())
            return f"({{ {effects} {self.expression(type_, depth - 1)} }})"

    def statements(self, count):
        return [line for _ in range(count) for line in self.statement()]

    def body(self, most):
        with self.scope():
            return self.statements(self.random.randint(1, most))

    def show_one(self):
        if self.quiet:
            return []
        variable = self.pick(*self.variables[-3:])
        return self.show(self.place(variable.type, among=[variable]), variable.type)

    def statement(self):
        self.steps += self.repeats
        nests = self.depth < 3
        return self.weighted(
            {
                lambda: self.let() + self._update(): 3,
                self._reference: 1.5,
                self._assign: 6,
                self._update: 6,
                self._mutate_container: 4,
                self._call: 3,
                lambda: [f"printlnInt({self.expression(I32)});"]: 2 * (not self.quiet),
                self._if: 2.5 * nests,
                self._loop: (12 if self.flavour == "loops" and not self.loops else 4) * nests,
                self._guarded: 1.2 * nests,
                self._early_exit: 1.2 if self.loops else 0.5,
            }
        )

    def let(self, type_=None):
        type_, name = type_ or self.any_type(), self.fresh("v")
        line = f"let mut {name}: {type_} = {self.expression(type_)};"
        self.variables.append(Variable(name, type_))
        return [line]

    def _reference(self):
        reference, name = Ref(self.any_type(), self.chance(0.8)), self.fresh("r")
        first, second = self.borrow(reference), self.borrow(reference)
        if not first or not second:
            return None
        condition = self.purely(self.expression, BOOL, 0)
        if self.chance(0.2):  # a pointer that lives in memory
            lines = [f"let {self.as_rust * 'mut '}{name}: [{reference}; 2] = [{first}, {second}];"]
            name += f"[{self.pick('0', '1')}]"
        elif self.chance(0.3):
            lines = [f"let mut {name}: {reference} = {first};"]
            lines += braced(f"if ({condition})", [f"{name} = {second};"])
        else:
            lines = [f"let {name}: {reference} = {first};"]
        self.variables.append(Variable(name, reference.inner, reference.mutable, True))
        return lines

    def _assign(self):
        type_ = self.any_type()
        place = self._target(type_)
        return place and [f"{place} = {self.expression(type_)};"]

    def _target(self, type_):
        return (self.chance(0.4) and self.returned_place(type_)) or self.place(type_, writing=True)

    def _update(self):
        type_ = self.integer_type()
        place = self._target(type_)
        op = self.pick(*"+++--*^&|", "<<", ">>", "/", "%")
        if op in "/%":
            value = self.literal(type_, self.pick(2, 3, 8, 1000))
        else:
            value = self.shift_count(1) if op in ("<<", ">>") else self.expression(type_)
        return [f"{place} {op}= {value};"] if place else []

    def _mutate_container(self):
        type_ = self.pick(*self.types)
        is_container = type_ is STRING or isinstance(type_, Vec | Simd)
        place = is_container and self.place(type_, writing=True)
        if not place:
            return None
        if isinstance(type_, Simd):
            return [f"{place}[{self.index(type_.length)}] = {self.expression(type_.scalar)};"]
        name = self.fresh("t")
        if type_ is STRING:
            grow = [f"let {name}: String = {self.expression(STRING)};"]
            grow += braced(f"if ({name}.len() < 40)", [f"{place}.append({name}.as_str());"])
            return [*grow, f"println({place}.as_str());"] if self.chance(0.3) else grow
        if self.chance(0.3):
            return braced(f"if ({place}.len() > 1)", [f"{place}.remove({self.pick(0, 1)});"])
        grow = [f"let {name}: {type_.inner} = {self.expression(type_.inner)};"]
        return grow + braced(f"if ({place}.len() < 10)", [f"{place}.push({name});"])

    def _call(self):
        result = self.pick(*self.functions).result if self.functions else None
        call = self.call(result, 2)
        place = result and self.place(result, writing=True)
        return call and [f"{place} = {call};" if place else f"{call};"]

    def _if(self):
        lines = braced(f"if ({self.expression(BOOL)})", self.body(2))
        for _ in range(self.pick(0, 0, 0, 1, 2)):
            lines[-1:] = braced(f"}} else if ({self.expression(BOOL, 1)})", self.body(1))
        if self.chance(0.5):
            lines[-1:] = braced("} else", self.body(2))
        return lines

    def _guarded(self):
        """A test that makes an index safe, which range analysis may use, rightly or wrongly."""
        type_, name, length = self.integer_type(), self.fresh("k"), self.pick(*self._lengths())
        low = self.pick(0, 0, 1, -2, type_.high - length, type_.low)
        first, last = self.literal(type_, low), self.literal(type_, low + length - 1)
        guard = self.pick(
            f"{name} >= {first} && {name} <= {last}",
            f"!({name} < {first} || {last} < {name})",
            f"(({name} - {first}) as u32) < {length}",
        )
        near = f"({self.leaf(type_)} & 7) {self.pick(*'+-')} {self.leaf(type_)} % 4 + {first}"
        value = self.pick(near, near, self.expression(type_, 1))
        self.variables.append(Variable(name, type_, False))
        index = Variable(f"(({name} - {first}) as usize)", USIZE, False, below=length)
        with self.scope():
            self.variables.append(index)
            body = self.statements(self.pick(1, 2))
        return [f"let {name}: {type_} = {value};", *braced(f"if ({guard})", body)]

    def _early_exit(self):
        condition = self.expression(BOOL, 1)
        if self.loops and self.chance(0.8):
            jump = "continue;" if self.loops[-1] and self.chance(0.6) else "break;"
        elif self.chance(0.1):
            jump = f"exit({self.random.randrange(100)});"
        elif self.result is not STOP:
            jump = f"return {self.outcome(1)};" if self.result else "return;"
        else:
            return None
        return braced(f"if ({condition})", [jump])

    def outcome(self, depth):
        """What the function returns. A reference leads into one of its parameters."""
        if not isinstance(self.result, Ref):
            return self.expression(self.result, depth)
        first, second = (self.borrow(self.result, among=self.lent) for _ in range(2))
        condition = self.expression(BOOL, depth - 1)
        return self.pick(first, f"(if ({condition}) {{ {first} }} else {{ {second} }})")

    def _lengths(self):
        types, lengths = [variable.type for variable in self.variables], [2, 3]
        while types:
            type_ = types.pop()
            types += parts(type_)
            lengths += (
                [min(type_.length, 40), min(type_.length, 6)] if isinstance(type_, Array) else []
            )
        return lengths

    def _loop(self):
        trips = max(1, self.pick(*self._lengths()) - self.pick(0, 0, 0, 1, 2))
        if self.steps + self.repeats * trips * 3 > STEPS:
            return None
        name = self.fresh("i")
        shape = self._indexing if self.chance(0.6) else self._counting
        counters, start, test, step, steps_first = shape(name, trips)
        decoy = self._decoy(name) if self.chance(0.2) else None
        self.repeats *= trips
        self.loops.append(steps_first)
        with self.scope():
            self.variables += counters
            body = self.statements(self.pick(1, 2, 2, 3))
        self.loops.pop()
        self.repeats //= trips
        body = [step, *body] if steps_first else [*body, step]
        guarded = [f"if (!({test})) {{ break; }}", *body]
        if decoy:
            loop = braced(f"while ({decoy})", guarded)
        elif self.chance(0.75):
            loop = braced(f"while ({test})", body)
        else:
            loop = braced("loop", guarded)
        if self.chance(0.3) and not self.quiet:
            loop.append(f"printlnInt({name} as i32);")
        return [*start, *loop]

    def _decoy(self, name):
        """A test of the counter that looks like the loop's bound, and may never fail."""
        moved = name + self.pick("", f" + ({name} & 1)", " * 2", " - 1", " | 1")
        bound = self.random.randrange(8)
        return self.pick(f"({moved}) != {bound}", f"({moved}) < {bound}", f"({moved}) > {bound}")

    def _indexing(self, name, trips):
        """A `usize` below `trips`. Gives it, its set-up, test and step, and if that comes first."""
        counter, start, bound = Variable(name, USIZE, False, below=trips), [], str(trips)
        if self.chance(0.5):
            bound = self.fresh("n")
            start = [f"let {bound}: usize = ({self.leaf(U32)} % {trips + 1}) as usize;"]
        first, test, step, steps_first = self.pick(
            (0, f"{name} < {bound}", "+= 1", False),
            (0, f"{name} < {bound}", "+= 1", False),
            (0, f"{name} != {bound}", "+= 1", False),
            (1, f"{bound} > {name}", f"+= {self.pick(1, 2, 3)}", False),
            (0, f"{name} + 1 <= {bound}", "+= 1", False),
            (0, f"{name} + 1 < {bound}", "+= 1", True),
            (1, f"{name} < {bound}", "*= 2", False),
            (bound, f"{name} > 0", "-= 1", True),
        )
        start.append(f"let mut {name}: usize = {first};")
        return [counter], start, test, f"{name} {step};", steps_first

    def _counting(self, name, trips):
        """An `i32` or `u32` that may start anywhere, and may wrap around."""
        type_, stride = self.integer_type(), self.pick(1, 1, 1, 2, 3, 1 << 20)
        sign = self.pick(1, 1, -1)
        near = (0, -2, type_.high - stride, type_.low + stride, type_.high - trips * stride)
        first = type_.wrap(self.pick(*near))
        last = first + sign * trips * stride
        start, bound = self.literal(type_, first), self.literal(type_, last)
        set_up = [f"let mut {name}: {type_} = {start};"]
        relations = ["!="]
        if self.chance(0.4):
            origin, bound = self.fresh("s"), self.fresh("n")
            distance = self.pick(
                trips * stride, f"({self.leaf(U32)} % {trips + 1}) as {type_} * {stride}"
            )
            set_up = [
                f"let {origin}: {type_} = {self.pick(start, self.leaf(type_))};",
                f"let {bound}: {type_} = {origin} {'+-'[sign < 0]} {distance};",
                f"let mut {name}: {type_} = {origin};",
            ]
            start = origin
            relations.append("<>"[sign < 0])
        elif type_.low <= last + sign * stride <= type_.high:
            relations += ["<", "<", "<="] if sign > 0 else [">", ">", ">="]
        step = f"{name} {'+-'[sign < 0]}= {stride};"
        relation, steps_first = self.pick(*relations), self.chance(0.4)
        counters = [Variable(name, type_, False)]
        if stride <= 3:
            travelled = f"{name} - {start}" if sign > 0 else f"{start} - {name}"
            below = (trips - 1 + steps_first + (relation in ("<=", ">="))) * stride + 1
            counters.append(Variable(f"(({travelled}) as usize)", USIZE, False, below=below))
        return counters, set_up, f"{name} {relation} {bound}", step, steps_first

    def show(self, place, type_):
        """Statements that print all of a value."""
        if isinstance(type_, Int) or type_ is BOOL:
            return [f"printlnInt({place} as i32);"]
        if type_ is STRING:
            return [f"println({place}.as_str());"]
        if isinstance(type_, Array | Vec | Simd):
            name = self.fresh("i")
            inner = type_.scalar if isinstance(type_, Simd) else type_.inner
            step = 1 + getattr(type_, "length", 0) // 50 * 7
            body = [*self.show(f"{place}[{name}]", inner), f"{name} += {step};"]
            return [f"let mut {name}: usize = 0;", *braced(f"while ({name} < {place}.len())", body)]
        if fields := getattr(type_, "fields", None):
            return [line for n, part in fields.items() for line in self.show(f"{place}.{n}", part)]
        if parts(type_):
            return self.show(f"(*{place})", type_.inner)
        return [f"printlnInt(({place} == {type_}::A) as i32);"]


STOP = object()  # `main`'s result type: it does not return early, as that would skip its report
