/* Finds motifs in a DNA strand with utstring, forwards and backwards, and keeps the sites in a utarray. */
#include <stdint.h>
#include <stdio.h>
#include <utarray.h>
#include <utstring.h>
#define ROUNDS 1
enum { BASES = 8000, MOTIFS = 12 };
static volatile uint32_t seed = 154259;
static uint32_t state;

static uint32_t rnd(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

struct site { long position; int motif; };
static const UT_icd site_icd = {sizeof(struct site), NULL, NULL, NULL};

static void random_bases(UT_string *s, int count) {
    char chunk[64];
    utstring_clear(s);
    while (count > 0) {
        int n = count < 64 ? count : 64;
        for (int i = 0; i < n; i++) chunk[i] = "ACGT"[rnd() % 4];
        utstring_bincpy(s, chunk, n);
        count -= n;
    }
}

static void find_sites(UT_string *strand, UT_string *motif, int id, UT_array *sites) {
    const char *needle = utstring_body(motif);
    size_t length = utstring_len(motif);
    long at = id % 2 ? utstring_findR(strand, -1, needle, length) : utstring_find(strand, 0, needle, length);
    while (at >= 0) {
        struct site s = {at, id};
        utarray_push_back(sites, &s);
        if (id % 2) at = at > 0 ? utstring_findR(strand, at - 1, needle, length) : -1;
        else at = utstring_find(strand, at + (long)length, needle, length);
    }
}

int main(void) {
    uint32_t sum = 0, found = 0;
    for (int round = 0; round < ROUNDS; round++) {
        UT_string *strand, *motif;
        UT_array *sites;
        state = seed + round;
        utstring_new(strand);
        utstring_new(motif);
        utarray_new(sites, &site_icd);
        utstring_reserve(strand, BASES + 1);
        random_bases(strand, BASES);
        for (int id = 0; id < MOTIFS; id++) {
            random_bases(motif, 4 + rnd() % 3);
            find_sites(strand, motif, id, sites);
        }
        for (struct site *s = utarray_front(sites); s; s = utarray_next(sites, s))
            sum = sum * 31 + (uint32_t)s->position * MOTIFS + s->motif;
        found += utarray_len(sites);
        utarray_free(sites);
        utstring_free(motif);
        utstring_free(strand);
    }
    printf("sites %u\nchecksum %08x\n", (unsigned)found, (unsigned)sum);
    return 0;
}
