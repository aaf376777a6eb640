#include "recorder/capture/shortcut.h"

#include "recorder/capture/core/handles.h"
#include "recorder/capture/core/readable.h"
#include "recorder/capture/objects/kernels.h"
#include "recorder/capture/process.h"

#include <errno.h>

enum {
    KERNEL,
    INDEX,
    SIZE,
    VALUE,
    PARAMETER_COUNT
};

enum {
    LARGEST_VALUE = 256,
    ROOM = LARGEST_VALUE + 16 * CLTAPE_LONGEST_HEAD
};

#define PUT(at, type, number) cltape_value_put_head(at, CLTAPE_VALUE_##type, number)

static uint8_t *put_set_arg_value(uint8_t *at, const uint64_t *words, struct cltape_arg_meaning arg)
{
    if (arg.object && !arg.may_be_value)
        return PUT(at, HANDLE, arg.object);
    if (arg.object)
        at = PUT(PUT(at, LIST, 2), HANDLE, arg.object);
    at = PUT(at, BYTES, words[SIZE]);
    memcpy(at, cltape_pointer(words[VALUE]), words[SIZE]);
    return at + words[SIZE];
}

static void send_set_arg_enter(struct cltape_producer producer, cltape_id kernel,
                               const uint64_t *words, struct cltape_arg_meaning arg)
{
    uint8_t *start = cltape_sender_begin(producer, ROOM);
    if (!start)
        return;
    uint8_t *at = PUT(start, LIST, CLTAPE_ENTER_ARGS + PARAMETER_COUNT);
    at = PUT(at, NUMBER, CLTAPE_ID_clSetKernelArg);
    at = PUT(at, NUMBER, 0); /* no ticket */
    at = PUT(at, NUMBER, 0); /* no flags */
    at = PUT(at, HANDLE, kernel);
    at = PUT(at, NUMBER, words[INDEX]);
    at = PUT(at, NUMBER, words[SIZE]);
    cltape_sender_end(producer, CLTAPE_RECORD_ENTER, start, put_set_arg_value(at, words, arg));
}

static void send_set_arg_leave(struct cltape_producer producer, cl_int status)
{
    uint8_t *start = cltape_sender_begin(producer, ROOM);
    if (!start)
        return;
    uint8_t *at = PUT(start, LIST, CLTAPE_LEAVE_OUTPUTS);
    at = PUT(at, NUMBER, cltape_zigzag((uint64_t)status));
    cltape_sender_end(producer, CLTAPE_RECORD_LEAVE, start, PUT(at, NULL, 0));
}

bool cltape_shortcut_set_arg(struct cltape_thread *thread, cltape_entry_point target,
                             const uint64_t *words, uint64_t *result)
{
    int program_errno = errno;
    cl_kernel handle = cltape_pointer(words[KERNEL]);
    const void *value = cltape_pointer(words[VALUE]);
    const struct cltape_captured_object *kernel = cltape_object_of(CLTAPE_KERNEL, handle);
    if (!kernel || words[INDEX] >= kernel->kernel.parameter_count || !value ||
        words[SIZE] > LARGEST_VALUE || thread->producer.ring >= CLTAPE_OWN_RINGS ||
        !cltape_thread_can_read(thread, words[VALUE], words[SIZE])) {
        errno = program_errno;
        return false;
    }
    struct cltape_kernel_parameter *parameter = &kernel->kernel.parameters[words[INDEX]];
    uint64_t word = words[SIZE] == sizeof word ? cltape_load(value, sizeof word) : 0;
    struct cltape_arg_meaning arg = cltape_kernel_arg_classify(parameter, word);
    send_set_arg_enter(thread->producer, kernel->id, words, arg);

    thread->mode = CLTAPE_IN_DRIVER;
    errno = program_errno;
    cl_int status = ((cl_int(CL_API_CALL *)(cl_kernel, cl_uint, size_t, const void *))target)(
        handle, (cl_uint)words[INDEX], words[SIZE], value);
    program_errno = errno;
    if (status == CL_SUCCESS)
        cltape_kernel_parameter_set(parameter, word, arg.object);
    if (thread->generation == cltape_generation())
        send_set_arg_leave(thread->producer, status);
    thread->mode = CLTAPE_IN_PROGRAM;
    errno = program_errno;
    *result = (uint64_t)status;
    return true;
}
