#include "replayer/observers/lockstep_peer.h"

#include "replayer/engine/operations/events.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/parameters.h"
#include "replayer/engine/operations/reached.h"
#include "replayer/observers/lockstep_compare.h"
#include "replayer/observers/sync_each.h"

struct due {
    struct cltape_memory_ref ref;
    struct cltape_site site;
    const char *kernel; /* interned, or NULL */
};

static struct cltape_lockstep_peer *peer_of(const struct cltape_engine *engine)
{
    return CLTAPE_CONTAINER_OF(engine->observer, struct cltape_lockstep_peer, observer);
}

static void report(struct cltape_engine *engine)
{
    const struct cltape_lockstep_peer *peer = peer_of(engine);
    cltape_deposit(engine, CLTAPE_DEPOSIT_TOTALS, 0, &peer->totals, sizeof peer->totals);
    if (peer->worst.difference.call)
        cltape_deposit(engine, CLTAPE_DEPOSIT_FINDING, CLTAPE_FOUND_WORST, &peer->worst,
                       sizeof peer->worst);
}

static void stop(struct cltape_engine *engine)
{
    report(engine);
    cltape_engine_conclude(engine, CLTAPE_VERDICT_MATCH);
}

static void keep(struct cltape_engine *engine, enum cltape_lockstep_finding kind,
                 const struct cltape_deviation *deviation)
{
    struct cltape_lockstep_peer *peer = peer_of(engine);
    if (!peer->has_found[kind])
        cltape_deposit(engine, CLTAPE_DEPOSIT_FINDING, kind, deviation, sizeof *deviation);
    peer->has_found[kind] = true;
}

static void keep_small(struct cltape_engine *engine, enum cltape_lockstep_finding kind,
                       const struct cltape_deviation *deviation)
{
    struct cltape_deviation *worst = &peer_of(engine)->worst;
    keep(engine, kind, deviation);
    if (!worst->difference.call ||
        deviation->difference.spread.worst_error > worst->difference.spread.worst_error)
        *worst = *deviation;
}

static void judge(struct cltape_engine *engine, struct cltape_answer *answer,
                  struct cltape_site site, const char *kernel)
{
    struct cltape_lockstep_peer *peer = peer_of(engine);
    struct cltape_deviation *deviation = &answer->deviation;
    if (!cltape_lockstep_judges(&peer->plan, site.call, kernel))
        return;
    peer->totals.compared += answer->likeness != CLTAPE_UNREADABLE;
    peer->totals.unreadable += answer->likeness == CLTAPE_UNREADABLE;
    if (answer->likeness != CLTAPE_UNREADABLE && site.call == peer->plan.focus)
        cltape_deposit(engine, CLTAPE_DEPOSIT_FOCUS, 0, NULL, 0);
    if (answer->likeness <= CLTAPE_UNREADABLE)
        return;
    if (kernel)
        g_strlcpy(deviation->difference.kernel, kernel, sizeof deviation->difference.kernel);
    bool is_judged = !peer->plan.focus || peer->plan.focus == site.call;
    if (answer->likeness == CLTAPE_ROUNDED && !(peer->plan.is_exact && is_judged)) {
        peer->totals.drifted++;
        keep_small(engine, CLTAPE_FOUND_DRIFT, deviation);
    } else if (is_judged && *deviation->doubt && !peer->plan.is_exact) {
        keep_small(engine, CLTAPE_FOUND_DOUBT, deviation);
    } else if (is_judged) {
        if (peer->first_unseen && peer->first_unseen != peer->last_command) {
            peer->totals.first_suspect = peer->first_unseen;
            peer->totals.last_suspect = peer->last_command;
        }
        keep(engine, CLTAPE_FOUND_FAULT, deviation);
        stop(engine);
    }
}

static struct cltape_offer offer_at(struct cltape_engine *engine, struct cltape_site site)
{
    const struct cltape_lockstep_peer *peer = peer_of(engine);
    return (struct cltape_offer){engine, peer->line, peer->leads, site, true};
}

