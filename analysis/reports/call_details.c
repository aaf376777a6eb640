#include "analysis/reports/call_details.h"

#include "analysis/text/arguments.h"
#include "analysis/text/identity.h"
#include "analysis/text/text.h"
#include "format/call/info.h"
#include "model/calls/memory.h"
#include "model/state/walk.h"

#include <inttypes.h>

static void clear_argument(void *data)
{
    struct cltape_shown_argument *argument = data;
    g_free(argument->parameter);
    g_free(argument->value);
}

static void put_memory(GString *out, const struct cltape_memory *memory)
{
    g_string_append_printf(out, " (%s, ", cltape_memory_type_name(memory));
    if (!cltape_memory_is_image(memory)) {
        g_string_append_printf(out, "%" PRIu64 " bytes)", memory->size);
        return;
    }
    const char *order = cltape_constant_name(CLTAPE_GROUP_CONSTANT, memory->channel_order),
               *type = cltape_constant_name(CLTAPE_GROUP_CONSTANT, memory->channel_type);
    g_string_append_printf(out, "%" PRIu64 "x%" PRIu64, memory->extent[0], memory->extent[1]);
    if (memory->extent[2] > 1)
        g_string_append_printf(out, "x%" PRIu64, memory->extent[2]);
    g_string_append_printf(out, ", %s %s)", order ? order : "?", type ? type : "?");
}

static char *describe_value(const struct cltape_state *state, const struct cltape_call *call)
{
    GString *text = g_string_new(NULL);
    const struct cltape_value *value = CLTAPE_ARG(call, arg_value);
    const struct cltape_recorded_object *mem =
        CLTAPE_FIND(state, MEM, cltape_kernel_arg_object(value));
    const struct cltape_recorded_object *allocation =
        value->type == CLTAPE_VALUE_ADDRESS
            ? cltape_ledger_allocation_at(&state->ledger, value->number)
            : NULL;
    if (allocation)
        g_string_printf(text, "%s + %" PRIu64, cltape_object_label(allocation->id).text,
                        value->number - allocation->memory.address);
    else
        cltape_put_kernel_argument(text, state, call);
    if (mem || allocation)
        put_memory(text, &(mem ? mem : allocation)->memory);
    return g_string_free(text, false);
}

/* `values` has for each kernel an array of texts. */
static void note_values(GHashTable *values, const struct cltape_state *state,
                        const struct cltape_call *call)
{
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    GPtrArray *known = kernel ? g_hash_table_lookup(values, cltape_pointer(kernel->id)) : NULL;
    if (known && call->function->operation == CLTAPE_OP_CREATE_KERNEL)
        g_hash_table_insert(values, cltape_pointer(call->result.number),
                            g_ptr_array_copy(known, (GCopyFunc)(void (*)(void))g_strdup, NULL));
    uint64_t index = CLTAPE_ARG_NUMBER(call, arg_index);
    if (!kernel || call->function->operation != CLTAPE_OP_SET_ARG ||
        index >= cltape_value_length(&kernel->kernel.parameters))
        return;
    if (!known) {
        known = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_set_size(known, (gint)kernel->kernel.parameters.count);
        g_hash_table_insert(values, cltape_pointer(kernel->id), known);
    }
    if (index < known->len) {
        g_free(known->pdata[index]);
        known->pdata[index] = describe_value(state, call);
    }
}

static void describe_call(struct cltape_call_details *call_details, GHashTable *values,
                          const struct cltape_state *state, const struct cltape_call *call)
{
    GString *text = g_string_new(NULL);
    cltape_put_arguments(text, CLTAPE_NOTATION_PLAIN, state, call);
    call_details->call_arguments = g_string_free(text, false);
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    if (!kernel || call->function->operation != CLTAPE_OP_LAUNCH)
        return;
    const GPtrArray *known = g_hash_table_lookup(values, cltape_pointer(kernel->id));
    for (size_t i = 0; i < cltape_value_length(&kernel->kernel.parameters); i++) {
        text = g_string_new(NULL);
        cltape_put_kernel_parameter(text, &kernel->kernel, i);
        struct cltape_shown_argument argument = {
            g_string_free(text, false), known && i < known->len ? g_strdup(known->pdata[i]) : NULL};
        g_array_append_val(call_details->arguments, argument);
    }
}

struct cltape_call_details *cltape_call_details_take(const char *trace, uint64_t call,
                                                     cltape_id object, struct cltape_error *error)
{
    struct cltape_walk *walk = cltape_walk_open(trace, error);
    if (!walk)
        return NULL;
    g_autoptr(cltape_call_details) call_details = g_new0(struct cltape_call_details, 1);
    g_autoptr(GHashTable) values =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    call_details->arguments = g_array_new(false, false, sizeof(struct cltape_shown_argument));
    g_array_set_clear_func(call_details->arguments, clear_argument);
    while (!call_details->call_arguments && cltape_walk_next(walk, error)) {
        const struct cltape_record *record = &walk->record;
        if (record->type == CLTAPE_RECORD_MEMORY &&
            cltape_value_item(&record->fields, 0)->number == object)
            call_details->memory = cltape_record_memory(record);
        if (record->type == CLTAPE_RECORD_LEAVE && record->call->number == call)
            describe_call(call_details, values, &walk->state, record->call);
        else if (record->type == CLTAPE_RECORD_LEAVE && cltape_call_succeeded(record->call))
            note_values(values, &walk->state, record->call);
    }
    bool has_failed = walk->failed;
    cltape_walk_close(walk);
    return has_failed ? NULL : g_steal_pointer(&call_details);
}

void cltape_call_details_destroy(struct cltape_call_details *call_details)
{
    g_array_unref(call_details->arguments);
    g_free(call_details->call_arguments);
    g_free(call_details);
}
