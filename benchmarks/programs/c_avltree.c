/* Counts keys in an AVL tree and answers floor queries against it. */
#include <stdint.h>
#include <stdio.h>
#define ROUNDS 1
enum { INSERTS = 5000, KEYS = 12000 };
static volatile uint32_t seed = 113269;
static uint32_t state;

static uint32_t rnd(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

typedef struct node { struct node *left, *right; int key, count, height; } node;
static node pool[INSERTS];
static int used;

static int height(const node *n) { return n ? n->height : 0; }

static node *update(node *n) {
    int l = height(n->left), r = height(n->right);
    n->height = 1 + (l > r ? l : r);
    return n;
}

static node *rotate_left(node *n) {
    node *top = n->right;
    n->right = top->left;
    top->left = update(n);
    return update(top);
}

static node *rotate_right(node *n) {
    node *top = n->left;
    n->left = top->right;
    top->right = update(n);
    return update(top);
}

static node *insert(node *n, int key) {
    if (!n) {
        pool[used] = (node){NULL, NULL, key, 1, 1};
        return &pool[used++];
    }
    if (key < n->key) n->left = insert(n->left, key);
    else if (key > n->key) n->right = insert(n->right, key);
    else n->count++;
    int lean = height(n->left) - height(n->right);
    if (lean > 1 && key > n->left->key) n->left = rotate_left(n->left);
    if (lean < -1 && key < n->right->key) n->right = rotate_right(n->right);
    return lean > 1 ? rotate_right(n) : lean < -1 ? rotate_left(n) : update(n);
}

static const node *floor_of(const node *n, int key) {
    const node *best = NULL;
    for (; n; n = n->key <= key ? n->right : n->left)
        if (n->key <= key) best = n;
    return best;
}

int main(void) {
    uint32_t sum = 0;
    node *root = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        root = NULL;
        used = 0;
        for (int i = 0; i < INSERTS; i++) {
            root = insert(root, rnd() % KEYS);
            const node *n = floor_of(root, rnd() % KEYS);
            if (n) sum = sum * 31 + n->key * n->count;
        }
    }
    printf("nodes %d, height %d\nchecksum %08x\n", used, height(root), (unsigned)sum);
    return 0;
}
