/* Finds the loudest frequency in each windowed block of a noisy tone with a radix-2 FFT. */
#include <stdint.h>
#include <stdio.h>
#define ROUNDS 1
enum { N = 512, BLOCKS = 24 };
static volatile uint32_t seed = 1960;
static uint32_t state;

static uint32_t rnd(void) {
    state = state * 1664525u + 1013904223u;
    return state >> 8;
}

typedef struct { double re, im; } cplx;
static cplx twiddle[N], block[N];

static cplx multiply(cplx a, cplx b) {
    return (cplx){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static void fft(cplx *x, int n) {
    for (int i = 1, j = 0; i < n; i++) {
        int bit = n >> 1;
        for (; j & bit; bit >>= 1) j ^= bit;
        j |= bit;
        if (i < j) {
            cplx t = x[i];
            x[i] = x[j];
            x[j] = t;
        }
    }
    for (int half = 1; half < n; half *= 2)
        for (int start = 0; start < n; start += 2 * half)
            for (int k = 0; k < half; k++) {
                cplx a = x[start + k], b = multiply(x[start + k + half], twiddle[k * (N / 2 / half)]);
                x[start + k] = (cplx){a.re + b.re, a.im + b.im};
                x[start + k + half] = (cplx){a.re - b.re, a.im - b.im};
            }
}

int main(void) {
    const cplx step = {0.9999247018391445, -0.012271538285719925};
    uint32_t sum = 0, found = 0;
    twiddle[0] = (cplx){1, 0};
    for (int i = 1; i < N; i++) twiddle[i] = multiply(twiddle[i - 1], step);
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        for (int b = 0; b < BLOCKS; b++) {
            int pitch = 5 + rnd() % 200, peak = 0;
            for (int i = 0; i < N; i++) {
                double sample = twiddle[i * pitch % N].im + (rnd() % 2001) / 500.0 - 2.0;
                block[i] = (cplx){sample * (0.5 - 0.5 * twiddle[i].re), 0};
            }
            fft(block, N);
            double loudest = 0;
            for (int i = 1; i < N / 2; i++) {
                double power = block[i].re * block[i].re + block[i].im * block[i].im;
                if (power > loudest) {
                    loudest = power;
                    peak = i;
                }
            }
            found += peak == pitch;
            sum = sum * 131 + peak + (uint32_t)loudest;
        }
    }
    printf("tones found %u\nchecksum %08x\n", (unsigned)found, (unsigned)sum);
    return 0;
}
