/* Echoes its input by every route, to both streams. */
#include <stdio.h>

int main(void) {
    int count = 0;
    for (int c; (c = count % 2 ? getchar() : getc(stdin)) != EOF; count++) {
        if (c == '!')
            fprintf(stderr, "bang at %d\n", count);
        count % 3 ? putchar(c) : putc(c, stdout);
    }
    fputs("done\n", stderr);
    fputc('.', stderr);
    fwrite("abcdef", 2, 2, stdout);
    fflush(stdout);
    fprintf(stdout, "%d\n", count);
    return 300;
}
