/* A native kernel does the flipping. Memory objects go through a small staging buffer, because
 * copies work on images and sub-buffers too, and ignore host-access flags. */
#include "flip.h"

#include "fatal.h"
#include "layers.h"

struct flip {
    void *bytes;
    size_t offset;
    uint8_t mask;
};

static void run_flip(void *data)
{
    const struct flip *flip = data;
    ((uint8_t *)flip->bytes)[flip->offset] ^= flip->mask;
}

static void flip_svm(struct chain *chain, void *pointer, size_t offset, uint8_t mask)
{
    struct flip flip = {pointer, offset, mask};
    chain_extend(chain,
                 faulty_driver.clEnqueueNativeKernel(chain->queue, run_flip, &flip, sizeof(flip), 0,
                                                     NULL, NULL, CHAIN_EVENTS(chain)));
}

static void flip_staged(struct chain *chain, cl_mem staging, size_t offset, uint8_t mask)
{
    struct flip flip = {staging, offset, mask};
    const void *replaced_by_address = &flip.bytes;
    chain_extend(chain, faulty_driver.clEnqueueNativeKernel(
                            chain->queue, run_flip, &flip, sizeof(flip), 1, &staging,
                            &replaced_by_address, CHAIN_EVENTS(chain)));
}

static cl_mem create_staging(cl_command_queue queue, size_t size)
{
    cl_context context = NULL;
    cl_int status;
    faulty_driver.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(context), &context, NULL);
    cl_mem staging = faulty_driver.clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, &status);
    if (!staging)
        fatal("the real driver refused a staging buffer with error %d", status);
    return staging;
}

static bool flip_buffer(struct chain *chain, cl_mem buffer, size_t offset, uint8_t mask)
{
    size_t size = 0;
    faulty_driver.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof(size), &size, NULL);
    if (offset >= size)
        return false;

    cl_mem staging = create_staging(chain->queue, 1);
    chain_extend(chain, faulty_driver.clEnqueueCopyBuffer(chain->queue, buffer, staging, offset, 0,
                                                          1, CHAIN_EVENTS(chain)));
    flip_staged(chain, staging, 0, mask);
    chain_extend(chain, faulty_driver.clEnqueueCopyBuffer(chain->queue, staging, buffer, 0, offset,
                                                          1, CHAIN_EVENTS(chain)));
    faulty_driver.clReleaseMemObject(staging);
    return true;
}

/* Returns at least 1, even for a dimension that the image lacks. */
static size_t image_measure(cl_mem image, cl_image_info name)
{
    size_t value = 0;
    faulty_driver.clGetImageInfo(image, name, sizeof(value), &value, NULL);
    return value ? value : 1;
}

static bool locate_pixel(cl_mem image, cl_mem_object_type type, size_t pixel, size_t origin[3])
{
    const size_t extent[3] = {
        image_measure(image, CL_IMAGE_WIDTH),
        image_measure(image,
                      type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_HEIGHT),
        image_measure(image,
                      type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_DEPTH),
    };
    for (size_t axis = 0; axis < 3; axis++) {
        origin[axis] = pixel % extent[axis];
        pixel /= extent[axis];
    }
    return pixel == 0;
}

static bool flip_image(struct chain *chain, cl_mem image, cl_mem_object_type type, size_t offset,
                       uint8_t mask)
{
    static const size_t one_pixel[3] = {1, 1, 1};
    size_t pixel_size = image_measure(image, CL_IMAGE_ELEMENT_SIZE);
    size_t origin[3];
    if (!locate_pixel(image, type, offset / pixel_size, origin))
        return false;

    cl_mem staging = create_staging(chain->queue, pixel_size);
    chain_extend(chain,
                 faulty_driver.clEnqueueCopyImageToBuffer(chain->queue, image, staging, origin,
                                                          one_pixel, 0, CHAIN_EVENTS(chain)));
    flip_staged(chain, staging, offset % pixel_size, mask);
    chain_extend(chain,
                 faulty_driver.clEnqueueCopyBufferToImage(chain->queue, staging, image, 0, origin,
                                                          one_pixel, CHAIN_EVENTS(chain)));
    faulty_driver.clReleaseMemObject(staging);
    return true;
}

bool flip_enqueue(struct chain *chain, const struct argument *target, size_t offset, uint8_t mask)
{
    if (target->svm) {
        if (offset >= target->svm_size)
            return false;
        flip_svm(chain, target->svm, offset, mask);
        return true;
    }
    cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
    faulty_driver.clGetMemObjectInfo(target->memory, CL_MEM_TYPE, sizeof(type), &type, NULL);
    if (type == CL_MEM_OBJECT_BUFFER)
        return flip_buffer(chain, target->memory, offset, mask);
    return flip_image(chain, target->memory, type, offset, mask);
}
