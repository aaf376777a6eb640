/* A device without a compiler. */
#include "info.h"
#include "layers.h"

static cl_icd_dispatch next;

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t capacity,
                              void *value, size_t *size)
{
    struct reply reply = {capacity, value, size};
    if (name == CL_DEVICE_COMPILER_AVAILABLE)
        return REPLY_VALUE(reply, cl_bool, CL_FALSE);
    return next.clGetDeviceInfo(device, name, capacity, value, size);
}

static bool has_text(cl_program program, cl_program_info name)
{
    size_t size = 0;
    return next.clGetProgramInfo(program, name, 0, NULL, &size) == CL_SUCCESS && size > 1;
}

static bool needs_compiler(cl_program program)
{
    return has_text(program, CL_PROGRAM_SOURCE) || has_text(program, CL_PROGRAM_IL);
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, program_callback notify, void *data)
{
    if (needs_compiler(program))
        return CL_COMPILER_NOT_AVAILABLE;
    return next.clBuildProgram(program, count, devices, options, notify, data);
}

static cl_int compile_program(cl_program program, cl_uint count, const cl_device_id *devices,
                              const char *options, cl_uint header_count, const cl_program *headers,
                              const char **header_names, program_callback notify, void *data)
{
    if (needs_compiler(program))
        return CL_COMPILER_NOT_AVAILABLE;
    return next.clCompileProgram(program, count, devices, options, header_count, headers,
                                 header_names, notify, data);
}

void compiler_install(cl_icd_dispatch *table)
{
    next = *table;
    table->clGetDeviceInfo = get_device_info;
    table->clBuildProgram = build_program;
    table->clCompileProgram = compile_program;
}
