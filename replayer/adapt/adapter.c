#include "replayer/adapt/adapter.h"

#include "quirks/routes.h"
#include "replayer/adapt/steps.h"
#include "replayer/engine/operations/builds.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/queues.h"
#include "replayer/plan/abilities.h"

/* With this in its first slot, a driver's table is not the one that the loader uses. */
static const uint64_t loader_managed_tag = 0x4F50454E434C3331;

/* The extension's provisional revisions differ in signatures, flags and rules. */
static bool has_fitting_command_buffers(const struct cltape_engine *engine,
                                        const struct cltape_pairing *pairing,
                                        const struct cltape_function *function)
{
    const char *name = CLTAPE_COMMAND_BUFFER_EXTENSION;
    cl_version own = cltape_info_extension_version(&pairing->abilities, name);
    if (cltape_function_revision(cltape_function_find(function->name), own) != function)
        return false;
    return engine->options->is_strict ||
           (!engine->adaptation->needs_command_lists && pairing->device_info &&
            own == cltape_info_extension_version(pairing->device_info, name));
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
static cltape_entry_point find_function(struct cltape_host *host, size_t device,
                                        const struct cltape_function *function)
{
    const struct cltape_engine *engine = cltape_host_engine(host);
    const struct cltape_pairing *pairing = &engine->plan->pairings[device];
    const char *extension = cltape_function_extension(function);
    if (extension ? cltape_lacks_extension(pairing, extension)
                  : cltape_lacks_version(pairing, cltape_function_version(function)))
        return NULL;
    if (CLTAPE_HAS(function, input_value) && cltape_lacks_sub_groups(pairing))
        return NULL;
    if (g_strcmp0(extension, CLTAPE_COMMAND_BUFFER_EXTENSION) == 0 &&
        !has_fitting_command_buffers(engine, pairing, function))
        return NULL;
    if ((size_t)function->id < CLTAPE_SLOT_COUNT && engine->driver.slots[function->id])
        return is_slot_empty(pairing, function) ? NULL : engine->driver.slots[function->id];
    if (!engine->cl->clGetExtensionFunctionAddressForPlatform)
        return NULL;
    return cltape_entry_point_of(engine->cl->clGetExtensionFunctionAddressForPlatform(
        pairing->platform_handle, function->name));
}

static void mark_rule_used(struct cltape_engine *engine, const struct cltape_rule *rule)
{
    guint index;
    if (g_ptr_array_find((GPtrArray *)engine->options->rules, rule, &index) &&
        index < CLTAPE_MOST_RULES)
        engine->findings->fired_rules[index] = true;
}

static void report(const struct cltape_request *request, enum cltape_notice kind,
                   const struct cltape_rule *rule, const char *text)
{
    struct cltape_engine *engine = cltape_host_engine(request->host);
    if (rule)
        mark_rule_used(engine, rule);
    if (kind == CLTAPE_NOTICE_EDIT)
        cltape_mark_program_altered(request);
    if (kind == CLTAPE_NOTICE_FAILURE) {
        cltape_engine_refuse(engine, "%s", text);
    } else if (kind == CLTAPE_NOTICE_RISK) {
        cltape_engine_make_inconclusive(engine, text);
    } else if (kind == CLTAPE_NOTICE_NOTE) {
        cltape_remarks_add(&engine->findings->notes, "%s", text);
    } else if (!rule) {
        cltape_engine_adapt(engine, "%s", text);
    } else {
        /* Rules act under --strict too, where cltape_engine_adapt lists nothing. */
        g_autofree char *line = g_strdup_printf("rule %s: %s", rule->name, text);
        cltape_remarks_count(&engine->findings->adaptations, engine->site, line, 1);
    }
}

/* A build that failed when recorded must fail here too, so no rule may mend it. */
static struct cltape_host_program describe_program(const void *record)
{
    const struct cltape_recorded_program *program = record;
    bool has_origin =
        program->made_from == CLTAPE_FROM_BINARY && !program->is_tied && program->inputs->len;
    return (struct cltape_host_program){.name = cltape_object_label(program->id),
                                        .kernels = cltape_program_kernels(program),
                                        .origin = has_origin ? program->inputs->pdata[0] : NULL,
                                        .is_editable = program->options};
}

static struct cltape_host_kernel describe_kernel(const void *record)
{
    const struct cltape_object *kernel = record;
    return (struct cltape_host_kernel){cltape_kernel_name(kernel), kernel->kernel.has_exec_info};
}

static bool get_argument(const void *kernel, cl_uint index, struct cltape_host_argument *argument)
{
    const struct cltape_kernel_arg *parameter = cltape_parameter_at(kernel, index);
    if (!parameter)
        return false;
    *argument = (struct cltape_host_argument){.setter = parameter->setter,
                                              .size = parameter->size,
                                              .object_type = parameter->object_type};
    if (parameter->bytes)
        argument->value = g_bytes_get_data(parameter->bytes, NULL);
    else if (parameter->has_value)
        argument->value = CLTAPE_HAS(parameter->setter, arg_size) ? &parameter->word
                                                                  : cltape_pointer(parameter->word);
    if (parameter->argument.mem || parameter->argument.allocation) {
        argument->memory = cltape_memory_ref_describe(parameter->argument);
        argument->is_freed = !argument->memory.handle && !argument->memory.base;
    }
    return true;
}

static void *copy_kernel(const void *kernel, cl_kernel handle)
{
    struct cltape_object *copy = g_memdup2(kernel, sizeof *copy);
    copy->handle = handle;
    copy->kernel.parameters = cltape_parameters_copy(kernel);
    return copy;
}

static void free_kernel(void *copy)
{
    g_array_unref(((struct cltape_object *)copy)->kernel.parameters);
    g_free(copy);
}

static void list_allocations(struct cltape_host *host, cl_context context, GPtrArray *addresses)
{
    for (const struct cltape_allocation *any = NULL;
         (any = cltape_addresses_next(&cltape_host_engine(host)->addresses, any));)
        if (any->context == context)
            g_ptr_array_add(addresses, any->area.base);
}

static char *explain_build(struct cltape_host *host, cl_program program)
{
    return cltape_builds_first_error(cltape_host_engine(host), program);
}

/* The wait may be for any command so far, so it may last as long as the whole recording. */
static bool may_wait(struct cltape_host *host)
{
    struct cltape_engine *engine = cltape_host_engine(host);
    cltape_engine_restart_clock(engine, engine->site, engine->plan->prescan->duration_ns);
    return !cltape_events_are_blocking(engine);
}

static bool finish_queues(struct cltape_host *host)
{
    return cltape_queues_drain(cltape_host_engine(host));
}

static void prepare(struct cltape_request *request)
{
    bool builds = request->function->operation == CLTAPE_OP_BUILD;
    if (builds && cltape_request_is_varied(request))
        cltape_variation_choose_options(request);
    if (builds)
        cltape_compilation_fit_options(request);
    else if (cltape_function_takes_properties(request->function))
        cltape_properties_drop_unknown(request);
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
        engine->is_other_device |= !engine->plan->fallback->is_reference;
    else if (request->status != CL_SUCCESS)
        cltape_limits_check_listed_launch(request);
}

static void build_in_varied_run(struct cltape_request *request, cltape_step step)
{
    if (request->function->id == CLTAPE_ID_clLinkProgram && cltape_kept_binaries_load(request))
        return;
    step(request);
    cltape_kept_binaries_log(request);
}

/* Makes a call of a varied run. Its kernels may have a further parameter, or come from a binary. */
static void send_varied(struct cltape_request *request, cltape_step step)
{
    enum cltape_operation operation = request->function->operation;
    bool is_varied = cltape_request_is_varied(request);
    uint32_t variation = cltape_host_engine(request->host)->task->variation;
    if (operation == CLTAPE_OP_LAUNCH && variation & CLTAPE_VARY_ORDER)
        cltape_local_size_vary(request, variation >> CLTAPE_VARIATION_SEED_SHIFT);
    if (operation == CLTAPE_OP_LAUNCH && is_varied) {
        cltape_variation_set_argument(request);
        step(request);
        cltape_variation_check_launch(request);
    } else if (operation == CLTAPE_OP_BUILD) {
        build_in_varied_run(request, is_varied ? cltape_variation_build : step);
    } else if (operation != CLTAPE_OP_CREATE_PROGRAM || !cltape_kept_binaries_load(request)) {
        step(request);
    }
    request->makes_imitation |= operation == CLTAPE_OP_CREATE_KERNEL;
}

static void send_request(struct cltape_request *request)
{
    static const cltape_step steps[CLTAPE_OP_COUNT] = {
        [CLTAPE_OP_CREATE_MEM] = cltape_view_copies_create,
        [CLTAPE_OP_RETAIN] = cltape_view_copies_count_reference,
        [CLTAPE_OP_RELEASE] = cltape_view_copies_count_reference,
        [CLTAPE_OP_CREATE_PROGRAM] = cltape_compilation_create_program,
        [CLTAPE_OP_BUILD] = cltape_compilation_build,
        [CLTAPE_OP_SET_CALLBACK] = set_callback,
    };
    cltape_step step = steps[request->function->operation];
    if (request->kernel && cltape_function_enqueues(request->function))
        step = launch;
    step = step ? step : cltape_route_follow;
    if (cltape_host_engine(request->host)->task->is_varied)
        send_varied(request, step);
    else
        step(request);
    if (request->status != CL_SUCCESS && cltape_properties_drop_refused(request))
        step(request);
}

static const struct cltape_host_ops replay_ops = {
    .find_function = find_function,
    .report = report,
    .describe_program = describe_program,
    .describe_kernel = describe_kernel,
    .get_argument = get_argument,
    .copy_kernel = copy_kernel,
    .free_kernel = free_kernel,
    .list_allocations = list_allocations,
    .explain_build = explain_build,
    .may_wait = may_wait,
    .finish_queues = finish_queues,
    .prepare = prepare,
    .surround = cltape_view_copies_surround,
    .send = send_request,
};

/* The commands in a driver's own command buffer run where no adaptation can reach them. */
static bool needs_command_lists(const struct cltape_plan *plan)
{
    const GPtrArray *needs = plan->prescan->needs.list;
    for (size_t i = 0; i < plan->pairing_count; i++) {
        if (plan->pairings[i].quirks.keys & CLTAPE_KEY_BIT(max_local_size))
            return true;
        for (guint at = 0; at < needs->len; at++) {
            const struct cltape_need *need = needs->pdata[at];
            if (need->kind == CLTAPE_NEED_ALIGNMENT &&
                cltape_lacks_alignment(&plan->pairings[i], need->detail))
                return true;
        }
    }
    return plan->fallback || plan->options->may_change_local_size;
}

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
    CLTAPE_FOR_EACH_RULE (rule, &pairing->quirks, CLTAPE_KEY_BIT(warn) | CLTAPE_LIMIT_KEYS)
        if (cltape_rule_covers(
                rule, (const char *const *)engine->plan->prescan->program_table.kernels->pdata))
            mark_rule_used(engine, rule);
}

