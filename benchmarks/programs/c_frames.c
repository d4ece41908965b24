/* Computes CRC-16 and Fletcher sums over frames. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 47216u;
static uint32_t rng_state, checksum, bytes;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

static uint16_t crc16(const uint8_t *p, int n) {
    uint16_t crc = 0xffff;
    while (n--) {
        crc ^= *p++ << 8;
        for (int b = 0; b < 8; b++) crc = crc & 0x8000 ? (crc << 1) ^ 0x1021 : crc << 1;
    }
    return crc;
}

static uint16_t fletcher(const uint8_t *p, int n) {
    unsigned a = 0, b = 0;
    for (int i = 0; i < n; i++) { a = (a + p[i]) % 255; b = (b + a) % 255; }
    return b << 8 | a;
}

static void run(void) {
    uint8_t frame[256];
    for (int f = 0; f < 200; f++) {
        int n = 16 + rnd() % 240;
        for (int i = 0; i < n; i++) frame[i] = rnd() & 255;
        mix(crc16(frame, n));
        mix(fletcher(frame, n));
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
