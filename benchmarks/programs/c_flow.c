/* Computes the maximum flow through a layered network of pipes with Dinic's algorithm. */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#define ROUNDS 1
enum { WIDTH = 40, LAYERS = 16, SOURCE = WIDTH * LAYERS, SINK, NODES, MAX_EDGES = 8 * NODES };
static volatile uint32_t seed = 3228;
static uint32_t state;

static uint32_t rnd(void) {
    state = state * 1664525u + 1013904223u;
    return state >> 8;
}

static struct edge { int to, next, capacity; } edges[MAX_EDGES];
static int edge_count, head[NODES], cursor[NODES], level[NODES];

static void add_pipe(int from, int to, int capacity) {
    edges[edge_count] = (struct edge){to, head[from], capacity};
    head[from] = edge_count++;
    edges[edge_count] = (struct edge){from, head[to], 0};
    head[to] = edge_count++;
}

static int find_levels(void) {
    int queue[NODES], front = 0, back = 0;
    for (int v = 0; v < NODES; v++) {
        level[v] = v == SOURCE ? 0 : -1;
        cursor[v] = head[v];
    }
    queue[back++] = SOURCE;
    while (front < back) {
        int v = queue[front++];
        for (int e = head[v]; e >= 0; e = edges[e].next)
            if (edges[e].capacity > 0 && level[edges[e].to] < 0) {
                level[edges[e].to] = level[v] + 1;
                queue[back++] = edges[e].to;
            }
    }
    return level[SINK] >= 0;
}

static int push(int v, int limit) {
    if (v == SINK) return limit;
    for (; cursor[v] >= 0; cursor[v] = edges[cursor[v]].next) {
        struct edge *e = &edges[cursor[v]];
        if (e->capacity == 0 || level[e->to] != level[v] + 1) continue;
        int sent = push(e->to, limit < e->capacity ? limit : e->capacity);
        if (sent > 0) {
            e->capacity -= sent;
            edges[cursor[v] ^ 1].capacity += sent;
            return sent;
        }
    }
    return 0;
}

int main(void) {
    uint32_t sum = 0, total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        edge_count = 0;
        for (int v = 0; v < NODES; v++) head[v] = -1;
        for (int v = 0; v < SOURCE; v++) {
            if (v < WIDTH) add_pipe(SOURCE, v, 500);
            if (v >= SOURCE - WIDTH) add_pipe(v, SINK, 500);
            else for (int k = 0; k < 4; k++) {
                int to = (v / WIDTH + 1) * WIDTH + rnd() % WIDTH;
                add_pipe(v, to, 1 + rnd() % 100);
            }
        }
        while (find_levels())
            for (int sent; (sent = push(SOURCE, INT_MAX)) > 0;) total += sent;
        for (int e = 1; e < edge_count; e += 2) sum = sum * 31 + edges[e].capacity;
    }
    printf("flow %u\nchecksum %08x\n", (unsigned)total, (unsigned)sum);
    return 0;
}
