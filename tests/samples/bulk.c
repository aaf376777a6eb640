/* Sends a megabyte to the device and back, many times over. */
#include "tests/samples/support/sample.h"

#include <string.h>

enum {
    SIZE = 1 << 20,
    ROUNDS = 16,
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

/* Long runs of equal bytes, and yet no stretch of a few kilobytes comes twice. */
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

SAMPLE_MAIN(SCENARIO(repeated), SCENARIO(noise), SCENARIO(compressible))
