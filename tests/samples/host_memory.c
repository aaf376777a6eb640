/* Buffers that share memory with the host, or with each other. */
#include "tests/samples/support/rig.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static uint8_t *map(const struct rig *rig, cl_mem buffer, cl_map_flags flags, size_t offset,
                    size_t size)
{
    cl_int status;
    uint8_t *bytes = clEnqueueMapBuffer(rig->queue, buffer, CL_TRUE, flags, offset, size, 0, NULL,
                                        NULL, &status);
    CHECK(status);
    return bytes;
}

static void unmap(const struct rig *rig, cl_mem buffer, uint8_t *bytes)
{
    CHECK(clEnqueueUnmapMemObject(rig->queue, buffer, bytes, 0, NULL, NULL));
}

static void expect_mapped(const struct rig *rig, cl_mem buffer, unsigned seed, unsigned increments)
{
    uint8_t *bytes = map(rig, buffer, CL_MAP_READ, 0, BYTES);
    expect_bytes(bytes, seed, increments);
    unmap(rig, buffer, bytes);
}

static cl_mem create_part(cl_mem parent, size_t offset, size_t size)
{
    cl_int status;
    const cl_buffer_region region = {offset, size};
    cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    CHECK(status);
    return part;
}

static void drop_with_buffer(cl_mem buffer, void *bytes)
{
    (void)buffer;
    drop_bytes(bytes);
}

static cl_mem create_over(const struct rig *rig, uint8_t *bytes)
{
    cl_mem buffer = create_buffer(&rig->session, CL_MEM_USE_HOST_PTR, BYTES, bytes);
    CHECK(clSetMemObjectDestructorCallback(buffer, drop_with_buffer, bytes));
    return buffer;
}

static void use_host_ptr_mapped(void)
{
    struct rig rig = open_rig();
    uint8_t *bytes = make_bytes(FIRST_SEED);
    cl_mem buffer = create_over(&rig, bytes);
    increment(&rig, buffer);
    REQUIRE(map(&rig, buffer, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES) == bytes);
    expect_bytes(bytes, FIRST_SEED, 1);
    fill_random(bytes, BYTES, OTHER_SEED);
    unmap(&rig, buffer, bytes);
    increment(&rig, buffer);
    expect_mapped(&rig, buffer, OTHER_SEED, 1);
    CHECK(clReleaseMemObject(buffer));
    close_rig(&rig);
}

/* Reading into, and writing from, the buffer's own host memory is how to synchronise unmapped. */
static void use_host_ptr_in_place(void)
{
    struct rig rig = open_rig();
    uint8_t *bytes = make_bytes(FIRST_SEED);
    cl_mem buffer = create_over(&rig, bytes);
    fill_random(bytes, BYTES, OTHER_SEED);
    write_buffer(rig.queue, buffer, BYTES, bytes);
    increment(&rig, buffer);
    read_buffer(rig.queue, buffer, BYTES, bytes);
    expect_bytes(bytes, OTHER_SEED, 1);
    CHECK(clReleaseMemObject(buffer));
    close_rig(&rig);
}

static void use_host_ptr_released_while_busy(void)
{
    struct rig rig = open_rig();
    cl_mem buffer = create_over(&rig, make_bytes(OTHER_SEED));
    increment(&rig, buffer);
    CHECK(clEnqueueCopyBuffer(rig.queue, buffer, rig.buffer, 0, 0, BYTES, 0, NULL, NULL));
    CHECK(clReleaseMemObject(buffer));
    expect_buffer(&rig, rig.buffer, OTHER_SEED, 1);
    close_rig(&rig);
}

static void alloc_host_ptr(void)
{
    struct rig rig = open_rig();
    cl_mem buffer = create_buffer(&rig.session, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL);
    uint8_t *bytes = map(&rig, buffer, CL_MAP_WRITE_INVALIDATE_REGION, 0, BYTES);
    fill_random(bytes, BYTES, OTHER_SEED);
    unmap(&rig, buffer, bytes);
    increment(&rig, buffer);
    expect_mapped(&rig, buffer, OTHER_SEED, 1);
    CHECK(clReleaseMemObject(buffer));
    close_rig(&rig);
}

