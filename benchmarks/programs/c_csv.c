/* Scans comma-separated text with a state machine. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 37598u;
static uint32_t rng_state, checksum, fields;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

enum state { START, BARE, QUOTED, CLOSED };

static void scan(const char *p) {
    enum state s = START;
    unsigned len = 0;
    for (; *p; p++) {
        if (s != QUOTED && (*p == ',' || *p == '\n')) { fields++; mix(len); len = 0; s = START; continue; }
        switch (s) {
        case START: if (*p == '"') s = QUOTED; else if (*p != ' ') { s = BARE; len++; } break;
        case BARE: len++; break;
        case QUOTED: if (*p == '"') s = CLOSED; else len++; break;
        case CLOSED: s = *p == '"' ? QUOTED : BARE; len++; break;
        }
    }
}

static void run(void) {
    static char text[60001];
    for (int i = 0; i < 60000; i++) text[i] = "abcdefghij0123456789 ,,,\"\n"[rnd() % 26];
    scan(text);
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("fields %u\n", (unsigned)fields);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
