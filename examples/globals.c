//! title = "What the whole file shows"
//! summary = "A variable that is never written, a result that is always the same, and a `switch` of constants."
//! group = "Optimisation"
//! order = 172
//! shows = ["global-opt", "ipsccp", "switch-table"]
//! stdin = "4"
//! view = { stage = "global-opt", function = "main" }

#include <stdio.h>

static int leap_day = 1; // never written
static int lookups;      // never read

__attribute__((noinline)) static int february(int is_leap) {
    return is_leap ? 29 : 28;
}

static int days_in(int month) {
    lookups = month;
    switch (month) {
    case 2: return 28;
    case 4: case 6: case 9: case 11: return 30;
    default: return 31;
    }
}

int main(void) {
    int month;
    if (scanf("%d", &month) != 1)
        return 1;
    printf("%d of %d\n", days_in(month), 337 + february(leap_day));
    return 0;
}
