/* Radix-sorts keys and looks values up by bisection. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 191920u;
static uint32_t rng_state, checksum, found;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define N 12000
static uint32_t keys[N], spare[N];

static void pass(const uint32_t *from, uint32_t *to, int shift) {
    int start[257] = {0};
    for (int i = 0; i < N; i++) start[(from[i] >> shift & 255) + 1]++;
    for (int i = 1; i < 257; i++) start[i] += start[i - 1];
    for (int i = 0; i < N; i++) to[start[from[i] >> shift & 255]++] = from[i];
}

static void run(void) {
    for (int i = 0; i < N; i++) keys[i] = rnd() & 0xffff;
    pass(keys, spare, 0);
    pass(spare, keys, 8);
    for (int q = 0; q < 8000; q++) {
        uint32_t want = rnd() & 0xffff;
        int lo = 0, hi = N;
        while (lo < hi) {
            int mid = lo + (hi - lo) / 2;
            if (keys[mid] < want) lo = mid + 1; else hi = mid;
        }
        found += lo < N && keys[lo] == want;
        mix(lo);
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("found %u\n", (unsigned)found);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
