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
FIELDS = ("signed char", "unsigned char", "short", "int", "u64", "float", "float", "double")
LINKAGES = ("", "static ", "static __attribute__((noinline)) ")


class _Record:
    """A small struct, a union of it with the one before, and functions that take them by value.

    A float in it is a small whole number, or else is only copied. No padding is read.
    """

    def __init__(self, rng, name, other=None):
        self.rng, self.name, self.other = rng, name, other or self
        self.leaves, fields = {}, []
        for number in range(rng.choice((1, 2, 2, 3, 3, 4))):
            type_, count = rng.choice(FIELDS), rng.choice((0, 0, 0, 0, 2, 3))
            fields.append(f"{type_} m{number}{f'[{count}]' * bool(count)};")
            for index in [f"[{each}]" for each in range(count)] or [""]:
                self.leaves[f"m{number}{index}"] = type_
        self.fields = " ".join(fields)
        self.has_bytes = rng.random() < 0.6  # then the union has no padding, and may be punned

    def number(self, prefix):
        return f"(u32)(int){prefix}{self.rng.choice([*self.leaves])}"

    def bits(self, prefix):
        leaf = prefix + self.rng.choice([*self.leaves])
        return f"{{ u64 n = 0; memcpy(&n, &{leaf}, sizeof {leaf}); z = z * 7 + n + (n >> 32); }}"

    def definitions(self):
        rng, name, other = self.rng, self.name, self.other.name
        packed = "__attribute__((packed)) " * (rng.random() < 0.15)
        raw = f"unsigned char raw[sizeof(union {{ {name} one; {other} two; }})];"
        made = " ".join(f"r.{leaf} = x * {2 * n + 3} % 251;" for n, leaf in enumerate(self.leaves))
        changes = " ".join(
            f"a.{leaf} = ({self.number('a.')} + {self.number('b.')}) % 199;"
            for leaf in self.leaves
            if rng.random() < 0.6
        )
        return f"""typedef struct {packed}{{ {self.fields} }} {name};
typedef union {{ {name} one; {other} two; {raw * self.has_bytes} }} Any{name};
{rng.choice(LINKAGES)}{name} make{name}(u32 x) {{ {name} r; {made} return r; }}
{rng.choice(LINKAGES)}{name} mix{name}({name} a, {name} b) {{ {changes} return a; }}
{rng.choice(LINKAGES)}Any{name} pick{name}(Any{name} a, Any{name} b, u32 x) {{
    return x & 1 ? a : b;
}}
"""

    def statement(self, value):
        rng, name, kind = self.rng, self.name, self.rng.randrange(3)
        if kind == 0 and self.has_bytes:
            member, record = rng.choice((("one", self), ("two", self.other)))
            return (
                f"{{ Any{name} u, v; memcpy(&u, q + (x & 7), sizeof u);"
                " memcpy(&v, shorts + (y & 7), sizeof v);"
                f" u.one.{rng.choice([*self.leaves])} = y % 99;"
                f" v = pick{name}(u, v, {value}); {record.bits(f'v.{member}.')}"
                f" {self.bits('v.one.')} z += v.raw[{rng.randrange(64)} % sizeof v.raw]; }}"
            )
        start = f"{name} r = make{name}({value}), t = make{name}(y);"
        if kind == 1:
            change = f"Any{name} u = {{ r }}, v = {{ t }}; r = pick{name}(u, v, x).one;"
        else:
            again = rng.choice(("", "", "if (x & 2)", "for (int n = 0; n < (low & 3); n++)"))
            change = f"{again} r = mix{name}(mix{name}(t, r), r);"
        return f"{{ {start} {change} z += {self.number('r.')} + 3 * {self.number('r.')}; }}"


class _Body:
    def __init__(self, rng, records):
        self.rng, self.counters = rng, []
        self.records, self.uses_records = records, False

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

    def triangle(self):
        """The inner loop's trip count is known once the outer loop is unrolled."""
        rng, size = self.rng, self.rng.randint(2, 6)
        id_ = rng.getrandbits(32)
        i, j = (f"i{len(self.counters) + n}" for n in range(2))
        outer = rng.choice((f"{i} = 0; {i} < {size}; {i}++", f"{i} = {size - 1}; {i} >= 0; {i}--"))
        inner = rng.choice(
            (
                f"{j} = 0; {j} < {i}; {j}++",
                f"{j} = 0; {j} <= {i}; {j}++",
                f"{j} = {i} + 1; {j} < {size}; {j}++",
                f"{j} = 0; {j} < {size - 1} - {i}; {j}++",
                f"{j} = {i}; {j} > 0 && t[{j} - 1] > t[{j}]; {j}--",
            )
        )
        self.counters += [i, j]
        body = rng.choice(
            (
                f"if (t[{i}] < t[{j}]) {{ u32 n = t[{i}]; t[{i}] = t[{j}]; t[{j}] = n; }}",
                f"t[{j}] = t[{j}] * 3 + t[{i}];",
                f"y = y * 5 + t[{j}];",
                self.statement(),
            )
        )
        leave = rng.choice(("", "", "break;", "continue;", f"{{ y += {j}; goto out{id_}; }}"))
        body = f"if ({self.test()}) {leave} " * bool(leave) + body
        del self.counters[-2:]
        start = f"u32 t[{size}]; memcpy(t, q, sizeof t);"
        nest = f"for (int {outer}) {{ for (int {inner}) {{ {body} }} x += t[{i}]; }}"
        return f"{{ {start} {nest} out{id_}: z += t[{rng.randrange(size)}]; }}"

    def by_value(self):
        self.uses_records = True
        return self.rng.choice(self.records).statement(self.value(1))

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
        if len(self.counters) < 2 and rng.random() < 0.15:
            return self.triangle()
        if rng.random() < 0.12:
            return self.by_value()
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
    records = [first := _Record(rng, "A"), _Record(rng, "B", first)]
    functions, calls, writer = [], [], _Body(rng, records)
    for name in "fg":
        body = "\n    ".join(writer.statement() for _ in range(rng.randint(1, 4)))
        prefix = rng.choice(LINKAGES)
        functions.append(
            f"{prefix}u32 {name}({PARAMETERS}) {{\n    u32 y = 1, z = 2;\n    {body}\n"
            "    return x ^ 3 * y ^ 5 * z;\n}\n"
        )
        p, q = (rng.choice(("heap", "heap + 1", "own", "words", "s.cells")) for _ in "pq")
        b = rng.choice(("bytes", "s.bytes", "(unsigned char *)own", "(unsigned char *)heap + 1"))
        bounds = f"opaque[n % {rng.choice((1, 3, 5))}], opaque[n]"
        calls.append(f"sum = sum * 31 + {name}({p}, {q}, {b}, &s, {bounds}, sum);")
    link = rng.choice(("heap", "own", "s.cells"))
    types = "".join(record.definitions() for record in records) * writer.uses_records
    return f"""{PRELUDE}{types}{"".join(functions)}int main(void) {{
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
