#include "analysis/causes/causes.h"

#include "analysis/causes/mistakes.h"
#include "analysis/text/text.h"

const char *const cltape_failure_kinds[CLTAPE_FAILURE_KIND_COUNT] = {
    [CLTAPE_FAILED] = "failed",
    [CLTAPE_FAILED_LATER] = "failed_later",
    [CLTAPE_NEVER_RETURNED] = "never_returned",
    [CLTAPE_PROBE] = "probe",
    [CLTAPE_WRONG_DATA] = "wrong_data",
    [CLTAPE_UNSUPPORTED] = "unsupported",
};

/* The first mistake that applies is blamed, so the plainest mistakes come first. */
static const struct cltape_mistake *const mistake_lists[] = {
    cltape_handle_mistakes,  cltape_argument_mistakes, cltape_device_mistakes,
    cltape_memory_mistakes,  cltape_image_mistakes,    cltape_transfer_mistakes,
    cltape_program_mistakes, cltape_kernel_mistakes,   cltape_launch_mistakes,
    cltape_event_mistakes,
};

static bool gives(const struct cltape_mistake *mistake, cl_int error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mistake->errors); i++)
        if (mistake->errors[i] == error)
            return true;
    return mistake->errors[0] == CL_SUCCESS;
}

static void explain_error(const struct cltape_cause *c)
{
    for (size_t list = 0; list < G_N_ELEMENTS(mistake_lists); list++)
        for (const struct cltape_mistake *mistake = mistake_lists[list]; mistake->applies;
             mistake++)
            if (gives(mistake, c->call->status) && mistake->applies(c))
                return;
    const char *meaning = cltape_error_meaning(c->call->status);
    cltape_blame(c, "%s", meaning ? meaning : "this error is the driver's or an extension's own");
}

/* Adds a line to the cause if the check applies. */
static void add_suspect(const struct cltape_cause *c, bool (*mistake)(const struct cltape_cause *))
{
    size_t length = c->text->len;
    cltape_put(c->text, "\n");
    if (!mistake(c))
        g_string_truncate(c->text, length);
}

static bool launch_in_queue(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *event = cltape_cause_find(
        c, CLTAPE_EVENT, cltape_value_id(CLTAPE_ARG_ITEM(c->call, event_list, 0)));
    const struct cltape_recorded_object *queue = CLTAPE_TAKEN(c, QUEUE, command_queue);
    if (!queue && event)
        queue = cltape_cause_find(c, CLTAPE_QUEUE, event->owner);
    const char *kernel = queue ? cltape_state_kernel_name(c->state, queue->queue.launched) : NULL;
    if (!kernel || !queue->queue.launched_by)
        return false;
    return cltape_blame(c, "the last kernel launched on %s was %s, in call %" PRIu64,
                        cltape_cause_label(c, queue->id), kernel, queue->queue.launched_by);
}

static void explain_no_return(const struct cltape_cause *c)
{
    if (c->state->ending != CLTAPE_ENDED_UNKNOWN) {
        cltape_put(c->text, "it never returned: the program ");
        cltape_put(c->text, c->state->ending != CLTAPE_ENDED_EXIT ? "was " : "");
        cltape_put_ending(c->text, c->state->ending, c->state->ending_code);
    } else if (c->state->is_cut_short) {
        cltape_put(c->text, "it never returned before the place where the trace was cut short");
    } else {
        cltape_put(c->text, "it never returned: the process ended, or started another program");
    }
    add_suspect(c, cltape_blame_any_handle);
    add_suspect(c, cltape_blame_any_pointer);
    add_suspect(c, cltape_blame_released_argument);
    add_suspect(c, launch_in_queue);
}

void cltape_put_cause(GString *out, const struct cltape_state *state,
                      const struct cltape_call *call)
{
    struct cltape_cause c = {state, call, out, g_string_chunk_new(256)};
    if (call->returned)
        explain_error(&c);
    else
        explain_no_return(&c);

    /* This is how drivers report a kernel's fault, some time after it. */
    if (call->status == CL_OUT_OF_RESOURCES && call->function->operation != CLTAPE_OP_LAUNCH)
        add_suspect(&c, launch_in_queue);
    g_string_chunk_free(c.parts);
}
