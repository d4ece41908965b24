/* Runs a least-recently-used cache on a hash table. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 161351u;
static uint32_t rng_state, checksum, hits;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#include <uthash.h>

struct entry { uint32_t key, value; UT_hash_handle hh; };

static void run(void) {
    static struct entry pool[512];
    struct entry *cache = NULL, *e, *tmp;
    int used = 0;
    for (uint32_t i = 0; i < 10000; i++) {
        uint32_t key = rnd() % 1100;
        HASH_FIND(hh, cache, &key, sizeof key, e);
        if (e) { hits++; HASH_DEL(cache, e); }
        else {
            if (used < 512) e = &pool[used++];
            else { e = cache; HASH_DEL(cache, e); }
            e->key = key;
            e->value = i;
        }
        HASH_ADD(hh, cache, key, sizeof key, e);
    }
    HASH_ITER(hh, cache, e, tmp) mix(e->value);
    HASH_CLEAR(hh, cache);
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("hits %u\n", (unsigned)hits);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
