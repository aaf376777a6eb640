/* Programs that one device can run as they are, and another only after adaptation or not at all. */
#include "tests/samples/support/rig.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    PART = 128 /* PoCL's alignment, and a quarter of most others' */
};

/* The part and the whole see each other's changes, by kernel, map and read. */
static void closely_aligned_part(void)
{
    struct rig rig = open_rig();
    uint8_t *bytes = make_bytes(OTHER_SEED), whole_bytes[PART + BYTES];
    cl_mem whole = create_buffer(&rig.session, 0, sizeof(whole_bytes), NULL);
    cl_int status;
    cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){PART, BYTES}, &status);
    CHECK(status);
    CHECK(clEnqueueWriteBuffer(rig.queue, whole, CL_TRUE, PART, BYTES, bytes, 0, NULL, NULL));
    increment(&rig, part);
    uint8_t *mapped = clEnqueueMapBuffer(rig.queue, part, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                         BYTES, 0, NULL, NULL, &status);
    CHECK(status);
    for (size_t i = 0; i < BYTES; i++)
        mapped[i]++;
    CHECK(clEnqueueUnmapMemObject(rig.queue, part, mapped, 0, NULL, NULL));
    increment(&rig, part);
    CHECK(clReleaseMemObject(part));
    CHECK(clEnqueueReadBuffer(rig.queue, whole, CL_TRUE, PART, BYTES, bytes, 0, NULL, NULL));
    consume_bytes(bytes, OTHER_SEED, 3);
    CHECK(clReleaseMemObject(whole));
    close_rig(&rig);
}

static void out_of_order_queue(void)
{
    const cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE, 0};
    struct session session = open_session();
    cl_int status;
    CHECK(clReleaseCommandQueue(session.queue));
    session.queue =
        clCreateCommandQueueWithProperties(session.context, session.device, properties, &status);
    CHECK(status);
    struct rig rig = open_rig_with(session, NULL);
    cl_event done;
    cl_ulong end;
    increment(&rig, rig.buffer);
    CHECK(clEnqueueBarrierWithWaitList(rig.queue, 0, NULL, &done));
    expect_buffer(&rig, rig.buffer, FIRST_SEED, 1);
    CHECK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof(end), &end, NULL));
    CHECK(clReleaseEvent(done));
    close_rig(&rig);
}

/* In a queue that keeps its order, the second read would wait for ever behind the first. */
static void overtaking(void)
{
    struct rig rig = open_rig();
    cl_command_queue queue = create_queue(&rig.session, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event user_event = create_user_event(&rig);
    uint8_t *bytes = make_bytes(0), later[1];
    CHECK(clEnqueueReadBuffer(queue, rig.buffer, CL_FALSE, 0, sizeof(later), later, 1, &user_event,
                              NULL));
    cl_event read;
    CHECK(clEnqueueReadBuffer(queue, rig.buffer, CL_FALSE, 0, BYTES, bytes, 0, NULL, &read));
    await_event(read);
    consume_bytes(bytes, FIRST_SEED, 0);
    complete_user_event(user_event);
    CHECK(clFinish(queue));
    CHECK(clReleaseCommandQueue(queue));
    use_and_close_rig(&rig);
}

/* PoCL up to 6.0 offers none, and ends the process when it is asked for one. */
static void queue_on_device(void)
{
    const cl_queue_properties properties[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0};
    struct session session = open_session();
    clCreateCommandQueueWithProperties(session.context, session.device, properties, NULL);
}

/* Asks for the size first, as programs do. */
static void print_text(const struct session *session, const char *label, cl_uint query)
{
    char answer[8192];
    size_t size;
    if (query < CL_DEVICE_TYPE) {
        CHECK(clGetPlatformInfo(session->platform, query, 0, NULL, &size));
        CHECK(clGetPlatformInfo(session->platform, query, size, answer, NULL));
    } else {
        CHECK(clGetDeviceInfo(session->device, query, 0, NULL, &size));
        EXPECT(CL_INVALID_VALUE, clGetDeviceInfo(session->device, query, size - 1, answer, NULL));
        CHECK(clGetDeviceInfo(session->device, query, size, answer, NULL));
    }
    printf("%s %s\n", label, answer);
}

static void print_lists(const struct session *session)
{
    cl_name_version names[128];
    cl_image_format formats[256];
    size_t size, alpha_formats = 0;
    cl_uint count;
    CHECK(clGetDeviceInfo(session->device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof(names), names,
                          &size));
    for (size_t i = 0; i < size / sizeof(*names); i++)
        printf("extension %s\n", names[i].name);
    CHECK(clGetSupportedImageFormats(session->context, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D,
                                     COUNT(formats), formats, &count));
    REQUIRE(count > 0);
    for (size_t i = 0; i < count; i++)
        alpha_formats += formats[i].image_channel_order == CL_A;
    printf("alpha formats %zu\n", alpha_formats);
}

static size_t kernel_items(const struct rig *rig)
{
    size_t items;
    CHECK(clGetKernelWorkGroupInfo(rig->increment, rig->session.device, CL_KERNEL_WORK_GROUP_SIZE,
                                   sizeof(items), &items, NULL));
    return items;
}

/* Prints what a program can learn of its device. */
static void describe(void)
{
    const cl_device_info command_buffer_capabilities = 0x12A9;
    struct rig rig = open_rig();
    cl_device_id device = rig.session.device;
    print_text(&rig.session, "name", CL_PLATFORM_NAME);
    print_text(&rig.session, "vendor", CL_PLATFORM_VENDOR);
    print_text(&rig.session, "platform version", CL_PLATFORM_VERSION);
    print_text(&rig.session, "platform extensions", CL_PLATFORM_EXTENSIONS);
    print_text(&rig.session, "device", CL_DEVICE_NAME);
    print_text(&rig.session, "vendor", CL_DEVICE_VENDOR);
    print_text(&rig.session, "version", CL_DEVICE_VERSION);
    print_text(&rig.session, "driver", CL_DRIVER_VERSION);
    print_text(&rig.session, "extensions", CL_DEVICE_EXTENSIONS);
    print_lists(&rig.session);
    size_t sizes[3];
    CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof(sizes), sizes, NULL));
    printf("items %lu %zu\n", device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), sizes[0]);
    printf("kernel items %zu\n", kernel_items(&rig));
    printf("local %lu, alignment %lu, doubles %lu, SVM %lu\n",
           device_number(device, CL_DEVICE_LOCAL_MEM_SIZE),
           device_number(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN),
           device_number(device, CL_DEVICE_DOUBLE_FP_CONFIG),
           device_number(device, CL_DEVICE_SVM_CAPABILITIES));
    printf("command buffers %d\n",
           clGetDeviceInfo(device, command_buffer_capabilities, 0, NULL, sizes));
    close_rig(&rig);
}

