/* Finds edges in a grey picture and counts their strengths. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 26846u;
static uint32_t rng_state, checksum, edges;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

enum { W = 160, H = 120 };
static uint8_t img[H][W];
static const int kernel[3][3] = {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};

static void run(void) {
    unsigned hist[16] = {0};
    for (int y = 0; y < H; y++)
        for (int x = 0; x < W; x++) img[y][x] = (x / 20 + y / 15) % 2 * 120 + rnd() % 40;
    for (int y = 1; y < H - 1; y++)
        for (int x = 1; x < W - 1; x++) {
            int gx = 0, gy = 0;
            for (int i = 0; i < 3; i++)
                for (int j = 0; j < 3; j++) {
                    gx += kernel[i][j] * img[y + i - 1][x + j - 1];
                    gy += kernel[j][i] * img[y + i - 1][x + j - 1];
                }
            int m = abs(gx) + abs(gy);
            hist[m > 255 ? 15 : m / 16]++;
        }
    for (int i = 0; i < 16; i++) mix(hist[i]);
    edges += hist[15];
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("edges %u\n", (unsigned)edges);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
