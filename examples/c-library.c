//! title = "Floats and the C library"
//! summary = "qsort calls back into your code, and Run tells its cost from yours."
//! group = "C and C++"
//! order = 62
//! view = { stage = "mem2reg", function = "ascending" }

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 8 };

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

int main(void) {
    double wave[COUNT];
    for (int i = 0; i < COUNT; i++)
        wave[i] = sin(i);
    qsort(wave, COUNT, sizeof wave[0], ascending);
    for (int i = 0; i < COUNT; i++)
        printf("%.3f\n", wave[i]);
}
