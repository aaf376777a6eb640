/* Translating devices for programs and kernels. */
#include "devices.h"
#include "layers.h"
#include "objects.h"

#include <stdlib.h>

static cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *binary_status, cl_int *status)
{
    cl_device_id *real = devices_unwrap(devices, count);
    cl_program program = faulty_driver.clCreateProgramWithBinary(context, count, real, sizes,
                                                                 binaries, binary_status, status);
    free(real);
    return program;
}

static cl_program create_with_built_ins(cl_context context, cl_uint count,
                                        const cl_device_id *devices, const char *names,
                                        cl_int *status)
{
    cl_device_id *real = devices_unwrap(devices, count);
    cl_program program =
        faulty_driver.clCreateProgramWithBuiltInKernels(context, count, real, names, status);
    free(real);
    return program;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, program_callback notify, void *data)
{
    cl_device_id *real = devices_unwrap(devices, count);
    cl_int status = faulty_driver.clBuildProgram(program, count, real, options, notify, data);
    free(real);
    return status;
}

static cl_int compile_program(cl_program program, cl_uint count, const cl_device_id *devices,
                              const char *options, cl_uint header_count, const cl_program *headers,
                              const char **header_names, program_callback notify, void *data)
{
    cl_device_id *real = devices_unwrap(devices, count);
    cl_int status = faulty_driver.clCompileProgram(program, count, real, options, header_count,
                                                   headers, header_names, notify, data);
    free(real);
    return status;
}

struct link_callback {
    program_callback notify;
    void *data;
};

/* The callback sees the new program before clLinkProgram has returned it. */
static void adopt_and_notify(cl_program program, void *data)
{
    const struct link_callback *callback = data;
    callback->notify(object_adopt(program), callback->data);
}

static cl_program link_program(cl_context context, cl_uint count, const cl_device_id *devices,
                               const char *options, cl_uint input_count, const cl_program *inputs,
                               program_callback notify, void *data, cl_int *status)
{
    struct link_callback callback = {notify, data}; /* PoCL calls it before it returns */
    cl_device_id *real = devices_unwrap(devices, count);
    cl_program program = faulty_driver.clLinkProgram(context, count, real, options, input_count,
                                                     inputs, notify ? adopt_and_notify : NULL,
                                                     notify ? &callback : data, status);
    free(real);
    return program;
}

static cl_int get_program_info(cl_program program, cl_program_info name, size_t capacity,
                               void *value, size_t *size)
{
    size_t own_size = 0;
    size = size ? size : &own_size;
    cl_int status = faulty_driver.clGetProgramInfo(program, name, capacity, value, size);
    if (status == CL_SUCCESS && name == CL_PROGRAM_DEVICES)
        devices_wrap(value, *size);
    return status;
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t capacity, void *value, size_t *size)
{
    return faulty_driver.clGetProgramBuildInfo(program, device_unwrap(device), name, capacity,
                                               value, size);
}

/* For the kernel queries NULL is a valid device, so the driver would not refuse a foreign one. */
static bool is_foreign(cl_device_id device)
{
    return device && !device_unwrap(device);
}

static cl_int get_work_group_info(cl_kernel kernel, cl_device_id device,
                                  cl_kernel_work_group_info name, size_t capacity, void *value,
                                  size_t *size)
{
    if (is_foreign(device))
        return CL_INVALID_DEVICE;
    return faulty_driver.clGetKernelWorkGroupInfo(kernel, device_unwrap(device), name, capacity,
                                                  value, size);
}

static cl_int get_sub_group_info(cl_kernel kernel, cl_device_id device,
                                 cl_kernel_sub_group_info name, size_t input_size,
                                 const void *input, size_t capacity, void *value, size_t *size)
{
    if (is_foreign(device))
        return CL_INVALID_DEVICE;
    return faulty_driver.clGetKernelSubGroupInfo(kernel, device_unwrap(device), name, input_size,
                                                 input, capacity, value, size);
}

void programs_install(cl_icd_dispatch *table)
{
    table->clCreateProgramWithBinary = create_with_binary;
    table->clCreateProgramWithBuiltInKernels = create_with_built_ins;
    table->clBuildProgram = build_program;
    table->clCompileProgram = compile_program;
    table->clLinkProgram = link_program;
    table->clGetProgramInfo = get_program_info;
    table->clGetProgramBuildInfo = get_build_info;
    table->clGetKernelWorkGroupInfo = get_work_group_info;
    table->clGetKernelSubGroupInfo = table->clGetKernelSubGroupInfoKHR = get_sub_group_info;
}
