/* Heavy workloads. Those that ./dev bench times print when their loop began and how long it took.
 * Each comment starts with the scenario's arguments. */
#include "tests/samples/support/sample.h"

#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __x86_64__
#include <xxh_x86dispatch.h> /* the library at its fastest */
#else
#include <xxhash.h>
#endif

enum {
    UPLOAD_SIZE = 64 << 20,
    CHANGES_PER_UPLOAD = 4,
    FRAME_ROW = 3840 * 3,
    FRAME_SIZE = FRAME_ROW * 2160,
    STAMP_DISTANCE = 4096,
    LAUNCHES_PER_FINISH = 1000,
};

static const char source[] = "kernel void empty(global int *unused, int value) {}";

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void report(double start, double seconds)
{
    printf("start %.6f\nloop %.6f\n", start, seconds);
}

static int count_argument(void)
{
    return (int)strtol(scenario_argument(0), NULL, 10);
}

static void *allocate_upload(void)
{
    void *memory = aligned_alloc(4096, UPLOAD_SIZE);
    REQUIRE(memory);
    fill_random(memory, UPLOAD_SIZE, 1);
    return memory;
}

static void *set_values(void *kernel)
{
    for (int value = 0, count = count_argument(); value < count; value++)
        SET_ARG(kernel, 1, value);
    return NULL;
}

/* COUNT THREADS: each thread makes COUNT calls. */
static void arguments(void)
{
    struct session session = open_session();
    cl_program program = build_program(&session, source, NULL);
    pthread_t threads[64];
    cl_kernel kernels[COUNT(threads)];
    size_t count = strtoul(scenario_argument(1), NULL, 10);
    REQUIRE(count <= COUNT(threads));
    for (size_t i = 0; i < count; i++)
        kernels[i] = create_kernel(program, "empty");
    double start = now();
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, set_values, kernels[i]));
    for (size_t i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL));
    report(start, now() - start);
}

/* COUNT: that many launches, of two calls each. */
static void launches(void)
{
    struct session session = open_session();
    cl_kernel kernel = build_kernel(&session, source, "empty");
    cl_mem buffer = create_buffer(&session, CL_MEM_READ_WRITE, sizeof(int), NULL);
    SET_ARG(kernel, 0, buffer);
    double start = now();
    for (int value = 1, count = count_argument(); value <= count; value++) {
        SET_ARG(kernel, 1, value);
        launch(session.queue, kernel, 1);
        if (value % LAUNCHES_PER_FINISH == 0 || value == count)
            CHECK(clFinish(session.queue));
    }
    report(start, now() - start);
}

/* COUNT: a kernel, a buffer and an event are made and dropped for each round of 12 calls. */
static void churn(void)
{
    struct session session = open_session();
    cl_program program = build_program(&session, source, NULL);
    double start = now();
    for (int value = 0, count = count_argument(); value < count; value++) {
        cl_kernel kernel = create_kernel(program, "empty");
        cl_mem buffer = create_buffer(&session, CL_MEM_READ_WRITE, sizeof value, NULL);
        cl_event event;
        cl_uint units;
        int result;
        CHECK(clGetDeviceInfo(session.device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units,
                              NULL));
        CHECK(clEnqueueWriteBuffer(session.queue, buffer, CL_FALSE, 0, sizeof value, &value, 0,
                                   NULL, &event));
        SET_ARG(kernel, 0, buffer);
        SET_ARG(kernel, 1, value);
        launch(session.queue, kernel, 1);
        read_buffer(session.queue, buffer, sizeof result, &result);
        CHECK(clWaitForEvents(1, &event));
        CHECK(clReleaseEvent(event));
        CHECK(clReleaseMemObject(buffer));
        CHECK(clReleaseKernel(kernel));
    }
    report(start, now() - start);
}

static void *wait_for(void *event)
{
    cl_event waited = event;
    clWaitForEvents(1, &waited);
    return NULL;
}

