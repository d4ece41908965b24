/* Sends bits through a convolutional encoder and a noisy channel, then recovers them by Viterbi decoding. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#define ROUNDS 1
enum { STATES = 64, BITS = 1200, TAIL = 6, POLY_A = 0x6d, POLY_B = 0x4f };
static volatile uint32_t seed = 1009;
static uint32_t state;

static uint32_t rnd(void) {
    state = state * 1664525u + 1013904223u;
    return state >> 8;
}

static uint8_t message[BITS], decoded[BITS], soft[BITS][2], choice[BITS][STATES], symbol[2 * STATES];

static int parity(unsigned x) {
    x ^= x >> 4;
    x ^= x >> 2;
    return (x ^ x >> 1) & 1;
}

static uint8_t transmit(int bit) {
    int level = bit ? 192 : 64;
    for (int i = 0; i < 3; i++) level += (int)(rnd() % 101) - 50;
    return level < 0 ? 0 : level > 255 ? 255 : level;
}

static unsigned decode(void) {
    unsigned metric[STATES], next[STATES];
    for (int s = 0; s < STATES; s++) metric[s] = s ? 100000 : 0;
    for (int t = 0; t < BITS; t++) {
        unsigned a = soft[t][0], b = soft[t][1];
        unsigned cost[4] = {a + b, a + 255 - b, 255 - a + b, 510 - a - b};
        for (int s = 0; s < STATES; s++) {
            unsigned low = metric[s / 2] + cost[symbol[s]];
            unsigned high = metric[(s + STATES) / 2] + cost[symbol[s + STATES]];
            choice[t][s] = high < low;
            next[s] = high < low ? high : low;
        }
        memcpy(metric, next, sizeof metric);
    }
    for (int t = BITS - 1, s = 0; t >= 0; t--) {
        decoded[t] = s & 1;
        s = (s + choice[t][s] * STATES) / 2;
    }
    return metric[0];
}

int main(void) {
    uint32_t sum = 0, errors = 0;
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        for (int r = 0; r < 2 * STATES; r++) symbol[r] = parity(r & POLY_A) << 1 | parity(r & POLY_B);
        unsigned shift = 0;
        for (int t = 0; t < BITS; t++) {
            message[t] = t < BITS - TAIL ? rnd() >> 12 & 1 : 0;
            shift = (shift << 1 | message[t]) % (2 * STATES);
            soft[t][0] = transmit(symbol[shift] >> 1);
            soft[t][1] = transmit(symbol[shift] & 1);
        }
        sum += decode();
        for (int t = 0; t < BITS; t++) {
            errors += decoded[t] != message[t];
            sum = sum * 31 + decoded[t];
        }
    }
    printf("bit errors %u\nchecksum %08x\n", (unsigned)errors, (unsigned)sum);
    return 0;
}
