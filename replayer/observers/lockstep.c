/* One side of a lock-step: how it exchanges a result with the other, and when. */
#include "replayer/observers/lockstep.h"

#include "common/sorting.h"
#include "format/base/hash.h"
#include "replayer/engine/checks/contents.h"
#include "replayer/engine/checks/measurement.h"
#include "replayer/engine/operations/effects.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/observers/launch_text.h"
#include "replayer/observers/observers.h"

#include <errno.h>
#include <sys/socket.h>

enum agreement {
    SIDES_EQUAL, /* which is also all that the leader is ever told */
    SIDES_UNREADABLE,
    SIDES_ROUNDED, /* they differ within the tolerance */
    SIDES_DIFFER,
};

struct exchange_result {
    uint64_t key; /* of the result, in a measurement */
    enum agreement agreement;
    struct cltape_outcome outcome; /* for the last two */
};

/* What the leader sends first. */
struct summary {
    uint64_t call;
    cltape_id object;
    uint64_t size; /* 0 if it cannot be read */
    struct cltape_hash hash;
};

enum direction {
    SEND,
    RECEIVE
};

/* Waiting here is no hang: the peer has its own deadline, and its end closes when it dies. A
 * failure ends the run. */
static bool transfer(struct cltape_engine *engine, enum direction direction, void *data,
                     size_t size)
{
    uint8_t *bytes = data;
    int peer = engine->task->descriptors[CLTAPE_INPUT_PEER_SOCKET];
    cltape_worker_allow(engine->worker, 0);
    while (size) {
        ssize_t moved =
            direction == SEND ? send(peer, bytes, size, MSG_NOSIGNAL) : recv(peer, bytes, size, 0);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return cltape_engine_refuse(engine, CLTAPE_PEER_ENDED);
        bytes += moved;
        size -= (size_t)moved;
    }
    cltape_engine_restart_clock(engine, engine->site, engine->plan->prescan->duration_ns);
    return true;
}

static void lead(struct cltape_engine *engine, struct summary *own, void *bytes)
{
    uint8_t is_wanted;
    if (transfer(engine, SEND, own, sizeof *own) &&
        transfer(engine, RECEIVE, &is_wanted, sizeof is_wanted) && is_wanted)
        transfer(engine, SEND, bytes, own->size);
}

/* Returns the leader's bytes if they are not the same as this side's. Free them. */
static uint8_t *follow(struct cltape_engine *engine, const struct summary *own,
                       struct exchange_result *exchange)
{
    struct summary other;
    if (!transfer(engine, RECEIVE, &other, sizeof other))
        return NULL;
    if (other.call != own->call || other.object != own->object) {
        cltape_engine_refuse(engine, "the two replays have taken different ways");
        return NULL;
    }
    bool is_readable = own->size && own->size == other.size;
    uint8_t is_wanted = is_readable && !cltape_hash_equals(own->hash, other.hash);
    exchange->agreement = is_readable ? SIDES_EQUAL : SIDES_UNREADABLE;
    if (!transfer(engine, SEND, &is_wanted, sizeof is_wanted) || !is_wanted)
        return NULL;
    g_autofree uint8_t *others = g_malloc(own->size);
    return transfer(engine, RECEIVE, others, own->size) ? g_steal_pointer(&others) : NULL;
}

/* Returns the leader's bytes if there is a difference to judge, and makes them the walk's
 * reference. Free them. */
static uint8_t *exchange_bytes(struct cltape_spans *walk, struct cltape_site site, bool is_read,
                               struct exchange_result *exchange)
{
    g_autoptr(GBytes) own = is_read ? cltape_spans_gather(*walk) : NULL;
    size_t size = 0;
    const void *bytes = own ? g_bytes_get_data(own, &size) : NULL;
    struct summary summary = {site.call, walk->window.object, size, cltape_hash(bytes, size)};
    /* No record has a position like this, so the key is no output's. */
    static uint64_t last_key = UINT64_C(1) << 63;
    uint8_t *others = NULL;
    exchange->key = ++last_key;
    exchange->agreement = SIDES_EQUAL;
    if (walk->engine->task->lockstep.leads)
        lead(walk->engine, &summary, (void *)bytes);
    else
        walk->reference = others = follow(walk->engine, &summary, exchange);
    uint64_t focus = walk->engine->task->lockstep.focus;
    struct cltape_spans surveyed = *walk;
    surveyed.reference = others ? others : bytes;
    if (own && (!focus || focus == site.call))
        cltape_measurement_log(&surveyed, exchange->key);
    return others;
}

