/* Sends a megabyte to the device and back, many times over. */
#include "tests/samples/support/sample.h"

#include <math.h>
#include <string.h>

enum {
    SIZE = 1 << 20,
    ROUNDS = 16,
    SAMPLE_SIZE = 20000,
};

static unsigned char sent[SIZE], received[SIZE];

static void send_rounds(void (*prepare)(unsigned round))
{
    struct session session = open_session();
    cl_mem buffer = create_buffer(&session, CL_MEM_READ_WRITE, SIZE, NULL);
    for (unsigned round = 0; round < ROUNDS; round++) {
        prepare(round);
        write_buffer(session.queue, buffer, SIZE, sent);
        read_buffer(session.queue, buffer, SIZE, received);
        REQUIRE(memcmp(sent, received, SIZE) == 0);
    }
    CHECK(clReleaseMemObject(buffer));
    close_session(&session);
}

static void prepare_same(unsigned round)
{
    if (round == 0)
        fill_random(sent, SIZE, 0);
}

static void prepare_noise(unsigned round)
{
    fill_random(sent, SIZE, round);
}

/* Makes long runs of equal bytes, in which no stretch of a few kilobytes comes twice. */
static void prepare_runs(unsigned round)
{
    enum {
        RUN = 256
    };
    unsigned char values[SIZE / RUN];
    fill_random(values, sizeof(values), round);
    for (size_t i = 0; i < sizeof(values); i++)
        memset(sent + i * RUN, values[i], RUN);
}

static void prepare_wave(unsigned round)
{
    for (size_t i = 0; i < SIZE / sizeof(float); i++) {
        float value = (float)(sin((double)i * 1e-3 + round) + round);
        memcpy(sent + i * sizeof value, &value, sizeof value);
    }
}

static void smooth(void)
{
    send_rounds(prepare_wave);
}

/* The megabyte is the kernel's own noise, and is fetched by a read and by a map. */
static void computed(void)
{
    struct session session = open_session();
    cl_kernel kernel = build_kernel(
        &session,
        "kernel void scramble(global uint *out) { uint x = get_global_id(0) * 2654435761u;"
        "  x = (x ^ x >> 15) * 2246822519u; out[get_global_id(0)] = x ^ x >> 13; }",
        "scramble");
    cl_mem buffer = create_buffer(&session, CL_MEM_READ_WRITE, SIZE, NULL);
    SET_ARG(kernel, 0, buffer);
    launch(session.queue, kernel, SIZE / sizeof(cl_uint));
    read_buffer(session.queue, buffer, SIZE, received);
    void *mapped = clEnqueueMapBuffer(session.queue, buffer, CL_TRUE, CL_MAP_READ, 0, SIZE, 0, NULL,
                                      NULL, NULL);
    REQUIRE(mapped && memcmp(mapped, received, SIZE) == 0);
    CHECK(clEnqueueUnmapMemObject(session.queue, buffer, mapped, 0, NULL, NULL));
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseKernel(kernel));
    close_session(&session);
}

/* Each upload is a window on the same noise, a few bytes further on. */
static void shifted(void)
{
    static unsigned char noise[2 * SIZE + ROUNDS * 5];
    const size_t window = 2 * (size_t)SIZE;
    struct session session = open_session();
    cl_mem buffer = create_buffer(&session, CL_MEM_READ_WRITE, window, NULL);
    fill_random(noise, sizeof noise, 1);
    for (size_t round = 0; round < ROUNDS; round++) {
        write_buffer(session.queue, buffer, window, noise + round * 5);
        read_buffer(session.queue, buffer, SAMPLE_SIZE, received);
        CHECK(clEnqueueReadBuffer(session.queue, buffer, CL_TRUE, window - SAMPLE_SIZE, SAMPLE_SIZE,
                                  received, 0, NULL, NULL));
    }
    CHECK(clReleaseMemObject(buffer));
    close_session(&session);
}

static void repeated(void)
{
    send_rounds(prepare_same);
}

static void noise(void)
{
    send_rounds(prepare_noise);
}

static void compressible(void)
{
    send_rounds(prepare_runs);
}

SAMPLE_MAIN(SCENARIO(repeated), SCENARIO(noise), SCENARIO(compressible), SCENARIO(smooth),
            SCENARIO(computed), SCENARIO(shifted))
