#include "recorder/capture/objects/identities.h"

#include "format/call/driver_build.h"
#include "recorder/capture/memory/host_ptr.h"
#include "recorder/capture/memory/watch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DEVICES = 64
};

/* Platforms and root devices stay valid in a forked child, so this list survives a fork, unlike the
 * table of handles. */
static struct inherited_handle {
    void *handle;
    enum cltape_object_type type;
    uint64_t fingerprint; /* of a platform's driver */
    struct inherited_handle *older;
} * _Atomic inherited_handles;

static void clear_state(struct cltape_captured_object *object)
{
    switch (cltape_id_type(object->id)) {
    case CLTAPE_MEM:
        cltape_watch_release(object->mem.watch);
        cltape_host_ptr_unwatch(object);
        break;
    case CLTAPE_QUEUE:
        cltape_order_replace(&object->queue.all, NULL);
        cltape_order_replace(&object->queue.barrier, NULL);
        cltape_order_replace(&object->queue.blocked_calls, NULL);
        break;
    case CLTAPE_EVENT:
    case CLTAPE_SEMAPHORE:
        cltape_order_replace(&object->event.node, NULL);
        break;
    case CLTAPE_PROGRAM:
        free(object->program.source);
        break;
    case CLTAPE_KERNEL:
        free(object->kernel.name);
        free(object->kernel.parameters);
        cltape_buffer_release(&object->kernel.declared[0]);
        cltape_buffer_release(&object->kernel.declared[1]);
        break;
    default:
        break;
    }
    object->retains = 0;
    object->is_used = false;
    memset(&object->mem, 0, sizeof *object - offsetof(struct cltape_captured_object, mem));
}

cltape_id cltape_object_add_locked(enum cltape_object_type type, void *handle)
{
    struct cltape_captured_object *object = cltape_object_find(handle);
    if (!object)
        return cltape_object_insert(type, handle);
    clear_state(object);
    object->id = cltape_object_next_id(type);
    return object->id;
}

cltape_id cltape_object_add(enum cltape_object_type type, void *handle)
{
    cltape_state_lock();
    cltape_id id = cltape_object_add_locked(type, handle);
    cltape_state_unlock();
    return id;
}

void cltape_objects_after_retain(struct cltape_capture *capture)
{
    struct cltape_captured_object *object = cltape_object_find(cltape_pointer(capture->words[0]));
    if (object && capture->call.status == CL_SUCCESS)
        object->retains++;
}

/* Once the driver has the call, it may give the handle to another thread. */
void cltape_objects_before_release(struct cltape_capture *capture)
{
    struct cltape_captured_object *object = cltape_object_of(
        capture->call.function->parameters[0].detail, cltape_pointer(capture->words[0]));
    if (!object || --object->retains >= 0 || cltape_id_type(object->id) != CLTAPE_MEM)
        return;
    cltape_state_lock();
    cltape_host_ptr_unwatch(object);
    cltape_state_unlock();
}

static const struct inherited_handle *find_inherited(const void *handle)
{
    const struct inherited_handle *inherited = inherited_handles;
    while (inherited && inherited->handle != handle)
        inherited = inherited->older;
    return inherited;
}

/* A forked child reuses its parent's fingerprint. Computing one needs the dynamic linker's lock,
 * which may never be released there. */
static uint64_t fingerprint_of(void *platform)
{
    const struct inherited_handle *inherited = find_inherited(platform);
    if (inherited)
        return inherited->fingerprint;
    int programs_errno = errno;
    bool is_object =
        (uintptr_t)platform % sizeof(void *) == 0 && cltape_os_is_readable((uintptr_t)platform);
    uint64_t fingerprint = is_object ? cltape_driver_fingerprint(platform) : 0;
    errno = programs_errno;
    return fingerprint;
}

/* The driver is queried without the lock, so two threads may both do that, but only one adds the
 * object. Its record is sent before any other thread can find it. */
