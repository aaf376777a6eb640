/* Small, correct programs whose every call the tests know. */
#include "tests/samples/support/sample.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ITEMS = 64,
    THREADS = 3,
};

static const char source[] = "kernel void square(global uint *data)\n"
                             "{\n"
                             "    data[get_global_id(0)] *= data[get_global_id(0)];\n"
                             "}\n"
                             "kernel void add(global uint *data, uint amount)\n"
                             "{\n"
                             "    data[get_global_id(0)] += amount;\n"
                             "}\n";

static void three_calls(void)
{
    cl_platform_id platform;
    cl_device_id device;
    char name[256];
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof(name), name, NULL));
    puts(name);
}

/* Squares one buffer and adds to another, waits for both, and reads both. */
static void two_kernels(void)
{
    const cl_uint amount = 1234567;
    cl_uint numbers[ITEMS], squares[ITEMS], sums[ITEMS];
    for (cl_uint i = 0; i < ITEMS; i++)
        numbers[i] = i;
    struct session session = open_session();
    cl_program program = build_program(&session, source, "-DEVERYDAY=1");
    cl_kernel square = create_kernel(program, "square");
    cl_kernel add = create_kernel(program, "add");
    cl_mem first = create_buffer(&session, CL_MEM_READ_WRITE, sizeof(numbers), NULL);
    cl_mem second = create_buffer(&session, CL_MEM_COPY_HOST_PTR, sizeof(numbers), numbers);
    write_buffer(session.queue, first, sizeof(numbers), numbers);
    SET_ARG(square, 0, first);
    SET_ARG(add, 0, second);
    SET_ARG(add, 1, amount);
    launch(session.queue, square, ITEMS);
    launch(session.queue, add, ITEMS);
    CHECK(clFinish(session.queue));
    read_buffer(session.queue, first, sizeof(squares), squares);
    read_buffer(session.queue, second, sizeof(sums), sums);
    for (cl_uint i = 0; i < ITEMS; i++)
        REQUIRE(squares[i] == i * i && sums[i] == i + amount);
    CHECK(clReleaseMemObject(first));
    CHECK(clReleaseMemObject(second));
    CHECK(clReleaseKernel(square));
    CHECK(clReleaseKernel(add));
    CHECK(clReleaseProgram(program));
    close_session(&session);
}

static void kernel_prints(void)
{
    struct session session = open_session();
    cl_kernel kernel = build_kernel(
        &session, "kernel void greet(void) { printf(\"hello from a kernel\\n\"); }", "greet");
    launch(session.queue, kernel, 1);
    CHECK(clFinish(session.queue));
    CHECK(clReleaseKernel(kernel));
    close_session(&session);
}

static void compiler_warns(void)
{
    struct session session = open_session();
    cl_program program =
        build_program(&session, "#warning mind the gap\nkernel void idle(void) {}\n", NULL);
    CHECK(clReleaseProgram(program));
    close_session(&session);
}

/* Copies standard input to both outputs, and exits with the status in argv[2]. */
static void echo(void)
{
    struct session session = open_session();
    for (int byte = getchar(); byte != EOF; byte = getchar()) {
        fputc(byte, stdout);
        fputc(byte, stderr);
    }
    close_session(&session);
    exit((int)strtol(scenario_argument(0), NULL, 10));
}

/* Prints which signals are ignored, caught or blocked. */
static void signal_state(void)
{
    sigset_t blocked;
    three_calls();
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction action;
        REQUIRE(sigaction(number, NULL, &action) == 0);
        printf("%d: default %d, ignored %d, blocked %d\n", number, action.sa_handler == SIG_DFL,
               action.sa_handler == SIG_IGN, sigismember(&blocked, number));
    }
}

static void *flush_queue(void *queue)
{
    CHECK(clFlush(queue));
    return NULL;
}

static void flush_from_threads(void)
{
    pthread_t threads[THREADS];
    struct session session = open_session();
    for (size_t i = 0; i < THREADS; i++)
        REQUIRE(pthread_create(&threads[i], NULL, flush_queue, session.queue) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    close_session(&session);
}

SAMPLE_MAIN(SCENARIO(three_calls), SCENARIO(two_kernels), SCENARIO(kernel_prints),
            SCENARIO(compiler_warns), SCENARIO(echo), SCENARIO(signal_state),
            SCENARIO(flush_from_threads))
