// Results that C leaves to the library. The interpreter must give the same ones.
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Pair { int key, order; };

static int by_key(const void *a, const void *b) {
    return ((const struct Pair *)a)->key - ((const struct Pair *)b)->key;
}

int main(int argc, char **argv) {
    struct Pair pairs[100];
    srand(argc);
    for (int i = 0; i < 100; i++) pairs[i] = (struct Pair){rand() % 5, i};
    qsort(pairs, 100, sizeof *pairs, by_key);
    for (int i = 0; i < 100; i++) printf("%d ", pairs[i].order);
    for (int i = 1; i < 60; i++) {
        double x = rand() / 1e7;
        printf("%a %a %a %a %a\n", sin(x), tan(x), exp(x), pow(x, 0.37), cosf(x));
    }
    printf("%d %d %d %p\n", strcmp(argv[0], "a"), memcmp(argv[0], "a", argc), puts(""), argv[1]);
    printf("%d ", !fopen("no-such-file", "r"));
    printf("%s\n", strerror(errno));
    perror("opening");
}
