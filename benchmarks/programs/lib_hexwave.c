/* Synthesises notes with a band-limited oscillator. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 51409u;
static uint32_t rng_state, checksum, crossings;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define STB_HEXWAVE_IMPLEMENTATION
#include <stb/stb_hexwave.h>

static void run(void) {
    static float out[2048];
    static int ready;
    HexWave osc;
    if (!ready) { hexwave_init(16, 4, NULL); ready = 1; }
    hexwave_create(&osc, 1, 0.25f, 0.5f, 0);
    for (int note = 0; note < 20; note++) {
        hexwave_change(&osc, note & 1, (1 + rnd() % 14) / 16.0f, (rnd() % 16) / 16.0f, 0.125f);
        hexwave_generate_samples(out, 2048, &osc, (200 + rnd() % 800) / 44100.0f);
        for (int i = 1; i < 2048; i++) crossings += out[i - 1] < 0.1f && out[i] >= 0.1f;
        mix((int)(out[1000] * 50));
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("crossings %u\n", (unsigned)crossings);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
