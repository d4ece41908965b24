/* Compresses text with LZW and packs the codes into bits. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 188819u;
static uint32_t rng_state, checksum, bytes;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define SLOTS 5021
static struct { int32_t key; uint16_t code; } table[SLOTS];
static uint32_t pending, npending;

static void put(unsigned code) {
    pending = pending << 12 | code;
    for (npending += 12; npending >= 8; npending -= 8, bytes++) mix(pending >> (npending - 8) & 255);
}

static void run(void) {
    static uint8_t in[50000];
    for (int i = 0; i < 50000; i++) in[i] = i > 9 && rnd() % 4 ? in[i - 9] : 'a' + rnd() % 6;
    for (int i = 0; i < SLOTS; i++) table[i].key = -1;
    int prefix = in[0], next = 256;
    for (int i = 1; i < 50000; i++) {
        int key = prefix << 8 | in[i], h = key % SLOTS;
        while (table[h].key >= 0 && table[h].key != key) h = (h + 97) % SLOTS;
        if (table[h].key == key) { prefix = table[h].code; continue; }
        put(prefix);
        if (next < 4096) { table[h].key = key; table[h].code = next++; }
        prefix = in[i];
    }
    put(prefix);
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("bytes %u\n", (unsigned)bytes);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
