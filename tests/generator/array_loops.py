"""Random C programs of loops over arrays, in the shapes that the vectoriser takes or must refuse.

    python -m tests.generator.array_loops FIRST_SEED COUNT

Each kernel is called with many lengths, and with pointers into one buffer at every short distance.
No program has undefined behaviour: wide arithmetic is unsigned, and arrays that share the buffer
have one type or a character type.
"""

import random
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import compiler
from compiler import Options, RunOptions
from compiler.passes.loops.vectorizer import costs

BYTES = ("unsigned char", "signed char")
TYPES = (*BYTES, *BYTES, "short", "unsigned short", "int", "unsigned", "unsigned long long")
ORDERS = ("<", "<=", ">", ">=", "==", "!=")
NUMBERS = (0, 1, 2, 3, 7, 32, 97, 127, 128, 255, 256, -1, -128, 1000, 32767, 65535)
_IDIOMS = (
    "({{ int t = {x} + {y}; t > 255 ? 255 : t; }})",
    "({{ int t = {x} + {y}; t < 254 ? t : 254; }})",
    "({{ int t = {x} - {y}; t < 0 ? 0 : t; }})",
    "({{ int t = {x} - {y}; t >= 0 ? t : -t; }})",
    "({{ int t = {x} - {y}; t > 0 ? -t : t; }})",
    "({x} > {y} ? {x} - {y} : {y} - {x})",
    "__builtin_abs({x} - {y})",
    "(({x} + {y}) / 2)",
    "(({x} + {y} + 1) >> 1)",
)
TARGETS = {"riscv64": "sim", "riscv32": "sim", "x86_64": "native"}

_PRELUDE = """#include <stdio.h>
static unsigned seed = 1, hash;
static union { unsigned char b[1280]; unsigned short h[640]; unsigned w[320];
               unsigned long long d[160]; } pool;
static unsigned char table[70], marks[70];
static void fill(int mask) {
  for (int i = 0; i < 160; i++) {
    seed = seed * 1664525u + 1013904223u;
    pool.d[i] = seed * 0x9e3779b97f4a7c15ull & 0x0101010101010101ull * mask;
  }
  __builtin_memcpy(table, pool.b + 7, 70);
}
static void mix(unsigned long long x) { hash = (hash ^ (unsigned)(x ^ x >> 32)) * 16777619u + 1; }
static void digest(void) {
  for (int i = 0; i < 160; i++) mix(pool.d[i]);
  for (int i = 0; i < 70; i += 3) mix(marks[i] + 3 * marks[69 - i]);
}
"""
_MEMBERS = {"char": "b", "short": "h", "int": "w", "unsigned": "w", "long": "d"}


