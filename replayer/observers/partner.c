#include "replayer/observers/partner.h"

#include "replayer/observers/offers.h"
#include "replayer/observers/pacer.h"
#include "replayer/operations/kernels.h"
#include "replayer/operations/parameters.h"
#include "replayer/operations/reached.h"

struct due {
    struct cltape_holder holder;
    struct cltape_site site;
    const char *kernel; /* interned, or NULL */
};

static struct cltape_partner *partner_of(const struct cltape_engine *engine)
{
    return CLTAPE_CONTAINER_OF(engine->observer, struct cltape_partner, observer);
}

static void report(struct cltape_engine *engine)
{
    const struct cltape_partner *partner = partner_of(engine);
    cltape_deposit(engine, CLTAPE_DEPOSIT_TOTALS, 0, &partner->totals, sizeof partner->totals);
    if (partner->worst.difference.call)
        cltape_deposit(engine, CLTAPE_DEPOSIT_FINDING, CLTAPE_FOUND_WORST, &partner->worst,
                       sizeof partner->worst);
}

static void stop(struct cltape_engine *engine)
{
    report(engine);
    if (cltape_engine_is_going(engine))
        engine->findings->verdict = CLTAPE_VERDICT_MATCH;
}

static void keep(struct cltape_engine *engine, enum cltape_lockstep_finding kind,
                 const struct cltape_deviation *deviation)
{
    struct cltape_partner *partner = partner_of(engine);
    if (!partner->has_found[kind])
        cltape_deposit(engine, CLTAPE_DEPOSIT_FINDING, kind, deviation, sizeof *deviation);
    partner->has_found[kind] = true;
}

static void keep_small(struct cltape_engine *engine, enum cltape_lockstep_finding kind,
                       const struct cltape_deviation *deviation)
{
    struct cltape_deviation *worst = &partner_of(engine)->worst;
    keep(engine, kind, deviation);
    if (!worst->difference.call ||
        deviation->difference.spread.worst_error > worst->difference.spread.worst_error)
        *worst = *deviation;
}

static void judge(struct cltape_engine *engine, struct cltape_answer *answer,
                  struct cltape_site site, const char *kernel)
{
    struct cltape_partner *partner = partner_of(engine);
    struct cltape_deviation *deviation = &answer->deviation;
    if (!cltape_lockstep_judges(&partner->plan, site.call, kernel))
        return;
    partner->totals.compared += answer->likeness != CLTAPE_UNREADABLE;
    partner->totals.unreadable += answer->likeness == CLTAPE_UNREADABLE;
    if (answer->likeness != CLTAPE_UNREADABLE && site.call == partner->plan.focus)
        cltape_deposit(engine, CLTAPE_DEPOSIT_FOCUS, 0, NULL, 0);
    if (answer->likeness <= CLTAPE_UNREADABLE)
        return;
    if (kernel)
        g_strlcpy(deviation->difference.kernel, kernel, sizeof deviation->difference.kernel);
    bool is_judged = !partner->plan.focus || partner->plan.focus == site.call;
    if (answer->likeness == CLTAPE_ROUNDED && !(partner->plan.is_exact && is_judged)) {
        partner->totals.drifted++;
        keep_small(engine, CLTAPE_FOUND_DRIFT, deviation);
    } else if (is_judged && *deviation->doubt && !partner->plan.is_exact) {
        keep_small(engine, CLTAPE_FOUND_DOUBT, deviation);
    } else if (is_judged) {
        if (partner->first_unseen && partner->first_unseen != partner->last_command) {
            partner->totals.first_suspect = partner->first_unseen;
            partner->totals.last_suspect = partner->last_command;
        }
        keep(engine, CLTAPE_FOUND_FAULT, deviation);
        stop(engine);
    }
}

static struct cltape_offer offer_at(struct cltape_engine *engine, struct cltape_site site)
{
    const struct cltape_partner *partner = partner_of(engine);
    return (struct cltape_offer){engine, partner->line, partner->leads, site, true};
}

static bool is_readable(struct cltape_holder holder)
{
    return (holder.mem ? holder.mem->handle != NULL : holder.allocation->is_live) &&
           !cltape_holder_place(holder).storage->writable_mappings;
}

static void compare_inputs(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    g_autoptr(GArray) reach = cltape_reached_by(engine, invocation->call);
    struct cltape_offer offer = offer_at(engine, cltape_site_of(invocation->call));
    bool is_whole = cltape_pacer_await(engine);
    offer.takes_over = false;
    for (guint i = 0; is_whole && i < reach->len && cltape_engine_is_going(engine); i++) {
        struct cltape_holder holder = g_array_index(reach, struct cltape_reached, i).holder;
        struct cltape_answer answer = {.likeness = CLTAPE_UNREADABLE};
        if (is_readable(holder))
            cltape_offer_holder(&offer, holder, &answer);
        is_whole = answer.likeness != CLTAPE_UNREADABLE;
        if (answer.likeness > CLTAPE_UNREADABLE)
            keep(engine, CLTAPE_FOUND_INPUT, &answer.deviation);
    }
    partner_of(engine)->totals.has_compared_inputs = is_whole;
}

/* What several commands wrote before it could be read is put down to the last of them. */
static void add_due(GArray *list, struct due due, bool is_written)
{
    for (guint i = 0; i < list->len; i++) {
        struct cltape_holder known = g_array_index(list, struct due, i).holder;
        if (known.mem != due.holder.mem || known.allocation != due.holder.allocation)
            continue;
        if (is_written)
            g_array_append_val(g_array_remove_index(list, i), due);
        return;
    }
    cltape_object_hold(due.holder.mem);
    g_array_append_val(list, due);
}

