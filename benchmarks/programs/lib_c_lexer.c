/* Splits generated C-like text into tokens. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 1

static volatile uint32_t seed = 215230u;
static uint32_t rng_state, checksum, tokens;

static uint32_t rnd(void) {
    rng_state = rng_state * 1664525u + 1013904223u;
    return rng_state >> 8;
}

static void mix(uint32_t v) {
    checksum = checksum * 31u + v;
}

#define STB_C_LEXER_IMPLEMENTATION
#include <stb/stb_c_lexer.h>

static void run(void) {
    static const char *parts[] = {"while", "count_1", "(", ")", "+=", "<<", "->", "buffer", ";\n", "{", "}", "\"a text\\n\"", "/* remark */", "==", "&&", "return"};
    static char text[200000];
    char store[256], *p = text;
    stb_lexer lex;
    for (int i = 0; i < 14000; i++) {
        for (const char *s = parts[rnd() % 16]; *s; s++) *p++ = *s;
        *p++ = ' ';
    }
    *p = 0;
    stb_c_lexer_init(&lex, text, p, store, sizeof store);
    while (stb_c_lexer_get_token(&lex)) { mix((uint32_t)lex.token); tokens++; }
}

int main(void) {
    rng_state = seed;
    for (int round = 0; round < ROUNDS; round++)
        run();
    printf("tokens %u\n", (unsigned)tokens);
    printf("checksum %08x\n", (unsigned)checksum);
    return 0;
}
