/* binary_trees.rx, line for line, on the Boehm collector. Its own figures go to stderr. */
#include <gc.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct Node {
    struct Node *left, *right;
    bool is_leaf;
} Node;

static Node *node(Node *left, Node *right, bool is_leaf) {
    Node *made = GC_MALLOC(sizeof(Node));
    *made = (Node){left, right, is_leaf};
    return made;
}

static Node *grow(int depth) {
    if (depth == 0)
        return node(NULL, NULL, true);
    Node *left = grow(depth - 1);
    return node(left, grow(depth - 1), false);
}

static int count(const Node *node) {
    return node->is_leaf ? 1 : 1 + count(node->left) + count(node->right);
}

int main(void) {
    int deepest;
    GC_INIT();
    if (scanf("%d", &deepest) != 1)
        return 2;
    printf("%d\n", count(grow(deepest + 1)));
    Node *lasting = grow(deepest);
    for (int depth = 4; depth <= deepest; depth += 2) {
        int nodes = 0;
        for (int trees = 1 << (deepest - depth + 4); trees > 0; trees--)
            nodes += count(grow(depth));
        printf("%d\n", nodes);
    }
    printf("%d\n", count(lasting));
    fprintf(stderr, "%lu %zu\n", (unsigned long)GC_get_gc_no(), GC_get_heap_size());
    return 0;
}
