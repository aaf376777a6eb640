/* What each error means, for when the recorded state shows no particular mistake. */
#include "analysis/causes/mistakes.h"

#define REFUSED(what) "the driver did not accept " what

static const struct {
    cl_int error;
    const char *meaning;
} meanings[] = {
    {CL_DEVICE_NOT_FOUND, "no device is of the type that was asked for"},
    {CL_DEVICE_NOT_AVAILABLE, "the device is busy or switched off"},
    {CL_COMPILER_NOT_AVAILABLE, "the driver has no compiler for this device"},
    {CL_MEM_OBJECT_ALLOCATION_FAILURE, "the driver could not allocate device memory"},
    {CL_OUT_OF_RESOURCES, "the device ran out of a resource, or an earlier command failed on it"},
    {CL_OUT_OF_HOST_MEMORY, "the driver could not allocate host memory, or failed inside"},
    {CL_PROFILING_INFO_NOT_AVAILABLE, "the event has no times: they need a complete command on a "
                                      "queue with CL_QUEUE_PROFILING_ENABLE"},
    {CL_MEM_COPY_OVERLAP, "the source and the destination overlap"},
    {CL_IMAGE_FORMAT_MISMATCH, "the two images have different formats"},
    {CL_IMAGE_FORMAT_NOT_SUPPORTED, "the device does not support the image's format"},
    {CL_BUILD_PROGRAM_FAILURE, "the program did not build"},
    {CL_MAP_FAILURE, "the driver could not map the region into host memory"},
    {CL_MISALIGNED_SUB_BUFFER_OFFSET, "a sub-buffer's origin is not aligned as the device needs"},
    {CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "a command that this call waited for failed"},
    {CL_COMPILE_PROGRAM_FAILURE, "the program did not compile"},
    {CL_LINKER_NOT_AVAILABLE, "the driver has no linker for this device"},
    {CL_LINK_PROGRAM_FAILURE, "the programs did not link"},
    {CL_DEVICE_PARTITION_FAILED, "the device could not be split in this way"},
    {CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the driver kept no description of the kernel's parameters; "
                                       "building with -cl-kernel-arg-info makes it"},
    {CL_INVALID_VALUE, REFUSED("one of the arguments")},
    {CL_INVALID_DEVICE_TYPE, REFUSED("the device type")},
    {CL_INVALID_PLATFORM, REFUSED("the platform")},
    {CL_INVALID_DEVICE, REFUSED("the device")},
    {CL_INVALID_CONTEXT, REFUSED("the context, or the objects belong to different ones")},
    {CL_INVALID_QUEUE_PROPERTIES, "the device does not support these queue properties"},
    {CL_INVALID_COMMAND_QUEUE,
     REFUSED("the queue; some drivers say so after a kernel has faulted")},
    {CL_INVALID_HOST_PTR, REFUSED("the host pointer with these flags")},
    {CL_INVALID_MEM_OBJECT, REFUSED("a buffer or image")},
    {CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, REFUSED("the image format")},
    {CL_INVALID_IMAGE_SIZE, REFUSED("the image's size or pitches")},
    {CL_INVALID_SAMPLER, REFUSED("the sampler")},
    {CL_INVALID_BINARY, REFUSED("the binary, which may be damaged or another driver's")},
    {CL_INVALID_BUILD_OPTIONS, REFUSED("the build options")},
    {CL_INVALID_PROGRAM, REFUSED("the program")},
    {CL_INVALID_PROGRAM_EXECUTABLE, "the program has no executable for this device"},
    {CL_INVALID_KERNEL_NAME, "the program has no kernel of this name"},
    {CL_INVALID_KERNEL_DEFINITION, "the kernel's parameters differ between the program's devices"},
    {CL_INVALID_KERNEL, REFUSED("the kernel")},
    {CL_INVALID_ARG_INDEX, "the kernel has no argument with this index"},
    {CL_INVALID_ARG_VALUE, REFUSED("the argument's value")},
    {CL_INVALID_ARG_SIZE, REFUSED("the argument's size")},
    {CL_INVALID_KERNEL_ARGS, REFUSED("the kernel's arguments")},
    {CL_INVALID_WORK_DIMENSION, REFUSED("the number of dimensions")},
    {CL_INVALID_WORK_GROUP_SIZE, REFUSED("the local size")},
    {CL_INVALID_WORK_ITEM_SIZE, REFUSED("the local size in one dimension")},
    {CL_INVALID_GLOBAL_OFFSET, REFUSED("the global offset")},
    {CL_INVALID_EVENT_WAIT_LIST, REFUSED("the wait list")},
    {CL_INVALID_EVENT, REFUSED("the event")},
    {CL_INVALID_OPERATION, "the device or the object does not allow this now, or not at all"},
    {CL_INVALID_GL_OBJECT, REFUSED("the OpenGL object")},
    {CL_INVALID_BUFFER_SIZE, REFUSED("the size")},
    {CL_INVALID_MIP_LEVEL, REFUSED("the mipmap level")},
    {CL_INVALID_GLOBAL_WORK_SIZE, REFUSED("the global size")},
    {CL_INVALID_PROPERTY, REFUSED("one of the properties")},
    {CL_INVALID_IMAGE_DESCRIPTOR, REFUSED("the image's description")},
    {CL_INVALID_COMPILER_OPTIONS, REFUSED("the compiler options")},
    {CL_INVALID_LINKER_OPTIONS, REFUSED("the linker options")},
    {CL_INVALID_DEVICE_PARTITION_COUNT, "the device has too few compute units for this split"},
    {CL_INVALID_PIPE_SIZE, REFUSED("the pipe's packet size or count")},
    {CL_INVALID_DEVICE_QUEUE, REFUSED("the device-side queue")},
    {CL_INVALID_SPEC_ID, "the program has no specialisation constant with this id"},
    {CL_MAX_SIZE_RESTRICTION_EXCEEDED, "the argument is larger than the kernel declares it can be"},
    {CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "the device cannot share with this OpenGL context"},
    {CL_PLATFORM_NOT_FOUND_KHR, "the loader found no OpenCL driver"},
    {CL_INVALID_COMMAND_BUFFER_KHR, REFUSED("the command buffer")},
    {CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, REFUSED("the list of sync points")},
    {CL_INCOMPATIBLE_COMMAND_QUEUE_KHR, "the queue does not suit the command buffer"},
    {CL_INVALID_SEMAPHORE_KHR, REFUSED("the semaphore")},
    {CLTAPE_NULL_RESULT, "the driver returned NULL, and this function has no error code"},
};

const char *cltape_error_meaning(cl_int error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++)
        if (meanings[i].error == error)
            return meanings[i].meaning;
    return NULL;
}
