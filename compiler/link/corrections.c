// The toolchain has its own versions of some of musl's functions. These replace the ones that break
// C's rules, or that measure a whole string at each call, so that a loop over it takes quadratic time.

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define REPLACEABLE __attribute__((__weak__))

// The toolchain's turn EOF into 255.
REPLACEABLE int(tolower)(int c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; }
REPLACEABLE int(toupper)(int c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; }

static int digit_value(int c) {
    return isdigit(c) ? c - '0' : isalpha(c) ? (c | 32) - 'a' + 10 : INT_MAX;
}

// The toolchain's stop at the digit that overflows, not after the last.
static uintmax_t read_integer(const char *text, char **end, int base, int is_signed, int bits) {
    if (end) *end = (char *)text;
    if (base < 0 || base == 1 || base > 36) {
        errno = EINVAL;
        return 0;
    }
    while (isspace(*text)) text++;
    int negative = *text == '-', overflowed = 0;
    text += negative || *text == '+';
    int hexadecimal = text[0] == '0' && (text[1] | 32) == 'x' && digit_value(text[2]) < 16;
    if (!base) base = hexadecimal ? 16 : text[0] == '0' ? 8 : 10;
    if (base == 16 && hexadecimal) text += 2;
    uintmax_t value = 0, most = (UINTMAX_MAX >> (64 - bits + is_signed)) + (is_signed && negative);
    for (; digit_value(*text) < base; text++) {
        overflowed |= __builtin_mul_overflow(value, base, &value);
        overflowed |= __builtin_add_overflow(value, digit_value(*text), &value);
        if (end) *end = (char *)text + 1;
    }
    if (!overflowed && value <= most) return negative ? -value : value;
    errno = ERANGE;
    return most;
}

#define INTEGER_READER(type, name)                                            \
    REPLACEABLE type name(const char *text, char **end, int base) {           \
        return read_integer(text, end, base, (type)-1 < 0, 8 * sizeof(type)); \
    }

INTEGER_READER(long, strtol)
INTEGER_READER(long long, strtoll)
INTEGER_READER(intmax_t, strtoimax)
INTEGER_READER(unsigned long, strtoul)
INTEGER_READER(unsigned long long, strtoull)
INTEGER_READER(uintmax_t, strtoumax)

// The toolchain's leaves out the byte that it stops at, and never gives null.
REPLACEABLE void *memccpy(void *to, const void *from, int byte, size_t size) {
    const char *found = memchr(from, byte, size);
    size = found ? found - (const char *)from + 1 : size;
    memcpy(to, from, size);
    return found ? (char *)to + size : NULL;
}

// The toolchain's give a number for some negative arguments.
static double inverse_cosh(double x) {
    if (!(x >= 1)) return NAN;
    if (x > 0x1p28) return log(x) + M_LN2; // its square could overflow
    double excess = x - 1;
    return log1p(excess + sqrt(excess * (x + 1)));
}

REPLACEABLE double acosh(double x) { return inverse_cosh(x); }
REPLACEABLE float acoshf(float x) { return inverse_cosh(x); }

// The rest read no further than they must. None calls another, which the program may have replaced.

static char *find_byte(const char *text, char byte) {
    while (*text && *text != byte) text++;
    return *text == byte ? (char *)text : NULL;
}

static size_t span(const char *text, const char *set, int inside) {
    size_t length = 0;
    while (text[length] && !find_byte(set, text[length]) != inside) length++;
    return length;
}

// Ends the token that starts here, and gives what follows it; null if nothing does.
static char *cut(char *token, const char *separators) {
    char *end = token + span(token, separators, 0);
    if (!*end) return NULL;
    *end = 0;
    return end + 1;
}

static char *next_token(char *text, const char *separators, char **rest) {
    if (!text && !(text = *rest)) return NULL;
    text += span(text, separators, 1);
    *rest = cut(text, separators);
    return *text ? text : NULL;
}

REPLACEABLE char *strchr(const char *text, int byte) { return find_byte(text, byte); }
REPLACEABLE char *index(const char *text, int byte) { return find_byte(text, byte); }
REPLACEABLE char *rindex(const char *text, int byte) { return strrchr(text, byte); }
REPLACEABLE size_t strspn(const char *text, const char *set) { return span(text, set, 1); }
REPLACEABLE size_t strcspn(const char *text, const char *set) { return span(text, set, 0); }

REPLACEABLE char *strpbrk(const char *text, const char *set) {
    text += span(text, set, 0);
    return *text ? (char *)text : NULL;
}

REPLACEABLE char *strtok_r(char *text, const char *separators, char **rest) {
    return next_token(text, separators, rest);
}

REPLACEABLE char *strtok(char *text, const char *separators) {
    static char *rest;
    return next_token(text, separators, &rest);
}

REPLACEABLE char *strsep(char **rest, const char *separators) {
    char *token = *rest;
    if (token) *rest = cut(token, separators);
    return token;
}

REPLACEABLE char *strstr(const char *text, const char *part) {
    size_t length = strlen(part);
    for (size_t window = length + 32;; window *= 2) {
        size_t known = strnlen(text, window);
        char *found = memmem(text, known, part, length);
        if (found || known < window) return found;
    }
}
