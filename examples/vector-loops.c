//! title = "Eight bytes at a time"
//! summary = "Byte loops become vector code, which SWAR runs on RISC-V and SSE2 on x86-64."
//! group = "Loops"
//! order = 196
//! shows = ["vectorize"]
//! stdin = "the quick brown fox jumps over the lazy dog"
//! view = { stage = "vectorize", function = "shout" }

#include <stdio.h>

// C compares and subtracts these as `int`. The vector code keeps them as bytes.
__attribute__((noinline)) void shout(char *to, const char *from, int n) {
    for (int i = 0; i < n; i++)
        to[i] = from[i] >= 'a' && from[i] <= 'z' ? from[i] - 32 : from[i];
}

__attribute__((noinline)) int count_equal(const char *a, const char *b, int n) {
    int count = 0;
    for (int i = 0; i < n; i++)
        if (a[i] == b[i]) count++;
    return count;
}

// Each step needs the one before, so this loop stays. The remark says so.
__attribute__((noinline)) unsigned hash(const char *text, int n) {
    unsigned h = 0;
    for (int i = 0; i < n; i++) h = h * 31 + text[i];
    return h;
}

char line[100], loud[100];

int main(void) {
    int n = 0, c;
    while (n < 99 && (c = getchar()) != EOF && c != '\n') line[n++] = c;
    shout(loud, line, n);
    printf("%s\n%d unchanged, hash %u\n", loud, count_equal(line, loud, n), hash(loud, n));
    return 0;
}
