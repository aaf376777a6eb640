/* Tells a device that cannot do what another one did from a driver that gets it wrong.
 *
 * An error code alone excuses nothing. The call must ask for more than the device that refused it
 * says it has, or for an optional feature, whether that is the target or the recorded device. */
#include "replayer/adapt/steps.h"

#include "quirks/builds.h"
#include "replayer/engine/operations/builds.h"
#include "replayer/engine/operations/kernels.h"
#include "replayer/plan/abilities.h"

#include <inttypes.h>

/* Other processes and the driver use memory too, so a device may run out once the program holds one
 * of this many parts of it. A program that ran out when recorded takes whatever is free. */
enum {
    MEMORY_PARTS = 2,
    MEMORY_PARTS_IF_EXHAUSTED = 32,
    SURE_SVM_ALIGNMENT = sizeof(cl_long16),
};

struct launch_size {
    bool has_local;
    uint64_t global[CLTAPE_DIMENSIONS], local[CLTAPE_DIMENSIONS]; /* 0 in an unused dimension */
};

static bool is_launch(const struct cltape_call *call)
{
    return call->function->operation == CLTAPE_OP_LAUNCH;
}

static bool is_memory_error(cl_int status)
{
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
           status == CL_OUT_OF_HOST_MEMORY || status == CLTAPE_NULL_RESULT;
}

/* Returns the size of the new memory that a call asks for, or 0. */
static uint64_t requested_bytes(const struct cltape_call *call)
{
    if (call->function->operation == CLTAPE_OP_ALLOCATE)
        return CLTAPE_ARG_NUMBER(call, size);
    if (call->function->operation != CLTAPE_OP_CREATE_MEM)
        return 0;
    struct cltape_memory memory = cltape_memory_requested(call);
    return memory.parent ? 0 : memory.size;
}

static uint64_t bytes_held(const struct cltape_engine *engine)
{
    uint64_t bytes = 0;
    GHashTableIter objects;
    g_hash_table_iter_init(&objects, engine->objects.by_id);
    for (void *entry; g_hash_table_iter_next(&objects, NULL, &entry);) {
        const struct cltape_object *object = entry;
        if (cltape_id_type(object->id) == CLTAPE_MEM && object->handle && !object->mem.parent)
            bytes += object->mem.description.size;
    }
    for (const struct cltape_allocation *any = NULL;
         (any = cltape_addresses_next(&engine->addresses, any));)
        bytes += any->area.range.end - any->area.range.begin;
    return bytes;
}

static struct launch_size size_of_call(const struct cltape_call *call)
{
    struct launch_size size = {.has_local = cltape_value_length(CLTAPE_ARG(call, local_work_size))};
    for (size_t axis = 0; axis < CLTAPE_DIMENSIONS; axis++) {
        size.global[axis] = CLTAPE_ARG_ITEM(call, global_work_size, axis)->number;
        size.local[axis] = CLTAPE_ARG_ITEM(call, local_work_size, axis)->number;
    }
    return size;
}

static struct launch_size size_of_request(const struct cltape_request *request)
{
    const size_t *global = cltape_pointer(CLTAPE_WORD_OR_0(request, global_work_size)),
                 *local = cltape_pointer(CLTAPE_WORD_OR_0(request, local_work_size));
    struct launch_size size = {.has_local = local};
    for (size_t axis = 0; axis < MIN(CLTAPE_WORD_OR_0(request, work_dim), CLTAPE_DIMENSIONS);
         axis++) {
        size.global[axis] = global ? global[axis] : 0;
        size.local[axis] = local ? local[axis] : 0;
    }
    return size;
}

/* The recorded compiler has no limit that the recording did not meet, so it is not asked. */
static struct cltape_kernel_limits ask_kernel_limits(const struct cltape_engine *engine,
                                                     const struct cltape_pairing *pairing,
                                                     cl_kernel kernel)
{
    struct cltape_kernel_limits limits = {0};
    if (!kernel || pairing->is_identical)
        return limits;
    const cl_icd_dispatch *cl = engine->cl;
    cl_device_id device = pairing->device_handle;
    cl->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE,
                                 sizeof limits.group_items, &limits.group_items, NULL);
    cl->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                 sizeof limits.required_size, limits.required_size, NULL);
    cl->clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE,
                                 sizeof limits.local_bytes, &limits.local_bytes, NULL);
    return limits;
}

