/* Finds all shortest paths and follows some of them. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 33727u;
static uint32_t rng_state, checksum, hops;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define V 64
#define INF 1000000
int dist[V][V], via[V][V];

static void run(void) {
    for (int i = 0; i < V; i++)
        for (int j = 0; j < V; j++) {
            dist[i][j] = i == j ? 0 : rnd() % 6 ? INF : 1 + (int)(rnd() % 99);
            via[i][j] = j;
        }
    for (int k = 0; k < V; k++)
        for (int i = 0; i < V; i++)
            for (int j = 0; j < V; j++)
                if (dist[i][k] + dist[k][j] < dist[i][j]) {
                    dist[i][j] = dist[i][k] + dist[k][j];
                    via[i][j] = via[i][k];
                }
    for (int j = 0; j < V; j++) {
        mix(dist[0][j]);
        for (int at = 0; at != j; at = via[at][j]) hops++;
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("hops %u\n", (unsigned)hops);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
