#include "recorder/capture/deep/versions.h"

#include "format/base/ranges.h"
#include "recorder/capture/memory/commands.h"
#include "recorder/capture/memory/order.h"

#include <stdlib.h>

/* A command that writes a storage, and is not known to be complete. */
struct write {
    struct cltape_effect effect;
    cltape_id storage;
    struct write *next;
};

struct object_version {
    cltape_id storage; /* the object at the root of its parents; 0 if that is itself */
    uint64_t kept;     /* 1 more than the version of its last record, or 0 */

    /* Only a storage's own entry has these. */
    uint64_t writes;
    int64_t mappings;
    struct write *unfinished; /* without those that a later one of them waits for */
};

/* The entries are listed by serial number. */
static struct cltape_buffer mems, allocations;
static struct object_version all_objects;

/* The entry moves when another is added. */
static struct object_version *entry_of(cltape_id object)
{
    struct cltape_buffer *list = cltape_id_type(object) == CLTAPE_MEM ? &mems : &allocations;
    uint64_t serial = cltape_id_serial(object);
    while (object && !list->failed && CLTAPE_ITEM_COUNT(list, struct object_version) <= serial)
        cltape_buffer_append(list, &(struct object_version){0}, sizeof(struct object_version));
    if (list->failed)
        cltape_sender_give_up(CLTAPE_OUT_OF_MEMORY);
    return object && !list->failed ? &CLTAPE_ITEMS(list, struct object_version)[serial]
                                   : &all_objects;
}

static cltape_id storage_of(cltape_id object)
{
    cltape_id storage = entry_of(object)->storage;
    return storage ? storage : object;
}

void cltape_versions_add(cltape_id object, cltape_id parent, bool has_contents)
{
    cltape_id storage = parent ? storage_of(parent) : 0;
    *entry_of(object) = (struct object_version){storage, .writes = has_contents};
}

static void finish_write(struct cltape_effect *effect, enum cltape_completion completion)
{
    (void)completion;
    struct write *write = CLTAPE_CONTAINER_OF(effect, struct write, effect);
    struct write **link = &entry_of(write->storage)->unfinished;
    while (*link && *link != write)
        link = &(*link)->next;
    if (*link)
        *link = write->next;
    free(write);
}

void cltape_versions_write(struct cltape_capture *capture, cltape_id object)
{
    struct cltape_order_node *node = cltape_commands_node(capture);
    struct write *write = node ? cltape_alloc_or_give_up(sizeof *write) : NULL;
    if (!write)
        return;
    cltape_id id = storage_of(object);
    struct object_version *storage = entry_of(id);
    for (struct write **link = &storage->unfinished; *link;)
        if (cltape_order_precedes((*link)->effect.node, node))
            *link = (*link)->next;
        else
            link = &(*link)->next;
    *write = (struct write){{.finish = finish_write}, id, storage->unfinished};
    storage->unfinished = write;
    storage->writes++;
    cltape_order_attach(node, &write->effect);
}

void cltape_versions_map(cltape_id object, int change)
{
    entry_of(storage_of(object))->mappings += change;
}

static bool all_precede(const struct write *writes, struct cltape_order_node *node)
{
    while (writes && cltape_order_precedes(writes->effect.node, node))
        writes = writes->next;
    return !writes;
}

uint64_t cltape_version_number(cltape_id object)
{
    return entry_of(storage_of(object))->writes + all_objects.writes;
}

struct cltape_object_version cltape_version_before(struct cltape_capture *capture, cltape_id object)
{
    struct cltape_order_node *node = cltape_commands_node(capture);
    struct object_version own = *entry_of(object), storage = *entry_of(storage_of(object));
    uint64_t number = cltape_version_number(object);
    return (struct cltape_object_version){
        number,
        .is_settled = node && storage.mappings <= 0 && all_precede(storage.unfinished, node) &&
                      all_precede(all_objects.unfinished, node),
        .is_written = number,
        .is_kept = own.kept == number + 1,
    };
}

void cltape_version_keep(cltape_id object, uint64_t number)
{
    entry_of(object)->kept = number + 1;
}

void cltape_versions_forget(void)
{
    mems = allocations = (struct cltape_buffer){0};
    all_objects = (struct object_version){0};
}
