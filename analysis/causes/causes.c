#include "analysis/causes/causes.h"

#include "analysis/causes/rules.h"
#include "analysis/text/text.h"

const char *const cltape_failure_kinds[CLTAPE_FAILURE_KIND_COUNT] = {
    [CLTAPE_FAILED] = "failed",
    [CLTAPE_FAILED_LATER] = "failed_later",
    [CLTAPE_NEVER_RETURNED] = "never_returned",
    [CLTAPE_PROBE] = "probe",
    [CLTAPE_WRONG_DATA] = "wrong_data",
    [CLTAPE_UNSUPPORTED] = "unsupported",
};

/* The first rule that applies is blamed, so the plainest mistakes come first. */
static const struct cltape_rule *const rule_sets[] = {
    cltape_handle_rules, cltape_argument_rules, cltape_device_rules,  cltape_memory_rules,
    cltape_image_rules,  cltape_transfer_rules, cltape_program_rules, cltape_kernel_rules,
    cltape_launch_rules, cltape_event_rules,
};

static bool gives(const struct cltape_rule *rule, cl_int error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(rule->errors); i++)
        if (rule->errors[i] == error)
            return true;
    return rule->errors[0] == CL_SUCCESS;
}

static void explain_error(const struct cltape_case *c)
{
    for (size_t set = 0; set < G_N_ELEMENTS(rule_sets); set++)
        for (const struct cltape_rule *rule = rule_sets[set]; rule->applies; rule++)
            if (gives(rule, c->call->status) && rule->applies(c))
                return;
    const char *meaning = cltape_error_meaning(c->call->status);
    cltape_blame(c, "%s", meaning ? meaning : "this error is the driver's or an extension's own");
}

/* Adds a line if `rule` applies. */
static void add_suspect(const struct cltape_case *c, bool (*rule)(const struct cltape_case *))
{
    size_t length = c->cause->len;
    cltape_put(c->cause, "\n");
    if (!rule(c))
        g_string_truncate(c->cause, length);
}

static bool launch_in_queue(const struct cltape_case *c)
{
    const struct cltape_recorded_object *event =
        cltape_case_find(c, CLTAPE_EVENT, cltape_value_id(CLTAPE_ARG_ITEM(c->call, event_list, 0)));
    const struct cltape_recorded_object *queue = CLTAPE_TAKEN(c, QUEUE, command_queue);
    if (!queue && event)
        queue = cltape_case_find(c, CLTAPE_QUEUE, event->owner);
    const char *kernel = queue ? cltape_state_kernel_name(c->state, queue->queue.launched) : NULL;
    if (!kernel || !queue->queue.launched_by)
        return false;
    return cltape_blame(c, "the last kernel launched on %s was %s, in call %" PRIu64,
                        cltape_case_label(c, queue->id), kernel, queue->queue.launched_by);
}

static void explain_absence(const struct cltape_case *c)
{
    if (c->state->ending != CLTAPE_ENDED_UNKNOWN) {
        cltape_put(c->cause, "it never returned: the program ");
        cltape_put(c->cause, c->state->ending != CLTAPE_ENDED_EXIT ? "was " : "");
        cltape_put_ending(c->cause, c->state->ending, c->state->ending_code);
    } else if (c->state->is_cut_short) {
        cltape_put(c->cause, "it never returned before the place where the trace was cut short");
    } else {
        cltape_put(c->cause, "it never returned: the process ended, or started another program");
    }
    add_suspect(c, cltape_blame_any_handle);
    add_suspect(c, cltape_blame_any_pointer);
    add_suspect(c, cltape_blame_released_argument);
    add_suspect(c, launch_in_queue);
}

void cltape_put_cause(GString *out, const struct cltape_state *state,
                      const struct cltape_call *call)
{
    struct cltape_case c = {state, call, out, g_string_chunk_new(256)};
    if (call->returned)
        explain_error(&c);
    else
        explain_absence(&c);

    /* This is how drivers report a kernel's fault, some time after it. */
    if (call->status == CL_OUT_OF_RESOURCES && call->function->operation != CLTAPE_OP_LAUNCH)
        add_suspect(&c, launch_in_queue);
    g_string_chunk_free(c.texts);
}
