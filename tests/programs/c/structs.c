/* Structs in registers and in memory, unions, bit fields, function pointers, many arguments. */
#include <stdio.h>
#include <string.h>

struct small { int a; char b; };
struct two { long a, b; };
struct odd { char c[3]; };
struct big { long v[5]; short tag; };
struct bits { unsigned low : 3; int middle : 11; unsigned long long high : 40; };
struct __attribute__((packed)) tight { char c; long l; short s; };
union pun { unsigned u; unsigned char b[4]; };

#define OPAQUE __attribute__((noinline))
OPAQUE struct small make_small(int a) { return (struct small){a, (char)(a * 77)}; }
OPAQUE struct two swap(struct two t) { return (struct two){t.b, t.a}; }
OPAQUE struct odd rotate(struct odd o) { return (struct odd){{o.c[1], o.c[2], o.c[0]}}; }
OPAQUE struct big bump(struct big b, int by) { for (int i = 0; i < 5; i++) b.v[i] += by * i; return b; }
OPAQUE long many(char a, unsigned char b, short c, unsigned short d, int e, unsigned f, long g,
                 long h, signed char i, unsigned j, struct big k, short l) {
    return a + 2 * b + 3 * c + 4 * d + 5L * e + 6L * f + 7 * g + 8 * h + 9 * i + 10L * j + k.v[4] + l;
}
static int twice(int x) { return 2 * x; }
static int square(int x) { return x * x; }
static int (*const steps[])(int) = {twice, square};
static const char *const names[] = {"zero", "one", "two"};
static struct big start = {{1, 2, 3, 4, 5}, 9};
static long *inside = &start.v[3];

OPAQUE const char *day(int n) {
    switch (n) {
    case 0: return "sun"; case 1: return "mon"; case 2: return "tue";
    case 3: return "wed"; case 4: return "thu"; default: return "?";
    }
}

int main(void) {
    int n;
    if (scanf("%d", &n) != 1) return 9;
    struct small s = make_small(n);
    struct two t = swap((struct two){n, -5000000000});
    struct odd o = rotate((struct odd){{'a', 'b', (char)('a' + n)}});
    struct big b = bump(start, n);
    printf("%d %d %ld %ld %.3s %ld %ld %ld\n", s.a, s.b, t.a, t.b, o.c, b.v[4], start.v[4], *inside);
    printf("%ld\n", many(-n, 200 + n, -300, 60000, -n, 4000000000u, n, -7, -100, 3000000000u, b, -2));
    struct bits f;
    f.low = n; f.middle = -n * 100; f.high = 1099511627775ul - n;
    volatile struct tight p = {'x', 0x0102030405060708, -3};
    union pun u = {.u = 0x01020304u * n};
    printf("%u %d %lu %lx %d %d\n", f.low, f.middle, (unsigned long)f.high, p.l, p.s, u.b[1]);
    for (int i = 0; i < n; i++) printf("%s %s %d\n", names[i % 3], day(i), steps[i & 1](i + n));
    return strcmp(names[n % 3], "one") == 0;
}
