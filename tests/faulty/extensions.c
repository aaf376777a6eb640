#include "extensions.h"

#include "fatal.h"
#include "info.h"
#include "layers.h"
#include "settings.h"

#include <stdlib.h>
#include <string.h>

static const cl_name_version emulated[] = {
    {CL_MAKE_VERSION(1, 0, 0), "cl_khr_gl_sharing"},
    {CL_MAKE_VERSION(1, 0, 0), "cl_khr_egl_image"},
    {CL_MAKE_VERSION(1, 0, 0), "cl_intel_va_api_media_sharing"},
    {CL_MAKE_VERSION(1, 0, 0), "cl_khr_semaphore"},
    {CL_MAKE_VERSION(1, 0, 0), "cl_khr_create_command_queue"},
    {CL_MAKE_VERSION(1, 0, 0), "cl_nv_create_buffer"},
    {CL_MAKE_VERSION(1, 0, 0), "cl_faulty_add"},
};

static cl_icd_dispatch next;

bool extension_is_hidden(const char *name)
{
    const char *word = settings.hidden_extensions;
    while (word && *(word += strspn(word, " "))) {
        size_t length = strcspn(word, " ");
        if (length == strlen(name) && strncmp(word, name, length) == 0)
            return true;
        word += length;
    }
    return false;
}

struct list {
    cl_name_version *items;
    size_t count;
};

static void list_add(struct list *list, const cl_name_version *extension)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].name, extension->name) == 0)
            return;
    }
    if (!extension_is_hidden(extension->name))
        list->items[list->count++] = *extension;
}

/* Queries the driver's extensions for the device or, if that is NULL, for the platform. */
static cl_int query_driver(cl_platform_id platform, cl_device_id device, size_t capacity,
                           void *value, size_t *size)
{
    if (device)
        return next.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, capacity, value,
                                    size);
    return next.clGetPlatformInfo(platform, CL_PLATFORM_EXTENSIONS_WITH_VERSION, capacity, value,
                                  size);
}

static cl_int reply_names(struct reply reply, const struct list *list)
{
    char *names = allocate(list->count + 1, CL_NAME_VERSION_MAX_NAME_SIZE);
    char *end = names;
    for (size_t i = 0; i < list->count; i++)
        end = stpcpy(stpcpy(end, i ? " " : ""), list->items[i].name);
    cl_int status = reply_string(reply, names);
    free(names);
    return status;
}

static cl_int reply_extensions(struct reply reply, cl_platform_id platform, cl_device_id device,
                               bool with_versions)
{
    size_t size = 0;
    cl_int status = query_driver(platform, device, 0, NULL, &size);
    if (status != CL_SUCCESS)
        return status;
    cl_name_version *offered = allocate(size, 1);
    query_driver(platform, device, size, offered, NULL);

    struct list list = {.items = allocate(size + sizeof(emulated), 1)};
    for (size_t i = 0; i < size / sizeof(*offered); i++)
        list_add(&list, &offered[i]);
    for (size_t i = 0; settings.extras && i < COUNT_OF(emulated); i++)
        list_add(&list, &emulated[i]);

    if (with_versions)
        status = reply_bytes(reply, list.items, list.count * sizeof(*list.items));
    else
        status = reply_names(reply, &list);
    free(list.items);
    free(offered);
    return status;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t capacity,
                                void *value, size_t *size)
{
    struct reply reply = {capacity, value, size};
    if (name == CL_PLATFORM_EXTENSIONS || name == CL_PLATFORM_EXTENSIONS_WITH_VERSION)
        return reply_extensions(reply, platform, NULL, name != CL_PLATFORM_EXTENSIONS);
    return next.clGetPlatformInfo(platform, name, capacity, value, size);
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t capacity,
                              void *value, size_t *size)
{
    struct reply reply = {capacity, value, size};
    if (name == CL_DEVICE_EXTENSIONS || name == CL_DEVICE_EXTENSIONS_WITH_VERSION)
        return reply_extensions(reply, NULL, device, name != CL_DEVICE_EXTENSIONS);
    return next.clGetDeviceInfo(device, name, capacity, value, size);
}

void extensions_install(cl_icd_dispatch *table)
{
    next = *table;
    table->clGetPlatformInfo = get_platform_info;
    table->clGetDeviceInfo = get_device_info;
}
