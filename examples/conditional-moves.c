//! title = "A search without a guess"
//! summary = "No processor can predict a binary search, so on x86-64 its branch becomes two `cmov`s."
//! group = "Loops"
//! order = 199
//! shows = ["cmov"]
//! options = { target = "x86_64" }
//! view = { stage = "cmov", function = "find" }

#include <stdio.h>

__attribute__((noinline)) int find(const int *keys, int low, int high, int key) {
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (keys[middle] < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int main(void) {
    static int squares[1000];
    for (int i = 0; i < 1000; i++)
        squares[i] = i * i;
    long roots = 0;
    for (int i = 0; i < 5000; i++)
        roots += find(squares, 0, 1000, i * 7919 % 998001);
    printf("%ld\n", roots);
    return 0;
}
