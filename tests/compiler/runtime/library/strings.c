#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define SIGN(x) (((x) > 0) - ((x) < 0))

int main(void) {
    char text[64], padded[8];
    strcpy(text, "one, two");
    strncat(strcat(text, ";;"), "three and more", 5);
    strncpy(padded, text + 10, sizeof padded);
    printf("%s %zu %s %d\n", text, strnlen(text, 99), padded, padded[7]);
    printf("%s|%s|%s|%s|%d\n", strchr(text, 't'), strrchr(text, 't'), strstr(text, "wo"),
           strpbrk(text, ";!"), !strstr(text, "four"));
    printf("%zu %zu %d %d %d\n", strspn(text, "neo"), strcspn(text, ";"), SIGN(strcmp(text, "one")),
           SIGN(strncmp(text, "onf", 3)), SIGN(strcasecmp(padded, "THREE")));
    char *copy = strdup(text), *rest;
    for (char *token = strtok(text, ",; "); token; token = strtok(NULL, ",; ")) puts(token);
    for (char *token = strtok_r(copy, "e", &rest); token; token = strtok_r(NULL, "e", &rest))
        puts(token);
    free(copy);
    char blank[] = ",,", two[] = "a,b";
    strtok(two, ",");
    printf("%d ", !strtok(blank, ","));
    printf("%d\n", !strtok(NULL, ","));

    int (*tests[])(int) = {isalnum, isalpha, isblank, iscntrl, isdigit, isgraph,
                           islower, isprint, ispunct, isspace, isupper, isxdigit};
    for (int t = 0; t < 12; t++) {
        int sum = 0;
        for (int c = EOF; c < 256; c++) sum += tests[t](c) ? c + 1000 : 0;
        printf("%d ", sum);
    }
    for (int c = EOF; c < 256; c += 33) printf("%d/%d ", tolower(c), toupper(c));

    const char *numbers[] = {" -12abc", "0x1Fg", "077", "99999999999999999999", "1.5e+3e", "z"};
    for (int i = 0; i < 6; i++) {
        char *end, *float_end;
        errno = 0;
        long value = strtol(numbers[i], &end, 0);
        int overflowed = errno == ERANGE;
        double exact = strtod(numbers[i], &float_end);
        printf("\n%ld %d [%s] %g [%s]", value, overflowed, end, exact, float_end);
        if (!overflowed) printf(" %d %g", abs(atoi(numbers[i])), atof(numbers[i]));
    }
}
