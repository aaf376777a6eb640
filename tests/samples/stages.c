/* Pipelines in which the program reads only the last result, for deep traces. */
#include "tests/samples/support/rig.h"

#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SMALL = 1024,
    LARGE = 64 * 1024, /* floats, which a deep trace sketches */
    SCATTERINGS = 40,
};

/* `spread` leaves the last quarter of its result unwritten. `scatter` is the logistic map, in which
 * an error doubles at each turn. */
static const char source[] =
    "#define I get_global_id(0)\n"
    "kernel void spread(global float *out, global const float *in)\n"
    "{\n"
    "    if (I < get_global_size(0) / 4 * 3)\n"
    "        out[I] = in[I] * 1.1f + 0.3f;\n"
    "}\n"
    "kernel void sharpen(global float *out, global const float *in)\n"
    "{\n"
    "    out[I] = in[I] * in[I] / 3.3f;\n"
    "}\n"
    "kernel void keep(global float *out, global const float *in) { out[I] = in[I]; }\n"
    "kernel void pad(global int *out, global const int *in) { if (I % 16) out[I] = in[I]; }\n"
    "kernel void unpad(global int *out, global const int *in) { out[I] = in[I | 1]; }\n"
    "kernel void classify(global int *out, global const int *in) { out[I] = in[I] >> 12; }\n"
    "kernel void scatter(global float *out, global const float *in)\n"
    "{\n"
    "    out[I] = 3.9f * in[I] * (1 - in[I]);\n"
    "}\n";

struct stages {
    struct session session;
    cl_program program;
    size_t count;
    float *numbers;
    cl_mem latest;
};

static struct stages open_stages(size_t count)
{
    struct stages stages = {open_session(), .count = count,
                            .numbers = calloc(count, sizeof(float))};
    REQUIRE(stages.numbers);
    for (size_t i = 0; i < count; i++)
        stages.numbers[i] = 0.1f + (float)(i * 7919 % 1009) / 1300;
    stages.program = build_program(&stages.session, source, NULL);
    stages.latest = create_buffer(&stages.session, CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY,
                                  count * sizeof(float), stages.numbers);
    return stages;
}

static cl_mem replace_latest(struct stages *stages, cl_mem_flags flags)
{
    cl_mem earlier = stages->latest;
    stages->latest = create_buffer(&stages->session, flags, stages->count * sizeof(float), NULL);
    return earlier;
}

/* `gate` may be NULL. */
static void run_stage(struct stages *stages, const char *name, cl_mem_flags flags, cl_event gate)
{
    const size_t group = 64;
    cl_kernel kernel = create_kernel(stages->program, name);
    cl_mem input = replace_latest(stages, flags);
    SET_ARG(kernel, 0, stages->latest);
    SET_ARG(kernel, 1, input);
    CHECK(clEnqueueNDRangeKernel(stages->session.queue, kernel, 1, NULL, &stages->count, &group,
                                 gate != NULL, gate ? &gate : NULL, NULL));
    CHECK(clReleaseMemObject(input));
    CHECK(clReleaseKernel(kernel));
}

static void copy_latest(struct stages *stages)
{
    cl_mem input = replace_latest(stages, 0);
    CHECK(clEnqueueCopyBuffer(stages->session.queue, input, stages->latest, 0, 0,
                              stages->count * sizeof(float), 0, NULL, NULL));
    CHECK(clReleaseMemObject(input));
}

static void close_stages(struct stages *stages)
{
    size_t written = stages->count / 4 * 3;
    read_buffer(stages->session.queue, stages->latest, written * sizeof(float), stages->numbers);
    printf("%a %a\n", stages->numbers[0], stages->numbers[written - 1]);
    CHECK(clReleaseMemObject(stages->latest));
    CHECK(clReleaseProgram(stages->program));
    close_session(&stages->session);
    free(stages->numbers);
}

static void run_picture(size_t count)
{
    struct stages stages = open_stages(count);
    run_stage(&stages, "spread", 0, NULL);
    run_stage(&stages, "sharpen", 0, NULL);
    copy_latest(&stages);
    run_stage(&stages, "sharpen", 0, NULL);
    close_stages(&stages);
}

static void small(void)
{
    run_picture(SMALL);
}

static void large(void)
{
    run_picture(LARGE);
}

static void integers(void)
{
    struct stages stages = open_stages(LARGE);
    run_stage(&stages, "classify", CL_MEM_HOST_NO_ACCESS, NULL);
    run_stage(&stages, "classify", 0, NULL);
    close_stages(&stages);
}

static void copied(void)
{
    struct stages stages = open_stages(LARGE);
    run_stage(&stages, "keep", 0, NULL);
    close_stages(&stages);
}

/* Each tile of the first result has unwritten bytes, which the second launch does not read. */
static void padded(void)
{
    struct stages stages = open_stages(LARGE);
    run_stage(&stages, "pad", 0, NULL);
    run_stage(&stages, "unpad", 0, NULL);
    close_stages(&stages);
}

static void CL_CALLBACK await_host(void *arguments)
{
    sem_wait(*(sem_t **)arguments);
}

static void behind_native_kernel(void)
{
    struct stages stages = open_stages(SMALL);
    sem_t gate, *address = &gate;
    sem_init(&gate, 0, 0);
    CHECK(clEnqueueNativeKernel(stages.session.queue, await_host, (void *)&address, sizeof(void *),
                                0, NULL, NULL, 0, NULL, NULL));
    run_stage(&stages, "sharpen", 0, NULL);
    sem_post(&gate);
    close_stages(&stages);
}

static void chaotic(void)
{
    struct stages stages = open_stages(SMALL);
    for (int i = 0; i < SCATTERINGS; i++)
        run_stage(&stages, "scatter", 0, NULL);
    close_stages(&stages);
}

static void held_back(void)
{
    struct stages stages = open_stages(SMALL);
    cl_int status;
    cl_event gate = clCreateUserEvent(stages.session.context, &status);
    CHECK(status);
    run_stage(&stages, "scatter", 0, gate);
    complete_user_event(gate);
    run_stage(&stages, "sharpen", 0, NULL);
    close_stages(&stages);
}

SAMPLE_MAIN({"small", small}, {"large", large}, {"integers", integers}, {"chaotic", chaotic},
            {"held_back", held_back}, {"copied", copied}, {"padded", padded},
            {"behind_native_kernel", behind_native_kernel})
