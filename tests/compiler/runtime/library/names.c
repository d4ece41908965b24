// The program's own functions and variables have names that the library uses too.
#include <stdio.h>

int syscall, wctomb, strnlen = 3, lengths;
double j0(), jn(); // no prototypes
volatile double half = 0.5;

inline void print(int x) { printf("<%d>\n", x); } // not Rx's
inline int getInt(void) { return 7; }

void write(int x) { printf("%d %.1f %s\n", x, x * half, "abc"); }
__attribute__((noinline)) char *strchr(const char *text, int c) { return lengths++, NULL; }
char *strstr(const char *, const char *);

int main(void) {
    write(strnlen + syscall + wctomb);
    print(getInt());
    const char *volatile text = "abc", *volatile part = "bc";
    printf("%s %d\n", strstr(text, part), lengths);
    printf("%.4f %.4f\n", j0(half), jn(2, half));
}