static void host_access_flags(void)
{
    struct rig rig = open_rig();
    cl_mem in = create_buffer(&rig.session, CL_MEM_HOST_WRITE_ONLY, BYTES, NULL);
    cl_mem hidden = create_buffer(&rig.session, CL_MEM_HOST_NO_ACCESS, BYTES, NULL);
    cl_mem out = create_buffer(&rig.session, CL_MEM_HOST_READ_ONLY, BYTES, NULL);
    uint8_t *bytes = map(&rig, in, CL_MAP_WRITE, 0, BYTES);
    fill_random(bytes, BYTES, OTHER_SEED);
    unmap(&rig, in, bytes);
    CHECK(clEnqueueCopyBuffer(rig.queue, in, hidden, 0, 0, BYTES, 0, NULL, NULL));
    increment(&rig, hidden);
    CHECK(clEnqueueCopyBuffer(rig.queue, hidden, out, 0, 0, BYTES, 0, NULL, NULL));
    CHECK(
        clEnqueueMigrateMemObjects(rig.queue, 1, &out, CL_MIGRATE_MEM_OBJECT_HOST, 0, NULL, NULL));
    expect_mapped(&rig, out, OTHER_SEED, 1);
    CHECK(clReleaseMemObject(in));
    CHECK(clReleaseMemObject(hidden));
    CHECK(clReleaseMemObject(out));
    close_rig(&rig);
}

/* The same bytes go in through the parent, change through one part, and come out of another. */
static void overlapping_sub_buffers(void)
{
    const size_t size = BYTES;
    struct rig rig = open_rig();
    cl_mem parent = create_buffer(&rig.session, 0, 4 * size, NULL);
    cl_mem narrow = create_part(parent, 2 * size, size);
    cl_mem wide = create_part(parent, size, 3 * size);
    CHECK(clEnqueueCopyBuffer(rig.queue, rig.buffer, parent, 0, 2 * size, size, 0, NULL, NULL));
    CHECK(clReleaseMemObject(parent));
    increment(&rig, narrow);
    uint8_t *bytes = make_bytes(0);
    CHECK(clEnqueueReadBuffer(rig.queue, wide, CL_TRUE, size, size, bytes, 0, NULL, NULL));
    consume_bytes(bytes, FIRST_SEED, 1);
    CHECK(clReleaseMemObject(narrow));
    CHECK(clReleaseMemObject(wide));
    close_rig(&rig);
}

/* Two of them start at the same byte, so the driver may give one pointer twice. */
static void overlapping_read_maps(void)
{
    struct rig rig = open_rig();
    increment(&rig, rig.buffer);
    uint8_t *tail = map(&rig, rig.buffer, CL_MAP_READ, BYTES / 4, BYTES / 2);
    uint8_t *head = map(&rig, rig.buffer, CL_MAP_READ, 0, BYTES / 2);
    uint8_t *whole = map(&rig, rig.buffer, CL_MAP_READ, 0, BYTES);
    expect_bytes(whole, FIRST_SEED, 1);
    REQUIRE(memcmp(head, whole, BYTES / 2) == 0 && memcmp(tail, whole + BYTES / 4, BYTES / 2) == 0);
    unmap(&rig, rig.buffer, head);
    unmap(&rig, rig.buffer, tail);
    unmap(&rig, rig.buffer, whole);
    close_rig(&rig);
}

