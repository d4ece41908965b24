/* Draws ring-shaped outlines of lines and curves at several sizes with stb_truetype's rasteriser. */
#include <stdint.h>
#include <stdio.h>
#define ROUNDS 1
#define STB_TRUETYPE_IMPLEMENTATION
#include <stb/stb_truetype.h>
enum { GLYPHS = 14, MAX_SIZE = 64 };
static volatile uint32_t seed = 5447;
static uint32_t state;

static uint32_t rnd(void) {
    state = state * 1664525u + 1013904223u;
    return state >> 8;
}

static const int compass[16][2] = {{100, 0}, {92, 38}, {71, 71}, {38, 92}, {0, 100}, {-38, 92}, {-71, 71},
    {-92, 38}, {-100, 0}, {-92, -38}, {-71, -71}, {-38, -92}, {0, -100}, {38, -92}, {71, -71}, {92, -38}};

static int add_contour(stbtt_vertex *out, int radius, int clockwise) {
    short x[16], y[16];
    for (int i = 0; i < 16; i++) {
        int r = radius + rnd() % (radius / 3);
        x[i] = 500 + compass[i][0] * r / 100;
        y[i] = 500 + compass[i][1] * (clockwise ? -r : r) / 100;
    }
    int n = 0;
    out[n++] = (stbtt_vertex){.type = STBTT_vmove, .x = x[0], .y = y[0]};
    for (int i = 2; i <= 16; i += 2) {
        int type = rnd() % 4 ? STBTT_vcurve : STBTT_vline;
        out[n++] = (stbtt_vertex){.type = type, .x = x[i % 16], .y = y[i % 16],
                                  .cx = x[i - 1], .cy = y[i - 1]};
    }
    return n;
}

int main(void) {
    static unsigned char pixels[MAX_SIZE * MAX_SIZE];
    static const int sizes[] = {12, 20, 32, MAX_SIZE};
    uint32_t sum = 0, inked = 0;
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        for (int g = 0; g < GLYPHS; g++) {
            stbtt_vertex outline[18];
            int n = add_contour(outline, 350, 1);
            n += add_contour(outline + n, 170, 0);
            for (int s = 0; s < 4; s++) {
                stbtt__bitmap bitmap = {sizes[s], sizes[s], sizes[s], pixels};
                float scale = sizes[s] / 1000.0f;
                stbtt_Rasterize(&bitmap, 0.35f, outline, n, scale, scale, 0, 0, 0, -sizes[s], 1, NULL);
                for (int i = 0; i < bitmap.w * bitmap.h; i++) {
                    inked += pixels[i] > 127;
                    sum = sum * 31 + pixels[i] / 16;
                }
            }
        }
    }
    printf("inked pixels %u\nchecksum %08x\n", (unsigned)inked, (unsigned)sum);
    return 0;
}
