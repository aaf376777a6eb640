#include "arguments.h"

#include "fatal.h"
#include "layers.h"
#include "objects.h"
#include "settings.h"

#include <pthread.h>
#include <string.h>

struct svm_allocation {
    uintptr_t start;
    size_t size;
    cl_svm_mem_flags flags;
    struct svm_allocation *older;
};

static cl_icd_dispatch next;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Frees are not tracked: the newest allocation that holds a valid pointer is the live one. */
static struct svm_allocation *newest_allocation;

void *arguments_note_allocation(void *pointer, size_t size, cl_svm_mem_flags flags)
{
    if (pointer) {
        pthread_mutex_lock(&lock);
        struct svm_allocation allocation = {(uintptr_t)pointer, size, flags, newest_allocation};
        newest_allocation = duplicate(&allocation, sizeof(allocation));
        pthread_mutex_unlock(&lock);
    }
    return pointer;
}

static void *allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size,
                          cl_uint alignment)
{
    return arguments_note_allocation(next.clSVMAlloc(context, flags, size, alignment), size, flags);
}

static struct argument describe_svm(const void *pointer)
{
    pthread_mutex_lock(&lock);
    const struct svm_allocation *allocation = newest_allocation;
    pthread_mutex_unlock(&lock);

    for (; allocation; allocation = allocation->older) {
        size_t offset = (uintptr_t)pointer - allocation->start;
        if (offset < allocation->size)
            return (struct argument){.svm = (void *)pointer,
                                     .svm_size = allocation->size - offset,
                                     .read_only = allocation->flags & CL_MEM_READ_ONLY};
    }
    return (struct argument){0};
}

static struct argument describe_memory(cl_mem memory)
{
    cl_mem_flags flags;
    if (faulty_driver.clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof(flags), &flags, NULL))
        return (struct argument){0};
    return (struct argument){.memory = memory, .read_only = flags & CL_MEM_READ_ONLY};
}

/* Returns the address or access qualifier, or 0 if the driver does not tell. */
static cl_uint qualifier(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name)
{
    cl_uint value = 0;
    faulty_driver.clGetKernelArgInfo(kernel, index, name, sizeof(value), &value, NULL);
    return value;
}

static bool is_declared_memory(cl_kernel kernel, cl_uint index)
{
    cl_uint space = qualifier(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    return space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
}

static bool is_declared_read_only(cl_kernel kernel, cl_uint index)
{
    cl_kernel_arg_type_qualifier type = 0;
    faulty_driver.clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof(type),
                                     &type, NULL);
    cl_uint space = qualifier(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    cl_uint access = qualifier(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
    return (type & CL_KERNEL_ARG_TYPE_CONST) || space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
           access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
}

static void note_argument(cl_kernel kernel, cl_uint index, struct argument argument)
{
    struct notes *notes = notes_edit(kernel);
    if (!notes->kernel.arguments) {
        faulty_driver.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof(cl_uint),
                                      &notes->kernel.argument_count, NULL);
        notes->kernel.arguments = allocate(notes->kernel.argument_count, sizeof(argument));
    }
    argument.read_only |= is_declared_read_only(kernel, index);
    notes->kernel.arguments[index] = argument;
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    cl_int status = next.clSetKernelArg(kernel, index, size, value);
    if (status == CL_SUCCESS && is_declared_memory(kernel, index)) {
        cl_mem memory = NULL;
        if (value && size == sizeof(memory))
            memcpy(&memory, value, size);
        note_argument(kernel, index, describe_memory(memory));
    }
    return status;
}

cl_int arguments_set_pointer(pointer_setter set, cl_kernel kernel, cl_uint index,
                             const void *pointer)
{
    cl_int status = set(kernel, index, pointer);
    if (status == CL_SUCCESS)
        note_argument(kernel, index, describe_svm(pointer));
    return status;
}

static cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    return arguments_set_pointer(next.clSetKernelArgSVMPointer, kernel, index, pointer);
}

static cl_kernel clone_kernel(cl_kernel source, cl_int *status)
{
    cl_kernel clone = next.clCloneKernel(source, status);
    const struct notes *notes = notes_read(source);
    for (cl_uint i = 0; clone && i < notes->kernel.argument_count; i++)
        note_argument(clone, i, notes->kernel.arguments[i]);
    return clone;
}

const struct argument *arguments_find(cl_kernel kernel, size_t index)
{
    const struct notes *notes = notes_read(kernel);
    for (cl_uint i = 0; i < notes->kernel.argument_count; i++) {
        const struct argument *argument = &notes->kernel.arguments[i];
        bool wanted = index == FIRST_WRITABLE_ARGUMENT ? !argument->read_only : index == i;
        if (wanted && (argument->memory || argument->svm))
            return argument;
    }
    return NULL;
}

void arguments_install(cl_icd_dispatch *table)
{
    next = *table;
    table->clSVMAlloc = allocate_svm;
    table->clSetKernelArg = set_argument;
    table->clSetKernelArgSVMPointer = set_svm_argument;
    table->clCloneKernel = clone_kernel;
}