static void neighbouring_write_maps(void)
{
    struct rig rig = open_rig();
    uint8_t *low = map(&rig, rig.buffer, CL_MAP_WRITE, 0, BYTES / 2);
    uint8_t *high = map(&rig, rig.buffer, CL_MAP_WRITE_INVALIDATE_REGION, BYTES / 2, BYTES / 2);
    uint8_t *bytes = make_bytes(OTHER_SEED);
    memcpy(low, bytes, BYTES / 2);
    unmap(&rig, rig.buffer, low);
    memcpy(high, bytes + BYTES / 2, BYTES / 2);
    unmap(&rig, rig.buffer, high);
    drop_bytes(bytes);
    increment(&rig, rig.buffer);
    expect_buffer(&rig, rig.buffer, OTHER_SEED, 1);
    close_rig(&rig);
}

/* Only the rows are the call's to touch: what lies between them is unreadable. */
static void rectangles_with_holes(void)
{
    enum {
        ROWS = 8,
        WIDTH = BYTES / ROWS,
    };
    const size_t origin[3] = {0, 0, 0}, region[3] = {WIDTH, ROWS / 2, 2};
    const size_t pitch = sparse_pitch();
    struct rig rig = open_rig();
    uint8_t *packed = make_bytes(OTHER_SEED), *rows = make_sparse_rows(ROWS);
    for (size_t row = 0; row < ROWS; row++)
        memcpy(rows + row * pitch, packed + row * WIDTH, WIDTH);
    CHECK(clEnqueueWriteBufferRect(rig.queue, rig.buffer, CL_FALSE, origin, origin, region, 0, 0,
                                   pitch, 0, rows, 0, NULL, NULL));
    increment(&rig, rig.buffer);
    CHECK(clEnqueueReadBufferRect(rig.queue, rig.buffer, CL_FALSE, origin, origin, region, 0, 0,
                                  pitch, 0, rows, 0, NULL, NULL));
    CHECK(clFinish(rig.queue));
    for (size_t row = 0; row < ROWS; row++)
        memcpy(packed + row * WIDTH, rows + row * pitch, WIDTH);
    drop_sparse_rows(rows, ROWS);
    consume_bytes(packed, OTHER_SEED, 1);
    close_rig(&rig);
}

/* The read also covers bytes that nothing ever wrote. */
static void partly_initialised(void)
{
    static uint8_t bytes[64 * BYTES];
    struct rig rig = open_rig();
    cl_mem buffer = create_buffer(&rig.session, 0, sizeof(bytes), NULL);
    CHECK(clEnqueueCopyBuffer(rig.queue, rig.buffer, buffer, 0, 0, BYTES, 0, NULL, NULL));
    increment(&rig, buffer);
    read_buffer(rig.queue, buffer, sizeof(bytes), bytes);
    expect_bytes(bytes, FIRST_SEED, 1);
    CHECK(clReleaseMemObject(buffer));
    close_rig(&rig);
}

/* OpenCL does not guarantee this, but it works where the device uses the host's memory, and
 * programs rely on it. */
static void use_host_ptr_without_mapping(void)
{
    struct rig rig = open_rig();
    uint8_t *bytes = make_bytes(FIRST_SEED);
    cl_mem buffer = create_over(&rig, bytes);
    fill_random(bytes, BYTES, OTHER_SEED);
    increment(&rig, buffer);
    expect_buffer(&rig, buffer, OTHER_SEED, 1);
    CHECK(clReleaseMemObject(buffer));
    close_rig(&rig);
}

static void created_with_properties(void)
{
    const cl_mem_properties none[] = {0};
    struct rig rig = open_rig();
    uint8_t *bytes = make_bytes(OTHER_SEED);
    cl_int status;
    CHECK(clReleaseMemObject(rig.buffer));
    rig.buffer = clCreateBufferWithProperties(rig.session.context, none, CL_MEM_COPY_HOST_PTR,
                                              BYTES, bytes, &status);
    CHECK(status);
    drop_bytes(bytes);
    increment(&rig, rig.buffer);
    expect_buffer(&rig, rig.buffer, OTHER_SEED, 1);
    close_rig(&rig);
}

