#include "recorder/capture/objects/mems.h"

#include "format/call/info.h"
#include "recorder/capture/core/emit.h"
#include "recorder/capture/core/handles.h"
#include "recorder/capture/core/thread.h"
#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/host_ptr.h"
#include "recorder/capture/memory/transfers.h"
#include "recorder/capture/memory/watch.h"
#include "recorder/channel/sender.h"

static bool takes_host_data(const struct cltape_call *call)
{
    return CLTAPE_ARG_NUMBER(call, host_ptr) &&
           CLTAPE_ARG_NUMBER(call, flags) & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
}

void cltape_mems_before_create(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    if (CLTAPE_ARG_ITEM(call, image_desc, CLTAPE_DESC_MIP_LEVELS)->number > 1)
        capture->gap = "made an image with mipmaps, which cltape does not capture";
    if (!takes_host_data(call))
        return;
    struct cltape_memory memory = cltape_memory_requested(call);
    struct cltape_layout layout;
    cltape_state_lock();
    cltape_transfers_initial_data(capture,
                                  cltape_call_host_layout(call, &memory, &layout) ? &layout : NULL);
    cltape_state_unlock();
}

static const struct cltape_captured_object *parent_of(const struct cltape_capture *capture)
{
    const void *handle = CLTAPE_HAS(capture->call.function, image_desc)
                             ? ((const cl_image_desc *)CLTAPE_RAW(capture, image_desc))->buffer
                             : CLTAPE_RAW(capture, buffer);
    return cltape_object_of(CLTAPE_MEM, handle);
}

static uint64_t ask_device(struct cltape_capture *capture, void *device, cl_device_info name)
{
    struct cltape_value answer = cltape_info_ask(
        &capture->arena, capture->driver->slots[CLTAPE_ID_clGetDeviceInfo], device, name);
    return cltape_answer_number(&answer);
}

/* Whether a device of the call's context may work on the host's memory itself. */
static bool may_share_host_memory(struct cltape_capture *capture)
{
    struct cltape_value devices =
        cltape_info_ask(&capture->arena, capture->driver->slots[CLTAPE_ID_clGetContextInfo],
                        CLTAPE_RAW(capture, context), CL_CONTEXT_DEVICES);
    for (size_t at = 0; at + sizeof(cl_device_id) <= devices.count; at += sizeof(cl_device_id)) {
        void *device = cltape_pointer(cltape_load(devices.bytes + at, sizeof(cl_device_id)));
        if (ask_device(capture, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU ||
            ask_device(capture, device, CL_DEVICE_HOST_UNIFIED_MEMORY))
            return true;
    }
    return false;
}

static void watch_storage(const struct cltape_capture *capture, struct cltape_captured_object *mem,
                          bool watches_host_ptr)
{
    const struct cltape_memory *memory = &mem->mem.memory;
    const struct cltape_captured_object *parent = memory->parent ? parent_of(capture) : NULL;
    struct cltape_layout layout;
    if (parent) {
        mem->mem.watch = cltape_watch_retain(parent->mem.watch);
        cltape_host_ptr_inherit(mem, parent);
    }
    if (memory->parent || !memory->address ||
        !cltape_call_host_layout(&capture->call, memory, &layout))
        return;
    const struct cltape_captured_allocation *allocation = cltape_allocation_of(&layout);
    if (allocation)
        mem->mem.watch = cltape_watch_retain(allocation->watch);
    else if (watches_host_ptr)
        cltape_host_ptr_watch(mem, &layout);
}

void cltape_mems_add(struct cltape_capture *capture, struct cltape_memory memory)
{
    memory.id = cltape_value_id(&capture->call.result);
    bool watches_host_ptr =
        memory.address && !memory.parent &&
        (cltape_sender_has_option(CLTAPE_WATCH_HOST_PTR) || may_share_host_memory(capture));
    cltape_state_lock();
    struct cltape_captured_object *object =
        cltape_object_of(CLTAPE_MEM, cltape_pointer(capture->result));
    if (object) {
        object->mem.memory = memory;
        watch_storage(capture, object, watches_host_ptr);
    }
    cltape_state_unlock();
    cltape_emit_memory(&capture->arena, &memory);
}

/* Only the driver knows the pixel size of a vendor's format, or of one with padding channels. */
static void confirm_element_size(struct cltape_capture *capture, struct cltape_memory *image)
{
    struct cltape_value answer =
        cltape_info_ask(&capture->arena, capture->driver->slots[CLTAPE_ID_clGetImageInfo],
                        cltape_pointer(capture->result), CL_IMAGE_ELEMENT_SIZE);
    uint64_t size = cltape_answer_number(&answer);
    if (!size || size == image->element_size)
        return;
    image->element_size = size;
    image->size = size * image->extent[0] * image->extent[1] * image->extent[2];
    if (takes_host_data(&capture->call))
        capture->gap = "took data in an image format that cltape does not know";
}

/* Memory that another API exports comes as a descriptor or handle in the properties. */
static bool is_imported(const struct cltape_value *properties)
{
    enum {
        FIRST_HANDLE_TYPE = 0x2060,
        LAST_HANDLE_TYPE = 0x2069
    };
    for (uint64_t key = FIRST_HANDLE_TYPE; key <= LAST_HANDLE_TYPE; key++)
        if (cltape_value_lookup(properties, key)->type != CLTAPE_VALUE_NULL)
            return true;
    return false;
}

void cltape_mems_after_create(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    if (!cltape_value_id(&call->result))
        return;
    struct cltape_memory memory = cltape_memory_requested(call);
    if (CLTAPE_HAS(call->function, image_format))
        confirm_element_size(capture, &memory);
    if (is_imported(CLTAPE_ARG(call, properties)))
        capture->gap = "imported external memory, which cltape does not capture";
    cltape_mems_add(capture, memory);
}
