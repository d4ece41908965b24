"""What C guarantees is used, and what it allows is kept."""

import pytest

from compiler import Options, compile

PUNNED_BY_COPY = """#include <stdio.h>
#include <string.h>
struct A { float x[40]; };
struct B { int x[40]; };
__attribute__((noinline)) static void set(struct A *a, int n) {
    for (int i = 0; i < 40; i++) a->x[i] = n + i;
}
__attribute__((noinline)) int f(int n) {
    struct B b; struct A a;
    b.x[n & 7] = 1;
    set(&a, n);
    memcpy(&b, &a, sizeof b);
    return b.x[n & 7];
}
int main(void) { printf("%d", f(3)); }"""
REUSED_AS_ANOTHER_STRUCT = """#include <stdio.h>
#include <stdlib.h>
struct A { int a, pad; };
struct B { int b, pad; };
__attribute__((noinline)) int f(void *p, struct B *q) {
    q->b = 1;
    ((struct A *)p)->a = 2;
    ((struct B *)p)->b = 2;
    return q->b;
}
int main(void) { void *p = malloc(8); printf("%d", f(p, p)); }"""
PUNNED_BY_POINTER = """#include <stdio.h>
__attribute__((noinline)) int f(int *i, float *x) { *i = 1; *x = 0; return *i; }
int main(void) { int n; printf("%d", f(&n, (float *)&n)); }"""
OVERFLOWS = """#include <stdio.h>
volatile int top = 2147483640;
int main(void) {
    int steps = 0;
    for (int i = top; i > 0 && steps < 100; i++) steps++;
    printf("%d", steps);
}"""

SUMS_IN_ANOTHER_ORDER = """#include <stdio.h>
static int sum(int n) { return n ? 1000000000 + sum(n - 1) : -2000000000; }
volatile int count = 3;
int main(void) { printf("%d", sum(count) > 500000000); }"""
LONGER_THAN_ITS_TYPE = """#include <stdio.h>
#include <stdlib.h>
struct __attribute__((aligned(16))) S { int length; char bytes[1]; };
__attribute__((noinline)) int f(struct S *s, int i) {
    s->bytes[3] = 1;
    s->bytes[i] = 2;
    return s->bytes[3];
}
volatile int three = 3;
int main(void) { printf("%d", f(malloc(64), three)); }"""


@pytest.mark.parametrize(
    ("source", "cflags", "expected"),
    [
        (PUNNED_BY_COPY, "", "1086324736"),
        (REUSED_AS_ANOTHER_STRUCT, "", "2"),
        (PUNNED_BY_POINTER, "-fno-strict-aliasing", "0"),
        (OVERFLOWS, "-fwrapv", "8"),
        (SUMS_IN_ANOTHER_ORDER, "", "1"),
        (LONGER_THAN_ITS_TYPE, "", "2"),
    ],
    ids=["copy", "reuse", "no-strict-aliasing", "wrapv", "accumulator", "padded tail"],
)
def test_what_c_allows(source, cflags, expected):
    compilation = compile(source, Options(cflags=cflags, verify=True), language="c")
    assert compilation.check().run(b"").stdout == expected


def test_facts_survive_pasting_and_llvms_own_flags_are_none():
    text = compile(PUNNED_BY_COPY, Options(opt=0), language="c").trace.text("input")
    assert "!nowrap" in text and "!holds" in text
    assert compile(text, Options(opt=0)).trace.text("input") == text
    flagged = "define i32 @f(i32 %x) {\n %y = add nsw i32 %x, 1\n ret i32 %y\n}"
    assert "!nowrap" not in compile(flagged).trace.text("input")
