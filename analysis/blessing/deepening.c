#include "analysis/blessing/deepening.h"

#include "analysis/traces/new_trace.h"
#include "replayer/run/deep.h"
#include "replayer/run/observation.h"

#include <string.h>

/* A recorder counts its tickets from 1, and never gets this far. */
static const uint64_t first_ticket = UINT64_C(1) << 48;

struct deepening {
    struct cltape_composer composer;
    const GPtrArray *runs; /* one for each fill that the trace needs */
    uint64_t next;         /* the serial number of the first entry that is still to come */
    uint64_t open_calls;
    uint64_t undisturbed; /* the latest call, unless another has overlapped it */
};

/* Returns an entry's data, or NULL if there is no such entry. Unref it. */
static GBytes *split_entry(const struct cltape_run *run, uint64_t serial,
                           struct cltape_deep_label *label)
{
    GBytes *entry = cltape_run_entry(run, CLTAPE_LOG_LAUNCH_MEMORY, serial);
    size_t size = entry ? g_bytes_get_size(entry) : 0;
    if (size <= sizeof *label)
        return NULL;
    memcpy(label, g_bytes_get_data(entry, NULL), sizeof *label);
    return g_bytes_new_from_bytes(entry, sizeof *label, size - sizeof *label);
}

static struct cltape_value value_of(GBytes *bytes)
{
    return bytes ? cltape_bytes(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes))
                 : cltape_null;
}

static void add_entry(struct deepening *deepening, const struct cltape_deep_label *label,
                      uint64_t ticket)
{
    g_autoptr(GPtrArray) versions = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (guint i = 0; i < deepening->runs->len; i++) {
        struct cltape_deep_label own = {0};
        g_autoptr(GBytes) data = split_entry(deepening->runs->pdata[i], deepening->next, &own);
        bool is_same = own.call == label->call && own.object == label->object;
        g_ptr_array_add(versions, is_same ? g_steal_pointer(&data) : NULL);
    }
    g_autoptr(GBytes) mask = cltape_deep_mask((void *)versions->pdata, versions->len);
    struct cltape_deep_record record = {ticket,
                                        label->object,
                                        (unsigned)label->flags,
                                        value_of(versions->pdata[0]),
                                        value_of(mask),
                                        .sketch = label->sketch};
    cltape_composer_add(&deepening->composer, CLTAPE_RECORD_DEEP,
                        cltape_deep_fields(&deepening->composer.arena, record));
}

static uint64_t ticket_of(const struct cltape_call *call)
{
    bool needs_one = !call->ticket && call->function->operation == CLTAPE_OP_LAUNCH;
    return needs_one ? first_ticket + call->number : call->ticket;
}

/* Adds the call's entries that have these flags. A replay may make calls that overlap in another
 * order than their records have, so the entries of those are dropped. */
static void add_entries(struct deepening *deepening, const struct cltape_call *call, uint64_t flags)
{
    for (;; deepening->next++) {
        struct cltape_deep_label label;
        g_autoptr(GBytes) data = split_entry(deepening->runs->pdata[0], deepening->next, &label);
        if (!data || label.call != call->number || label.flags != flags)
            return;
        if (deepening->undisturbed == call->number)
            add_entry(deepening, &label, ticket_of(call));
    }
}

/* The entries of overlapping calls may come in another order than their LEAVEs. */
static void skip_entries_before(struct deepening *deepening, uint64_t call)
{
    for (;; deepening->next++) {
        struct cltape_deep_label label;
        g_autoptr(GBytes) data = split_entry(deepening->runs->pdata[0], deepening->next, &label);
        if (!data || label.call >= call)
            return;
    }
}

static void take(struct deepening *deepening, const struct cltape_record *record)
{
    if (record->type == CLTAPE_RECORD_ENTER) {
        struct cltape_call call = *record->call;
        call.ticket = ticket_of(&call);
        deepening->undisturbed = deepening->open_calls++ ? 0 : call.number;
        cltape_composer_enter(&deepening->composer, &call);
    } else if (record->type == CLTAPE_RECORD_LEAVE) {
        deepening->open_calls--;
        if (deepening->undisturbed)
            skip_entries_before(deepening, record->call->number);
        add_entries(deepening, record->call, CLTAPE_CONTENT_BEFORE_LAUNCH);
        cltape_composer_leave(&deepening->composer, record->call);
        add_entries(deepening, record->call, 0);
    } else {
        if (record->type == CLTAPE_RECORD_CALLBACK)
            deepening->undisturbed = 0;
        cltape_composer_add(&deepening->composer, record->type, record->fields);
    }
}

/* A run that goes astray with a fill has fewer entries, and the rest is then masked. A trace whose
 * replays get zeroes needs no other fill. */
static bool make_runs(struct cltape_replay_setup setup, GPtrArray *runs, struct cltape_error *error)
{
    g_autoptr(cltape_plan) plan = cltape_plan_prepare(setup, error);
    size_t count = setup.prescan->blessing.has_noise ? CLTAPE_MASK_FILL_COUNT : 1;
    while (runs->len < count) {
        struct cltape_task task = {cltape_mask_fills[runs->len],
                                   .observer = CLTAPE_OBSERVE_LAUNCH_MEMORY};
        struct cltape_run *run = cltape_observe(plan, task, error);
        if (!run)
            return false;
        g_ptr_array_add(runs, run);
    }
    return true;
}

bool cltape_deepen(struct cltape_replay_setup setup, char **reason, struct cltape_error *error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)cltape_run_destroy);
    if (!make_runs(setup, runs, error))
        return false;
    const struct cltape_run *zeroed = runs->pdata[0];
    if (zeroed->findings.verdict != CLTAPE_VERDICT_MATCH) {
        *reason = cltape_findings_explain(&zeroed->findings);
        return true;
    }
    struct deepening deepening = {.runs = runs};
    const char *path = setup.prescan->path;
    if (!cltape_composer_begin(&deepening.composer, path, path, error))
        return false;
    while (cltape_composer_next(&deepening.composer))
        take(&deepening, &deepening.composer.record);
    return cltape_composer_finish(&deepening.composer);
}