static bool is_launch_limit_error(cl_int status)
{
    return status == CL_INVALID_WORK_GROUP_SIZE || status == CL_INVALID_WORK_ITEM_SIZE ||
           status == CL_OUT_OF_RESOURCES;
}

/* Each exceeds_ function returns the limit that a call exceeds, in words that can follow "this
 * device", or NULL. */

static char *exceeds_amount(const struct cltape_pairing *pairing, cl_device_info limit,
                            size_t index, uint64_t amount)
{
    if (!cltape_lacks_amount(pairing, limit, index, amount))
        return NULL;
    return g_strdup_printf("has a %s of %" PRIu64 ", and the launch needs %" PRIu64,
                           cltape_constant_name(CLTAPE_GROUP_CONSTANT, limit),
                           cltape_ability_limit(&pairing->abilities, limit, index), amount);
}

/* Where the program leaves the local size open, the driver must choose one that fits. */
static uint64_t local_size(const struct cltape_kernel_limits *kernel,
                           const struct launch_size *size, size_t axis)
{
    return MAX(size->has_local ? size->local[axis] : kernel->required_size[axis], 1);
}

static char *exceeds_launch(const struct cltape_pairing *pairing,
                            const struct cltape_kernel_limits *kernel,
                            const struct launch_size *size)
{
    uint64_t items = 1;
    bool is_uneven = false;
    for (size_t axis = 0; axis < CLTAPE_DIMENSIONS; axis++) {
        if (!g_uint64_checked_mul(&items, items, local_size(kernel, size, axis)))
            items = UINT64_MAX;
        is_uneven |= size->global[axis] % local_size(kernel, size, axis) != 0;
    }
    char *excess = exceeds_amount(pairing, CL_DEVICE_MAX_WORK_GROUP_SIZE, 0, items);
    for (size_t axis = 0; !excess && axis < CLTAPE_DIMENSIONS; axis++)
        excess = exceeds_amount(pairing, CL_DEVICE_MAX_WORK_ITEM_SIZES, axis,
                                local_size(kernel, size, axis));
    if (excess)
        return excess;
    if (is_uneven && cltape_lacks_feature(pairing, CLTAPE_FEATURE_UNEVEN_GROUPS))
        return g_strdup("has no non-uniform work-groups");
    if (kernel->group_items && items > kernel->group_items)
        return g_strdup_printf("runs this kernel in work-groups of at most %zu items, and the "
                               "launch needs %" PRIu64,
                               kernel->group_items, items);
    return exceeds_amount(pairing, CL_DEVICE_LOCAL_MEM_SIZE, 0, kernel->local_bytes);
}

static char *exceeds_allocation(const struct cltape_pairing *pairing,
                                const struct cltape_call *call, cl_int status)
{
    uint64_t bytes = requested_bytes(call), alignment = CLTAPE_ARG_NUMBER(call, alignment);
    bool is_about_size = is_memory_error(status) || status == CL_INVALID_BUFFER_SIZE ||
                         status == CL_INVALID_IMAGE_SIZE;
    if (is_about_size && cltape_lacks_amount(pairing, CL_DEVICE_MAX_MEM_ALLOC_SIZE, 0, bytes))
        return g_strdup_printf(
            "has a CL_DEVICE_MAX_MEM_ALLOC_SIZE of %" PRIu64 ", and the call needs %" PRIu64,
            cltape_info_number(&pairing->abilities, CL_DEVICE_MAX_MEM_ALLOC_SIZE), bytes);
    if ((status == CLTAPE_NULL_RESULT || status == CL_INVALID_VALUE) && !pairing->is_identical &&
        alignment > SURE_SVM_ALIGNMENT)
        return g_strdup_printf("need not align memory to more than %d bytes", SURE_SVM_ALIGNMENT);
    if (status == CL_MISALIGNED_SUB_BUFFER_OFFSET &&
        cltape_lacks_alignment(pairing, CLTAPE_ARG_ITEM(call, buffer_create_info, 0)->number))
        return g_strdup("aligns sub-buffers more widely");
    return NULL;
}

