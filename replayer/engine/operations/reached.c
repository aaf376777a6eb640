#include "replayer/engine/operations/reached.h"

#include "model/calls/memory.h"
#include "replayer/engine/operations/effects.h"
#include "replayer/engine/operations/kernels.h"

static void add(GArray *list, struct cltape_reached reached)
{
    struct cltape_memory_ref ref = reached.ref;
    if ((!ref.mem && !ref.allocation) || !cltape_memory_ref_place(ref).storage)
        return;
    for (guint i = 0; i < list->len; i++) {
        struct cltape_reached *known = &g_array_index(list, struct cltape_reached, i);
        if (known->ref.mem == ref.mem && known->ref.allocation == ref.allocation) {
            known->is_written |= reached.is_written;
            return;
        }
    }
    g_array_append_val(list, reached);
}

static void add_argument(struct cltape_engine *engine, GArray *list,
                         const struct cltape_value *value, bool is_written)
{
    struct cltape_memory_ref ref = {.mem = cltape_object_lookup(engine, value, CLTAPE_MEM)};
    if (value->type == CLTAPE_VALUE_ADDRESS)
        ref.allocation = cltape_addresses_allocation(&engine->addresses, value->number);
    add(list, (struct cltape_reached){ref, is_written});
}

static void add_own(struct cltape_engine *engine, GArray *list, const struct cltape_call *call)
{
    struct cltape_operand operand;
    for (size_t i = 0; cltape_call_operand(call, i, &operand); i++)
        add_argument(engine, list, operand.value, operand.is_written);

    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, call, kernel, KERNEL);
    const GArray *uses = kernel ? cltape_kernel_uses(engine, kernel) : NULL;
    for (guint i = 0; uses && i < uses->len; i++) {
        const struct cltape_use *use = &g_array_index(uses, struct cltape_use, i);
        add(list, (struct cltape_reached){use->ref, use->writer});
    }
}

GArray *cltape_reached_by(struct cltape_engine *engine, const struct cltape_call *call)
{
    const struct cltape_object *buffer =
        CLTAPE_OBJECT(engine, call, command_buffer, COMMAND_BUFFER);
    if (buffer && buffer->command_buffer.reach && cltape_function_enqueues(call->function))
        return g_array_copy(buffer->command_buffer.reach);
    GArray *list = g_array_new(false, false, sizeof(struct cltape_reached));
    /* What another API put into a shared object is in records of its own. */
    enum cltape_operation operation = call->function->operation;
    if (cltape_function_enqueues(call->function) && operation != CLTAPE_OP_FREE &&
        operation != CLTAPE_OP_ACQUIRE_FOREIGN && operation != CLTAPE_OP_RELEASE_FOREIGN)
        add_own(engine, list, call);
    return list;
}

void cltape_reached_keep(struct cltape_engine *engine, const struct cltape_call *call,
                         struct cltape_object *buffer)
{
    if (!buffer->command_buffer.reach)
        buffer->command_buffer.reach = g_array_new(false, false, sizeof(struct cltape_reached));
    add_own(engine, buffer->command_buffer.reach, call);
}
