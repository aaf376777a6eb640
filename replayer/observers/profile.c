/* The observer that sums up each kernel's time on the device, by the driver's profiling events. */
#include "replayer/engine/core/adapter.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/observers/observers.h"

enum {
    USUAL_BACKLOG = 1024
};

struct launch {
    const char *kernel; /* interned */
    cl_event event;
};

static struct {
    GQueue launches;    /* not yet known to be complete */
    GHashTable *totals; /* a kernel's name to its cltape_kernel_time */
} profiler;

static void begin(G_GNUC_UNUSED struct cltape_engine *engine)
{
    profiler.totals = g_hash_table_new(NULL, NULL);
}

static void enable_profiling(struct cltape_request *request)
{
    const struct cltape_function *function = request->function;
    request->makes_imitation = true;
    if (function->parameters[CLTAPE_POSITION(function, properties)].kind !=
        CLTAPE_KIND_PROPERTIES) {
        CLTAPE_WORD(request, properties) |= CL_QUEUE_PROFILING_ENABLE;
        return;
    }
    const uint64_t *given = CLTAPE_POINTER(request, properties);
    size_t count = 0;
    while (given && given[count])
        count += 2;
    uint64_t *list = cltape_arena_zeroed(request->arena, count + 3, sizeof *list),
             *flags = list + count;
    for (size_t i = 0; i < count; i += 2) {
        memcpy(list + i, given + i, 2 * sizeof *list);
        flags = list[i] == CL_QUEUE_PROPERTIES ? list + i : flags;
    }
    flags[0] = CL_QUEUE_PROPERTIES;
    flags[1] |= CL_QUEUE_PROFILING_ENABLE;
    CLTAPE_WORD(request, properties) = (uintptr_t)list;
}

static bool ask_time(const struct cltape_engine *engine, cl_event event, cl_profiling_info name,
                     cl_ulong *ns)
{
    return engine->cl->clGetEventProfilingInfo(event, name, sizeof *ns, ns, NULL) == CL_SUCCESS;
}

static void count(struct cltape_engine *engine, const struct launch *launch)
{
    GHashTable *totals = profiler.totals;
    cl_ulong start, end;
    if (!ask_time(engine, launch->event, CL_PROFILING_COMMAND_START, &start) ||
        !ask_time(engine, launch->event, CL_PROFILING_COMMAND_END, &end) || end < start)
        return;
    struct cltape_kernel_time *total = g_hash_table_lookup(totals, launch->kernel);
    if (!total) {
        g_hash_table_insert(totals, (void *)launch->kernel,
                            total = g_new0(struct cltape_kernel_time, 1));
        g_strlcpy(total->kernel, launch->kernel, sizeof total->kernel);
    }
    total->launches++;
    total->ns += end - start;
}

/* Counts the oldest launches until `backlog` are left. Unless that is 0, it stops at one that is
 * not complete. */
static void count_complete(struct cltape_engine *engine, guint backlog)
{
    GQueue *launches = &profiler.launches;
    while (launches->length > backlog) {
        struct launch *launch = g_queue_peek_head(launches);
        if (backlog && cltape_event_status(engine->cl, launch->event) > CL_COMPLETE)
            return;
        count(engine, launch);
        engine->cl->clReleaseEvent(launch->event);
        g_free(g_queue_pop_head(launches));
    }
}

/* Each launch gets an event, whether or not the program asked for one. */
static void time_launch(struct cltape_engine *engine, struct cltape_request *request)
{
    struct launch launch = {request->kernel ? cltape_kernel_name(request->kernel)
                                            : g_intern_static_string("(command buffers)"),
                            NULL};
    cl_event *wanted = CLTAPE_POINTER(request, event);
    CLTAPE_WORD(request, event) = (uintptr_t)&launch.event;
    engine->adapter->call(engine, request);
    if (request->status != CL_SUCCESS || !launch.event)
        return;
    if (wanted)
        engine->cl->clRetainEvent(*wanted = launch.event);
    g_queue_push_tail(&profiler.launches, g_memdup2(&launch, sizeof launch));
    count_complete(engine, USUAL_BACKLOG);
}

static void call(struct cltape_engine *engine, struct cltape_request *request)
{
    enum cltape_operation operation = request->function->operation;
    bool launches = operation == CLTAPE_OP_LAUNCH || operation == CLTAPE_OP_RUN_COMMAND_BUFFER;
    if (operation == CLTAPE_OP_CREATE_QUEUE)
        enable_profiling(request);
    (launches && cltape_function_enqueues(request->function) ? time_launch : engine->adapter->call)(
        engine, request);
}

static void end(struct cltape_engine *engine)
{
    cltape_observer_await_all(engine);
    count_complete(engine, 0);
    GHashTableIter totals;
    g_hash_table_iter_init(&totals, profiler.totals);
    uint64_t key = 0;
    for (void *total; g_hash_table_iter_next(&totals, NULL, &total);)
        cltape_engine_log(engine, CLTAPE_LOG_KERNEL_TIME, key++, total,
                          sizeof(struct cltape_kernel_time));
}

const struct cltape_observer cltape_profile_observer = {.begin = begin, .call = call, .end = end};
