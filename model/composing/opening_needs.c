/* Finds the objects that an opening must make. */
#include "model/composing/opening.h"

#include "common/sorting.h"
#include "model/composing/kept.h"

enum {
    FEWEST_FOR_CENSUS = 1024
};

bool cltape_kept_has_contents(const struct cltape_opening *opening,
                              const struct cltape_kept_object *object)
{
    for (const struct cltape_kept_object *owner = object;
         (owner = cltape_kept_object(opening, owner->storage));)
        if (owner->references)
            return false;
    return object->memory && object->references;
}

/* `due` has the ids that are still to be looked at. Chains of clones can be too long to recurse. */
static void list_call(GArray *due, const struct cltape_kept_call *call)
{
    g_array_append_vals(due, call->objects.data,
                        (guint)CLTAPE_ITEM_COUNT(&call->objects, cltape_id));
}

static void list_settings(GArray *due, struct cltape_kept_object *object)
{
    if (object->settings && !object->needs_settings) {
        GHashTableIter settings;
        g_hash_table_iter_init(&settings, object->settings);
        for (void *call; g_hash_table_iter_next(&settings, NULL, &call);)
            list_call(due, call);
    }
    object->needs_settings = true;
}

/* A program that is made from a binary is built from the source of the one that gave it. */
static void list_origins(GArray *due, const struct cltape_kept_call *creation)
{
    struct cltape_cursor encoded = cltape_kept_records(&creation->encoded);
    struct cltape_arena arena = {0};
    for (struct cltape_record record; cltape_kept_record_decode(&encoded, &arena, &record);)
        if (record.type == CLTAPE_RECORD_BINARY)
            g_array_append_val(due, CLTAPE_FIELD(&record, BINARY_ORIGIN)->number);
    cltape_arena_release(&arena);
}

static void list_needs(const struct cltape_opening *opening, GArray *due,
                       struct cltape_kept_object *object)
{
    for (guint i = 0; i < object->history->len; i++)
        list_call(due, object->history->pdata[i]);
    if (cltape_id_type(object->id) != CLTAPE_KERNEL)
        list_settings(due, object);
    if (CLTAPE_HAS(cltape_kept_creator(object), binaries))
        list_origins(due, object->history->pdata[0]);
    const struct cltape_kept_object *context = cltape_kept_object(opening, object->context);
    if (context && cltape_kept_has_contents(opening, object) && !cltape_kept_is_fillable(object))
        g_array_append_val(due, context->queue);
}

/* A kernel's arguments are needed only `with_settings`. */
static void need(struct cltape_opening *opening, struct cltape_kept_object *first,
                 bool with_settings)
{
    if (!first || (first->is_needed && (first->needs_settings || !with_settings)))
        return;
    g_autoptr(GArray) due = g_array_new(false, false, sizeof(cltape_id));
    g_array_append_val(due, first->id);
    if (with_settings)
        list_settings(due, first);
    for (guint i = 0; i < due->len; i++) {
        struct cltape_kept_object *object =
            cltape_kept_object(opening, g_array_index(due, cltape_id, i));
        if (!object || object->is_needed)
            continue;
        object->is_needed = true;
        list_needs(opening, due, object);
    }
}

void cltape_opening_need(struct cltape_opening *opening, cltape_id id)
{
    need(opening, cltape_kept_object(opening, id), false);
}

static void need_if_alive(G_GNUC_UNUSED void *id, void *data, void *opening)
{
    struct cltape_kept_object *object = data;
    const struct cltape_kept_object *context = cltape_kept_object(opening, object->context);
    if (object->references || object->is_fetched)
        need(opening, object, true);
    if (object->references && context)
        cltape_opening_need(opening, context->queue);
    if (object->references)
        cltape_opening_need(opening, object->queue);
}

void cltape_opening_need_all(struct cltape_opening *opening)
{
    g_hash_table_foreach(opening->objects, need_if_alive, opening);
}

static void need_if_implicit(G_GNUC_UNUSED void *id, void *data, void *opening)
{
    struct cltape_kept_object *object = data;
    if (object->is_implicit && object->references)
        need(opening, object, true);
}

static void need_argument(void *opening, cltape_id id)
{
    cltape_opening_need(opening, id);
}

static void need_for_launch(struct cltape_opening *opening)
{
    if (!opening->has_launch)
        g_hash_table_foreach(opening->objects, need_if_implicit, opening);
    opening->has_launch = true;
}

static void need_held_back(struct cltape_opening *opening, const struct cltape_kept_call *call)
{
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(&call->objects, cltape_id); i++) {
        struct cltape_kept_object *object =
            cltape_kept_object(opening, CLTAPE_ITEMS(&call->objects, cltape_id)[i]);
        need(opening, object, false);
        if (object && object->memory)
            object->is_held_back = true;
    }
}