/* A kernel may spoil what it should only read. */
static void note_results(struct cltape_engine *engine, const struct cltape_call *call)
{
    struct cltape_partner *partner = partner_of(engine);
    g_autoptr(GArray) reach = cltape_reached_by(engine, call);
    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, call, kernel, KERNEL);
    for (guint i = 0; i < reach->len; i++) {
        struct cltape_reached reached = g_array_index(reach, struct cltape_reached, i);
        const char *name = kernel ? cltape_kernel_name(kernel) : "";
        bool runs_kernels = call->function->operation == CLTAPE_OP_RUN_COMMAND_BUFFER;
        if (!reached.is_written && !kernel && !runs_kernels)
            continue;
        partner->last_command = call->number;
        if (engine->gates && !partner->first_unseen)
            partner->first_unseen = call->number;
        add_due(partner->due,
                (struct due){reached.holder, cltape_site_of(call), runs_kernels ? NULL : name},
                reached.is_written);
    }
}

static bool settle(struct cltape_engine *engine, const struct due *due)
{
    struct cltape_offer offer = offer_at(engine, due->site);
    struct cltape_answer answer;
    if (!is_readable(due->holder))
        return due->holder.mem ? !due->holder.mem->handle : !due->holder.allocation->is_live;
    cltape_offer_holder(&offer, due->holder, &answer);
    judge(engine, &answer, due->site, due->kernel);
    return true;
}

static void settle_all(struct cltape_engine *engine)
{
    struct cltape_partner *partner = partner_of(engine);
    for (guint i = 0; i < partner->due->len && cltape_engine_is_going(engine);) {
        struct due due = g_array_index(partner->due, struct due, i);
        if (!settle(engine, &due)) {
            i++;
            continue;
        }
        g_array_remove_index(partner->due, i);
        cltape_object_unhold(due.holder.mem);
    }
    partner->first_unseen = 0;
}

/* A later command may take a read's bytes before the program has waited for them. */
static void compare_delivery(struct cltape_engine *engine, const struct cltape_call *call)
{
    struct cltape_window window;
    struct cltape_whole whole;
    struct cltape_answer answer;
    if (call->function->operation != CLTAPE_OP_READ || CLTAPE_ARG_NUMBER(call, blocking) ||
        !cltape_transfers_window(engine, call->ticket, &window) || !cltape_pacer_await(engine))
        return;
    struct cltape_offer offer = offer_at(engine, cltape_site_of(call));
    struct cltape_spans walk = cltape_spans_of_window(engine, window, &whole);
    cltape_offer_output(&offer, &walk, &answer);
    if (answer.likeness > CLTAPE_UNREADABLE)
        judge(engine, &answer, offer.site, NULL);
}

static void note_watched(struct cltape_engine *engine, struct cltape_site site, const char *kernel)
{
    struct cltape_partner *partner = partner_of(engine);
    if (!partner->plan.watched)
        return;
    struct cltape_holder holder = cltape_holder_find(engine, partner->plan.watched);
    if ((holder.mem || holder.allocation) && cltape_holder_place(holder).storage)
        add_due(partner->due, (struct due){holder, site, kernel}, false);
}

static void settle_if_idle(struct cltape_engine *engine)
{
    if (partner_of(engine)->due->len && cltape_pacer_await(engine))
        settle_all(engine);
}

static void before(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_partner *partner = partner_of(engine);
    const struct cltape_call *call = invocation->call;
    if (!partner->due)
        partner->due = g_array_new(false, false, sizeof(struct due));
    if (partner->creation.call && cltape_function_enqueues(call->function)) {
        note_watched(engine, partner->creation, "");
        partner->creation.call = 0;
        settle_if_idle(engine);
    }
    if (call->number == partner->plan.stop_before)
        stop(engine);
    else if (call->number == partner->plan.focus && !partner->plan.only_outputs)
        compare_inputs(engine, invocation);
    if (partner->plan.compares_printf)
        cltape_launch_text_before(engine, &partner->unmarked, call);
}

static bool makes_empty_memory(const struct cltape_call *call)
{
    return call->function->operation == CLTAPE_OP_ALLOCATE ||
           (call->function->operation == CLTAPE_OP_CREATE_MEM &&
            !CLTAPE_ARG_NUMBER(call, host_ptr));
}

static void after(struct cltape_engine *engine, struct cltape_invocation *invocation)
{
    struct cltape_partner *partner = partner_of(engine);
    const struct cltape_call *call = invocation->call;
    partner->totals.has_filled_memory |= makes_empty_memory(call);
    if (partner->plan.watched && invocation->described == partner->plan.watched)
        partner->creation = cltape_site_of(call);
    if (!invocation->queue && call->function->operation != CLTAPE_OP_SET_USER_EVENT)
        return;
    if (partner->plan.compares_printf)
        cltape_launch_text_after(engine, &partner->unmarked, invocation);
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
    cltape_offer_output(&offer, start, &answer);
    judge(start->engine, &answer, site, NULL);
    return cltape_engine_is_going(start->engine);
}

struct cltape_partner cltape_partner(struct cltape_lockstep_plan plan, int line, bool leads)
{
    return (struct cltape_partner){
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
