/* Encrypts packets with the ChaCha20 stream cipher and tags each with an Adler-32 checksum. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#define ROUNDS 1
#define ROTL(x, n) ((x) << (n) | (x) >> (32 - (n)))
enum { PACKETS = 80, MTU = 1500 };
static volatile uint32_t seed = 1643;
static uint32_t state;

static uint32_t rnd(void) {
    state = state * 1664525u + 1013904223u;
    return state >> 8;
}

struct cipher { uint32_t input[16]; uint8_t stream[64]; size_t used; };

static void quarter_round(uint32_t *x, int a, int b, int c, int d) {
    x[a] += x[b]; x[d] = ROTL(x[d] ^ x[a], 16);
    x[c] += x[d]; x[b] = ROTL(x[b] ^ x[c], 12);
    x[a] += x[b]; x[d] = ROTL(x[d] ^ x[a], 8);
    x[c] += x[d]; x[b] = ROTL(x[b] ^ x[c], 7);
}

static void refill(struct cipher *c) {
    uint32_t x[16];
    memcpy(x, c->input, sizeof x);
    for (int r = 0; r < 10; r++) {
        for (int i = 0; i < 4; i++) quarter_round(x, i, 4 + i, 8 + i, 12 + i);
        for (int i = 0; i < 4; i++) quarter_round(x, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
    for (int i = 0; i < 16; i++) {
        uint32_t word = x[i] + c->input[i];
        for (int j = 0; j < 4; j++) c->stream[4 * i + j] = word >> 8 * j;
    }
    c->input[12]++;
    c->used = 0;
}

static void encrypt_packet(const uint32_t key[8], uint32_t nonce, uint8_t *data, size_t length) {
    struct cipher c = {{0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}, {0}, 64};
    memcpy(c.input + 4, key, 8 * sizeof *key);
    c.input[15] = nonce;
    while (length--) {
        if (c.used == sizeof c.stream) refill(&c);
        *data++ ^= c.stream[c.used++];
    }
}

static uint32_t adler32(const uint8_t *data, size_t length) {
    uint32_t a = 1, b = 0;
    for (size_t i = 0; i < length; i++) {
        a = (a + data[i]) % 65521;
        b = (b + a) % 65521;
    }
    return b << 16 | a;
}

int main(void) {
    uint32_t sum = 0, bytes = 0, key[8];
    uint8_t packet[MTU];
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        for (int i = 0; i < 8; i++) key[i] = rnd() * 257;
        for (int p = 0; p < PACKETS; p++) {
            size_t length = 40 + rnd() % (MTU - 40);
            for (size_t i = 0; i < length; i++) packet[i] = rnd();
            encrypt_packet(key, p, packet, length);
            sum = sum * 31 + adler32(packet, length);
            bytes += length;
        }
    }
    printf("encrypted %u bytes\nchecksum %08x\n", (unsigned)bytes, (unsigned)sum);
    return 0;
}
