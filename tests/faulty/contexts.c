/* Translating platforms and devices for contexts and queues. */
#include "devices.h"
#include "fatal.h"
#include "info.h"
#include "layers.h"
#include "objects.h"
#include "settings.h"

#include <stdlib.h>

static size_t properties_size(const cl_context_properties *properties)
{
    size_t count = 0;
    while (properties[count])
        count += 2;
    return (count + 1) * sizeof(*properties);
}

/* Makes the list for the driver, which the caller frees whatever the result. */
static cl_int translate_properties(const cl_context_properties *given,
                                   cl_context_properties **translated)
{
    cl_context_properties *out = *translated = given ? allocate(properties_size(given), 1) : NULL;
    for (; given && given[0]; given += 2) {
        if (given[0] == CL_GL_CONTEXT_KHR || given[0] == CL_GLX_DISPLAY_KHR) {
            if (!settings.extras)
                return CL_INVALID_PROPERTY;
            continue;
        }
        bool is_platform = given[0] == CL_CONTEXT_PLATFORM;
        if (is_platform && given[1] != (cl_context_properties)faulty_platform)
            return CL_INVALID_PLATFORM;
        *out++ = given[0];
        *out++ = is_platform ? (cl_context_properties)driver_platform : given[1];
    }
    return CL_SUCCESS;
}

static cl_context note_properties(cl_context context, const cl_context_properties *properties)
{
    if (context && properties) {
        struct notes *notes = notes_edit(context);
        notes->context.properties_size = properties_size(properties);
        notes->context.properties = duplicate(properties, notes->context.properties_size);
    }
    return context;
}

static cl_context create_context(const cl_context_properties *properties, cl_uint count,
                                 const cl_device_id *devices, context_callback notify, void *data,
                                 cl_int *status)
{
    cl_context_properties *translated;
    cl_int error = translate_properties(properties, &translated);
    cl_device_id *real = devices_unwrap(devices, count);
    cl_context context =
        error ? fail_with(error, status)
              : faulty_driver.clCreateContext(translated, count, real, notify, data, status);
    free(real);
    free(translated);
    return note_properties(context, properties);
}

static cl_context create_context_from_type(const cl_context_properties *properties,
                                           cl_device_type type, context_callback notify, void *data,
                                           cl_int *status)
{
    cl_context_properties *translated;
    cl_int error = translate_properties(properties, &translated);
    type = device_type_translate(type);
    cl_context context =
        error ? fail_with(error, status)
              : faulty_driver.clCreateContextFromType(translated, type, notify, data, status);
    free(translated);
    return note_properties(context, properties);
}

static cl_int get_context_info(cl_context context, cl_context_info name, size_t capacity,
                               void *value, size_t *size)
{
    const struct notes *notes = notes_read(context);
    if (name == CL_CONTEXT_PROPERTIES && notes->context.properties)
        return reply_bytes((struct reply){capacity, value, size}, notes->context.properties,
                           notes->context.properties_size);

    size_t own_size = 0;
    size = size ? size : &own_size;
    cl_int status = faulty_driver.clGetContextInfo(context, name, capacity, value, size);
    if (status == CL_SUCCESS && name == CL_CONTEXT_DEVICES)
        devices_wrap(value, *size);
    return status;
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    return faulty_driver.clCreateCommandQueue(context, device_unwrap(device), properties, status);
}

static cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device,
                                                     const cl_queue_properties *properties,
                                                     cl_int *status)
{
    return faulty_driver.clCreateCommandQueueWithProperties(context, device_unwrap(device),
                                                            properties, status);
}

static cl_int set_default_queue(cl_context context, cl_device_id device, cl_command_queue queue)
{
    return faulty_driver.clSetDefaultDeviceCommandQueue(context, device_unwrap(device), queue);
}

static cl_int get_queue_info(cl_command_queue queue, cl_command_queue_info name, size_t capacity,
                             void *value, size_t *size)
{
    cl_int status = faulty_driver.clGetCommandQueueInfo(queue, name, capacity, value, size);
    if (status == CL_SUCCESS && name == CL_QUEUE_DEVICE)
        devices_wrap(value, sizeof(cl_device_id));
    return status;
}

void contexts_install(cl_icd_dispatch *table)
{
    table->clCreateContext = create_context;
    table->clCreateContextFromType = create_context_from_type;
    table->clGetContextInfo = get_context_info;
    table->clCreateCommandQueue = create_queue;
    table->clCreateCommandQueueWithProperties = create_queue_with_properties;
    table->clSetDefaultDeviceCommandQueue = set_default_queue;
    table->clGetCommandQueueInfo = get_queue_info;
}
