/* 128-bit integers, and the compilers' built-in functions. */
#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

typedef unsigned __int128 u128;
typedef int v4 __attribute__((vector_size(16)));
typedef float f4 __attribute__((vector_size(16)));
#define KIND(x) _Generic(x, int: "int", double: "double", default: "other")

static void print(u128 n) { if (n > 9) print(n / 10); putchar('0' + n % 10); }

int main(void) {
    volatile uint64_t seeds[] = {1, 0x80, 0xdeadbeef, 0x8000000000000000, 0x123456789abcdef1, -1};
    for (int i = 0; i < 6; i++) {
        uint64_t x = seeds[i];
        unsigned low = x | 256;
        int narrow;
        long wide;
        unsigned char tiny;
        __int128 huge;
        printf("%d %d %d %d %d %d %d %d ", __builtin_popcountll(x), __builtin_clzll(x), __builtin_ctzll(x), __builtin_clz(low),
               __builtin_parity(low), __builtin_ffsll(x), __builtin_clrsb(low), __builtin_bswap16(x));
        printf("%x %lx ", __builtin_bswap32(x), __builtin_bswap64(x));
        int flags = __builtin_add_overflow((int)x, INT_MAX, &narrow) + 2 * __builtin_mul_overflow((long)x, 77L, &wide) +
                    4 * __builtin_sub_overflow(low, 300, &tiny) + 8 * __builtin_mul_overflow((__int128)x << 20, (__int128)x, &huge);
        printf("%d %d %ld %d %lx\n", flags, narrow, wide, tiny, (long)(huge >> 64));
        u128 square = (u128)x * x;
        __int128 negative = -(__int128)(square >> 1);
        print(square), putchar(' '), print(square % 1000000007), putchar(' '), print(-(negative / 12345 >> i * 20));
        printf(" %g %g %lu\n", (double)square, (float)negative, (uint64_t)((u128)(x * 1e10) >> 40));
        if (__builtin_expect(x == 0, 0)) __builtin_unreachable();
        __builtin_prefetch(&x);
        double d = i == 5 ? NAN : i == 4 ? -INFINITY : (double)x / -3;
        printf("%d %d %d %d %d %g %g\n", !!isnan(d), !!isinf(d), !!isfinite(d), i < 5 && signbit(d), fpclassify(d) == FP_NORMAL,
               fmax(d, -50), fmin(d, -50));
    }
    v4 v = {1, 2, 3, seeds[1]}, mask = v * v > 3;
    f4 f = __builtin_convertvector(v, f4) / 2;
    _Atomic int counter = 5;
    int expected = 7;
    counter += 2, atomic_compare_exchange_strong(&counter, &expected, 20), __sync_fetch_and_or(&expected, 8);
    printf("%d %d %g %d %d %s %s\n", mask[0], (v << 2 & mask)[3], f[2], counter, expected, KIND(1.0), __func__);
}
