/* Moves bodies under gravity. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 5517u;
static uint32_t rng_state, checksum, inner;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#include <math.h>
#define N 32
struct body { double pos[3], vel[3], mass; };

static void advance(struct body *b, int n, double dt) {
    for (int i = 0; i < n; i++)
        for (int j = i + 1; j < n; j++) {
            double d[3], r2 = 1;
            for (int k = 0; k < 3; k++) { d[k] = b[j].pos[k] - b[i].pos[k]; r2 += d[k] * d[k]; }
            double f = dt / (r2 * sqrt(r2));
            for (int k = 0; k < 3; k++) { b[i].vel[k] += d[k] * b[j].mass * f; b[j].vel[k] -= d[k] * b[i].mass * f; }
        }
    for (int i = 0; i < n; i++)
        for (int k = 0; k < 3; k++) b[i].pos[k] += dt * b[i].vel[k];
}

static void run(void) {
    struct body b[N] = {0};
    for (int i = 0; i < N; i++) {
        b[i].mass = 1 + rnd() % 9;
        for (int k = 0; k < 3; k++) b[i].pos[k] = rnd() % 2000 / 100.0 - 10;
    }
    for (int t = 0; t < 70; t++) advance(b, N, 0.01);
    for (int i = 0; i < N; i++) { mix((int)(b[i].pos[0] * 10)); inner += fabs(b[i].pos[1]) < 5; }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("inner %u\n", (unsigned)inner);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
