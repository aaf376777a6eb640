/* Allocations that are all freed together. A zeroed arena is empty and ready for use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct cltape_arena {
    struct cltape_arena_page *page;
    size_t used;
    bool failed; /* an allocation returned NULL since the last reset */
};

/* Returns uninitialised room for `count` items, aligned for any type, or NULL if memory ran out. */
void *cltape_arena_alloc(struct cltape_arena *arena, size_t count, size_t item_size);

/* Returns a copy of `size` bytes with a NUL after them, or NULL if memory ran out. */
char *cltape_arena_copy(struct cltape_arena *arena, const void *bytes, size_t size);

/* Frees every allocation, but keeps a little memory for the next ones. */
void cltape_arena_reset(struct cltape_arena *arena);
void cltape_arena_release(struct cltape_arena *arena);
