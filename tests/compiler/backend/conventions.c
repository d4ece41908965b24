// Floats in structs, vectors and complex numbers cross variadic calls, the C library and longjmp.
#include <complex.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#define CALLED __attribute__((noinline))

typedef float Floats __attribute__((vector_size(16)));
typedef int Ints __attribute__((vector_size(16)));
struct Two { float x, y; };
struct Three { float x, y, z; };
struct Mixed { double d; int i; };

jmp_buf buffer;
volatile float one = 1;

void say(const char *format, ...) {
    va_list list;
    va_start(list, format);
    vprintf(format, list);
    va_end(list);
}

CALLED double sum(int count, ...) {
    va_list list;
    va_start(list, count);
    double total = 0;
    while (count--) {
        total += va_arg(list, double);
        struct Two two = va_arg(list, struct Two);
        total += two.x * two.y;
        total += va_arg(list, struct Mixed).i;
        total += (double)va_arg(list, __int128);
    }
    va_end(list);
    return total;
}

CALLED struct Three combine(struct Three a, struct Two b) {
    return (struct Three){a.x + b.x, a.y, a.z * b.y};
}

CALLED Floats masked(Floats a, Floats b) {
    Ints mask = a > b;
    return (Floats)((Ints)(a * b) & mask) + __builtin_convertvector(mask, Floats);
}

CALLED void descend(int depth, double x) {
    if (!depth) longjmp(buffer, 3);
    descend(depth - 1, x * 2);
    say("%f", x);
}

int main(void) {
    struct Two two = {one, 2.5f};
    struct Mixed mixed = {1, 4};
    __int128 big = (__int128)1 << 80, five = 5;
    say("%f\n", sum(3, 1.0, two, mixed, big, 2.0, two, mixed, -big, 3.0, two, mixed, five));

    struct Three three = combine((struct Three){1, 2, 3}, two);
    say("%g %g %g\n", three.x, three.y, three.z);
    Floats lanes = masked((Floats){one, 5, 3, 9}, (Floats){2, 2, 2, 2});
    say("%g %g %g %g\n", lanes[0], lanes[1], lanes[2], lanes[3]);
    float complex z = csqrtf(-4 * one + 0 * I) * (one + 2 * I);
    double complex w = cexp(I * one) / (2 + one * I);
    say("%g %g %g %g\n", crealf(z), cimagf(z), creal(w), cimag(w));

    double kept = sin(one);
    if (!setjmp(buffer)) descend(5, kept);
    double far[600]; // beyond a 12-bit offset, where constants and addresses both want t6
    for (int i = 0; i < 600; i++) far[i] = i * 0.1 * one;
    say("%g %g\n", kept, far[599] + far[300] * 1.7 + far[598]);
}
