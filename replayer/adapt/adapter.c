#include "replayer/adapt/adapter.h"

#include "replayer/adapt/abilities.h"
#include "replayer/adapt/compilation.h"
#include "replayer/adapt/fallback_programs.h"
#include "replayer/adapt/launches.h"
#include "replayer/adapt/properties.h"
#include "replayer/adapt/routes.h"
#include "replayer/adapt/shadows.h"
#include "replayer/adapt/usm.h"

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
    engine->has_merged_devices |= is_shared;
    if (pairing->device_info && (is_shared || !pairing->is_identical)) {
        g_autofree char *recorded =
            cltape_device_title(pairing->device_info, pairing->platform_info);
        cltape_engine_adapt(engine, "%s %sstands in for %s", chosen, is_shared ? "also " : "",
                            recorded);
    }
    engine->is_tolerant |= !pairing->is_reference;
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

void cltape_adapter_begin(struct cltape_engine *engine)
{
    engine->is_tolerant = engine->options->tolerance.is_given;
    engine->needs_plain_commands = needs_plain_commands(engine->playback);
    for (size_t i = 0; i < engine->plan->pairing_count; i++)
        list_pairing(engine, &engine->plan->pairings[i]);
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
