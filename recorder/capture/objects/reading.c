#include "recorder/capture/objects/reading.h"

#include "recorder/capture/memory/allocations.h"
#include "recorder/capture/memory/commands.h"
#include "recorder/capture/memory/watch.h"

#include <stdlib.h>

/* The first limit leaves a driver time to compile. Once that has run out, the program is known to
 * hold its commands up, and may do so often. */
static const uint64_t first_limit_ns = 5000000000, later_limit_ns = 100000000;
/* A command may also wait for the program in a way that no call shows. */
static const uint64_t last_limit_ns = 60000000000;
static const uint64_t longest_sleep_ns = 1000000;

static atomic_int unset_user_events;
static atomic_bool has_other_ties, has_given_up;

struct staging {
    size_t size;
    alignas(max_align_t) uint8_t bytes[];
};

static struct staging *_Atomic spare;

void cltape_reading_follow(const struct cltape_capture *capture)
{
    const struct cltape_function *function = capture->call.function;
    if (capture->call.status != CL_SUCCESS)
        return;
    unset_user_events += (function->operation == CLTAPE_OP_CREATE_USER_EVENT) -
                         (function->operation == CLTAPE_OP_SET_USER_EVENT);
    if (cltape_id_type(cltape_value_id(&capture->call.result)) == CLTAPE_SEMAPHORE ||
        function->operation == CLTAPE_OP_NATIVE_KERNEL)
        cltape_reading_expect_ties();
}

bool cltape_reading_has_unset_user_events(void)
{
    return unset_user_events > 0;
}

void cltape_reading_expect_ties(void)
{
    has_other_ties = true;
}

static bool may_need_program(void)
{
    cltape_state_lock();
    bool has_watches = cltape_watches_exist();
    cltape_state_unlock();
    return has_watches || unset_user_events > 0 || has_other_ties || cltape_callbacks_running();
}

/* Returns the event's final status, or a positive one if it gives up. */
static cl_int poll_event(const cl_icd_dispatch *cl, cl_event event)
{
    for (uint64_t start = cltape_os_now_ns(), safe_until = start;;) {
        cl_int status = CL_QUEUED;
        cl_int error = cl->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                          &status, NULL);
        if (error != CL_SUCCESS || status <= CL_COMPLETE)
            return error != CL_SUCCESS ? error : status;
        uint64_t now = cltape_os_now_ns();
        safe_until = may_need_program() ? safe_until : now;
        if (now - safe_until > (has_given_up ? later_limit_ns : first_limit_ns)) {
            has_given_up = true;
            return status;
        }
        if (now - start > last_limit_ns)
            return status;
        cltape_os_sleep(cltape_min((now - start) / 8, longest_sleep_ns));
    }
}

/* Some drivers deliver a command's bytes only in a wait, which cannot block once the event is
 * complete. */
cl_int cltape_reading_await_event(const cl_icd_dispatch *cl, cl_event event)
{
    cl_int status = poll_event(cl, event);
    return status == CL_COMPLETE ? cl->clWaitForEvents(1, &event) : status;
}

/* It releases the event. */
static cl_int await_own(const cl_icd_dispatch *cl, cl_command_queue queue, cl_event event)
{
    cl->clFlush(queue);
    cl_int status = cltape_reading_await_event(cl, event);
    cl->clReleaseEvent(event);
    return status;
}

cl_int cltape_reading_await_queue(const cl_icd_dispatch *cl, cl_command_queue queue)
{
    cl_event marker;
    cl_int status = cl->clEnqueueMarker(queue, &marker);
    return status == CL_SUCCESS ? await_own(cl, queue, marker) : status;
}

/* A callback runs on a thread that the driver may need for the very command. */
bool cltape_reading_await(struct cltape_capture *capture)
{
    const cl_icd_dispatch *cl = &capture->driver->call;
    if (capture->thread->callback_depth || capture->will_fail ||
        cltape_commands_are_held_back(capture))
        return false;
    for (size_t i = 0; i < cltape_value_length(CLTAPE_ARG(&capture->call, event_list)); i++) {
        const struct cltape_captured_object *event =
            cltape_capture_listed(capture, CLTAPE_ARG_event_list, i, CLTAPE_EVENT);
        if (!event || poll_event(cl, event->handle) != CL_COMPLETE)
            return false;
    }
    return cltape_reading_await_queue(cl, CLTAPE_RAW(capture, command_queue)) == CL_COMPLETE;
}

/* One read, in a queue of the recorder's own. No other thread's command can get in front there. */
struct read {
    struct cltape_capture *capture;
    const struct cltape_readable *object;
    cl_context context;
    cl_device_id device;
    cl_command_queue queue;
    uint8_t *to;
    cl_event event;
};

