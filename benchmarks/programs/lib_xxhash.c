/* Hashes slices of a buffer with three hash functions. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 144313u;
static uint32_t rng_state, checksum, bytes;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define XXH_INLINE_ALL
#define XXH_VECTOR 0
#include <xxhash.h>

static void run(void) {
    static unsigned char data[8192];
    for (int i = 0; i < 8192; i++) data[i] = rnd() & 255;
    for (int i = 0; i < 2000; i++) {
        const unsigned char *p = data + rnd() % 4096;
        uint32_t n = rnd() % (i % 8 ? 200 : 2000);
        mix(XXH32(p, n, checksum));
        mix((uint32_t)XXH64(p, n, checksum));
        mix((uint32_t)XXH3_64bits(p, n));
        bytes += n;
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("bytes %u\n", (unsigned)bytes);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
