#include "quirks/kernels.h"

#include "quirks/routes.h"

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

cl_kernel cltape_kernel_clone(const struct cltape_request *request, cl_int *status)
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
