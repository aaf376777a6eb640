#include "replayer/engine/limits.h"

#include "replayer/adapt/abilities.h"
#include "replayer/operations/builds.h"

#include <string.h>

#define FOREIGN_BINARY                                                                            \
    "this driver does not take the program's binary; record again with --from-source, or give a " \
    "trace that built it with --programs-from"

/* Statuses that depend on the device, each with a property that decides it, if there is one. */
static const struct limit {
    cl_int status;
    cl_device_info property;
    const char *explanation;
} limits[] = {
    {CL_INVALID_WORK_GROUP_SIZE, CL_DEVICE_MAX_WORK_GROUP_SIZE,
     "this device has other limits for work-groups" CLTAPE_LOCAL_SIZE_HINT},
    {CL_INVALID_WORK_ITEM_SIZE, CL_DEVICE_MAX_WORK_ITEM_SIZES,
     "this device has other limits for work-groups" CLTAPE_LOCAL_SIZE_HINT},
    {CL_INVALID_BUFFER_SIZE, CL_DEVICE_MAX_MEM_ALLOC_SIZE,
     "this device has another limit for allocations"},
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_DEVICE_MAX_MEM_ALLOC_SIZE,
     "this device has another amount of memory"},
    {CLTAPE_NULL_RESULT, CL_DEVICE_MAX_MEM_ALLOC_SIZE,
     "this device has other kinds or amounts of shared memory"},
    {CL_MISALIGNED_SUB_BUFFER_OFFSET, CL_DEVICE_MEM_BASE_ADDR_ALIGN,
     "this device aligns sub-buffers differently"},
    {CL_INVALID_IMAGE_SIZE, CL_DEVICE_IMAGE2D_MAX_WIDTH, "this device has other limits for images"},
    {CL_IMAGE_FORMAT_NOT_SUPPORTED, 0, "this device has other image formats"},
    {CL_INVALID_QUEUE_PROPERTIES, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
     "this device has other kinds of queues"},
    {CL_INVALID_PROPERTY, 0, "this driver knows other properties"},
    {CL_INVALID_BUILD_OPTIONS, 0, "this compiler knows other options"},
    {CL_INVALID_COMPILER_OPTIONS, 0, "this compiler knows other options"},
    {CL_INVALID_LINKER_OPTIONS, 0, "this linker knows other options"},
    {CL_INVALID_OPERATION, 0, "this device has other optional features"},
};

static bool differs(const struct cltape_pairing *pairing, cl_device_info property)
{
    if (!pairing->is_identical)
        return true;
    const struct cltape_value *recorded = cltape_value_lookup(pairing->device_info, property);
    const struct cltape_value *actual =
        cltape_value_lookup(&pairing->device->device_info, property);
    return recorded->type == CLTAPE_VALUE_BYTES && actual->type == CLTAPE_VALUE_BYTES &&
           (recorded->count != actual->count ||
            memcmp(recorded->bytes, actual->bytes, actual->count) != 0);
}

/* A kernel's needs in registers and local memory are up to the compiler. */
static const char *explain_resources(const struct cltape_engine *engine,
                                     const struct cltape_invocation *invocation)
{
    const struct cltape_pairing *pairing = invocation->pairing;
    cl_kernel kernel = cltape_pointer(CLTAPE_WORD(invocation, kernel));
    size_t most_items = SIZE_MAX, items = 1;
    cl_ulong local_bytes = 0;
    engine->cl->clGetKernelWorkGroupInfo(kernel, pairing->device_handle, CL_KERNEL_WORK_GROUP_SIZE,
                                         sizeof most_items, &most_items, NULL);
    engine->cl->clGetKernelWorkGroupInfo(kernel, pairing->device_handle, CL_KERNEL_LOCAL_MEM_SIZE,
                                         sizeof local_bytes, &local_bytes, NULL);
    const struct cltape_value *local = CLTAPE_ARG(invocation->call, local_work_size);
    for (size_t axis = 0; axis < cltape_value_length(local); axis++)
        items *= local->items[axis].number;
    if (cltape_lacks_amount(pairing, CL_DEVICE_LOCAL_MEM_SIZE, 0, local_bytes))
        return "this device has too little local memory for the kernel";
    return items > most_items
               ? "this device runs the kernel only in smaller work-groups" CLTAPE_LOCAL_SIZE_HINT
               : NULL;
}

static const char *explain(const struct cltape_engine *engine,
                           const struct cltape_invocation *invocation)
{
    const struct cltape_call *call = invocation->call;
    const struct cltape_pairing *pairing = invocation->pairing;
    cl_int status = invocation->status;
    if (status == CL_COMPILER_NOT_AVAILABLE || status == CL_LINKER_NOT_AVAILABLE)
        return "this device has no compiler or no linker; choose another with --on";

    const struct cltape_object *program = CLTAPE_OBJECT(engine, call, program, PROGRAM);
    bool builds_binary = call->function->operation == CLTAPE_OP_BUILD && program &&
                         program->program.is_from_binary && !program->is_stand_in;
    if (call->status == CL_SUCCESS &&
        (status == CL_INVALID_BINARY || (builds_binary && !pairing->is_identical)))
        return FOREIGN_BINARY;
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE && call->status == CL_SUCCESS &&
        engine->setup->outline->exhausts_memory)
        return "the program takes all the memory that it can get, and less is free here";
    if (call->function->operation == CLTAPE_OP_CREATE_SUB_DEVICES &&
        differs(pairing, CL_DEVICE_MAX_COMPUTE_UNITS))
        return "this device divides in other ways";
    const char *resources = status == CL_OUT_OF_RESOURCES && call->status == CL_SUCCESS &&
                                    call->function->operation == CLTAPE_OP_LAUNCH &&
                                    !pairing->is_identical
                                ? explain_resources(engine, invocation)
                                : NULL;
    if (resources)
        return resources;
    if (CLTAPE_HAS(call->function, il) && differs(pairing, CL_DEVICE_IL_VERSION))
        return "this device takes other intermediate languages, or none";
    if (CLTAPE_HAS(call->function, kernel_names) && !pairing->is_identical)
        return "this device has other built-in kernels";

    for (const struct limit *limit = limits; limit < limits + G_N_ELEMENTS(limits); limit++)
        if ((limit->status == status || (limit->status == call->status && status == CL_SUCCESS)) &&
            differs(pairing, limit->property))
            return limit->explanation;
    return NULL;
}

char *cltape_limits_explain(const struct cltape_engine *engine,
                            const struct cltape_invocation *invocation)
{
    const char *lack = explain(engine, invocation);
    return lack ? g_strdup(lack) : cltape_builds_lack(engine, invocation);
}

bool cltape_limits_excuse_command(struct cltape_engine *engine,
                                  const struct cltape_invocation *invocation)
{
    cl_int recorded = invocation->fate.status;
    bool is_limit = recorded == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                    (recorded == CL_OUT_OF_RESOURCES && !invocation->pairing->is_identical);
    for (const struct limit *limit = limits; limit < limits + G_N_ELEMENTS(limits); limit++)
        is_limit |= limit->status == recorded && limit->property &&
                    differs(invocation->pairing, limit->property);
    return is_limit && cltape_function_enqueues(invocation->function) &&
           cltape_adapt(engine, "%s is left out, since the recorded device refused it with %s",
                        invocation->function->name, cltape_status_label(recorded).text);
}