/* Drivers may put an allocation off until a command uses the object. */
static char *exceeds_memory(const struct cltape_engine *engine,
                            const struct cltape_pairing *pairing, const struct cltape_call *call,
                            cl_int status)
{
    if (!is_memory_error(status) ||
        !(requested_bytes(call) || cltape_function_enqueues(call->function)))
        return NULL;
    uint64_t total = cltape_info_number(&pairing->abilities, CL_DEVICE_GLOBAL_MEM_SIZE);
    uint64_t needed = bytes_held(engine) + MIN(requested_bytes(call), total);
    uint64_t parts =
        engine->plan->prescan->exhausts_memory ? MEMORY_PARTS_IF_EXHAUSTED : MEMORY_PARTS;
    if (!total || needed <= total / parts)
        return NULL;
    return g_strdup_printf("has %" PRIu64 " bytes of memory for all who use it, and the program "
                           "needs %" PRIu64,
                           total, needed);
}

static char *exceeds_launch_here(const struct cltape_engine *engine,
                                 const struct cltape_invocation *invocation)
{
    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, invocation->call, kernel, KERNEL);
    struct cltape_kernel_limits limits =
        ask_kernel_limits(engine, invocation->pairing, kernel ? kernel->handle : NULL);
    struct launch_size size = size_of_call(invocation->call);
    return exceeds_launch(invocation->pairing, &limits, &size);
}

#define FOREIGN_BINARY                                                                            \
    "this driver does not take the program's binary; record again with --from-source, or give a " \
    "trace that built it with --programs-from"

/* The options that every compiler must take. Drivers differ in how they read quotes. */
#define CORE_OPTION                                                                               \
    "^(-[DI][^\"']*|-w|-Werror|-create-library|-enable-link-options|-cl-(std=CL1\\.1|mad-enable|" \
    "single-precision-constant|denorms-are-zero|opt-disable|no-signed-zeros|finite-math-only|"    \
    "unsafe-math-optimizations|fast-relaxed-math))$"

static bool takes_option(const struct cltape_pairing *pairing, const char *option)
{
    if (g_regex_match_simple("^-cl-std=CL\\d\\.\\d$", option, G_REGEX_RAW, 0))
        return !cltape_lacks_language(pairing, cltape_version_parse(option));
    if (g_str_equal(option, "-cl-kernel-arg-info"))
        return !cltape_lacks_version(pairing, CL_MAKE_VERSION(1, 2, 0));
    return g_regex_match_simple(CORE_OPTION, option, G_REGEX_RAW, 0);
}

static bool has_optional_option(const struct cltape_pairing *pairing, const char *options)
{
    g_autoptr(GPtrArray) words = cltape_options_split(options ? options : "");
    for (guint i = 0; i < words->len; i++)
        if (!takes_option(pairing, words->pdata[i]))
            return true;
    return false;
}

static bool has_optional_property(const struct cltape_call *call)
{
    const struct cltape_value *list = CLTAPE_ARG(call, properties);
    for (size_t i = 0; i < cltape_value_length(list); i += 2) {
        uint64_t name = list->items[i].number;
        if (name && name != CL_CONTEXT_PLATFORM && name != CL_QUEUE_PROPERTIES)
            return true;
    }
    return false;
}

static bool lacks_queue_flags(const struct cltape_pairing *pairing, const struct cltape_call *call)
{
    return cltape_lacking_bits(pairing, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
                               cltape_queue_properties_of(call));
}