static void begin(struct cltape_engine *engine)
{
    const struct cltape_plan *plan = engine->plan;
    size_t count = cltape_plan_all_pairings(plan);
    struct cltape_host_device *devices = g_new0(struct cltape_host_device, count);
    for (size_t i = 0; i < count; i++) {
        devices[i].handle = plan->pairings[i].device_handle;
        devices[i].quirks = plan->pairings[i].quirks;
    }
    engine->adaptation = g_new(struct cltape_adaptation, 1);
    *engine->adaptation = (struct cltape_adaptation){
        .host = {.ops = &replay_ops,
                 .cl = engine->cl,
                 .devices = devices,
                 .device_count = plan->pairing_count,
                 .has_fallback = plan->fallback,
                 .scratch = cltape_worker_scratch(engine->worker),
                 .applied_edits = plan->prescan->changes.edits,
                 .uses_function = plan->prescan->needs.uses_function,
                 .fills_in_for_functions = !engine->options->is_strict},
        .engine = engine,
        .needs_command_lists = needs_command_lists(plan),
    };
    for (size_t i = 0; i < plan->pairing_count; i++)
        list_pairing(engine, &plan->pairings[i]);
    if (engine->task->observer != CLTAPE_OBSERVE_BINARIES)
        cltape_preflight_run(engine);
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
};
