/* Corrupting needs the qualifiers of a kernel's arguments, which PoCL withholds if a program was
 * built with options that do not ask for them. We ask, and keep the program from noticing. */
#include "fatal.h"
#include "info.h"
#include "layers.h"
#include "objects.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPTION "-cl-kernel-arg-info"

static cl_icd_dispatch next;

/* Returns the options with ours added, which the caller frees, or NULL if they need no change. */
static char *extend_options(const char *options)
{
    if (!options || strstr(options, OPTION))
        return NULL;
    size_t size = strlen(options) + sizeof(" " OPTION);
    char *extended = allocate(size, 1);
    snprintf(extended, size, "%s " OPTION, options);
    return extended;
}

static void note_options(cl_program program, const char *options, bool extended)
{
    struct notes *notes = notes_edit(program);
    free(notes->program.options);
    notes->program.options = extended ? duplicate(options, strlen(options) + 1) : NULL;
}

static cl_int build_program(cl_program program, cl_uint count, const cl_device_id *devices,
                            const char *options, program_callback notify, void *data)
{
    char *extended = extend_options(options);
    note_options(program, options, extended);
    cl_int status =
        next.clBuildProgram(program, count, devices, extended ? extended : options, notify, data);
    free(extended);
    return status;
}

static cl_program link_program(cl_context context, cl_uint count, const cl_device_id *devices,
                               const char *options, cl_uint input_count, const cl_program *inputs,
                               program_callback notify, void *data, cl_int *status)
{
    char *extended = extend_options(options);
    cl_program program = next.clLinkProgram(context, count, devices, extended ? extended : options,
                                            input_count, inputs, notify, data, status);
    if (program)
        note_options(program, options, extended);
    free(extended);
    return program;
}

static cl_int get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                             size_t capacity, void *value, size_t *size)
{
    const char *options = notes_read(program)->program.options;
    if (name == CL_PROGRAM_BUILD_OPTIONS && options)
        return reply_string((struct reply){capacity, value, size}, options);
    return next.clGetProgramBuildInfo(program, device, name, capacity, value, size);
}

static cl_int get_argument_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name,
                                size_t capacity, void *value, size_t *size)
{
    cl_program program = NULL;
    cl_uint count = 0;
    next.clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(program), &program, NULL);
    next.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof(count), &count, NULL);
    if (index < count && notes_read(program)->program.options)
        return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    return next.clGetKernelArgInfo(kernel, index, name, capacity, value, size);
}

void argument_info_install(cl_icd_dispatch *table)
{
    next = *table;
    table->clBuildProgram = build_program;
    table->clLinkProgram = link_program;
    table->clGetProgramBuildInfo = get_build_info;
    table->clGetKernelArgInfo = get_argument_info;
}
