/* Blocks of all sizes come and go at random. Each is filled, and checked before it is freed. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 64 };
static unsigned char *blocks[SLOTS];
static size_t sizes[SLOTS];
static unsigned seed = 1;

static unsigned next(void) { return (seed = seed * 1664525 + 1013904223) >> 8; }

static int holds(const unsigned char *block, size_t size, int byte) {
    for (size_t i = 0; i < size; i += 13)
        if (block[i] != byte)
            return 0;
    return !size || block[size - 1] == byte;
}

int main(void) {
    long wrong = 0, total = 0;
    for (int round = 0; round < 6000; round++) {
        int slot = next() % SLOTS;
        size_t size = 1 + next() % (1u << next() % 17);
        wrong += !holds(blocks[slot], sizes[slot], slot + 1);
        if (next() % 3 == 0) {
            blocks[slot] = realloc(blocks[slot], size);
            wrong += !holds(blocks[slot], size < sizes[slot] ? size : sizes[slot], slot + 1);
        } else {
            free(blocks[slot]);
            int zeroed = next() % 2;
            blocks[slot] = zeroed ? calloc(size, 1) : malloc(size);
            wrong += zeroed && !holds(blocks[slot], size, 0);
        }
        wrong += (uintptr_t)blocks[slot] % 16 != 0;
        memset(blocks[slot], slot + 1, sizes[slot] = size);
        total += size;
    }
    volatile size_t huge = SIZE_MAX / 2 + 2;
    void *volatile refused[] = {malloc(huge), calloc(huge, 2), malloc(huge * 2 - 3)};
    printf("%ld wrong in %ld bytes; %d\n", wrong, total, !refused[0] + !refused[1] + !refused[2]);
    return 0;
}
