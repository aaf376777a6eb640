#include "replayer/adapt/adapter.h"

#include "replayer/adapt/compilation.h"
#include "replayer/adapt/dialects.h"
#include "replayer/adapt/fallback_programs.h"
#include "replayer/adapt/limits.h"
#include "replayer/adapt/local_size.h"
#include "replayer/adapt/preflight.h"
#include "replayer/adapt/properties.h"
#include "replayer/adapt/routes.h"
#include "replayer/adapt/usm.h"
#include "replayer/adapt/view_copies.h"
#include "replayer/engine/playback.h"
#include "replayer/plan/abilities.h"

static const uint64_t standing_keys =
    CLTAPE_KEY_BIT(warn) | CLTAPE_KEY_BIT(max_work_group_size) |
    CLTAPE_KEY_BIT(max_mem_alloc_size) | CLTAPE_KEY_BIT(local_mem_size) |
    CLTAPE_KEY_BIT(add_extensions) | CLTAPE_KEY_BIT(remove_extensions);

static void list_pairing(struct cltape_engine *engine, const struct cltape_pairing *pairing)
{
    g_autofree char *chosen =
        cltape_device_title(&pairing->device->device_info, &pairing->device->platform_info);
    bool is_shared = false;
    for (const struct cltape_pairing *other = engine->plan->pairings; other < pairing; other++)
        is_shared |= other->device == pairing->device;
    if (pairing->device_info && (is_shared || !pairing->is_identical)) {
        g_autofree char *recorded =
            cltape_device_title(pairing->device_info, pairing->platform_info);
        cltape_engine_adapt(engine, "%s %sstands in for %s", chosen, is_shared ? "also " : "",
                            recorded);
    }
    CLTAPE_FOR_EACH_RULE (rule, &pairing->quirks, standing_keys)
        if (cltape_rule_covers(
                rule, (const char *const *)engine->plan->prescan->program_table.kernels->pdata))
            cltape_mark_rule_used(engine, rule);
}

/* A driver's own command buffers run out of the adapter's reach. */
static bool needs_plain_commands(const struct cltape_playback *playback)
{
    const GPtrArray *needs = playback->plan.prescan->needs.list;
    for (size_t i = 0; i < playback->plan.pairing_count; i++)
        for (guint at = 0; at < needs->len; at++) {
            const struct cltape_need *need = needs->pdata[at];
            if (need->kind == CLTAPE_NEED_ALIGNMENT &&
                cltape_lacks_alignment(&playback->plan.pairings[i], need->detail))
                return true;
        }
    return playback->plan.fallback || playback->plan.options->may_change_local_size;
}

static void begin(struct cltape_engine *engine)
{
    engine->adaptation = g_new0(struct cltape_adaptation, 1);
    engine->adaptation->needs_plain_commands = needs_plain_commands(engine->playback);
    for (size_t i = 0; i < engine->plan->pairing_count; i++)
        list_pairing(engine, &engine->plan->pairings[i]);
    if (engine->task->observer == CLTAPE_OBSERVE_BINARIES)
        return;
    cltape_preflight_run(engine);
    /* Only the compiler can tell what is left of a source after its conditions. A replay finds that
     * out at the build, and --check builds the programs that may need something. */
    if (engine->options->only_checks)
        cltape_playback_try_builds(engine, cltape_preflight_suspects(engine));
    cltape_preflight_conclude(engine);
}

static void call_for_program(struct cltape_request *request)
{
    struct cltape_request as_recorded = *request;
    if (request->function->operation == CLTAPE_OP_BUILD)
        cltape_compilation_amend_options(request);
    else
        cltape_compilation_amend_source(request);
    cltape_route_follow(request);
    bool is_refused = request->status == CL_BUILD_PROGRAM_FAILURE ||
                      request->status == CL_COMPILE_PROGRAM_FAILURE ||
                      request->status == CL_INVALID_BUILD_OPTIONS ||
                      request->status == CL_INVALID_COMPILER_OPTIONS;
    if (is_refused && request->function->operation == CLTAPE_OP_BUILD &&
        cltape_compilation_change_language(request))
        cltape_route_follow(request);
    const struct cltape_pairing *fallback = request->engine->plan->fallback;
    as_recorded.result = request->result;
    if (fallback && request->pairing != fallback && request->status == CL_SUCCESS)
        cltape_fallback_programs_mirror(&as_recorded);
}

/* OpenCL 3.0 lets a driver refuse these, and no replay depends on them. */
static void set_callback(struct cltape_request *request)
{
    cltape_route_follow(request);
    if (request->status == CL_INVALID_OPERATION && !request->pairing->is_identical &&
        cltape_equivalent_find(request->function) &&
        cltape_engine_adapt(request->engine, "%s is left out", request->function->name))
        request->status = CL_SUCCESS;
}

static void call_other(struct cltape_request *request)
{
    const struct cltape_function *function = request->function;
    if (function->id == CLTAPE_ID_clSetProgramSpecializationConstant)
        call_for_program(request);
    else if (cltape_function_enqueues(function))
        cltape_shadows_surround(request,
                                request->kernel ? cltape_launches_run : cltape_route_follow);
    else
        cltape_route_follow(request);
}

void cltape_adapter_call(struct cltape_request *request)
{
    switch (request->function->operation) {
    case CLTAPE_OP_CREATE_CONTEXT:
    case CLTAPE_OP_CREATE_QUEUE:
    case CLTAPE_OP_ALLOCATE:
        cltape_properties_amend(request);
        cltape_route_follow(request);
        break;
    case CLTAPE_OP_CREATE_MEM:
        cltape_properties_amend(request);
        cltape_shadows_create(request);
        break;
    case CLTAPE_OP_RETAIN:
    case CLTAPE_OP_RELEASE:
        cltape_shadows_count_reference(request);
        break;
    case CLTAPE_OP_CREATE_PROGRAM:
    case CLTAPE_OP_BUILD:
        call_for_program(request);
        break;
    case CLTAPE_OP_SET_EXEC_INFO:
        cltape_usm_set_exec_info(request);
        break;
    case CLTAPE_OP_SET_CALLBACK:
        set_callback(request);
        break;
    default:
        call_other(request);
    }
}

static void call(G_GNUC_UNUSED struct cltape_engine *engine, struct cltape_request *request)
{
    cltape_adapter_call(request);
}

static bool find(struct cltape_engine *engine, const struct cltape_pairing *pairing,
                 const struct cltape_function *function, cltape_entry_point *own)
{
    const struct cltape_route *route = cltape_route_find(engine, pairing, function);
    *own = route->entry_point;
    return cltape_route_exists(route);
}

const struct cltape_adapter cltape_adaptation = {
    .begin = begin,
    .find = find,
    .call = call,
    .leaves_out = cltape_limits_leave_out,
    .explain_status = cltape_limits_explain,
    .explain_dialect = cltape_dialect_doubt,
    .explain_build_log = cltape_dialect_explain,
};
