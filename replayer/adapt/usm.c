#include "replayer/adapt/usm.h"

#include "replayer/adapt/routes.h"
#include "replayer/engine/operations/queues.h"

enum cltape_feature cltape_usm_feature(const struct cltape_function *function)
{
    return function->id == CLTAPE_ID_clDeviceMemAllocINTEL ? CLTAPE_FEATURE_COARSE_SVM
                                                           : CLTAPE_FEATURE_FINE_SVM;
}

void cltape_usm_allocate(struct cltape_request *request)
{
    struct cltape_request svm = cltape_request_as(request, CLTAPE_ID_clSVMAlloc);
    bool is_fine = cltape_usm_feature(request->function) == CLTAPE_FEATURE_FINE_SVM;
    CLTAPE_WORD(&svm, flags) = CL_MEM_READ_WRITE | (is_fine ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0);
    cltape_route_delegate(request, &svm);
}

void cltape_usm_free_when_idle(struct cltape_request *request)
{
    /* A blocked command may still use it, and a leak does less harm. */
    if (cltape_queues_drain(request->engine))
        cltape_route_follow_as(request, CLTAPE_ID_clSVMFree);
}

void cltape_usm_set_bytes(struct cltape_request *request)
{
    uint8_t byte = (uint8_t)CLTAPE_WORD(request, value);
    struct cltape_request fill = cltape_request_as(request, CLTAPE_ID_clEnqueueSVMMemFill);
    CLTAPE_WORD(&fill, pattern) = (uintptr_t)&byte;
    CLTAPE_WORD(&fill, pattern_size) = sizeof byte;
    cltape_route_delegate(request, &fill);
}

static bool is_imitated(const struct cltape_request *request)
{
    const bool *is_used = request->engine->plan->prescan->needs.uses_function;
    return (is_used[CLTAPE_ID_clHostMemAllocINTEL] || is_used[CLTAPE_ID_clDeviceMemAllocINTEL] ||
            is_used[CLTAPE_ID_clSharedMemAllocINTEL]) &&
           cltape_route_find(request->engine, request->pairing,
                             &cltape_functions[CLTAPE_ID_clMemFreeINTEL])
               ->equivalent;
}

void cltape_usm_set_exec_info(struct cltape_request *request)
{
    uint64_t name = CLTAPE_WORD(request, param_name);
    if (name < CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL ||
        name > CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL || !is_imitated(request))
        cltape_route_follow(request);
    else
        cltape_engine_adapt(request->engine,
                            "a kernel's indirect access to USM is declared as access to SVM");
}

void cltape_usm_declare_pointees(const struct cltape_request *request)
{
    const struct cltape_engine *engine = request->engine;
    const struct cltape_object *kernel = request->kernel;
    if (!kernel->kernel.has_exec_info || !is_imitated(request))
        return;
    cl_context context = NULL;
    engine->cl->clGetKernelInfo(kernel->handle, CL_KERNEL_CONTEXT, sizeof context, &context, NULL);
    g_autoptr(GPtrArray) pointers = g_ptr_array_new();
    for (const struct cltape_allocation *any = NULL;
         (any = cltape_addresses_next(&engine->addresses, any));)
        if (any->context == context)
            g_ptr_array_add(pointers, any->area.base);
    if (pointers->len)
        engine->cl->clSetKernelExecInfo(kernel->handle, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                        pointers->len * sizeof(void *), pointers->pdata);
}
