/* Filters samples with a fixed-point FIR filter on a ring buffer. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 200320u;
static uint32_t rng_state, checksum, clipped;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define TAPS 32
struct fir { int16_t coef[TAPS], history[TAPS]; unsigned pos; };

static int16_t fir_step(struct fir *f, int16_t in) {
    int32_t acc = 0;
    f->history[f->pos] = in;
    for (unsigned i = 0; i < TAPS; i++) acc += f->coef[i] * f->history[(f->pos - i) % TAPS];
    f->pos = (f->pos + 1) % TAPS;
    acc /= 2048;
    if (acc > 32767) { clipped++; return 32767; }
    if (acc < -32768) { clipped++; return -32768; }
    return acc;
}

static void run(void) {
    struct fir f = {0};
    for (int i = 0; i < TAPS; i++) f.coef[i] = (int)(rnd() % 2000) - 1000;
    for (int i = 0; i < 8000; i++) mix(fir_step(&f, (int)(rnd() % 40000) - 20000));
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("clipped %u\n", (unsigned)clipped);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
