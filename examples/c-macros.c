//! title = "C, from macros to SSA"
//! summary = "The preprocessor's text, clang's tree, then our passes beside the C lines."
//! group = "C and C++"
//! order = 60
//! shows = ["preprocess"]
//! stdin = "10"
//! view = { stage = "preprocess", function = "sum_of_squares" }

#include <stdio.h>

#define SQUARE(x) ((x) * (x))

int sum_of_squares(int n) {
    int sum = 0;
    for (int i = 1; i <= n; i++)
        sum += SQUARE(i);
    return sum;
}

int main(void) {
    int n;
    if (scanf("%d", &n) != 1)
        return 1;
    printf("%d\n", sum_of_squares(n));
}
