/* Programs for `cltape run`, whose rules must not disturb what these count on. */
#include "tests/samples/support/rig.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    THREADS = 3,
    ROUNDS = 10,
};

static const char two_kernels[] =
    "kernel void increment(global uchar *bytes) { bytes[get_global_id(0)] += 1; }\n"
    "kernel void add(global uchar *bytes, uchar addend) { bytes[get_global_id(0)] += addend; }\n";

static struct rig open_with_add(cl_kernel *add)
{
    struct session session = open_session();
    cl_program program = build_program(&session, two_kernels, NULL);
    struct rig rig = open_rig_with(session, create_kernel(program, "increment"));
    for (size_t i = 0; i < THREADS; i++)
        add[i] = create_kernel(program, "add");
    CHECK(clReleaseProgram(program));
    return rig;
}

static void close_with_add(const struct rig *rig, const cl_kernel *add)
{
    for (size_t i = 0; i < THREADS; i++)
        CHECK(clReleaseKernel(add[i]));
    close_rig(rig);
}

/* The kernel and the sizes change while both launches wait, each in its own queue. */
static void held_back(void)
{
    cl_kernel add[THREADS];
    struct rig rig = open_with_add(add);
    cl_command_queue other = create_queue(&rig.session, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event start = create_user_event(&rig), first, second;
    size_t items = BYTES, group = 1;
    SET_ARG(*add, 0, rig.buffer);
    SET_ARG(*add, 1, (cl_uchar){100});
    REQUIRE(clEnqueueNDRangeKernel(other, *add, 1, NULL, &items, &(size_t){(size_t)1 << 20}, 1,
                                   &start, NULL) != CL_SUCCESS);
    for (cl_uchar addend = 2; addend <= 3; addend++) {
        bool is_first = addend == 2;
        SET_ARG(*add, 1, addend);
        CHECK(clEnqueueNDRangeKernel(is_first ? other : rig.queue, *add, 1, NULL, &items, &group, 1,
                                     is_first ? &start : &first, is_first ? &first : &second));
    }
    items = 0;
    SET_ARG(*add, 1, (cl_uchar){100});
    increment(&rig, rig.buffer);
    complete_user_event(start);
    cl_command_type type;
    CHECK(clGetEventInfo(first, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    REQUIRE(type == CL_COMMAND_NDRANGE_KERNEL);
    await_event(first);
    await_event(second);
    expect_buffer(&rig, rig.buffer, FIRST_SEED, 6);
    CHECK(clReleaseCommandQueue(other));
    close_with_add(&rig, add);
}

struct worker {
    const struct rig *rig;
    cl_kernel add;
    pthread_t thread;
};

static void *add_rounds(void *argument)
{
    const struct worker *worker = argument;
    SET_ARG(worker->add, 0, worker->rig->buffer);
    SET_ARG(worker->add, 1, (cl_uchar){1});
    for (size_t i = 0; i < ROUNDS; i++)
        launch(worker->rig->queue, worker->add, BYTES);
    return NULL;
}

/* Only the queue's order keeps the threads' launches apart. */
static void one_queue(void)
{
    cl_kernel add[THREADS];
    struct rig rig = open_with_add(add);
    struct worker workers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){&rig, .add = add[i]};
        CHECK(pthread_create(&workers[i].thread, NULL, add_rounds, &workers[i]));
    }
    for (size_t i = 0; i < ROUNDS; i++) {
        increment(&rig, rig.buffer);
        CHECK(clFinish(rig.queue));
    }
    for (size_t i = 0; i < THREADS; i++)
        CHECK(pthread_join(workers[i].thread, NULL));
    expect_buffer(&rig, rig.buffer, FIRST_SEED, (THREADS + 1) * ROUNDS);
    close_with_add(&rig, add);
}

static void CL_CALLBACK make_kernel(cl_program program, void *kernel)
{
    *(cl_kernel *)kernel = create_kernel(program, "increment");
}

/* It is right only if it is built with -DSTEP=1. */
static void declared_by_macro(void)
{
    struct session session = open_session();
    cl_program program = create_program(
        &session, "#ifndef STEP\n#define STEP 2\n#endif\n#define DECLARE(name) kernel void name\n"
                  "DECLARE(increment)(global uchar *bytes) { bytes[get_global_id(0)] += STEP; }");
    cl_kernel kernel = NULL;
    CHECK(clBuildProgram(program, 0, NULL, NULL, make_kernel, &kernel));
    CHECK(clReleaseProgram(program));
    REQUIRE(kernel);
    struct rig rig = open_rig_with(session, kernel);
    use_and_close_rig(&rig);
}

static void print_abilities(void)
{
    struct rig rig = open_rig();
    cl_device_id device = rig.session.device;
    static char extensions[8192], vendor[256], driver[256];
    size_t of_kernel;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    CHECK(clGetDeviceInfo(device, CL_DEVICE_VENDOR, sizeof vendor, vendor, NULL));
    CHECK(clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof driver, driver, NULL));
    CHECK(clGetKernelWorkGroupInfo(rig.increment, NULL, CL_KERNEL_WORK_GROUP_SIZE, sizeof of_kernel,
                                   &of_kernel, NULL));
    printf("group %lu %zu, local %lu, doubles %d %d %d, new %d %d, driver %s, vendor %s\n",
           device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE), of_kernel,
           device_number(device, CL_DEVICE_LOCAL_MEM_SIZE), !!strstr(extensions, "cl_khr_fp64"),
           !!extension_version(device, "cl_khr_fp64"),
           !!device_number(device, CL_DEVICE_DOUBLE_FP_CONFIG), !!strstr(extensions, "cl_new"),
           !!extension_version(device, "cl_new"), driver, vendor);
    use_and_close_rig(&rig);
}

/* It counts on its flags: on times, and on its own memory in a map. */
static void flagged(void)
{
    struct rig rig = open_rig();
    cl_command_queue queue = create_queue(&rig.session, CL_QUEUE_PROFILING_ENABLE);
    uint8_t *bytes = make_bytes(OTHER_SEED);
    cl_mem buffer =
        create_buffer(&rig.session, CL_MEM_USE_HOST_PTR | CL_MEM_HOST_WRITE_ONLY, BYTES, bytes);
    cl_event done;
    cl_ulong time;
    for (unsigned round = 1; round <= 2; round++) {
        increment(&rig, buffer);
        CHECK(clFinish(rig.queue));
        REQUIRE(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL,
                                   NULL) == bytes);
        expect_bytes(bytes, OTHER_SEED, 1);
        fill_random(bytes, BYTES, OTHER_SEED);
        CHECK(clEnqueueUnmapMemObject(queue, buffer, bytes, 0, NULL, &done));
        CHECK(clFinish(queue));
        CHECK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
        CHECK(clReleaseEvent(done));
    }
    CHECK(clReleaseMemObject(buffer));
    CHECK(clReleaseCommandQueue(queue));
    close_rig(&rig);
}

SAMPLE_MAIN(SCENARIO(held_back), SCENARIO(one_queue), SCENARIO(declared_by_macro),
            SCENARIO(print_abilities), SCENARIO(flagged))
