/* Quicksorts records under several comparison functions. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 29604u;
static uint32_t rng_state, checksum, sorts;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

typedef struct { int id; short age; int pay; } Record;
typedef int (*Compare)(const Record *, const Record *);
static int by_id(const Record *a, const Record *b) { return a->id - b->id; }
static int by_pay(const Record *a, const Record *b) { return b->pay - a->pay; }
static int by_age(const Record *a, const Record *b) { return a->age != b->age ? a->age - b->age : by_id(a, b); }

static void sort(Record *v, int lo, int hi, Compare cmp) {
    if (lo >= hi) return;
    Record pivot = v[(lo + hi) / 2];
    int i = lo, j = hi;
    while (i <= j) {
        while (cmp(&v[i], &pivot) < 0) i++;
        while (cmp(&v[j], &pivot) > 0) j--;
        if (i <= j) { Record t = v[i]; v[i++] = v[j]; v[j--] = t; }
    }
    sort(v, lo, j, cmp);
    sort(v, i, hi, cmp);
}

static void run(void) {
    static Record v[2500];
    static const Compare orders[] = {by_pay, by_age, by_id};
    for (int i = 0; i < 2500; i++) { v[i].id = rnd(); v[i].age = rnd() % 60; v[i].pay = rnd() % 90000; }
    for (int k = 0; k < 3; k++, sorts++) {
        sort(v, 0, 2499, orders[k]);
        for (int i = 0; i < 2500; i += 10) mix(v[i].pay);
    }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("sorts %u\n", (unsigned)sorts);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
