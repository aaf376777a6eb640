/* Lower limits on work-groups and allocations, both reported and enforced. */
#include "layers.h"
#include "settings.h"

enum {
    MAX_DIMENSIONS = 3
};

static cl_icd_dispatch next;

static void clamp_to_group_limit(size_t *sizes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (sizes[i] > settings.max_work_group_size)
            sizes[i] = settings.max_work_group_size;
    }
}

static size_t kernel_group_limit(void)
{
    return settings.kernel_work_group_size < settings.max_work_group_size
               ? settings.kernel_work_group_size
               : settings.max_work_group_size;
}

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t capacity,
                              void *value, size_t *size)
{
    cl_int status = next.clGetDeviceInfo(device, name, capacity, value, size);
    if (status != CL_SUCCESS || !value)
        return status;
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        clamp_to_group_limit(value, 1);
    else if (name == CL_DEVICE_MAX_WORK_ITEM_SIZES)
        clamp_to_group_limit(value, MAX_DIMENSIONS);
    else if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && *(cl_ulong *)value > settings.max_alloc)
        *(cl_ulong *)value = settings.max_alloc;
    else if (name == CL_DEVICE_GLOBAL_MEM_SIZE && *(cl_ulong *)value > settings.global_mem_size)
        *(cl_ulong *)value = settings.global_mem_size;
    return CL_SUCCESS;
}

static cl_int get_work_group_info(cl_kernel kernel, cl_device_id device,
                                  cl_kernel_work_group_info name, size_t capacity, void *value,
                                  size_t *size)
{
    cl_int status = next.clGetKernelWorkGroupInfo(kernel, device, name, capacity, value, size);
    if (status == CL_SUCCESS && value && name == CL_KERNEL_WORK_GROUP_SIZE &&
        *(size_t *)value > kernel_group_limit())
        *(size_t *)value = kernel_group_limit();
    return status;
}

static bool group_fits(const size_t *local, cl_uint dimensions)
{
    size_t room = kernel_group_limit();
    for (cl_uint i = 0; i < dimensions; i++)
        room /= local[i] ? local[i] : 1;
    return room > 0;
}

/* Left to itself, the driver would choose by its own limit. */
static void choose_group(cl_kernel kernel, const size_t *global, size_t local[MAX_DIMENSIONS])
{
    next.clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                  MAX_DIMENSIONS * sizeof(*local), local, NULL);
    if (local[0])
        return;
    local[0] = local[1] = local[2] = 1;
    get_work_group_info(kernel, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof(*local), local, NULL);
    while (global[0] % local[0])
        local[0]--;
}

static cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                            const size_t *offset, const size_t *global, const size_t *local,
                            cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    size_t chosen[MAX_DIMENSIONS] = {0};
    if (global && dimensions >= 1 && dimensions <= MAX_DIMENSIONS) {
        if (!local) {
            choose_group(kernel, global, chosen);
            local = chosen;
        }
        if (!group_fits(local, dimensions))
            return CL_INVALID_WORK_GROUP_SIZE;
    }
    return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count,
                                       wait_list, event);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status)
{
    if (size > settings.max_alloc)
        return fail_with(CL_INVALID_BUFFER_SIZE, status);
    return next.clCreateBuffer(context, flags, size, host, status);
}

static cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties *properties,
                                            cl_mem_flags flags, size_t size, void *host,
                                            cl_int *status)
{
    if (size > settings.max_alloc)
        return fail_with(CL_INVALID_BUFFER_SIZE, status);
    return next.clCreateBufferWithProperties(context, properties, flags, size, host, status);
}

static void *allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size,
                          cl_uint alignment)
{
    return size > settings.max_alloc ? NULL : next.clSVMAlloc(context, flags, size, alignment);
}

/* It is simplest to let the driver work out an image's size. */
static cl_mem keep_if_small(cl_mem image, cl_int *status)
{
    size_t size = 0;
    if (image)
        next.clGetMemObjectInfo(image, CL_MEM_SIZE, sizeof(size), &size, NULL);
    if (size <= settings.max_alloc)
        return image;
    next.clReleaseMemObject(image);
    return fail_with(CL_MEM_OBJECT_ALLOCATION_FAILURE, status);
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                           const cl_image_desc *shape, void *host, cl_int *status)
{
    return keep_if_small(next.clCreateImage(context, flags, format, shape, host, status), status);
}

static cl_mem create_image_with_properties(cl_context context, const cl_mem_properties *properties,
                                           cl_mem_flags flags, const cl_image_format *format,
                                           const cl_image_desc *shape, void *host, cl_int *status)
{
    cl_mem image =
        next.clCreateImageWithProperties(context, properties, flags, format, shape, host, status);
    return keep_if_small(image, status);
}

static cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t row_pitch, void *host,
                              cl_int *status)
{
    cl_mem image =
        next.clCreateImage2D(context, flags, format, width, height, row_pitch, host, status);
    return keep_if_small(image, status);
}

static cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                              size_t width, size_t height, size_t depth, size_t row_pitch,
                              size_t slice_pitch, void *host, cl_int *status)
{
    cl_mem image = next.clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
                                        slice_pitch, host, status);
    return keep_if_small(image, status);
}

void limits_install(cl_icd_dispatch *table)
{
    next = *table;
    table->clGetDeviceInfo = get_device_info;
    if (kernel_group_limit() != SIZE_MAX) {
        table->clGetKernelWorkGroupInfo = get_work_group_info;
        table->clEnqueueNDRangeKernel = enqueue_range;
    }
    if (settings.max_alloc != SIZE_MAX) {
        table->clCreateBuffer = create_buffer;
        table->clCreateBufferWithProperties = create_buffer_with_properties;
        table->clSVMAlloc = allocate_svm;
        table->clCreateImage = create_image;
        table->clCreateImageWithProperties = create_image_with_properties;
        table->clCreateImage2D = create_image_2d;
        table->clCreateImage3D = create_image_3d;
    }
}
