"""Random IR that leans on selection and allocation, without the help of any pass.

It is in SSA form already, with many live values, every native width, constants at the edges of
immediates, arguments on the stack and far slots. Its control flow is only nested loops and choices:
tests/compiler/passes/random_ir.py has the other shapes, and keeps its few values in memory.
"""

import random

from compiler.ir.ops import PREDICATES
from tests.compiler.backend.support import PRINT

WIDTHS = (1, 8, 16, 32, 32, 32, 64, 64)
EDGES = (0, 1, -1, 2, 3, 7, 24, -8, 255, 2047, 2048, -2048, -2049, 2**31 - 1, -(2**31), 2**32 - 1)


def program(seed, functions=4, size=40):
    rng = random.Random(seed)
    signatures, texts = [], [PRINT, "@global = internal global [6000 x i8] zeroinitializer"]
    texts.append("declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)")
    texts.append("declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)")
    for number in range(functions):
        widths = [rng.choice(WIDTHS) for _ in range(rng.choice((1, 2, 3, 11)))]
        attrs = [rng.choice(("", " signext", " zeroext")) if w < 32 else "" for w in widths]
        signature = (f"@f{number}", rng.choice(WIDTHS), list(zip(widths, attrs, strict=True)))
        texts.append(_Writer(rng, list(signatures)).function(signature, size))
        signatures.append(signature)
    main = _Writer(rng, signatures)
    for signature in signatures * 2:
        main.line(f"call void @show(i64 {main.cast(*main.call(signature), 64)})")
    return "\n".join([*texts, "define i32 @main() {", *main.lines, "ret i32 0", "}"])


