#include "samples.h"
#include "utlist.h"

typedef struct Node {
    int key, serial;
    struct Node *prev, *next;
} Node;

static int by_key(Node *a, Node *b) { return a->key - b->key; }

static Node *fresh(void) {
    static Node pool[400];
    static int used;
    pool[used] = (Node){sample() % 50, used};
    return &pool[used++];
}

/* The same work on each kind of list: singly linked, doubly linked and circular. */
#define EXERCISE(KIND) {                                                    \
        Node *head = NULL, *node, *found;                                   \
        int count;                                                          \
        for (int i = 0; i < 100; i++) {                                     \
            node = fresh();                                                 \
            KIND##_SEARCH_SCALAR(head, found, key, node->key);              \
            if (found && i % 3 == 0) KIND##_DELETE(head, found);            \
            else if (found && i % 3 == 1) KIND##_APPEND_ELEM(head, found, node); \
            else if (i % 2) KIND##_APPEND(head, node);                      \
            else KIND##_PREPEND(head, node);                                \
        }                                                                   \
        KIND##_SORT(head, by_key);                                          \
        node = fresh();                                                     \
        KIND##_INSERT_INORDER(head, node, by_key);                          \
        KIND##_COUNT(head, node, count);                                    \
        KIND##_FOREACH(head, node) printf("%d.%d ", node->key, node->serial); \
        printf("(%d)\n", count);                                            \
    }

int main(void) {
    EXERCISE(LL) EXERCISE(DL) EXERCISE(CDL)
}
