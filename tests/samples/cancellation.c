/* Makes kernels whose results depend heavily on rounding, in each way that a kernel can be made.
 * With the macro OTHER they round otherwise, and with WRONG they have a wrong constant. */
#include "tests/samples/support/sample.h"

#include <stdlib.h>

enum {
    ITEMS = 64,
    MOST_KERNELS = 2,
};

#define FUNCTION                                  \
    "#pragma OPENCL FP_CONTRACT OFF\n"            \
    "#ifndef WRONG\n"                             \
    "#define WRONG 0\n"                           \
    "#endif\n"                                    \
    "float excess(float x) {\n"                   \
    "#ifdef OTHER\n"                              \
    "    return fma(x, x, -1.0f);\n"              \
    "#else\n"                                     \
    "    return x * x - (1 + WRONG / 1024.0f);\n" \
    "#endif\n"                                    \
    "}\n"

/* This has no arithmetic of its own. */
#define KERNEL                                              \
    "float excess(float x);\n"                              \
    "kernel void cancel(global float *out) {\n"             \
    "    uint i = get_global_id(0);\n"                      \
    "    out[i] = excess(as_float(0x3f802001 + 77 * i));\n" \
    "}\n"                                                   \
    "kernel void unused(global float *out) { *out = excess(*out); }\n"

static void run(const struct session *session, cl_kernel kernel)
{
    float results[ITEMS];
    cl_mem buffer = create_buffer(session, 0, sizeof results, NULL);
    cl_uint count;
    CHECK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    SET_ARG(kernel, 0, buffer);
    launch(session->queue, kernel, ITEMS);
    read_buffer(session->queue, buffer, sizeof results, results);
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseKernel(kernel));
    close_session(session);
}

static void run_program(const struct session *session, cl_program program)
{
    cl_kernel kernel = create_kernel(program, "cancel");
    CHECK(clReleaseProgram(program));
    run(session, kernel);
}

static void cloned(void)
{
    struct session session = open_session();
    cl_program program = build_program(&session, FUNCTION KERNEL, "-DUNUSED=1 -Werror");
    cl_kernel kernels[MOST_KERNELS], clone = NULL;
    CHECK(clCreateKernelsInProgram(program, MOST_KERNELS, kernels, NULL));
    for (size_t i = 0; i < MOST_KERNELS; i++) {
        char name[16];
        CHECK(clGetKernelInfo(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL));
        if (*name == 'c')
            clone = clCloneKernel(kernels[i], NULL);
        CHECK(clReleaseKernel(kernels[i]));
    }
    CHECK(clReleaseProgram(program));
    run(&session, clone);
}

static cl_program link_parts(const struct session *session)
{
    cl_program parts[] = {create_program(session, FUNCTION), create_program(session, KERNEL)};
    for (size_t i = 0; i < COUNT(parts); i++)
        CHECK(clCompileProgram(parts[i], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    cl_int status;
    cl_program program =
        clLinkProgram(session->context, 0, NULL, NULL, COUNT(parts), parts, NULL, NULL, &status);
    CHECK(status);
    for (size_t i = 0; i < COUNT(parts); i++)
        CHECK(clReleaseProgram(parts[i]));
    return program;
}

static cl_program reload(const struct session *session, cl_program original)
{
    size_t size;
    CHECK(clGetProgramInfo(original, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    CHECK(clGetProgramInfo(original, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    CHECK(clReleaseProgram(original));
    cl_int status;
    cl_program program = clCreateProgramWithBinary(session->context, 1, &session->device, &size,
                                                   (const unsigned char **)&binary, NULL, &status);
    CHECK(status);
    free(binary);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static void binary(void)
{
    struct session session = open_session();
    run_program(&session, reload(&session, build_program(&session, FUNCTION KERNEL, NULL)));
}

static void linked_binary(void)
{
    struct session session = open_session();
    run_program(&session, reload(&session, link_parts(&session)));
}

/* The sampler is an argument, so only the replay knows that it filters. With OTHER, the weights
 * have 8 bits. */
static void filtered(void)
{
    static const char source[] =
        "float sample(image2d_t image, sampler_t sampler, float x) {\n"
        "#ifdef OTHER\n"
        "    x = rint(x * 512) / 512;\n"
        "#elif defined(WRONG)\n"
        "    x += 1 / 64.0f;\n"
        "#endif\n"
        "    return read_imagef(image, sampler, (float2)(x, 0.5f)).x;\n"
        "}\n"
        "kernel void filter(global float *out, image2d_t image, sampler_t sampler) {\n"
        "    uint i = get_global_id(0);\n"
        "    out[i] = sample(image, sampler, 0.3f + i * 0.0061f);\n"
        "}";
    cl_float4 pixels[] = {{{1}}, {{2}}};
    struct session session = open_session();
    cl_kernel kernel = build_kernel(&session, source, "filter");
    cl_mem image =
        clCreateImage2D(session.context, CL_MEM_COPY_HOST_PTR,
                        &(cl_image_format){CL_RGBA, CL_FLOAT}, COUNT(pixels), 1, 0, pixels, NULL);
    cl_sampler sampler =
        clCreateSampler(session.context, CL_TRUE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, NULL);
    SET_ARG(kernel, 1, image);
    SET_ARG(kernel, 2, sampler);
    run(&session, kernel);
    CHECK(clReleaseSampler(sampler));
    CHECK(clReleaseMemObject(image));
}

SAMPLE_MAIN(SCENARIO(cloned), SCENARIO(binary), SCENARIO(linked_binary), SCENARIO(filtered))
