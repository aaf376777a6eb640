/* Each scenario does one thing COUNT times, in a way that could make a command's time grow with the
 * square of that. At the end comes a launch of `last`, which is wrong if BROKEN is defined. */
#include "tests/samples/support/sample.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIZE = 256,
    TILE = 4096,
    ITEMS = 16,
    SHARED_SIZE = 1 << 20,
};

static const char source[] = "kernel void count(global int *out) { out[get_global_id(0)]++; }\n"
                             "kernel void last(global int *out) {\n"
                             "#ifdef BROKEN\n"
                             "    out[1] = -1;\n"
                             "#endif\n"
                             "    out[0]++;\n"
                             "}\n";

static struct session session;
static cl_command_queue queue;
static cl_kernel counting;
static cl_mem buffer;
static size_t rounds;
static int numbers[SIZE / sizeof(int)];

static void repeat(void (*step)(size_t round))
{
    rounds = strtoul(scenario_argument(0), NULL, 10);
    session = open_session();
    queue = session.queue;
    cl_program program = build_program(&session, source, NULL);
    counting = create_kernel(program, "count");
    buffer = create_buffer(&session, CL_MEM_COPY_HOST_PTR, SIZE, numbers);
    for (size_t round = 0; round < rounds; round++)
        step(round);
    CHECK(clFinish(queue));
    cl_kernel last = create_kernel(program, "last");
    SET_ARG(last, 0, buffer);
    launch(queue, last, 1);
    read_buffer(queue, buffer, SIZE, numbers);
}

#define REPEATING(name)                    \
    static void name##_step(size_t round); \
    static void name(void)                 \
    {                                      \
        repeat(name##_step);               \
    }                                      \
    static void name##_step(size_t round)

REPEATING(unfinished_writes)
{
    static char *sources;
    REQUIRE(round || (sources = calloc(rounds, SIZE)));
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, SIZE, sources + round * SIZE, 0, NULL,
                               NULL));
}

/* An unfinished read gives a part of each write's source. */
REPEATING(forwarded_reads)
{
    (void)round;
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, sizeof *numbers, numbers, 0, NULL, NULL));
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, SIZE, numbers, 0, NULL, NULL));
}

REPEATING(maps)
{
    int *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, SIZE, 0,
                                     NULL, NULL, NULL);
    REQUIRE(mapped);
    mapped[ITEMS] = (int)round;
    CHECK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
}

REPEATING(programs)
{
    char text[SIZE];
    snprintf(text, sizeof text, "kernel void unused%zu(global int *out) { *out = 1; }", round);
    create_program(&session, text);
}

static void use_new_svm(cl_svm_mem_flags flags)
{
    int *shared = clSVMAlloc(session.context, flags, SIZE, 0), results[COUNT(numbers)];
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, shared, numbers, SIZE, 0, NULL, NULL));
    CHECK(clSetKernelArgSVMPointer(counting, 0, shared));
    launch(queue, counting, ITEMS);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, results, shared, SIZE, 0, NULL, NULL));
}

REPEATING(coarse_svm)
{
    (void)round;
    use_new_svm(0);
}

REPEATING(fine_svm)
{
    (void)round;
    use_new_svm(CL_MEM_SVM_FINE_GRAIN_BUFFER);
}

/* The host changes one number of a large allocation before each launch. */
REPEATING(large_fine_svm)
{
    static int *shared;
    if (!round) {
        REQUIRE(shared = clSVMAlloc(session.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, SHARED_SIZE, 0));
        fill_random(shared, SHARED_SIZE, 1);
        CHECK(clSetKernelArgSVMPointer(counting, 0, shared));
    }
    shared[round % ITEMS] = (int)round;
    launch(queue, counting, ITEMS);
    CHECK(clFinish(queue));
}

REPEATING(tiles)
{
    static cl_mem picture;
    if (!round) {
        picture = create_buffer(&session, 0, rounds * TILE, NULL);
        SET_ARG(counting, 0, picture);
    }
    numbers[0] = (int)round;
    CHECK(
        clEnqueueWriteBuffer(queue, picture, CL_TRUE, round * TILE, SIZE, numbers, 0, NULL, NULL));
    launch(queue, counting, ITEMS);
    CHECK(clEnqueueReadBuffer(queue, picture, CL_TRUE, round * TILE, SIZE, numbers, 0, NULL, NULL));
}

SAMPLE_MAIN(SCENARIO(unfinished_writes), SCENARIO(forwarded_reads), SCENARIO(maps),
            SCENARIO(programs), SCENARIO(coarse_svm), SCENARIO(fine_svm), SCENARIO(large_fine_svm),
            SCENARIO(tiles))
