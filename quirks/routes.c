#include "quirks/routes.h"

/* The first pattern that fits a function's name gives its extension. */
static const struct {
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
    {"cl*Command*KHR", CLTAPE_COMMAND_BUFFER_EXTENSION},
    {"cl*Device*EXT", "cl_ext_device_fission"},
    {"cl*Mem*INTEL", "cl_intel_unified_shared_memory"},
    {"cl*Semaphore*KHR", "cl_khr_semaphore"},
};

/* The dispatch table grew at its end, so each version begins at one slot. The newest is first. */
static const struct {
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

const char *cltape_function_extension(const struct cltape_function *function)
{
    for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
        if (g_pattern_match_simple(extensions[i].pattern, function->name))
            return extensions[i].name;
    return NULL;
}

cl_version cltape_function_version(const struct cltape_function *function)
{
    size_t i = 0;
    while (releases[i].first > function->id)
        i++;
    return CL_MAKE_VERSION(releases[i].major, releases[i].minor, 0);
}

struct cltape_label cltape_function_origin(const struct cltape_function *function)
{
    struct cltape_label label;
    const char *extension = cltape_function_extension(function);
    cl_version version = cltape_function_version(function);
    if (extension)
        g_strlcpy(label.text, extension, sizeof label.text);
    else
        g_snprintf(label.text, sizeof label.text, "OpenCL %u.%u", CL_VERSION_MAJOR(version),
                   CL_VERSION_MINOR(version));
    return label;
}

static const struct cltape_rule *find_substitute_rule(const struct cltape_quirks *quirks,
                                                      const struct cltape_function *function)
{
    CLTAPE_FOR_EACH_RULE (rule, quirks, CLTAPE_KEY_BIT(substitute))
        CLTAPE_FOR_EACH_SETTING (setting, rule, substitute)
            for (char **name = setting->texts; *name; name++)
                if (g_ascii_strcasecmp(*name, function->name) == 0)
                    return rule;
    return NULL;
}

/* An extension's functions share its objects, so either all are the driver's or none is. */
static struct cltape_route find_in_driver(struct cltape_host *host, size_t device,
                                          const struct cltape_function *function)
{
    const char *extension = cltape_function_extension(function);
    bool is_lacking = false;
    for (const struct cltape_function *other = cltape_functions;
         other < cltape_functions + CLTAPE_FUNCTION_COUNT; other++) {
        if (other != function && (!extension || !host->uses_function[other->id] ||
                                  g_strcmp0(cltape_function_extension(other), extension) != 0))
            continue;
        const struct cltape_rule *rule = find_substitute_rule(&host->devices[device].quirks, other);
        if (rule)
            return (struct cltape_route){.rule = rule};
        is_lacking |=
            !host->ops->find_function(host, device, other) && cltape_equivalent_find(other);
    }
    return (struct cltape_route){
        .entry_point = is_lacking ? NULL : host->ops->find_function(host, device, function)};
}

/* A command of an imitated command buffer finds its own route when it runs. */
static const struct cltape_equivalent *choose_equivalent(struct cltape_host *host, size_t device,
                                                         const struct cltape_function *function)
{
    for (const struct cltape_equivalent *equivalent = cltape_equivalent_find(function);
         equivalent && equivalent->function == function->id; equivalent++)
        if (equivalent->replacement == CLTAPE_NO_FUNCTION || CLTAPE_HAS(function, command_buffer) ||
            find_in_driver(host, device, &cltape_functions[equivalent->replacement]).entry_point)
            return equivalent;
    return NULL;
}

const struct cltape_route *cltape_route_find(struct cltape_host *host, size_t device,
                                             const struct cltape_function *function)
{
    struct cltape_route *route = &host->devices[device].routes[function->id];
    if (route->is_known)
        return route;
    struct cltape_route found = find_in_driver(host, device, function);
    if (!found.entry_point && (found.rule || host->fills_in_for_functions))
        found.equivalent = choose_equivalent(host, device, function);
    CLTAPE_LOCK_ACTIONS();
    if (!route->is_known) {
        route->entry_point = found.entry_point;
        route->equivalent = found.equivalent;
        route->rule = found.rule;
        route->is_known = true;
    }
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
    g_autofree char *text = cltape_equivalent_describe(equivalent);
    request->host->ops->report(request, CLTAPE_NOTICE_ACTION, route->rule, text);
    request->status = equivalent->imitate ? check_operands(request) : CL_SUCCESS;
    request->makes_imitation = true;
    if (request->status != CL_SUCCESS)
        return;
    if (equivalent->imitate)
        equivalent->imitate(request);
    else if (equivalent->replacement != CLTAPE_NO_FUNCTION)
        cltape_route_follow_as(request, equivalent->replacement);
}

void cltape_route_follow(struct cltape_request *request)
{
    const struct cltape_route *route =
        cltape_route_find(request->host, request->device, request->function);
    if (route->entry_point) {
        cltape_request_send(request, route->entry_point);
    } else if (route->equivalent) {
        follow_equivalent(request, route);
    } else {
        request->status = CL_INVALID_OPERATION;
        cltape_request_report(request, CLTAPE_NOTICE_FAILURE, NULL,
                              "this device lacks %s (%s); choose another with --on",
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

void cltape_chain_add(struct cltape_chain *chain, struct cltape_request *command, cltape_step step)
{
    struct cltape_request *original = chain->original;
    if (original->status != CL_SUCCESS)
        return;
    cl_event event = NULL;
    CLTAPE_WORD(command, command_queue) = (uintptr_t)chain->queue;
    CLTAPE_WORD(command, num_events_in_wait_list) =
        chain->tail ? 1 : CLTAPE_WORD(original, num_events_in_wait_list);
    CLTAPE_WORD(command, event_wait_list) =
        chain->tail ? (uintptr_t)&chain->tail : CLTAPE_WORD(original, event_wait_list);
    CLTAPE_WORD(command, event) = (uintptr_t)&event;
    if (CLTAPE_HAS(command->function, blocking))
        CLTAPE_WORD(command, blocking) = CL_FALSE;
    step(command);
    CLTAPE_WORD(command, event) = 0;
    original->status = command->status;
    if (chain->tail)
        original->host->cl->clReleaseEvent(chain->tail);
    chain->tail = command->status == CL_SUCCESS ? event : NULL;
}

void cltape_chain_end(struct cltape_chain *chain)
{
    struct cltape_request *original = chain->original;
    const cl_icd_dispatch *cl = original->host->cl;
    original->makes_imitation = true;
    if (!chain->tail) {
        struct cltape_request marker =
            cltape_request_as(original, CLTAPE_ID_clEnqueueMarkerWithWaitList);
        cltape_chain_add(chain, &marker, cltape_route_follow);
    }
    if (!chain->tail)
        return;
    if (CLTAPE_WORD_OR_0(original, blocking))
        original->status = cl->clWaitForEvents(1, &chain->tail);
    cl_event *wanted = CLTAPE_POINTER(original, event);
    if (wanted)
        *wanted = chain->tail;
    else
        cl->clReleaseEvent(chain->tail);
}