class _Writer:
    def __init__(self, rng, callees):
        self.rng, self.callees = rng, callees
        self.lines, self.values, self.count, self.block = ["entry:"], [], 0, "entry"
        self.memory, self.depth = ["@global"], 0

    def line(self, text):
        self.lines.append(text)

    def name(self):
        self.count += 1
        return f"n{self.count}"

    def let(self, text):
        name = f"%{self.name()}"
        self.line(f"{name} = {text}")
        return name

    def start(self, label):
        self.line(f"{label}:")
        self.block = label

    def constant(self, width):
        value = self.rng.choice((*EDGES, self.rng.getrandbits(64), 0x5555555555555555))
        return str((value + 2 ** (width - 1)) % 2**width - 2 ** (width - 1))

    def cast(self, value, have, want):
        if have == want:
            return value
        op = "trunc" if want < have else self.rng.choice(("sext", "zext"))
        return self.let(f"{op} i{have} {value} to i{want}")

    def value(self, width, constants=0.25):
        if not self.values or self.rng.random() < constants:
            return self.constant(width)
        pool = self.values[-4:] if self.rng.random() < 0.5 else self.values
        return self.cast(*self.rng.choice(pool), width)

    def condition(self, depth=0):
        if depth < 2 and self.rng.random() < 0.25:
            first, second = self.condition(depth + 1), self.condition(depth + 1)
            return self.let(f"{self.rng.choice(('and', 'or', 'xor'))} i1 {first}, {second}")
        width = self.rng.choice(WIDTHS)
        left, right = self.value(width, 0.1), self.value(width, 0.4)
        return self.let(f"icmp {self.rng.choice(PREDICATES)} i{width} {left}, {right}")

    def function(self, signature, size):
        name, result, params = signature
        self.values = [(f"%p{i}", width) for i, (width, _) in enumerate(params)]
        for _ in range(self.rng.choice((0, 0, 1, 2))):
            self.memory.append(self.let("alloca [6000 x i8]"))
            self.line(f"call void @llvm.memset.p0.i64(ptr {self.memory[-1]}, i8 1, i64 6000, i1 0)")
        if self.rng.random() < 0.5:
            early, rest = self.name(), self.name()
            self.line(f"br i1 {self.condition()}, label %{early}, label %{rest}")
            self.start(early)
            self.line(f"ret i{result} {self.value(result)}")
            self.start(rest)
        self.statements(size)
        total = "0"
        for value, width in self.rng.sample(self.values, len(self.values) * 2 // 3):
            mixed = self.let(f"mul i64 {total}, 31")
            total = self.let(f"add i64 {mixed}, {self.cast(value, width, 64)}")
        self.line(f"call void @show(i64 {total})")
        self.line(f"ret i{result} {self.cast(total, 64, result)}")
        listed = ", ".join(f"i{w}{attr} %p{i}" for i, (w, attr) in enumerate(params))
        linkage = self.rng.choice(("", "internal "))
        return "\n".join([f"define {linkage}i{result} {name}({listed}) {{", *self.lines, "}"])

    def statements(self, count):
        simple = [self.arithmetic] * 5 + [self.select, self.load, self.store, self.copy]
        for _ in range(count):
            roll = self.rng.random()
            if roll < 0.15 and self.depth < 3:
                self.depth += 1
                self.rng.choice((self.loop, self.choice))(count // 4 + 1)
                self.depth -= 1
            elif roll < 0.2 and self.callees:
                self.values.append(self.call(self.rng.choice(self.callees[:2])))
            else:
                self.rng.choice(simple)(self.rng.choice(WIDTHS))

    def arithmetic(self, width):
        ops = "add sub mul and or xor" + " shl lshr ashr sdiv srem udiv urem" * (width > 1)
        op = self.rng.choice(ops.split())
        left, right = self.value(width, 0.1), self.value(width, 0.4)
        if op in ("shl", "lshr", "ashr"):
            count = self.let(f"and i{width} {right}, {width - 1}")
            right = self.rng.choice((count, self.rng.randrange(width), width // 2))
        elif op[1:] in ("div", "rem"):  # neither 0 nor -1
            right = self.let(f"or i{width} {self.let(f'and i{width} {right}, -3')}, 1")
        self.values.append((self.let(f"{op} i{width} {left}, {right}"), width))

    def select(self, width):
        arms = f"i{width} {self.value(width, 0.5)}, i{width} {self.value(width, 0.5)}"
        self.values.append((self.let(f"select i1 {self.condition()}, {arms}"), width))

    def address(self):
        address = self.rng.choice(self.memory)
        for _ in range(self.rng.randrange(3)):
            if self.rng.random() < 0.5:
                offset = self.rng.choice((0, 1, 8, 2040, 2500))
                address = self.let(f"getelementptr i8, ptr {address}, i64 {offset}")
                continue
            index = self.let(f"and i32 {self.value(32)}, 15")
            if self.rng.random() < 0.3:
                index = self.let(f"add i32 {index}, 2")
            element = self.rng.choice(("i8", "i32", "[3 x i32]", "[11 x i16]"))
            address = self.let(f"getelementptr {element}, ptr {address}, i32 {index}")
        return address

    def load(self, width):
        width = max(width, 8)
        self.values.append((self.let(f"load i{width}, ptr {self.address()}, align 1"), width))

    def store(self, width):
        width = max(width, 8)
        self.line(f"store i{width} {self.value(width)}, ptr {self.address()}, align 1")

    def copy(self, _):
        target, size = self.address(), self.rng.choice((0, 1, 3, 7, 12, 21, 64, 200))
        if self.rng.random() < 0.5:
            byte = self.value(8, 0.5)
            self.line(f"call void @llvm.memset.p0.i64(ptr {target}, i8 {byte}, i64 {size}, i1 0)")
        else:
            operands = f"ptr {target}, ptr {self.address()}, i64 {size}, i1 0"
            self.line(f"call void @llvm.memmove.p0.p0.i64({operands})")

    def call(self, signature):
        name, result, params = signature
        arguments = ", ".join(f"i{width}{attr} {self.value(width)}" for width, attr in params)
        return self.let(f"call i{result} {name}({arguments})"), result

    def choice(self, count):
        """An `if` or a `switch`, whose first way goes straight to the join."""
        widths = [self.rng.choice(WIDTHS) for _ in range(self.rng.randrange(4))]
        join, arms = self.name(), [self.name() for _ in range(self.rng.choice((1, 1, 2, 5)))]
        inputs = [([self.value(width) for width in widths], self.block)]
        if len(arms) == 1:
            targets = self.rng.sample((join, arms[0]), 2)
            self.line(f"br i1 {self.condition()}, label %{targets[0]}, label %{targets[1]}")
        else:
            width = self.rng.choice((8, 32, 64))
            value = self.let(f"srem i{width} {self.value(width, 0)}, 7")
            numbers = self.rng.sample(range(-6, 7), 9)
            cases = [f"i{width} {n}, label %{arms[i % len(arms)]}" for i, n in enumerate(numbers)]
            self.line(f"switch i{width} {value}, label %{join} [ {' '.join(cases)} ]")
        known = len(self.values)
        for arm in arms:
            self.start(arm)
            self.statements(count // len(arms))
            inputs.append(([self.value(width) for width in widths], self.block))
            self.line(f"br label %{join}")
            del self.values[known:]
        self.start(join)
        for index, width in enumerate(widths):
            entries = ", ".join(f"[ {values[index]}, %{block} ]" for values, block in inputs)
            self.values.append((self.let(f"phi i{width} {entries}"), width))

    def loop(self, count):
        """Its phis may feed each other, and are read after it: swaps and lost copies."""
        width, header, done, before = self.rng.choice(WIDTHS), self.name(), self.name(), self.block
        phis = [(f"%{self.name()}", self.value(width)) for _ in range(self.rng.randrange(5))]
        counter = f"%{self.name()}"
        self.line(f"br label %{header}")
        self.start(header)
        top = len(self.lines)
        self.values += [(counter, 32), *((name, width) for name, _ in phis)]
        self.statements(count)
        following = self.let(f"add i32 {counter}, 1")
        heads = [f"{counter} = phi i32 [ 0, %{before} ], [ {following}, %{self.block} ]"]
        for name, first in phis:
            again = self.rng.choice((self.value(width), self.rng.choice(phis)[0]))
            heads.append(
                f"{name} = phi i{width} [ {first}, %{before} ], [ {again}, %{self.block} ]"
            )
        self.lines[top:top] = heads
        self.line(
            f"br i1 {self.let(f'icmp slt i32 {following}, 3')}, label %{header}, label %{done}"
        )
        self.start(done)
