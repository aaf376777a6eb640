/* Mistakes with user events, event callbacks and profiling times. */
#include "analysis/causes/mistakes.h"

static bool is_user_event(const struct cltape_recorded_object *event)
{
    return event->created_with->operation == CLTAPE_OP_CREATE_USER_EVENT;
}

static bool no_times(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *event = CLTAPE_TAKEN(c, EVENT, event);
    if (!event)
        return false;
    const char *label = cltape_cause_label(c, event->id);
    if (is_user_event(event))
        return cltape_blame(c, "%s is a user event, which has no times", label);
    const struct cltape_recorded_object *queue = cltape_cause_find(c, CLTAPE_QUEUE, event->owner);
    if (!queue)
        return false;
    if (!(queue->queue.properties & CL_QUEUE_PROFILING_ENABLE))
        return cltape_blame(c, "%s was made in call %" PRIu64 " without CL_QUEUE_PROFILING_ENABLE",
                            cltape_cause_label(c, queue->id), queue->created_by);
    return cltape_blame(c,
                        "%s has profiling, so the command of %s (call %" PRIu64 ") was not "
                        "complete, or is one that the driver does not time",
                        cltape_cause_label(c, queue->id), label, event->created_by);
}

static bool aborted_event(const struct cltape_cause *c)
{
    const struct cltape_value *list = CLTAPE_ARG(c->call, event_list);
    for (size_t i = 0; i < cltape_value_length(list); i++) {
        const struct cltape_recorded_object *event =
            cltape_cause_find(c, CLTAPE_EVENT, cltape_value_id(&list->items[i]));
        if (event && event->user_event.status < 0)
            return cltape_blame(c, "it waits for %s, which call %" PRIu64 " gave the status %d",
                                cltape_cause_label(c, event->id), event->user_event.set_by,
                                event->user_event.status);
    }
    return false;
}

static bool bad_user_event(const struct cltape_cause *c)
{
    const struct cltape_recorded_object *event = CLTAPE_TAKEN(c, EVENT, event);
    if (!event || c->call->function->operation != CLTAPE_OP_SET_USER_EVENT)
        return false;
    const char *label = cltape_cause_label(c, event->id);
    if (c->call->status == CL_INVALID_EVENT)
        return !is_user_event(event) && cltape_blame(c, "%s is not a user event", label);
    if (c->call->status == CL_INVALID_VALUE)
        return (cl_int)CLTAPE_ARG_NUMBER(c->call, execution_status) > CL_COMPLETE &&
               cltape_blame(c, "execution_status must be CL_COMPLETE or negative");
    return event->user_event.set_by &&
           cltape_blame(c, "the status of %s was already set by call %" PRIu64, label,
                        event->user_event.set_by);
}

static bool bad_callback_status(const struct cltape_cause *c)
{
    return CLTAPE_ARG_NUMBER(c->call, command_exec_callback_type) > CL_SUBMITTED &&
           cltape_blame(c, "a callback can wait only for CL_SUBMITTED, CL_RUNNING or CL_COMPLETE");
}

const struct cltape_mistake cltape_event_mistakes[] = {
    {no_times, {CL_PROFILING_INFO_NOT_AVAILABLE}},
    {aborted_event, {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST}},
    {bad_user_event, {CL_INVALID_EVENT, CL_INVALID_VALUE, CL_INVALID_OPERATION}},
    {bad_callback_status, {CL_INVALID_VALUE}},
    {0},
};
