/* Translates the sync points of command buffers, which each driver numbers as it likes. */
#include "replayer/engine/operations/operations.h"

static GHashTable *sync_points_of(const struct cltape_engine *engine,
                                  const struct cltape_call *call)
{
    const struct cltape_object *buffer =
        CLTAPE_OBJECT(engine, call, command_buffer, COMMAND_BUFFER);
    return buffer && CLTAPE_HAS(call->function, sync_point) ? buffer->command_buffer.sync_points
                                                            : NULL;
}

/* The functions of this file do nothing for a call that is not about a command buffer. */
void cltape_command_buffers_translate(struct cltape_engine *engine,
                                      struct cltape_invocation *invocation)
{
    size_t count = cltape_value_length(CLTAPE_ARG(invocation->call, sync_point_wait_list));
    GHashTable *known = count ? sync_points_of(engine, invocation->call) : NULL;
    for (size_t i = 0; known && i < count; i++) {
        cl_uint *points = cltape_pointer(CLTAPE_WORD(invocation, sync_point_wait_list));
        void *actual;
        if (g_hash_table_lookup_extended(known, GUINT_TO_POINTER(points[i]), NULL, &actual))
            points[i] = GPOINTER_TO_UINT(actual);
    }
}

void cltape_command_buffers_created(struct cltape_engine *engine,
                                    struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_object *buffer = CLTAPE_RESULT(engine, call, COMMAND_BUFFER);
    if (!buffer)
        return;
    buffer->command_buffer.queue =
        CLTAPE_OBJECT_IN(engine, CLTAPE_ARG_ITEM(call, queues, 0), QUEUE);
    buffer->command_buffer.sync_points = g_hash_table_new(NULL, NULL);
}

void cltape_command_buffers_bind(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_value *recorded = CLTAPE_ARG(invocation->call, sync_point);
    GHashTable *known =
        recorded->type == CLTAPE_VALUE_NUMBER ? sync_points_of(engine, invocation->call) : NULL;
    const cl_uint *actual = known ? cltape_pointer(CLTAPE_WORD(invocation, sync_point)) : NULL;
    if (actual)
        g_hash_table_insert(known, cltape_pointer(recorded->number), GUINT_TO_POINTER(*actual));
}
