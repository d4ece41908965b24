/* Squares a big number and converts it to decimal. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 131874u;
static uint32_t rng_state, checksum, groups;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

typedef struct { int n; uint32_t d[512]; } Big;

static void multiply(Big *r, const Big *a, const Big *b) {
    r->n = a->n + b->n;
    memset(r->d, 0, sizeof r->d);
    for (int i = 0; i < a->n; i++) {
        uint64_t carry = 0;
        for (int j = 0; j < b->n; j++) {
            carry += (uint64_t)a->d[i] * b->d[j] + r->d[i + j];
            r->d[i + j] = (uint32_t)carry;
            carry >>= 32;
        }
        r->d[i + b->n] = (uint32_t)carry;
    }
}

static uint32_t divide(Big *a, uint32_t by) {
    uint64_t rem = 0;
    for (int i = a->n - 1; i >= 0; i--) { rem = rem << 32 | a->d[i]; a->d[i] = rem / by; rem %= by; }
    while (a->n && !a->d[a->n - 1]) a->n--;
    return rem;
}

static void run(void) {
    Big a, square;
    for (a.n = 0; a.n < 240; a.n++) a.d[a.n] = rnd() * 251u;
    multiply(&square, &a, &a);
    for (; square.n; groups++) mix(divide(&square, 1000000000));
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("groups %u\n", (unsigned)groups);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
