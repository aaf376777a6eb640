#include "replayer/adapt/host.h"

#include "quirks/routes.h"
#include "replayer/engine/operations/builds.h"
#include "replayer/engine/operations/events.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/engine/operations/parameters.h"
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
    if ((size_t)function->id < CLTAPE_SLOT_COUNT && engine->playback->driver.slots[function->id])
        return is_slot_empty(pairing, function) ? NULL
                                                : engine->playback->driver.slots[function->id];
    if (!engine->cl->clGetExtensionFunctionAddressForPlatform)
        return NULL;
    return cltape_entry_point_of(engine->cl->clGetExtensionFunctionAddressForPlatform(
        pairing->platform_handle, function->name));
}

void cltape_mark_rule_used(struct cltape_engine *engine, const struct cltape_rule *rule)
{
    guint index;
    if (g_ptr_array_find((GPtrArray *)engine->options->rules, rule, &index) &&
        index < CLTAPE_MOST_RULES)
        engine->findings->fired_rules[index] = true;
}

void cltape_mark_program_altered(const struct cltape_request *request)
{
    const struct cltape_recorded_program *program = request->program;
    if (!cltape_request_is_for_fallback(request))
        cltape_object_declare(cltape_host_engine(request->host), program->id)->program.is_altered =
            true;
}

static void report(const struct cltape_request *request, enum cltape_notice kind,
                   const struct cltape_rule *rule, const char *text)
{
    struct cltape_engine *engine = cltape_host_engine(request->host);
    if (rule)
        cltape_mark_rule_used(engine, rule);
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

static bool has_edits(struct cltape_host *host, const struct cltape_rule *rule)
{
    return cltape_rule_is_applied(rule, cltape_host_engine(host)->plan->prescan->changes.edits);
}

/* The commands in a driver's own command buffer run where no adaptation can reach them. */
static bool needs_command_lists(const struct cltape_plan *plan)
{
    const GPtrArray *needs = plan->prescan->needs.list;
    for (size_t i = 0; i < plan->pairing_count; i++)
        for (guint at = 0; at < needs->len; at++) {
            const struct cltape_need *need = needs->pdata[at];
            if (need->kind == CLTAPE_NEED_ALIGNMENT &&
                cltape_lacks_alignment(&plan->pairings[i], need->detail))
                return true;
        }
    return plan->fallback || plan->options->may_change_local_size;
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
    .has_edits = has_edits,
};

struct cltape_adaptation *cltape_adaptation_create(struct cltape_engine *engine)
{
    const struct cltape_plan *plan = engine->plan;
    size_t count = plan->pairing_count + (plan->fallback != NULL);
    struct cltape_host_device *devices = g_new0(struct cltape_host_device, count);
    for (size_t i = 0; i < count; i++) {
        devices[i].handle = plan->pairings[i].device_handle;
        devices[i].quirks = plan->pairings[i].quirks;
    }
    struct cltape_adaptation *adaptation = g_new(struct cltape_adaptation, 1);
    *adaptation = (struct cltape_adaptation){
        .host = {.ops = &adaptation->ops,
                 .cl = engine->cl,
                 .devices = devices,
                 .device_count = plan->pairing_count,
                 .has_fallback = plan->fallback,
                 .scratch = cltape_worker_scratch(engine->playback->worker),
                 .uses_function = plan->prescan->needs.uses_function,
                 .fills_in_for_functions = !engine->options->is_strict},
        .ops = replay_ops,
        .engine = engine,
        .needs_command_lists = needs_command_lists(plan),
        .shrunk_programs = g_hash_table_new(NULL, NULL),
    };
    return adaptation;
}