/* The host may have no access to the object itself. */
static cl_int read_through_buffer(struct read *read, const size_t *origin, const size_t *region)
{
    const cl_icd_dispatch *cl = &read->capture->driver->call;
    const struct cltape_memory *memory = &read->object->memory;
    cl_int status;
    cl_mem buffer = cl->clCreateBuffer(read->context, 0, memory->size, NULL, &status);
    if (!buffer)
        return status;
    status = memory->element_size
                 ? cl->clEnqueueCopyImageToBuffer(read->queue, read->object->handle, buffer, origin,
                                                  region, 0, 0, NULL, NULL)
                 : cl->clEnqueueCopyBuffer(read->queue, read->object->handle, buffer, 0, 0,
                                           memory->size, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = cl->clEnqueueReadBuffer(read->queue, buffer, CL_FALSE, 0, memory->size, read->to,
                                         0, NULL, &read->event);
    cl->clReleaseMemObject(buffer);
    return status;
}

static cl_int read_mem(struct read *read)
{
    const cl_icd_dispatch *cl = &read->capture->driver->call;
    const struct cltape_memory *memory = &read->object->memory;
    const size_t origin[3] = {0},
                 region[] = {memory->extent[0], memory->extent[1], memory->extent[2]};
    uint64_t flags =
        CLTAPE_ASK_NUMBER(read->capture, MemObject, read->object->handle, CL_MEM_FLAGS);
    if (flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY))
        return read_through_buffer(read, origin, region);
    return memory->element_size
               ? cl->clEnqueueReadImage(read->queue, read->object->handle, CL_FALSE, origin, region,
                                        0, 0, read->to, 0, NULL, &read->event)
               : cl->clEnqueueReadBuffer(read->queue, read->object->handle, CL_FALSE, 0,
                                         memory->size, read->to, 0, NULL, &read->event);
}

static cl_int read_allocation(struct read *read)
{
    typedef cl_int(CL_API_CALL * copier)(cl_command_queue, cl_bool, void *, const void *, size_t,
                                         cl_uint, const cl_event *, cl_event *);
    const cl_icd_dispatch *cl = &read->capture->driver->call;
    const struct cltape_memory *memory = &read->object->memory;
    cltape_state_lock();
    const struct cltape_captured_allocation *allocation = cltape_allocation_near(memory->address);
    bool is_live = allocation && allocation->id == memory->id,
         is_svm = is_live && allocation->is_svm;
    cltape_state_unlock();
    cl_platform_id platform =
        cltape_pointer(CLTAPE_ASK_NUMBER(read->capture, Device, read->device, CL_DEVICE_PLATFORM));
    copier copy = is_svm
                      ? cl->clEnqueueSVMMemcpy
                      : (copier)cltape_entry_point_of(cl->clGetExtensionFunctionAddressForPlatform(
                            platform, "clEnqueueMemcpyINTEL"));
    return is_live && copy ? copy(read->queue, CL_FALSE, read->to, cltape_pointer(memory->address),
                                  memory->size, 0, NULL, &read->event)
                           : CL_INVALID_VALUE;
}

static uint8_t *take_staging(size_t size)
{
    struct staging *staging = atomic_exchange(&spare, NULL);
    if (staging && staging->size >= size)
        return staging->bytes;
    free(staging);
    if (!(staging = malloc(sizeof *staging + size)))
        return NULL;
    staging->size = size;
    return staging->bytes;
}

void cltape_reading_give_back(uint8_t *bytes)
{
    if (bytes)
        free(atomic_exchange(&spare, CLTAPE_CONTAINER_OF(bytes, struct staging, bytes)));
}

void cltape_reading_trim(void)
{
    free(atomic_exchange(&spare, NULL));
}

uint8_t *cltape_reading_take(struct cltape_capture *capture, const struct cltape_readable *object)
{
    void *queue = CLTAPE_RAW(capture, command_queue);
    return cltape_reading_take_in(
        capture, object,
        cltape_pointer(CLTAPE_ASK_NUMBER(capture, CommandQueue, queue, CL_QUEUE_CONTEXT)),
        cltape_pointer(CLTAPE_ASK_NUMBER(capture, CommandQueue, queue, CL_QUEUE_DEVICE)));
}

uint8_t *cltape_reading_take_in(struct cltape_capture *capture,
                                const struct cltape_readable *object, cl_context context,
                                cl_device_id device)
{
    const cl_icd_dispatch *cl = &capture->driver->call;
    struct read read = {capture, object, context, device, .to = take_staging(object->memory.size)};
    if (read.to && read.context && read.device)
        read.queue = cl->clCreateCommandQueue(read.context, read.device, 0, NULL);
    cl_int status = !read.queue      ? CL_OUT_OF_RESOURCES
                    : object->handle ? read_mem(&read)
                                     : read_allocation(&read);
    if (status == CL_SUCCESS)
        status = await_own(cl, read.queue, read.event);
    /* A read that was given up may still come, and some drivers wait for it in a release. So its
     * bytes and its queue are left to it. */
    if (status > CL_COMPLETE)
        return NULL;
    if (read.queue)
        cl->clReleaseCommandQueue(read.queue);
    if (status != CL_COMPLETE)
        cltape_reading_give_back(read.to);
    return status == CL_COMPLETE ? read.to : NULL;
}

void cltape_reading_forget(void)
{
    unset_user_events = 0;
    has_other_ties = has_given_up = false;
    spare = NULL;
}
