/* Encodes and decodes base64. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 183681u;
static uint32_t rng_state, checksum, verified;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static int value(char c) {
    if (c >= 'A' && c <= 'Z') return c - 'A';
    if (c >= 'a' && c <= 'z') return c - 'a' + 26;
    if (c >= '0' && c <= '9') return c - '0' + 52;
    return c == '+' ? 62 : 63;
}

static void run(void) {
    static uint8_t raw[36000];
    static char text[48001];
    char *out = text;
    for (int i = 0; i < 36000; i++) raw[i] = rnd() & 255;
    for (int i = 0; i < 36000; i += 3) {
        uint32_t v = raw[i] << 16 | raw[i + 1] << 8 | raw[i + 2];
        for (int s = 18; s >= 0; s -= 6) *out++ = digits[v >> s & 63];
    }
    uint32_t acc = 0, bits = 0, n = 0;
    for (const char *p = text; *p; p++) {
        acc = acc << 6 | value(*p);
        if ((bits += 6) >= 8) { bits -= 8; verified += raw[n++] == (uint8_t)(acc >> bits); mix(acc); }
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("verified %u\n", (unsigned)verified);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
