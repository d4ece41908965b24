"""Random chains of vector operations in a loop, so that every form meets every other.

The interpreter, which takes vectors lane by lane, says what they should print.
"""

from random import Random

import pytest

import compiler
from compiler.interpreter import interpret
from compiler.irtext import parse_ir
from compiler.options import Options
from tests.legalize import model
from tests.legalize.cases import roll


class Chain:
    """All vectors have one length, and one of a few widths; `pool` has the names of each width."""

    def __init__(self, rng):
        self.rng = rng
        self.count = rng.choice([2, 4, 5, 8, 9, 16, 18, 22])
        self.widths = [1, *rng.sample([2, 3, 4, 7, 8, 8, 13, 16, 32, 64], 2)]
        self.pool = {width: [f"%v{width}"] for width in self.widths}
        self.lines = []

    def type(self, width):
        return f"<{self.count} x i{width}>"

    def let(self, text, width=None):
        name = f"%t{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        if width:
            self.pool[width].append(name)
        return name

    def pick(self, width):
        if self.rng.random() < 0.15:
            data = roll(self.rng, width, self.count)
            return self.rng.choice([data.literal, f"splat (i{width} {data.lanes[0]})"])
        return self.rng.choice(self.pool[width][-4:])

    def grow(self):
        rng, n = self.rng, self.count
        w, other = rng.choice(self.widths), rng.choice(self.widths)
        v, a, b = self.type(w), self.pick(w), self.pick(w)
        match rng.randrange(13):
            case 0 | 1:
                self.let(f"{rng.choice(['add', 'sub', 'mul', 'xor', 'or', 'and'])} {v} {a}, {b}", w)
            case 2:
                amount = self.let(f"and {v} {b}, splat (i{w} {(1 << w.bit_length() - 1) - 1})")
                amount = rng.choice([amount, f"splat (i{w} {rng.randrange(w)})"])
                self.let(f"{rng.choice(['shl', 'lshr', 'ashr'])} {v} {a}, {amount}", w)
            case 3:
                divisor = self.let(f"or {v} {b}, splat (i{w} 1)")
                self.let(f"{rng.choice(['udiv', 'urem'])} {v} {a}, {divisor}", w)
            case 4:
                self.let(f"icmp {rng.choice(model.PREDICATES)} {v} {a}, {b}", 1)
            case 5:
                self.let(f"select {self.type(1)} {self.pick(1)}, {v} {a}, {v} {b}", w)
            case 6 if other != w:
                op = "trunc" if other < w else rng.choice(["zext", "sext"])
                self.let(f"{op} {v} {a} to {self.type(other)}", other)
            case 7:
                start = rng.randrange(n)
                picks = rng.choice(
                    [[start] * n, range(start, start + n), rng.sample(range(2 * n), n)]
                )
                mask = ", ".join(f"i32 {pick}" for pick in picks)
                self.let(f"shufflevector {v} {a}, {v} {b}, <{n} x i32> <{mask}>", w)
            case 8:
                lane = self.let(f"extractelement {v} {a}, i32 {rng.choice(['%i', n - 1])}")
                self.let(f"insertelement {v} {b}, i{w} {lane}, i32 {rng.choice(['%i', 0])}", w)
            case 9:
                self.lines.append(f"store {v} {a}, ptr @memory, align 1")
                self.let(f"load {v}, ptr @memory, align 1", w)
            case 10:
                name = rng.choice(["smin", "umax", "uadd.sat", "ssub.sat"])
                self.let(f"call {v} @llvm.{name}.v{n}i{w}({v} {a}, {v} {b})", w)
            case 11:
                bits = self.let(f"bitcast {v} {a} to i{n * w}")
                self.let(f"bitcast i{n * w} {self.let(f'add i{n * w} {bits}, 1')} to {v}", w)
            case _:
                self.let(f"select i1 %odd, {v} {a}, {v} {b}", w)

    def show(self, width, name):
        """Print all its bits."""
        bits = max(33, self.count * width + 1)
        whole = self.let(f"bitcast {self.type(width)} {name} to i{self.count * width}")
        wide = self.let(f"zext i{self.count * width} {whole} to i{bits}")
        for start in range(0, self.count * width, 32):
            part = self.let(f"trunc i{bits} {self.let(f'lshr i{bits} {wide}, {start}')} to i32")
            self.lines.append(f"call void @printlnInt(i32 {part})")

    def source(self, steps):
        for _ in range(steps):
            self.grow()
        phis = [
            f"%v{w} = phi {self.type(w)} [ {roll(self.rng, w, self.count).literal}, %entry ], "
            f"[ {names[-1]}, %loop ]"
            for w, names in self.pool.items()
        ]
        for width, names in self.pool.items():
            for name in self.rng.sample(names, (len(names) + 2) // 3):
                self.show(width, name)
        body = "\n".join([*phis, "%odd = trunc i32 %i to i1", *self.lines])
        return f"""@memory = global [256 x i8] zeroinitializer
declare void @printlnInt(i32)
define i32 @main() {{
entry:
br label %loop
loop:
%i = phi i32 [ 0, %entry ], [ 1, %loop ]
{body}
br i1 %odd, label %done, label %loop
done:
ret i32 0
}}"""


def check_chain(seed, **options):
    source = Chain(Random(seed)).source(24)
    expected = interpret(parse_ir(source), b"")
    assert expected.outcome == "exit"
    compilation = compiler.compile(source, Options(verify=True, opt=0, **options), trace=False)
    assert compilation.check().run().stdout == expected.stdout, source


@pytest.mark.parametrize("target", ["riscv64", "x86_64"])
@pytest.mark.parametrize("seed", range(8))
def test_a_chain_prints_what_the_interpreter_does(seed, target):
    check_chain(seed, target=target)
