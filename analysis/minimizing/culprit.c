#include "analysis/minimizing/culprit.h"

#include <string.h>

GBytes *cltape_code_bytes(const void *code, size_t size)
{
    return g_bytes_new_take(memcpy(g_malloc0(size + 1), code, size), size);
}

static void take_launch(struct cltape_culprit *culprit, const struct cltape_state *state,
                        const struct cltape_call *call)
{
    const struct cltape_recorded_object *kernel =
        CLTAPE_FIND(state, KERNEL, CLTAPE_ARG_ID(call, kernel));
    if (!kernel)
        return;
    culprit->launch = call->number;
    culprit->kernel = kernel->id;
    culprit->program = kernel->owner;
    culprit->name = cltape_state_kernel_name(state, kernel->id);
    culprit->work_dim = MIN(cltape_value_length(CLTAPE_ARG(call, global_work_size)), 3);
    for (size_t axis = 0; axis < culprit->work_dim; axis++) {
        culprit->global_size[axis] = CLTAPE_ARG_ITEM(call, global_work_size, axis)->number;
        culprit->local_size[axis] = CLTAPE_ARG_ITEM(call, local_work_size, axis)->number;
    }
    g_array_set_size(culprit->objects, 0);
    for (size_t i = 0; i < kernel->kernel.argument_count; i++) {
        struct cltape_memory memory =
            cltape_memory_description(&state->objects, kernel->kernel.arguments[i].object);
        if (memory.id)
            g_array_append_val(culprit->objects, memory);
    }
}

static void keep_code(GHashTable *codes, const struct cltape_call *call)
{
    const struct cltape_value *il = CLTAPE_ARG(call, il);
    g_autoptr(GString) source = cltape_call_source(call, false);
    if (il->type == CLTAPE_VALUE_BYTES || CLTAPE_HAS(call->function, strings))
        g_hash_table_insert(codes, cltape_pointer(cltape_value_id(&call->result)),
                            il->type ? cltape_code_bytes(il->bytes, il->count)
                                     : cltape_code_bytes(source->str, source->len));
}

struct cltape_culprit *cltape_culprit_find(const char *trace, uint64_t failing_call,
                                           const char *kernel, struct cltape_error *error)
{
    g_autoptr(cltape_walk) walk =
        cltape_walk_open(trace, CLTAPE_TRACK_ARGUMENTS | CLTAPE_TRACK_PROGRAMS, error);
    if (!walk)
        return NULL;
    g_autoptr(cltape_culprit) culprit = g_new0(struct cltape_culprit, 1);
    culprit->objects = g_array_new(false, false, sizeof(struct cltape_memory));
    g_autoptr(GHashTable) codes =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
    while (cltape_walk_next(walk, error)) {
        const struct cltape_call *call = walk->record.call;
        if (walk->record.type != CLTAPE_RECORD_LEAVE || call->number > failing_call)
            continue;
        const struct cltape_recorded_program *program =
            cltape_program_table_subject(&walk->state.program_table, call);
        if (call->function->operation == CLTAPE_OP_CREATE_PROGRAM)
            keep_code(codes, call);
        if (call->function->operation == CLTAPE_OP_LAUNCH &&
            !g_strcmp0(cltape_state_kernel_of(&walk->state, call), kernel))
            take_launch(culprit, &walk->state, call);
        else if (call->number == failing_call && program && !culprit->launch)
            culprit->program = program->id;
    }
    const struct cltape_recorded_program *program =
        cltape_program_table_find(&walk->state.program_table, culprit->program);
    culprit->is_spirv = program && program->made_from == CLTAPE_FROM_IL;
    g_hash_table_steal_extended(codes, cltape_pointer(culprit->program), NULL,
                                (void **)&culprit->code);
    return walk->failed ? NULL : g_steal_pointer(&culprit);
}

void cltape_culprit_destroy(struct cltape_culprit *culprit)
{
    g_bytes_unref(culprit->code);
    g_array_unref(culprit->objects);
    g_free(culprit);
}
