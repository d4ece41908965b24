#include <setjmp.h>
#include <stdio.h>

static jmp_buf outer, inner, frames[4];
static int progress;

static void descend(int depth, jmp_buf to, int value) {
    volatile char room[64];
    room[depth] = depth;
    progress++;
    if (depth) descend(depth - 1, to, value);
    longjmp(to, value + room[depth] - depth);
}

static int guarded(int value) {
    if (setjmp(inner)) longjmp(outer, value);
    descend(3, inner, 0);
    return -1;
}

static int nested(int depth) {
    if (setjmp(frames[depth])) return depth;
    if (depth == 3) longjmp(frames[1], 1);
    return 10 + nested(depth + 1);
}

static int machine(const unsigned char *code) {
    static const void *const labels[] = {&&add, &&twice, &&stop};
    static const int distances[] = {&&add - &&add, &&twice - &&add, &&stop - &&add};
    int total = 0;
    goto *labels[*code++];
add:
    total += 3;
    goto *(&&add + distances[*code++]);
twice:
    total *= 2;
    goto *labels[*code++];
stop:
    return total;
}

int main(int argc, char **argv) {
    volatile int round = 0;
    int fixed = argc * 41;
    switch (setjmp(outer)) {
    case 0: round = 1; descend(5, outer, 2);
    case 2: round *= 5; guarded(3);
    case 3: if (++round < 50) descend(40, outer, 3);
    }
    printf("%d %d %d %d\n", round, fixed, progress, nested(0));
    printf("%d\n", machine((const unsigned char[]){0, 1, 0, 0, 1, 2}));
}
