/* Encodes a picture as PNG and TGA in memory. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 69091u;
static uint32_t rng_state, checksum, bytes;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STBI_WRITE_NO_STDIO
#include <stb/stb_image_write.h>

static void sink(void *ctx, void *data, int n) {
    (void)ctx;
    for (int i = 0; i < n; i++) mix(((unsigned char *)data)[i]);
    bytes += n;
}

static void run(void) {
    static unsigned char img[48 * 48 * 3];
    for (int i = 0; i < 48 * 48 * 3; i++) img[i] = i % 144 + i / 144 + (rnd() % 8 == 0);
    stbi_write_png_to_func(sink, NULL, 48, 48, 3, img, 144);
    stbi_write_tga_to_func(sink, NULL, 48, 48, 3, img);
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("bytes %u\n", (unsigned)bytes);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
