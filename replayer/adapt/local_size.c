#include "replayer/adapt/local_size.h"

#include "model/programs/code.h"
#include "replayer/adapt/fallback.h"
#include "replayer/adapt/routes.h"
#include "replayer/adapt/usm.h"
#include "replayer/engine/operations/events.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/plan/abilities.h"

static const uint64_t launch_keys =
    CLTAPE_KEY_BIT(fallback) | CLTAPE_KEY_BIT(flush_every) | CLTAPE_KEY_BIT(finish_every);

static size_t next_divisor_below(size_t whole, size_t size)
{
    const size_t beyond_any_device = 1 << 16;
    size = MIN(size, beyond_any_device);
    do
        size--;
    while (size > 1 && whole % size);
    return MAX(size, 1);
}

/* Shrinks the largest dimension until all fits. False if the size is as good as it gets. */
static bool shrink(struct cltape_request *request, uint64_t most_items)
{
    const struct cltape_pairing *pairing = request->pairing;
    const size_t *global = CLTAPE_POINTER(request, global_work_size),
                 *recorded = CLTAPE_POINTER(request, local_work_size);
    if (!global)
        return false;
    size_t count = CLTAPE_WORD(request, work_dim),
           *local = cltape_room(request->arena, count, sizeof *local);
    bool has_changed = false,
         needs_even = cltape_lacks_feature(pairing, CLTAPE_FEATURE_UNEVEN_GROUPS);
    for (size_t axis = 0; axis < count; axis++) {
        local[axis] = MAX(recorded[axis], 1);
        while (cltape_lacks_amount(pairing, CL_DEVICE_MAX_WORK_ITEM_SIZES, axis, local[axis]) ||
               (needs_even && global[axis] % local[axis]))
            local[axis] = next_divisor_below(global[axis], local[axis]);
        has_changed |= local[axis] != recorded[axis];
    }
    for (;; has_changed = true) {
        size_t items = 1, largest = 0;
        for (size_t axis = 0; axis < count; axis++) {
            items *= local[axis];
            largest = local[axis] >= local[largest] ? axis : largest;
        }
        if (items <= MAX(most_items, 1))
            break;
        local[largest] = next_divisor_below(global[largest], local[largest]);
    }
    if (has_changed)
        CLTAPE_WORD(request, local_work_size) = (uintptr_t)local;
    return has_changed;
}

static void note_shrinking(const struct cltape_request *request)
{
    struct cltape_object *kernel = request->kernel;
    cltape_engine_adapt(request->engine, "kernel %s runs with a smaller local size",
                        cltape_kernel_name(kernel));
    if (!kernel->kernel.has_shrunk && cltape_code_may_see_groups(kernel->kernel.program))
        cltape_engine_make_inconclusive(
            request->engine,
            "--any-local-size changed the work-groups of a kernel that may depend on them");
    kernel->kernel.has_shrunk = true;
}

/* The kernel's own limit is only heeded after a refusal, since drivers understate it. */
static void run_with_any_local_size(struct cltape_request *request)
{
    size_t most = cltape_info_number(&request->pairing->abilities, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    if (shrink(request, most))
        note_shrinking(request);
    cltape_route_follow(request);
    if (request->status != CL_INVALID_WORK_GROUP_SIZE && request->status != CL_OUT_OF_RESOURCES)
        return;
    request->engine->cl->clGetKernelWorkGroupInfo(
        CLTAPE_POINTER(request, kernel), request->pairing->device_handle, CL_KERNEL_WORK_GROUP_SIZE,
        sizeof most, &most, NULL);
    if (!shrink(request, most))
        return;
    note_shrinking(request);
    cltape_route_follow(request);
}

void cltape_launches_run_here(struct cltape_request *request)
{
    if (request->engine->options->may_change_local_size &&
        CLTAPE_WORD_OR_0(request, local_work_size))
        run_with_any_local_size(request);
    else
        cltape_route_follow(request);
}

const struct cltape_rule *cltape_launches_diversion(const struct cltape_pairing *pairing,
                                                    const char *const *kernels)
{
    CLTAPE_FOR_EACH_RULE (rule, &pairing->quirks, CLTAPE_KEY_BIT(fallback))
        if (cltape_rule_covers(rule, kernels))
            return rule;
    return NULL;
}

/* Names are matched once for each kernel and device. */
static const GPtrArray *rules_for(const struct cltape_request *request)
{
    struct cltape_object *kernel = request->kernel;
    if (kernel->kernel.ruled_on == request->pairing)
        return kernel->kernel.rules;
    kernel->kernel.ruled_on = request->pairing;
    kernel->kernel.rules = g_ptr_array_new();
    CLTAPE_FOR_EACH_RULE (rule, &request->pairing->quirks, launch_keys)
        if (cltape_rule_covers(rule, (const char *[]){cltape_kernel_name(kernel), NULL}))
            g_ptr_array_add(kernel->kernel.rules, (void *)rule);
    return kernel->kernel.rules;
}

static bool is_due(const struct cltape_rule *rule, enum cltape_key key, uint64_t launches)
{
    const struct cltape_setting *every = cltape_rule_next(rule, key, NULL);
    return every && launches % every->number == 0;
}

static void synchronise(const struct cltape_request *request, const struct cltape_rule *rule)
{
    struct cltape_engine *engine = request->engine;
    if (!engine->adaptation->launch_counts)
        engine->adaptation->launch_counts = g_hash_table_new(NULL, NULL);
    uint64_t launches = (uintptr_t)g_hash_table_lookup(engine->adaptation->launch_counts, rule) + 1;
    g_hash_table_insert(engine->adaptation->launch_counts, (void *)rule, cltape_pointer(launches));
    bool finishes = is_due(rule, CLTAPE_KEY_finish_every, launches);
    if (!finishes && !is_due(rule, CLTAPE_KEY_flush_every, launches))
        return;
    /* Behind a gate, a finish would never return. */
    finishes &= !cltape_events_are_blocking(engine);
    cltape_log_rule_action(engine, rule, "the queue is %s after a launch",
                           finishes ? "finished" : "flushed");
    cltape_engine_restart_clock(engine, engine->site, engine->plan->prescan->duration_ns);
    (finishes ? engine->cl->clFinish : engine->cl->clFlush)(CLTAPE_POINTER(request, command_queue));
}

static bool divert(struct cltape_request *request, const struct cltape_rule *rule)
{
    struct cltape_engine *engine = request->engine;
    const char *name = cltape_kernel_name(request->kernel);
    if (!engine->plan->fallback) {
        cltape_mark_rule_used(engine, rule);
        cltape_remarks_add(
            &engine->findings->notes,
            "rule %s would run kernel %s on another device; name one with --fallback", rule->name,
            name);
        return false;
    }
    cltape_log_rule_action(engine, rule, "kernel %s runs on the fallback device", name);
    cltape_fallback_launch(request);
    return true;
}

void cltape_launches_run(struct cltape_request *request)
{
    cltape_usm_declare_pointees(request);
    const GPtrArray *rules =
        request->pairing->quirks.keys & launch_keys ? rules_for(request) : NULL;
    bool is_diverted = false;
    for (guint i = 0; rules && i < rules->len && !is_diverted; i++) {
        const struct cltape_rule *rule = rules->pdata[i];
        is_diverted = rule->keys & CLTAPE_KEY_BIT(fallback) && divert(request, rule);
    }
    if (!is_diverted)
        cltape_launches_run_here(request);
    for (guint i = 0; rules && i < rules->len && request->status == CL_SUCCESS; i++)
        synchronise(request, rules->pdata[i]);
}
