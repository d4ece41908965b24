/* Reed-Solomon over GF(256): encode blocks, damage them, locate the errors with Berlekamp-Massey. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#define ROUNDS 1
enum { N = 255, PARITY = 16, K = N - PARITY, BLOCKS = 24 };
static volatile uint32_t seed = 90210;
static uint32_t state;
static uint8_t gf_exp[2 * N], gf_log[256], gen[PARITY + 1];

static uint32_t rnd(void) { state = state * 1664525u + 1013904223u; return state >> 16; }
static uint8_t mul(uint8_t a, uint8_t b) { return a && b ? gf_exp[gf_log[a] + gf_log[b]] : 0; }
static uint8_t inv(uint8_t a) { return gf_exp[N - gf_log[a]]; }
static uint8_t eval(const uint8_t *poly, int len, uint8_t x) {
    uint8_t y = 0;
    while (len--) y = mul(y, x) ^ poly[len];
    return y;
}
static void init(void) {
    for (int i = 0, x = 1; i < N; i++) {
        gf_exp[i] = gf_exp[i + N] = x;
        gf_log[x] = i;
        x = (x << 1) ^ (x & 0x80 ? 0x11d : 0);
    }
    gen[0] = 1;
    for (int i = 0; i < PARITY; i++)
        for (int j = i + 1; j >= 0; j--) gen[j] = mul(gen[j], gf_exp[i]) ^ (j ? gen[j - 1] : 0);
}
static void encode(uint8_t *block) {
    memset(block, 0, PARITY);
    for (int i = N - 1; i >= PARITY; i--) {
        uint8_t feedback = block[i] ^ block[PARITY - 1];
        for (int j = PARITY - 1; j > 0; j--) block[j] = block[j - 1] ^ mul(feedback, gen[j]);
        block[0] = mul(feedback, gen[0]);
    }
}
static int locate(const uint8_t *block, int *where) {
    uint8_t syn[PARITY], loc[PARITY + 1] = {1}, prev[PARITY + 1] = {1}, saved[PARITY + 1], last = 1;
    int degree = 0, shift = 1, found = 0;
    for (int i = 0; i < PARITY; i++) syn[i] = eval(block, N, gf_exp[i]);
    for (int n = 0; n < PARITY; n++, shift++) {
        uint8_t delta = syn[n];
        for (int i = 1; i <= degree; i++) delta ^= mul(loc[i], syn[n - i]);
        if (!delta) continue;
        uint8_t scale = mul(delta, inv(last));
        memcpy(saved, loc, sizeof loc);
        for (int i = shift; i <= PARITY; i++) loc[i] ^= mul(scale, prev[i - shift]);
        if (2 * degree <= n) {
            memcpy(prev, saved, sizeof prev);
            degree = n + 1 - degree;
            last = delta;
            shift = 0;
        }
    }
    for (int i = 0; i < N; i++)
        if (eval(loc, degree + 1, gf_exp[N - i]) == 0) where[found++] = i;
    return found;
}
int main(void) {
    uint32_t sum = 0, injected = 0, located = 0;
    init();
    for (int round = 0; round < ROUNDS; round++) {
        state = seed;
        for (int b = 0; b < BLOCKS; b++) {
            uint8_t block[N];
            int where[PARITY];
            for (int i = 0; i < K; i++) block[PARITY + i] = rnd() & 0xff;
            encode(block);
            for (int e = rnd() % 9; e > 0; e--, injected++) {
                int at = (e - 1) * 31 + rnd() % 31;
                block[at] ^= 1 + rnd() % 255;
            }
            int count = locate(block, where);
            for (int i = 0; i < count; i++) sum = sum * 31 + where[i] + block[i];
            located += count;
        }
    }
    printf("located %u of %u errors\nchecksum %08x\n", (unsigned)located, (unsigned)injected, (unsigned)sum);
    return 0;
}