/* Extensions have capabilities of their own, and these core calls may be left out. */
static bool is_optional_call(const struct cltape_call *call)
{
    const struct cltape_function *function = call->function;
    bool is_image_from_object =
        CLTAPE_HAS(function, image_desc) && cltape_memory_requested(call).parent;
    return (size_t)function->id >= CLTAPE_SLOT_COUNT || is_image_from_object ||
           function->operation == CLTAPE_OP_SET_QUEUE_PROPERTY ||
           function->operation == CLTAPE_OP_SET_EXEC_INFO ||
           function->id == CLTAPE_ID_clSetDefaultDeviceCommandQueue ||
           function->id == CLTAPE_ID_clSetProgramSpecializationConstant ||
           function->id == CLTAPE_ID_clTerminateContextKHR;
}

static bool is_foreign_binary(const struct cltape_engine *engine,
                              const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    bool creates = CLTAPE_HAS(call->function, binaries);
    const struct cltape_object *program = creates ? CLTAPE_RESULT(engine, call, PROGRAM)
                                                  : CLTAPE_OBJECT(engine, call, program, PROGRAM);
    if (call->status != CL_SUCCESS || (program && program->is_imitation))
        return false;
    const struct cltape_recorded_program *recorded = cltape_program_of(engine, call);
    bool builds = call->function->operation == CLTAPE_OP_BUILD && program && recorded &&
                  recorded->made_from == CLTAPE_FROM_BINARY;
    return invocation->status == CL_INVALID_BINARY ? creates || builds
                                                   : builds && !invocation->pairing->is_identical;
}

static bool lacks_tool(const struct cltape_pairing *pairing, cl_int status)
{
    return (status == CL_COMPILER_NOT_AVAILABLE &&
            !cltape_info_number(&pairing->abilities, CL_DEVICE_COMPILER_AVAILABLE)) ||
           (status == CL_LINKER_NOT_AVAILABLE &&
            !cltape_info_number(&pairing->abilities, CL_DEVICE_LINKER_AVAILABLE));
}

static bool divides_otherwise(const struct cltape_invocation *invocation)
{
    return invocation->call->function->operation == CLTAPE_OP_CREATE_SUB_DEVICES &&
           (!invocation->pairing->is_identical ||
            cltape_answers_otherwise(invocation->pairing, CL_DEVICE_MAX_COMPUTE_UNITS));
}

/* Returns a sentence on the optional feature that a failed call used, and that this device may
 * lack. It returns NULL if the call used only what every device must offer, or what this one says
 * it does. */
static const char *explain_lack_here(const struct cltape_engine *engine,
                                     const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_pairing *pairing = invocation->pairing;
    cl_int status = invocation->status;
    if (lacks_tool(pairing, status))
        return "this device has no compiler or no linker; choose another with --on";
    if (is_foreign_binary(engine, invocation))
        return FOREIGN_BINARY;
    if (divides_otherwise(invocation))
        return "this device divides in other ways";
    if (status == CL_INVALID_QUEUE_PROPERTIES && lacks_queue_flags(pairing, call))
        return "this device has other kinds of queues";
    if (cltape_is_option_error(status) && !pairing->is_identical &&
        (has_optional_option(pairing, cltape_value_text(CLTAPE_ARG(call, options))) ||
         has_optional_option(pairing, engine->options->build_options)))
        return "this compiler does not know one of the options";
    if (!cltape_has_other_features(pairing))
        return NULL;
    if (CLTAPE_HAS(call->function, il))
        return "this device takes other intermediate languages, or none";
    if ((status == CL_INVALID_PROPERTY || status == CL_INVALID_QUEUE_PROPERTIES) &&
        has_optional_property(call))
        return "this driver knows other properties";
    if ((status == CL_INVALID_OPERATION || status == CL_IMAGE_FORMAT_NOT_SUPPORTED) &&
        is_optional_call(call))
        return "this device has other optional features";
    return NULL;
}

/* A trace does not list the recorded device's image formats, so any refusal of one is believed. */
static bool may_have_lacked_image(const struct cltape_call *call, cl_int status)
{
    bool is_about_image =
        status == CL_INVALID_IMAGE_SIZE || status == CL_IMAGE_FORMAT_NOT_SUPPORTED ||
        (status == CL_INVALID_OPERATION && !cltape_function_enqueues(call->function));
    return is_about_image &&
           (CLTAPE_HAS(call->function, image_format) || cltape_function_enqueues(call->function));
}

