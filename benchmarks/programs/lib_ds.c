/* Fills, queries and thins a hash map and a growing array. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 138041u;
static uint32_t rng_state, checksum, hits;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define STB_DS_IMPLEMENTATION
#include <stb/stb_ds.h>

static void run(void) {
    struct { uint32_t key; uint32_t value; } *map = NULL;
    uint32_t *found = NULL;
    for (uint32_t i = 0; i < 9000; i++) {
        uint32_t r = rnd() % 16384, key = (r & 127) | (r >> 7) << 8;
        ptrdiff_t at = stbds_hmgeti(map, key);
        if (at < 0) { stbds_hmput(map, key, i); continue; }
        arrput(found, map[at].value);
        if (i & 1) (void)stbds_hmdel(map, key);
    }
    while (arrlen(found) > 0) { mix(arrpop(found)); hits++; }
    hmfree(map);
    arrfree(found);
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("hits %u\n", (unsigned)hits);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
