/* Works out digits of pi from Machin's formula in multi-word fixed point and tallies them. */
#include <stdint.h>
#include <stdio.h>
#define ROUNDS 1
#define BASE 1000000000u
enum { MAX_WORDS = 160 };
static volatile uint32_t seed = 3545;
static uint32_t state;

static uint32_t rnd(void) {
    state = state * 1664525u + 1013904223u;
    return state >> 8;
}

typedef struct { int length; uint32_t word[MAX_WORDS]; } number;

static int divide(number *out, const number *in, uint32_t divisor) {
    uint64_t rest = 0;
    int nonzero = 0;
    out->length = in->length;
    for (int i = 0; i < in->length; i++) {
        rest = rest * BASE + in->word[i];
        out->word[i] = rest / divisor;
        rest %= divisor;
        if (out->word[i]) nonzero = 1;
    }
    return nonzero;
}

static void add(number *a, const number *b) {
    uint32_t carry = 0;
    for (int i = a->length - 1; i >= 0; i--) {
        uint32_t v = a->word[i] + b->word[i] + carry;
        carry = v >= BASE;
        a->word[i] = carry ? v - BASE : v;
    }
}

static void subtract(number *a, const number *b) {
    uint32_t borrow = 0;
    for (int i = a->length - 1; i >= 0; i--) {
        uint32_t take = b->word[i] + borrow;
        borrow = a->word[i] < take;
        a->word[i] += (borrow ? BASE : 0) - take;
    }
}

/* Returns factor * arctan(1 / x). */
static number arctan(uint32_t factor, uint32_t x, int length) {
    number power = {length, {factor * x}}, total = {length, {0}}, term;
    for (uint32_t k = 0; divide(&power, &power, x * x); k++) {
        divide(&term, &power, 2 * k + 1);
        if (k % 2) subtract(&total, &term);
        else add(&total, &term);
    }
    return total;
}

int main(void) {
    uint32_t sum = 0, first = 0, tally[10] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        state = seed + round;
        int length = 110 + rnd() % 8;
        number pi = arctan(16, 5, length), correction = arctan(4, 239, length);
        subtract(&pi, &correction);
        first = pi.word[1];
        for (int i = 1; i < length - 1; i++) {
            sum = sum * 31 + pi.word[i];
            for (uint32_t w = pi.word[i], d = 0; d < 9; d++, w /= 10) tally[w % 10]++;
        }
    }
    printf("3.%09u, sevens %u\nchecksum %08x\n", (unsigned)first, (unsigned)tally[7], (unsigned)sum);
    return 0;
}
