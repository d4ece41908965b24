// The library allocates from the runtime's heap, so that one limit covers it and the collector.

#include <errno.h>

#include "glue.h"

void *runtime_malloc(size_t bytes) NAMED("rx.c.malloc");
void *runtime_calloc(size_t count, size_t bytes) NAMED("rx.c.calloc");
void *runtime_realloc(void *block, size_t bytes) NAMED("rx.c.realloc");
void runtime_free(void *block) NAMED("rx.c.free");
void *runtime_aligned(size_t alignment, size_t bytes) NAMED("rx.block.aligned");
size_t runtime_size(void *block) NAMED("rx.block.size");

static void *checked(void *block) {
    if (!block) errno = ENOMEM;
    return block;
}

static void *aligned(size_t alignment, size_t bytes) {
    if (alignment & (alignment - 1)) {
        errno = EINVAL;
        return NULL;
    }
    return checked(runtime_aligned(alignment, bytes));
}

REPLACEABLE void *malloc(size_t bytes) { return checked(runtime_malloc(bytes)); }
REPLACEABLE void *calloc(size_t n, size_t bytes) { return checked(runtime_calloc(n, bytes)); }
REPLACEABLE void *realloc(void *old, size_t bytes) { return checked(runtime_realloc(old, bytes)); }
REPLACEABLE void free(void *block) { runtime_free(block); }
REPLACEABLE void *aligned_alloc(size_t alignment, size_t bytes) { return aligned(alignment, bytes); }
REPLACEABLE void *memalign(size_t alignment, size_t bytes) { return aligned(alignment, bytes); }
REPLACEABLE void *valloc(size_t bytes) { return aligned(4096, bytes); }
REPLACEABLE size_t malloc_usable_size(void *block) { return block ? runtime_size(block) : 0; }

REPLACEABLE void *reallocarray(void *old, size_t count, size_t each) {
    size_t bytes;
    return __builtin_mul_overflow(count, each, &bytes) ? checked(NULL) : realloc(old, bytes);
}

REPLACEABLE int posix_memalign(void **result, size_t alignment, size_t bytes) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1)) return EINVAL;
    void *block = runtime_aligned(alignment, bytes);
    if (!block) return ENOMEM;
    *result = block;
    return 0;
}