static void compare(const struct cltape_spans *walk, struct cltape_site site,
                    struct exchange_result *exchange)
{
    static const struct cltape_tolerance none = {.is_given = true};
    const struct cltape_tolerance *tolerance = &walk->engine->options->tolerance;
    if (cltape_output_differs(*walk, site, exchange->key, tolerance, &exchange->outcome))
        exchange->agreement = SIDES_DIFFER;
    else if (cltape_output_differs(*walk, site, exchange->key, &none, &exchange->outcome))
        exchange->agreement = SIDES_ROUNDED;
}

/* The fault may be in the function that read the bytes, and not in the command. So this reads them
 * in another way. */
static bool is_misread(struct cltape_engine *engine, struct cltape_memory_ref ref,
                       const uint8_t *others)
{
    g_autoptr(GBytes) again = cltape_spans_read_object(engine, ref);
    return again && memcmp(g_bytes_get_data(again, NULL), others, g_bytes_get_size(again)) == 0;
}

/* Both sides call this and the next at the same point of the trace. With `takes_over`, the
 * follower's object gets the leader's bytes. */
static void exchange_object(struct cltape_engine *engine, struct cltape_memory_ref ref,
                            struct cltape_site site, bool takes_over,
                            struct exchange_result *exchange)
{
    g_autofree uint8_t *bytes = cltape_memory_ref_alloc(ref);
    struct cltape_spans walk = cltape_spans_of_object(engine, ref, bytes);
    g_autofree uint8_t *others = exchange_bytes(
        &walk, site, bytes && cltape_memory_ref_read_directly(engine, ref, bytes), exchange);
    if (!others || is_misread(engine, ref, others))
        return;
    compare(&walk, site, exchange);
    if (takes_over && cltape_spans_put_all(walk, false))
        cltape_memory_ref_write_directly(engine, ref, bytes);
}

static void exchange_output(const struct cltape_spans *start, struct cltape_site site,
                            struct exchange_result *exchange)
{
    struct cltape_spans walk = *start;
    g_autofree uint8_t *others = exchange_bytes(&walk, site, true, exchange);
    if (others)
        compare(&walk, site, exchange);
}

/* An object that is to be compared as soon as it can be read, and the command that it is for. */
struct pending {
    struct cltape_memory_ref ref;
    struct cltape_site site;
    const char *kernel; /* interned, or NULL */
};

static struct {
    GArray *pending;
    uint64_t first_held_back; /* the earliest command behind those that had to wait, or 0 */
    uint64_t last_command;
    struct cltape_site creation; /* of the tracked object, until that has been compared */
    struct cltape_lockstep_totals totals;
    struct cltape_outcome worst;
    bool has_found[CLTAPE_FOUND_KIND_COUNT];
} side;

bool cltape_lockstep_judges(const struct cltape_task *task, uint64_t call, const char *kernel)
{
    return (!task->numbers ||
            g_array_binary_search(task->numbers, &call, cltape_compare_numbers, NULL)) &&
           !(kernel && task->ignored_kernels &&
             g_strv_contains((const char *const *)task->ignored_kernels, kernel));
}

static void log_totals(struct cltape_engine *engine)
{
    cltape_engine_log(engine, CLTAPE_LOG_LOCKSTEP_TOTALS, 0, &side.totals, sizeof side.totals);
    if (side.worst.difference.call)
        cltape_engine_log(engine, CLTAPE_LOG_LOCKSTEP_FINDING, CLTAPE_FOUND_WORST, &side.worst,
                          sizeof side.worst);
}

static void stop(struct cltape_engine *engine)
{
    log_totals(engine);
    cltape_engine_conclude(engine, CLTAPE_VERDICT_MATCH);
}

static void log_if_first(struct cltape_engine *engine, enum cltape_lockstep_finding kind,
                         const struct cltape_outcome *outcome)
{
    if (!side.has_found[kind])
        cltape_engine_log(engine, CLTAPE_LOG_LOCKSTEP_FINDING, kind, outcome, sizeof *outcome);
    side.has_found[kind] = true;
}

static void note_small_error(struct cltape_engine *engine, enum cltape_lockstep_finding kind,
                             const struct cltape_outcome *outcome)
{
    log_if_first(engine, kind, outcome);
    if (!side.worst.difference.call ||
        outcome->difference.stats.worst_error > side.worst.difference.stats.worst_error)
        side.worst = *outcome;
}

