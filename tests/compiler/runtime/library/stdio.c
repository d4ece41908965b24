#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void say(const char *format, ...) {
    char text[12];
    va_list rest;
    va_start(rest, format);
    int length = vsnprintf(text, sizeof text, format, rest);
    va_end(rest);
    printf("%d [%s]\n", length, text);
}

int main(void) {
    static const double values[] = {0, -0.0, 0.5, 2.5, 1e-7, 123456789.125, 1e300, -INFINITY};
    for (int i = 0; i < 8; i++) {
        double x = values[i];
        printf("%.0f %8.3f|%-+12.2e|%g|%#G|%010.1f|%*.*f\n", x, x, x, x, x, x, -7, 2, x);
    }
    say("%s %d %.2f", "long enough", -42, 3.14159);
    say("%5.1f%%%c", 99.44, '!');
    char line[8], word[16];
    int count, number;
    sprintf(word, "%03x%n/%lld", 255, &count, -5LL);
    printf("%s %d\n", word, count);

    float f;
    double d;
    count = sscanf(" 12 -1.5e2x 0x1.8p1 tail", "%d %fx %lf %3s", &number, &f, &d, word);
    printf("%d: %d %f %f %s\n", count, number, f, d, word);
    printf("%d %d\n", sscanf("", "%lf", &d), sscanf("word", "%lf", &d));

    count = scanf("%lf %d", &d, &number);
    printf("%d: %f %d\n", count, d, number);
    ungetc('>', stdin);
    for (int i = 0; i < 3 && fgets(line, sizeof line, stdin); i++) printf("<%s>", line);
    char *whole = NULL;
    size_t room = 0;
    long length = getline(&whole, &room, stdin);
    printf("%ld %s%d", length, whole, !!feof(stdin));
    free(whole);
    length = fread(word, 2, 8, stdin);
    printf(" %ld %.4s %d %d\n", length, word, !!feof(stdin), getchar());
    fprintf(stderr, "%.1f\n", 0.25);
    return 7;
}
