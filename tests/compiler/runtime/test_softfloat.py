"""RV64IM's floating point, bit for bit against this machine's."""

from tests.compiler.runtime.support import build, clang_ir, observed, with_libc
from tests.support import needs

SOURCE = r"""
#include <stdint.h>
#include <string.h>
int putchar(int);
static uint64_t seed = 1, hash;

static uint64_t next(void) { seed ^= seed << 13; seed ^= seed >> 7; return seed ^= seed << 17; }
static void note(uint64_t n) { hash = (hash ^ n) * 0x100000001B3; hash ^= hash >> 29; }

/* Extreme and nearby exponents, with fractions that round on the edge. */
static uint64_t operand(int fraction, int exponent) {
    uint64_t top = (1ull << exponent) - 1, mask = (1ull << fraction) - 1;
    uint64_t exponents[] = {0, 1, top - 1, top, next() % top, top / 2 + next() % 64 - 4, top / 2};
    uint64_t fractions[] = {0, mask, next(), next() << next() % 64, 1ull << next() % fraction};
    uint64_t sign = next() & 1, chosen = exponents[next() % 7];
    return (sign << exponent | chosen) << fraction | fractions[next() % 5] & mask;
}

#define CHECK(real, other, fraction, exponent) {                                          \
    uint64_t bits = operand(fraction, exponent), n = next();                             \
    n >>= next() % 64;                                                                   \
    real a, b;                                                                           \
    memcpy(&a, &bits, sizeof a);                                                         \
    bits = operand(fraction, exponent);                                                  \
    memcpy(&b, &bits, sizeof b);                                                         \
    volatile other converted = a;                                                        \
    real results[] = {a + b, a - b, a * b, a / b, converted, n, -(int64_t)(n / 2),       \
                      (int)n, (unsigned)n};                                              \
    for (int i = 0; i < 9; i++) {                                                        \
        bits = 0;                                                                        \
        if (results[i] == results[i]) memcpy(&bits, &results[i], sizeof a);              \
        note(bits);                                                                      \
    }                                                                                    \
    note((a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a != b));            \
    if (a > -2e9 && a < 2e9) note((int)a);                                               \
    if (a > -9e18 && a < 9e18) note((int64_t)a);                                         \
    if (a >= 0 && a < 4e9) note((unsigned)a);                                            \
    if (a >= 0 && a < 18e18) note((uint64_t)a);                                          \
}

int main(void) {
    for (int round = 0; round < 4000; round++) {
        hash = 0;
        CHECK(double, float, 52, 11)
        putchar(hash);
        CHECK(float, double, 23, 8)
        putchar(hash);
    }
}
"""


@needs("clang", "gcc")
def test_every_operation_rounds_as_the_hardware_does(tmp_path):
    compilation = build(clang_ir(SOURCE, "-O1"), target="riscv64")
    assert observed(compilation.run()) == with_libc(SOURCE, tmp_path)()
