#include "analysis/reports/dump.h"

#include "analysis/text/text.h"

#include <inttypes.h>

enum {
    THREADS = 1,
    QUEUES
}; /* the viewer's processes */
enum {
    NS_PER_US = 1000
};

/* The last launch of a queue, until the next one or until it is known to be complete. */
struct launch_slice {
    uint64_t call, start_ns;
    const char *kernel; /* NULL if there is none */
};

struct timeline {
    FILE *stream;
    GString *event;
    const struct cltape_state *state;
    GHashTable *threads;  /* that have been named */
    GHashTable *launches; /* by queue */
    uint64_t now_ns;
};

static void flush(struct timeline *timeline)
{
    fwrite(timeline->event->str, 1, timeline->event->len, timeline->stream);
    g_string_truncate(timeline->event, 0);
}

static void name_track(struct timeline *timeline, int process, uint64_t track, const char *name)
{
    g_string_append_printf(timeline->event,
                           ",\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%d,\"tid\":%" PRIu64
                           ",\"args\":{\"name\":",
                           track ? "thread" : "process", process, track);
    cltape_put_quoted(timeline->event, name);
    cltape_put(timeline->event, "}}");
}

/* Begins an event. The caller adds its arguments and the two closing braces. */
static void begin_slice(struct timeline *timeline, int process, uint64_t track, const char *name,
                        uint64_t start_ns, uint64_t end_ns)
{
    uint64_t length_ns = MAX(end_ns, start_ns) - start_ns;
    g_string_append_printf(
        timeline->event,
        ",\n{\"ph\":\"X\",\"cat\":\"%s\",\"pid\":%d,\"tid\":%" PRIu64 ",\"ts\":%" PRIu64
        ".%03" PRIu64 ",\"dur\":%" PRIu64 ".%03" PRIu64 ",\"name\":",
        process == THREADS ? "call" : "launch", process, track, start_ns / NS_PER_US,
        start_ns % NS_PER_US, length_ns / NS_PER_US, length_ns % NS_PER_US);
    cltape_put_quoted(timeline->event, name);
    cltape_put(timeline->event, ",\"args\":{");
}

/* Viewers take a track's number for a thread's, which must be unique across processes. */
static uint64_t track_of(cltape_id queue)
{
    return INT32_MAX / 2 + cltape_id_serial(queue);
}

static void end_launch(void *queue, void *value, void *context)
{
    struct timeline *timeline = context;
    struct launch_slice *launch = value;
    if (!launch || !launch->kernel)
        return;
    begin_slice(timeline, QUEUES, track_of((uintptr_t)queue), launch->kernel, launch->start_ns,
                timeline->now_ns);
    g_string_append_printf(timeline->event, "\"call\":%" PRIu64 "}}", launch->call);
    launch->kernel = NULL;
}

static void complete(struct timeline *timeline, cltape_id queue)
{
    end_launch(cltape_pointer(queue),
               g_hash_table_lookup(timeline->launches, cltape_pointer(queue)), timeline);
}

static void follow_queues(struct timeline *timeline, const struct cltape_call *call,
                          const char *kernel)
{
    enum cltape_operation operation = call->function->operation;
    cltape_id queue = CLTAPE_ARG_ID(call, command_queue);
    bool launches = operation == CLTAPE_OP_LAUNCH && cltape_function_enqueues(call->function);
    const struct cltape_value *events = CLTAPE_ARG(call, event_list);
    for (size_t i = 0; operation == CLTAPE_OP_WAIT && i < cltape_value_length(events); i++) {
        const struct cltape_recorded_object *event =
            CLTAPE_FIND(timeline->state, EVENT, events->items[i].number);
        complete(timeline, event ? event->owner : 0);
    }
    if (launches || operation == CLTAPE_OP_FINISH || CLTAPE_ARG_NUMBER(call, blocking))
        complete(timeline, queue);
    if (!launches)
        return;
    struct launch_slice launch = {call->number, timeline->now_ns,
                                  kernel ? kernel : call->function->name};
    if (g_hash_table_insert(timeline->launches, cltape_pointer(queue),
                            g_memdup2(&launch, sizeof launch)))
        name_track(timeline, QUEUES, track_of(queue), cltape_object_label(queue).text);
}

static void put_call(struct timeline *timeline, const struct cltape_call *call)
{
    GString *event = timeline->event;
    const char *kernel = cltape_state_kernel_of(timeline->state, call);
    if (g_hash_table_add(timeline->threads, cltape_pointer(call->thread))) {
        g_autofree char *name = g_strdup_printf("thread %" PRIu64, call->thread);
        name_track(timeline, THREADS, call->thread, name);
    }
    begin_slice(timeline, THREADS, call->thread, call->function->name, call->start_ns,
                timeline->now_ns);
    g_string_append_printf(
        event, "\"call\":%" PRIu64 ",\"result\":\"%s\",\"kernel\":", call->number,
        call->returned ? cltape_status_label(call->status).text : "never returned");
    cltape_put_quoted(event, kernel);
    cltape_put(event, ",\"arguments\":{");
    cltape_put_arguments(event, CLTAPE_NOTATION_JSON, timeline->state, call);
    cltape_put(event, "}}}");
    if (cltape_call_succeeded(call))
        follow_queues(timeline, call, kernel);
}

bool cltape_timeline_write(const char *trace, FILE *stream, struct cltape_error *error)
{
    g_autoptr(cltape_walk) walk = cltape_walk_open(trace, CLTAPE_TRACK_ARGUMENTS, error);
    if (!walk)
        return false;
    g_autoptr(GString) event = g_string_new("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
                                            "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":1,"
                                            "\"tid\":0,\"args\":{\"name\":\"OpenCL calls\"}}");
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) launches = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct timeline timeline = {stream, event, &walk->state, threads, launches, 0};
    name_track(&timeline, QUEUES, 0, "Launches, as the host saw them");
    while (cltape_walk_next(walk, error)) {
        timeline.now_ns = MAX(timeline.now_ns, walk->record.time_ns);
        if (walk->record.type == CLTAPE_RECORD_LEAVE)
            put_call(&timeline, walk->record.call);
        flush(&timeline);
    }
    g_hash_table_foreach(launches, end_launch, &timeline);
    cltape_put(event, "\n]}\n");
    flush(&timeline);
    return !walk->failed;
}
