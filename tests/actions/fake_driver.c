#include "tests/actions/fake_driver.h"

#include <string.h>

/* The signatures are OpenCL's. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter)

#define OBJECT(handle) ((struct fake_object *)(handle))
#define EVENTS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define ANSWER size_t size, void *answer, size_t *size_ret
#define LOG(...) g_snprintf(calls + strlen(calls), sizeof calls - strlen(calls), __VA_ARGS__)

struct fake_object fake_devices[2] = {{.device = 0}, {.device = 1}};
static char calls[1024];

const char *fake_driver_take_log(void)
{
    const char *log = g_intern_string(calls);
    calls[0] = '\0';
    return log;
}

static void *create(void *parent, cl_int *status)
{
    static struct fake_object objects[64];
    static size_t count;
    g_assert(count < G_N_ELEMENTS(objects));
    objects[count] = (struct fake_object){.device = OBJECT(parent)->device, .parent = parent};
    if (status)
        *status = CL_SUCCESS;
    return &objects[count++];
}

static cl_int complete(cl_command_queue queue, cl_event *event)
{
    if (event)
        *event = create(queue, NULL);
    return CL_SUCCESS;
}

/* The only queries are for a context's device, a buffer's context and a kernel's program. */
static cl_int tell_parent(void *handle, void *answer, size_t *size_ret)
{
    if (answer)
        *(void **)answer = OBJECT(handle)->parent;
    if (size_ret)
        *size_ret = sizeof(void *);
    return CL_SUCCESS;
}

#define QUERY(type)                                                    \
    static cl_int query_##type(cl_##type handle, cl_uint name, ANSWER) \
    {                                                                  \
        return tell_parent(handle, answer, size_ret);                  \
    }
#define COUNT(type)                              \
    static cl_int count_##type(cl_##type handle) \
    {                                            \
        return CL_SUCCESS;                       \
    }

// clang-format off
QUERY(context) QUERY(mem) QUERY(kernel)
COUNT(command_queue) COUNT(mem) COUNT(kernel) COUNT(event)

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices,
                                 void (*notify)(const char *, const void *, size_t, void *),
                                 void *data, cl_int *status)
// clang-format on
{
    return create(*devices, status);
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties flags, cl_int *status)
{
    if (flags)
        LOG("queue flags %#x;", (unsigned)flags);
    return create(context, status);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *bytes,
                            cl_int *status)
{
    struct fake_object *buffer = create(context, status);
    if (flags & CL_MEM_USE_HOST_PTR)
        LOG("buffer uses host memory;");
    if (flags & CL_MEM_COPY_HOST_PTR)
        memcpy(buffer->bytes, bytes, size);
    return (cl_mem)buffer;
}

static cl_program create_program(cl_context context, cl_uint count, const char **strings,
                                 const size_t *lengths, cl_int *status)
{
    LOG("source on %zu: %s;", OBJECT(context)->device, *strings);
    return create(context, status);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options, void (*notify)(cl_program, void *), void *data)
{
    LOG("build on %zu: %s;", OBJECT(program)->device, options);
    return CL_SUCCESS;
}

static cl_kernel create_kernel(cl_program program, const char *name, cl_int *status)
{
    return create(program, status);
}

static cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    memcpy(index ? (void *)&OBJECT(kernel)->addend : &OBJECT(kernel)->buffer, value, size);
    return CL_SUCCESS;
}

static cl_int launch(cl_command_queue queue, cl_kernel handle, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, EVENTS)
{
    const struct fake_object *kernel = OBJECT(handle);
    size_t device = OBJECT(queue)->device;
    if (kernel->device != device || kernel->buffer->device != device)
        return CL_INVALID_CONTEXT;
    uint8_t addend = (uint8_t)(device ? kernel->addend : -kernel->addend);
    LOG("launch on %zu;", device);
    if (local)
        LOG("in %zux%zu;", local[0], dimensions > 1 ? local[1] : 1);
    for (size_t i = 0; i < FAKE_BUFFER_SIZE; i++)
        kernel->buffer->bytes[i] += addend;
    return complete(queue, event);
}

static cl_int copy(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                   size_t to_offset, size_t size, EVENTS)
{
    memcpy(OBJECT(to)->bytes + to_offset, OBJECT(from)->bytes + from_offset, size);
    return complete(queue, event);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t size, void *bytes, EVENTS)
{
    memcpy(bytes, OBJECT(buffer)->bytes + offset, size);
    return complete(queue, event);
}

static cl_int copy_svm(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                       size_t size, EVENTS)
{
    memcpy(to, from, size);
    return complete(queue, event);
}

/* It fills nothing, which is the fault that a substitute works around. */
static cl_int fill(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                   size_t offset, size_t size, EVENTS)
{
    return complete(queue, event);
}

static cl_int mark(cl_command_queue queue, EVENTS)
{
    return complete(queue, event);
}

static cl_int flush(cl_command_queue queue)
{
    LOG("flush;");
    return CL_SUCCESS;
}

static cl_int finish(cl_command_queue queue)
{
    LOG("finish;");
    return CL_SUCCESS;
}

static cl_int wait_for_events(cl_uint count, const cl_event *events)
{
    return CL_SUCCESS;
}

// NOLINTEND(misc-unused-parameters, readability-non-const-parameter)

const union cltape_dispatch fake_driver = {{
    .clGetContextInfo = query_context,
    .clGetMemObjectInfo = query_mem,
    .clGetKernelInfo = query_kernel,
    .clRetainCommandQueue = count_command_queue,
    .clReleaseCommandQueue = count_command_queue,
    .clRetainMemObject = count_mem,
    .clReleaseMemObject = count_mem,
    .clReleaseKernel = count_kernel,
    .clReleaseEvent = count_event,
    .clCreateContext = create_context,
    .clCreateCommandQueue = create_queue,
    .clCreateBuffer = create_buffer,
    .clCreateProgramWithSource = create_program,
    .clBuildProgram = build,
    .clCreateKernel = create_kernel,
    .clSetKernelArg = set_argument,
    .clEnqueueNDRangeKernel = launch,
    .clEnqueueCopyBuffer = copy,
    .clEnqueueReadBuffer = read_buffer,
    .clEnqueueSVMMemcpy = copy_svm,
    .clEnqueueFillBuffer = fill,
    .clEnqueueMarkerWithWaitList = mark,
    .clFlush = flush,
    .clFinish = finish,
    .clWaitForEvents = wait_for_events,
}};
