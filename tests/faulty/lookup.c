/* Finding extension functions. Most of the driver's are handed out as they are, since they take
 * the driver's own objects. Those that take a device or make an object need us in between. */
#include "arguments.h"
#include "devices.h"
#include "extensions.h"
#include "extras.h"
#include "layers.h"
#include "settings.h"

#include <fnmatch.h>
#include <string.h>

static const struct {
    const char *extension;
    const char *pattern;
} extension_functions[] = {
    {"cl_faulty_add", "clAddFAULTY"},
    {"cl_intel_unified_shared_memory", "cl*Mem*INTEL"},
    {"cl_intel_va_api_media_sharing", "cl*VA_API*"},
    {"cl_khr_command_buffer", "cl*CommandBuffer*KHR"},
    {"cl_khr_command_buffer", "clCommand*KHR"},
    {"cl_khr_create_command_queue", "clCreateCommandQueueWithPropertiesKHR"},
    {"cl_khr_egl_image", "cl*EGL*"},
    {"cl_khr_gl_sharing", "cl*[!E]GL*"},
    {"cl_khr_il_program", "clCreateProgramWithILKHR"},
    {"cl_khr_semaphore", "cl*Semaphore*KHR"},
    {"cl_khr_subgroups", "clGetKernelSubGroupInfoKHR"},
    {"cl_nv_create_buffer", "clCreateBufferNV"},
    {"cl_pocl_content_size", "clSetContentSizeBufferPoCL"},
};

static bool is_hidden(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(extension_functions); i++) {
        if (fnmatch(extension_functions[i].pattern, name, 0) == 0 &&
            extension_is_hidden(extension_functions[i].extension))
            return true;
    }
    /* These would let a loader reach the driver's platform through ours. */
    return fnmatch("clIcd*KHR", name, 0) == 0;
}

static uintptr_t driver_function(const char *name)
{
    return (uintptr_t)faulty_driver.clGetExtensionFunctionAddressForPlatform(driver_platform, name);
}

static void *allocate_on_device(cl_context context, cl_device_id device,
                                const cl_mem_properties_intel *properties, size_t size,
                                cl_uint alignment, cl_int *status)
{
    clDeviceMemAllocINTEL_fn real =
        (clDeviceMemAllocINTEL_fn)driver_function("clDeviceMemAllocINTEL");
    return arguments_note_allocation(
        real(context, device_unwrap(device), properties, size, alignment, status), size, 0);
}

static void *allocate_shared(cl_context context, cl_device_id device,
                             const cl_mem_properties_intel *properties, size_t size,
                             cl_uint alignment, cl_int *status)
{
    clSharedMemAllocINTEL_fn real =
        (clSharedMemAllocINTEL_fn)driver_function("clSharedMemAllocINTEL");
    return arguments_note_allocation(
        real(context, device_unwrap(device), properties, size, alignment, status), size, 0);
}

static void *allocate_on_host(cl_context context, const cl_mem_properties_intel *properties,
                              size_t size, cl_uint alignment, cl_int *status)
{
    clHostMemAllocINTEL_fn real = (clHostMemAllocINTEL_fn)driver_function("clHostMemAllocINTEL");
    return arguments_note_allocation(real(context, properties, size, alignment, status), size, 0);
}

static cl_int set_usm_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    return arguments_set_pointer((pointer_setter)driver_function("clSetKernelArgMemPointerINTEL"),
                                 kernel, index, pointer);
}

static cl_int get_allocation_info(cl_context context, const void *pointer, cl_mem_info_intel name,
                                  size_t capacity, void *value, size_t *size)
{
    clGetMemAllocInfoINTEL_fn real =
        (clGetMemAllocInfoINTEL_fn)driver_function("clGetMemAllocInfoINTEL");
    cl_int status = real(context, pointer, name, capacity, value, size);
    if (status == CL_SUCCESS && name == CL_MEM_ALLOC_DEVICE_INTEL)
        devices_wrap(value, sizeof(cl_device_id));
    return status;
}

/* Returns what to hand out for `real`, which is the driver's answer to `name`. */
static void *intercept(const char *name, void *real)
{
    const struct {
        const char *name;
        uintptr_t function;
    } functions[] = {
        {"clGetPlatformInfo", (uintptr_t)faulty_dispatch.clGetPlatformInfo},
        {"clCreateProgramWithILKHR", (uintptr_t)faulty_dispatch.clCreateProgramWithIL},
        {"clGetKernelSubGroupInfoKHR", (uintptr_t)faulty_dispatch.clGetKernelSubGroupInfoKHR},
        {"clCreateCommandQueueWithPropertiesKHR",
         (uintptr_t)faulty_dispatch.clCreateCommandQueueWithProperties},
        {"clDeviceMemAllocINTEL", (uintptr_t)allocate_on_device},
        {"clSharedMemAllocINTEL", (uintptr_t)allocate_shared},
        {"clHostMemAllocINTEL", (uintptr_t)allocate_on_host},
        {"clSetKernelArgMemPointerINTEL", (uintptr_t)set_usm_argument},
        {"clGetMemAllocInfoINTEL", (uintptr_t)get_allocation_info},
    };
    for (size_t i = 0; real && i < COUNT_OF(functions); i++) {
        if (strcmp(name, functions[i].name) == 0)
            return (void *)functions[i].function;
    }
    return real;
}

static void *find_for_platform(cl_platform_id platform, const char *name)
{
    if (platform != faulty_platform || !name || is_hidden(name))
        return NULL;
    void *extra = settings.extras ? extras_find(name) : NULL;
    return extra ? extra : intercept(name, (void *)driver_function(name));
}

static void *find(const char *name)
{
    if (is_hidden(name))
        return NULL;
    void *extra = settings.extras ? extras_find(name) : NULL;
    return extra ? extra : intercept(name, faulty_driver.clGetExtensionFunctionAddress(name));
}

void lookup_install(cl_icd_dispatch *table)
{
    table->clGetExtensionFunctionAddressForPlatform = find_for_platform;
    table->clGetExtensionFunctionAddress = find;
}
