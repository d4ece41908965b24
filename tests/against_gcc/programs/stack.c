/* Arrays of variable length, alloca, and unusual control flow. */
#include <alloca.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void multiply(int n, int m, double a[n][m], double b[m][n], double c[n][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            c[i][j] = 0;
            for (int k = 0; k < m; k++) c[i][j] += a[i][k] * b[k][j];
        }
}

static int nested(int n, int a, int b, int c, int d, int e, int f, int g, int h, int i) {
    char *bytes = alloca(n + 1);
    _Alignas(32) int fixed[3] = {n, h, i};
    memset(bytes, n, n + 1);
    return n ? nested(n - 1, b, c, d, e, f, g, h, i, a) + bytes[n] + fixed[n % 3] + (size_t)fixed % 32 : 0;
}

static void duff(char *to, const char *from, int count) {
    int n = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { *to++ = *from++;
    case 3: *to++ = *from++;
    case 2: *to++ = *from++;
    case 1: *to++ = *from++; } while (--n);
    }
}

static int interpret(const char *code) {
    static const int offsets[] = {&&up - &&up, &&twice - &&up, &&done - &&up};
    int value = 0;
    goto *(&&up + offsets[*code++ - '0']);
up: value++; goto *(&&up + offsets[*code++ - '0']);
twice: value *= 2; goto *(&&up + offsets[*code++ - '0']);
done: return value;
}

static jmp_buf escape;
static void dive(int n) { int pad[n + 1]; pad[n] = n; if (n == 9) longjmp(escape, pad[n]); dive(n + 1); }
static void release(int *n) { printf("released %d\n", *n); }
static void farewell(void) { puts("farewell"); }

int main(int argc, char **argv) {
    int n = argc + 2, m = argc + 3;
    double a[n][m], b[m][n], (*c)[n] = malloc(sizeof(double[n][n]));
    for (int i = 0; i < n; i++) for (int j = 0; j < m; j++) a[i][j] = b[j][i] = i - j / 2.0;
    multiply(n, m, a, b, c);
    printf("%g %zu %d\n", c[2][1], sizeof a, nested(20, 1, 2, 3, 4, 5, 6, 7, 8, 9));
    long sum = 0;
    for (int i = 1; i < 3000; i++) { /* it would overflow the stack if no round gave its array back */
        int wide[10000 + i];
        wide[i] = i;
        if (i % 3) continue;
        sum += wide[i];
    }
    char copy[12] = "";
    duff(copy, "hello, world", 11);
    printf("%ld %s %d\n", sum, copy, interpret("001012"));
    switch (setjmp(escape)) {
    case 0: dive(0);
    case 5 ... 10: { __attribute__((cleanup(release))) int held = ({ int t = n; t * t; }) ?: 1; }
    }
    atexit(farewell);
    exit(3);
}
