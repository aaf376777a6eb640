#include "quirks/equivalents.h"

#include "quirks/command_lists.h"
#include "quirks/kernels.h"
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

static void clone_kernel(struct cltape_request *request)
{
    request->result = (uintptr_t)cltape_kernel_clone(request, &request->status);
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

// clang-format off
#define AS(function, replacement) {CLTAPE_ID_##function, CLTAPE_ID_##replacement, NULL}
#define BY(function, replacement, imitate) {CLTAPE_ID_##function, CLTAPE_ID_##replacement, imitate}
#define ALONE(function, imitate) {CLTAPE_ID_##function, CLTAPE_NO_FUNCTION, imitate}
#define LEFT_OUT(function) {CLTAPE_ID_##function, CLTAPE_NO_FUNCTION, NULL}
#define COMMAND(function, replacement) \
    BY(function, replacement, cltape_command_list_add), BY(function##_0_9_4, replacement, cltape_command_list_add)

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
    ALONE(clCreateCommandBufferKHR, cltape_command_list_create),
    ALONE(clRetainCommandBufferKHR, cltape_command_list_retain),
    ALONE(clReleaseCommandBufferKHR, cltape_command_list_release),
    LEFT_OUT(clFinalizeCommandBufferKHR),
    ALONE(clEnqueueCommandBufferKHR, cltape_command_list_run),
    BY(clCommandNDRangeKernelKHR, clEnqueueNDRangeKernel, cltape_command_list_add),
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
