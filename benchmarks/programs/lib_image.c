/* Decodes a generated run-length TGA picture with a change of channels. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 124797u;
static uint32_t rng_state, checksum, pixels;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define STB_IMAGE_IMPLEMENTATION
#define STBI_NO_SIMD
#define STBI_ONLY_TGA
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_NO_THREAD_LOCALS
#include <stb/stb_image.h>

static void run(void) {
    static unsigned char file[18 + 160 * 160 * 4] = {0, 0, 10, [12] = 160, 0, 160, 0, 24, 32};
    int n = 18, w, h, comp;
    for (int left = 160 * 160; left > 0;) {
        int len = 1 + rnd() % 12, repeat = rnd() % 3 == 0;
        if (len > left) len = left;
        file[n++] = (len - 1) | repeat << 7;
        for (int i = 0; i < (repeat ? 3 : 3 * len); i++) file[n++] = rnd() & 255;
        left -= len;
    }
    unsigned char *img = stbi_load_from_memory(file, n, &w, &h, &comp, 1);
    if (!img) exit(1);
    for (int i = 0; i < w * h; i++) mix(img[i]);
    pixels += w * h;
    stbi_image_free(img);
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("pixels %u\n", (unsigned)pixels);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
