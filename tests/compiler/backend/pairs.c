// What RV32 does with two words: arithmetic, conversions, variable arguments and the library.
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const int64_t numbers[] = {
    0, 1, -1, 10, -7, INT_MAX, INT_MIN, UINT_MAX, 1LL << 32, 0x1234567890, -0xfedcba987654321,
    (1LL << 53) + 1, (1LL << 60) + (1LL << 36) + 1, -(1LL << 60) - (1LL << 36) - 1, INT64_MAX};
enum { COUNT = sizeof numbers / sizeof *numbers };

static uint64_t hash;
static void mix(uint64_t value) { hash = (hash ^ value ^ hash >> 29) * 0x100000001b3; }

static void both(int64_t a, int64_t b) {
    uint64_t x = a, y = b;
    mix(x + y), mix(x - y), mix(x * y), mix((int64_t)(int)a * (int)b);
    mix(x << (y & 63)), mix(x >> (y & 63)), mix(a >> (y & 63));
    mix(a < b), mix(a <= b), mix(x > y), mix(x >= y), mix(a == b);
    if (b) mix(a / b), mix(a % b), mix(x / y), mix(x % y);
}

static void one(int64_t a) {
    uint64_t x = a;
    mix(a / 7), mix(a % 1000000007), mix(x / 10), mix((int)a / 7), mix((unsigned)a % 14 == 0);
    mix((short)a / 7), mix((unsigned short)a / 7), mix((unsigned)a / 7);
    printf("%a %a %a %a", (double)a, (double)x, (float)a, (float)x);
    printf(" %" PRId64 " %" PRIu64 "\n", (int64_t)(a / 3.0), (uint64_t)(x / 1.5f));
}

// The letters of `kinds` say what follows.
static void mixed(const char *kinds, ...) {
    va_list list;
    va_start(list, kinds);
    for (; *kinds; kinds++) {
        if (*kinds == 'i') printf("%d ", va_arg(list, int));
        if (*kinds == 'l') printf("%lld ", va_arg(list, long long));
        if (*kinds == 'd') printf("%g ", va_arg(list, double));
    }
    va_end(list);
    puts("");
}

static void forwarded(int unused, const char *format, ...) {
    va_list list;
    va_start(list, format);
    vprintf(format, list);
    va_end(list);
}

int main(void) {
    for (int i = 0; i < COUNT; i++) {
        for (int j = 0; j < COUNT; j++) both(numbers[i], numbers[j]);
        one(numbers[i]);
        printf("%llx\n", hash);
    }
    mixed("lidlildi", numbers[9], 1, 2.5, numbers[10], 3, numbers[11], -0.125, 4);
    mixed("iiiiiiidl", 1, 2, 3, 4, 5, 6, 7, 8.5, numbers[9]);
    forwarded(0, "%lld %d %g %d %lld %zu %ld\n", numbers[10], 1, 2.5, 3, numbers[9], sizeof(long), -5L);
    printf("%ld %lu %lu ", strtol("-3000000000", 0, 10), strtoul("-2", 0, 10), strtoul("5000000000", 0, 10));
    printf("%lld %lld\n", strtoll("-3000000000", 0, 10), llabs(numbers[10]));
}
