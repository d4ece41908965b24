/* Simulates heaters under PID control with table interpolation. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 184843u;
static uint32_t rng_state, checksum, saturated;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

struct pid { int kp, ki, kd, integral, last; };
static const struct { int x, y; } curve[] = {{0, 0}, {150, 90}, {400, 380}, {650, 720}, {850, 930}, {1000, 1000}};
static int clamp(int v, int lo, int hi) { return v < lo ? lo : v > hi ? hi : v; }

static int lookup(int x) {
    int i = 1;
    while (i < 5 && x > curve[i].x) i++;
    return curve[i - 1].y + (x - curve[i - 1].x) * (curve[i].y - curve[i - 1].y) / (curve[i].x - curve[i - 1].x);
}

static int control(struct pid *p, int error) {
    p->integral = clamp(p->integral + error, -20000, 20000);
    int out = (p->kp * error + p->ki * p->integral + p->kd * (error - p->last)) / 64;
    p->last = error;
    saturated += out < 0 || out > 1000;
    return clamp(out, 0, 1000);
}

static void run(void) {
    struct pid zone[4];
    int temp[4] = {0}, target = 0;
    for (int z = 0; z < 4; z++) zone[z] = (struct pid){100 + rnd() % 100, 3 + z, 40, 0, 0};
    for (int t = 0; t < 7000; t++) {
        if (t % 250 == 0) target = 100 + rnd() % 800;
        for (int z = 0; z < 4; z++) temp[z] += (lookup(control(&zone[z], target - temp[z])) - temp[z]) / 16;
        mix(temp[t & 3]);
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("saturated %u\n", (unsigned)saturated);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
