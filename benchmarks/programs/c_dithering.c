/* Scales a colour image up bilinearly and reduces it to a small palette with error diffusion. */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#define ROUNDS 1
enum { W = 112, H = 80, ZOOM = 8, COLOURS = 16 };
static volatile uint32_t seed = 125566;
static uint32_t state;

static uint32_t rnd(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

typedef struct { uint8_t c[3]; } pixel;
static pixel small[H / ZOOM + 1][W / ZOOM + 1], image[H][W], palette[COLOURS];
static uint8_t indexed[H][W];

static pixel random_pixel(void) {
    uint32_t v = rnd();
    return (pixel){{v & 255, v >> 8 & 255, v >> 16 & 255}};
}

static pixel blend(pixel a, pixel b, int t) {
    for (int k = 0; k < 3; k++) a.c[k] = (a.c[k] * (ZOOM - t) + b.c[k] * t + ZOOM / 2) / ZOOM;
    return a;
}

static int nearest(const int want[3]) {
    int best = 0, best_distance = INT_MAX;
    for (int i = 0; i < COLOURS; i++) {
        int r = want[0] - palette[i].c[0], g = want[1] - palette[i].c[1], b = want[2] - palette[i].c[2];
        int distance = 3 * r * r + 4 * g * g + 2 * b * b;
        if (distance < best_distance) best_distance = distance, best = i;
    }
    return best;
}

static void dither(void) {
    int16_t error[2][W + 2][3] = {{{0}}};
    for (int y = 0; y < H; y++) {
        int16_t (*here)[3] = error[y & 1], (*below)[3] = error[(y + 1) & 1];
        memset(below, 0, sizeof error[0]);
        for (int x = 0; x < W; x++) {
            int want[3];
            for (int k = 0; k < 3; k++) {
                int v = image[y][x].c[k] + here[x + 1][k] / 16;
                want[k] = v < 0 ? 0 : v > 255 ? 255 : v;
            }
            indexed[y][x] = nearest(want);
            for (int k = 0; k < 3; k++) {
                int miss = want[k] - palette[indexed[y][x]].c[k];
                here[x + 2][k] += 7 * miss;
                below[x][k] += 3 * miss;
                below[x + 1][k] += 5 * miss;
                below[x + 2][k] += miss;
            }
        }
    }
}

int main(void) {
    uint32_t sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        for (int i = 0; i < COLOURS; i++) palette[i] = random_pixel();
        for (int y = 0; y <= H / ZOOM; y++) for (int x = 0; x <= W / ZOOM; x++) small[y][x] = random_pixel();
        for (int y = 0; y < H; y++)
            for (int x = 0; x < W; x++) {
                const pixel *a = &small[y / ZOOM][x / ZOOM], *b = &small[y / ZOOM + 1][x / ZOOM];
                image[y][x] = blend(blend(a[0], a[1], x % ZOOM), blend(b[0], b[1], x % ZOOM), y % ZOOM);
            }
        dither();
        for (int y = 0; y < H; y++) for (int x = 0; x < W; x++) sum = sum * 31 + indexed[y][x];
    }
    printf("%dx%d in %d colours\nchecksum %08x\n", W, H, COLOURS, (unsigned)sum);
    return 0;
}
