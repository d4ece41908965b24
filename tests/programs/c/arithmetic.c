/* Wide integers, bit tricks that become intrinsics, and loops that clang vectorises. */
#include <stdint.h>
#include <stdio.h>

static uint8_t bytes[203];
static int16_t halves[101];
static int words[97];

static uint64_t power(uint64_t base, uint64_t exponent, uint64_t modulus) {
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base = (unsigned __int128)base * base % modulus)
        if (exponent & 1) result = (unsigned __int128)result * base % modulus;
    return result;
}

int main(void) {
    unsigned n;
    scanf("%u", &n);
    uint64_t x = 0x9e3779b97f4a7c15u * n;
    printf("%lu\n", power(x, 1000 + n, 0xffffffffffffffc5u));
    __int128 wide = (__int128)(int64_t)x * -123456789012345 / (int)(n + 3);
    printf("%lx %lx\n", (uint64_t)(wide >> 64), (uint64_t)(wide << (n * 9)));
    printf("%d %d %d %lx %x\n", __builtin_popcountll(x), __builtin_clz(n), __builtin_ctzll(x << n),
           __builtin_bswap64(x), (uint32_t)x << n | (uint32_t)x >> (32 - n));
    int product;
    long sum;
    int overflowed = __builtin_mul_overflow((int)x, (int)n, &product);
    overflowed += 2 * __builtin_add_overflow((long)x, INT64_MAX, &sum);
    printf("%d %d %ld\n", overflowed, product, sum);

    for (int i = 0; i < 203; i++) bytes[i] = i * n + 7;
    for (int i = 0; i < 101; i++) halves[i] = bytes[2 * i] * 300 - bytes[2 * i + 1];
    for (int i = 0; i < 97; i++) words[i] = halves[i] < 0 ? -halves[i] : halves[i] >> 2;
    for (int i = 0; i < 203; i++) bytes[i] = bytes[i] > 200 ? 255 : bytes[i] + 55;
    int most = 0, total = 0, odd = 0;
    for (int i = 0; i < 97; i++) most = words[i] > most ? words[i] : most;
    for (int i = 0; i < 203; i++) total += bytes[i], odd += bytes[i] & 1;
    unsigned long triangle = 0;
    for (unsigned long i = 0; i < n * 10; i++) triangle += i * i;
    printf("%d %d %d %lu %d %d\n", most, total, odd, triangle, (int)x / 7, (int)x % -1000);
    return 0;
}