static void judge(struct cltape_engine *engine, struct exchange_result *exchange,
                  struct cltape_site site, const char *kernel)
{
    const struct cltape_lockstep_plan *plan = &engine->task->lockstep;
    struct cltape_outcome *outcome = &exchange->outcome;
    if (!cltape_lockstep_judges(engine->task, site.call, kernel))
        return;
    bool is_read = exchange->agreement != SIDES_UNREADABLE;
    side.totals.compared += is_read;
    side.totals.unreadable += !is_read;
    if (is_read && site.call == plan->focus)
        cltape_engine_log(engine, CLTAPE_LOG_LOCKSTEP_FOCUS, 0, NULL, 0);
    if (exchange->agreement < SIDES_ROUNDED)
        return;
    if (kernel)
        g_strlcpy(outcome->difference.kernel, kernel, sizeof outcome->difference.kernel);
    bool is_measuring = engine->task->surveys || engine->task->is_varied;
    bool may_be_fault = (!plan->focus || plan->focus == site.call) && !is_measuring;
    if (exchange->agreement == SIDES_ROUNDED && !(plan->is_exact && may_be_fault)) {
        side.totals.drifted++;
        note_small_error(engine, CLTAPE_FOUND_DRIFT, outcome);
    } else if (may_be_fault && *outcome->doubt && !plan->is_exact) {
        note_small_error(engine, CLTAPE_FOUND_DOUBT, outcome);
    } else if (may_be_fault && outcome->is_open && plan->passes_open && !side.first_held_back) {
        log_if_first(engine, CLTAPE_FOUND_OPEN, outcome);
    } else if (may_be_fault) {
        if (side.first_held_back && side.first_held_back != side.last_command) {
            side.totals.first_suspect = side.first_held_back;
            side.totals.last_suspect = side.last_command;
        }
        log_if_first(engine, CLTAPE_FOUND_FAULT, outcome);
        stop(engine);
    }
}

static bool exists(struct cltape_memory_ref ref)
{
    return ref.mem ? ref.mem->handle != NULL : ref.allocation->is_live;
}

static bool is_readable(struct cltape_memory_ref ref)
{
    return exists(ref) && !cltape_memory_ref_place(ref).storage->writable_mappings;
}

static void compare_inputs(struct cltape_engine *engine, const struct cltape_call *call)
{
    g_autoptr(GArray) reach = cltape_reached_by(engine, call);
    bool is_whole = cltape_observer_await_all(engine);
    for (guint i = 0; is_whole && i < reach->len && cltape_engine_is_going(engine); i++) {
        struct cltape_memory_ref ref = g_array_index(reach, struct cltape_reached, i).ref;
        struct exchange_result exchange = {.agreement = SIDES_UNREADABLE};
        if (is_readable(ref))
            exchange_object(engine, ref, cltape_site_of(call), false, &exchange);
        is_whole = exchange.agreement != SIDES_UNREADABLE;
        if (exchange.agreement >= SIDES_ROUNDED)
            log_if_first(engine, CLTAPE_FOUND_INPUT, &exchange.outcome);
    }
    side.totals.has_compared_inputs = is_whole;
}

/* What several commands wrote before it could be read is put down to the last of them. */
static void add_pending(struct pending pending, bool is_written)
{
    for (guint i = 0; i < side.pending->len; i++) {
        struct cltape_memory_ref known = g_array_index(side.pending, struct pending, i).ref;
        if (known.mem != pending.ref.mem || known.allocation != pending.ref.allocation)
            continue;
        if (is_written)
            g_array_append_val(g_array_remove_index(side.pending, i), pending);
        return;
    }
    cltape_object_pin(pending.ref.mem);
    g_array_append_val(side.pending, pending);
}

/* A kernel may spoil what it should only read, so all that it can reach counts. */
static void add_results(struct cltape_engine *engine, const struct cltape_call *call)
{
    g_autoptr(GArray) reach = cltape_reached_by(engine, call);
    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, call, kernel, KERNEL);
    bool runs_kernels = call->function->operation == CLTAPE_OP_RUN_COMMAND_BUFFER;
    const char *name = runs_kernels ? NULL : kernel ? cltape_kernel_name(kernel) : "";
    for (guint i = 0; i < reach->len; i++) {
        struct cltape_reached reached = g_array_index(reach, struct cltape_reached, i);
        if (!reached.is_written && !kernel && !runs_kernels)
            continue;
        side.last_command = call->number;
        if (cltape_events_are_blocking(engine) && !side.first_held_back)
            side.first_held_back = call->number;
        add_pending((struct pending){reached.ref, cltape_site_of(call), name}, reached.is_written);
    }
}