/* Returns such a sentence on the recorded device, for a call that failed only when recorded. */
static const char *explain_recorded_lack(const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_function *function = call->function;
    struct cltape_pairing recorded = cltape_pairing_as_recorded(invocation->pairing);
    cl_int status = invocation->recorded_result.status;
    if (divides_otherwise(invocation))
        return "the recorded device divides in other ways";
    if (invocation->pairing->is_identical && !cltape_has_other_features(invocation->pairing))
        return NULL;
    bool was_lacking =
        may_have_lacked_image(call, status) || CLTAPE_HAS(function, il) ||
        CLTAPE_HAS(function, kernel_names) ||
        (status == CL_INVALID_OPERATION && !cltape_function_enqueues(function) &&
         (is_optional_call(call) || cltape_has_other_features(invocation->pairing))) ||
        (status == CL_INVALID_QUEUE_PROPERTIES && lacks_queue_flags(&recorded, call)) ||
        ((status == CL_INVALID_PROPERTY || status == CL_INVALID_QUEUE_PROPERTIES) &&
         has_optional_property(call)) ||
        (cltape_is_option_error(status) &&
         has_optional_option(&recorded, cltape_value_text(CLTAPE_ARG(call, options))));
    return was_lacking ? "the recorded device has other optional features" : NULL;
}

static char *explain_refusal_here(const struct cltape_engine *engine,
                                  const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    cl_int status = invocation->status;
    g_autofree char *excess = is_launch(call) && is_launch_limit_error(status)
                                  ? exceeds_launch_here(engine, invocation)
                                  : exceeds_allocation(invocation->pairing, call, status);
    bool may_shrink = excess && is_launch(call) && !strstr(excess, "CL_DEVICE_LOCAL_MEM_SIZE") &&
                      !engine->options->may_change_local_size;
    if (!excess)
        excess = exceeds_memory(engine, invocation->pairing, call, status);
    const char *feature = excess ? NULL : explain_lack_here(engine, invocation);
    if (excess || (feature && status != CL_COMPILER_NOT_AVAILABLE))
        cltape_engine_suggest_portable(engine);
    if (excess)
        return g_strconcat("this device ", excess, may_shrink ? CLTAPE_LOCAL_SIZE_HINT : "", NULL);
    char *other = feature ? g_strdup(feature) : cltape_versions_explain(invocation, true);
    return other ? other : cltape_builds_lack(engine, invocation);
}

/* A trace does not tell what else used the device, so a recorded lack of memory is believed. */
static bool ran_out_when_recorded(const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    cl_int status = invocation->recorded_result.status;
    if (!requested_bytes(call) && !cltape_function_enqueues(call->function))
        return false;
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
           (is_memory_error(status) && !invocation->pairing->is_identical);
}

static char *exceeds_launch_when_recorded(const struct cltape_invocation *invocation)
{
    struct cltape_pairing recorded = cltape_pairing_as_recorded(invocation->pairing);
    struct launch_size size = size_of_call(invocation->call);
    char *excess = exceeds_launch(&recorded, &invocation->recorded_limits, &size);
    if (!excess && size.has_local && !invocation->recorded_limits.group_items)
        return g_strdup("may run this kernel only in smaller work-groups");
    return excess;
}

/* The recorded device is excused only if this one is another, or has other limits now. */
static bool has_other_limits(const struct cltape_pairing *pairing)
{
    static const cl_device_info limits[] = {
        CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_MAX_WORK_ITEM_SIZES, CL_DEVICE_LOCAL_MEM_SIZE,
        CL_DEVICE_MAX_MEM_ALLOC_SIZE,  CL_DEVICE_MEM_BASE_ADDR_ALIGN,
    };
    bool differs = !pairing->is_identical;
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        differs |= cltape_answers_otherwise(pairing, limits[i]);
    return differs;
}

