/* Solves a linear system by elimination with pivoting. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 215223u;
static uint32_t rng_state, checksum, swaps;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#include <math.h>
#define N 90
static double a[N][N + 1], x[N];

static void run(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= N; j++) a[i][j] = rnd() % 2000 / 1000.0 - 1 + (j == (i * 7) % N ? 100 : 0);
    for (int k = 0; k < N; k++) {
        int p = k;
        for (int i = k + 1; i < N; i++)
            if (fabs(a[i][k]) > fabs(a[p][k])) p = i;
        swaps += p != k;
        for (int j = k; j <= N; j++) { double t = a[k][j]; a[k][j] = a[p][j]; a[p][j] = t; }
        for (int i = k + 1; i < N; i++) {
            double f = a[i][k] / a[k][k];
            for (int j = k; j <= N; j++) a[i][j] -= f * a[k][j];
        }
    }
    for (int i = N - 1; i >= 0; i--) {
        double s = a[i][N];
        for (int j = i + 1; j < N; j++) s -= a[i][j] * x[j];
        x[i] = s / a[i][i];
        mix((int)(x[i] * 10000));
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("swaps %u\n", (unsigned)swaps);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