/* The host writes one word between two kernels, far from the byte that the tests spoil. */
static void poke_between_kernels(bool is_held_back)
{
    struct rig rig = open_rig();
    uint8_t *bytes = make_bytes(FIRST_SEED), result[BYTES];
    cl_mem whole = create_over(&rig, bytes), part = create_part(whole, 0, BYTES);
    cl_event user_event = create_user_event(&rig);
    increment(&rig, whole);
    CHECK(clFinish(rig.queue));
    if (is_held_back) {
        CHECK(clEnqueueBarrierWithWaitList(rig.queue, 1, &user_event, NULL));
        increment(&rig, part);
    }
    bytes[16] += 7;
    complete_user_event(user_event);
    if (!is_held_back)
        increment(&rig, part);
    read_buffer(rig.queue, whole, BYTES, result);
    result[16] -= 7;
    expect_bytes(result, FIRST_SEED, 2);
    CHECK(clReleaseMemObject(part));
    CHECK(clReleaseMemObject(whole));
    close_rig(&rig);
}

static void use_host_ptr_poked(void)
{
    poke_between_kernels(false);
}

static void use_host_ptr_poked_behind_user_event(void)
{
    poke_between_kernels(true);
}

#define COPY_SOURCE(qualifier)                                            \
    "kernel void copy(global " qualifier "uchar *in, global uchar *out) " \
    "{ out[get_global_id(0)] = in[get_global_id(0)]; }"

/* Launches a kernel that copies the first byte of `in` to the rig's buffer, and changes the last
 * byte of its host memory without waiting. Returns the kernel. */
static cl_kernel write_during_copy(const struct rig *rig, const char *source, cl_mem in,
                                   uint8_t *bytes)
{
    cl_kernel copy = build_kernel(&rig->session, source, "copy");
    SET_ARG(copy, 0, in);
    SET_ARG(copy, 1, rig->buffer);
    launch(rig->queue, copy, 1);
    bytes[BYTES - 1]++;
    return copy;
}

/* This is not a race, as the kernel reads only the first byte. But the recorder cannot know
 * that. */
static void use_host_ptr_written_while_in_use(void)
{
    struct rig rig = open_rig();
    uint8_t *bytes = make_bytes(FIRST_SEED);
    cl_mem in = create_buffer(&rig.session, CL_MEM_USE_HOST_PTR, BYTES, bytes);
    cl_kernel copy = write_during_copy(&rig, COPY_SOURCE("const "), in, bytes);
    CHECK(clFinish(rig.queue));
    CHECK(clEnqueueCopyBuffer(rig.queue, in, rig.buffer, 0, 0, BYTES, 0, NULL, NULL));
    uint8_t result[BYTES];
    read_buffer(rig.queue, rig.buffer, BYTES, result);
    CHECK(memcmp(result, bytes, BYTES));
    CHECK(clReleaseKernel(copy));
    CHECK(clReleaseMemObject(in));
    close_rig(&rig);
}

static void poll_until_idle(const struct rig *rig)
{
    cl_event marker;
    CHECK(clEnqueueMarkerWithWaitList(rig->queue, 0, NULL, &marker));
    CHECK(clFlush(rig->queue));
    for (cl_int status = CL_QUEUED; status > CL_COMPLETE;)
        CHECK(clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                             NULL));
    CHECK(clReleaseEvent(marker));
}

/* The host writes an input that is not const, which an unfinished launch may write too. The
 * argument says whether it then does a "wait" or a "poll" before the next launch, or neither. */
static void use_host_ptr_written_before_waiting(void)
{
    struct rig rig = open_rig();
    uint8_t *bytes = make_bytes(FIRST_SEED), result[BYTES];
    cl_mem in = create_over(&rig, bytes);
    cl_kernel copy = write_during_copy(&rig, COPY_SOURCE(""), in, bytes);
    if (strcmp(scenario_argument(0), "wait") == 0)
        CHECK(clFinish(rig.queue));
    if (strcmp(scenario_argument(0), "poll") == 0)
        poll_until_idle(&rig);
    launch(rig.queue, copy, BYTES);
    read_buffer(rig.queue, rig.buffer, BYTES, result);
    REQUIRE(memcmp(result, bytes, BYTES) == 0);
    CHECK(clReleaseKernel(copy));
    CHECK(clReleaseMemObject(in));
    close_rig(&rig);
}

