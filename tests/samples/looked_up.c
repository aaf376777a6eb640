/* Extensions, as the faulty driver emulates them with FAULTY_EXTRAS=1. */
#include "tests/samples/support/rig.h"

#include <CL/cl_ext.h>
#include <stdio.h>

typedef cl_mem (*create_nv_buffer)(cl_context, cl_mem_flags, cl_bitfield, size_t, void *, cl_int *);
typedef cl_int (*add_numbers)(cl_int, cl_int);

static void use_nv_buffer(const struct rig *rig, any_function create)
{
    cl_int status;
    uint8_t *bytes = make_bytes(OTHER_SEED);
    cl_mem buffer = ((create_nv_buffer)create)(rig->session.context, CL_MEM_COPY_HOST_PTR, 0, BYTES,
                                               bytes, &status);
    CHECK(status);
    drop_bytes(bytes);
    increment(rig, buffer);
    expect_buffer(rig, buffer, OTHER_SEED, 1);
    CHECK(clReleaseMemObject(buffer));
}

static void nv_buffer(void)
{
    struct rig rig = open_rig();
    use_nv_buffer(&rig, look_up(rig.session.platform, "clCreateBufferNV"));
    close_rig(&rig);
}

/* Each platform's function refuses the other's context. Both are fetched before either is used. */
static void two_platforms(void)
{
    cl_platform_id platforms[2];
    any_function creators[COUNT(platforms)];
    cl_uint count;
    CHECK(clGetPlatformIDs(COUNT(platforms), platforms, &count));
    REQUIRE(count == COUNT(platforms));
    for (size_t i = 0; i < count; i++)
        creators[i] = look_up(platforms[i], "clCreateBufferNV");
    for (size_t i = 0; i < count; i++) {
        cl_device_id device;
        CHECK(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL));
        struct rig rig = open_rig_with(open_session_on(platforms[i], device), NULL);
        use_nv_buffer(&rig, creators[i]);
        close_rig(&rig);
    }
}

static void khr_queue(void)
{
    const cl_queue_properties_khr properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE,
                                                  0};
    struct session session = open_session();
    cl_int status;
    CHECK(clReleaseCommandQueue(session.queue));
    session.queue = LOOK_UP(session.platform, clCreateCommandQueueWithPropertiesKHR)(
        session.context, session.device, properties, &status);
    CHECK(status);
    struct rig rig = open_rig_with(session, NULL);
    use_and_close_rig(&rig);
}

/* Nothing but the semaphore tells the host that the read has finished. */
static void semaphore(void)
{
    const cl_semaphore_properties_khr binary[] = {CL_SEMAPHORE_TYPE_KHR,
                                                  CL_SEMAPHORE_TYPE_BINARY_KHR, 0};
    struct rig rig = open_rig();
    cl_platform_id platform = rig.session.platform;
    cl_command_queue waiting = create_queue(&rig.session, 0);
    cl_int status;
    cl_semaphore_khr done =
        LOOK_UP(platform, clCreateSemaphoreWithPropertiesKHR)(rig.session.context, binary, &status);
    CHECK(status);

    uint8_t *bytes = make_bytes(0);
    increment(&rig, rig.buffer);
    CHECK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, 0, BYTES, bytes, 0, NULL, NULL));
    CHECK(
        LOOK_UP(platform, clEnqueueSignalSemaphoresKHR)(rig.queue, 1, &done, NULL, 0, NULL, NULL));
    CHECK(clFlush(rig.queue));
    CHECK(LOOK_UP(platform, clEnqueueWaitSemaphoresKHR)(waiting, 1, &done, NULL, 0, NULL, NULL));
    CHECK(clFinish(waiting));
    consume_bytes(bytes, FIRST_SEED, 1);

    CHECK(LOOK_UP(platform, clReleaseSemaphoreKHR)(done));
    CHECK(clReleaseCommandQueue(waiting));
    close_rig(&rig);
}

static void unknown_function(void)
{
    struct rig rig = open_rig();
    printf("%d\n", ((add_numbers)look_up(rig.session.platform, "clAddFAULTY"))(40, 2));
    use_and_close_rig(&rig);
}

static void unknown_function_without_platform(void)
{
    struct rig rig = open_rig();
    add_numbers add = (add_numbers)(uintptr_t)clGetExtensionFunctionAddress("clAddFAULTY");
    REQUIRE(add);
    printf("%d\n", add(40, 2));
    use_and_close_rig(&rig);
}

/* Many programs fetch every function that they have heard of. */
static void fetched_but_not_called(void)
{
    struct rig rig = open_rig();
    look_up(rig.session.platform, "clAddFAULTY");
    REQUIRE(!clGetExtensionFunctionAddressForPlatform(rig.session.platform, "clHostMemAllocINTEL"));
    REQUIRE(!clGetExtensionFunctionAddressForPlatform(rig.session.platform, "clNoSuchFunction"));
    use_and_close_rig(&rig);
}

static void increment_natively(void *arguments)
{
    uint8_t *bytes = *(uint8_t **)arguments;
    for (size_t i = 0; i < BYTES; i++)
        bytes[i]++;
}

static void native_kernel(void)
{
    struct rig rig = open_rig();
    cl_mem argument = rig.buffer;
    const void *place = &argument;
    CHECK(clEnqueueNativeKernel(rig.queue, increment_natively, &argument, sizeof(argument), 1,
                                &rig.buffer, &place, 0, NULL, NULL));
    expect_buffer(&rig, rig.buffer, FIRST_SEED, 1);
    close_rig(&rig);
}

SAMPLE_MAIN(SCENARIO(nv_buffer), SCENARIO(two_platforms), SCENARIO(khr_queue), SCENARIO(semaphore),

            SCENARIO(unknown_function), SCENARIO(unknown_function_without_platform),
            SCENARIO(fetched_but_not_called), SCENARIO(native_kernel))