/* COUNT: many kernels are made and only later used, some calls fail, and one never returns. */
static void reuse(void)
{
    struct session session = open_session();
    cl_program program = build_program(&session, source, "-cl-kernel-arg-info");
    pthread_t waiter;
    CHECK(pthread_create(&waiter, NULL, wait_for, clCreateUserEvent(session.context, NULL)));
    int count = count_argument();
    cl_kernel *kernels = calloc((size_t)count, sizeof *kernels);
    REQUIRE(kernels);
    for (int i = 0; i < count; i++) {
        kernels[i] = create_kernel(program, "empty");
        CHECK(clReleaseMemObject(create_buffer(&session, CL_MEM_READ_WRITE, sizeof i, NULL)));
    }
    for (int value = -count; value < 0; value++) {
        SET_ARG(kernels[count + value], 1, value);
        EXPECT(CL_INVALID_ARG_INDEX,
               clSetKernelArg(kernels[count + value], 2, sizeof value, &value));
        CHECK(clReleaseKernel(kernels[count + value]));
    }
    free(kernels);
}

/* COUNT: random bytes, of which a few change each time, far apart. */
static void uploads(void)
{
    struct session session = open_session();
    cl_mem buffer = create_buffer(&session, CL_MEM_READ_WRITE, UPLOAD_SIZE, NULL);
    uint8_t *bytes = allocate_upload();
    double start = now();
    for (unsigned round = 0; round < (unsigned)count_argument(); round++) {
        uint32_t places[CHANGES_PER_UPLOAD];
        fill_random(places, sizeof places, round + 2);
        for (size_t i = 0; i < COUNT(places); i++)
            bytes[places[i] % UPLOAD_SIZE]++;
        write_buffer(session.queue, buffer, UPLOAD_SIZE, bytes);
    }
    report(start, now() - start);
    free(bytes);
}

/* COUNT: only the unmaps are timed, and a plain XXH3 of the same bytes. */
static void unmaps(void)
{
    struct session session = open_session();
    uint8_t *bytes = allocate_upload();
    cl_mem buffer = create_buffer(&session, CL_MEM_COPY_HOST_PTR, UPLOAD_SIZE, bytes);
    free(bytes);
    double start = now(), unmapping = 0, hashing = 0;
    uint64_t digest = 0;
    for (unsigned round = 0; round < (unsigned)count_argument(); round++) {
        cl_int status;
        bytes = clEnqueueMapBuffer(session.queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                   UPLOAD_SIZE, 0, NULL, NULL, &status);
        CHECK(status);
        fill_random(bytes + (size_t)(round % 99) * (UPLOAD_SIZE / 100), UPLOAD_SIZE / 100,
                    round + 2);
        double before = now();
        digest += XXH3_128bits(bytes, UPLOAD_SIZE).low64;
        double between = now();
        CHECK(clEnqueueUnmapMemObject(session.queue, buffer, bytes, 0, NULL, NULL));
        CHECK(clFinish(session.queue));
        hashing += between - before;
        unmapping += now() - between;
    }
    report(start, unmapping);
    printf("hash %.6f\ndigest %u\n", hashing, (unsigned)digest);
}

static uint8_t *make_fresh_data(void)
{
    float *numbers = allocate_upload();
    if (strcmp(scenario_argument(1), "smooth") == 0)
        for (size_t i = 0; i < UPLOAD_SIZE / sizeof *numbers; i++)
            numbers[i] = (float)(sin((double)i * 1e-3) + 0.5 * cos((double)i * 3.7e-5));
    return (uint8_t *)numbers;
}

/* Cheaply makes every page differ from what it was in any earlier round. */
static void stamp(uint8_t *bytes, size_t size, unsigned round)
{
    uint16_t number = (uint16_t)round;
    for (size_t at = 0; at < size; at += STAMP_DISTANCE)
        memcpy(bytes + at, &number, sizeof number);
}

/* COUNT random|smooth */
static void fresh(void)
{
    struct session session = open_session();
    cl_mem buffer = create_buffer(&session, CL_MEM_READ_WRITE, UPLOAD_SIZE, NULL);
    uint8_t *bytes = make_fresh_data();
    double start = now();
    for (unsigned round = 0; round < (unsigned)count_argument(); round++) {
        stamp(bytes, UPLOAD_SIZE, round);
        write_buffer(session.queue, buffer, UPLOAD_SIZE, bytes);
    }
    report(start, now() - start);
    free(bytes);
}

/* COUNT random|smooth: the same bytes, to standard output. */
static void fresh_bytes(void)
{
    uint8_t *bytes = make_fresh_data();
    for (unsigned round = 0; round < (unsigned)count_argument(); round++) {
        stamp(bytes, UPLOAD_SIZE, round);
        REQUIRE(fwrite(bytes, UPLOAD_SIZE, 1, stdout) == 1);
    }
    free(bytes);
}

