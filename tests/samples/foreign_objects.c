/* Objects shared with GL, EGL and VA-API, as the faulty driver emulates them with FAULTY_EXTRAS=1.
 */
#include "tests/samples/support/rig.h"

#include <CL/cl_egl.h>
#include <CL/cl_gl.h>
#include <stdio.h>

enum {
    GL_TEXTURE_2D = 0x0DE1,
    NAME = 5, /* of the object in the other API */
};

typedef cl_mem (*create_gl_buffer)(cl_context, cl_mem_flags, cl_GLuint, cl_int *);
typedef cl_mem (*create_va_surface)(cl_context, cl_mem_flags, cl_uint *, cl_uint, cl_int *);
typedef cl_int (*hand_over)(cl_command_queue, cl_uint, const cl_mem *, cl_uint, const cl_event *,
                            cl_event *);

static struct rig open_gl_rig(void)
{
    struct session session = open_session();
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM,
        (cl_context_properties)session.platform,
        CL_GL_CONTEXT_KHR,
        (cl_context_properties)&session,
        CL_GLX_DISPLAY_KHR,
        (cl_context_properties)&session,
        0,
    };
    cl_int status;
    close_session(&session);
    session.context = clCreateContext(properties, 1, &session.device, NULL, NULL, &status);
    CHECK(status);
    session.queue = create_queue(&session, 0);
    return open_rig_with(session, NULL);
}

static void copy_out(const struct rig *rig, cl_mem shared)
{
    const size_t origin[3] = {0, 0, 0}, region[3] = {16, 16, 1};
    cl_mem_object_type type;
    CHECK(clGetMemObjectInfo(shared, CL_MEM_TYPE, sizeof(type), &type, NULL));
    if (type == CL_MEM_OBJECT_BUFFER)
        CHECK(clEnqueueCopyBuffer(rig->queue, shared, rig->buffer, 0, 0, BYTES, 0, NULL, NULL));
    else
        CHECK(clEnqueueCopyImageToBuffer(rig->queue, shared, rig->buffer, origin, region, 0, 0,
                                         NULL, NULL));
}

/* The other API draws something else before each acquire. */
static void process_frames(const struct rig *rig, cl_mem shared, hand_over acquire,
                           hand_over release)
{
    for (unsigned frame = 1; frame <= 2; frame++) {
        uint8_t bytes[BYTES];
        CHECK(acquire(rig->queue, 1, &shared, 0, NULL, NULL));
        copy_out(rig, shared);
        CHECK(release(rig->queue, 1, &shared, 0, NULL, NULL));
        increment(rig, rig->buffer);
        read_buffer(rig->queue, rig->buffer, BYTES, bytes);
        for (size_t i = 0; i < BYTES; i++)
            REQUIRE(bytes[i] == (uint8_t)(i + NAME + frame + 1));
        printf("frame %u starts with %u\n", frame, bytes[0]);
    }
    CHECK(clReleaseMemObject(shared));
    close_rig(rig);
}

static void process_gl_frames(const struct rig *rig, cl_mem shared)
{
    process_frames(rig, shared, clEnqueueAcquireGLObjects, clEnqueueReleaseGLObjects);
}

static hand_over look_up_hand_over(const struct rig *rig, const char *name)
{
    return (hand_over)look_up(rig->session.platform, name);
}

static void gl_buffer(void)
{
    struct rig rig = open_gl_rig();
    process_gl_frames(&rig,
                      clCreateFromGLBuffer(rig.session.context, CL_MEM_READ_ONLY, NAME, NULL));
}

/* With ocl-icd these pointers come from the driver, and so bypass any layer. */
static void gl_buffer_by_lookup(void)
{
    struct rig rig = open_gl_rig();
    create_gl_buffer create =
        (create_gl_buffer)look_up(rig.session.platform, "clCreateFromGLBuffer");
    process_frames(&rig, create(rig.session.context, CL_MEM_READ_WRITE, NAME, NULL),
                   look_up_hand_over(&rig, "clEnqueueAcquireGLObjects"),
                   look_up_hand_over(&rig, "clEnqueueReleaseGLObjects"));
}

static void gl_texture(void)
{
    struct rig rig = open_gl_rig();
    process_gl_frames(&rig, clCreateFromGLTexture(rig.session.context, CL_MEM_READ_ONLY,
                                                  GL_TEXTURE_2D, 0, NAME, NULL));
}

/* The result goes to the screen, and the host never sees it. */
static void gl_result_never_read(void)
{
    struct rig rig = open_gl_rig();
    cl_mem shared = clCreateFromGLBuffer(rig.session.context, CL_MEM_READ_WRITE, NAME, NULL);
    CHECK(clEnqueueAcquireGLObjects(rig.queue, 1, &shared, 0, NULL, NULL));
    increment(&rig, shared);
    CHECK(clEnqueueReleaseGLObjects(rig.queue, 1, &shared, 0, NULL, NULL));
    CHECK(clFinish(rig.queue));
    CHECK(clReleaseMemObject(shared));
    close_rig(&rig);
}

/* With ocl-icd these pointers are the loader's own, and so pass through a layer again. */
static void egl_image(void)
{
    struct rig rig = open_rig();
    cl_mem image = LOOK_UP(rig.session.platform, clCreateFromEGLImageKHR)(
        rig.session.context, &rig, (CLeglImageKHR)NAME, CL_MEM_READ_ONLY, NULL, NULL);
    process_frames(&rig, image, look_up_hand_over(&rig, "clEnqueueAcquireEGLObjectsKHR"),
                   look_up_hand_over(&rig, "clEnqueueReleaseEGLObjectsKHR"));
}

static void va_surface(void)
{
    struct rig rig = open_rig();
    cl_uint surface = NAME;
    create_va_surface create =
        (create_va_surface)look_up(rig.session.platform, "clCreateFromVA_APIMediaSurfaceINTEL");
    process_frames(&rig, create(rig.session.context, CL_MEM_READ_ONLY, &surface, 0, NULL),
                   look_up_hand_over(&rig, "clEnqueueAcquireVA_APIMediaSurfacesINTEL"),
                   look_up_hand_over(&rig, "clEnqueueReleaseVA_APIMediaSurfacesINTEL"));
}

SAMPLE_MAIN(SCENARIO(gl_buffer), SCENARIO(gl_buffer_by_lookup), SCENARIO(gl_texture),
            SCENARIO(gl_result_never_read), SCENARIO(egl_image), SCENARIO(va_surface))
