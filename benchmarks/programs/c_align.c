/* Aligns two gene sequences and traces the alignment back. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 154239u;
static uint32_t rng_state, checksum, matches;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define N 320
static short score[N + 1][N + 1];
static int max(int a, int b) { return a > b ? a : b; }

static void run(void) {
    char a[N], b[N];
    for (int i = 0; i < N; i++) { a[i] = "ACGT"[rnd() % 4]; b[i] = rnd() % 2 ? a[i] : "ACGT"[rnd() % 4]; }
    for (int i = 0; i <= N; i++) score[i][0] = score[0][i] = -2 * i;
    for (int i = 1; i <= N; i++)
        for (int j = 1; j <= N; j++) {
            int diag = score[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 3 : -1);
            score[i][j] = max(diag, max(score[i - 1][j], score[i][j - 1]) - 2);
        }
    for (int i = N, j = N; i && j;) {
        if (score[i][j] == score[i - 1][j] - 2) i--;
        else if (score[i][j] == score[i][j - 1] - 2) j--;
        else matches += a[--i] == b[--j];
    }
    mix(score[N][N]);
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("matches %u\n", (unsigned)matches);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
