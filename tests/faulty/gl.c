/* GL sharing without GL: plain memory objects, which each acquire fills with known bytes. EGL
 * images and VA-API surfaces are textures under another name. */
#include "gl.h"

#include "commands.h"
#include "devices.h"
#include "info.h"
#include "layers.h"
#include "objects.h"

enum {
    BUFFER_SIZE = 4096,
    TEXTURE_SIDE = 16,
    PERIOD = 256,
};

static cl_icd_dispatch next;

/* Every fill is a part of this array, so a write needs no memory of its own that outlives the
 * call. */
static uint8_t ramp[BUFFER_SIZE + PERIOD];

static bool is_access_only(cl_mem_flags flags)
{
    return !(flags & ~(cl_mem_flags)(CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY));
}

static cl_mem share(cl_mem memory, cl_gl_object_type type, cl_GLenum target, cl_GLuint name)
{
    if (memory) {
        struct notes *notes = notes_edit(memory);
        notes->gl.type = type;
        notes->gl.target = target;
        notes->gl.name = name;
    }
    return memory;
}

static cl_mem create_from_buffer(cl_context context, cl_mem_flags flags, cl_GLuint name,
                                 cl_int *status)
{
    if (!object_is_ours(context))
        return fail_with(CL_INVALID_CONTEXT, status);
    if (!is_access_only(flags))
        return fail_with(CL_INVALID_VALUE, status);
    cl_mem buffer = next.clCreateBuffer(context, flags, BUFFER_SIZE, NULL, status);
    return share(buffer, CL_GL_OBJECT_BUFFER, 0, name);
}

static cl_mem create_from_texture(cl_context context, cl_mem_flags flags, cl_GLenum target,
                                  cl_GLint level, cl_GLuint name, cl_int *status)
{
    static const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    static const cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D,
        .image_width = TEXTURE_SIDE,
        .image_height = TEXTURE_SIDE,
    };
    if (!object_is_ours(context))
        return fail_with(CL_INVALID_CONTEXT, status);
    if (!is_access_only(flags))
        return fail_with(CL_INVALID_VALUE, status);
    if (level != 0)
        return fail_with(CL_INVALID_MIP_LEVEL, status);
    cl_mem image = next.clCreateImage(context, flags, &format, &shape, NULL, status);
    return share(image, CL_GL_OBJECT_TEXTURE2D, target, name);
}

static cl_mem create_from_egl_image(cl_context context, CLeglDisplayKHR display,
                                    CLeglImageKHR image, cl_mem_flags flags,
                                    const cl_egl_image_properties_khr *properties, cl_int *status)
{
    (void)display, (void)properties;
    return create_from_texture(context, flags, 0, 0, (cl_GLuint)(uintptr_t)image, status);
}

cl_mem gl_create_from_va_surface(cl_context context, cl_mem_flags flags, const cl_uint *surface,
                                 cl_uint plane, cl_int *status)
{
    if (!surface || plane != 0)
        return fail_with(CL_INVALID_VALUE, status);
    return create_from_texture(context, flags, 0, 0, *surface, status);
}

