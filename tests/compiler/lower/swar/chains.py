"""Random chains of operations in a loop, so that every form of a value meets every other.

Vectors and odd integers go through arithmetic, branches, calls, aggregates and overlapping memory.
A shift or an index may be out of range, but a `select` then discards what it gave. For many more
chains than the tests run: `python -m tests.compiler.lower.swar.chains FIRST_SEED COUNT`.
"""

import sys
from random import Random
from typing import NamedTuple

import compiler
from compiler.execute.interpreter import interpret
from compiler.frontend.llvm_ir import parse_ir
from compiler.support.options import Options, RunOptions
from tests.compiler.lower.legalize import model
from tests.compiler.lower.legalize.cases import roll

COUNTS = (None, 1, 2, 3, 4, 5, 6, 8, 9, 12, 16, 18, 22, 32)
LANE_WIDTHS = (2, 3, 4, 5, 7, 8, 8, 12, 13, 16, 21, 32, 33, 63, 64, 64)
SCALAR_WIDTHS = (3, 8, 24, 32, 33, 64, 65, 100, 127, 128, 128, 200)

FRAME = """@memory = global [512 x i8] c"{memory}"
@shown = global [512 x i8] zeroinitializer
declare void @printlnInt(i32)
{functions}
define void @show(i32 %size) noinline {{
entry:
br label %byte
byte:
%at = phi i32 [ 0, %entry ], [ %next, %byte ]
%hash = phi i32 [ 0, %entry ], [ %mixed, %byte ]
%address = getelementptr i8, ptr @shown, i32 %at
%narrow = load i8, ptr %address
%wide = zext i8 %narrow to i32
%scaled = mul i32 %hash, 1000003
%mixed = add i32 %scaled, %wide
%next = add i32 %at, 1
%more = icmp ult i32 %next, %size
br i1 %more, label %byte, label %done
done:
call void @printlnInt(i32 %mixed)
ret void
}}
define i32 @main() {{
entry:
br label %loop
loop:
%i = phi i32 [ 0, %entry ], [ %next, %latch ]
{phis}
%odd = trunc i32 %i to i1
{body}
br label %latch
latch:
%next = add i32 %i, 1
%more = icmp ult i32 %next, 3
br i1 %more, label %loop, label %done
done:
ret i32 0
}}"""


class Shape(NamedTuple):
    """A type. Without a count it is a scalar."""

    width: int
    count: int | None

    def __str__(self):
        return f"<{self.count} x i{self.width}>" if self.count else f"i{self.width}"

    @property
    def suffix(self):
        return f"v{self.count}i{self.width}" if self.count else f"i{self.width}"

    @property
    def bits(self):
        return self.width * (self.count or 1)

    @property
    def lane(self):
        return Shape(self.width, None)

    @property
    def mask(self):
        return Shape(1, self.count)

    def every(self, value):
        return f"splat (i{self.width} {value})" if self.count else str(value)


