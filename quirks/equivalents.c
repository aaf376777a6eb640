/* The equivalents of functions; see routes.h. */
#include "quirks/routes.h"

#include <string.h>

static uint64_t property_or(const struct cltape_request *request, uint64_t name, uint64_t otherwise)
{
    const uint64_t *value = cltape_request_property(request, name);
    return value ? *value : otherwise;
}

static void create_old_queue(struct cltape_request *request)
{
    struct cltape_request older = cltape_request_as(request, CLTAPE_ID_clCreateCommandQueue);
    CLTAPE_WORD(&older, properties) = property_or(request, CL_QUEUE_PROPERTIES, 0);
    cltape_route_delegate(request, &older);
}

static void create_old_sampler(struct cltape_request *request)
{
    struct cltape_request older = cltape_request_as(request, CLTAPE_ID_clCreateSampler);
    CLTAPE_WORD(&older, normalized_coords) =
        property_or(request, CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE);
    CLTAPE_WORD(&older, addressing_mode) =
        property_or(request, CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP);
    CLTAPE_WORD(&older, filter_mode) =
        property_or(request, CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST);
    cltape_route_delegate(request, &older);
}

cl_program cltape_request_kernel_program(const struct cltape_request *request)
{
    cl_program program = NULL;
    request->host->cl->clGetKernelInfo(CLTAPE_POINTER(request, kernel), CL_KERNEL_PROGRAM,
                                       sizeof program, &program, NULL);
    return program;
}

cl_int cltape_kernel_set_again(const struct cltape_request *request, cl_kernel kernel,
                               cl_uint index, const struct cltape_host_argument *argument)
{
    if (!argument->setter || argument->is_freed)
        return CL_SUCCESS;
    if (CLTAPE_HAS(argument->setter, arg_size) || !argument->value)
        return request->host->cl->clSetKernelArg(kernel, index, argument->size, argument->value);
    struct cltape_request set = {.host = request->host,
                                 .device = request->device,
                                 .function = argument->setter,
                                 .words = {(uintptr_t)kernel, index, (uintptr_t)argument->value}};
    cltape_route_follow(&set);
    return set.status;
}

cl_kernel cltape_request_duplicate_kernel(const struct cltape_request *request, cl_int *status)
{
    struct cltape_host *host = request->host;
    if (cltape_route_find(host, request->device, &cltape_functions[CLTAPE_ID_clCloneKernel])
            ->entry_point)
        return host->cl->clCloneKernel(CLTAPE_POINTER(request, kernel), status);
    if (!request->kernel) {
        *status = CL_INVALID_KERNEL;
        return NULL;
    }
    struct cltape_host_kernel original = host->ops->describe_kernel(request->kernel);
    if (original.has_exec_info)
        cltape_request_report(request, CLTAPE_NOTICE_RISK, NULL,
                              "a kernel was remade without the pointers declared for it");
    cl_kernel kernel =
        host->cl->clCreateKernel(cltape_request_kernel_program(request), original.name, status);
    struct cltape_host_argument argument;
    for (cl_uint i = 0;
         *status == CL_SUCCESS && host->ops->get_argument(request->kernel, i, &argument); i++)
        *status = cltape_kernel_set_again(request, kernel, i, &argument);
    return kernel;
}

static void clone_kernel(struct cltape_request *request)
{
    request->result = (uintptr_t)cltape_request_duplicate_kernel(request, &request->status);
}

static void fill_by_copy(struct cltape_request *request)
{
    const cl_icd_dispatch *cl = request->host->cl;
    size_t size = CLTAPE_WORD(request, size), pattern_size = CLTAPE_WORD(request, pattern_size);
    g_autofree uint8_t *bytes = g_malloc(size);
    for (size_t at = 0; pattern_size && at + pattern_size <= size; at += pattern_size)
        memcpy(bytes + at, CLTAPE_POINTER(request, pattern), pattern_size);

    cl_context context = NULL;
    cl->clGetMemObjectInfo(CLTAPE_POINTER(request, buffer), CL_MEM_CONTEXT, sizeof context,
                           &context, NULL);
    cl_mem filled =
        cl->clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, bytes, &request->status);
    if (!filled)
        return;
    struct cltape_request copy = cltape_request_as(request, CLTAPE_ID_clEnqueueCopyBuffer);
    CLTAPE_WORD(&copy, src_buffer) = (uintptr_t)filled;
    CLTAPE_WORD(&copy, dst_buffer) = CLTAPE_WORD(request, buffer);
    CLTAPE_WORD(&copy, dst_offset) = CLTAPE_WORD(request, offset);
    cltape_route_delegate(request, &copy);
    cl->clReleaseMemObject(filled);
}

