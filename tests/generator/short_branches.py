"""Random C of short branches on data, in the shapes that `cmov` and the vectoriser flatten.

    python -m tests.generator.short_branches FIRST_SEED COUNT

A guarded access is at null, or into a constant, whenever its guard fails. Floats include NaN, both
zeros and infinities.
"""

import random
import sys
from unittest.mock import patch

import compiler
from compiler import Options, RunOptions
from compiler.analysis import predictability
from tests.generator.array_loops import ORDERS, at_any_price, by_gcc

_PRELUDE = """#include <stdio.h>
#include <string.h>
static unsigned seed = 1, hash;
static unsigned words[48], *links[48];
static unsigned char bytes[48];
static float floats[48], others[48];
static double doubles[48];
static const unsigned fixed = 900;
static const float odd[] = { 0.0f, -0.0f, 1.0f / 0, -1.0f / 0, 0.0f / 0, 1.5f, -2, 7, 3, 0.25f };
static unsigned next(void) { return (seed = seed * 1664525u + 1013904223u) >> 12; }
static void mix(unsigned x) { hash = (hash ^ x) * 16777619u + 1; }
static void mix_float(float x) { unsigned b = 1; if (x == x) memcpy(&b, &x, 4); mix(b); }
static void fill(void) {
  for (int i = 0; i < 48; i++) {
    words[i] = next() % 9, bytes[i] = next();
    floats[i] = odd[next() % 10], others[i] = odd[next() % 10], doubles[i] = odd[next() % 10];
    links[i] = next() % 3 ? words + next() % 48 : 0;
  }
}
static void digest(void) {
  for (int i = 0; i < 48; i++)
    mix(words[i]), mix(bytes[i]), mix_float(floats[i]), mix_float(others[i]), mix_float(doubles[i]);
}
""".replace("static void", "__attribute__((noinline)) static void")
_INTEGERS = ("x", "y", "p[i]", "q[i]", "words[x & 31]", "bytes[i]", "*q", "flag")
_FLOATS = ("floats[i]", "others[i]", "doubles[i]")


class _Kernel:
    def __init__(self, rng):
        self.rng = rng
        self.is_float = rng.random() < 0.3

    def place(self):
        return self.rng.choice(_FLOATS if self.is_float else _INTEGERS)

    def value(self):
        rng = self.rng
        operator = rng.choice("+-*" if self.is_float else "+-*^&")
        number = rng.choice(("0.0f", "1.5f", "-0.0f") if self.is_float else ("1u", "4u", "0u"))
        return rng.choice(
            (self.place(), self.place(), number, f"{self.place()} {operator} {number}")
        )

    def test(self):
        rng = self.rng
        test = f"{self.place()} {rng.choice(ORDERS)} {self.value()}"
        if rng.random() < 0.2:
            return f"{rng.choice(('!', ''))}({test}) {rng.choice(('&&', '||'))} {self.test()}"
        return f"{self.place()} & 1" if not self.is_float and rng.random() < 0.2 else test

    def arm(self, depth):
        rng = self.rng
        if depth and rng.random() < 0.2:
            return self.branch(depth - 1)
        if self.is_float and rng.random() < 0.2:
            return "x++;"
        return " ".join(
            f"{self.place()} = {self.value()};" for _ in range(rng.choice((1, 1, 2, 3)))
        )

    def branch(self, depth):
        rng = self.rng
        if not self.is_float and rng.random() < 0.15:
            return rng.choice(
                (
                    "if ((size_t)links[i] > 1) x += *links[i];",
                    "{ unsigned *at = links[i]; if ((size_t)at >= x % 2 + 1) *at = y; }",
                    "{ unsigned *at = x & 1 ? (unsigned *)&fixed : q; if (*at < 9) *at = y % 9; }",
                )
            )
        if rng.random() < 0.2:  # each way ends with a store of one type
            arrays = ("floats", "others") if self.is_float else ("p", "q", "words")
            one, other = (f"{rng.choice(arrays)}[i] = {self.value()};" for _ in range(2))
            return f"if ({self.test()}) {{ {self.arm(0) * rng.randrange(2)} {one} }} else {other}"
        other = f" else {{ {self.arm(depth)} }}" * (rng.random() < 0.5)
        return f"if ({self.test()}) {{ {self.arm(depth)} }}{other}"

    def text(self, name):
        body = "\n    ".join(self.branch(2) for _ in range(self.rng.choice((1, 1, 2))))
        return (
            f"__attribute__((noinline)) void {name}(unsigned *p, unsigned *q, unsigned x) {{\n"
            "  unsigned y = 3; _Bool flag = 0;\n"
            f"  for (int i = 0; i < 43; i++) {{\n    {body}\n  }}\n"
            "  mix(x), mix(y), mix(flag);\n}\n"
        )


def program(seed, count):
    rng = random.Random(seed)
    names = [f"kernel{number}" for number in range(count)]
    calls = [
        f"  for (int n = 0; n < 4; n++) fill(), {name}(words + 1, words + n, n), digest();\n"
        f'  printf("{name} %u\\n", hash), hash = 0;\n'
        for name in names
    ]
    kernels = [_Kernel(rng).text(name) for name in names]
    return "".join([_PRELUDE, *kernels, "int main(void) {\n", *calls, "}\n"])


def check(seed, kernels=16):
    """The remarks of the two passes. Odd seeds flatten all that they may, however large."""
    source = program(seed, kernels)
    sizes = dict.fromkeys(
        ("LARGEST", "LARGEST_TOSS_UP", "MOST_LONE_ACCESSES"), 50 if seed % 2 else 4
    )
    with at_any_price(), patch.multiple(predictability, **sizes):
        built = compiler.compile(
            source, Options(target="x86_64", verify=True), language="c"
        ).check()
    assert built.run(options=RunOptions(engine="native")).stdout == by_gcc(source), seed
    return [r.message for key in ("vectorize", "cmov") for r in built.trace.remarks(key)]


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    flattened = sum(
        "now run" in each for seed in range(first, first + count) for each in check(seed)
    )
    print(f"{count} programs agree with gcc; {flattened} branches were flattened")
