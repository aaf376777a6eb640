/* Finds the commands that still wait for a user event at a cut. */
#include "model/composing/kept.h"

static void destroy_command(void *data)
{
    struct cltape_held_command *command = data;
    g_ptr_array_unref(command->calls);
    g_array_unref(command->awaited);
    g_free(command);
}

void cltape_held_back_init(struct cltape_held_back *held)
{
    *held = (struct cltape_held_back){g_ptr_array_new_with_free_func(destroy_command),
                                      .unset = g_hash_table_new(NULL, NULL),
                                      .blocked = g_hash_table_new(NULL, NULL)};
}

void cltape_held_back_release(struct cltape_held_back *held)
{
    g_ptr_array_unref(held->commands);
    g_hash_table_unref(held->unset);
    g_hash_table_unref(held->blocked);
}

static bool is_blocked(const struct cltape_held_back *held, cltape_id id)
{
    return g_hash_table_contains(held->unset, cltape_pointer(id)) ||
           g_hash_table_contains(held->blocked, cltape_pointer(id));
}

/* If the command waits, so do its event and all that follows in its queue. */
static bool spread(struct cltape_held_back *held, const struct cltape_held_command *command)
{
    bool waits = is_blocked(held, command->queue);
    for (guint i = 0; !waits && i < command->awaited->len; i++)
        waits = is_blocked(held, g_array_index(command->awaited, cltape_id, i));
    if (waits)
        g_hash_table_add(held->blocked, cltape_pointer(command->queue));
    if (waits && command->event)
        g_hash_table_add(held->blocked, cltape_pointer(command->event));
    return waits;
}

void cltape_held_back_update(struct cltape_held_back *held)
{
    gsize count;
    g_autofree struct cltape_held_command **commands =
        (struct cltape_held_command **)g_ptr_array_steal(held->commands, &count);
    g_hash_table_remove_all(held->blocked);
    for (gsize i = 0; i < count; i++)
        if (spread(held, commands[i]))
            g_ptr_array_add(held->commands, commands[i]);
        else
            destroy_command(commands[i]);
    held->update_due = 2 * held->commands->len;
}

/* A recorder makes no cut while any other command waits, so those can be passed over. */
struct cltape_held_command *cltape_held_back_add(struct cltape_held_back *held,
                                                 const struct cltape_state *state,
                                                 const struct cltape_call *call)
{
    if (held->commands->len > held->update_due)
        cltape_held_back_update(held);
    const struct cltape_recorded_object *queue =
        CLTAPE_FIND(state, QUEUE, CLTAPE_ARG_ID(call, command_queue));
    if (!g_hash_table_size(held->unset) || !cltape_function_may_span_cut(call->function) ||
        !queue || queue->queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return NULL;
    struct cltape_held_command *command = g_new(struct cltape_held_command, 1);
    *command = (struct cltape_held_command){queue->id,
                                            CLTAPE_ARG_ID(call, event),
                                            CLTAPE_ARG_ID(call, kernel),
                                            call->ticket,
                                            g_array_new(false, false, sizeof(cltape_id)),
                                            g_ptr_array_new_with_free_func(cltape_kept_call_unref)};
    const struct cltape_value *events = CLTAPE_ARG(call, event_list);
    for (size_t i = 0; i < cltape_value_length(events); i++)
        g_array_append_val(command->awaited, events->items[i].number);
    if (!spread(held, command)) {
        destroy_command(command);
        return NULL;
    }
    g_ptr_array_add(held->commands, command);
    return command;
}
