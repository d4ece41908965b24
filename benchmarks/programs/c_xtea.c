/* Encrypts a message with XTEA in chained blocks. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 204212u;
static uint32_t rng_state, checksum, blocks;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

static void encrypt(uint32_t v[2], const uint32_t key[4]) {
    uint32_t a = v[0], b = v[1], sum = 0;
    for (int i = 0; i < 32; i++) {
        a += ((b << 4 ^ b >> 5) + b) ^ (sum + key[sum & 3]);
        sum += 0x9e3779b9u;
        b += ((a << 4 ^ a >> 5) + a) ^ (sum + key[sum >> 11 & 3]);
    }
    v[0] = a;
    v[1] = b;
}

static void run(void) {
    uint32_t key[4], chain[2] = {0, 0};
    for (int i = 0; i < 4; i++) key[i] = rnd() * 257u;
    for (int i = 0; i < 3000; i++, blocks++) {
        chain[0] ^= rnd();
        chain[1] ^= rnd();
        encrypt(chain, key);
        mix(chain[0]);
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
