#include "recorder/capture/objects/mems.h"

#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/commands.h"
#include "recorder/capture/memory/host_ptr.h"
#include "recorder/capture/memory/transfers.h"
#include "recorder/capture/memory/watch.h"

#include <stdlib.h>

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

static struct cltape_captured_object *parent_of(const struct cltape_capture *capture)
{
    const void *handle = CLTAPE_HAS(capture->call.function, image_desc)
                             ? ((const cl_image_desc *)CLTAPE_RAW(capture, image_desc))->buffer
                             : CLTAPE_RAW(capture, buffer);
    return cltape_object_of(CLTAPE_MEM, handle);
}

/* Whether a device of the call's context may work on the host's memory itself. */
static bool may_share_host_memory(struct cltape_capture *capture)
{
    struct cltape_value devices =
        CLTAPE_ASK(capture, Context, CLTAPE_RAW(capture, context), CL_CONTEXT_DEVICES);
    for (size_t at = 0; at + sizeof(cl_device_id) <= devices.count; at += sizeof(cl_device_id)) {
        void *device = cltape_pointer(cltape_load(devices.bytes + at, sizeof(cl_device_id)));
        if (CLTAPE_ASK_NUMBER(capture, Device, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU ||
            CLTAPE_ASK_NUMBER(capture, Device, device, CL_DEVICE_HOST_UNIFIED_MEMORY))
            return true;
    }
    return false;
}

static void watch_storage(const struct cltape_capture *capture, struct cltape_captured_object *mem,
                          bool watches_host_ptr)
{
    const struct cltape_memory *memory = &mem->mem.memory;
    const struct cltape_captured_object *parent = mem->mem.parent =
        memory->parent ? parent_of(capture) : NULL;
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

/* Sends the MEMORY record of the mem object that the call has made, and starts to watch its host
 * memory if needed. */
static void add_mem(struct cltape_capture *capture, struct cltape_memory memory)
{
    memory.id = cltape_value_id(&capture->call.result);
    bool watches_host_ptr =
        memory.address && !memory.parent &&
        (cltape_sender_has_option(CLTAPE_WATCH_HOST_PTR) || may_share_host_memory(capture));
    cltape_state_lock();
    struct cltape_captured_object *object = CLTAPE_RESULT_OBJECT(capture, MEM);
    if (object) {
        object->mem.memory = memory;
        watch_storage(capture, object, watches_host_ptr);
    }
    cltape_state_unlock();
    cltape_emit_memory(&capture->arena, &memory);
}

static uint64_t ask_image(struct cltape_capture *capture, cl_image_info question)
{
    return CLTAPE_ASK_NUMBER(capture, Image, cltape_pointer(capture->result), question);
}

/* Only the driver knows the pixel size of a vendor's format, or of one with padding channels. */
static void confirm_element_size(struct cltape_capture *capture, struct cltape_memory *image)
{
    uint64_t size = ask_image(capture, CL_IMAGE_ELEMENT_SIZE);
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
    add_mem(capture, memory);
}

static void describe_image(struct cltape_capture *capture, struct cltape_memory *image)
{
    uint64_t format = ask_image(capture, CL_IMAGE_FORMAT);
    image->channel_order = (uint32_t)format;
    image->channel_type = format >> 32;
    image->element_size = ask_image(capture, CL_IMAGE_ELEMENT_SIZE);
    cltape_memory_set_extent(
        image, ask_image(capture, CL_IMAGE_WIDTH), ask_image(capture, CL_IMAGE_HEIGHT),
        ask_image(capture, CL_IMAGE_DEPTH), ask_image(capture, CL_IMAGE_ARRAY_SIZE));
}

void cltape_foreign_after_create(struct cltape_capture *capture)
{
    if (cltape_id_type(cltape_value_id(&capture->call.result)) != CLTAPE_MEM)
        return;
    struct cltape_memory memory = {
        .type = CLTAPE_ASK_NUMBER(capture, MemObject, cltape_pointer(capture->result), CL_MEM_TYPE),
        .flags = CLTAPE_ARG_NUMBER(&capture->call, flags),
        .size = CLTAPE_ASK_NUMBER(capture, MemObject, cltape_pointer(capture->result), CL_MEM_SIZE),
        .extent = {1, 1, 1},
    };
    if (memory.type != CL_MEM_OBJECT_BUFFER)
        describe_image(capture, &memory);
    if (!memory.size)
        capture->gap = "made a shared object whose size the driver does not tell";
    add_mem(capture, memory);
}

static cl_int read_whole(struct cltape_capture *capture,
                         const struct cltape_captured_object *object, void *to)
{
    const cl_icd_dispatch *driver = &capture->driver->call;
    const struct cltape_memory *memory = &object->mem.memory;
    cl_command_queue queue = CLTAPE_RAW(capture, command_queue);
    cl_uint waits = (cl_uint)CLTAPE_WORD(capture, num_events_in_wait_list);
    const cl_event *events = CLTAPE_RAW(capture, event_wait_list);
    if (memory->type == CL_MEM_OBJECT_BUFFER)
        return driver->clEnqueueReadBuffer(queue, object->handle, CL_TRUE, 0, memory->size, to,
                                           waits, events, NULL);
    const size_t origin[3] = {0},
                 region[] = {memory->extent[0], memory->extent[1], memory->extent[2]};
    return driver->clEnqueueReadImage(queue, object->handle, CL_TRUE, origin, region, 0, 0, to,
                                      waits, events, NULL);
}

/* Reads the object and sends its chunks. Returns a NULL value if it cannot be read. */
static struct cltape_value snapshot(struct cltape_capture *capture,
                                    const struct cltape_captured_object *object)
{
    void *bytes = object && object->mem.memory.size ? malloc(object->mem.memory.size) : NULL;
    struct cltape_value data = cltape_null;
    if (bytes && read_whole(capture, object, bytes) == CL_SUCCESS)
        data = cltape_emit_chunks(&capture->arena, bytes, object->mem.memory.size);
    free(bytes);
    return data;
}

void cltape_foreign_take_snapshots(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    size_t count = cltape_value_length(CLTAPE_ARG(call, mem_objects));
    if (!count || cltape_sender_is_paused() ||
        cltape_id_type(CLTAPE_ARG_ID(call, command_queue)) != CLTAPE_QUEUE)
        return;
    if (cltape_commands_are_held_back(capture)) {
        capture->gap = "waited for a user event, so the shared objects could not be read";
        return;
    }
    capture->driver->call.clFinish(CLTAPE_RAW(capture, command_queue));
    capture->snapshots = cltape_list(&capture->arena, count);
    for (size_t i = 0; i < capture->snapshots.count; i++) {
        capture->snapshots.items[i] = snapshot(
            capture, cltape_capture_listed(capture, CLTAPE_ARG_mem_objects, i, CLTAPE_MEM));
        if (capture->snapshots.items[i].type == CLTAPE_VALUE_NULL)
            capture->gap = "used a shared object that could not be read";
    }
}

static void send_snapshots(struct cltape_capture *capture, enum cltape_record_type type)
{
    for (size_t i = 0; i < capture->snapshots.count; i++) {
        struct cltape_value data = capture->snapshots.items[i];
        if (data.type == CLTAPE_VALUE_NULL)
            continue;
        struct cltape_contents contents = {
            .object = cltape_capture_listed(capture, CLTAPE_ARG_mem_objects, i, CLTAPE_MEM)->id,
            .flags = CLTAPE_CONTENT_FOREIGN,
            .layout = cltape_layout_linear(0, data.number),
        };
        struct cltape_buffer all = {0};
        cltape_spans_add(&all, 0, data.number);
        cltape_contents_emit(type, &contents, &all, data, NULL);
        cltape_buffer_release(&all);
    }
}

void cltape_foreign_after_acquire(struct cltape_capture *capture)
{
    if (capture->call.status != CL_SUCCESS)
        return;
    cltape_foreign_take_snapshots(capture);
    send_snapshots(capture, CLTAPE_RECORD_INPUT);
}

void cltape_foreign_after_release(struct cltape_capture *capture)
{
    if (capture->call.status == CL_SUCCESS)
        send_snapshots(capture, CLTAPE_RECORD_OUTPUT);
}