static cl_int check_objects(cl_command_queue queue, cl_uint count, const cl_mem *objects)
{
    if (!object_is_ours(queue))
        return CL_INVALID_COMMAND_QUEUE;
    if (!count != !objects)
        return CL_INVALID_VALUE;

    cl_context context = NULL;
    next.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(context), &context, NULL);
    for (cl_uint i = 0; i < count; i++) {
        cl_context owner;
        if (next.clGetMemObjectInfo(objects[i], CL_MEM_CONTEXT, sizeof(owner), &owner, NULL))
            return CL_INVALID_MEM_OBJECT;
        if (!notes_read(objects[i])->gl.type)
            return CL_INVALID_GL_OBJECT;
        if (owner != context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

static cl_int enqueue_fill(struct chain *chain, cl_mem memory)
{
    static const size_t origin[3] = {0, 0, 0};
    static const size_t region[3] = {TEXTURE_SIDE, TEXTURE_SIDE, 1};
    struct notes *notes = notes_edit(memory);
    const uint8_t *bytes = &ramp[(notes->gl.name + ++notes->gl.acquisitions) % PERIOD];
    if (notes->gl.type == CL_GL_OBJECT_BUFFER)
        return next.clEnqueueWriteBuffer(chain->queue, memory, CL_FALSE, 0, BUFFER_SIZE, bytes,
                                         CHAIN_EVENTS(chain));
    return next.clEnqueueWriteImage(chain->queue, memory, CL_FALSE, origin, region, 0, 0, bytes,
                                    CHAIN_EVENTS(chain));
}

static cl_int enqueue_acquire(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                              cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    struct chain chain = {.queue = queue};
    cl_int status = check_objects(queue, count, objects);
    if (status == CL_SUCCESS)
        status = next.clEnqueueMarkerWithWaitList(queue, wait_count, wait_list, &chain.last);
    if (status != CL_SUCCESS)
        return status;
    for (cl_uint i = 0; i < count; i++)
        chain_extend(&chain, enqueue_fill(&chain, objects[i]));
    chain_finish(&chain, CL_COMMAND_ACQUIRE_GL_OBJECTS, event);
    return CL_SUCCESS;
}

static cl_int enqueue_release(cl_command_queue queue, cl_uint count, const cl_mem *objects,
                              cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    cl_int status = check_objects(queue, count, objects);
    if (status != CL_SUCCESS)
        return status;
    return command_enqueue_empty(queue, CL_COMMAND_RELEASE_GL_OBJECTS, false, wait_count, wait_list,
                                 event);
}

static cl_int get_object_info(cl_mem memory, cl_gl_object_type *type, cl_GLuint *name)
{
    const struct notes *notes = notes_read(memory);
    if (!notes->gl.type)
        return CL_INVALID_GL_OBJECT;
    if (type)
        *type = notes->gl.type;
    if (name)
        *name = notes->gl.name;
    return CL_SUCCESS;
}

static cl_int get_texture_info(cl_mem memory, cl_gl_texture_info name, size_t capacity, void *value,
                               size_t *size)
{
    struct reply reply = {capacity, value, size};
    const struct notes *notes = notes_read(memory);
    if (notes->gl.type != CL_GL_OBJECT_TEXTURE2D)
        return CL_INVALID_GL_OBJECT;
    if (name == CL_GL_TEXTURE_TARGET)
        return REPLY_VALUE(reply, cl_GLenum, notes->gl.target);
    if (name == CL_GL_MIPMAP_LEVEL)
        return REPLY_VALUE(reply, cl_GLint, 0);
    return CL_INVALID_VALUE;
}

static cl_int get_context_info(const cl_context_properties *properties, cl_gl_context_info name,
                               size_t capacity, void *value, size_t *size)
{
    struct reply reply = {capacity, value, size};
    bool known =
        name == CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR || name == CL_DEVICES_FOR_GL_CONTEXT_KHR;
    if (!properties || !known)
        return CL_INVALID_VALUE;
    cl_device_id device;
    cl_int status = next.clGetDeviceIDs(faulty_platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    return status == CL_SUCCESS ? REPLY_VALUE(reply, cl_device_id, device) : status;
}

void gl_install(cl_icd_dispatch *table)
{
    for (size_t i = 0; i < sizeof(ramp); i++)
        ramp[i] = (uint8_t)i;

    next = *table;
    table->clCreateFromGLBuffer = create_from_buffer;
    table->clCreateFromGLTexture = table->clCreateFromGLTexture2D = create_from_texture;
    table->clCreateFromEGLImageKHR = create_from_egl_image;
    table->clEnqueueAcquireGLObjects = table->clEnqueueAcquireEGLObjectsKHR = enqueue_acquire;
    table->clEnqueueReleaseGLObjects = table->clEnqueueReleaseEGLObjectsKHR = enqueue_release;
    table->clGetGLObjectInfo = get_object_info;
    table->clGetGLTextureInfo = get_texture_info;
    table->clGetGLContextInfoKHR = get_context_info;
}