static bool is_readable(struct cltape_memory_ref ref)
{
    return (ref.mem ? ref.mem->handle != NULL : ref.allocation->is_live) &&
           !cltape_memory_ref_place(ref).storage->writable_mappings;
}

static void compare_inputs(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    g_autoptr(GArray) reach = cltape_reached_by(engine, invocation->call);
    struct cltape_offer offer = offer_at(engine, cltape_site_of(invocation->call));
    bool is_whole = cltape_sync_each_await(engine);
    offer.takes_over = false;
    for (guint i = 0; is_whole && i < reach->len && cltape_engine_is_going(engine); i++) {
        struct cltape_memory_ref ref = g_array_index(reach, struct cltape_reached, i).ref;
        struct cltape_answer answer = {.likeness = CLTAPE_UNREADABLE};
        if (is_readable(ref))
            cltape_lockstep_compare_object(&offer, ref, &answer);
        is_whole = answer.likeness != CLTAPE_UNREADABLE;
        if (answer.likeness > CLTAPE_UNREADABLE)
            keep(engine, CLTAPE_FOUND_INPUT, &answer.deviation);
    }
    peer_of(engine)->totals.has_compared_inputs = is_whole;
}

/* What several commands wrote before it could be read is put down to the last of them. */
static void add_due(GArray *list, struct due due, bool is_written)
{
    for (guint i = 0; i < list->len; i++) {
        struct cltape_memory_ref known = g_array_index(list, struct due, i).ref;
        if (known.mem != due.ref.mem || known.allocation != due.ref.allocation)
            continue;
        if (is_written)
            g_array_append_val(g_array_remove_index(list, i), due);
        return;
    }
    cltape_object_pin(due.ref.mem);
    g_array_append_val(list, due);
}

/* A kernel may spoil what it should only read. */
static void note_results(struct cltape_engine *engine, const struct cltape_call *call)
{
    struct cltape_lockstep_peer *peer = peer_of(engine);
    g_autoptr(GArray) reach = cltape_reached_by(engine, call);
    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, call, kernel, KERNEL);
    for (guint i = 0; i < reach->len; i++) {
        struct cltape_reached reached = g_array_index(reach, struct cltape_reached, i);
        const char *name = kernel ? cltape_kernel_name(kernel) : "";
        bool runs_kernels = call->function->operation == CLTAPE_OP_RUN_COMMAND_BUFFER;
        if (!reached.is_written && !kernel && !runs_kernels)
            continue;
        peer->last_command = call->number;
        if (cltape_events_are_blocking(engine) && !peer->first_unseen)
            peer->first_unseen = call->number;
        add_due(peer->due,
                (struct due){reached.ref, cltape_site_of(call), runs_kernels ? NULL : name},
                reached.is_written);
    }
}

static bool settle(struct cltape_engine *engine, const struct due *due)
{
    struct cltape_offer offer = offer_at(engine, due->site);
    struct cltape_answer answer;
    if (!is_readable(due->ref))
        return due->ref.mem ? !due->ref.mem->handle : !due->ref.allocation->is_live;
    cltape_lockstep_compare_object(&offer, due->ref, &answer);
    judge(engine, &answer, due->site, due->kernel);
    return true;
}

static void settle_all(struct cltape_engine *engine)
{
    struct cltape_lockstep_peer *peer = peer_of(engine);
    for (guint i = 0; i < peer->due->len && cltape_engine_is_going(engine);) {
        struct due due = g_array_index(peer->due, struct due, i);
        if (!settle(engine, &due)) {
            i++;
            continue;
        }
        g_array_remove_index(peer->due, i);
        cltape_object_unpin(due.ref.mem);
    }
    peer->first_unseen = 0;
}

