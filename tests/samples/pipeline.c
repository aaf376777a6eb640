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
    "kernel void scale(global float *reals) { reals[get_global_id(0)] *= 1.5f; }\n"
    "kernel void split(global uint *out, global const float *reals)\n"
    "{\n"
    "    out[get_global_id(0)] = as_uint(reals[get_global_id(0)]) % 251;\n"
    "}\n";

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

struct bench {
    struct session session;
    cl_program program;
    cl_kernel stir, scale, split;
    cl_mem numbers, reals, spare;
    cl_float host[ITEMS];
};

static void open_bench(struct bench *bench)
{
    const cl_uint round = 1;
    for (int i = 0; i < ITEMS; i++)
        bench->host[i] = (float)(1000 + i);
    bench->session = open_session();
    bench->program = build_program(&bench->session, source, NULL);
    cl_mem *buffers[] = {&bench->numbers, &bench->reals, &bench->spare};
    for (int i = 0; i < 3; i++)
        *buffers[i] =
            create_buffer(&bench->session, CL_MEM_COPY_HOST_PTR, sizeof bench->host, bench->host);
    bench->stir = create_kernel(bench->program, "stir");
    bench->scale = create_kernel(bench->program, "scale");
    bench->split = create_kernel(bench->program, "split");
    SET_ARG(bench->stir, 0, bench->numbers);
    SET_ARG(bench->stir, 1, round);
    SET_ARG(bench->scale, 0, bench->reals);
    SET_ARG(bench->split, 0, bench->numbers);
    SET_ARG(bench->split, 1, bench->reals);
}

static void close_bench(struct bench *bench)
{
    read_buffer(bench->session.queue, bench->numbers, sizeof bench->host, bench->host);
    CHECK(clReleaseMemObject(bench->numbers));
    CHECK(clReleaseMemObject(bench->reals));
    CHECK(clReleaseMemObject(bench->spare));
    CHECK(clReleaseKernel(bench->stir));
    CHECK(clReleaseKernel(bench->scale));
    CHECK(clReleaseKernel(bench->split));
    CHECK(clReleaseProgram(bench->program));
    close_session(&bench->session);
}

/* The low bits of the second and third `scale` end up in integers; those of the first do not. */
static void amplified(void)
{
    struct bench bench;
    open_bench(&bench);
    SET_ARG(bench.scale, 0, bench.spare);
    launch(bench.session.queue, bench.scale, ITEMS);
    SET_ARG(bench.scale, 0, bench.reals);
    launch(bench.session.queue, bench.scale, ITEMS);
    launch(bench.session.queue, bench.scale, ITEMS);
    launch(bench.session.queue, bench.split, ITEMS);
    close_bench(&bench);
}

/* A write takes what a read delivers, before the program has waited for either. */
static void staged(void)
{
    struct bench bench;
    open_bench(&bench);
    launch(bench.session.queue, bench.scale, ITEMS);
    CHECK(clEnqueueReadBuffer(bench.session.queue, bench.reals, CL_FALSE, 0, sizeof bench.host,
                              bench.host, 0, NULL, NULL));
    CHECK(clEnqueueWriteBuffer(bench.session.queue, bench.numbers, CL_FALSE, 0, sizeof bench.host,
                               bench.host, 0, NULL, NULL));
    CHECK(clFinish(bench.session.queue));
    close_bench(&bench);
}

static void held_back(void)
{
    struct bench bench;
    open_bench(&bench);
    cl_event user_event = clCreateUserEvent(bench.session.context, NULL);
    CHECK(clEnqueueBarrierWithWaitList(bench.session.queue, 1, &user_event, NULL));
    launch(bench.session.queue, bench.split, ITEMS);
    launch(bench.session.queue, bench.stir, ITEMS);
    CHECK(clSetUserEventStatus(user_event, CL_COMPLETE));
    CHECK(clFinish(bench.session.queue));
    CHECK(clReleaseEvent(user_event));
    close_bench(&bench);
}

/* Only the second launch asks for a size of work-groups. */
static void grouped(void)
{
    const size_t items = ITEMS;
    struct bench bench;
    open_bench(&bench);
    launch(bench.session.queue, bench.split, ITEMS);
    CHECK(clEnqueueNDRangeKernel(bench.session.queue, bench.stir, 1, NULL, &items, &items, 0, NULL,
                                 NULL));
    close_bench(&bench);
}

static void doubles(void)
{
    struct session session = open_session();
    CHECK(clReleaseProgram(
        build_program(&session, "kernel void k(global double *a) { *a = 1; }", NULL)));
    close_session(&session);
}

SAMPLE_MAIN(SCENARIO(brief), SCENARIO(lengthy), SCENARIO(unread), SCENARIO(amplified),
            SCENARIO(staged), SCENARIO(held_back), SCENARIO(grouped), SCENARIO(doubles))
