#include "devices.h"

#include "fatal.h"
#include "layers.h"
#include "settings.h"

#include <pthread.h>

/* NOLINTBEGIN(clang-diagnostic-reserved-*): OpenCL leaves these for a driver to define */
struct _cl_platform_id {
    const cl_icd_dispatch *dispatch;
};

/* Never freed: when the driver reuses a sub-device's address, its proxy serves again. */
struct _cl_device_id {
    const cl_icd_dispatch *dispatch;
    cl_device_id real;
    cl_device_id next;
};
/* NOLINTEND(clang-diagnostic-reserved-*) */

struct _cl_platform_id *const faulty_platform = &(struct _cl_platform_id){&faulty_dispatch};
cl_platform_id driver_platform;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cl_device_id proxies;

static cl_device_id device_wrap(cl_device_id real)
{
    pthread_mutex_lock(&lock);
    cl_device_id proxy = proxies;
    while (proxy && proxy->real != real)
        proxy = proxy->next;
    if (!proxy) {
        proxy = allocate(1, sizeof(*proxy));
        *proxy = (struct _cl_device_id){&faulty_dispatch, real, proxies};
        proxies = proxy;
    }
    pthread_mutex_unlock(&lock);
    return proxy;
}

void devices_wrap(void *devices, size_t size)
{
    cl_device_id *list = devices;
    for (size_t i = 0; list && i < size / sizeof(*list); i++) {
        if (list[i])
            list[i] = device_wrap(list[i]);
    }
}

cl_device_id device_unwrap(cl_device_id device)
{
    pthread_mutex_lock(&lock);
    cl_device_id proxy = proxies;
    while (proxy && proxy != device)
        proxy = proxy->next;
    pthread_mutex_unlock(&lock);
    return proxy ? proxy->real : NULL;
}

cl_device_id *devices_unwrap(const cl_device_id *devices, cl_uint count)
{
    if (!devices)
        return NULL;
    cl_device_id *real = allocate(count, sizeof(*real));
    for (cl_uint i = 0; i < count; i++)
        real[i] = device_unwrap(devices[i]);
    return real;
}

/* The driver's devices are CPUs, so posing as a GPU is swapping two bits. */
cl_device_type device_type_translate(cl_device_type type)
{
    const cl_device_type both = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU;
    bool has_one = (type & both) != 0 && (type & both) != both;
    return settings.poses_as_gpu && has_one ? type ^ both : type;
}

static cl_platform_id platform_unwrap(cl_platform_id platform)
{
    return platform == faulty_platform ? driver_platform : NULL;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t capacity,
                                void *value, size_t *size)
{
    return faulty_driver.clGetPlatformInfo(platform_unwrap(platform), name, capacity, value, size);
}

static cl_int unload_compiler(cl_platform_id platform)
{
    return faulty_driver.clUnloadPlatformCompiler(platform_unwrap(platform));
}

static cl_int wrap_listed(cl_int status, cl_device_id *devices, cl_uint capacity,
                          const cl_uint *count)
{
    if (status == CL_SUCCESS && devices)
        devices_wrap(devices, (*count < capacity ? *count : capacity) * sizeof(*devices));
    return status;
}

static cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                          cl_device_id *devices, cl_uint *count)
{
    cl_uint own_count = 0;
    if (devices && !count)
        count = &own_count;
    cl_int status = faulty_driver.clGetDeviceIDs(
        platform_unwrap(platform), device_type_translate(type), capacity, devices, count);
    return wrap_listed(status, devices, capacity, count);
}

static cl_int create_sub_devices(cl_device_id parent,
                                 const cl_device_partition_property *properties, cl_uint capacity,
                                 cl_device_id *devices, cl_uint *count)
{
    cl_uint own_count = 0;
    if (devices && !count)
        count = &own_count;
    cl_int status = faulty_driver.clCreateSubDevices(device_unwrap(parent), properties, capacity,
                                                     devices, count);
    return wrap_listed(status, devices, capacity, count);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t capacity,
                              void *value, size_t *size)
{
    cl_int status =
        faulty_driver.clGetDeviceInfo(device_unwrap(device), name, capacity, value, size);
    if (status != CL_SUCCESS || !value)
        return status;
    if (name == CL_DEVICE_PLATFORM)
        *(cl_platform_id *)value = faulty_platform;
    else if (name == CL_DEVICE_PARENT_DEVICE)
        devices_wrap(value, sizeof(cl_device_id));
    else if (name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = device_type_translate(*(cl_device_type *)value);
    return CL_SUCCESS;
}

static cl_int retain_device(cl_device_id device)
{
    return faulty_driver.clRetainDevice(device_unwrap(device));
}

static cl_int release_device(cl_device_id device)
{
    return faulty_driver.clReleaseDevice(device_unwrap(device));
}

static cl_int get_both_timers(cl_device_id device, cl_ulong *device_time, cl_ulong *host_time)
{
    return faulty_driver.clGetDeviceAndHostTimer(device_unwrap(device), device_time, host_time);
}

static cl_int get_host_timer(cl_device_id device, cl_ulong *host_time)
{
    return faulty_driver.clGetHostTimer(device_unwrap(device), host_time);
}

void devices_install(cl_icd_dispatch *table)
{
    table->clGetPlatformInfo = get_platform_info;
    table->clUnloadPlatformCompiler = unload_compiler;
    table->clGetDeviceIDs = get_devices;
    table->clCreateSubDevices = create_sub_devices;
    table->clGetDeviceInfo = get_device_info;
    table->clRetainDevice = table->clRetainDeviceEXT = retain_device;
    table->clReleaseDevice = table->clReleaseDeviceEXT = release_device;
    table->clGetDeviceAndHostTimer = get_both_timers;
    table->clGetHostTimer = get_host_timer;
}
