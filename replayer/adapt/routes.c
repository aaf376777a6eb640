#include "replayer/adapt/routes.h"

#include "replayer/plan/abilities.h"

#include <string.h>

#define COMMAND_BUFFERS "cl_khr_command_buffer"

/* With this in its first slot, a driver's table is not the one that the loader uses. */
static const uint64_t loader_managed_tag = 0x4F50454E434C3331;

/* The first pattern that fits a function's name gives its extension. */
static const struct extension {
    const char *pattern, *name;
} extensions[] = {
    {"clCreateBufferNV", "cl_nv_create_buffer"},
    {"clCreateBufferWithPropertiesINTEL", "cl_intel_create_buffer_with_properties"},
    {"clCreateCommandQueueWithPropertiesKHR", "cl_khr_create_command_queue"},
    {"clCreateProgramWithILKHR", "cl_khr_il_program"},
    {"clEnqueueMigrateMemObjectEXT", "cl_ext_migrate_memobject"},
    {"clGetKernelSubGroupInfoKHR", "cl_khr_subgroups"},
    {"clGetKernelSuggestedLocalWorkSizeKHR", "cl_khr_suggested_local_work_size"},
    {"clGetMutableCommandInfoKHR", "cl_khr_command_buffer_mutable_dispatch"},
    {"clTerminateContextKHR", "cl_khr_terminate_context"},
    {"cl*Command*KHR", COMMAND_BUFFERS},
    {"cl*Device*EXT", "cl_ext_device_fission"},
    {"cl*Mem*INTEL", "cl_intel_unified_shared_memory"},
    {"cl*Semaphore*KHR", "cl_khr_semaphore"},
};

/* The first slot of each version, the newest first. */
static const struct release {
    enum cltape_function_id first;
    cl_uint major, minor;
} releases[] = {
    {CLTAPE_ID_clGetKernelSuggestedLocalWorkSize, 3, 1},
    {CLTAPE_ID_clCreateBufferWithProperties, 3, 0},
    {CLTAPE_ID_clSetProgramReleaseCallback, 2, 2},
    {CLTAPE_ID_clCloneKernel, 2, 1},
    {CLTAPE_ID_clCreateCommandQueueWithProperties, 2, 0},
    {CLTAPE_ID_clCreateSubDevices, 1, 2},
    {CLTAPE_ID_clSetEventCallback, 1, 1},
    {CLTAPE_ID_clGetPlatformIDs, 1, 0},
};

static const char *extension_of(const struct cltape_function *function)
{
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (g_pattern_match_simple(extensions[i].pattern, function->name))
            return extensions[i].name;
    return NULL;
}

static const struct release *release_of(const struct cltape_function *function)
{
    const struct release *release = releases;
    while (release->first > function->id)
        release++;
    return release;
}

struct cltape_label cltape_function_origin(const struct cltape_function *function)
{
    struct cltape_label label;
    const struct release *release = release_of(function);
    if (extension_of(function))
        g_strlcpy(label.text, extension_of(function), sizeof label.text);
    else
        g_snprintf(label.text, sizeof label.text, "OpenCL %u.%u", release->major, release->minor);
    return label;
}

/* Its provisional revisions differ in signatures, flags and rules. */
static bool has_fitting_command_buffers(const struct cltape_engine *engine,
                                        const struct cltape_pairing *pairing,
                                        const struct cltape_function *function)
{
    cl_version own = cltape_info_extension_version(&pairing->abilities, COMMAND_BUFFERS);
    if (cltape_function_revision(cltape_function_find(function->name), own) != function)
        return false;
    return engine->options->is_strict ||
           (!engine->adaptation->needs_plain_commands && pairing->device_info &&
            own == cltape_info_extension_version(pairing->device_info, COMMAND_BUFFERS));
}

/* Some drivers leave slots of their own version empty, and loaders call them all the same. */
static bool is_slot_empty(const struct cltape_pairing *pairing,
                          const struct cltape_function *function)
{
    const union cltape_dispatch *table = *(const union cltape_dispatch **)pairing->platform_handle;
    bool is_in_use = table->slots[CLTAPE_ID_clEnqueueNDRangeKernel] &&
                     (uintptr_t)table->slots[0] != loader_managed_tag;
    return !pairing->is_identical && is_in_use && function->id >= CLTAPE_ID_clSetEventCallback &&
           function->operation != CLTAPE_OP_LOOKUP && !table->slots[function->id];
}

/* Loaders and drivers give pointers for what they cannot do, so the device must claim it too. */
static cltape_entry_point look_up(const struct cltape_engine *engine,
                                  const struct cltape_pairing *pairing,
                                  const struct cltape_function *function)
{
    const char *extension = extension_of(function);
    const struct release *release = release_of(function);
    if (extension
            ? cltape_lacks_extension(pairing, extension)
            : cltape_lacks_version(pairing, CL_MAKE_VERSION(release->major, release->minor, 0)))
        return NULL;
    if (CLTAPE_HAS(function, input_value) && cltape_lacks_sub_groups(pairing))
        return NULL;
    if (g_strcmp0(extension, COMMAND_BUFFERS) == 0 &&
        !has_fitting_command_buffers(engine, pairing, function))
        return NULL;
    if ((size_t)function->id < CLTAPE_SLOT_COUNT && engine->playback->driver.slots[function->id])
        return is_slot_empty(pairing, function) ? NULL
                                                : engine->playback->driver.slots[function->id];
    if (!engine->cl->clGetExtensionFunctionAddressForPlatform)
        return NULL;
    return cltape_entry_point_of(engine->cl->clGetExtensionFunctionAddressForPlatform(
        pairing->platform_handle, function->name));
}

