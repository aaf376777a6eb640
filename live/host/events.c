/* Knows when a thread is in the callback of an event, and shows the event of a moved launch as a
 * kernel's. */
#include "live/host/live.h"

struct event_callback {
    void(CL_CALLBACK *function)(cl_event event, cl_int status, void *user_data);
    void *user_data;
};

static GPrivate is_in_callback;

bool cltape_live_may_wait(void)
{
    return !g_private_get(&is_in_callback) && !cltape_live_has_unset_events();
}

static void CL_CALLBACK call_back(cl_event event, cl_int status, void *data)
{
    g_autofree struct event_callback *callback = data;
    void *outer = g_private_get(&is_in_callback);
    bool was_in = cltape_live_mark_thread(false);
    g_private_set(&is_in_callback, callback);
    callback->function(event, status, callback->user_data);
    g_private_set(&is_in_callback, outer);
    cltape_live_mark_thread(was_in);
}

cl_int cltape_live_set_event_callback(cl_event event, cl_int type, cltape_entry_point function,
                                      void *user_data)
{
    struct event_callback *callback = g_new(struct event_callback, 1);
    *callback = (struct event_callback){(__typeof__(callback->function))function, user_data};
    cl_int status =
        cltape_live.host.cl->clSetEventCallback(event, type, function ? call_back : NULL, callback);
    if (status != CL_SUCCESS)
        g_free(callback);
    return status;
}

void cltape_live_show_moved_launch(cl_event event, cl_uint query, void *answer)
{
    g_autoptr(cltape_live_object) record = cltape_live_object_find(event);
    if (!record || record->type != CLTAPE_EVENT)
        return;
    if (query == CL_EVENT_COMMAND_TYPE) {
        *(cl_command_type *)answer = record->command_type;
        return;
    }
    uint64_t end = CLTAPE_LIVE_NUMBER(EventProfiling, event, CL_PROFILING_COMMAND_END);
    *(cl_ulong *)answer = MIN(*(cl_ulong *)answer, end - MIN(end, record->nanoseconds));
}
