/* C as the first textbooks wrote it. */
// input: the quick brown fox
// input: jumps over	the lazy dog 1234
#include <stdio.h>
#include <ctype.h>
#include <stdlib.h>

power(base, n)
int base, n;
{
    register p;
    for (p = 1; n > 0; --n) p *= base;
    return p;
}

double half(x, c) float x; char c; { return x / 2 + c; }
int later();
int ascending(int *a, int *b) { return *a - *b; }

main()
{
    int c, words = 0, inside = 0, digits[10];
    float fahr;
    for (c = 0; c < 10; ++c) digits[c] = 0;
    while ((c = getchar()) != EOF) {
        if (isdigit(c)) ++digits[c - '0'];
        if (isspace(c)) inside = 0;
        else if (!inside) inside = 1, ++words;
        putchar(toupper(c));
    }
    for (fahr = 0; fahr <= 100; fahr += 20) printf("%3.0f %6.1f\n", fahr, 5.0 / 9.0 * (fahr - 32));
    printf("%d %d %d %g %d %d\n", words, digits[3], power(-3, 5), half(3.0, 'a'), later(4, 2.5), undeclared(20));
    qsort(digits, 10, sizeof(int), ascending);
    { char *bytes = digits; long address = bytes; printf("%d %d\n", bytes[36], address != 0); }
    return 0;
}

int later(n, x) double x; { return n * x; }
undeclared(n) { return n + 1; }
