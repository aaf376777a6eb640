/* Each way of moving bytes into and out of a buffer. In between, a kernel adds one to every byte.
 * The buffer that it works on is always the first memory object. */
#include "tests/samples/support/sample.h"

#include <stdint.h>
#include <string.h>

enum {
    SIZE = 256,
    PITCH = 16,      /* of the buffer, seen as rows */
    HOST_PITCH = 24, /* of host memory in rectangular transfers */
    PART_START = 64,
    PART_SIZE = 128,
};

static const size_t corner[3] = {4, 2, 0};
static const size_t host_corner[3] = {3, 1, 0};
static const size_t rectangle[3] = {8, 5, 1};

static struct session session;
static cl_mem buffer;
static uint8_t model[SIZE]; /* what the buffer should hold */

static size_t in_buffer(size_t x, size_t y)
{
    return (corner[1] + y) * PITCH + corner[0] + x;
}

static size_t in_host(size_t x, size_t y)
{
    return (host_corner[1] + y) * HOST_PITCH + host_corner[0] + x;
}

static void begin_with(cl_mem_flags flags, void *host)
{
    session = open_session();
    buffer = create_buffer(&session, flags, SIZE, host);
}

static void begin(void)
{
    fill_random(model, SIZE, 1);
    begin_with(CL_MEM_COPY_HOST_PTR, model);
}

static void increment(void)
{
    cl_kernel kernel = build_kernel(
        &session, "kernel void increment(global uchar *data) { data[get_global_id(0)] += 1; }",
        "increment");
    SET_ARG(kernel, 0, buffer);
    launch(session.queue, kernel, SIZE);
    CHECK(clFinish(session.queue));
    CHECK(clReleaseKernel(kernel));
    for (size_t i = 0; i < SIZE; i++)
        model[i]++;
}

static void end(void)
{
    CHECK(clFinish(session.queue));
    CHECK(clReleaseMemObject(buffer));
    close_session(&session);
}

static void check_contents(cl_mem memory)
{
    uint8_t result[SIZE];
    read_buffer(session.queue, memory, SIZE, result);
    REQUIRE(memcmp(result, model, SIZE) == 0);
}

static void increment_and_read(void)
{
    increment();
    check_contents(buffer);
    end();
}

static uint8_t *map_part(cl_map_flags flags)
{
    cl_int status;
    uint8_t *part = clEnqueueMapBuffer(session.queue, buffer, CL_TRUE, flags, PART_START, PART_SIZE,
                                       0, NULL, NULL, &status);
    CHECK(status);
    return part;
}

static void create(void)
{
    begin();
    increment_and_read();
}

static void use_host_memory(void)
{
    static uint8_t host[SIZE];
    fill_random(model, SIZE, 2);
    memcpy(host, model, SIZE);
    begin_with(CL_MEM_USE_HOST_PTR, host);
    increment_and_read();
}

static void write_part(void)
{
    begin();
    fill_random(model + PART_START, PART_SIZE, 3);
    CHECK(clEnqueueWriteBuffer(session.queue, buffer, CL_TRUE, PART_START, PART_SIZE,
                               model + PART_START, 0, NULL, NULL));
    increment_and_read();
}

static void write_rect(void)
{
    uint8_t host[SIZE];
    begin();
    fill_random(host, SIZE, 4);
    for (size_t y = 0; y < rectangle[1]; y++)
        memcpy(model + in_buffer(0, y), host + in_host(0, y), rectangle[0]);
    CHECK(clEnqueueWriteBufferRect(session.queue, buffer, CL_TRUE, corner, host_corner, rectangle,
                                   PITCH, 0, HOST_PITCH, 0, host, 0, NULL, NULL));
    increment_and_read();
}

static void fill(void)
{
    const uint8_t pattern[] = {10, 20, 30, 40};
    begin();
    for (size_t i = 0; i < PART_SIZE; i++)
        model[PART_START + i] = pattern[i % sizeof(pattern)];
    CHECK(clEnqueueFillBuffer(session.queue, buffer, pattern, sizeof(pattern), PART_START,
                              PART_SIZE, 0, NULL, NULL));
    increment_and_read();
}

