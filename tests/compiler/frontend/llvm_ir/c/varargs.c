#include <stdarg.h>
#include <stdio.h>

struct pair { long a; double b; };
struct large { long cells[5]; };

static long walk(const char *kinds, va_list list) {
    long total = 0;
    for (; *kinds; kinds++) {
        total *= 3;
        if (*kinds == 'i') total += va_arg(list, int);
        if (*kinds == 'd') total += (long)(va_arg(list, double) * 4);
        if (*kinds == 'p') ++*va_arg(list, int *);
        if (*kinds == 'w') total += (long)(va_arg(list, __int128) >> 64);
        if (*kinds == 'l') total += va_arg(list, struct large).cells[4];
        if (*kinds == 's') {
            struct pair pair = va_arg(list, struct pair);
            total += pair.a + (long)pair.b;
        }
    }
    return total;
}

static long twice(double first, const char *kinds, ...) {
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    long total = (long)first + walk(kinds, list) + 7 * walk(kinds, copy);
    va_end(copy);
    va_end(list);
    return total;
}

int main(void) {
    long (*volatile indirect)(double, const char *, ...) = twice;
    int counter = 5;
    printf("%ld\n", twice(2, ""));
    printf("%ld\n", twice(1, "idp", -3, 2.5f, &counter));
    printf("%d\n", counter);
    printf("%ld\n", indirect(0, "iiiiiiiiidddddddddd", 1, 2, 3, 4, 5, 6, 7, 8, 9, .25, .5, 1., 2.,
                             3., 4., 5., 6., 7., 8.));
    printf("%ld\n", twice(0, "wislw", (__int128)3 << 64, 1, (struct pair){4, 5},
                          (struct large){{1, 2, 3, 4, 5}}, (__int128)9 << 64));
}
