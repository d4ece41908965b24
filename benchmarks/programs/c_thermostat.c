/* Simulates a row of ovens, each run by a mode-switching PID controller with a median-filtered sensor. */
#include <stdint.h>
#include <stdio.h>
#define ROUNDS 1
enum { OVENS = 8, TICKS = 3000, TAPS = 5 };
static volatile uint32_t seed = 4179;
static uint32_t state;

static uint32_t rnd(void) {
    state = state * 1664525u + 1013904223u;
    return state >> 8;
}

enum mode { IDLE, PREHEAT, HOLD, COOL, FAULT };
struct oven {
    enum mode mode;
    float temperature, target, integral, last_error;
    uint16_t readings[TAPS], timer, batches;
};

static float read_sensor(struct oven *o, int tick) {
    uint16_t sorted[TAPS];
    o->readings[tick % TAPS] = rnd() % 60 == 0 ? 4095 : (unsigned)(o->temperature * 8) + rnd() % 8;
    for (int i = 0; i < TAPS; i++) {
        int j = i;
        for (; j > 0 && sorted[j - 1] > o->readings[i]; j--) sorted[j] = sorted[j - 1];
        sorted[j] = o->readings[i];
    }
    return sorted[TAPS / 2] / 8.0f;
}

static float pid(struct oven *o, float measured) {
    float error = o->target - measured;
    float power = 0.08f * error + 0.002f * o->integral + 0.05f * (error - o->last_error);
    o->last_error = error;
    if (power > 1) return 1;
    if (power < 0) return 0;
    o->integral += error;
    return power;
}

static float control(struct oven *o, float measured) {
    if (measured > 300) o->mode = FAULT, o->timer = 50;
    switch (o->mode) {
    case IDLE:
        if (rnd() % 20 == 0) o->mode = PREHEAT, o->target = 150 + rnd() % 90, o->integral = 0;
        break;
    case PREHEAT:
        if (measured > o->target - 2) o->mode = HOLD, o->timer = 200 + rnd() % 200;
        return pid(o, measured);
    case HOLD:
        if (--o->timer == 0) o->mode = COOL, o->batches++;
        return pid(o, measured);
    case COOL:
        if (measured < 60) o->mode = IDLE;
        break;
    case FAULT:
        if (--o->timer == 0) o->mode = COOL;
        break;
    }
    return 0;
}

int main(void) {
    uint32_t sum = 0, batches = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct oven ovens[OVENS];
        state = seed + round;
        for (int i = 0; i < OVENS; i++) ovens[i] = (struct oven){.mode = IDLE, .temperature = 20};
        for (int tick = 0; tick < TICKS; tick++)
            for (struct oven *o = ovens; o < ovens + OVENS; o++) {
                float power = control(o, read_sensor(o, tick));
                o->temperature += 3.5f * power - 0.011f * (o->temperature - 20);
                sum = sum * 31 + o->mode + (unsigned)(power * 100);
            }
        for (int i = 0; i < OVENS; i++) batches += ovens[i].batches;
    }
    printf("batches %u\nchecksum %08x\n", (unsigned)batches, (unsigned)sum);
    return 0;
}
