/* Scales a picture up and then down. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 215741u;
static uint32_t rng_state, checksum, bright;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define STB_IMAGE_RESIZE_IMPLEMENTATION
#include <stb/stb_image_resize.h>

static void run(void) {
    static unsigned char src[48 * 48 * 3], big[72 * 72 * 3], thumb[32 * 32 * 3];
    for (int i = 0; i < 48 * 48 * 3; i++) src[i] = i % 144 + rnd() % 100;
    stbir_resize_uint8(src, 48, 48, 0, big, 72, 72, 0, 3);
    stbir_resize_uint8(big, 72, 72, 0, thumb, 32, 32, 0, 3);
    for (int i = 0; i < 32 * 32 * 3; i++) { mix(thumb[i] >> 4); bright += thumb[i] > 127; }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("bright %u\n", (unsigned)bright);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
