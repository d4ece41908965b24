/* Compares truncating, flooring and Euclidean division. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 3284u;
static uint32_t rng_state, checksum, differing;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define STB_DIVIDE_IMPLEMENTATION
#include <stb/stb_divide.h>

static void run(void) {
    for (int i = 0; i < 20000; i++) {
        int a = (int)rnd() - 8000000, b = (int)(rnd() % 2001) - 1000;
        if (!b) continue;
        mix(stb_div_trunc(a, b)); mix(stb_mod_trunc(a, b));
        mix(stb_mod_floor(a, b)); mix(stb_mod_eucl(a, b));
        differing += stb_div_floor(a, b) != stb_div_eucl(a, b);
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("differing %u\n", (unsigned)differing);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
