/* Exercises a first-fit allocator with a coalescing free list. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 34931u;
static uint32_t rng_state, checksum, refused;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

typedef struct Block { struct Block *next; int size; } Block;
static Block arena[4096], *free_list;

static Block *take(int units) {
    for (Block **p = &free_list, *b; (b = *p) != NULL; p = &b->next) {
        if (b->size == units) { *p = b->next; return b; }
        if (b->size > units) { b->size -= units; b += b->size; b->size = units; return b; }
    }
    refused++;
    return NULL;
}

static void give(Block *b) {
    Block *prev = NULL, *next = free_list;
    while (next && next < b) { prev = next; next = next->next; }
    b->next = next;
    if (b + b->size == next) { b->size += next->size; b->next = next->next; }
    if (!prev) free_list = b;
    else if (prev + prev->size == b) { prev->size += b->size; prev->next = b->next; }
    else prev->next = b;
}

static void run(void) {
    Block *live[300] = {0};
    free_list = arena;
    arena[0] = (Block){NULL, 4096};
    for (int i = 0; i < 12000; i++) {
        Block **slot = &live[rnd() % 300];
        if (*slot) { mix(*slot - arena); give(*slot); *slot = NULL; }
        else *slot = take(1 + rnd() % 44);
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("refused %u\n", (unsigned)refused);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