/* A later command may take a read's bytes before the program has waited for them. */
static void compare_delivery(struct cltape_engine *engine, const struct cltape_call *call)
{
    struct cltape_window window;
    struct cltape_whole whole;
    struct cltape_answer answer;
    if (call->function->operation != CLTAPE_OP_READ || CLTAPE_ARG_NUMBER(call, blocking) ||
        !cltape_transfers_window(engine, call->ticket, &window) || !cltape_sync_each_await(engine))
        return;
    struct cltape_offer offer = offer_at(engine, cltape_site_of(call));
    struct cltape_spans walk = cltape_spans_of_window(engine, window, &whole);
    cltape_lockstep_compare_output(&offer, &walk, &answer);
    if (answer.likeness > CLTAPE_UNREADABLE)
        judge(engine, &answer, offer.site, NULL);
}

static void note_watched(struct cltape_engine *engine, struct cltape_site site, const char *kernel)
{
    struct cltape_lockstep_peer *peer = peer_of(engine);
    if (!peer->plan.watched)
        return;
    struct cltape_memory_ref ref = cltape_memory_ref_find(engine, peer->plan.watched);
    if ((ref.mem || ref.allocation) && cltape_memory_ref_place(ref).storage)
        add_due(peer->due, (struct due){ref, site, kernel}, false);
}

static void settle_if_idle(struct cltape_engine *engine)
{
    if (peer_of(engine)->due->len && cltape_sync_each_await(engine))
        settle_all(engine);
}

static void before(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_lockstep_peer *peer = peer_of(engine);
    const struct cltape_call *call = invocation->call;
    if (!peer->due)
        peer->due = g_array_new(false, false, sizeof(struct due));
    if (peer->creation.call && cltape_function_enqueues(call->function)) {
        note_watched(engine, peer->creation, "");
        peer->creation.call = 0;
        settle_if_idle(engine);
    }
    if (call->number == peer->plan.stop_before)
        stop(engine);
    else if (call->number == peer->plan.focus && !peer->plan.only_outputs)
        compare_inputs(engine, invocation);
    if (peer->plan.compares_printf)
        cltape_launch_text_before(engine, &peer->unmarked, call);
}

static bool makes_empty_memory(const struct cltape_call *call)
{
    return call->function->operation == CLTAPE_OP_ALLOCATE ||
           (call->function->operation == CLTAPE_OP_CREATE_MEM &&
            !CLTAPE_ARG_NUMBER(call, host_ptr));
}

static void after(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_lockstep_peer *peer = peer_of(engine);
    const struct cltape_call *call = invocation->call;
    peer->totals.has_filled_memory |= makes_empty_memory(call);
    if (peer->plan.watched && invocation->described == peer->plan.watched)
        peer->creation = cltape_site_of(call);
    if (!invocation->queue && call->function->operation != CLTAPE_OP_SET_USER_EVENT)
        return;
    if (peer->plan.compares_printf)
        cltape_launch_text_after(engine, &peer->unmarked, invocation);
    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, call, kernel, KERNEL);
    note_results(engine, call);
    note_watched(engine, cltape_site_of(call), kernel ? cltape_kernel_name(kernel) : "");
    settle_if_idle(engine);
    if (cltape_engine_is_going(engine))
        compare_delivery(engine, call);
}

static bool output(const struct cltape_spans *start, struct cltape_site site)
{
    struct cltape_offer offer = offer_at(start->engine, site);
    struct cltape_answer answer;
    if (!cltape_content_size(start->record))
        return true;
    cltape_lockstep_compare_output(&offer, start, &answer);
    judge(start->engine, &answer, site, NULL);
    return cltape_engine_is_going(start->engine);
}

struct cltape_lockstep_peer cltape_lockstep_peer(struct cltape_lockstep_plan plan, int line,
                                                 bool leads)
{
    return (struct cltape_lockstep_peer){
        .observer = {.fills = true,
                     .fill = plan.fill,
                     .stop_before = plan.stop_before,
                     .descriptor = line,
                     .before = before,
                     .after = plan.only_outputs ? NULL : after,
                     .output = output,
                     .end = report},
        .plan = plan,
        .line = line,
        .leads = leads,
    };
}