static const char frame_source[] =
    "kernel void blur(global const uchar *in, global uchar *out, int row, int size) {\n"
    "    int i = get_global_id(0), sum = 0;\n"
    "    for (int y = -1; y <= 1; y++)\n"
    "        for (int x = -1; x <= 1; x++)\n"
    "            sum += in[clamp(i + y * row + 3 * x, 0, size - 1)];\n"
    "    out[i] = sum / 9;\n"
    "}\n"
    "kernel void convert(global const uchar *in, global uchar *out) {\n"
    "    vstore3(vload3(get_global_id(0), in).zyx, get_global_id(0), out);\n"
    "}\n";

/* COUNT: noisy 4K frames are uploaded, blurred, converted and read back. */
static void frames(void)
{
    struct session session = open_session();
    cl_program program = build_program(&session, frame_source, NULL);
    cl_kernel blur = create_kernel(program, "blur"), convert = create_kernel(program, "convert");
    cl_mem frame = create_buffer(&session, CL_MEM_READ_WRITE, FRAME_SIZE, NULL),
           blurred = create_buffer(&session, CL_MEM_READ_WRITE, FRAME_SIZE, NULL);
    uint8_t *pixels = allocate_upload(), *result = pixels + FRAME_SIZE;
    for (size_t i = 0; i < FRAME_SIZE; i++)
        pixels[i] = (uint8_t)(i % FRAME_ROW / 96 + i / FRAME_ROW / 24 + pixels[i] % 32);
    SET_ARG(blur, 0, frame);
    SET_ARG(blur, 1, blurred);
    SET_ARG(blur, 2, (cl_int){FRAME_ROW});
    SET_ARG(blur, 3, (cl_int){FRAME_SIZE});
    SET_ARG(convert, 0, blurred);
    SET_ARG(convert, 1, frame);
    double start = now();
    for (unsigned round = 0; round < (unsigned)count_argument(); round++) {
        /* A blur would smooth away a change of one level. */
        stamp(pixels, FRAME_SIZE, round * 9 % 256 + round / 28 * 9 * 256);
        write_buffer(session.queue, frame, FRAME_SIZE, pixels);
        CHECK(clEnqueueNDRangeKernel(session.queue, blur, 1, NULL, &(size_t){FRAME_SIZE}, NULL, 0,
                                     NULL, NULL));
        CHECK(clEnqueueNDRangeKernel(session.queue, convert, 1, NULL, &(size_t){FRAME_SIZE / 3},
                                     NULL, 0, NULL, NULL));
        read_buffer(session.queue, frame, FRAME_SIZE, result);
    }
    report(start, now() - start);
    free(pixels);
}

static const char wave_source[] = "kernel void wave(global float *out, float start) {\n"
                                  "    size_t i = get_global_id(0);\n"
                                  "    out[i] = start + i * 0.37f;\n"
                                  "#if defined ONE\n"
                                  "    out[i] *= i == 5000000 ? 2 : 1;\n"
                                  "#elif defined ALL\n"
                                  "    out[i] = as_float(as_int(out[i]) ^ 1);\n"
                                  "#endif\n"
                                  "}\n";

/* COUNT: large outputs of floats, which a macro can spoil. */
static void outputs(void)
{
    struct session session = open_session();
    cl_kernel kernel = build_kernel(&session, wave_source, "wave");
    cl_mem buffer = create_buffer(&session, CL_MEM_READ_WRITE, UPLOAD_SIZE, NULL);
    void *results = allocate_upload();
    SET_ARG(kernel, 0, buffer);
    for (int round = 1; round <= count_argument(); round++) {
        SET_ARG(kernel, 1, (float){(float)round});
        CHECK(clEnqueueNDRangeKernel(session.queue, kernel, 1, NULL,
                                     &(size_t){UPLOAD_SIZE / sizeof(float)}, NULL, 0, NULL, NULL));
        read_buffer(session.queue, buffer, UPLOAD_SIZE, results);
    }
    free(results);
}

SAMPLE_MAIN(SCENARIO(frames), SCENARIO(outputs), SCENARIO(arguments), SCENARIO(launches),
            SCENARIO(churn), SCENARIO(reuse), SCENARIO(uploads), SCENARIO(unmaps), SCENARIO(fresh),
            SCENARIO(fresh_bytes))
