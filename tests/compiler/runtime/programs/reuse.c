/* Memory that was freed, or given up by realloc, serves blocks of any other size. */
#include <stdio.h>
#include <stdlib.h>

enum { TOTAL = 1500000 };

/* Frees every other block first, so that pages are partly free for a while. */
static int fill_and_free(int size) {
    void **lists[2] = {0, 0};
    int count = 0;
    for (void **block; count < TOTAL / size && (block = malloc(size)); count++) {
        *block = lists[count % 2];
        lists[count % 2] = block;
    }
    for (int half = 0; half < 2; half++)
        for (void **block = lists[half], **next; block; block = next) {
            next = *block;
            free(block);
        }
    return count;
}

int main(void) {
    for (int size = 128; size <= 2048; size *= 2)
        printf("%d\n", fill_and_free(size));
    char *volatile whole = malloc(2040 * 1024);
    whole[0] = 'x';
    whole = realloc(whole, 1);
    printf("%d %c\n", fill_and_free(1024), whole[0]);
    return 0;
}
