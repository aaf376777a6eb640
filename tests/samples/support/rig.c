#include "tests/samples/support/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const char increment_source[] = "kernel void increment(global uchar *bytes)\n"
                                "{\n"
                                "    bytes[get_global_id(0)] += 1;\n"
                                "}\n";

struct rig open_rig(void)
{
    return open_rig_with(open_session(), NULL);
}

struct rig open_rig_with(struct session session, cl_kernel kernel)
{
    uint8_t *bytes = make_bytes(FIRST_SEED);
    struct rig rig = {session, session.queue, kernel, NULL};
    rig.buffer = create_buffer(&session, CL_MEM_COPY_HOST_PTR, BYTES, bytes);
    drop_bytes(bytes);
    if (!kernel)
        rig.increment = build_kernel(&session, increment_source, "increment");
    return rig;
}

void close_rig(const struct rig *rig)
{
    CHECK(clFinish(rig->queue));
    CHECK(clReleaseMemObject(rig->buffer));
    CHECK(clReleaseKernel(rig->increment));
    close_session(&rig->session);
}

struct session open_session_on(cl_platform_id platform, cl_device_id device)
{
    cl_int status;
    struct session session = {.platform = platform, .device = device};
    session.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);
    session.queue = create_queue(&session, 0);
    return session;
}

void increment(const struct rig *rig, cl_mem buffer)
{
    SET_ARG(rig->increment, 0, buffer);
    launch(rig->queue, rig->increment, BYTES);
}

void expect_buffer(const struct rig *rig, cl_mem buffer, unsigned seed, unsigned increments)
{
    uint8_t *bytes = make_bytes(0);
    read_buffer(rig->queue, buffer, BYTES, bytes);
    consume_bytes(bytes, seed, increments);
}

void use_and_close_rig(const struct rig *rig)
{
    increment(rig, rig->buffer);
    expect_buffer(rig, rig->buffer, FIRST_SEED, 1);
    close_rig(rig);
}

cl_event create_user_event(const struct rig *rig)
{
    cl_int status;
    cl_event user_event = clCreateUserEvent(rig->session.context, &status);
    CHECK(status);
    return user_event;
}

void complete_user_event(cl_event user_event)
{
    CHECK(clSetUserEventStatus(user_event, CL_COMPLETE));
    CHECK(clReleaseEvent(user_event));
}

void await_event(cl_event event)
{
    CHECK(clWaitForEvents(1, &event));
    CHECK(clReleaseEvent(event));
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

size_t sparse_pitch(void)
{
    return 2 * page_size();
}

uint8_t *make_sparse_rows(size_t rows)
{
    uint8_t *first =
        mmap(NULL, rows * sparse_pitch(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(first != MAP_FAILED);
    for (size_t row = 0; row < rows; row++)
        CHECK(mprotect(first + row * sparse_pitch(), page_size(), PROT_READ | PROT_WRITE));
    return first;
}

void drop_sparse_rows(uint8_t *first, size_t rows)
{
    for (size_t row = 0; row < rows; row++)
        explicit_bzero(first + row * sparse_pitch(), page_size());
    CHECK(munmap(first, rows * sparse_pitch()));
}

uint8_t *make_bytes(unsigned seed)
{
    uint8_t *bytes = make_sparse_rows(1) + page_size() - BYTES;
    fill_random(bytes, BYTES, seed);
    return bytes;
}

void drop_bytes(uint8_t *bytes)
{
    drop_sparse_rows(bytes + BYTES - page_size(), 1);
}

void expect_bytes(const uint8_t *bytes, unsigned seed, unsigned increments)
{
    uint8_t original[BYTES];
    unsigned sum = 0;
    fill_random(original, BYTES, seed);
    for (size_t i = 0; i < BYTES; i++) {
        REQUIRE(bytes[i] == (uint8_t)(original[i] + increments));
        sum += bytes[i];
    }
    printf("sum %u\n", sum);
}

void consume_bytes(uint8_t *bytes, unsigned seed, unsigned increments)
{
    expect_bytes(bytes, seed, increments);
    drop_bytes(bytes);
}

void need(bool offered)
{
    if (!offered)
        _exit(STATUS_NOT_OFFERED);
}

cl_version extension_version(cl_device_id device, const char *name)
{
    cl_name_version extensions[256];
    size_t size;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof(extensions), extensions,
                          &size));
    for (size_t i = 0; i < size / sizeof(extensions[0]); i++) {
        if (strcmp(extensions[i].name, name) == 0)
            return extensions[i].version;
    }
    return 0;
}

cl_ulong device_number(cl_device_id device, cl_device_info name)
{
    cl_ulong number = 0;
    clGetDeviceInfo(device, name, sizeof(number), &number, NULL);
    return number;
}

any_function look_up(cl_platform_id platform, const char *name)
{
    void *address = clGetExtensionFunctionAddressForPlatform(platform, name);
    REQUIRE(address);
    return (any_function)(uintptr_t)address;
}
