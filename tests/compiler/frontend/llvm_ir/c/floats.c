// Results are printed as bits, with every NaN as one word.
#include <math.h>
#include <stdio.h>
#include <string.h>

static void show(double x) {
    unsigned long long bits;
    memcpy(&bits, &x, sizeof bits);
    if (isnan(x)) printf("nan ");
    else printf("%llx ", bits);
}

struct point { float x, y; };
struct vertex { float x, y, z; };
struct mixed { double weight; int count; };

static struct point mirror(struct point p) { return (struct point){-p.y, p.x * 0.1f}; }
__attribute__((noinline)) struct vertex scale(struct vertex v, float by) {
    return (struct vertex){v.x * by, v.y / by, v.z - by};
}
__attribute__((noinline)) struct mixed grow(struct mixed m) {
    return (struct mixed){m.weight * m.count, m.count + 1};
}
static double harmonic(int n) { return n ? 1.0 / n + harmonic(n - 1) : 0; }

double values[] = {0.0, -0.0, 1.0, -2.5, 0.1, 1e308, 5e-324, 16777217.0, INFINITY, NAN};
float cells[16];

int main(void) {
    for (int i = 0; i < 10; i++) {
        double x = values[i];
        float f = x;
        show(x + 0.0), show(x * 0.0), show(x - x), show(0.0 - x), show(x * 1.0), show(x / 4);
        show(x / 10), show(x + 0.1 + 0.2), show(f * 0.1), show(f = f * 0.5 + f), show(fabs(x));
        show(copysign(3, x * x == x * x ? x : 1));
        printf("%d%d%d%d\n", !!isnan(x), !!isinf(x), !!isnormal(x), !!isfinite(f));
        for (int j = 0; j < 10; j++) {
            double y = values[j];
            if (x < y) printf("<%d", x <= y);
            else printf("!%d%d", x >= y, x == x);
            if (x == y) show(1 / y);
        }
        puts("");
    }
    for (int i = 0; i < 16; i++) cells[i] = -0.0f;
    show(cells[7]);
    for (int i = 0; i < 16; i++) cells[i] = 0.0f;
    show(cells[7]);
    union { float f; unsigned u; } pun = {.f = values[3]};
    pun.u ^= 1u << 31;
    show(pun.f);
    struct point p = mirror(mirror((struct point){values[2], values[3]}));
    struct vertex v = scale((struct vertex){p.x, p.y, 3}, 7);
    struct mixed m = grow((struct mixed){values[4], 3});
    show(v.x), show(v.y), show(v.z), show(m.weight), show(harmonic(m.count * 9));
    volatile unsigned long long big = 0x8000008000000001ull;
    show((float)big), show((double)big), show((float)(long long)big);
    printf("%d %u %llu\n", (int)values[3], (unsigned)values[7], (unsigned long long)(values[2] * 1e19));
}
