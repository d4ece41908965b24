/* Packs random rectangles into an atlas. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 164249u;
static uint32_t rng_state, checksum, packed;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define STB_RECT_PACK_IMPLEMENTATION
#include <stb/stb_rect_pack.h>

static void run(void) {
    static stbrp_node nodes[512];
    stbrp_context ctx;
    stbrp_init_target(&ctx, 512, 512, nodes, 512);
    for (int i = 0; i < 700; i++) {
        stbrp_rect r = {0};
        r.w = 3 + rnd() % 24;
        r.h = 3 + rnd() % 24;
        if (stbrp_pack_rects(&ctx, &r, 1)) { packed++; mix(r.x * 512 + r.y); }
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("packed %u\n", (unsigned)packed);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
