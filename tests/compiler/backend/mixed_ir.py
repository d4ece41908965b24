"""Random programs that keep many integers and floats live through loops, branches and calls."""

import random

from tests.compiler.backend.support import PRINT

TYPES = ("i64", "i32", "float", "double")
_BITS = {"float": "i32", "double": "i64"}
_DECLARED = "".join(
    f"declare {t} @llvm.fma.f{n}({t}, {t}, {t})\ndeclare {t} @llvm.floor.f{n}({t})\n"
    for t, n in (("float", 32), ("double", 64))
)


class _Writer:
    def __init__(self, rng, callees):
        self.rng, self.callees = rng, callees
        self.lines, self.block, self.count = ["entry:"], "entry", 0
        self.live = []  # a type and an operand for each value that is still to be used

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def emit(self, text):
        name = self.name("%v")
        self.lines.append(f"{name} = {text}")
        return name

    def start(self, block):
        self.lines.append(f"{block}:")
        self.block = block

    def constant(self, t):
        number = self.rng.choice((0, 1, -3, self.rng.randrange(1 << 20)))
        if t == "double" and self.rng.random() < 0.5:
            return f"{number / 7:.17e}"
        return f"{number / 4:.2f}" if t in _BITS else str(number)

    def pick(self, t):
        choices = [value for own, value in self.live if own == t]
        return (
            self.rng.choice(choices) if choices and self.rng.random() < 0.85 else self.constant(t)
        )

    def compute(self, t):
        """Floats stay finite: they are small integers' multiples, or sums of a few."""
        rng, a, b = self.rng, self.pick(t), self.pick(t)
        if t not in _BITS:
            if rng.random() < 0.6:
                return self.emit(f"{rng.choice(('add', 'xor', 'mul'))} {t} {a}, {b}")
            other = "double" if t == "i64" else "float"
            return self.emit(
                f"add {t} {a}, {self.emit(f'bitcast {other} {self.pick(other)} to {t}')}"
            )
        kind, f = rng.randrange(6), "f32" if t == "float" else "f64"
        if kind == 0:
            return self.emit(f"sitofp i32 {self.pick('i32')} to {t}")
        if kind == 1:
            return self.emit(f"call {t} @llvm.fma.{f}({t} {a}, {t} -0.5, {t} {b})")
        if kind == 2:
            return self.emit(f"call {t} @llvm.floor.{f}({t} {a})")
        if kind == 3:
            return self.emit(f"select i1 {self.test()}, {t} {a}, {t} {b}")
        return self.emit(f"fsub {t} {self.emit(f'fmul {t} {a}, 0.75')}, {b}")

    def test(self):
        t = self.rng.choice(TYPES)
        compare = f"fcmp {self.rng.choice(('olt', 'uge', 'one'))}" if t in _BITS else "icmp slt"
        return self.emit(f"{compare} {t} {self.pick(t)}, {self.pick(t)}")

    def call(self):
        name, result, params = self.rng.choice(self.callees)
        arguments = ", ".join(f"{t} {self.pick(t)}" for t in params)
        # An indirect call overwrites every caller-saved register.
        target = self.emit(f"load ptr, ptr {name}.at") if self.rng.random() < 0.5 else name
        self.live.append((result, self.emit(f"call {result} {target}({arguments})")))

    def statements(self, size, depth=0):
        while size > 0:
            roll, inner = self.rng.random(), self.rng.randint(1, max(1, size // 3))
            if roll < 0.12 and depth < 3:
                (self.loop if roll < 0.06 else self.branch)(inner, depth + 1)
                size -= inner
            elif roll < 0.22 and self.callees:
                self.call()
            else:
                t = self.rng.choice(TYPES)
                self.live.append((t, self.compute(t)))
            size -= 1

    def loop(self, size, depth):
        head, done, before, outside = self.name("loop"), self.name("done"), self.block, self.live
        carried = [(t, self.name("%c"), self.pick(t)) for t in self.rng.choices(TYPES, k=6)]
        self.lines.append(f"br label %{head}")
        self.start(head)
        at, counter = len(self.lines), self.name("%i")
        self.live = outside + [(t, name) for t, name, _ in carried]
        self.statements(size, depth)
        phis = []
        for t, name, first in carried:  # some take each other's values, which makes cycles
            others = [other for own, other, _ in carried if own == t]
            again = self.rng.choice([self.pick(t), *others])
            phis.append(f"{name} = phi {t} [ {first}, %{before} ], [ {again}, %{self.block} ]")
        following = self.emit(f"add i32 {counter}, 1")
        phis.append(f"{counter} = phi i32 [ 0, %{before} ], [ {following}, %{self.block} ]")
        self.lines[at:at] = phis
        self.lines.append(
            f"br i1 {self.emit(f'icmp slt i32 {following}, 3')}, label %{head}, label %{done}"
        )
        self.start(done)

    def branch(self, size, depth):
        then, join, outside = self.name("then"), self.name("join"), list(self.live)
        skipped = [(t, self.pick(t)) for t in TYPES]
        self.lines.append(f"br i1 {self.test()}, label %{then}, label %{join}")
        before = self.block
        self.start(then)
        self.statements(size, depth)
        inputs = [
            f"{t} [ {old}, %{before} ], [ {self.pick(t)}, %{self.block} ]" for t, old in skipped
        ]
        self.lines.append(f"br label %{join}")
        self.start(join)
        self.live = outside + [(each.split()[0], self.emit(f"phi {each}")) for each in inputs]

    def digest(self):
        """Uses every value, so that all are live to the end."""
        total = "0"
        for t, value in self.live:
            raw = self.emit(f"bitcast {t} {value} to {_BITS.get(t, t)}")
            wide = self.emit(f"zext i32 {raw} to i64") if _BITS.get(t, t) == "i32" else raw
            total = self.emit(f"add i64 {self.emit(f'mul i64 {total}, 31')}, {wide}")
        return total


def mixed_program(seed, size=80):
    rng, callees, text = random.Random(seed), [], PRINT + _DECLARED
    for index, count in enumerate((2, 9, 28)):
        name, result, params = (
            f"@f{index}",
            rng.choice(TYPES),
            rng.choices(TYPES, (1, 1, 3, 3), k=count),
        )
        writer = _Writer(rng, callees[:1])
        writer.live = [(t, f"%p{n}") for n, t in enumerate(params)]
        header = ", ".join(f"{t} {value}" for t, value in writer.live)
        writer.statements(size // 8)
        writer.lines.append(f"call void @show(i64 {writer.digest()})" * bool(index))
        writer.lines.append(f"ret {result} {writer.compute(result)}")
        text += f"{name}.at = global ptr {name}\n"
        text += (
            f"define internal {result} {name}({header}) {{\n" + "\n".join(writer.lines) + "\n}\n"
        )
        callees.append((name, result, params))
    writer = _Writer(rng, callees)
    writer.statements(size)
    writer.lines += [f"call void @show(i64 {writer.digest()})", "ret i32 0"]
    return text + "define i32 @main() {\n" + "\n".join(writer.lines) + "\n}\n"
