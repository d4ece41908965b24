/* Formats integers, strings and floats into a buffer. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 2297u;
static uint32_t rng_state, checksum, chars;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define STB_SPRINTF_IMPLEMENTATION
#define STB_SPRINTF_NOUNALIGNED
#include <stb/stb_sprintf.h>

static void run(void) {
    static const char *names[] = {"bolt", "washer", "hinge", "bracket"};
    char buf[160];
    for (int i = 0; i < 1200; i++) {
        int a = (int)(rnd() % 200000) - 100000;
        unsigned b = rnd();
        int n = stbsp_snprintf(buf, sizeof buf, "%-10s %+7d %08x %.3f %g", names[b & 3], a, b, a / 64.0, b / 8.0);
        for (int k = 0; k < n; k++) mix((unsigned char)buf[k]);
        chars += n;
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("chars %u\n", (unsigned)chars);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
