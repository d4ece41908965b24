"""Whole random programs: a few types, a few functions, and a `main` that prints its variables."""

from tests.generator.course.expressions import EDGES, Function, Variable, parts
from tests.generator.course.statements import STOP, Statements, braced
from tests.generator.course.types import (
    BOOL,
    I32,
    LANES,
    STRING,
    U32,
    Array,
    Box,
    Enum,
    Record,
    Ref,
    Simd,
    Vec,
    members,
    owns_heap,
)


def _scalars(type_):
    return sum(map(_scalars, parts(type_)), 0) * getattr(type_, "length", 1) or 1


class CoursePrograms(Statements):
    def program(self):
        numbers = [self.pick(self.random.randint(-9, 40), self.pick(*EDGES)) for _ in range(3)]
        lines = [f"// input: {' '.join(map(str, numbers))}", *self._types()]
        for _ in range(self.pick(0, 1, 1, 2, 2, 3)):
            lines += self._function()
        return "\n".join(lines + self._main()) + "\n"

    def _types(self):
        self.types, lines, flavour = [I32, U32, BOOL], [], self.flavour
        if self.chance(0.15):
            self.types.append(Enum("E", {"A": 0, "B": 1, "C": 2}))
            lines += ["#[derive(Clone, Copy, PartialEq)]", "enum E { A, B, C }"]
        if flavour == "simd" and not self.portable:
            bits = self.pick(1, 2, 3, 4, 4, 7, 8, 16, self.random.randint(1, 32))
            lane = LANES[f"{self.pick('u', 'i') if bits > 1 else 'u'}{bits}"]
            self.types += [Simd(lane, self.pick(2, 5, 8, min(64 // bits + 1, 20)))] * 4
        if flavour == "heap":
            self.types += [self.pick(STRING, STRING, Box(I32), Vec(I32))] * 2
        if flavour == "loops":
            row = Array(self.integer_type(), self.pick(7, 20, 40))
            self.types += [row, row, self.pick(row, Array(I32, 36), Array(Array(I32, 6), 6))]
        for _ in range(self.pick(0, 1) if flavour == "loops" else self.pick(1, 2, 2, 3)):
            self.types += [self._compound(lines)] * (5 if flavour == "copies" else 2)
        return lines

    def _compound(self, lines):
        small = [type_ for type_ in self.types if _scalars(type_) <= 8]
        if self.flavour == "copies":  # too long to be split into scalars, so its copies stay
            small += [Array(I32, 20)] * 3
        inner = self.pick(I32, *small)
        if self.flavour == "heap" and self.chance(0.5):
            return self.pick(Box, Vec)(inner)
        if self.chance(0.5):
            lengths = (2, 3) if parts(inner) or owns_heap(inner) else (1, 2, 3, 4, 5, 8, 12, 16)
            # A long array puts its neighbours beyond the reach of a 12-bit offset.
            is_long = inner is I32 and self.chance(0.1)
            return Array(inner, 600 if is_long else self.pick(*lengths))
        fields = {f"f{n}": self.pick(I32, *small) for n in range(self.pick(1, 2, 2, 3, 4))}
        record = Record(self.fresh("S"), fields)
        listed = ", ".join(f"{name}: {type_}" for name, type_ in fields.items())
        copy = "" if any(map(owns_heap, members(record))) else "Copy, "
        lines += [f"#[derive({copy}Clone, PartialEq)]", f"struct {record} {{ {listed} }}"]
        return record

    def _parameter(self, previous):
        if previous and isinstance(previous[-1], Ref) and self.chance(0.4):
            return previous[-1]  # two references of one type may alias
        type_ = self.any_type()
        return Ref(type_, self.chance(0.75)) if self.chance(0.45) else type_

    def _function(self):
        params = []
        for _ in range(self.pick(0, 1, 2, 2, 3, 3, 4)):
            params.append(self._parameter(params))
        if self.chance(0.12):
            params += [self.pick(I32, U32, BOOL) for _ in range(self.random.randint(6, 9))]
        result = self.any_type() if self.chance(0.8) else None
        self.steps, self.variables, self.earlier, self.quiet = 0, [], [], self.chance(0.4)
        listed = [self._bind(type_, self.fresh("p")) for type_ in params]
        self.lent = [v for v in self.variables if v.is_reference and v.writable]
        lendable = [variable.type for variable in self.lent if not owns_heap(variable.type)]
        if lendable and not self.portable and self.chance(0.4):
            whole = self.pick(*lendable)
            result = Ref(self.pick(whole, *parts(whole) * 2), True)
        self.result, function = result, Function(self.fresh("f"), params, result)
        first = self.variables[0].type if params else None
        if isinstance(first, Record) and self.chance(0.6):
            function.owner, self.variables[0].name = first, "self"
            listed[0] = f"{str(params[0]).removesuffix(first.name) or 'mut '}self"
        is_recursive = not function.owner and not isinstance(result, Ref) and self.chance(0.2)
        self.repeats = 4 if is_recursive else 1
        body = [*self.let(I32), *self.let(self.pick(*self.types[1:]))]
        body += self.statements(self.random.randint(not self.quiet, 3)) + self.show_one()
        tail = [self.outcome(2)] if result else []
        if is_recursive:
            tail = self._recursion(function, tail)
            listed.append("depth: i32")
        function.steps, function.is_recursive = self.steps + 1, is_recursive
        self.functions.append(function)
        header = f"fn {function.name}({', '.join(listed)}){f' -> {result}' if result else ''}"
        lines = braced(header, body + tail)
        return braced(f"impl {first}", lines) if function.owner else lines

    def _bind(self, type_, name):
        if isinstance(type_, Ref):
            self.variables.append(Variable(name, type_.inner, type_.mutable, True))
            return f"{name}: {type_}"
        is_mutable = self.chance(0.5) or not self.variables
        self.variables.append(Variable(name, type_, is_mutable))
        return f"{'mut ' * is_mutable}{name}: {type_}"

    def _recursion(self, function, base):
        args = [self.argument(type_, 1) for type_ in function.params]
        if None in args:
            return base
        call = f"{function.name}({', '.join([*args, 'depth - 1'])})"
        if function.result in (I32, U32) and self.chance(0.5):
            call = f"{self.leaf(function.result)} {self.pick(*'+*^-')} {call}"
        return [*braced("if (depth <= 0)", [f"return {''.join(base)};"]), call]

    def _vary(self, variable):
        """Give an array's elements different values, so that a wrong index shows."""
        array, name = variable.type, self.fresh("i")
        if not isinstance(array, Array) or array.inner not in (I32, U32) or array.length < 5:
            return []
        body = [f"{variable.name}[{name}] += ({name} * 7) as {array.inner};", f"{name} += 1;"]
        return [f"let mut {name}: usize = 0;", *braced(f"while ({name} < {array.length})", body)]

    def _main(self):
        self.result, self.steps, self.repeats, self.variables = STOP, 0, 1, []
        self.earlier, self.quiet = [], False
        body = []
        for name, type_ in (("x", I32), ("y", I32), ("z", U32)):
            body.append(f"let mut {name}: {type_} = getInt() as {type_};")
            self.variables.append(Variable(name, type_))
        borrowed = [p.inner for f in self.functions for p in f.params if isinstance(p, Ref)]
        for type_ in dict.fromkeys([*self.types[3:], *borrowed]):
            body += self.let(type_) if type_ not in (I32, U32) else []
        for variable in self.variables[3:]:
            body += self._vary(variable)
        for function in self.functions[::-1]:
            call = self.call(function.result, 2, function)
            if call and isinstance(function.result, Ref):
                self.variables.append(Variable(self.fresh("r"), function.result.inner, True, True))
                call = f"let {self.variables[-1].name}: {function.result} = {call}"
            elif call and function.result:
                self.variables.append(Variable(self.fresh("v"), function.result))
                call = f"let mut {self.variables[-1].name}: {function.result} = {call}"
            body += [f"{call};"] if call else []
        body += self.statements(self.random.randint(2, 5))
        for variable in self.variables:
            if not variable.is_reference and self.chance(0.8):
                body += self.show(variable.name, variable.type)
        return braced("fn main()", body)
