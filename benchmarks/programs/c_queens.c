/* Counts queen placements on boards with blocked squares. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 164207u;
static uint32_t rng_state, checksum, solutions;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define N 9
static unsigned char blocked[N][N], column[N], rising[2 * N], falling[2 * N];

static int place(int row) {
    int total = 0;
    if (row == N) return 1;
    for (int c = 0; c < N; c++) {
        if (blocked[row][c] || column[c] || rising[row + c] || falling[row - c + N]) continue;
        column[c] = rising[row + c] = falling[row - c + N] = 1;
        total += place(row + 1);
        column[c] = rising[row + c] = falling[row - c + N] = 0;
    }
    return total;
}

static void run(void) {
    for (int b = 0; b < 4; b++) {
        memset(blocked, 0, sizeof blocked);
        for (int r = 0; r < N; r++) blocked[r][rnd() % N] = 1;
        solutions += place(0);
        mix(solutions);
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("solutions %u\n", (unsigned)solutions);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
