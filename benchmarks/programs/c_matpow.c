/* Multiplies integer matrices to count walks in a graph. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 83427u;
static uint32_t rng_state, checksum, trace;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define N 40
static int adj[N][N], walks[N][N], next[N][N];

static void multiply(int c[N][N], int a[N][N], int b[N][N]) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            int s = 0;
            for (int k = 0; k < N; k++) s += a[i][k] * b[k][j];
            c[i][j] = s % 1009;
        }
}

static void run(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) walks[i][j] = adj[i][j] = rnd() % 4;
    for (int p = 0; p < 3; p++) { multiply(next, walks, walks); multiply(walks, next, adj); }
    for (int i = 0; i < N; i++) { trace += walks[i][i]; mix(walks[0][i]); }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("trace %u\n", (unsigned)trace);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