class Chain:
    """`pool` has the names of the values of each shape. Each step adds one from earlier ones."""

    def __init__(self, rng):
        self.rng = rng
        self.pool, self.lines, self.functions = {}, [], []
        for count in rng.sample(COUNTS, rng.choice([1, 2])):
            for width in (1, *rng.sample(LANE_WIDTHS if count else SCALAR_WIDTHS, 2)):
                self.pool[Shape(width, count)] = [f"%{Shape(width, count).suffix}"]

    def let(self, text):
        self.lines.append(f"%t{len(self.lines)} = {text}")
        return f"%t{len(self.lines) - 1}"

    def literal(self, t):
        data = roll(self.rng, *t)
        return self.rng.choice([data.literal, t.every(data.lanes[0])])

    def pick(self, t):
        if t not in self.pool or self.rng.random() < 0.12:
            return self.literal(t)
        if t.count and self.rng.random() < 0.12:
            return self.splat(t, self.scalar(t))
        return self.rng.choice(self.pool[t][-4:])

    def scalar(self, t):
        """One of a vector's lanes, or a small number that the optimiser does not know."""
        if self.rng.random() < 0.5:
            return self.cast("zext", Shape(32, None), "%i", t.lane)
        lane = self.rng.randrange(t.count)
        return self.let(f"extractelement {t} {self.rng.choice(self.pool[t])}, i32 {lane}")

    def splat(self, t, scalar):
        one = self.let(f"insertelement {t} poison, {t.lane} {scalar}, i32 0")
        return self.let(f"shufflevector {t} {one}, {t} poison, <{t.count} x i32> zeroinitializer")

    def sibling(self, t):
        return self.rng.choice([other for other in self.pool if other.count == t.count])

    def cast(self, extension, t, value, new):
        op = "trunc" if new.width < t.width else extension
        return value if new == t else self.let(f"{op} {t} {value} to {new}")

    def call(self, result, name, t, *args, flag=""):
        listed = ", ".join(f"{t} {arg}" for arg in args)
        return self.let(f"call {result} @llvm.{name}.{t.suffix}({listed}{flag})")

    # The steps. Each returns a value of shape `t`.

    def arithmetic(self, t):
        op = self.rng.choice(["add", "sub", "mul", "xor", "or", "and"])
        return self.let(f"{op} {t} {self.pick(t)}, {self.pick(t)}")

    def shift(self, t):
        op, a = self.rng.choice(["shl", "lshr", "ashr"]), self.pick(t)
        if self.rng.random() < 0.3:
            return self.let(f"{op} {t} {a}, {t.every(self.rng.randrange(t.width))}")
        by = self.splat(t, self.scalar(t)) if t.count and self.rng.random() < 0.4 else self.pick(t)
        too_far = self.let(f"icmp ugt {t} {by}, {t.every(t.width - 1)}")
        shifted = self.let(f"{op} {t} {a}, {by}")
        return self.let(f"select {t.mask} {too_far}, {t} {self.pick(t)}, {t} {shifted}")

    def division(self, t):
        divisor = self.let(f"or {t} {self.pick(t)}, {t.every(1)}")
        if t.width > 2 and self.rng.random() < 0.5:  # neither 0 nor -1
            divisor = self.let(f"and {t} {divisor}, {t.every(-3)}")
            return self.let(f"{self.rng.choice(['sdiv', 'srem'])} {t} {self.pick(t)}, {divisor}")
        divisor = self.rng.choice([divisor, t.every(1 << self.rng.randrange(t.width))])
        return self.let(f"{self.rng.choice(['udiv', 'urem'])} {t} {self.pick(t)}, {divisor}")

    def comparison(self, t):
        u = self.sibling(t)
        predicate = self.rng.choice(model.PREDICATES)
        mask = self.let(f"icmp {predicate} {u} {self.pick(u)}, {self.pick(u)}")
        self.pool[t.mask].append(mask)
        return self.cast(self.rng.choice(["zext", "sext"]), t.mask, mask, t)

    def selection(self, t):
        condition = self.rng.choice(["i1 %odd", f"{t.mask} {self.pick(t.mask)}"])
        return self.let(f"select {condition}, {t} {self.pick(t)}, {t} {self.pick(t)}")

    def resizing(self, t):
        u = self.sibling(t)
        return self.cast(self.rng.choice(["zext", "sext"]), u, self.pick(u), t)

    def intrinsic(self, t):
        name = self.rng.choice([n for n in model.INTRINSICS if n != "bswap" or t.width % 16 == 0])
        args = [self.pick(t) for _ in range(model.INTRINSICS[name].__code__.co_argcount - 1)]
        return self.call(t, name, t, *args, flag=", i1 false" * (name in ("abs", "ctlz", "cttz")))

    def overflow(self, t):
        name = self.rng.choice("su") + self.rng.choice(["add", "sub", "mul"]) + ".with.overflow"
        pair = f"{{ {t}, {t.mask} }}"
        both = self.call(pair, name, t, self.pick(t), self.pick(t))
        self.pool[t.mask].append(self.let(f"extractvalue {pair} {both}, 1"))
        return self.let(f"extractvalue {pair} {both}, 0")

    def bitcast(self, t):
        widths = [w for w in range(1, 65) if t.bits % w == 0 and t.bits <= 32 * w]
        u = self.rng.choice([Shape(t.bits, None), *(Shape(w, t.bits // w) for w in widths)])
        other = self.let(f"bitcast {t} {self.pick(t)} to {u}")
        changed = self.rng.choice([f"add {u} {other}, {self.pick(u)}", None])
        other = self.let(changed) if changed else self.call(u, "ctpop", u, other)
        return self.let(f"bitcast {u} {other} to {t}")

    def memory(self, t):
        """Whole bytes of any shape are stored across what is loaded, before and after the load."""

        def store(u, offset):
            place = f"getelementptr (i8, ptr @memory, i64 {offset})"
            if u.bits % 8 == 0 or (u, offset) == (t, 0):
                self.lines.append(f"store {u} {self.pick(u)}, ptr {place}, align 1")

        store(self.rng.choice(list(self.pool)), self.rng.randrange(9))
        if t.bits % 8:
            store(t, 0)
        loaded = self.let(f"load {self.rng.choice(['', '', 'volatile'])} {t}, ptr @memory, align 1")
        store(self.rng.choice(list(self.pool)), self.rng.randrange(9))
        return loaded

    def passing(self, t):
        """In an aggregate, perhaps too large to take apart, to a function and back."""
        u, name = self.rng.choice(list(self.pool)), f"@f{len(self.functions)}"
        box, path = self.rng.choice(
            [(f"{{ {t} }}", "0"), (f"{{ {u}, {t} }}", "1"), (f"<{{ i8, [2 x {t}] }}>", "1, 1")] * 2
            + [(f"[65 x {t}]", "64")]
        )
        self.functions.append(f"""define {box} {name}({u} %other, {box} %box, {t} %b) noinline {{
%a = extractvalue {box} %box, {path}
%r = sub {t} %a, %b
%result = insertvalue {box} %box, {t} %r, {path}
ret {box} %result
}}""")
        full = self.let(f"insertvalue {box} zeroinitializer, {t} {self.pick(t)}, {path}")
        back = self.let(f"call {box} {name}({u} {self.pick(u)}, {box} {full}, {t} {self.pick(t)})")
        return self.let(f"extractvalue {box} {back}, {path}")

    def branching(self, t):
        label, arms = f"b{len(self.lines)}", []
        self.lines.append(f"br i1 %odd, label %{label}.0, label %{label}.1")
        for arm in (f"{label}.0", f"{label}.1"):
            outer = {u: list(names) for u, names in self.pool.items()}
            self.lines.append(f"{arm}:")
            arms.append(f"[ {self.step(t, may_branch=False)}, %{arm} ]")
            self.lines.append(f"br label %{label}")
            self.pool = outer
        self.lines.append(f"{label}:")
        return self.let(f"phi {t} {', '.join(arms)}")

    def shuffle(self, t):
        u = self.rng.choice([u for u in self.pool if u.count and u.width == t.width])
        start, stride = self.rng.randrange(2 * u.count), self.rng.choice([0, 1, 1, -1, 2, 3, None])
        picks = [
            self.rng.randrange(2 * u.count) if stride is None else start + lane * stride
            for lane in range(t.count)
        ]
        mask = ", ".join(f"i32 {pick % (2 * u.count)}" for pick in picks)
        operands = f"{u} {self.pick(u)}, {u} {self.pick(u)}"
        return self.let(f"shufflevector {operands}, <{t.count} x i32> <{mask}>")

    def element(self, t):
        near = self.rng.randrange(t.count + 1)
        source, target = (self.rng.choice([near, self.let(f"mul i32 %i, {near}")]) for _ in "st")
        lane = self.let(f"extractelement {t} {self.pick(t)}, i32 {source}")
        if self.rng.random() < 0.5:
            name = f"vector.reduce.{self.rng.choice(model.REDUCTIONS)}"
            lane = self.call(t.lane, name, t, self.pick(t))
        changed = self.let(f"insertelement {t} {self.pick(t)}, {t.lane} {lane}, i32 {target}")
        furthest = self.call("i32", "umax", Shape(32, None), source, target)
        inside = self.let(f"icmp ult i32 {furthest}, {t.count}")
        return self.let(f"select i1 {inside}, {t} {changed}, {t} {self.pick(t)}")

    def step(self, t, may_branch=True):
        steps = [self.arithmetic, self.arithmetic, self.shift, self.division, self.comparison]
        steps += [self.selection, self.resizing, self.intrinsic, self.overflow, self.bitcast]
        steps += [self.memory, self.passing, *[self.branching] * may_branch]
        steps += [self.shuffle, self.element] * 2 if t.count else []
        return self.rng.choice(steps)(t)

    def show(self, t, name):
        """Print a hash of all its bits."""
        size = -(-t.bits // 8)
        if t.bits % 8:
            bits = Shape(t.bits, None)
            whole = self.let(f"bitcast {t} {name} to {bits}")
            t, name = Shape(8 * size, None), self.cast("zext", bits, whole, Shape(8 * size, None))
        self.lines += [f"store {t} {name}, ptr @shown, align 1", f"call void @show(i32 {size})"]

    def source(self, steps):
        for _ in range(steps):
            t = self.rng.choice(list(self.pool))
            value = self.step(t)
            self.pool[t].append(value)
            if self.rng.random() < 0.5:
                self.show(t, value)
        phis = [
            f"{names[0]} = phi {t} [{roll(self.rng, *t).literal}, %entry], [{names[-1]}, %latch]"
            for t, names in self.pool.items()
        ]
        return FRAME.format(
            memory="".join(f"\\{byte:02X}" for byte in self.rng.randbytes(512)),
            functions="\n".join(self.functions),
            phis="\n".join(phis),
            body="\n".join(self.lines),
        )


def check_chain(seed, **options):
    """The interpreter, which takes vectors lane by lane, says what the chain should print."""
    source = Chain(Random(seed)).source(20)
    expected = interpret(parse_ir(source), b"")
    assert expected.outcome == "exit", expected.message
    compilation = compiler.compile(source, Options(verify=True, **options), trace=False).check()
    engine = "native" if options["target"] == "x86_64" else "sim"  # natively, alignment matters
    assert compilation.run(b"", RunOptions(engine=engine)).stdout == expected.stdout


def options_for(seed):
    target = ("riscv64", "x86_64")[seed % 2]
    return {"target": target, "opt": 2 * (seed // 2 % 2), "no_swar": seed % 5 == 4}


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        try:
            check_chain(seed, **options_for(seed))
        except Exception as error:
            print(f"seed {seed}, {options_for(seed)}: {error!r}"[:400], flush=True)