static void add_tracked(struct cltape_engine *engine, struct cltape_site site, const char *kernel)
{
    if (!engine->task->lockstep.tracked)
        return;
    struct cltape_memory_ref ref = cltape_memory_ref_find(engine, engine->task->lockstep.tracked);
    if ((ref.mem || ref.allocation) && cltape_memory_ref_place(ref).storage)
        add_pending((struct pending){ref, site, kernel}, false);
}

/* Returns false if the object is mapped for writing, and so has to wait. */
static bool compare_object(struct cltape_engine *engine, const struct pending *pending)
{
    struct exchange_result exchange;
    if (!is_readable(pending->ref))
        return !exists(pending->ref);
    exchange_object(engine, pending->ref, pending->site, true, &exchange);
    judge(engine, &exchange, pending->site, pending->kernel);
    return true;
}

static void compare_pending(struct cltape_engine *engine)
{
    if (!side.pending->len || !cltape_observer_await_all(engine))
        return;
    for (guint i = 0; i < side.pending->len && cltape_engine_is_going(engine);) {
        struct pending pending = g_array_index(side.pending, struct pending, i);
        if (!compare_object(engine, &pending)) {
            i++;
            continue;
        }
        g_array_remove_index(side.pending, i);
        cltape_object_unpin(pending.ref.mem);
    }
    side.first_held_back = 0;
}

/* A later command may take a read's bytes before the program has waited for them. */
static void compare_unblocked_read(struct cltape_engine *engine, const struct cltape_call *call)
{
    const struct cltape_window *window = cltape_transfers_window(engine, call->ticket);
    struct exchange_result exchange;
    if (call->function->operation != CLTAPE_OP_READ || CLTAPE_ARG_NUMBER(call, blocking) ||
        !window || !cltape_observer_await_all(engine))
        return;
    struct cltape_spans walk = cltape_spans_of_window(engine, *window);
    exchange_output(&walk, cltape_site_of(call), &exchange);
    if (exchange.agreement >= SIDES_ROUNDED)
        judge(engine, &exchange, cltape_site_of(call), NULL);
}

static void begin(struct cltape_engine *engine)
{
    engine->is_other_device = !engine->task->lockstep.is_peer_identical;
    side.pending = g_array_new(false, false, sizeof(struct pending));
}

static void before(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_lockstep_plan *plan = &engine->task->lockstep;
    const struct cltape_call *call = invocation->call;
    if (side.creation.call && cltape_function_enqueues(call->function)) {
        add_tracked(engine, side.creation, "");
        side.creation.call = 0;
        compare_pending(engine);
    }
    if (call->number == engine->task->stop_before)
        stop(engine);
    else if (call->number == plan->focus && !plan->only_outputs)
        compare_inputs(engine, call);
    if (plan->compares_printf)
        cltape_launch_text_before(engine, call);
}

static bool makes_empty_memory(const struct cltape_call *call)
{
    return call->function->operation == CLTAPE_OP_ALLOCATE ||
           (call->function->operation == CLTAPE_OP_CREATE_MEM &&
            !CLTAPE_ARG_NUMBER(call, host_ptr));
}

static void after(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    const struct cltape_lockstep_plan *plan = &engine->task->lockstep;
    const struct cltape_call *call = invocation->call;
    if (plan->only_outputs)
        return;
    side.totals.has_filled_memory |= makes_empty_memory(call);
    if (plan->tracked && invocation->described == plan->tracked)
        side.creation = cltape_site_of(call);
    if (!invocation->queue && call->function->operation != CLTAPE_OP_SET_USER_EVENT)
        return;
    if (plan->compares_printf)
        cltape_launch_text_after(engine, invocation);
    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, call, kernel, KERNEL);
    add_results(engine, call);
    add_tracked(engine, cltape_site_of(call), kernel ? cltape_kernel_name(kernel) : "");
    compare_pending(engine);
    if (cltape_engine_is_going(engine))
        compare_unblocked_read(engine, call);
}

static bool output(const struct cltape_spans *start, struct cltape_site site)
{
    struct exchange_result exchange;
    if (!cltape_content_size(start->record))
        return true;
    exchange_output(start, site, &exchange);
    judge(start->engine, &exchange, site, NULL);
    return cltape_engine_is_going(start->engine);
}

const struct cltape_observer cltape_lockstep_observer = {
    .begin = begin,
    .before = before,
    .after = after,
    .output = output,
    .end = log_totals,
};
