/* Reports other names and versions than the real driver's. */
#include "info.h"
#include "layers.h"
#include "settings.h"

#include <stdio.h>

static cl_icd_dispatch next;

/* Returns the version in "OpenCL 1.2 ...", or 0. */
static cl_version parse_version(const char *text)
{
    unsigned major, minor;
    if (!text || sscanf(text, "OpenCL %3u.%3u", &major, &minor) != 2)
        return 0;
    return CL_MAKE_VERSION(major, minor, 0);
}

static const char *replacement(cl_uint name)
{
    switch (name) {
    case CL_PLATFORM_NAME:
        return settings.platform_name;
    case CL_PLATFORM_VENDOR:
        return settings.platform_vendor;
    case CL_PLATFORM_VERSION:
        return settings.platform_version;
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        /* A lookup without a platform goes to the driver whose suffix ends the name. */
        return settings.extras ? "FAULTY" : NULL;
    case CL_DEVICE_NAME:
        return settings.device_name;
    case CL_DEVICE_VENDOR:
        return settings.device_vendor;
    case CL_DEVICE_VERSION:
        return settings.device_version;
    case CL_DRIVER_VERSION:
        return settings.driver_version;
    default:
        return NULL;
    }
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t capacity,
                                void *value, size_t *size)
{
    struct reply reply = {capacity, value, size};
    cl_version version = parse_version(settings.platform_version);
    if (name == CL_PLATFORM_NUMERIC_VERSION && version)
        return REPLY_VALUE(reply, cl_version, version);
    if (replacement(name) &&
        next.clGetPlatformInfo(platform, name, 0, NULL, &(size_t){0}) == CL_SUCCESS)
        return reply_string(reply, replacement(name));
    return next.clGetPlatformInfo(platform, name, capacity, value, size);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t capacity,
                              void *value, size_t *size)
{
    struct reply reply = {capacity, value, size};
    cl_version version = parse_version(settings.device_version);
    if (name == CL_DEVICE_NUMERIC_VERSION && version)
        return REPLY_VALUE(reply, cl_version, version);
    if (replacement(name) &&
        next.clGetDeviceInfo(device, name, 0, NULL, &(size_t){0}) == CL_SUCCESS)
        return reply_string(reply, replacement(name));
    return next.clGetDeviceInfo(device, name, capacity, value, size);
}

void identity_install(cl_icd_dispatch *table)
{
    next = *table;
    table->clGetPlatformInfo = get_platform_info;
    table->clGetDeviceInfo = get_device_info;
}
