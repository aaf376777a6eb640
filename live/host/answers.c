#include "recorder/portable/answers.h"
#include "live/host/live.h"

#define WORD(name) words[CLTAPE_POSITION(function, name)]

static bool is_removed(const struct cltape_live_device *device, const char *extension)
{
    return cltape_info_lists(&device->device_info, CL_DEVICE_EXTENSIONS, extension) &&
           !cltape_info_lists(&device->abilities, CL_DEVICE_EXTENSIONS, extension);
}

static void show_extensions(GByteArray *shown, const struct cltape_live_device *device,
                            cl_uint query)
{
    g_autofree char *list =
        g_strstrip(g_strdup(cltape_info_text(&device->abilities, CL_DEVICE_EXTENSIONS)));
    if (query == CL_DEVICE_EXTENSIONS) {
        g_byte_array_append(shown, (const uint8_t *)list, (guint)strlen(list) + 1);
        return;
    }
    g_auto(GStrv) names = g_strsplit(list, " ", 0);
    for (char **name = names; *name; name++) {
        cl_version version = cltape_info_extension_version(&device->device_info, *name);
        cl_name_version entry = {version ? version : CL_MAKE_VERSION(1, 0, 0), ""};
        if (g_strlcpy(entry.name, *name, sizeof entry.name))
            g_byte_array_append(shown, (const uint8_t *)&entry, sizeof entry);
    }
}

/* Programs also learn from these queries whether a device has the extension. */
static const char *extension_behind(cl_uint query)
{
    if (query == CL_DEVICE_DOUBLE_FP_CONFIG || query == CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE ||
        query == CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE)
        return "cl_khr_fp64";
    return query == CL_DEVICE_HALF_FP_CONFIG || query == CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF ||
                   query == CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF
               ? "cl_khr_fp16"
               : NULL;
}

