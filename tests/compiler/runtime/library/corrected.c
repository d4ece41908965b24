// The functions of link/corrections.c, on random text.
#define _GNU_SOURCE
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static unsigned long state = 1;

static unsigned pick(unsigned count) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % count;
}

static char *fill(char *text, unsigned longest, const char *letters) {
    unsigned length = pick(longest + 1);
    for (unsigned i = 0; i < length; i++) text[i] = letters[pick(strlen(letters))];
    text[length] = 0;
    return text;
}

static long at(const char *found, const char *text) { return found ? found - text : -1; }

static void read_both_ways(const char *text, int base) {
    char *end, *unsigned_end;
    errno = 0;
    long value = strtol(text, &end, base);
    printf("%ld %ld %d ", value, at(end, text), errno == ERANGE);
    errno = 0;
    unsigned long bits = strtoul(text, &unsigned_end, base);
    printf("%lu %ld %d\n", bits, at(unsigned_end, text), errno == ERANGE);
}

int main(void) {
    const char *edges[] = {"9223372036854775807",  "9223372036854775808",  "-9223372036854775808",
                           "-9223372036854775809", "18446744073709551615", "18446744073709551616",
                           "-18446744073709551616", "0x", "-0Xg", "+", "\xb0"};
    for (int i = 0; i < 11; i++) read_both_ways(edges[i], 0);
    for (double x = 1; x < 1e300; x = x * x + 1e-3)
        printf("%.13g %.5g %d\n", acosh(x), acoshf(x), isnan(acosh(-x)) && isnan(acoshf(-x)));
    for (int round = 0; round < 400; round++) {
        char text[128], set[8], copy[128] = {0};
        static const int bases[] = {0, 2, 8, 10, 16, 36};
        int base = bases[pick(6)];
        read_both_ways(fill(text, 6, " -+00x19fz"), base);
        read_both_ways(fill(text, 24, "0179"), base);
        fill(text, 100, "aab,\xe9");
        fill(set, 6, "ab,\xe9");
        printf("%ld %ld %ld %ld %ld %zu %zu ", at(strchr(text, *set), text),
               at(index(text, *set), text), at(rindex(text, *set), text),
               at(strstr(text, set), text), at(strpbrk(text, set), text), strspn(text, set),
               strcspn(text, set));
        printf("%ld %s", at(memccpy(copy, text, *set, strlen(text)), copy), copy);
        char *rest = strcpy(copy, text);
        for (char *token; (token = strsep(&rest, set));) printf("|%s", token);
        for (char *token = strtok(text, set); token; token = strtok(NULL, set)) printf("/%s", token);
        puts("");
    }
}
