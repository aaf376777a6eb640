/* An open-addressing table that is read without a lock: entries are never removed, and a table that
 * was outgrown is kept for those who may still be reading it. */
#include "recorder/capture/core/handles.h"

#include "recorder/capture/core/emit.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 1024
};

struct handle_table {
    struct handle_table *outgrown;
    size_t capacity, count;
    struct cltape_captured_object *_Atomic slots[];
};

static struct handle_table *_Atomic objects;
static uint64_t serials[CLTAPE_OBJECT_TYPE_COUNT];

/* Returns the handle's slot, or the empty one where it would go. */
static struct cltape_captured_object *_Atomic *find_slot(struct handle_table *table,
                                                         const void *handle)
{
    size_t index = (uintptr_t)handle * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    for (;; index++) {
        struct cltape_captured_object *_Atomic *slot = &table->slots[index & (table->capacity - 1)];
        const struct cltape_captured_object *object = *slot;
        if (!object || object->handle == handle)
            return slot;
    }
}

struct cltape_captured_object *cltape_object_find(const void *handle)
{
    struct handle_table *table = objects;
    struct cltape_captured_object *object = table ? *find_slot(table, handle) : NULL;
    return object && object->handle == handle ? object
                                              : NULL; /* the slot may just have been taken */
}

struct cltape_captured_object *cltape_object_of(enum cltape_object_type type, const void *handle)
{
    struct cltape_captured_object *object = cltape_object_find(handle);
    return object && cltape_id_type(object->id) == type ? object : NULL;
}

struct cltape_captured_object *cltape_object_search_next(struct cltape_object_search *search,
                                                         enum cltape_object_type type)
{
    struct handle_table *table = search->table = search->slot ? search->table : objects;
    while (search->slot++ < (table ? table->capacity : 0)) {
        struct cltape_captured_object *object = table->slots[search->slot - 1];
        if (object && cltape_id_type(object->id) == type)
            return object;
    }
    return NULL;
}

static bool make_room(void)
{
    struct handle_table *old = objects;
    if (old && old->count < old->capacity / 2)
        return true;
    size_t capacity = old ? 2 * old->capacity : FIRST_CAPACITY;
    struct handle_table *table =
        cltape_alloc_or_give_up(sizeof *table + capacity * sizeof table->slots[0]);
    if (!table)
        return false;
    table->outgrown = old;
    table->capacity = capacity;
    for (size_t i = 0; old && i < old->capacity; i++) {
        struct cltape_captured_object *object = old->slots[i];
        if (object) {
            *find_slot(table, object->handle) = object;
            table->count++;
        }
    }
    objects = table;
    return true;
}

cltape_id cltape_object_next_id(enum cltape_object_type type)
{
    return cltape_id_make(type, ++serials[type]);
}

cltape_id cltape_object_insert(enum cltape_object_type type, void *handle)
{
    struct cltape_captured_object *object =
        make_room() ? cltape_alloc_or_give_up(sizeof *object) : NULL;
    if (!object)
        return 0;
    object->handle = handle;
    object->id = cltape_object_next_id(type);
    *find_slot(objects, handle) = object;
    objects->count++;
    return object->id;
}

void cltape_handles_forget(void)
{
    objects = NULL;
    memset(serials, 0, sizeof serials);
}