void cltape_kept_need_held_back(struct cltape_opening *opening)
{
    for (guint i = 0; i < opening->held_back.commands->len; i++) {
        const struct cltape_held_command *command = opening->held_back.commands->pdata[i];
        for (guint at = 0; at < command->calls->len; at++)
            need_held_back(opening, command->calls->pdata[at]);
        if (command->kernel)
            need_for_launch(opening);
        if (command->event)
            cltape_kept_object(opening, command->event)->is_held_back = true;
    }
}

void cltape_opening_need_for(struct cltape_opening *opening, const struct cltape_state *state,
                             const struct cltape_call *call)
{
    enum cltape_operation operation = call->function->operation;
    struct cltape_kept_object *kernel = cltape_kept_object(opening, CLTAPE_ARG_ID(call, kernel));
    bool launches = operation == CLTAPE_OP_LAUNCH || operation == CLTAPE_OP_RUN_COMMAND_BUFFER;
    opening->last_ticket = MAX(opening->last_ticket, call->ticket);
    cltape_kept_visit_arguments(opening, state, call, need_argument, opening);
    if (launches || operation == CLTAPE_OP_CREATE_KERNEL)
        need(opening, kernel, true);
    if (launches)
        need_for_launch(opening);
    /* An argument that is replaced before any launch is not needed. */
    if (operation == CLTAPE_OP_SET_ARG && cltape_call_succeeded(call) && kernel &&
        kernel->settings && !kernel->needs_settings)
        g_hash_table_remove(kernel->settings, cltape_kept_kernel_key(call));
}

void cltape_opening_list_tickets(const struct cltape_opening *opening, GHashTable *tickets)
{
    for (guint i = 0; i < opening->held_back.commands->len; i++) {
        const struct cltape_held_command *command = opening->held_back.commands->pdata[i];
        g_hash_table_add(tickets, cltape_pointer(command->ticket));
    }
}

bool cltape_opening_omits(const struct cltape_opening *opening, cltape_id id)
{
    const struct cltape_kept_object *object = cltape_kept_object(opening, id);
    return object && !object->is_needed;
}

GArray *cltape_opening_list_memory(const struct cltape_opening *opening)
{
    GArray *ids = g_array_new(false, false, sizeof(cltape_id));
    GHashTableIter objects;
    g_hash_table_iter_init(&objects, opening->objects);
    for (void *data; g_hash_table_iter_next(&objects, NULL, &data);) {
        const struct cltape_kept_object *object = data;
        if (object->is_needed && cltape_kept_has_contents(opening, object))
            g_array_append_val(ids, object->id);
    }
    g_array_sort(ids, cltape_compare_numbers);
    return ids;
}

static void count_references(G_GNUC_UNUSED void *id, void *data, void *state)
{
    struct cltape_kept_object *object = data;
    const struct cltape_recorded_object *held = cltape_held_object(
        &((const struct cltape_state *)state)->objects, cltape_id_type(object->id), object->id);
    object->references = held ? held->references : 0;
}

/* No launch may use such an argument, and making its object again could take much memory. */
static gboolean names_released_memory(G_GNUC_UNUSED void *key, void *data, void *opening)
{
    const struct cltape_kept_call *call = data;
    for (size_t i = 0; i < CLTAPE_ITEM_COUNT(&call->objects, cltape_id); i++) {
        const struct cltape_kept_object *object =
            cltape_kept_object(opening, CLTAPE_ITEMS(&call->objects, cltape_id)[i]);
        if (!object || (object->memory && !object->references))
            return true;
    }
    return false;
}

static void drop_stale_arguments(G_GNUC_UNUSED void *id, void *data, void *opening)
{
    const struct cltape_kept_object *object = data;
    if (object->settings && (cltape_id_type(object->id) == CLTAPE_KERNEL || object->memory))
        g_hash_table_foreach_remove(object->settings, names_released_memory, opening);
}

static gboolean was_not_needed(G_GNUC_UNUSED void *id, void *data, G_GNUC_UNUSED void *unused)
{
    struct cltape_kept_object *object = data;
    bool was_needed = object->is_needed;
    object->is_needed = object->needs_settings = object->is_held_back = false;
    return !was_needed;
}

void cltape_kept_take_census(struct cltape_opening *opening, const struct cltape_state *state)
{
    g_hash_table_foreach(opening->objects, count_references, (void *)state);
    g_hash_table_foreach(opening->objects, drop_stale_arguments, opening);
    cltape_opening_need_all(opening);
    cltape_held_back_update(&opening->held_back);
    cltape_kept_need_held_back(opening);
    g_hash_table_foreach_remove(opening->objects, was_not_needed, NULL);
    opening->has_launch = false;
    opening->census_due = 2 * g_hash_table_size(opening->objects) + FEWEST_FOR_CENSUS;
}
