#include "replayer/adapt/older_calls.h"

#include "replayer/adapt/chain.h"
#include "replayer/adapt/properties.h"
#include "replayer/adapt/routes.h"
#include "replayer/engine/operations/parameters.h"

#include <string.h>

void cltape_older_queue(struct cltape_request *request)
{
    struct cltape_request older = cltape_request_as(request, CLTAPE_ID_clCreateCommandQueue);
    CLTAPE_WORD(&older, properties) = cltape_property_or(request, CL_QUEUE_PROPERTIES, 0);
    cltape_route_delegate(request, &older);
}

void cltape_older_sampler(struct cltape_request *request)
{
    struct cltape_request older = cltape_request_as(request, CLTAPE_ID_clCreateSampler);
    CLTAPE_WORD(&older, normalized_coords) =
        cltape_property_or(request, CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE);
    CLTAPE_WORD(&older, addressing_mode) =
        cltape_property_or(request, CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP);
    CLTAPE_WORD(&older, filter_mode) =
        cltape_property_or(request, CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST);
    cltape_route_delegate(request, &older);
}

cl_int cltape_parameter_set_again(struct cltape_engine *engine, cl_kernel kernel, cl_uint index,
                                  const struct cltape_kernel_arg *parameter)
{
    const struct cltape_memory_ref *ref = &parameter->argument;
    if (!parameter->setter || (ref->mem && !ref->mem->handle) ||
        (ref->allocation && !ref->allocation->is_live))
        return CL_SUCCESS;
    if (!CLTAPE_HAS(parameter->setter, arg_size) && parameter->word) {
        struct cltape_request request = {.engine = engine,
                                         .pairing = parameter->pairing,
                                         .function = parameter->setter,
                                         .words = {(uintptr_t)kernel, index, parameter->word}};
        cltape_route_follow(&request);
        return request.status;
    }
    const void *value =
        parameter->bytes ? g_bytes_get_data(parameter->bytes, NULL) : &parameter->word;
    return engine->cl->clSetKernelArg(kernel, index, parameter->size,
                                      parameter->has_value ? value : NULL);
}

cl_kernel cltape_kernel_remake(const struct cltape_request *request, cl_int *status)
{
    struct cltape_engine *engine = request->engine;
    const struct cltape_object *original = request->kernel;
    const struct cltape_route *cloning =
        cltape_route_find(engine, request->pairing, &cltape_functions[CLTAPE_ID_clCloneKernel]);
    if (cloning->entry_point)
        return engine->cl->clCloneKernel(original->handle, status);
    if (original->kernel.has_exec_info)
        cltape_engine_make_inconclusive(engine,
                                        "a kernel was remade without the pointers declared for it");

    cl_program program = NULL;
    engine->cl->clGetKernelInfo(original->handle, CL_KERNEL_PROGRAM, sizeof program, &program,
                                NULL);
    cl_kernel kernel = engine->cl->clCreateKernel(program, original->kernel.name, status);
    const struct cltape_kernel_arg *parameter;
    for (cl_uint i = 0; *status == CL_SUCCESS && (parameter = cltape_parameter_at(original, i));
         i++)
        *status = cltape_parameter_set_again(engine, kernel, i, parameter);
    return kernel;
}

void cltape_older_clone(struct cltape_request *request)
{
    request->result = (uintptr_t)cltape_kernel_remake(request, &request->status);
}

void cltape_older_fill(struct cltape_request *request)
{
    const cl_icd_dispatch *cl = request->engine->cl;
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

void cltape_older_rows(struct cltape_request *request)
{
    const size_t *region = CLTAPE_POINTER(request, region);
    struct cltape_chain chain = {request, CLTAPE_POINTER(request, command_queue), NULL};
    struct cltape_request link =
        cltape_request_as(request, cltape_equivalent_find(request->function)->means);
    CLTAPE_WORD(&link, size) = region[0];
    for (size_t row = 0; row < region[1] * region[2] && request->status == CL_SUCCESS; row++) {
        if (request->function->operation == CLTAPE_OP_COPY) {
            CLTAPE_WORD(&link, src_offset) = ROW_OFFSET(request, src, row);
            CLTAPE_WORD(&link, dst_offset) = ROW_OFFSET(request, dst, row);
        } else {
            CLTAPE_WORD(&link, offset) = ROW_OFFSET(request, buffer, row);
            CLTAPE_WORD(&link, ptr) = CLTAPE_WORD(request, ptr) + ROW_OFFSET(request, host, row);
        }
        cltape_chain_add(&chain, &link, cltape_route_follow);
    }
    cltape_chain_end(&chain);
}

void cltape_older_partition(struct cltape_request *request)
{
    request->status = CL_DEVICE_PARTITION_FAILED;
}
