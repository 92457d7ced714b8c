/* Reports from inside its own malloc, which the library calls too. */

#include <kymo.h>

void *__libc_malloc(size_t size);

static kymo_pool heap = {"heap", 1, NULL};

void *malloc(size_t size) {
    void *block = __libc_malloc(size);
    /* Nothing reports frees, so an address that comes again must be given back first. */
    kymo_allocated(&heap, (uintptr_t)block, size);
    kymo_freeing(&heap, (uintptr_t)block);
    return block;
}

int main(void) {
    void *volatile block;
    KYMO_ZONE_BEGIN(zone, "work");
    block = malloc(12345);
    free(block);
    KYMO_ZONE_END(zone);
    return 0;
}