static const struct cltape_rule *rule_against(const struct cltape_pairing *pairing,
                                              const struct cltape_function *function)
{
    CLTAPE_FOR_EACH_RULE (rule, &pairing->quirks, CLTAPE_KEY_BIT(substitute))
        CLTAPE_FOR_EACH_SETTING (setting, rule, substitute)
            for (char **name = setting->texts; *name; name++)
                if (g_ascii_strcasecmp(*name, function->name) == 0)
                    return rule;
    return NULL;
}

/* An extension's functions share its objects, so either all are the driver's or none is. */
static struct cltape_route find_own(const struct cltape_engine *engine,
                                    const struct cltape_pairing *pairing,
                                    const struct cltape_function *function)
{
    const char *extension = extension_of(function);
    const bool *is_used = engine->plan->prescan->needs.uses_function;
    for (const struct cltape_function *other = cltape_functions;
         other < cltape_functions + CLTAPE_FUNCTION_COUNT; other++) {
        if (other != function &&
            (!extension || !is_used[other->id] || g_strcmp0(extension_of(other), extension) != 0))
            continue;
        const struct cltape_rule *rule = rule_against(pairing, other);
        if (rule || (!look_up(engine, pairing, other) && cltape_equivalent_find(other)))
            return (struct cltape_route){.is_known = true, .rule = rule};
    }
    return (struct cltape_route){.is_known = true,
                                 .entry_point = look_up(engine, pairing, function)};
}

static const struct cltape_equivalent *choose_equivalent(const struct cltape_engine *engine,
                                                         const struct cltape_pairing *pairing,
                                                         const struct cltape_function *function)
{
    for (const struct cltape_equivalent *equivalent = cltape_equivalent_find(function);
         equivalent && equivalent->function == function->id; equivalent++)
        if (equivalent->means == CLTAPE_NO_FUNCTION ||
            find_own(engine, pairing, &cltape_functions[equivalent->means]).entry_point)
            return equivalent;
    return NULL;
}

const struct cltape_route *cltape_route_find(struct cltape_engine *engine,
                                             const struct cltape_pairing *pairing,
                                             const struct cltape_function *function)
{
    if (!engine->adaptation->routes)
        engine->adaptation->routes =
            g_new0(struct cltape_route, (engine->plan->pairing_count + 1) * CLTAPE_FUNCTION_COUNT);
    struct cltape_route *route =
        &engine->adaptation
             ->routes[(pairing - engine->plan->pairings) * CLTAPE_FUNCTION_COUNT + function->id];
    if (route->is_known)
        return route;
    *route = find_own(engine, pairing, function);
    if (!route->entry_point && (route->rule || !engine->options->is_strict))
        route->equivalent = choose_equivalent(engine, pairing, function);
    return route;
}

/* An imitation follows the pointers that a driver would have checked first. */
static cl_int check_operands(const struct cltape_request *request)
{
#define LACKS(name) (CLTAPE_HAS(request->function, name) && !CLTAPE_WORD(request, name))
    if (LACKS(command_buffer))
        return CL_INVALID_COMMAND_BUFFER_KHR;
    if (LACKS(kernel))
        return CL_INVALID_KERNEL;
    bool lacks_queue = request->function->id == CLTAPE_ID_clCreateCommandBufferKHR &&
                       (LACKS(queues) || LACKS(num_queues));
    bool lacks_box = LACKS(region) || LACKS(buffer_origin) || LACKS(host_origin) ||
                     LACKS(src_origin) || LACKS(dst_origin) ||
                     (CLTAPE_HAS(request->function, region) && LACKS(ptr));
    return lacks_queue || lacks_box || LACKS(pattern) ? CL_INVALID_VALUE : CL_SUCCESS;
#undef LACKS
}

static void follow_equivalent(struct cltape_request *request, const struct cltape_route *route)
{
    const struct cltape_equivalent *equivalent = route->equivalent;
    g_autofree char *deed = cltape_equivalent_describe(equivalent);
    if (route->rule)
        cltape_log_rule_action(request->engine, route->rule, "%s", deed);
    else
        cltape_engine_adapt(request->engine, "%s", deed);
    request->status = equivalent->imitate ? check_operands(request) : CL_SUCCESS;
    request->makes_imitation = true;
    if (request->status != CL_SUCCESS)
        return;
    if (equivalent->imitate)
        equivalent->imitate(request);
    else if (equivalent->means != CLTAPE_NO_FUNCTION)
        cltape_route_follow_as(request, equivalent->means);
}

void cltape_route_follow(struct cltape_request *request)
{
    const struct cltape_route *route =
        cltape_route_find(request->engine, request->pairing, request->function);
    if (route->entry_point) {
        cltape_request_send(request, route->entry_point);
    } else if (route->equivalent) {
        follow_equivalent(request, route);
    } else {
        request->status = CL_INVALID_OPERATION;
        cltape_engine_refuse(request->engine, "this device lacks %s (%s); choose another with --on",
                             request->function->name,
                             cltape_function_origin(request->function).text);
    }
}

void cltape_route_delegate(struct cltape_request *request, struct cltape_request *other)
{
    cltape_route_follow(other);
    request->status = other->status;
    request->result = other->result;
}

void cltape_route_follow_as(struct cltape_request *request, enum cltape_function_id function)
{
    struct cltape_request other = cltape_request_as(request, function);
    cltape_route_delegate(request, &other);
}
