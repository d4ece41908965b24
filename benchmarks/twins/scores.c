#include <stdio.h>

struct Range { int low; int high; };

static void sort(int *values, int count) {
    for (int i = 1; i < count; i++) {
        int value = values[i];
        int j = i;
        while (j > 0 && values[j - 1] > value) {
            values[j] = values[j - 1];
            j--;
        }
        values[j] = value;
    }
}

static int search(const int *values, struct Range range, int wanted) {
    while (range.low < range.high) {
        int middle = (range.low + range.high) / 2;
        if (values[middle] < wanted) {
            range.low = middle + 1;
        } else {
            range.high = middle;
        }
    }
    return range.low;
}

static int gcd(int a, int b) {
    return b == 0 ? a : gcd(b, a % b);
}

int main(void) {
    int values[100] = {0};
    int count;
    scanf("%d", &count);
    int common = 0;
    for (int i = 0; i < count; i++) {
        scanf("%d", &values[i]);
        common = gcd(common, values[i]);
    }
    sort(values, count);
    for (int i = 0; i < count; i++) {
        printf("%d\n", values[i]);
    }
    struct Range all = {0, count};
    printf("%d\n", search(values, all, 50));
    printf("%d\n", common);
    return 0;
}