static void write_through_map(cl_map_flags flags)
{
    begin();
    uint8_t *part = map_part(flags);
    fill_random(model + PART_START, PART_SIZE, 5);
    memcpy(part, model + PART_START, PART_SIZE);
    CHECK(clEnqueueUnmapMemObject(session.queue, buffer, part, 0, NULL, NULL));
    increment_and_read();
}

static void map_write(void)
{
    write_through_map(CL_MAP_WRITE);
}

static void map_invalidate(void)
{
    write_through_map(CL_MAP_WRITE_INVALIDATE_REGION);
}

static void read_part(void)
{
    uint8_t part[PART_SIZE];
    begin();
    increment();
    CHECK(clEnqueueReadBuffer(session.queue, buffer, CL_TRUE, PART_START, PART_SIZE, part, 0, NULL,
                              NULL));
    REQUIRE(memcmp(part, model + PART_START, PART_SIZE) == 0);
    end();
}

static void read_later(void)
{
    uint8_t result[SIZE];
    begin();
    increment();
    CHECK(clEnqueueReadBuffer(session.queue, buffer, CL_FALSE, 0, SIZE, result, 0, NULL, NULL));
    CHECK(clFinish(session.queue));
    REQUIRE(memcmp(result, model, SIZE) == 0);
    end();
}

static void read_rect(void)
{
    uint8_t host[SIZE];
    begin();
    increment();
    fill_random(host, SIZE, 6);
    CHECK(clEnqueueReadBufferRect(session.queue, buffer, CL_TRUE, corner, host_corner, rectangle,
                                  PITCH, 0, HOST_PITCH, 0, host, 0, NULL, NULL));
    for (size_t y = 0; y < rectangle[1]; y++)
        REQUIRE(memcmp(host + in_host(0, y), model + in_buffer(0, y), rectangle[0]) == 0);
    end();
}

static void map_read(void)
{
    begin();
    increment();
    uint8_t *part = map_part(CL_MAP_READ);
    REQUIRE(memcmp(part, model + PART_START, PART_SIZE) == 0);
    CHECK(clEnqueueUnmapMemObject(session.queue, buffer, part, 0, NULL, NULL));
    end();
}

static cl_mem prepare_copy(void)
{
    uint8_t other[SIZE];
    begin();
    increment();
    fill_random(other, SIZE, 7);
    return create_buffer(&session, CL_MEM_COPY_HOST_PTR, SIZE, other);
}

static void check_copy(cl_mem destination)
{
    check_contents(destination);
    CHECK(clReleaseMemObject(destination));
    end();
}

static void copy(void)
{
    cl_mem destination = prepare_copy();
    CHECK(clEnqueueCopyBuffer(session.queue, buffer, destination, 0, 0, SIZE, 0, NULL, NULL));
    check_copy(destination);
}

static void copy_rect(void)
{
    const size_t origin[3] = {0, 0, 0};
    const size_t whole[3] = {PITCH, SIZE / PITCH, 1};
    cl_mem destination = prepare_copy();
    CHECK(clEnqueueCopyBufferRect(session.queue, buffer, destination, origin, origin, whole, PITCH,
                                  0, PITCH, 0, 0, NULL, NULL));
    check_copy(destination);
}

/* In the next two scenarios, the destination already holds the right bytes before the read. */
static void read_zeros(void)
{
    begin_with(CL_MEM_COPY_HOST_PTR, model);
    check_contents(buffer);
    end();
}

static void read_twice(void)
{
    begin();
    check_contents(buffer);
    check_contents(buffer);
    end();
}

SAMPLE_MAIN(SCENARIO(create), SCENARIO(use_host_memory), SCENARIO(write_part), SCENARIO(write_rect),
            SCENARIO(fill), SCENARIO(map_write), SCENARIO(map_invalidate), SCENARIO(read_part),
            SCENARIO(read_later), SCENARIO(read_rect), SCENARIO(map_read), SCENARIO(copy),
            SCENARIO(copy_rect), SCENARIO(read_zeros), SCENARIO(read_twice))
