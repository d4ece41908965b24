/* Digs and fills cells of a cave map and asks stb_connected_components which places can reach each other. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#define ROUNDS 1
#define STBCC_GRID_COUNT_X_LOG2 6
#define STBCC_GRID_COUNT_Y_LOG2 6
#define STB_CONNECTED_COMPONENTS_IMPLEMENTATION
#include <stb/stb_connected_components.h>
enum { SIZE = 64, TURNS = 20, EDITS = 3, QUERIES = 100 };
static volatile uint32_t seed = 150160;
static uint32_t state;

static uint32_t rnd(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

struct place { int x, y; };
static unsigned char solid[SIZE * SIZE];

static struct place random_place(void) {
    uint32_t r = rnd();
    return (struct place){r % SIZE, r / SIZE % SIZE};
}

static void toggle_cells(stbcc_grid *grid) {
    stbcc_update_batch_begin(grid);
    for (int i = 0; i < EDITS; i++) {
        struct place p = random_place();
        stbcc_update_grid(grid, p.x, p.y, stbcc_query_grid_open(grid, p.x, p.y));
    }
    stbcc_update_batch_end(grid);
}

int main(void) {
    uint32_t sum = 0, reachable = 0;
    stbcc_grid *grid = calloc(1, stbcc_grid_sizeof());
    if (!grid) return 1;
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        for (int i = 0; i < SIZE * SIZE; i++) solid[i] = rnd() % 100 < 36;
        stbcc_init_grid(grid, solid, SIZE, SIZE);
        for (int turn = 0; turn < TURNS; turn++) {
            toggle_cells(grid);
            for (int q = 0; q < QUERIES; q++) {
                struct place a = random_place(), b = random_place();
                int joined = stbcc_query_grid_node_connection(grid, a.x, a.y, b.x, b.y);
                reachable += joined;
                sum = sum * 31 + joined;
            }
        }
    }
    free(grid);
    printf("reachable pairs %u\nchecksum %08x\n", (unsigned)reachable, (unsigned)sum);
    return 0;
}
