/* Compresses texture blocks. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 68951u;
static uint32_t rng_state, checksum, blocks;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define STB_DXT_IMPLEMENTATION
#include <stb/stb_dxt.h>

static void run(void) {
    unsigned char src[64], dst[16];
    for (int b = 0; b < 600; b++) {
        uint32_t base = rnd();
        for (int i = 0; i < 64; i++) src[i] = (base >> (i % 4 * 5) & 127) + i + rnd() % 32;
        stb_compress_dxt_block(dst, src, 1, b & 1 ? STB_DXT_HIGHQUAL : STB_DXT_NORMAL);
        for (int i = 0; i < 16; i++) mix(dst[i]);
        blocks++;
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("blocks %u\n", (unsigned)blocks);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
