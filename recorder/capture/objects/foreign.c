#include "recorder/capture/objects/foreign.h"

#include "format/call/info.h"
#include "recorder/capture/core/emit.h"
#include "recorder/capture/core/handles.h"
#include "recorder/capture/memory/commands.h"
#include "recorder/capture/memory/contents.h"
#include "recorder/capture/objects/mems.h"

#include <stdlib.h>

static uint64_t ask(struct cltape_capture *capture, enum cltape_function_id function,
                    cl_uint question)
{
    struct cltape_value answer = cltape_info_ask(&capture->arena, capture->driver->slots[function],
                                                 cltape_pointer(capture->result), question);
    return cltape_answer_number(&answer);
}

static void describe_image(struct cltape_capture *capture, struct cltape_memory *image)
{
    const enum cltape_function_id get = CLTAPE_ID_clGetImageInfo;
    uint64_t format = ask(capture, get, CL_IMAGE_FORMAT);
    image->channel_order = (uint32_t)format;
    image->channel_type = format >> 32;
    image->element_size = ask(capture, get, CL_IMAGE_ELEMENT_SIZE);
    cltape_memory_set_extent(image, ask(capture, get, CL_IMAGE_WIDTH),
                             ask(capture, get, CL_IMAGE_HEIGHT), ask(capture, get, CL_IMAGE_DEPTH),
                             ask(capture, get, CL_IMAGE_ARRAY_SIZE));
}

void cltape_foreign_after_create(struct cltape_capture *capture)
{
    if (cltape_id_type(cltape_value_id(&capture->call.result)) != CLTAPE_MEM)
        return;
    struct cltape_memory memory = {
        .type = ask(capture, CLTAPE_ID_clGetMemObjectInfo, CL_MEM_TYPE),
        .flags = CLTAPE_ARG_NUMBER(&capture->call, flags),
        .size = ask(capture, CLTAPE_ID_clGetMemObjectInfo, CL_MEM_SIZE),
        .extent = {1, 1, 1},
    };
    if (memory.type != CL_MEM_OBJECT_BUFFER)
        describe_image(capture, &memory);
    if (!memory.size)
        capture->gap = "made a shared object whose size the driver does not tell";
    cltape_mems_add(capture, memory);
}

static const struct cltape_captured_object *shared_object(const struct cltape_capture *capture,
                                                          size_t index)
{
    return cltape_object_of(CLTAPE_MEM, ((const cl_mem *)CLTAPE_RAW(capture, mem_objects))[index]);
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

static void take_snapshots(struct cltape_capture *capture)
{
    const struct cltape_call *call = &capture->call;
    size_t count = cltape_value_length(CLTAPE_ARG(call, mem_objects));
    if (!count || cltape_id_type(CLTAPE_ARG_ID(call, command_queue)) != CLTAPE_QUEUE)
        return;
    if (cltape_commands_are_held_back(capture)) {
        capture->gap = "waited for a user event, so the shared objects could not be read";
        return;
    }
    capture->driver->call.clFinish(CLTAPE_RAW(capture, command_queue));
    capture->snapshots = cltape_list(&capture->arena, count);
    for (size_t i = 0; i < capture->snapshots.count; i++) {
        capture->snapshots.items[i] = snapshot(capture, shared_object(capture, i));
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
            .object = shared_object(capture, i)->id,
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
    take_snapshots(capture);
    send_snapshots(capture, CLTAPE_RECORD_INPUT);
}

void cltape_foreign_before_release(struct cltape_capture *capture)
{
    take_snapshots(capture);
}

void cltape_foreign_after_release(struct cltape_capture *capture)
{
    if (capture->call.status == CL_SUCCESS)
        send_snapshots(capture, CLTAPE_RECORD_OUTPUT);
}
