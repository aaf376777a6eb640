#include "replayer/adapt/adapter.h"

#include "quirks/actions.h"
#include "quirks/equivalents.h"
#include "quirks/routes.h"
#include "replayer/adapt/compilation.h"
#include "replayer/adapt/dialects.h"
#include "replayer/adapt/host.h"
#include "replayer/adapt/limits.h"
#include "replayer/adapt/local_size.h"
#include "replayer/adapt/preflight.h"
#include "replayer/adapt/properties.h"
#include "replayer/adapt/view_copies.h"
#include "replayer/engine/playback.h"

/* These actions hold from the start, and not at some call. */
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

static void prepare(struct cltape_request *request)
{
    switch (request->function->operation) {
    case CLTAPE_OP_CREATE_CONTEXT:
    case CLTAPE_OP_CREATE_QUEUE:
    case CLTAPE_OP_CREATE_MEM:
    case CLTAPE_OP_ALLOCATE:
        cltape_properties_drop_unknown(request);
        break;
    case CLTAPE_OP_BUILD:
        cltape_compilation_fit_options(request);
        break;
    default:
        break;
    }
}

/* OpenCL 3.0 lets a driver refuse some callbacks, and no replay depends on those. */
static void set_callback(struct cltape_request *request)
{
    cltape_route_follow(request);
    if (request->status == CL_INVALID_OPERATION && !cltape_request_pairing(request)->is_identical &&
        cltape_equivalent_find(request->function) &&
        cltape_engine_adapt(cltape_host_engine(request->host), "%s is left out",
                            request->function->name))
        request->status = CL_SUCCESS;
}

static void launch(struct cltape_request *request)
{
    struct cltape_engine *engine = cltape_host_engine(request->host);
    if (engine->options->may_change_local_size && CLTAPE_WORD_OR_0(request, local_work_size))
        cltape_local_size_launch(request);
    else
        cltape_route_follow(request);
    if (cltape_request_is_for_fallback(request))
        engine->is_tolerant |= !engine->plan->fallback->is_reference;
    else if (request->status != CL_SUCCESS)
        cltape_limits_check_listed_launch(request);
}

static void send_request(struct cltape_request *request)
{
    switch (request->function->operation) {
    case CLTAPE_OP_CREATE_MEM:
        cltape_view_copies_create(request);
        break;
    case CLTAPE_OP_RETAIN:
    case CLTAPE_OP_RELEASE:
        cltape_view_copies_count_reference(request);
        break;
    case CLTAPE_OP_CREATE_PROGRAM:
        cltape_compilation_create_program(request);
        break;
    case CLTAPE_OP_BUILD:
        cltape_compilation_build(request);
        break;
    case CLTAPE_OP_SET_CALLBACK:
        set_callback(request);
        break;
    default:
        if (request->kernel && cltape_function_enqueues(request->function))
            launch(request);
        else
            cltape_route_follow(request);
    }
}

static void begin(struct cltape_engine *engine)
{
    engine->adaptation = cltape_adaptation_create(engine);
    engine->adaptation->ops.prepare = prepare;
    engine->adaptation->ops.surround = cltape_view_copies_surround;
    engine->adaptation->ops.send = send_request;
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

static void call(struct cltape_engine *engine, struct cltape_request *request)
{
    request->host = &engine->adaptation->host;
    cltape_actions_apply(request);
}

static bool find(struct cltape_engine *engine, const struct cltape_pairing *pairing,
                 const struct cltape_function *function, cltape_entry_point *own)
{
    const struct cltape_route *route = cltape_route_find(
        &engine->adaptation->host, (size_t)(pairing - engine->plan->pairings), function);
    *own = route->entry_point;
    return cltape_route_exists(route);
}

const struct cltape_adapter cltape_adaptation = {
    .begin = begin,
    .find = find,
    .call = call,
    .leaves_out = cltape_limits_leave_out,
    .explain_status = cltape_limits_explain,
    .explain_dialect = cltape_dialect_explain_other_code,
    .explain_build_log = cltape_dialect_explain,
};
