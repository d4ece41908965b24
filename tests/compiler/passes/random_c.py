"""Seeded C whose loops, switches and variables have the shapes that the passes look for.

Nothing in it is undefined: no signed sum overflows, and each index stays in its array of 64.
"""

import random

PRELUDE = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
typedef unsigned u32;
typedef unsigned long long u64;
struct S { u32 count; u32 cells[64]; unsigned char bytes[64]; u32 *link; u32 last; };
union U { u64 whole; u32 half[2]; unsigned short part[4]; unsigned char byte[8]; };
struct Methods { u32 (*first)(u32); u32 (*second)(u32); };
struct __attribute__((aligned(16))) Tail { int length; unsigned char bytes[1]; };
static struct Tail *tail;
static int climb(int n) { return n ? 1000000000 + climb(n - 1) : -2000000000; }
static u32 twice(u32 x) { return 2 * x; }
static u32 flip(u32 x) { return ~x; }
static const struct Methods tables[2] = { { twice, flip }, { flip, flip } };
static const struct Methods only = { twice, twice };
static u32 never_written = 3, never_read, scratch, total;
static u32 words[64];
static unsigned char bytes[64];
static unsigned short shorts[64];
static volatile int opaque[] = { 0, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17, 31, 33, 50 };
"""
COUNTERS = ("int", "int", "int", "unsigned", "long", "size_t", "unsigned char", "short")
ARRAYS = ("p", "q", "q", "words", "bytes", "b", "shorts", "s->cells", "s->bytes", "s->link")
PLACES = ("x", "y", "z", "x", "s->count", "s->last", "total", "*p", "q[1]")
PARAMETERS = "u32 *p, u32 *q, unsigned char *b, struct S *s, int low, int high, u32 x"


class _Body:
    def __init__(self, rng):
        self.rng, self.counters = rng, []

    def index(self):
        rng = self.rng
        if not self.counters or rng.randrange(6) == 0:
            return rng.choice((f"({self.value(0)}) & 63", "low", "high", "2"))
        i = rng.choice(self.counters[-1:] * 3 + self.counters)
        return rng.choice((i, i, i, i, f"{i} + 1", f"60 - {i}", f"(size_t){i} + 3", f"{i} / 2"))

    def cell(self):
        return f"{self.rng.choice(ARRAYS)}[{self.index()}]"

    def value(self, depth=2):
        rng, kind = self.rng, self.rng.randrange(9 if depth else 3)
        if kind == 0:
            return rng.choice(("1u", "3u", "255u", "0u", "never_written"))
        if kind < 3:
            return f"(u32){rng.choice((*PLACES, *self.counters, 'low'))}"
        if kind < 6:
            return f"(u32){self.cell()}"
        if kind < 8:
            return f"({self.value(depth - 1)} {rng.choice('++-*^&|')} {self.value(depth - 1)})"
        return f"({self.test()} ? {self.value(0)} : {self.value(depth - 1)})"

    def test(self):
        rng = self.rng
        relation = rng.choice(("<", "<=", ">", ">=", "==", "!="))
        near = [*self.counters, *(f"{i} + 1" for i in self.counters), "low", "high", "high - 1"]
        return rng.choice(
            (
                f"{rng.choice(near)} {relation} {rng.choice(near)}",
                f"(u32)({rng.choice(near)}) {relation} (u32)({rng.choice(near)})",
                f"{self.value(1)} {relation} {self.value(0)}",
                f"{self.value(1)} & 1",
                "low & 1",
            )
        )

    def loop(self):
        rng, i = self.rng, f"i{len(self.counters)}"
        type_, step = rng.choice(COUNTERS), rng.choice((1, 1, 1, 1, 2, 3, 4))
        low, high = (
            rng.choice(("low", "0", "0", "1")),
            rng.choice(("high", "high", "high", "8", "40")),
        )
        self.counters.append(i)
        body = " ".join(self.statement() for _ in range(rng.choice((1, 1, 1, 2, 3))))
        self.counters.pop()
        up, down = f"{type_} {i} = {low};", f"{type_} {i} = {high};"
        after = rng.choice(("", "", f"y += {i};"))
        shape = rng.choice(
            (
                f"{up} for (; {i} < {high}; {i} += {step}) {{ {body} }}",
                f"{up} for (; {i} < {high}; {i}++) {{ {body} }}",
                f"{up} for (; {i} <= {high}; {i} += {step}) {{ {body} }}",
                f"{up} if ({i} <= {high}) for (; {i} != {high}; {i}++) {{ {body} }}",
                f"{up} do {{ {body} }} while (({i} += {step}) < {high});",
                f"{up} do {{ {body} }} while ({i}++ < {high});",
                f"{down} for (; {i} > {low}; {i}--) {{ {body} }}",
                f"{down} while ({i}--) {{ {body} }}",
                f"int {i} = {high}; for (; {i} >= {low}; {i} -= {step}) {{ {body} }}",
            )
        )
        return f"{{ {shape} {after} }}"

    def crc(self):
        rng = self.rng
        type_, top = rng.choice((("u32", 31), ("unsigned short", 15), ("unsigned char", 7)))
        k = f"{rng.getrandbits(top + 1)}u"
        step = rng.choice(
            (
                f"c = c & 1 ? c >> 1 ^ {k} : c >> 1;",
                f"if (c >> {top}) c = c << 1 ^ {k}; else c <<= 1;",
                f"c = c >> 1 ^ ({k} & -(c & 1u));",
                f"c = c >> 1 ^ ((c ^ d) & 1) * {k}; d >>= 1;",
                f"c = c << 1 ^ (d & 1); d = d >> 1 ^ (c & 2 ? {k} : 0);",
            )
        )
        count, used = rng.choice((4, 7, 8, 8, 16)), rng.choice(("c", "c", "c + d"))
        start = f"{type_} c = {self.value(1)}; u32 d = {self.value(0)};"
        return f"{{ {start} for (int n = 0; n < {count}; n++) {{ {step} }} z = {used}; }}"

    def switch(self):
        rng, first = self.rng, self.rng.choice((0, 0, 3, -2))
        cases = " ".join(
            f"case {first + case}: {rng.choice(('', *[f'z = {rng.randrange(9)}; break;'] * 3))}"
            for case in rng.sample(range(8), rng.randint(4, 8))
        )
        type_, rest = rng.choice(("int", "signed char", "long")), rng.choice(("7", "7", "x"))
        return f"switch (({type_})({self.value(1)} % 11) - 2) {{ {cases} default: z = {rest}; }}"

    def union(self):
        rng = self.rng
        members = ("whole", "half[0]", "half[1]", "part[1]", "part[2]", "byte[0]", "byte[5]")
        written, read = rng.choice(members), rng.choice(members)
        return f"{{ union U u = {{ x * 0x100000003ull }}; u.{written} = y; z += u.{read}; }}"

    def statement(self):
        rng, kind = self.rng, self.rng.randrange(22)
        if len(self.counters) < 2 and rng.random() < (0.15 if self.counters else 0.6):
            return self.loop()
        if kind < 6:
            return f"{self.cell()} = {rng.choice(('0', self.cell(), self.value(), self.value()))};"
        if kind < 12:
            return f"{rng.choice(PLACES)} {rng.choice(('', '+', '+', '^'))}= {self.value()};"
        if kind < 15:
            leave = ["break;"] * bool(self.counters)
            other = rng.choice(("", f"else {{ {self.statement()} }}"))
            arm = rng.choice((self.statement(), self.statement(), "z++;", *leave))
            return f"if ({self.test()}) {{ {arm} }} {other}"
        if kind < 18:
            return (self.crc, self.switch, self.union)[kind - 15]()
        if kind == 18:
            return f"scratch = never_read = {self.value()}; y += scratch;"
        if kind == 19:  # summed from the other end, it would overflow
            return f"z += climb({self.value(0)} & 3) > {rng.choice((-1, 500000000))};"
        if kind == 20:
            return f"tail->bytes[2] = y; tail->bytes[{self.value(0)} & 3] = x; z += tail->bytes[2];"
        table = rng.choice(("&only", "&tables[x & 1]"))
        return f"z = ({table})->{rng.choice(('first', 'second'))}(z);"


def generate(seed):
    rng = random.Random(seed)
    functions, calls = [], []
    for name in "fg":
        body = "\n    ".join(_Body(rng).statement() for _ in range(rng.randint(1, 4)))
        prefix = rng.choice(("", "static ", "static __attribute__((noinline)) "))
        functions.append(
            f"{prefix}u32 {name}({PARAMETERS}) {{\n    u32 y = 1, z = 2;\n    {body}\n"
            "    return x ^ 3 * y ^ 5 * z;\n}\n"
        )
        p, q = (rng.choice(("heap", "heap + 1", "own", "words", "s.cells")) for _ in "pq")
        b = rng.choice(("bytes", "s.bytes", "(unsigned char *)own", "(unsigned char *)heap + 1"))
        bounds = f"opaque[n % {rng.choice((1, 3, 5))}], opaque[n]"
        calls.append(f"sum = sum * 31 + {name}({p}, {q}, {b}, &s, {bounds}, sum);")
    link = rng.choice(("heap", "own", "s.cells"))
    return f"""{PRELUDE}{"".join(functions)}int main(void) {{
    u32 own[64], *heap = calloc(65, 4), sum = 1;
    struct S s = {{ .link = {link} }};
    tail = calloc(1, 64);
    for (int n = 0; n < 64; n++)
        own[n] = heap[n] = 77u * n * n, bytes[n] = 91 * n, shorts[n] = n << 9;
    for (int n = 0; n < 14; n++) {{ {" ".join(calls)} }}
    for (int n = 0; n < 64; n++)
        sum = sum * 31 + own[n] + 3 * heap[n] + 5 * words[n] + 7 * bytes[n] + 9 * shorts[n]
            + 11 * s.cells[n] + 13 * s.bytes[n];
    printf("%u %u %u %u\\n", sum, total, s.count, s.last);
    free(heap);
}}
"""