/* By then a recording with a small --max-size has ended. */
static void describe_late(void)
{
    struct rig rig = open_rig();
    nanosleep(&(struct timespec){.tv_nsec = 300L * 1000 * 1000}, NULL);
    describe();
    close_rig(&rig);
}

/* Launches one work-group, as large as the kernel allows. */
static void largest_groups(void)
{
    static uint8_t bytes[1 << 16];
    struct rig rig = open_rig();
    size_t items = kernel_items(&rig);
    REQUIRE(items <= sizeof(bytes));
    cl_mem buffer = create_buffer(&rig.session, CL_MEM_COPY_HOST_PTR, items, bytes);
    SET_ARG(rig.increment, 0, buffer);
    CHECK(clEnqueueNDRangeKernel(rig.queue, rig.increment, 1, NULL, &items, &items, 0, NULL, NULL));
    read_buffer(rig.queue, buffer, items, bytes);
    CHECK(clReleaseMemObject(buffer));
    close_rig(&rig);
}

/* PoCL takes AMD's CL_MEM_USE_PERSISTENT_MEM_AMD. */
static void vendors_flag(void)
{
    struct rig rig = open_rig();
    CHECK(clReleaseMemObject(create_buffer(&rig.session, 1 << 6, BYTES, NULL)));
    use_and_close_rig(&rig);
}

/* Whether this is an error depends on the version of OpenCL. */
static void empty_local_argument(void)
{
    struct rig rig = open_rig();
    cl_kernel kernel = build_kernel(&rig.session, "kernel void idle(local int *spare) {}", "idle");
    clSetKernelArg(kernel, 0, 0, NULL);
    CHECK(clReleaseKernel(kernel));
    use_and_close_rig(&rig);
}

/* The second launch is read from another queue, which waits for it only if the argument says so. */
static void two_queues(void)
{
    static uint8_t bytes[BYTES];
    struct rig rig = open_rig();
    cl_command_queue other = create_queue(&rig.session, 0);
    increment(&rig, rig.buffer);
    CHECK(clFinish(rig.queue));
    increment(&rig, rig.buffer);
    CHECK(strcmp(scenario_argument(0), "ordered") == 0 ? clFinish(rig.queue) : clFlush(rig.queue));
    read_buffer(other, rig.buffer, BYTES, bytes);
    CHECK(clFinish(rig.queue));
    CHECK(clReleaseCommandQueue(other));
    close_rig(&rig);
}

SAMPLE_MAIN(SCENARIO(two_queues), SCENARIO(queue_on_device), SCENARIO(closely_aligned_part),
            SCENARIO(out_of_order_queue), SCENARIO(overtaking), SCENARIO(describe),
            SCENARIO(describe_late), SCENARIO(largest_groups), SCENARIO(vendors_flag),
            SCENARIO(empty_local_argument))
