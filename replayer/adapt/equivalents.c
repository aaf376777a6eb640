#include "replayer/adapt/equivalents.h"

#include "replayer/adapt/older_calls.h"
#include "replayer/adapt/plain_commands.h"
#include "replayer/adapt/usm.h"

// clang-format off
#define AS(function, means) {CLTAPE_ID_##function, CLTAPE_ID_##means, NULL}
#define BY(function, means, imitate) {CLTAPE_ID_##function, CLTAPE_ID_##means, cltape_##imitate}
#define ALONE(function, imitate) {CLTAPE_ID_##function, CLTAPE_NO_FUNCTION, cltape_##imitate}
#define NEEDLESS(function) {CLTAPE_ID_##function, CLTAPE_NO_FUNCTION, NULL}
#define COMMAND(function, means) BY(function, means, plain_commands_add), BY(function##_0_9_4, means, plain_commands_add)

static const struct cltape_equivalent equivalents[] = {
    /* KHR, vendor and core forms of one thing */
    AS(clCreateCommandQueueWithProperties, clCreateCommandQueueWithPropertiesKHR),
    BY(clCreateCommandQueueWithProperties, clCreateCommandQueue, older_queue),
    AS(clCreateCommandQueueWithPropertiesKHR, clCreateCommandQueueWithProperties),
    BY(clCreateCommandQueueWithPropertiesKHR, clCreateCommandQueue, older_queue),
    AS(clCreateProgramWithIL, clCreateProgramWithILKHR),
    AS(clCreateProgramWithILKHR, clCreateProgramWithIL),
    AS(clGetKernelSubGroupInfo, clGetKernelSubGroupInfoKHR),
    AS(clGetKernelSubGroupInfoKHR, clGetKernelSubGroupInfo),
    AS(clGetKernelSuggestedLocalWorkSize, clGetKernelSuggestedLocalWorkSizeKHR),
    AS(clGetKernelSuggestedLocalWorkSizeKHR, clGetKernelSuggestedLocalWorkSize),
    AS(clEnqueueMigrateMemObjectEXT, clEnqueueMigrateMemObjects),
    AS(clRetainDeviceEXT, clRetainDevice),
    AS(clReleaseDeviceEXT, clReleaseDevice),
    ALONE(clCreateSubDevicesEXT, older_partition),
    ALONE(clCreateSubDevices, older_partition),
    NEEDLESS(clRetainDevice),
    NEEDLESS(clReleaseDevice),
    NEEDLESS(clUnloadPlatformCompiler),
    AS(clCreateBufferNV, clCreateBuffer),
    AS(clCreateBufferWithPropertiesINTEL, clCreateBuffer),

    /* OpenCL 2 and 3 on 1.2 */
    AS(clCreateBufferWithProperties, clCreateBuffer),
    AS(clCreateImageWithProperties, clCreateImage),
    BY(clCreateSamplerWithProperties, clCreateSampler, older_sampler),
    BY(clCloneKernel, clCreateKernel, older_clone),
    AS(clEnqueueSVMMigrateMem, clEnqueueMarkerWithWaitList),
    NEEDLESS(clSetContextDestructorCallback),
    NEEDLESS(clSetProgramReleaseCallback),

    /* Mostly for quirk rules */
    BY(clEnqueueFillBuffer, clEnqueueCopyBuffer, older_fill),
    BY(clEnqueueReadBufferRect, clEnqueueReadBuffer, older_rows),
    BY(clEnqueueWriteBufferRect, clEnqueueWriteBuffer, older_rows),
    BY(clEnqueueCopyBufferRect, clEnqueueCopyBuffer, older_rows),
    AS(clEnqueueMigrateMemObjects, clEnqueueMarkerWithWaitList),
    NEEDLESS(clReleaseProgram),

    /* USM through SVM */
    BY(clHostMemAllocINTEL, clSVMAlloc, usm_allocate),
    BY(clDeviceMemAllocINTEL, clSVMAlloc, usm_allocate),
    BY(clSharedMemAllocINTEL, clSVMAlloc, usm_allocate),
    AS(clMemFreeINTEL, clSVMFree),
    BY(clMemBlockingFreeINTEL, clSVMFree, usm_free_when_idle),
    AS(clSetKernelArgMemPointerINTEL, clSetKernelArgSVMPointer),
    AS(clEnqueueMemFillINTEL, clEnqueueSVMMemFill),
    AS(clEnqueueMemcpyINTEL, clEnqueueSVMMemcpy),
    BY(clEnqueueMemsetINTEL, clEnqueueSVMMemFill, usm_set_bytes),
    AS(clEnqueueMemAdviseINTEL, clEnqueueMarkerWithWaitList),
    AS(clEnqueueMigrateMemINTEL, clEnqueueMarkerWithWaitList),

    /* Command buffers as plain enqueues */
    ALONE(clCreateCommandBufferKHR, plain_commands_create),
    ALONE(clRetainCommandBufferKHR, plain_commands_retain),
    ALONE(clReleaseCommandBufferKHR, plain_commands_release),
    NEEDLESS(clFinalizeCommandBufferKHR),
    ALONE(clEnqueueCommandBufferKHR, plain_commands_run),
    BY(clCommandNDRangeKernelKHR, clEnqueueNDRangeKernel, plain_commands_add),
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
    if (equivalent->means != CLTAPE_NO_FUNCTION)
        return g_strdup_printf("%s is replaced by %s", name,
                               cltape_functions[equivalent->means].name);
    return g_strdup_printf("%s is %s", name, equivalent->imitate ? "imitated" : "left out");
}
