#include "commands.h"

#include "fatal.h"
#include "layers.h"
#include "objects.h"

void chain_extend(struct chain *chain, cl_int status)
{
    if (status != CL_SUCCESS)
        fatal("the real driver refused a command of ours with error %d", status);
    faulty_driver.clReleaseEvent(chain->last);
    chain->last = chain->added;
}

void chain_finish(struct chain *chain, cl_command_type type, cl_event *event)
{
    if (event) {
        notes_edit(chain->last)->event.type = type;
        *event = chain->last;
    } else {
        faulty_driver.clReleaseEvent(chain->last);
    }
}

cl_int command_enqueue_empty(cl_command_queue queue, cl_command_type type, bool blocking,
                             cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct chain chain = {.queue = queue};
    cl_int status =
        faulty_driver.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, &chain.last);
    if (status != CL_SUCCESS)
        return status;
    if (blocking)
        status = faulty_driver.clWaitForEvents(1, &chain.last);
    chain_finish(&chain, type, status == CL_SUCCESS ? event : NULL);
    return status;
}

static cl_int get_event_info(cl_event event, cl_event_info name, size_t capacity, void *value,
                             size_t *size)
{
    cl_int status = faulty_driver.clGetEventInfo(event, name, capacity, value, size);
    if (status == CL_SUCCESS && value && name == CL_EVENT_COMMAND_TYPE) {
        cl_command_type type = notes_read(event)->event.type;
        if (type)
            *(cl_command_type *)value = type;
    }
    return status;
}

void commands_install(cl_icd_dispatch *table)
{
    table->clGetEventInfo = get_event_info;
}