/* Returns false if the driver's answer stands. */
static bool show(GByteArray *shown, size_t index, cl_uint query)
{
    const struct cltape_live_device *device = &cltape_live_devices[index];
    uint64_t keys = cltape_live.host.devices[index].quirks.keys;
    const struct cltape_value *answer = cltape_value_lookup(&device->abilities, query);
    const char *extension = extension_behind(query);
    if (query == CL_DEVICE_EXTENSIONS || query == CL_DEVICE_EXTENSIONS_WITH_VERSION) {
        show_extensions(shown, device, query);
        return keys & (CLTAPE_KEY_BIT(add_extensions) | CLTAPE_KEY_BIT(remove_extensions));
    }
    if (extension && is_removed(device, extension)) {
        bool is_config = query == CL_DEVICE_DOUBLE_FP_CONFIG || query == CL_DEVICE_HALF_FP_CONFIG;
        g_byte_array_append(shown, (const uint8_t[sizeof(cl_bitfield)]){0},
                            is_config ? sizeof(cl_bitfield) : sizeof(cl_uint));
        return true;
    }
    g_byte_array_append(shown, answer->bytes, (guint)answer->count);
    size_t most = cltape_info_number(&device->abilities, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    size_t *sizes = query == CL_DEVICE_MAX_WORK_ITEM_SIZES ? (void *)shown->data : NULL;
    for (size_t axis = 0; sizes && axis < shown->len / sizeof *sizes; axis++)
        sizes[axis] =
            keys & CLTAPE_KEY_BIT(max_work_group_size) ? MIN(sizes[axis], most) : sizes[axis];
    return answer->type &&
           (sizes || query == CL_DEVICE_MAX_WORK_GROUP_SIZE ||
            query == CL_DEVICE_MAX_MEM_ALLOC_SIZE || query == CL_DEVICE_LOCAL_MEM_SIZE);
}

static bool has_keys(size_t index, uint64_t keys)
{
    return index < CLTAPE_MOST_LIVE_DEVICES && cltape_live.host.devices[index].quirks.keys & keys;
}

/* Programs keep a cache of binaries for each version. So what they build under a rule is not used
 * in a run without it. */
static bool show_version(GByteArray *shown, const struct cltape_live_device *device)
{
    g_autofree char *version =
        g_strdup_printf("%s rules-%08x", cltape_info_text(&device->device_info, CL_DRIVER_VERSION),
                        device->cache_tag);
    g_byte_array_append(shown, (const uint8_t *)version, (guint)strlen(version) + 1);
    return device->cache_tag;
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info query, size_t room,
                                          void *value, size_t *size)
{
    size_t index = cltape_live_device_index(device);
    g_autoptr(GByteArray) shown = g_byte_array_new();
    bool is_shown = query == CL_DRIVER_VERSION
                        ? has_keys(index, CLTAPE_BINARY_KEYS) &&
                              show_version(shown, &cltape_live_devices[index])
                        : has_keys(index, CLTAPE_LIMIT_KEYS) && show(shown, index, query);
    if (!is_shown)
        return cltape_live.host.cl->clGetDeviceInfo(device, query, room, value, size);
    if (value && room < shown->len)
        return CL_INVALID_VALUE;
    if (value && shown->len)
        memcpy(value, shown->data, shown->len);
    if (size)
        *size = shown->len;
    return CL_SUCCESS;
}

static void limit_work_group(const struct cltape_function *function, const uint64_t *words,
                             size_t *items)
{
    cl_context context =
        cltape_pointer(CLTAPE_LIVE_NUMBER(Kernel, cltape_pointer(WORD(kernel)), CL_KERNEL_CONTEXT));
    g_autoptr(cltape_live_object) record = cltape_live_object_find(context);
    size_t index = WORD(device) || !record ? cltape_live_device_index(cltape_pointer(WORD(device)))
                                           : record->device;
    if (has_keys(index, CLTAPE_KEY_BIT(max_work_group_size)))
        *items = MIN(*items, cltape_info_number(&cltape_live_devices[index].abilities,
                                                CL_DEVICE_MAX_WORK_GROUP_SIZE));
}

static void restore_host_ptr(cl_mem mem, cl_uint query, uint64_t *answer)
{
    g_autoptr(cltape_live_object) record = cltape_live_object_find(mem);
    if (record && record->host_ptr && query == CL_MEM_HOST_PTR)
        *answer = (uintptr_t)record->host_ptr;
    else if (record && record->host_ptr)
        *answer = (*answer & ~(uint64_t)CL_MEM_COPY_HOST_PTR) | CL_MEM_USE_HOST_PTR |
                  (record->is_host_write_only ? CL_MEM_HOST_WRITE_ONLY : 0);
}

/* A program that asked for times may well give up without any. */
static cl_int give_no_time(const struct cltape_function *function, const uint64_t *words)
{
    cl_command_queue queue = cltape_pointer(
        CLTAPE_LIVE_NUMBER(Event, cltape_pointer(WORD(event)), CL_EVENT_COMMAND_QUEUE));
    g_autoptr(cltape_live_object) record = cltape_live_object_find(queue);
    if (!record || !record->has_lost_flags)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    if (WORD(param_value))
        memset(cltape_pointer(WORD(param_value)), 0, MIN(WORD(param_value_size), sizeof(cl_ulong)));
    if (WORD(param_value_size_ret))
        *(size_t *)cltape_pointer(WORD(param_value_size_ret)) = sizeof(cl_ulong);
    return CL_SUCCESS;
}

uint64_t cltape_live_answer(const struct cltape_function *function, cltape_entry_point target,
                            uint64_t *words)
{
    enum cltape_function_id id = function->id;
    if (id == CLTAPE_ID_clGetDeviceInfo)
        target = (cltape_entry_point)get_device_info;
    if (!target)
        return (uint64_t)CL_INVALID_OPERATION;
    cl_int status = (cl_int)(cltape_live.profile ? cltape_portable_call(cltape_live.profile,
                                                                        function, target, words)
                                                 : function->invoke(target, words));
    if (id == CLTAPE_ID_clGetEventProfilingInfo && status == CL_PROFILING_INFO_NOT_AVAILABLE)
        return (uint64_t)give_no_time(function, words);
    if (status != CL_SUCCESS || !CLTAPE_HAS(function, param_name) || !WORD(param_value))
        return (uint64_t)status;
    cl_uint query = (cl_uint)WORD(param_name);
    if (id == CLTAPE_ID_clGetKernelWorkGroupInfo && query == CL_KERNEL_WORK_GROUP_SIZE)
        limit_work_group(function, words, cltape_pointer(WORD(param_value)));
    if (id == CLTAPE_ID_clGetMemObjectInfo && (query == CL_MEM_HOST_PTR || query == CL_MEM_FLAGS))
        restore_host_ptr(cltape_pointer(WORD(memobj)), query, cltape_pointer(WORD(param_value)));
    if ((id == CLTAPE_ID_clGetEventInfo && query == CL_EVENT_COMMAND_TYPE) ||
        (id == CLTAPE_ID_clGetEventProfilingInfo && query <= CL_PROFILING_COMMAND_START))
        cltape_live_show_moved_launch(cltape_pointer(WORD(event)), query,
                                      cltape_pointer(WORD(param_value)));
    return CL_SUCCESS;
}
