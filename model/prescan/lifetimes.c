#include "model/prescan/lifetimes.h"

#include "model/calls/objects.h"

void cltape_lifetimes_init(struct cltape_lifetimes *lifetimes)
{
    lifetimes->references = g_hash_table_new(NULL, NULL);
    lifetimes->last_uses = g_hash_table_new(NULL, NULL);
    lifetimes->second_outputs = g_hash_table_new(NULL, NULL);
    lifetimes->late_uses = g_array_new(false, false, sizeof(struct cltape_late_use));
}

void cltape_lifetimes_release(struct cltape_lifetimes *lifetimes)
{
    g_hash_table_unref(lifetimes->references);
    g_hash_table_unref(lifetimes->last_uses);
    g_hash_table_unref(lifetimes->second_outputs);
    g_array_unref(lifetimes->late_uses);
}

/* `value` is a handle, or a list that may have some. */
static void count(struct cltape_lifetimes *lifetimes, const struct cltape_value *value, int change)
{
    for (size_t i = 0; i < cltape_value_length(value); i++)
        count(lifetimes, &value->items[i], change);
    void *key = cltape_pointer(cltape_value_id(value));
    if (!key)
        return;
    intptr_t references = (intptr_t)g_hash_table_lookup(lifetimes->references, key) + change;
    if (references)
        g_hash_table_insert(lifetimes->references, key, (void *)references);
    else
        g_hash_table_remove(lifetimes->references, key);
}

static void use(struct cltape_lifetimes *lifetimes, const struct cltape_value *value,
                uint64_t position)
{
    for (size_t i = 0; i < cltape_value_length(value); i++)
        use(lifetimes, &value->items[i], position);
    void *key = cltape_pointer(cltape_value_id(value));
    if (key && (intptr_t)g_hash_table_lookup(lifetimes->references, key) <= 0)
        g_hash_table_insert(lifetimes->last_uses, key, cltape_pointer(position));
}

static void observe_call(struct cltape_lifetimes *lifetimes, const struct cltape_call *call,
                         uint64_t position)
{
    const struct cltape_function *function = call->function;
    for (size_t i = 0; i < function->parameter_count; i++) {
        if (!cltape_parameter_is_output(&function->parameters[i])) {
            if (call->status == CL_SUCCESS && call->args[i].type >= CLTAPE_VALUE_HANDLE)
                use(lifetimes, &call->args[i], position);
        } else if (cltape_function_creates(function)) {
            count(lifetimes, &call->args[i], 1);
        }
    }
    count(lifetimes, &call->result, 1);
    if (call->status == CL_SUCCESS && function->operation == CLTAPE_OP_RETAIN)
        count(lifetimes, &call->args[0], 1);
    if (call->status == CL_SUCCESS && function->operation == CLTAPE_OP_RELEASE)
        count(lifetimes, &call->args[0], -1);
}

static void observe_output(struct cltape_lifetimes *lifetimes, const struct cltape_record *record,
                           uint64_t position)
{
    uint64_t flags = CLTAPE_FIELD(record, CONTENT_FLAGS)->number;
    if (flags & CLTAPE_CONTENT_MAPPED)
        use(lifetimes, CLTAPE_FIELD(record, CONTENT_OBJECT), position);
    if (flags & CLTAPE_CONTENT_SETTLES)
        g_hash_table_insert(lifetimes->second_outputs,
                            cltape_pointer(CLTAPE_FIELD(record, CONTENT_TICKET)->number),
                            cltape_pointer(flags));
}

void cltape_lifetimes_observe(struct cltape_lifetimes *lifetimes,
                              const struct cltape_record *record, uint64_t position)
{
    switch (record->type) {
    case CLTAPE_RECORD_LEAVE:
        observe_call(lifetimes, record->call, position);
        break;
    case CLTAPE_RECORD_CALLBACK:
        /* The callbacks of other objects announce their end, which must not be put off. */
        if (cltape_id_type(cltape_value_id(CLTAPE_FIELD(record, CALLBACK_OBJECT))) == CLTAPE_EVENT)
            use(lifetimes, CLTAPE_FIELD(record, CALLBACK_OBJECT), position);
        break;
    case CLTAPE_RECORD_OUTPUT:
        observe_output(lifetimes, record, position);
        break;
    default:
        break;
    }
}

static int compare_positions(const void *first, const void *second)
{
    const struct cltape_late_use *a = first, *b = second;
    return (a->position > b->position) - (a->position < b->position);
}

static void list_use(void *object, void *position, void *uses)
{
    struct cltape_late_use use = {(uintptr_t)position, (uintptr_t)object};
    g_array_append_val(uses, use);
}

void cltape_lifetimes_finish(struct cltape_lifetimes *lifetimes)
{
    g_hash_table_foreach(lifetimes->last_uses, list_use, lifetimes->late_uses);
    g_array_sort(lifetimes->late_uses, compare_positions);
}

uint64_t cltape_lifetimes_last_use(const struct cltape_lifetimes *lifetimes, cltape_id object)
{
    return (uintptr_t)g_hash_table_lookup(lifetimes->last_uses, cltape_pointer(object));
}

uint64_t cltape_lifetimes_second_output(const struct cltape_lifetimes *lifetimes,
                                        const struct cltape_record *output)
{
    return (uintptr_t)g_hash_table_lookup(
        lifetimes->second_outputs, cltape_pointer(CLTAPE_FIELD(output, CONTENT_TICKET)->number));
}