static uint64_t row_offset(const size_t *region, const size_t *origin, uint64_t row_pitch,
                           uint64_t slice_pitch, size_t row)
{
    row_pitch = row_pitch ? row_pitch : region[0];
    slice_pitch = slice_pitch ? slice_pitch : region[1] * row_pitch;
    return origin[0] + (origin[1] + row % region[1]) * row_pitch +
           (origin[2] + row / region[1]) * slice_pitch;
}

#define ROW_OFFSET(request, side, row)                                                           \
    row_offset(CLTAPE_POINTER(request, region), CLTAPE_POINTER(request, side##_origin),          \
               CLTAPE_WORD(request, side##_row_pitch), CLTAPE_WORD(request, side##_slice_pitch), \
               row)

static void transfer_rows(struct cltape_request *request)
{
    const size_t *region = CLTAPE_POINTER(request, region);
    struct cltape_chain chain = {request, CLTAPE_POINTER(request, command_queue), NULL};
    struct cltape_request transfer =
        cltape_request_as(request, cltape_equivalent_find(request->function)->replacement);
    CLTAPE_WORD(&transfer, size) = region[0];
    for (size_t row = 0; row < region[1] * region[2] && request->status == CL_SUCCESS; row++) {
        if (request->function->operation == CLTAPE_OP_COPY) {
            CLTAPE_WORD(&transfer, src_offset) = ROW_OFFSET(request, src, row);
            CLTAPE_WORD(&transfer, dst_offset) = ROW_OFFSET(request, dst, row);
        } else {
            CLTAPE_WORD(&transfer, offset) = ROW_OFFSET(request, buffer, row);
            CLTAPE_WORD(&transfer, ptr) =
                CLTAPE_WORD(request, ptr) + ROW_OFFSET(request, host, row);
        }
        cltape_chain_add(&chain, &transfer, cltape_route_follow);
    }
    cltape_chain_end(&chain);
}

/* After this failure, a replay uses the whole device in the place of its parts. */
static void refuse_partition(struct cltape_request *request)
{
    request->status = CL_DEVICE_PARTITION_FAILED;
}

bool cltape_usm_needs_fine_svm(const struct cltape_function *allocator)
{
    return allocator->id != CLTAPE_ID_clDeviceMemAllocINTEL;
}

static void allocate_svm(struct cltape_request *request)
{
    struct cltape_request svm = cltape_request_as(request, CLTAPE_ID_clSVMAlloc);
    bool is_fine = cltape_usm_needs_fine_svm(request->function);
    CLTAPE_WORD(&svm, flags) = CL_MEM_READ_WRITE | (is_fine ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0);
    cltape_route_delegate(request, &svm);
}

/* A command that waits for a user event may still use the memory, and a leak does less harm. */
static void free_svm_when_idle(struct cltape_request *request)
{
    if (request->host->ops->finish_queues(request->host))
        cltape_route_follow_as(request, CLTAPE_ID_clSVMFree);
}

static void fill_svm(struct cltape_request *request)
{
    uint8_t byte = (uint8_t)CLTAPE_WORD(request, value);
    struct cltape_request fill = cltape_request_as(request, CLTAPE_ID_clEnqueueSVMMemFill);
    CLTAPE_WORD(&fill, pattern) = (uintptr_t)&byte;
    CLTAPE_WORD(&fill, pattern_size) = sizeof byte;
    cltape_route_delegate(request, &fill);
}

static bool is_usm_imitated(const struct cltape_request *request)
{
    const bool *is_used = request->host->uses_function;
    return (is_used[CLTAPE_ID_clHostMemAllocINTEL] || is_used[CLTAPE_ID_clDeviceMemAllocINTEL] ||
            is_used[CLTAPE_ID_clSharedMemAllocINTEL]) &&
           cltape_route_find(request->host, request->device,
                             &cltape_functions[CLTAPE_ID_clMemFreeINTEL])
               ->equivalent;
}

bool cltape_usm_absorbs_exec_info(const struct cltape_request *request)
{
    uint64_t name = CLTAPE_WORD(request, param_name);
    if (name < CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL ||
        name > CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL || !is_usm_imitated(request))
        return false;
    cltape_request_report(request, CLTAPE_NOTICE_ACTION, NULL,
                          "a kernel's indirect access to USM is declared as access to SVM");
    return true;
}

void cltape_usm_declare_allocations(const struct cltape_request *launch)
{
    if (!is_usm_imitated(launch))
        return;
    struct cltape_host *host = launch->host;
    cl_kernel kernel = CLTAPE_POINTER(launch, kernel);
    cl_context context = NULL;
    host->cl->clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
    g_autoptr(GPtrArray) addresses = g_ptr_array_new();
    host->ops->list_allocations(host, context, addresses);
    if (addresses->len)
        host->cl->clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                      addresses->len * sizeof(void *), addresses->pdata);
}

/* A command buffer becomes a list of plain enqueues, which run one after another in the order of
 * recording. That order satisfies any sync points. */
struct command_list {
    atomic_uint references;
    cl_command_queue queue;
    GArray *commands; /* requests, each with a kernel of its own */
    GPtrArray *mems;  /* retained */
    struct cltape_arena arena;
};

static void command_list_create(struct cltape_request *request)
{
    struct command_list *list = g_new(struct command_list, 1);
    *list = (struct command_list){
        .references = 1,
        .queue = *(cl_command_queue *)CLTAPE_POINTER(request, queues),
        .commands = g_array_new(false, false, sizeof(struct cltape_request)),
        .mems = g_ptr_array_new(),
    };
    request->host->cl->clRetainCommandQueue(list->queue);
    request->result = (uintptr_t)list;
    if (CLTAPE_WORD(request, num_queues) > 1)
        cltape_request_report(request, CLTAPE_NOTICE_FAILURE, NULL,
                              "a command buffer for several queues cannot be imitated");
}

static void command_list_retain(struct cltape_request *request)
{
    ((struct command_list *)CLTAPE_POINTER(request, command_buffer))->references++;
}

static void call_on_mem(const struct cltape_request *request, enum cltape_function_id function,
                        void *mem)
{
    struct cltape_request call = cltape_request_as(request, function);
    CLTAPE_WORD(&call, memobj) = (uintptr_t)mem;
    cltape_actions_apply(&call);
}

static void command_list_release(struct cltape_request *request)
{
    const cl_icd_dispatch *cl = request->host->cl;
    struct command_list *list = CLTAPE_POINTER(request, command_buffer);
    if (--list->references)
        return;
    for (guint i = 0; i < list->commands->len; i++) {
        const struct cltape_request *command =
            &g_array_index(list->commands, struct cltape_request, i);
        if (command->kernel) {
            cl->clReleaseKernel(CLTAPE_POINTER(command, kernel));
            request->host->ops->free_kernel(command->kernel);
        }
    }
    for (guint i = 0; i < list->mems->len; i++)
        call_on_mem(request, CLTAPE_ID_clReleaseMemObject, list->mems->pdata[i]);
    cl->clReleaseCommandQueue(list->queue);
    g_array_unref(list->commands);
    g_ptr_array_unref(list->mems);
    cltape_arena_release(&list->arena);
    g_free(list);
}

static void keep_mem(struct command_list *list, const struct cltape_request *request, void *mem)
{
    if (!mem)
        return;
    call_on_mem(request, CLTAPE_ID_clRetainMemObject, mem);
    g_ptr_array_add(list->mems, mem);
}

/* The caller may free its arrays and release its mem objects once the command is recorded. */
static void keep_arguments(struct command_list *list, struct cltape_request *command)
{
    const struct cltape_function *function = command->function;
    for (size_t i = 0; i < function->parameter_count; i++)
        if (function->parameters[i].kind == CLTAPE_KIND_HANDLE &&
            function->parameters[i].detail == CLTAPE_MEM)
            keep_mem(list, command, cltape_pointer(command->words[i]));
    cltape_request_copy_arrays(command, &list->arena);
}

/* A command keeps the arguments that its kernel has now, so it needs a kernel of its own. */
static cl_int keep_kernel(struct command_list *list, struct cltape_request *command)
{
    const struct cltape_host_ops *ops = command->host->ops;
    cl_int status;
    cl_kernel handle = cltape_request_duplicate_kernel(command, &status);
    if (status != CL_SUCCESS)
        return status;
    CLTAPE_WORD(command, kernel) = (uintptr_t)handle;
    command->kernel = ops->copy_kernel(command->kernel, handle);
    struct cltape_host_argument argument;
    for (cl_uint i = 0; ops->get_argument(command->kernel, i, &argument); i++)
        keep_mem(list, command, argument.memory.handle);
    return CL_SUCCESS;
}

static void command_list_add(struct cltape_request *request)
{
    struct command_list *list = CLTAPE_POINTER(request, command_buffer);
    struct cltape_request command =
        cltape_request_as(request, cltape_equivalent_find(request->function)->replacement);
    keep_arguments(list, &command);
    if (command.kernel)
        request->status = keep_kernel(list, &command);
    if (request->status == CL_SUCCESS)
        g_array_append_val(list->commands, command);
}

static void command_list_run(struct cltape_request *request)
{
    const struct command_list *list = CLTAPE_POINTER(request, command_buffer);
    const cl_command_queue *queues = CLTAPE_POINTER(request, queues);
    struct cltape_chain chain = {request, queues ? *queues : list->queue, NULL};
    for (guint i = 0; i < list->commands->len; i++) {
        struct cltape_request command = g_array_index(list->commands, struct cltape_request, i);
        command.arena = request->arena;
        cltape_chain_add(&chain, &command, cltape_actions_apply);
    }
    cltape_chain_end(&chain);
}

// clang-format off
#define AS(function, replacement) {CLTAPE_ID_##function, CLTAPE_ID_##replacement, NULL}
#define BY(function, replacement, imitate) {CLTAPE_ID_##function, CLTAPE_ID_##replacement, imitate}
#define ALONE(function, imitate) {CLTAPE_ID_##function, CLTAPE_NO_FUNCTION, imitate}
#define LEFT_OUT(function) {CLTAPE_ID_##function, CLTAPE_NO_FUNCTION, NULL}
#define COMMAND(function, replacement) \
    BY(function, replacement, command_list_add), BY(function##_0_9_4, replacement, command_list_add)

static const struct cltape_equivalent equivalents[] = {
    /* KHR, vendor and core forms of one thing */
    AS(clCreateCommandQueueWithProperties, clCreateCommandQueueWithPropertiesKHR),
    BY(clCreateCommandQueueWithProperties, clCreateCommandQueue, create_old_queue),
    AS(clCreateCommandQueueWithPropertiesKHR, clCreateCommandQueueWithProperties),
    BY(clCreateCommandQueueWithPropertiesKHR, clCreateCommandQueue, create_old_queue),
    AS(clCreateProgramWithIL, clCreateProgramWithILKHR),
    AS(clCreateProgramWithILKHR, clCreateProgramWithIL),
    AS(clGetKernelSubGroupInfo, clGetKernelSubGroupInfoKHR),
    AS(clGetKernelSubGroupInfoKHR, clGetKernelSubGroupInfo),
    AS(clGetKernelSuggestedLocalWorkSize, clGetKernelSuggestedLocalWorkSizeKHR),
    AS(clGetKernelSuggestedLocalWorkSizeKHR, clGetKernelSuggestedLocalWorkSize),
    AS(clEnqueueMigrateMemObjectEXT, clEnqueueMigrateMemObjects),
    AS(clRetainDeviceEXT, clRetainDevice),
    AS(clReleaseDeviceEXT, clReleaseDevice),
    ALONE(clCreateSubDevicesEXT, refuse_partition),
    ALONE(clCreateSubDevices, refuse_partition),
    LEFT_OUT(clRetainDevice),
    LEFT_OUT(clReleaseDevice),
    LEFT_OUT(clUnloadPlatformCompiler),
    AS(clCreateBufferNV, clCreateBuffer),
    AS(clCreateBufferWithPropertiesINTEL, clCreateBuffer),

    /* OpenCL 2 and 3 on 1.2 */
    AS(clCreateBufferWithProperties, clCreateBuffer),
    AS(clCreateImageWithProperties, clCreateImage),
    BY(clCreateSamplerWithProperties, clCreateSampler, create_old_sampler),
    BY(clCloneKernel, clCreateKernel, clone_kernel),
    AS(clEnqueueSVMMigrateMem, clEnqueueMarkerWithWaitList),
    LEFT_OUT(clSetContextDestructorCallback),
    LEFT_OUT(clSetProgramReleaseCallback),

    /* Mostly for quirk rules */
    BY(clEnqueueFillBuffer, clEnqueueCopyBuffer, fill_by_copy),
    BY(clEnqueueReadBufferRect, clEnqueueReadBuffer, transfer_rows),
    BY(clEnqueueWriteBufferRect, clEnqueueWriteBuffer, transfer_rows),
    BY(clEnqueueCopyBufferRect, clEnqueueCopyBuffer, transfer_rows),
    AS(clEnqueueMigrateMemObjects, clEnqueueMarkerWithWaitList),
    LEFT_OUT(clReleaseProgram),

    /* USM through SVM */
    BY(clHostMemAllocINTEL, clSVMAlloc, allocate_svm),
    BY(clDeviceMemAllocINTEL, clSVMAlloc, allocate_svm),
    BY(clSharedMemAllocINTEL, clSVMAlloc, allocate_svm),
    AS(clMemFreeINTEL, clSVMFree),
    BY(clMemBlockingFreeINTEL, clSVMFree, free_svm_when_idle),
    AS(clSetKernelArgMemPointerINTEL, clSetKernelArgSVMPointer),
    AS(clEnqueueMemFillINTEL, clEnqueueSVMMemFill),
    AS(clEnqueueMemcpyINTEL, clEnqueueSVMMemcpy),
    BY(clEnqueueMemsetINTEL, clEnqueueSVMMemFill, fill_svm),
    AS(clEnqueueMemAdviseINTEL, clEnqueueMarkerWithWaitList),
    AS(clEnqueueMigrateMemINTEL, clEnqueueMarkerWithWaitList),

    /* Command buffers as plain enqueues */
    ALONE(clCreateCommandBufferKHR, command_list_create),
    ALONE(clRetainCommandBufferKHR, command_list_retain),
    ALONE(clReleaseCommandBufferKHR, command_list_release),
    LEFT_OUT(clFinalizeCommandBufferKHR),
    ALONE(clEnqueueCommandBufferKHR, command_list_run),
    BY(clCommandNDRangeKernelKHR, clEnqueueNDRangeKernel, command_list_add),
    COMMAND(clCommandBarrierWithWaitListKHR, clEnqueueMarkerWithWaitList),
    COMMAND(clCommandCopyBufferKHR, clEnqueueCopyBuffer),
    COMMAND(clCommandCopyBufferRectKHR, clEnqueueCopyBufferRect),
    COMMAND(clCommandCopyBufferToImageKHR, clEnqueueCopyBufferToImage),
    COMMAND(clCommandCopyImageKHR, clEnqueueCopyImage),
    COMMAND(clCommandCopyImageToBufferKHR, clEnqueueCopyImageToBuffer),
    COMMAND(clCommandFillBufferKHR, clEnqueueFillBuffer),
    COMMAND(clCommandFillImageKHR, clEnqueueFillImage),
    COMMAND(clCommandSVMMemcpyKHR, clEnqueueSVMMemcpy),
    COMMAND(clCommandSVMMemFillKHR, clEnqueueSVMMemFill),

    {CLTAPE_NO_FUNCTION, CLTAPE_NO_FUNCTION, NULL},
};
// clang-format on

const struct cltape_equivalent *cltape_equivalent_find(const struct cltape_function *function)
{
    for (const struct cltape_equivalent *entry = equivalents; entry->function != CLTAPE_NO_FUNCTION;
         entry++)
        if (entry->function == function->id)
            return entry;
    return NULL;
}

char *cltape_equivalent_describe(const struct cltape_equivalent *equivalent)
{
    const char *name = cltape_functions[equivalent->function].name;
    if (equivalent->replacement != CLTAPE_NO_FUNCTION)
        return g_strdup_printf("%s is replaced by %s", name,
                               cltape_functions[equivalent->replacement].name);
    return g_strdup_printf("%s is %s", name, equivalent->imitate ? "imitated" : "left out");
}
