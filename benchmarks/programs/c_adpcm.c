/* Compresses 16-bit audio to four bits a sample with adaptive differential coding and measures the error. */
#include <stdint.h>
#include <stdio.h>
#define ROUNDS 1
enum { SAMPLES = 20000, STEPS = 89 };
static volatile uint32_t seed = 2277;
static uint32_t state;

static uint32_t rnd(void) {
    state = state * 1664525u + 1013904223u;
    return state >> 8;
}

struct coder { int predicted, index; };
static const int8_t index_change[8] = {-1, -1, -1, -1, 2, 4, 6, 8};
static int16_t step_size[STEPS], input[SAMPLES];
static uint8_t coded[SAMPLES / 2];

static int clamp(int v, int low, int high) { return v < low ? low : v > high ? high : v; }

static int decode_sample(struct coder *c, unsigned nibble) {
    int step = step_size[c->index], delta = step >> 3;
    if (nibble & 4) delta += step;
    if (nibble & 2) delta += step >> 1;
    if (nibble & 1) delta += step >> 2;
    c->predicted = clamp(c->predicted + (nibble & 8 ? -delta : delta), INT16_MIN, INT16_MAX);
    c->index = clamp(c->index + index_change[nibble & 7], 0, STEPS - 1);
    return c->predicted;
}

static unsigned encode_sample(struct coder *c, int sample) {
    int diff = sample - c->predicted, step = step_size[c->index];
    unsigned nibble = diff < 0 ? 8 : 0;
    if (diff < 0) diff = -diff;
    for (unsigned bit = 4; bit; bit >>= 1, step >>= 1)
        if (diff >= step) {
            nibble |= bit;
            diff -= step;
        }
    decode_sample(c, nibble);
    return nibble;
}

int main(void) {
    uint32_t sum = 0;
    uint64_t squared_error = 0;
    for (int i = 0, s = 7 * 256; i < STEPS; i++, s += s / 10) step_size[i] = clamp(s / 256, 7, INT16_MAX);
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        for (int i = 0, level = 0, speed = 0; i < SAMPLES; i++) {
            speed += (int)(rnd() % 401) - 200 - level / 24 - speed / 64;
            level = clamp(level + speed, -30000, 30000);
            input[i] = level;
        }
        struct coder encoder = {0, 0}, decoder = {0, 0};
        for (int i = 0; i < SAMPLES; i += 2) {
            unsigned low = encode_sample(&encoder, input[i]);
            coded[i / 2] = low | encode_sample(&encoder, input[i + 1]) << 4;
        }
        for (int i = 0; i < SAMPLES; i++) {
            int sample = decode_sample(&decoder, i & 1 ? coded[i / 2] >> 4 : coded[i / 2] & 15);
            squared_error += (int64_t)(sample - input[i]) * (sample - input[i]);
            sum = sum * 31 + sample;
        }
    }
    printf("mean squared error %u\n", (unsigned)(squared_error / SAMPLES / ROUNDS));
    printf("checksum %08x\n", (unsigned)sum);
    return 0;
}
