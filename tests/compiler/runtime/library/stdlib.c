#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf escape;
static _Thread_local int calls = 40;

static int by_sine(const void *a, const void *b) {
    double x = sin(*(const int *)a), y = sin(*(const int *)b);
    return (x > y) - (x < y);
}

static int give_up(const void *a, const void *b) { longjmp(escape, ++calls); }
static void goodbye(void) { puts("handler"); }
__attribute__((constructor)) static void first(void) { puts("constructor"); }
__attribute__((destructor)) static void last(void) { puts("destructor"); }

int main(void) {
    atexit(goodbye);
    int values[30];
    for (int i = 0; i < 30; i++) values[i] = i;
    int landed = setjmp(escape);
    if (!landed) qsort(values, 30, sizeof *values, give_up);
    qsort(values, 30, sizeof *values, by_sine);
    for (int i = 0; i < 30; i++) printf("%d ", values[i]);
    int *found = bsearch(&values[4], values, 30, sizeof *values, by_sine);
    printf("%d %d\n", calls, (int)(found - values));

    char names[][8] = {"pear", "fig", "apple"};
    qsort(names, 3, 8, (int (*)(const void *, const void *))strcmp);
    printf("%s %s %s\n", names[0], names[1], names[2]);

    for (size_t alignment = 8; alignment <= 1 << 20; alignment *= 4) {
        char *block = aligned_alloc(alignment, 3 * alignment);
        memset(block, 1, 3 * alignment);
        printf("%d", (int)((uintptr_t)block % alignment));
        block = realloc(block, 5 * alignment);
        printf("%d ", block[3 * alignment - 1]);
        free(block);
    }

    int exponent;
    double whole, x = values[7] + 0.3, fraction = frexp(x, &exponent);
    printf("\n%.9f %d %.9f ", fraction, exponent, modf(x, &whole));
    printf("%.9f %.9f %.9f %.5f %ld %.9f\n", whole, pow(x, 1.5), atan2(1, x), logf(x), lround(x),
           fmod(x, 0.7));
    exit(3);
}
