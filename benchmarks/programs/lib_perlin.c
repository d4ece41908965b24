/* Builds a height map from fractal noise. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 132588u;
static uint32_t rng_state, checksum, land;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_perlin.h>

static void run(void) {
    float z = (rnd() % 1024) / 16.0f;
    for (int y = 0; y < 40; y++)
        for (int x = 0; x < 40; x++) {
            float h = stb_perlin_fbm_noise3(x / 16.0f, y / 16.0f, z, 2, 0.5f, 4);
            h += 0.25f * stb_perlin_ridge_noise3(x / 8.0f, y / 8.0f, z, 2, 0.5f, 1, 3);
            land += h > 0.1f;
            mix((int)(h * 16));
        }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("land %u\n", (unsigned)land);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
