#include "replayer/observers/unread.h"

#include "replayer/checks/spans.h"
#include "replayer/observers/deposits.h"
#include "replayer/observers/pacer.h"
#include "replayer/operations/reached.h"

/* The owner of a storage with unused results, to the id of the object to read them through. A
 * worker plays one trace, so there is one table. */
static GHashTable *unread_objects(void)
{
    static GHashTable *table;
    return table = table ? table : g_hash_table_new(NULL, NULL);
}

static void *key_of(struct cltape_holder holder)
{
    const struct cltape_storage *storage = cltape_holder_place(holder).storage;
    return cltape_pointer(storage ? storage->owner : 0);
}

/* The live object that covers most of the holder's storage. */
static struct cltape_holder root_of(struct cltape_holder holder)
{
    while (holder.mem && holder.mem->mem.parent && holder.mem->mem.parent->handle)
        holder.mem = holder.mem->mem.parent;
    return holder;
}

static bool is_host_memory(struct cltape_holder holder)
{
    return holder.mem && root_of(holder).mem->mem.description.flags & CL_MEM_USE_HOST_PTR;
}

static bool is_launch(const struct cltape_call *call)
{
    return CLTAPE_HAS(call->function, kernel) || CLTAPE_HAS(call->function, command_buffer);
}

/* A result that a kernel or a copy reads lives on in what that writes. But the host may still look
 * at its own memory. */
void cltape_unread_after(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    enum cltape_operation operation = call->function->operation;
    bool gives_to_host = operation == CLTAPE_OP_READ || operation == CLTAPE_OP_MAP;
    bool writes_results = is_launch(call);
    if (!writes_results && !gives_to_host && operation != CLTAPE_OP_COPY &&
        operation != CLTAPE_OP_MEMCPY)
        return;
    g_autoptr(GArray) reach = cltape_reached_by(engine, call);
    const struct cltape_reached *reached = (const void *)reach->data;
    for (guint i = 0; i < reach->len; i++) {
        if (reached[i].is_written)
            continue;
        writes_results |= g_hash_table_contains(unread_objects(), key_of(reached[i].holder));
        if (gives_to_host || !is_host_memory(reached[i].holder))
            g_hash_table_remove(unread_objects(), key_of(reached[i].holder));
    }
    for (guint i = 0; writes_results && i < reach->len; i++)
        if (reached[i].is_written)
            g_hash_table_insert(unread_objects(), key_of(reached[i].holder),
                                cltape_pointer(cltape_holder_id(root_of(reached[i].holder))));
}

void cltape_unread_seen(const struct cltape_spans *output)
{
    struct cltape_holder holder = cltape_holder_find(output->engine, output->window.object);
    if (holder.mem || holder.allocation)
        g_hash_table_remove(unread_objects(), key_of(holder));
}

/* An object that is mapped for writing has no defined contents on the device. */
static void deposit_contents(struct cltape_engine *engine, struct cltape_holder holder,
                             uint64_t position)
{
    struct cltape_whole whole;
    g_autofree uint8_t *bytes = cltape_holder_alloc(holder);
    if (!bytes || cltape_holder_place(holder).storage->writable_mappings ||
        !cltape_pacer_await(engine) || !cltape_holder_read(engine, holder, bytes))
        return;
    g_autoptr(GBytes) contents =
        cltape_spans_gather(cltape_spans_of_holder(engine, holder, bytes, &whole));
    if (!contents)
        return;
    cltape_id id = cltape_holder_id(holder);
    cltape_deposit(engine, CLTAPE_DEPOSIT_CONTENTS, id, g_bytes_get_data(contents, NULL),
                   g_bytes_get_size(contents));
    cltape_deposit(engine, CLTAPE_DEPOSIT_UNREAD, id, &position, sizeof position);
}

static void before_end_of(struct cltape_engine *engine, struct cltape_holder holder)
{
    if (!holder.mem && !holder.allocation)
        return;
    cltape_id kept = (uintptr_t)g_hash_table_lookup(unread_objects(), key_of(holder));
    if (kept != cltape_holder_id(holder))
        return;
    g_hash_table_remove(unread_objects(), key_of(holder));
    deposit_contents(engine, holder, engine->position);
}

static void before_free(struct cltape_engine *engine, const struct cltape_value *pointer)
{
    before_end_of(engine, (struct cltape_holder){.allocation = cltape_addresses_allocation(
                                                     &engine->addresses, pointer->number)});
}

void cltape_unread_before(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_object *mem = CLTAPE_OBJECT(engine, call, memobj, MEM);
    if (call->function->operation == CLTAPE_OP_RELEASE && mem && mem->references == 1)
        before_end_of(engine, (struct cltape_holder){.mem = mem});
    if (call->function->operation != CLTAPE_OP_FREE)
        return;
    const struct cltape_value *pointers = CLTAPE_ARG(call, svm_pointers);
    before_free(engine, CLTAPE_ARG(call, ptr));
    for (size_t i = 0; i < cltape_value_length(pointers); i++)
        before_free(engine, &pointers->items[i]);
}

/* A program that was killed may have left a kernel that never ends. */
void cltape_unread_end(struct cltape_engine *engine)
{
    const struct cltape_outline *outline = engine->setup->outline;
    if (outline->was_killed || !outline->facts.complete)
        return;
    GHashTableIter objects;
    g_hash_table_iter_init(&objects, unread_objects());
    for (void *id; g_hash_table_iter_next(&objects, NULL, &id);) {
        struct cltape_holder holder = cltape_holder_find(engine, (uintptr_t)id);
        if (holder.mem || holder.allocation)
            deposit_contents(engine, holder, CLTAPE_AT_END);
    }
}
