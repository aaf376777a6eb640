/* What the actions ask of their host; see quirks/host.h. */
#include "live/host/live.h"
#include "quirks/routes.h"

static cltape_entry_point find_in_loader(size_t device, const struct cltape_function *function)
{
    return (size_t)function->id < CLTAPE_SLOT_COUNT
               ? cltape_live.loader.slots[function->id]
               : cltape_entry_point_of(
                     cltape_live.host.cl->clGetExtensionFunctionAddressForPlatform(
                         cltape_live_devices[device].platform, function->name));
}

/* Loaders and drivers give pointers for what they cannot do, so the device must claim it too. */
static cltape_entry_point find_function(G_GNUC_UNUSED struct cltape_host *host, size_t device,
                                        const struct cltape_function *function)
{
    const struct cltape_value *info = &cltape_live_devices[device].device_info;
    const char *extension = cltape_function_extension(function);
    bool is_claimed = extension
                          ? cltape_info_lists(info, CL_DEVICE_EXTENSIONS, extension)
                          : (size_t)function->id >= CLTAPE_SLOT_COUNT ||
                                cltape_version_parse(cltape_info_text(info, CL_DEVICE_VERSION)) >=
                                    cltape_function_version(function);
    return is_claimed ? find_in_loader(device, function) : NULL;
}

/* Without a route, the call is the program's own affair. */
static void send_request(struct cltape_request *request)
{
    bool is_programs = !cltape_request_is_for_fallback(request);
    if (is_programs)
        cltape_live_objects_before(request);
    cltape_entry_point unclaimed =
        cltape_route_exists(cltape_route_find(request->host, request->device, request->function))
            ? NULL
            : find_in_loader(request->device, request->function);
    if (unclaimed)
        cltape_request_send(request, unclaimed);
    else
        cltape_route_follow(request);
    if (is_programs && request->status == CL_SUCCESS)
        cltape_live_objects_after(request);
}

static struct cltape_host_program describe_program(const void *record)
{
    const struct cltape_live_object *program = record;
    return (struct cltape_host_program){{"a program"},
                                        (const char *const *)program->kernels->pdata,
                                        program->origin,
                                        .is_editable = !program->is_binary,
                                        .may_be_linked = program->may_be_linked};
}

static struct cltape_host_kernel describe_kernel(const void *record)
{
    const struct cltape_live_object *kernel = record;
    return (struct cltape_host_kernel){kernel->kernel_name, kernel->has_exec_info};
}

static struct cltape_memory describe_mem(cl_mem mem)
{
    struct cltape_memory memory = {.type = CLTAPE_LIVE_NUMBER(MemObject, mem, CL_MEM_TYPE),
                                   .size = CLTAPE_LIVE_NUMBER(MemObject, mem, CL_MEM_SIZE)};
    if (memory.type == CL_MEM_OBJECT_BUFFER)
        return memory;
    uint64_t format = CLTAPE_LIVE_NUMBER(Image, mem, CL_IMAGE_FORMAT);
    memory.channel_order = (uint32_t)format;
    memory.channel_type = format >> 32;
    memory.size = memory.element_size = CLTAPE_LIVE_NUMBER(Image, mem, CL_IMAGE_ELEMENT_SIZE);
    const cl_uint queries[] = {
        CL_IMAGE_WIDTH,
        memory.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_HEIGHT,
        memory.type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_DEPTH};
    for (size_t axis = 0; axis < G_N_ELEMENTS(queries); axis++) {
        uint64_t extent = CLTAPE_LIVE_NUMBER(Image, mem, queries[axis]);
        memory.size *= memory.extent[axis] = MAX(extent, 1);
    }
    return memory;
}

static struct cltape_driver_memory describe_allocation(const struct cltape_live_object *allocation)
{
    enum cltape_function_id copier =
        allocation->is_usm ? CLTAPE_ID_clEnqueueMemcpyINTEL : CLTAPE_ID_clEnqueueSVMMemcpy;
    return (struct cltape_driver_memory){
        {.size = allocation->size},
        .base = allocation->handle,
        .context = allocation->context,
        .copier = find_in_loader(allocation->device, &cltape_functions[copier])};
}