class Kernel:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        shared = rng.choice(TYPES)
        self.types = [shared if rng.random() < 0.8 else rng.choice(BYTES) for _ in "abc"]
        self.style = rng.choice(("up", "up", "up", "down", "pointers", "fixed"))
        self.total = rng.choice(TYPES)
        self.is_search = self.style != "pointers" and rng.random() < 0.2

    def element(self) -> str:
        rng = self.rng
        if self.style == "pointers":
            return f"{rng.choice('abc')}[{rng.choice((0, 0, 0, 0, 1, -1))}]"
        if self.is_search or rng.random() < 0.1:
            return rng.choice(("table[i]", "marks[i]", "table[i + 1]"))
        return f"{rng.choice('abc')}[{rng.choice(('i',) * 12 + ('i + 1', 'i - 1', 'i + 8', '2'))}]"

    def value(self, depth: int) -> str:
        rng = self.rng
        if depth <= 0:
            leaves = [self.element()] * 5 + [str(rng.choice(NUMBERS)), "k", "(unsigned char)k"]
            return rng.choice(leaves + ["i"] * (self.style != "pointers"))
        x, y = self.value(depth - 1), self.value(depth - rng.choice((1, 2)))
        narrow = rng.choice(TYPES[:6])
        if rng.random() < 0.15:
            x, y = (f"({rng.choice((BYTES[0], BYTES[0], narrow))}){each}" for each in (x, y))
            return rng.choice(_IDIOMS).format(x=x, y=y)
        return rng.choice(
            (
                f"({x} {rng.choice('&|^')} {y})",
                f"(int)((unsigned){x} {rng.choice('++-*')} {y})",
                f"(({narrow}){x} {rng.choice('+-')} ({rng.choice(BYTES)}){y})",
                f"({x} >> {rng.choice((1, 3, 7, 8, 12))})",
                f"((unsigned){x} << {rng.choice((1, 4, 8, 17))})",
                f"({x} {rng.choice('/%')} {rng.choice((2, 3, 255, 300))})",
                f"({rng.choice(TYPES)}){x}",
                f"({self.test(0)} ? {x} : {y})",
                f"({x} {rng.choice(ORDERS)} {y})",
                f"__builtin_abs(({narrow}){x})",
            )
        )

    def test(self, depth: int) -> str:
        rng = self.rng
        if depth and rng.random() < 0.3:
            return f"({self.test(0)} {rng.choice(('&&', '||', '&'))} {self.test(0)})"
        return f"({self.value(depth)} {rng.choice(ORDERS)} {self.value(0)})"

    def statement(self, depth: int) -> str:
        rng, roll = self.rng, self.rng.random()
        if depth and roll < 0.35:
            other = f" else {self.statement(depth - 1)}" if rng.random() < 0.4 else ""
            return (
                f"{{ if {self.test(rng.choice((0, 1)))} {{ {self.statement(depth - 1)} }}{other} }}"
            )
        value = self.value(rng.choice((0, 1, 1, 2)))
        if roll < 0.7 or self.is_search:
            return f"{self.element()} {rng.choice(('=', '=', '^='))} {value};"
        if self.how in ("<", ">"):
            return f"{{ {self.total} t = {value}; s = t {self.how} s ? t : s; }}"
        if self.how == "=":
            return "s = k;"
        return f"s = (unsigned long long)s {self.how} {value};"

    def text(self, name: str) -> str:
        rng = self.rng
        self.how = rng.choice("+++-&|^<>=")
        index = rng.choice(("int", "unsigned", "long", "unsigned char"))
        head = {
            "up": f"for (i = {rng.choice((1, 1, 3))}; i {rng.choice(('<', '<='))} n; i++)",
            "down": rng.choice(("for (i = n; i > 0; i--)", "for (i = n + 1; --i;)")),
            "pointers": "for (void *end = a + n; a != end; a++, b++, c++)",
            "fixed": f"for (i = 1; i < {rng.choice((17, 33, 40, 65))}; i++)",
        }[self.style]
        body = [self.statement(2) for _ in range(rng.choice((1, 1, 2, 3)))]
        if self.is_search:
            body.insert(rng.randrange(2), f"if ({self.element()} == {self.value(0)}) break;")
        elif self.style != "pointers" and rng.random() < 0.2:
            body.insert(rng.randrange(2), f"if (i {rng.choice(ORDERS[:5])} (k & 63)) break;")
        a, b, c = self.types
        return (
            f"__attribute__((noinline)) void {name}({a} *a, {b} *b, {c} *c, int n, int k) {{\n"
            f"  {self.total} s = k * 5; {index} i = 0;\n  {head} {{\n    "
            + "\n    ".join(body)
            + f"\n  }}\n  mix(s); mix({rng.choice('i0')});\n}}\n"
        )

    def calls(self, name: str) -> str:
        rng, lines = self.rng, []
        for _ in range(5):
            starts = [
                20 + rng.choice((0, 0, 1, 2, 7, 8, 9, 15, 16, -1, -8, -16, 60)) for _ in "abc"
            ]
            arrays = [
                f"(void *)(pool.{_MEMBERS[type_.split()[-1]]} + {start})"
                for type_, start in zip(self.types, starts, strict=True)
            ]
            count, k = rng.choice((0, 5, 8, 16, 17, 31, 32, 48, 63, 66)), rng.choice(NUMBERS)
            mask = rng.choice((255, 255, 3, 0x83))
            lines.append(f"  fill({mask}); {name}({', '.join(arrays)}, {count}, {k}); digest();\n")
        return "".join(lines) + f'  printf("{name} %u\\n", hash); hash = 0;\n'


def program(seed: int, count: int) -> str:
    rng = random.Random(seed)
    kernels = {f"kernel{number}": Kernel(rng) for number in range(count)}
    texts = "".join(kernel.text(name) for name, kernel in kernels.items())
    calls = "".join(kernel.calls(name) for name, kernel in kernels.items())
    prelude = _PRELUDE.replace("static void", "__attribute__((noinline)) static void")
    return f"{prelude}{texts}int main(void) {{\n{calls}}}\n"


@contextmanager
def at_any_price():
    """Vectorise whatever is legal, though it be slower."""
    free = {name: getattr(costs, name)._replace(gain=0) for name in ("_SWAR", "_SSE2")}
    with patch.multiple(costs, **free):
        yield


def by_gcc(source: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "program")
        subprocess.run(["gcc", "-w", "-xc", "-", "-o", binary], input=source.encode(), check=True)
        return subprocess.run([binary], capture_output=True, check=True).stdout.decode()


def check(seed: int, target: str, kernels: int = 12) -> int:
    """How many loops were vectorised."""
    source = program(seed, kernels)
    with at_any_price():
        built = compiler.compile(source, Options(target=target, verify=True), language="c").check()
    expected = by_gcc(source).splitlines()
    for engine in (TARGETS[target], "interp"):
        result = built.run(options=RunOptions(engine=engine))
        assert result.stdout.splitlines() == expected, (engine, result.message)
    return sum("at once" in remark.message for remark in built.trace.remarks("vectorize"))


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        target = ("riscv64", "x86_64", "riscv64", "x86_64", "riscv32")[seed % 5]
        print(seed, target, check(seed, target), "loops", flush=True)
