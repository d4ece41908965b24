/* Every length up to 200 at several alignments, overlapping both ways; prints checksums. */
#include <stdio.h>
#include <string.h>
#include <strings.h>

static unsigned char area[512];

static void reset(void) {
    for (int i = 0; i < 512; i++)
        area[i] = i * 7 + 3;
}

static unsigned sum(unsigned hash) {
    for (int i = 0; i < 512; i++)
        hash = hash * 31 + area[i];
    return hash;
}

static int sign(int n) { return (n > 0) - (n < 0); }

int main(void) {
    for (int shift = 0; shift < 10; shift += 3) {
        unsigned hash = 0;
        for (int n = 0; n <= 200; n++) {
            reset();
            hash += (unsigned char *)memcpy(area + shift, area + 257, n) - area;
            hash += (unsigned char *)memset(area + 300 + shift, n * 5 - 100, n) - area;
            hash = sum(hash);
            hash += (unsigned char *)memmove(area + 5, area + shift, n) - area;
            memmove(area + 250 + shift, area + 254, n);
            hash = sum(hash);
            memcpy(area, area + 256, 256);
            area[n] ^= shift * 40;
            hash = hash * 3 + sign(memcmp(area, area + 256, n + 1)) + !bcmp(area, area + 256, n);
        }
        printf("%u\n", hash);
    }
    const char *words[] = {"", "a", "ab", "abc", "abd", "\xff", "a much longer one"};
    for (int i = 0; i < 7; i++) {
        char copy[32];
        const char *found = strchr(strcpy(copy, words[i]), 'b');
        printf("%zu %d %d:", strlen(copy), found ? (int)(found - copy) : -1, !memchr(copy, 0, 1));
        for (int j = 0; j < 7; j++)
            printf(" %d/%d", sign(strcmp(copy, words[j])), sign(strncmp(copy, words[j], 2)));
        puts("");
    }
    return 0;
}
