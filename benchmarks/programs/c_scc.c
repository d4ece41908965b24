/* Finds strongly connected components in adjacency lists. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 151978u;
static uint32_t rng_state, checksum, components;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

enum { V = 1500, E = 3000 };
static int first[V], link_[E], to[E], order[V], low[V], stack[V], top, clock_;
static unsigned char open_[V];

static void visit(int v) {
    order[v] = low[v] = ++clock_;
    stack[top++] = v;
    open_[v] = 1;
    for (int e = first[v]; e >= 0; e = link_[e]) {
        int w = to[e];
        if (!order[w]) { visit(w); if (low[w] < low[v]) low[v] = low[w]; }
        else if (open_[w] && order[w] < low[v]) low[v] = order[w];
    }
    if (low[v] != order[v]) return;
    do open_[stack[--top]] = 0; while (stack[top] != v);
    components++;
    mix(v);
}

static void run(void) {
    for (int g = 0; g < 8; g++) {
        clock_ = 0;
        for (int v = 0; v < V; v++) { first[v] = -1; order[v] = 0; }
        for (int e = 0; e < E; e++) { int v = rnd() % V; to[e] = rnd() % V; link_[e] = first[v]; first[v] = e; }
        for (int v = 0; v < V; v++) if (!order[v]) visit(v);
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("components %u\n", (unsigned)components);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
