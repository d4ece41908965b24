/* Filters generated path names through shell-style patterns with *, ? and character classes. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#define ROUNDS 1
#define COUNT(a) (sizeof(a) / sizeof *(a))
static volatile uint32_t seed = 109170;
static uint32_t state;

static uint32_t rnd(void) {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

static const char *const parts[] = {"src", "lib", "test", "build", "main", "util", "Docs", "db_io", "cache"};
static const char *const endings[] = {".c", ".h", ".o", ".txt", ".tar.gz", ".md", "~", ".log"};
static const char *const rules[] = {"*.[ch]", "build/*", "*/test*/*.o", "*[0-9][0-9].log", "*~", "[A-Z]*.md",
                                    "s?c/*_*.*", "*[!a-z].tar.*", "*cache*cache*"};

static bool match_class(const char **pattern, char c) {
    const char *p = *pattern;
    bool negate = *p == '!', hit = false;
    for (p += negate; *p != ']'; p++) {
        if (p[1] == '-' && p[2] != ']') {
            hit |= p[0] <= c && c <= p[2];
            p += 2;
        } else if (*p == c) hit = true;
    }
    *pattern = p + 1;
    return hit != negate;
}

static bool match(const char *p, const char *s) {
    for (;; s++) {
        char c = *p++;
        switch (c) {
        case '\0': return *s == '\0';
        case '*':
            do {
                if (match(p, s)) return true;
            } while (*s++);
            return false;
        case '?': if (!*s) return false; break;
        case '[': if (!*s || !match_class(&p, *s)) return false; break;
        default: if (c != *s) return false;
        }
    }
}

static char *append(char *out, const char *s) {
    while (*s) *out++ = *s++;
    return out;
}

int main(void) {
    uint32_t sum = 0, matches = 0;
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        for (int n = 0; n < 800; n++) {
            char path[80], *end = path;
            for (int depth = 1 + rnd() % 4; depth > 0; depth--) {
                end = append(end, parts[rnd() % COUNT(parts)]);
                for (int i = 0; i < 3 && rnd() % 3 == 0; i++) *end++ = '0' + rnd() % 10;
                if (depth > 1) *end++ = '/';
            }
            *append(end, endings[rnd() % COUNT(endings)]) = '\0';
            for (size_t r = 0; r < COUNT(rules); r++)
                if (match(rules[r], path)) {
                    matches++;
                    sum = sum * 37 + n * 16 + r;
                }
        }
    }
    printf("matches %u\nchecksum %08x\n", (unsigned)matches, (unsigned)sum);
    return 0;
}
