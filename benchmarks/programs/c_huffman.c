/* Builds a Huffman tree for skewed bytes, packs them into a bit stream and unpacks them again. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#define ROUNDS 1
enum { SYMBOLS = 96, LENGTH = 16000 };
static volatile uint32_t seed = 92774;
static uint32_t state;

static uint32_t rnd(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

struct node { unsigned weight; int parent, child[2]; };
struct code { uint32_t bits; int length; };
static struct node tree[2 * SYMBOLS];
static struct code codes[SYMBOLS];
static uint8_t text[LENGTH], packed[2 * LENGTH];

static int lightest_root(int count) {
    int best = -1;
    for (int i = 0; i < count; i++)
        if (!tree[i].parent && (best < 0 || tree[i].weight < tree[best].weight)) best = i;
    return best;
}

static void assign_codes(int n, uint32_t bits, int length) {
    if (n < SYMBOLS) codes[n] = (struct code){bits, length};
    else for (int b = 0; b < 2; b++) assign_codes(tree[n].child[b], bits << 1 | b, length + 1);
}

static int build_tree(void) {
    for (int i = 0; i < 2 * SYMBOLS; i++) tree[i] = (struct node){i < SYMBOLS, 0, {0, 0}};
    for (int i = 0; i < LENGTH; i++) tree[text[i]].weight++;
    for (int n = SYMBOLS; n < 2 * SYMBOLS - 1; n++)
        for (int side = 0; side < 2; side++) {
            int c = lightest_root(n);
            tree[c].parent = n;
            tree[n].child[side] = c;
            tree[n].weight += tree[c].weight;
        }
    return 2 * SYMBOLS - 2;
}

int main(void) {
    uint32_t sum = 0, wrong = 0;
    size_t size = 0;
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        for (int i = 0; i < LENGTH; i++) {
            uint32_t range = 1 + rnd() % SYMBOLS;
            text[i] = rnd() % range * range / SYMBOLS;
        }
        int root = build_tree(), pending = 0;
        assign_codes(root, 0, 0);
        uint64_t buffer = 0;
        size = 0;
        for (int i = 0; i < LENGTH; i++) {
            struct code c = codes[text[i]];
            buffer = buffer << c.length | c.bits;
            for (pending += c.length; pending >= 8; pending -= 8) packed[size++] = buffer >> (pending - 8);
        }
        if (pending) packed[size++] = buffer << (8 - pending);
        for (size_t i = 0, bit = 0; i < LENGTH; i++) {
            int n = root;
            for (; n >= SYMBOLS; bit++) n = tree[n].child[packed[bit / 8] >> (7 - bit % 8) & 1];
            wrong += n != text[i];
        }
        for (size_t i = 0; i < size; i++) sum = sum * 33 + packed[i];
    }
    printf("packed %u bytes, %u wrong\nchecksum %08x\n", (unsigned)size, (unsigned)wrong, (unsigned)sum);
    return 0;
}
