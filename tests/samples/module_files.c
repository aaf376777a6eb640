/* Runs the kernels `prepare` and `compute` from files of SPIR-V, on one zeroed buffer:
 *
 *     module_files built FILE
 *     module_files linked FILE FILE
 *     module_files sampled FILE
 *
 * The specialisation constant 0, if there is one, is the float 999. */
#include "tests/samples/support/sample.h"

#include <stdio.h>

enum {
    ITEMS = 256,
    GROUP = 16,
    SIZE = 32 * ITEMS,
};

static cl_program load(const struct session *session, int argument)
{
    static char bytes[1 << 16];
    FILE *file = fopen(scenario_argument(argument), "re");
    REQUIRE(file);
    size_t size = fread(bytes, 1, sizeof(bytes), file);
    fclose(file);
    cl_int status;
    cl_program program = clCreateProgramWithIL(session->context, bytes, size, &status);
    CHECK(status);
    clSetProgramSpecializationConstant(program, 0, sizeof(cl_float), &(cl_float){999});
    return program;
}

static cl_program build(const struct session *session)
{
    cl_program program = load(session, 0);
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

/* `prepare` also gets the image and the sampler, unless they are NULL. */
static void run_and_close(struct session session, cl_program program, cl_mem image,
                          cl_sampler sampler)
{
    static char bytes[SIZE];
    const size_t items = ITEMS, group = GROUP;
    cl_mem buffer = create_buffer(&session, CL_MEM_COPY_HOST_PTR, SIZE, bytes);
    cl_kernel kernels[] = {create_kernel(program, "prepare"), create_kernel(program, "compute")};
    if (image) {
        SET_ARG(kernels[0], 1, image);
        SET_ARG(kernels[0], 2, sampler);
    }
    for (size_t i = 0; i < COUNT(kernels); i++) {
        SET_ARG(kernels[i], 0, buffer);
        CHECK(clEnqueueNDRangeKernel(session.queue, kernels[i], 1, NULL, &items, &group, 0, NULL,
                                     NULL));
        CHECK(clReleaseKernel(kernels[i]));
    }
    read_buffer(session.queue, buffer, SIZE, bytes);
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseProgram(program));
    close_session(&session);
}

static void built(void)
{
    struct session session = open_session();
    run_and_close(session, build(&session), NULL, NULL);
}

static void linked(void)
{
    struct session session = open_session();
    cl_program parts[] = {load(&session, 0), load(&session, 1)};
    for (size_t i = 0; i < COUNT(parts); i++)
        CHECK(clCompileProgram(parts[i], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    cl_int status;
    cl_program program =
        clLinkProgram(session.context, 0, NULL, NULL, COUNT(parts), parts, NULL, NULL, &status);
    CHECK(status);
    for (size_t i = 0; i < COUNT(parts); i++)
        CHECK(clReleaseProgram(parts[i]));
    run_and_close(session, program, NULL, NULL);
}

/* The image is one row of floats that are 0 and 1 in turn, and the sampler filters linearly. */
static void sampled(void)
{
    static cl_float4 pixels[ITEMS];
    for (size_t i = 0; i < ITEMS; i++)
        pixels[i].s[0] = (float)(i % 2);
    struct session session = open_session();
    cl_mem image =
        clCreateImage2D(session.context, CL_MEM_COPY_HOST_PTR,
                        &(cl_image_format){CL_RGBA, CL_FLOAT}, ITEMS, 1, 0, pixels, NULL);
    cl_sampler sampler = clCreateSampler(session.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE,
                                         CL_FILTER_LINEAR, NULL);
    run_and_close(session, build(&session), image, sampler);
    CHECK(clReleaseSampler(sampler));
    CHECK(clReleaseMemObject(image));
}

SAMPLE_MAIN(SCENARIO(built), SCENARIO(linked), SCENARIO(sampled))
