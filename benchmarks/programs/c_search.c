/* Searches text with Horspool's method. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 213816u;
static uint32_t rng_state, checksum, found;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

static int count(const uint8_t *text, int n, const uint8_t *pat, int m) {
    int skip[256], hits = 0;
    for (int c = 0; c < 256; c++) skip[c] = m;
    for (int i = 0; i < m - 1; i++) skip[pat[i]] = m - 1 - i;
    for (int at = 0; at + m <= n; at += skip[text[at + m - 1]]) {
        int j = m - 1;
        while (j >= 0 && text[at + j] == pat[j]) j--;
        if (j < 0) hits++;
    }
    return hits;
}

static void run(void) {
    static uint8_t text[16000];
    for (int i = 0; i < 16000; i++) text[i] = "eeetaoin s"[rnd() % 10];
    for (int q = 0; q < 40; q++) {
        int m = 3 + rnd() % 9, n = count(text, 16000, text + rnd() % 15000, m);
        found += n;
        mix(n);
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