struct cltape_value cltape_identify_new(const union cltape_dispatch *driver,
                                        enum cltape_object_type type, void *handle,
                                        cltape_id parent)
{
    struct cltape_arena arena = {0};
    struct cltape_value info, platform = cltape_null;
    uint64_t fingerprint = 0;
    if (type == CLTAPE_DEVICE) {
        struct cltape_value answer = cltape_info_ask(
            &arena, driver->slots[CLTAPE_ID_clGetDeviceInfo], handle, CL_DEVICE_PLATFORM);
        platform = cltape_identify_answer(driver, CLTAPE_PLATFORM,
                                          cltape_pointer(cltape_answer_number(&answer)));
        info = cltape_info_describe_device(&arena, driver, handle);
    } else {
        info = cltape_info_describe_platform(&arena, driver, handle);
        fingerprint = fingerprint_of(handle);
        info = cltape_info_add_build(&arena, &info, fingerprint);
    }

    cltape_state_lock();
    const struct cltape_captured_object *known = parent ? NULL : cltape_object_of(type, handle);
    struct cltape_value id =
        cltape_handle(known ? known->id : cltape_object_add_locked(type, handle));
    if (!known && type == CLTAPE_DEVICE)
        CLTAPE_EMIT(DEVICE, id, info, platform, cltape_handle(parent));
    else if (!known)
        CLTAPE_EMIT(PLATFORM, id, info);
    struct inherited_handle *kept = known || parent ? NULL : cltape_alloc_or_give_up(sizeof *kept);
    if (kept) {
        *kept = (struct inherited_handle){handle, type, fingerprint, inherited_handles};
        inherited_handles = kept;
    }
    cltape_state_unlock();
    cltape_arena_finish(&arena);
    return id;
}

struct cltape_value cltape_identify_argument(const union cltape_dispatch *driver, void *handle)
{
    if (!handle)
        return cltape_null;
    const struct cltape_captured_object *object = cltape_object_find(handle);
    if (object)
        return cltape_handle(object->id);
    const struct inherited_handle *inherited = find_inherited(handle);
    return inherited ? cltape_identify_new(driver, inherited->type, handle, 0) : CLTAPE_OPAQUE;
}

struct cltape_value cltape_identify_answer(const union cltape_dispatch *driver,
                                           enum cltape_object_type type, void *handle)
{
    if (!handle)
        return cltape_null;
    cltape_state_lock();
    const struct cltape_captured_object *object = cltape_object_of(type, handle);
    cltape_state_unlock();
    if (object)
        return cltape_handle(object->id);
    return type == CLTAPE_PLATFORM || type == CLTAPE_DEVICE
               ? cltape_identify_new(driver, type, handle, 0)
               : CLTAPE_OPAQUE;
}

struct cltape_value cltape_devices_list(struct cltape_arena *arena,
                                        const union cltape_dispatch *driver,
                                        const struct cltape_value *answer)
{
    struct cltape_value list = cltape_list(arena, answer->count / sizeof(cl_device_id));
    for (size_t i = 0; i < list.count; i++) {
        uint64_t device =
            cltape_load(answer->bytes + i * sizeof(cl_device_id), sizeof(cl_device_id));
        list.items[i] = cltape_identify_answer(driver, CLTAPE_DEVICE, cltape_pointer(device));
    }
    return list;
}

void cltape_devices_after_create_context(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    if (!cltape_value_id(&call->result))
        return;
    struct cltape_value devices = *CLTAPE_ARG(call, devices);
    if (devices.type != CLTAPE_VALUE_LIST) {
        struct cltape_value answer =
            CLTAPE_ASK(capture, Context, cltape_pointer(capture->result), CL_CONTEXT_DEVICES);
        devices = cltape_devices_list(&capture->arena, capture->driver, &answer);
    }
    CLTAPE_EMIT(CONTEXT, call->result, devices);
}

cl_version cltape_devices_command_buffer_version(const union cltape_dispatch *driver,
                                                 void *platform)
{
    cl_device_id devices[MOST_DEVICES];
    cl_uint count = 0;
    if (driver->call.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, devices, &count) !=
        CL_SUCCESS)
        return 0;
    struct cltape_arena arena = {0};
    cl_version version = 0;
    for (size_t i = 0; i < cltape_min(count, MOST_DEVICES) && !version; i++) {
        struct cltape_value info = cltape_info_describe_device(&arena, driver, devices[i]);
        version = cltape_info_extension_version(&info, "cl_khr_command_buffer");
    }
    cltape_arena_finish(&arena);
    return version;
}
