/* Chains of launches, in which a test can plant a fault at one place. */
#include "tests/samples/support/sample.h"

#include <stdbool.h>
#include <stdio.h>

enum {
    ITEMS = 64,
    LONG_CHAIN = 2000,
    SHORT_CHAIN = 6
};

static const char source[] =
    "kernel void stir(global uint *data, uint round) { data[get_global_id(0)] += round; }\n"
    "kernel void blend(global uint *out, global const uint *in, float gain)\n"
    "{\n"
    "    out[get_global_id(0)] = in[get_global_id(0)] * gain + 1;\n"
    "}\n"
    "kernel void scale(global float *reals) { reals[get_global_id(0)] *= 1.5f; }\n";

/* Two thirds of the way along, `blend` turns one buffer into the other. */
static void run_chain(cl_uint launches, bool shows_blend)
{
    const cl_float gain = 0.5f;
    cl_uint numbers[ITEMS];
    cl_float reals[ITEMS];
    for (cl_uint i = 0; i < ITEMS; i++)
        reals[i] = (float)(numbers[i] = 1000 + i);
    struct session session = open_session();
    cl_program program = build_program(&session, source, NULL);
    cl_kernel stir = create_kernel(program, "stir"), blend = create_kernel(program, "blend"),
              scale = create_kernel(program, "scale");
    cl_mem first = create_buffer(&session, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers),
           second = create_buffer(&session, 0, sizeof numbers, NULL);
    cl_mem third = create_buffer(&session, CL_MEM_COPY_HOST_PTR, sizeof reals, reals),
           current = first;
    SET_ARG(scale, 0, third);
    launch(session.queue, scale, ITEMS);
    for (cl_uint round = 1; round <= launches; round++) {
        SET_ARG(stir, 0, current);
        SET_ARG(stir, 1, round);
        launch(session.queue, stir, ITEMS);
        if (round != launches * 2 / 3)
            continue;
        SET_ARG(blend, 0, second);
        SET_ARG(blend, 1, first);
        SET_ARG(blend, 2, gain);
        launch(session.queue, blend, ITEMS);
        current = shows_blend ? second : first;
    }
    read_buffer(session.queue, third, sizeof reals, reals);
    read_buffer(session.queue, current, sizeof numbers, numbers);
    printf("%u %g\n", numbers[0], reals[0]);
    CHECK(clReleaseMemObject(first));
    CHECK(clReleaseMemObject(second));
    CHECK(clReleaseMemObject(third));
    CHECK(clReleaseKernel(stir));
    CHECK(clReleaseKernel(blend));
    CHECK(clReleaseKernel(scale));
    CHECK(clReleaseProgram(program));
    close_session(&session);
}

static void brief(void)
{
    run_chain(SHORT_CHAIN, true);
}

static void lengthy(void)
{
    run_chain(LONG_CHAIN, true);
}

/* Nothing that `blend` computes is ever read. */
static void unread(void)
{
    run_chain(SHORT_CHAIN, false);
}

SAMPLE_MAIN(SCENARIO(brief), SCENARIO(lengthy), SCENARIO(unread))
