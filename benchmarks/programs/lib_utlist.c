/* Sorts and filters a linked list of jobs into a growing array. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 6273u;
static uint32_t rng_state, checksum, kept;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#include <utarray.h>
#include <utlist.h>

struct job { int due, cost; struct job *prev, *next; };
static int by_due(struct job *a, struct job *b) { return a->due - b->due; }
static int by_cost(struct job *a, struct job *b) { return a->cost - b->cost; }

static void run(void) {
    static struct job pool[4000];
    struct job *head = NULL, *j, *tmp;
    UT_array *dues;
    for (j = pool; j < pool + 4000; j++) { j->due = rnd() % 9999; j->cost = rnd() % 300; DL_APPEND(head, j); }
    DL_SORT(head, by_due);
    DL_FOREACH_SAFE(head, j, tmp) if (j->due < j->cost * 10) DL_DELETE(head, j);
    DL_SORT(head, by_cost);
    utarray_new(dues, &ut_int_icd);
    DL_FOREACH(head, j) utarray_push_back(dues, &j->due);
    for (int *p = utarray_front(dues); p; p = utarray_next(dues, p)) { mix(*p); kept++; }
    utarray_free(dues);
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("kept %u\n", (unsigned)kept);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
