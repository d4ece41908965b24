/* Inserts keys into an AVL tree and walks it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 50009u;
static uint32_t rng_state, checksum, nodes;

static uint32_t rnd(void) {
    rng_state ^= rng_state << 13;
    rng_state ^= rng_state >> 17;
    rng_state ^= rng_state << 5;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

typedef struct Node { struct Node *kid[2]; int key, height; } Node;
static Node pool[5000], *fresh;
static int height(Node *n) { return n ? n->height : 0; }
static void update(Node *n) { int l = height(n->kid[0]), r = height(n->kid[1]); n->height = 1 + (l > r ? l : r); }

static Node *lift(Node *n, int side) {
    Node *k = n->kid[side];
    n->kid[side] = k->kid[!side];
    k->kid[!side] = n;
    update(n);
    update(k);
    return k;
}

static Node *insert(Node *n, int key) {
    if (!n) { *fresh = (Node){{NULL, NULL}, key, 1}; return fresh++; }
    if (key == n->key) return n;
    int side = key > n->key;
    Node *k = n->kid[side] = insert(n->kid[side], key);
    update(n);
    if (height(k) - height(n->kid[!side]) < 2) return n;
    if (height(k->kid[!side]) > height(k->kid[side])) n->kid[side] = lift(k, !side);
    return lift(n, side);
}

static void walk(Node *n) { if (n) { walk(n->kid[0]); mix(n->key + n->height); nodes++; walk(n->kid[1]); } }

static void run(void) {
    Node *root = NULL;
    fresh = pool;
    for (int i = 0; i < 5000; i++) root = insert(root, rnd() % 20000);
    walk(root);
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("nodes %u\n", (unsigned)nodes);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