static bool get_argument(const void *record, cl_uint index, struct cltape_host_argument *argument)
{
    const struct cltape_live_object *kernel = record;
    if (index >= kernel->arguments->len)
        return false;
    const struct cltape_live_argument *set =
        &g_array_index(kernel->arguments, struct cltape_live_argument, index);
    *argument = (struct cltape_host_argument){set->setter, set->size, .value = set->value};
    bool is_pointer = set->value && !CLTAPE_HAS(set->setter, arg_size);
    g_autoptr(cltape_live_object) object = is_pointer ? cltape_live_allocation_find(set->value)
                                           : set->is_object && set->value
                                               ? cltape_live_object_find(*(void **)set->value)
                                               : NULL;
    argument->is_freed = set->is_object && !object;
    argument->object_type = object && !is_pointer ? object->type : CLTAPE_NO_OBJECT;
    if (object && is_pointer)
        argument->memory = describe_allocation(object);
    else if (argument->object_type == CLTAPE_MEM)
        argument->memory =
            (struct cltape_driver_memory){describe_mem(object->handle), .handle = object->handle};
    return true;
}

static void *copy_kernel(const void *kernel, G_GNUC_UNUSED cl_kernel handle)
{
    return cltape_live_kernel_copy(kernel);
}

static void free_kernel(void *copy)
{
    cltape_live_object_release(copy);
}

static void list_allocations(G_GNUC_UNUSED struct cltape_host *host, cl_context context,
                             GPtrArray *addresses)
{
    g_autoptr(GPtrArray) allocations = cltape_live_objects_list(CLTAPE_ALLOCATION);
    for (guint i = 0; i < allocations->len; i++) {
        const struct cltape_live_object *allocation = allocations->pdata[i];
        if (allocation->context == context)
            g_ptr_array_add(addresses, allocation->handle);
    }
}

static char *explain_build(struct cltape_host *host, cl_program program)
{
    uintptr_t device = (uintptr_t)host->devices[host->device_count].handle;
    struct cltape_arena arena = {0};
    cltape_live_hide_calls(true);
    struct cltape_value status = cltape_info_ask_of(&arena, CLTAPE_ID_clGetProgramBuildInfo,
                                                    &cltape_live.loader, program, device,
                                                    CL_PROGRAM_BUILD_STATUS),
                        log = cltape_info_ask_of(&arena, CLTAPE_ID_clGetProgramBuildInfo,
                                                 &cltape_live.loader, program, device,
                                                 CL_PROGRAM_BUILD_LOG);
    cltape_live_hide_calls(false);
    const char *error = strstr(cltape_value_text(&log), "error");
    char *text = cltape_answer_number(&status) == CL_BUILD_SUCCESS ? NULL
                 : error ? g_strdup_printf(": %.*s", (int)strcspn(error, "\n"), error)
                         : g_strdup("");
    cltape_arena_release(&arena);
    return text;
}

static bool may_wait(G_GNUC_UNUSED struct cltape_host *host)
{
    return cltape_live_is_falling_back() || cltape_live_may_wait();
}

/* A launch on the fallback device has waited for its turn already. */
static bool finish_queues(struct cltape_host *host)
{
    if (cltape_live_is_falling_back() || !cltape_live_may_wait())
        return false;
    g_autoptr(GPtrArray) queues = cltape_live_queues_retain();
    for (guint i = 0; i < queues->len; i++)
        host->cl->clFinish(queues->pdata[i]);
    return true;
}

const struct cltape_host_ops cltape_live_ops = {
    .find_function = find_function,
    .send = send_request,
    .report = cltape_live_report,
    .describe_program = describe_program,
    .describe_kernel = describe_kernel,
    .get_argument = get_argument,
    .copy_kernel = copy_kernel,
    .free_kernel = free_kernel,
    .list_allocations = list_allocations,
    .explain_build = explain_build,
    .may_wait = may_wait,
    .finish_queues = finish_queues,
    .surround = cltape_live_surround,
};
