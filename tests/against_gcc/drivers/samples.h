/* What the drivers share: repeatable input, and a digest of output. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t sample_state = 2463534242;

static uint32_t sample(void) {
    sample_state = sample_state * 6364136223846793005u + 1442695040888963407u;
    return sample_state >> 32;
}

static void digest(const char *name, const void *data, size_t size) {
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ hash >> 29 ^ ((const unsigned char *)data)[i]) * 1099511628211u + 1;
    printf("%s: %zu bytes, %016llx\n", name, size, (unsigned long long)hash);
}

/* Gradients, flat squares and noise, so that each filter and coder has work to do. */
static unsigned char *picture(int width, int height, int channels) {
    unsigned char *pixels = malloc(width * height * channels), *next = pixels;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            for (int c = 0; c < channels; c++)
                *next++ = (x / 8 + y / 8) % 3 ? x * (3 + c) + y * 5 + sample() % 7 : 60 * c + 20;
    return pixels;
}