static char *explain_recorded_refusal(const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    struct cltape_pairing recorded = cltape_pairing_as_recorded(invocation->pairing);
    cl_int status = invocation->recorded_result.status;
    g_autofree char *excess = NULL;
    if (has_other_limits(invocation->pairing))
        excess = is_launch(call) && is_launch_limit_error(status)
                     ? exceeds_launch_when_recorded(invocation)
                     : exceeds_allocation(&recorded, call, status);
    if (excess)
        return g_strconcat("the recorded device ", excess, NULL);
    const char *lack = ran_out_when_recorded(invocation)
                           ? "the recorded device ran out of resources"
                           : explain_recorded_lack(invocation);
    return lack ? g_strdup(lack) : cltape_versions_explain(invocation, false);
}

/* Another vendor's driver may do more than it says, so only the recorded vendor's must keep to the
 * limits that it reports. */
static bool must_refuse_launch_too(const struct cltape_invocation *invocation)
{
    struct cltape_pairing advertised = *invocation->pairing;
    advertised.abilities = advertised.device->device_info;
    struct launch_size size = size_of_call(invocation->call);
    g_autofree char *excess = exceeds_launch(&advertised, &(struct cltape_kernel_limits){0}, &size);
    return excess && cltape_is_same_vendor(&advertised);
}

char *cltape_limits_explain(const struct cltape_engine *engine,
                            const struct cltape_invocation *invocation)
{
    if (invocation->status != CL_SUCCESS)
        return explain_refusal_here(engine, invocation);
    return must_refuse_launch_too(invocation) ? NULL : explain_recorded_refusal(invocation);
}

/* Such a launch shows whether this driver refuses it too. One that lacks local memory is not made,
 * since some drivers do not check that, and abort. */
static bool is_launched_anyway(const struct cltape_engine *engine,
                               const struct cltape_invocation *invocation)
{
    const struct cltape_pairing *pairing = invocation->pairing;
    const struct cltape_object *kernel = CLTAPE_OBJECT(engine, invocation->call, kernel, KERNEL);
    if (!kernel || !is_launch_limit_error(invocation->recorded_result.status) ||
        !(cltape_engine_compares_refusals(engine) || must_refuse_launch_too(invocation)))
        return false;
    cl_ulong local_bytes = ask_kernel_limits(engine, pairing, kernel->handle).local_bytes;
    return !cltape_lacks_amount(pairing, CL_DEVICE_LOCAL_MEM_SIZE, 0, local_bytes);
}

bool cltape_limits_leave_out(struct cltape_engine *engine,
                             const struct cltape_invocation *invocation)
{
    cl_int status = invocation->recorded_result.status;
    if (!cltape_function_enqueues(invocation->function) &&
        invocation->function->operation != CLTAPE_OP_SET_ARG)
        return false;
    g_autofree char *limit = explain_recorded_refusal(invocation);
    return limit && !is_launched_anyway(engine, invocation) &&
           cltape_engine_adapt(engine,
                               "%s is left out, since the recorded device refused it with %s: %s",
                               invocation->function->name, cltape_status_label(status).text, limit);
}

void cltape_limits_check_listed_launch(const struct cltape_request *launch)
{
    struct cltape_engine *engine = cltape_host_engine(launch->host);
    const struct cltape_function *recorded = engine->site.function;
    if (!recorded || recorded->operation != CLTAPE_OP_RUN_COMMAND_BUFFER ||
        !is_launch_limit_error(launch->status))
        return;
    const struct cltape_pairing *pairing = cltape_request_pairing(launch);
    struct launch_size size = size_of_request(launch);
    struct cltape_kernel_limits limits =
        ask_kernel_limits(engine, pairing, CLTAPE_POINTER(launch, kernel));
    g_autofree char *excess = exceeds_launch(pairing, &limits, &size);
    if (!excess)
        return;
    cltape_engine_suggest_portable(engine);
    cltape_engine_refuse(engine, "kernel %s gave %s: this device %s",
                         cltape_kernel_name(launch->kernel),
                         cltape_status_label(launch->status).text, excess);
}
