/* Launches a kernel again and again, with a pause after each, and keeps count in a file:
 *
 *     heartbeat beat FILE BEATS */
#include "tests/samples/heartbeat.h"

#include "tests/samples/support/sample.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct pulse *open_pulse(void)
{
    int file = open(scenario_argument(0), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    REQUIRE(file >= 0 && ftruncate(file, sizeof(struct pulse)) == 0);
    struct pulse *pulse = mmap(NULL, sizeof *pulse, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    REQUIRE(pulse != MAP_FAILED);
    pulse->collector = getppid();
    pulse->program = getpid();
    return pulse;
}

static void beat(void)
{
    static unsigned char bytes[PULSE_BYTES];
    struct pulse *pulse = open_pulse();
    struct session session = open_session();
    cl_kernel kernel = build_kernel(
        &session, "kernel void increment(global uchar *bytes) { ++*bytes; }", "increment");
    cl_mem buffer = create_buffer(&session, CL_MEM_READ_WRITE, sizeof bytes, NULL);
    SET_ARG(kernel, 0, buffer);
    for (int left = (int)strtol(scenario_argument(1), NULL, 10); left > 0; left--) {
        fill_random(bytes, sizeof bytes, (unsigned)left);
        write_buffer(session.queue, buffer, sizeof bytes, bytes);
        launch(session.queue, kernel, 1);
        pulse->beats++;
        read_buffer(session.queue, buffer, 1, bytes);
        usleep(PULSE_PAUSE_MS * 1000);
    }
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseMemObject(buffer));
    close_session(&session);
    puts("done");
}

SAMPLE_MAIN(SCENARIO(beat))
