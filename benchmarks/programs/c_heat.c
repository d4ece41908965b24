/* Relaxes heat on a plate with a five-point stencil. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 100731u;
static uint32_t rng_state, checksum, warm;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define N 50
static float plate[N][N], next[N][N];

static void relax(float to[N][N], float from[N][N], float rate) {
    for (int i = 1; i < N - 1; i++)
        for (int j = 1; j < N - 1; j++) {
            float around = from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1];
            to[i][j] = from[i][j] + rate * (around - 4 * from[i][j]);
        }
}

static void run(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) plate[i][j] = next[i][j] = rnd() % 100;
    for (int t = 0; t < 45; t++) { relax(next, plate, 0.125f); relax(plate, next, 0.125f); }
    for (int i = 0; i < N; i++) {
        mix((int)plate[i][i]);
        for (int j = 0; j < N; j++) warm += plate[i][j] > 50;
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("warm %u\n", (unsigned)warm);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
