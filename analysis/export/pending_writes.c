#include "analysis/export/pending_writes.h"

#include "format/base/ranges.h"

#include <glib.h>

struct pending_write {
    struct cltape_range range;
    cltape_id queue, event;
    bool is_complete;
};

struct cltape_pending_writes {
    struct cltape_ranges sources; /* of those that are not complete */
    GHashTable *by_queue;         /* to an array, which owns them */
    GHashTable *by_event;
};

struct cltape_pending_writes *cltape_pending_writes_create(void)
{
    struct cltape_pending_writes writes = {
        .by_queue = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .by_event = g_hash_table_new(NULL, NULL)};
    return g_memdup2(&writes, sizeof writes);
}

void cltape_pending_writes_destroy(struct cltape_pending_writes *writes)
{
    g_hash_table_unref(writes->by_queue);
    g_hash_table_unref(writes->by_event);
    g_free(writes);
}

void cltape_pending_writes_add(struct cltape_pending_writes *writes,
                               const struct cltape_call *write, const struct cltape_layout *source)
{
    struct pending_write *pending = g_new(struct pending_write, 1);
    *pending = (struct pending_write){{.begin = source->start, .end = cltape_layout_end(source)},
                                      CLTAPE_ARG_ID(write, command_queue),
                                      .event = CLTAPE_ARG_ID(write, event)};
    void *queue = cltape_pointer(pending->queue);
    if (!g_hash_table_contains(writes->by_queue, queue))
        g_hash_table_insert(writes->by_queue, queue, g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(g_hash_table_lookup(writes->by_queue, queue), pending);
    cltape_ranges_insert(&writes->sources, &pending->range);
    if (pending->event)
        g_hash_table_insert(writes->by_event, cltape_pointer(pending->event), pending);
}

static void complete(void *data, void *context)
{
    struct pending_write *pending = data;
    struct cltape_pending_writes *writes = context;
    if (!pending || pending->is_complete)
        return;
    pending->is_complete = true;
    cltape_ranges_remove(&writes->sources, &pending->range);
    g_hash_table_remove(writes->by_event, cltape_pointer(pending->event));
}

static void finish(struct cltape_pending_writes *writes, cltape_id queue)
{
    GPtrArray *list = g_hash_table_lookup(writes->by_queue, cltape_pointer(queue));
    if (list)
        g_ptr_array_foreach(list, complete, writes);
    g_hash_table_remove(writes->by_queue, cltape_pointer(queue));
}

void cltape_pending_writes_follow(struct cltape_pending_writes *writes,
                                  const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    const struct cltape_value *events = CLTAPE_ARG(call, event_list);
    for (size_t i = 0; operation == CLTAPE_OP_WAIT && i < cltape_value_length(events); i++)
        complete(g_hash_table_lookup(writes->by_event, cltape_pointer(events->items[i].number)),
                 writes);
    if (operation == CLTAPE_OP_FINISH || operation == CLTAPE_OP_RELEASE)
        finish(writes, CLTAPE_ARG_ID(call, command_queue));
}

cltape_id cltape_pending_writes_take_queue(struct cltape_pending_writes *writes,
                                           const struct cltape_layout *layout)
{
    struct cltape_range *source =
        cltape_ranges_next(&writes->sources, layout->start, cltape_layout_end(layout), NULL);
    cltape_id queue = source ? CLTAPE_CONTAINER_OF(source, struct pending_write, range)->queue : 0;
    finish(writes, queue);
    return queue;
}
