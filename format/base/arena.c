#include "format/base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_CAPACITY = 8192,
    ALIGNMENT = alignof(max_align_t)
};

struct cltape_arena_page {
    struct cltape_arena_page *older;
    size_t capacity;
    alignas(max_align_t) uint8_t bytes[];
};

static bool add_page(struct cltape_arena *arena, size_t size)
{
    size_t capacity = size > PAGE_CAPACITY ? size : PAGE_CAPACITY;
    struct cltape_arena_page *page = malloc(sizeof *page + capacity);
    if (!page)
        return false;
    page->older = arena->page;
    page->capacity = capacity;
    arena->page = page;
    arena->used = 0;
    return true;
}

static void drop_page(struct cltape_arena *arena)
{
    struct cltape_arena_page *page = arena->page;
    arena->page = page->older;
    free(page);
}

void *cltape_arena_alloc(struct cltape_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    bool sane = !__builtin_mul_overflow(count, item_size, &size) && size < SIZE_MAX / 2;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    bool fits = arena->page && size <= arena->page->capacity - arena->used;
    if (!sane || (!fits && !add_page(arena, size))) {
        arena->failed = true;
        return NULL;
    }
    void *room = arena->page->bytes + arena->used;
    arena->used += size;
    return room;
}

char *cltape_arena_copy(struct cltape_arena *arena, const void *bytes, size_t size)
{
    char *copy = cltape_arena_alloc(arena, size + 1, 1);
    if (!copy)
        return NULL;
    if (size)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    return copy;
}

void cltape_arena_reset(struct cltape_arena *arena)
{
    while (arena->page && (arena->page->older || arena->page->capacity > PAGE_CAPACITY))
        drop_page(arena);
    arena->used = 0;
    arena->failed = false;
}

void cltape_arena_release(struct cltape_arena *arena)
{
    while (arena->page)
        drop_page(arena);
    *arena = (struct cltape_arena){0};
}
