/* Bit fields, unions, and structs of every class as arguments and results. */
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <complex.h>

struct Flags { unsigned a : 1; int b : 5; bool c : 1; long long d : 40; unsigned : 0; unsigned char e : 3; };
struct __attribute__((packed)) Packed { char c; long l; short s; double d; unsigned bits : 19; };
union Pun { float f; unsigned u; unsigned char bytes[4]; struct { unsigned fraction : 23, exponent : 8, sign : 1; }; };
typedef struct { float x, y; } V2;
typedef struct { float x, y, z; } V3;
typedef struct { double d; int i; } Mixed;
typedef struct { char c[3]; } Three;
typedef struct { char c[11]; } Eleven;
typedef struct { long a[5]; } Large;
typedef struct { _Alignas(64) int n; } Aligned;
struct Flexible { int n; short items[]; };

V2 add2(V2 a, V2 b) { return (V2){a.x + b.x, a.y + b.y}; }
V3 cross(V3 a, V3 b) { return (V3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}; }
Mixed mix(Mixed m, Three t, Eleven e) { m.d += t.c[2]; m.i *= e.c[10]; return m; }
Large grow(Large l, Aligned by) { for (int i = 0; i < 5; i++) l.a[i] += by.n; return l; }

double total(int n, ...) {
    va_list list;
    va_start(list, n);
    double sum = 0;
    while (n--) {
        sum += va_arg(list, V3).z;
        sum += va_arg(list, Mixed).i;
        sum += va_arg(list, Large).a[4];
    }
    va_end(list);
    return sum;
}

int main(void) {
    struct Flags f = {1, -7, true, -123456789012, 5};
    f.b += 30, f.d >>= 3, f.e++, f.a++;
    printf("%u %d %d %lld %d %zu\n", f.a, f.b, f.c, (long long)f.d, f.e, sizeof f);
    struct Packed p[2] = {[1] = {'x', -5, 7, 2.5, 400000}};
    p[0] = p[1], p[0].l *= p[1].s, p[0].d /= 4, p[0].bits *= 3;
    printf("%ld %g %u %zu\n", p->l, p->d, p->bits, offsetof(struct Packed, d));
    union Pun u = {-6.25f};
    u.exponent++;
    printf("%x %d %g %u\n", u.u, u.bytes[3], u.f, u.sign);
    V2 v = add2((V2){1, 2}, (V2){.5, .25});
    V3 w = cross((V3){1, 2, 3}, (V3){-4, 5, 6.5});
    Mixed m = mix((Mixed){1.5, 3}, (Three){"ab\3"}, (Eleven){.c[10] = 9});
    Large l = {{1, 2, 3, 4, 5}}, g = grow(l, (Aligned){10});
    Aligned local;
    printf("%g %g %g %g %g %g %d %ld %ld %d\n", v.x, v.y, w.x, w.y, w.z, m.d, m.i, l.a[4], g.a[4], (int)((size_t)&local % 64));
    printf("%g\n", total(3, w, m, l, w, m, g, w, m, g));
    struct Flexible *flexible = malloc(sizeof *flexible + 4 * sizeof(short));
    for (flexible->n = 0; flexible->n < 4; flexible->n++) flexible->items[flexible->n] = -flexible->n;
    div_t d = div(-17, 5);
    ldiv_t ld = ldiv(-1UL >> 3, 1000);
    printf("%d %d %d %ld\n", flexible->items[3], d.quot, d.rem, ld.rem);
    double complex z = 1 + 2 * I;
    float complex y = z * z / (3 - I);
    printf("%.4f %.4f %.4f %.4f\n", crealf(y), cimagf(y), cabs(z), creal(cexp(z)));
}
