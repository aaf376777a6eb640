#include "model/prescan/lifetimes.h"

void cltape_lifetimes_init(struct cltape_lifetimes *lifetimes)
{
    lifetimes->last_uses = g_hash_table_new(NULL, NULL);
    lifetimes->second_outputs = g_hash_table_new(NULL, NULL);
    lifetimes->late_uses = g_array_new(false, false, sizeof(struct cltape_late_use));
}

void cltape_lifetimes_release(struct cltape_lifetimes *lifetimes)
{
    g_hash_table_unref(lifetimes->last_uses);
    g_hash_table_unref(lifetimes->second_outputs);
    g_array_unref(lifetimes->late_uses);
}

/* Notes the handles in a value to which the program has no reference. `call` is the one whose
 * release is not yet counted, or 0. Once an object has been revived, its count cannot be trusted:
 * the retain may only have made up for a release too many. */
static void use(struct cltape_lifetimes *lifetimes, const struct cltape_state *state,
                const struct cltape_value *value, uint64_t call)
{
    for (size_t i = 0; i < cltape_value_length(value); i++)
        if (value->items[i].type >= CLTAPE_VALUE_HANDLE)
            use(lifetimes, state, &value->items[i], call);
    cltape_id id = cltape_value_id(value);
    const struct cltape_recorded_object *object =
        cltape_held_object(&state->objects, cltape_id_type(id), id);
    bool is_held =
        object && !object->is_revived && (object->references || object->released_by == call);
    if (id && !is_held)
        g_hash_table_insert(lifetimes->last_uses, cltape_pointer(id),
                            cltape_pointer(state->position));
}

static void see_call(struct cltape_lifetimes *lifetimes, const struct cltape_state *state,
                     const struct cltape_call *call)
{
    for (size_t i = 0; call->status == CL_SUCCESS && i < call->function->parameter_count; i++)
        if ((call->args[i].type == CLTAPE_VALUE_HANDLE ||
             call->args[i].type == CLTAPE_VALUE_LIST) &&
            !cltape_parameter_is_output(&call->function->parameters[i]))
            use(lifetimes, state, &call->args[i], call->number);
}

static void see_output(struct cltape_lifetimes *lifetimes, const struct cltape_state *state,
                       const struct cltape_record *record)
{
    uint64_t flags = CLTAPE_FIELD(record, CONTENT_FLAGS)->number;
    if (flags & CLTAPE_CONTENT_MAPPED)
        use(lifetimes, state, CLTAPE_FIELD(record, CONTENT_OBJECT), 0);
    if (flags & CLTAPE_CONTENT_SETTLES)
        g_hash_table_insert(lifetimes->second_outputs,
                            cltape_pointer(CLTAPE_FIELD(record, CONTENT_TICKET)->number),
                            cltape_pointer(flags));
}

/* Only an event's callback counts as a use. Those of other objects announce their end, which must
 * not be put off. */
void cltape_lifetimes_follow(struct cltape_lifetimes *lifetimes, const struct cltape_state *state,
                             const struct cltape_record *record)
{
    if (record->type == CLTAPE_RECORD_LEAVE)
        see_call(lifetimes, state, record->call);
    else if (record->type == CLTAPE_RECORD_OUTPUT)
        see_output(lifetimes, state, record);
    else if (record->type == CLTAPE_RECORD_CALLBACK &&
             cltape_id_type(CLTAPE_FIELD(record, CALLBACK_OBJECT)->number) == CLTAPE_EVENT)
        use(lifetimes, state, CLTAPE_FIELD(record, CALLBACK_OBJECT), 0);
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
