/* Paragraph formatter like fmt: choose the least ragged line breaks, then pad lines to full width. */
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#define ROUNDS 1
enum { MAX_WORDS = 400, MAX_TEXT = 16384, PARAGRAPHS = 30 };
struct word { const char *text; int len, ends_sentence, next_line; long cost; };
static volatile uint32_t seed = 7411;
static uint32_t state;

static uint32_t rnd(void) { state ^= state << 13; state ^= state >> 17; return state ^= state << 5; }
static void make_text(char *p, int words) {
    while (words--) {
        for (int n = 1 + rnd() % 9; n > 0; n--) *p++ = "etaoinshrdlucmfwypvb"[rnd() % 20];
        if (rnd() % 11 == 0) *p++ = '.';
        *p++ = rnd() % 9 ? ' ' : '\n';
    }
    *p = '\0';
}
static int split(const char *p, struct word *w) {
    for (int n = 0;; n++) {
        while (*p == ' ' || *p == '\n') p++;
        if (!*p || n == MAX_WORDS) return n;
        w[n].text = p;
        while (*p && *p != ' ' && *p != '\n') p++;
        w[n].len = (int)(p - w[n].text);
        w[n].ends_sentence = p[-1] == '.';
    }
}
static void choose_breaks(struct word *w, int n, int width) {
    w[n].cost = 0;
    for (int i = n - 1; i >= 0; i--) {
        w[i].cost = LONG_MAX;
        for (int j = i, used = -1; j < n && (used += w[j].len + 1) <= width; j++) {
            long slack = j == n - 1 ? 0 : width - used;
            long cost = slack * slack + (w[j].ends_sentence ? 0 : 12) + w[j + 1].cost;
            if (cost < w[i].cost) { w[i].cost = cost; w[i].next_line = j + 1; }
        }
    }
}
static int render(const struct word *w, int n, int width, char *out) {
    int lines = 0;
    for (int i = 0; i < n; i = w[i].next_line, lines++) {
        int end = w[i].next_line, spaces = width;
        for (int j = i; j < end; j++) spaces -= w[j].len;
        for (int j = i; j < end; j++) {
            int gaps = end - j - 1, pad = gaps == 0 ? 0 : end == n ? 1 : spaces / gaps;
            for (int k = 0; k < w[j].len; k++) *out++ = w[j].text[k];
            for (spaces -= pad; pad > 0; pad--) *out++ = ' ';
        }
        *out++ = '\n';
    }
    *out = '\0';
    return lines;
}
int main(void) {
    static char text[MAX_TEXT], page[MAX_TEXT];
    static struct word words[MAX_WORDS + 1];
    uint32_t sum = 2166136261u;
    long lines = 0;
    for (int round = 0; round < ROUNDS; round++) {
        state = seed;
        for (int i = 0; i < PARAGRAPHS; i++) {
            make_text(text, 50 + rnd() % 350);
            int n = split(text, words), width = 40 + rnd() % 41;
            choose_breaks(words, n, width);
            lines += render(words, n, width, page);
            for (const char *p = page; *p; p++) sum = (sum ^ (unsigned char)*p) * 16777619u;
        }
    }
    printf("lines %ld\nchecksum %08x\n", lines, (unsigned)sum);
    return 0;
}
