// Constructors, destructors, aliases, thread-locals and atomics.
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static int order;
__attribute__((constructor)) static void last(void) { order = order * 10 + 3; }
__attribute__((constructor(200))) static void second(void) { order = order * 10 + 2; }
__attribute__((constructor(101))) static void first(void) { order = order * 10 + 1; }
__attribute__((destructor(101))) static void closes(void) { printf("closes %d\n", order); }
__attribute__((destructor)) static void leaves(void) { printf("leaves %d\n", order++); }

int cell = 4;
extern int other_name __attribute__((alias("cell")));
int triple(int x) { return 3 * x; }
int thrice(int) __attribute__((weak, alias("triple")));

static _Thread_local int own = 9;
static atomic_int counter = 6;
static _Atomic(int *) pointer;

int main(void) {
    *(volatile int *)&other_name += own++;
    printf("%d %d %d\n", order, thrice(*(volatile int *)&cell), own);
    int before = atomic_fetch_add(&counter, 5), expected = 3;
    before += atomic_fetch_xor(&counter, 6);
    before += atomic_exchange(&counter, counter * 2);
    int failed = atomic_compare_exchange_strong(&counter, &expected, 1);
    atomic_thread_fence(memory_order_seq_cst);
    int worked = atomic_compare_exchange_strong(&counter, &expected, 77);
    printf("%d %d %d %d %d\n", before, failed, worked, expected, counter);
    int plain = 12;
    __atomic_fetch_nand(&plain, 10, __ATOMIC_RELAXED);
    printf("%d %d\n", plain, atomic_exchange(&pointer, &cell) == NULL);
    order = 40;
    exit(*pointer);
}