/* The host sees the kernel's result in the memory itself, and overwrites it. */
static void use_host_ptr_overwritten_before_waiting(void)
{
    struct rig rig = open_rig();
    uint8_t *bytes = make_bytes(FIRST_SEED), first = bytes[0], result[BYTES];
    cl_mem buffer = create_over(&rig, bytes);
    increment(&rig, buffer);
    CHECK(clFlush(rig.queue));
    while (*(volatile uint8_t *)bytes == first)
        continue;
    bytes[0] += 7;
    read_buffer(rig.queue, buffer, BYTES, result);
    result[0] -= 7;
    expect_bytes(result, FIRST_SEED, 1);
    CHECK(clReleaseMemObject(buffer));
    close_rig(&rig);
}

/* This is legal. The launches change the memory before the program learns that they have ended. */
static void use_host_ptr_launched_without_waiting(void)
{
    enum {
        LAUNCHES = 100
    };
    struct rig rig = open_rig();
    cl_mem buffer = create_over(&rig, make_bytes(OTHER_SEED));
    for (int i = 0; i < LAUNCHES; i++)
        increment(&rig, buffer);
    poll_until_idle(&rig);
    expect_buffer(&rig, buffer, OTHER_SEED, LAUNCHES);
    CHECK(clReleaseMemObject(buffer));
    close_rig(&rig);
}

/* Arguments: ROUNDS WHEN. Runs small kernels on a buffer that is too large to copy. WHEN says
 * whether the host writes without a map "first", "last" or "never". */
static void use_host_ptr_large(void)
{
    const size_t size = (size_t)300 << 20, page = 4096;
    struct rig rig = open_rig();
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(bytes != MAP_FAILED);
    bool is_first = strcmp(scenario_argument(1), "first") == 0,
         is_last = strcmp(scenario_argument(1), "last") == 0;
    if (!is_last)
        fill_random(bytes + page, BYTES, OTHER_SEED);
    cl_mem buffer = create_buffer(&rig.session, CL_MEM_USE_HOST_PTR, size, bytes);
    if (is_first)
        bytes[size - 1]++;
    for (long round = strtol(scenario_argument(0), NULL, 10); round > 0; round--) {
        increment(&rig, buffer);
        CHECK(clFinish(rig.queue));
    }
    if (is_last)
        fill_random(bytes + page, BYTES, OTHER_SEED);
    CHECK(clEnqueueCopyBuffer(rig.queue, buffer, rig.buffer, page, 0, BYTES, 0, NULL, NULL));
    increment(&rig, rig.buffer);
    expect_buffer(&rig, rig.buffer, OTHER_SEED, 1);
    read_buffer(rig.queue, buffer, 1, &(uint8_t){0});
    CHECK(clReleaseMemObject(buffer));
    close_rig(&rig);
}

SAMPLE_MAIN(SCENARIO(use_host_ptr_poked), SCENARIO(use_host_ptr_poked_behind_user_event),
            SCENARIO(use_host_ptr_written_while_in_use), SCENARIO(use_host_ptr_large),
            SCENARIO(use_host_ptr_overwritten_before_waiting),
            SCENARIO(use_host_ptr_written_before_waiting),
            SCENARIO(use_host_ptr_launched_without_waiting), SCENARIO(use_host_ptr_mapped),
            SCENARIO(use_host_ptr_in_place), SCENARIO(use_host_ptr_released_while_busy),
            SCENARIO(alloc_host_ptr), SCENARIO(host_access_flags),
            SCENARIO(overlapping_sub_buffers), SCENARIO(overlapping_read_maps),
            SCENARIO(neighbouring_write_maps), SCENARIO(rectangles_with_holes),
            SCENARIO(partly_initialised), SCENARIO(use_host_ptr_without_mapping),
            SCENARIO(created_with_properties))
