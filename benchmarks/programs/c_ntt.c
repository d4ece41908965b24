/* Takes number-theoretic transforms by butterflies. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 225296u;
static uint32_t rng_state, checksum, transforms;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define P 998244353u
static uint32_t mul(uint32_t a, uint32_t b) { return (uint64_t)a * b % P; }
static uint32_t power(uint32_t b, uint32_t e) { uint32_t r = 1; for (; e; e >>= 1, b = mul(b, b)) if (e & 1) r = mul(r, b); return r; }

static void transform(uint32_t *a, int n) {
    for (int i = 1, j = 0; i < n; i++) {
        int bit = n >> 1;
        for (; j & bit; bit >>= 1) j ^= bit;
        j ^= bit;
        if (i < j) { uint32_t t = a[i]; a[i] = a[j]; a[j] = t; }
    }
    for (int half = 1; half < n; half *= 2) {
        uint32_t step = power(3, (P - 1) / (2 * half));
        for (int i = 0; i < n; i += 2 * half) {
            uint32_t w = 1;
            for (int j = i; j < i + half; j++, w = mul(w, step)) {
                uint32_t u = a[j], v = mul(a[j + half], w);
                a[j] = (u + v) % P;
                a[j + half] = (u + P - v) % P;
            }
        }
    }
}

static void run(void) {
    static uint32_t a[4096];
    for (int n = 512; n <= 4096; n *= 2, transforms++) {
        for (int i = 0; i < n; i++) a[i] = rnd();
        transform(a, n);
        for (int i = 0; i < n; i++) mix(a[i]);
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("transforms %u\n", (unsigned)transforms);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
