#include "driver.h"

#include "fatal.h"
#include "layers.h"
#include "objects.h"
#include "signatures.h"

#include <dlfcn.h>

typedef void *(*lookup_function)(const char *name);
typedef cl_int (*platform_lister)(cl_uint capacity, cl_platform_id *platforms, cl_uint *count);

cl_icd_dispatch faulty_driver;
static const cl_icd_dispatch *real;

static cl_int adopt_event(cl_int status, const cl_event *event)
{
    if (status == CL_SUCCESS && event)
        object_adopt(*event);
    return status;
}

#define DEFINE_CREATE(name, type, ...)                                   \
    static type adopting_##name(PARAMETERS(__VA_ARGS__), cl_int *status) \
    {                                                                    \
        return object_adopt(real->name(ARGUMENTS(__VA_ARGS__), status)); \
    }

#define DEFINE_COMMAND(name, ...)                                                       \
    static cl_int adopting_##name(PARAMETERS(__VA_ARGS__), EVENT_PARAMETERS)            \
    {                                                                                   \
        return adopt_event(real->name(ARGUMENTS(__VA_ARGS__), EVENT_ARGUMENTS), event); \
    }

#define DEFINE_MAP(name, ...)                                                               \
    static void *adopting_##name(PARAMETERS(__VA_ARGS__), EVENT_PARAMETERS, cl_int *status) \
    {                                                                                       \
        void *mapped = real->name(ARGUMENTS(__VA_ARGS__), EVENT_ARGUMENTS, status);         \
        if (mapped && event)                                                                \
            object_adopt(*event);                                                           \
        return mapped;                                                                      \
    }

#define DEFINE_TRANSFER(name, type, blocking, ...) DEFINE_COMMAND(name, __VA_ARGS__)
#define DEFINE_STATUS(...)
#define DEFINE_POINTER(...)
#define DEFINE_VOID(...)

#define FUNCTION(name, kind, ...) DEFINE_##kind(name, __VA_ARGS__)
#include "functions.def"
#undef FUNCTION

/* These two functions return new objects in ways that functions.def cannot describe. */
static cl_int create_kernels(cl_program program, cl_uint capacity, cl_kernel *kernels,
                             cl_uint *count)
{
    cl_uint own_count = 0;
    count = count ? count : &own_count;
    cl_int status = real->clCreateKernelsInProgram(program, capacity, kernels, count);
    for (cl_uint i = 0; status == CL_SUCCESS && kernels && i < *count && i < capacity; i++)
        object_adopt(kernels[i]);
    return status;
}

static cl_int enqueue_marker(cl_command_queue queue, cl_event *event)
{
    return adopt_event(real->clEnqueueMarker(queue, event), event);
}

#define SLOT_CREATE(name) adopting_##name
#define SLOT_COMMAND(name) adopting_##name
#define SLOT_TRANSFER(name) adopting_##name
#define SLOT_MAP(name) adopting_##name
#define SLOT_STATUS(name) real->name
#define SLOT_POINTER(name) real->name
#define SLOT_VOID(name) real->name

static cl_platform_id open_platform(const char *name)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        fatal("%s; install PoCL or set FAULTY_DRIVER", dlerror());

    /* ISO C converts between object and function pointers only by way of an integer. */
    lookup_function lookup =
        (lookup_function)(uintptr_t)dlsym(library, "clGetExtensionFunctionAddress");
    platform_lister list =
        lookup ? (platform_lister)(uintptr_t)lookup("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform = NULL;
    if (!list || list(1, &platform, NULL) != CL_SUCCESS || !platform)
        fatal("%s offers no OpenCL platform; check FAULTY_DRIVER", name);
    return platform;
}

cl_platform_id driver_load(const char *name)
{
    cl_platform_id platform = open_platform(name);
    real = *(const cl_icd_dispatch **)platform;
#define FUNCTION(name, kind, ...) faulty_driver.name = SLOT_##kind(name);
#include "functions.def"
#undef FUNCTION
    faulty_driver.clCreateKernelsInProgram = create_kernels;
    faulty_driver.clEnqueueMarker = enqueue_marker;
    return platform;
}
