/* Makes a herringbone Wang tile set from a template, paints the tiles and lays out maps with them. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#define ROUNDS 1
enum { SIDE = 4, MAP_W = 120, MAP_H = 96 };
static volatile uint32_t seed = 5130;
static uint32_t state;

static uint32_t rnd(void) {
    state = state * 1664525u + 1013904223u;
    return state >> 8;
}

#define STB_HBWANG_RAND() ((int)rnd())
#define STB_HERRINGBONE_WANG_TILE_IMPLEMENTATION
#include <stb/stb_herringbone_wang_tile.h>

static unsigned char map[MAP_H * MAP_W * 3];

static void paint(stbhw_tile **tiles, int count) {
    for (int t = 0; t < count; t++) {
        unsigned char *pixels = tiles[t]->pixels;
        for (int i = 0; i < 2 * SIDE * SIDE * 3; i++) pixels[i] = rnd() & 255;
    }
}

static int make_tileset(stbhw_tileset *set, int corners) {
    stbhw_config config = {corners, SIDE, {2, 2, 2, 2, 2, 2}, 1, 1, {{0}}};
    int w, h;
    stbhw_get_template_size(&config, &w, &h);
    unsigned char *sheet = calloc((size_t)w * h, 3);
    int ok = sheet && stbhw_make_template(&config, sheet, w, h, 3 * w) &&
             stbhw_build_tileset_from_image(set, sheet, 3 * w, w, h);
    free(sheet);
    return ok;
}

int main(void) {
    uint32_t sum = 0;
    int tiles = 0;
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        for (int corners = 0; corners < 2; corners++) {
            stbhw_tileset set;
            if (!make_tileset(&set, corners)) return 1;
            paint(set.h_tiles, set.num_h_tiles);
            paint(set.v_tiles, set.num_v_tiles);
            if (!stbhw_generate_image(&set, NULL, map, 3 * MAP_W, MAP_W, MAP_H)) return 1;
            for (size_t i = 0; i < sizeof map; i += 3) sum = sum * 31 + map[i] + map[i + 1] + map[i + 2];
            tiles += set.num_h_tiles + set.num_v_tiles;
            stbhw_free_tileset(&set);
        }
    }
    printf("tiles %d\nchecksum %08x\n", tiles, (unsigned)sum);
    return 0;
}
