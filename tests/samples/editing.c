/* Long runs whose every frame depends on all before it, for recordings that keep only a part. They
 * print a digest and do not check it, so that a driver's fault goes into the trace. */
#include "tests/samples/support/rig.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FRAME = 64 << 10,
    SIDE = 16, /* of the image, which has BYTES */
};

static const char source[] =
    "kernel void blend(global const uchar *frame, global uchar *sum, global uchar *coarse,\n"
    "                global uchar *fine, global uchar *host, global uchar *out) {\n"
    "    int i = get_global_id(0);\n"
    "    out[i] = host[i] += fine[i] += coarse[i] += sum[i] += frame[i];\n"
    "}\n"
    "kernel void increment(global uchar *bytes) { bytes[get_global_id(0)] += 1; }\n";

struct editor {
    struct rig rig;
    cl_kernel blend;
    cl_mem frame, pinned, out, image;
    uint8_t *staging, *fine, host[BYTES];
    cl_event last_launch;
    unsigned digest;
};

static void add_arguments(struct editor *editor)
{
    const struct session *session = &editor->rig.session;
    static uint8_t zeroes[2 * BYTES];
    cl_int status;
    cl_mem parent =
        create_buffer(session, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, sizeof zeroes, zeroes);
    cl_mem sum = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                   &(cl_buffer_region){BYTES, BYTES}, &status);
    CHECK(status);
    CHECK(clReleaseMemObject(parent));
    cl_mem host = create_buffer(session, CL_MEM_USE_HOST_PTR, BYTES, editor->host);
    void *coarse = clSVMAlloc(session->context, 0, BYTES, 0);
    editor->fine = clSVMAlloc(session->context, CL_MEM_SVM_FINE_GRAIN_BUFFER, BYTES, 0);
    need(coarse && editor->fine);
    memset(editor->fine, 0, BYTES);
    CHECK(clEnqueueSVMMemcpy(session->queue, CL_TRUE, coarse, zeroes, BYTES, 0, NULL, NULL));
    SET_ARG(editor->blend, 0, editor->frame);
    SET_ARG(editor->blend, 1, sum);
    CHECK(clSetKernelArgSVMPointer(editor->blend, 2, coarse));
    CHECK(clSetKernelArgSVMPointer(editor->blend, 3, editor->fine));
    SET_ARG(editor->blend, 4, host);
    SET_ARG(editor->blend, 5, editor->out);
}

/* One kernel and one buffer are used only here. */
static void open_editor(struct editor *editor)
{
    struct session session = open_session();
    cl_program program = build_program(&session, source, NULL);
    editor->rig = open_rig_with(session, create_kernel(program, "increment"));
    editor->blend = create_kernel(program, "blend");
    cl_kernel early = create_kernel(program, "increment");
    cl_mem secret = create_buffer(&session, CL_MEM_COPY_HOST_PTR, BYTES - 1, editor->host);
    SET_ARG(early, 0, secret);
    CHECK(clReleaseProgram(program));
    CHECK(clRetainKernel(editor->blend));

    cl_int status;
    editor->frame = create_buffer(&session, 0, FRAME, NULL);
    editor->out = create_buffer(&session, 0, BYTES, NULL);
    editor->pinned = create_buffer(&session, CL_MEM_ALLOC_HOST_PTR, FRAME, NULL);
    editor->staging = clEnqueueMapBuffer(session.queue, editor->pinned, CL_TRUE, CL_MAP_WRITE, 0,
                                         FRAME, 0, NULL, NULL, &status);
    CHECK(status);
    editor->image = clCreateImage2D(session.context, CL_MEM_COPY_HOST_PTR,
                                    &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, SIDE, SIDE, 0,
                                    editor->host, &status);
    CHECK(status);
    add_arguments(editor);
}

/* The image has the result of the frame before. */
static void edit_frame(struct editor *editor, unsigned number)
{
    cl_command_queue queue = editor->rig.queue;
    const size_t origin[3] = {0}, region[] = {SIDE, SIDE, 1}, items = BYTES, group = 1;
    uint8_t earlier[BYTES], result[BYTES];
    cl_event start = create_user_event(&editor->rig), launched;
    fill_random(editor->staging, FRAME, number);
    editor->fine[number % BYTES] = (uint8_t)number;
    CHECK(clEnqueueReadImage(queue, editor->image, CL_FALSE, origin, region, 0, 0, earlier,
                             editor->last_launch != NULL,
                             editor->last_launch ? &editor->last_launch : NULL, NULL));
    CHECK(clEnqueueWriteBuffer(queue, editor->frame, CL_FALSE, 0, FRAME, editor->staging, 0, NULL,
                               NULL));
    CHECK(clEnqueueNDRangeKernel(queue, editor->blend, 1, NULL, &items, &group, 1, &start,
                                 &launched));
    complete_user_event(start);
    CHECK(clEnqueueCopyBufferToImage(queue, editor->out, editor->image, 0, origin, region, 0, NULL,
                                     NULL));
    read_buffer(queue, editor->out, BYTES, result);
    if (editor->last_launch)
        CHECK(clReleaseEvent(editor->last_launch));
    editor->last_launch = launched;
    for (size_t i = 0; i < BYTES; i++)
        editor->digest = 31 * editor->digest + earlier[i] + 7U * result[i];
}

/* Creates the file "waiting", and goes on once it is gone. */
static void wait_for_test(void)
{
    close(creat("waiting", 0600));
    while (access("waiting", F_OK) == 0)
        usleep(1000);
}

static struct editor editor;

static void edit_frames(unsigned first, unsigned end)
{
    for (unsigned number = first; number < end; number++)
        edit_frame(&editor, number);
}

static unsigned frame_count(void)
{
    return (unsigned)strtoul(scenario_argument(0), NULL, 10);
}

static void close_editor(void)
{
    CHECK(clEnqueueUnmapMemObject(editor.rig.queue, editor.pinned, editor.staging, 0, NULL, NULL));
    CHECK(clReleaseKernel(editor.blend));
    CHECK(clReleaseKernel(editor.blend));
    close_rig(&editor.rig);
    printf("digest %08x\n", editor.digest);
}

/* All of these take the number of frames. */
static void plain(void)
{
    open_editor(&editor);
    edit_frames(0, frame_count());
    close_editor();
}

static void killed(void)
{
    open_editor(&editor);
    edit_frames(0, frame_count());
    CHECK(clFlush(editor.rig.queue));
    raise(SIGKILL);
}

static void interrupted(void)
{
    open_editor(&editor);
    edit_frames(0, frame_count() / 2);
    wait_for_test();
    edit_frames(frame_count() / 2, frame_count());
    close_editor();
}

static void *count_in_own_queues(void *unused)
{
    (void)unused;
    struct rig rig = editor.rig;
    for (unsigned round = 0; round < frame_count(); round++) {
        cl_event done;
        rig.queue = create_queue(&rig.session, 0);
        increment(&rig, rig.buffer);
        CHECK(clEnqueueMarkerWithWaitList(rig.queue, 0, NULL, &done));
        CHECK(clReleaseCommandQueue(rig.queue));
        await_event(done);
    }
    return NULL;
}

static void with_thread(void)
{
    pthread_t thread;
    open_editor(&editor);
    REQUIRE(pthread_create(&thread, NULL, count_in_own_queues, NULL) == 0);
    edit_frames(0, frame_count());
    REQUIRE(pthread_join(thread, NULL) == 0);
    expect_buffer(&editor.rig, editor.rig.buffer, FIRST_SEED, frame_count());
    close_editor();
}

/* Commands in another queue wait for a user event all along. Meanwhile their kernel gets another
 * argument, and the source of their write its bytes. */
static void held_back(void)
{
    static uint8_t source_bytes[BYTES], results[2][BYTES];
    open_editor(&editor);
    struct rig rig = editor.rig;
    rig.queue = create_queue(&rig.session, 0);
    cl_mem other = create_buffer(&rig.session, 0, BYTES, NULL);
    cl_event start = create_user_event(&rig), done;
    increment(&rig, rig.buffer);
    CHECK(
        clEnqueueWriteBuffer(rig.queue, other, CL_FALSE, 0, BYTES, source_bytes, 1, &start, NULL));
    increment(&rig, other);
    increment(&rig, rig.buffer);
    CHECK(clEnqueueReadBuffer(rig.queue, other, CL_FALSE, 0, BYTES, results[0], 0, NULL, NULL));
    CHECK(
        clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, 0, BYTES, results[1], 0, NULL, &done));
    SET_ARG(rig.increment, 0, other);
    edit_frames(0, frame_count());
    fill_random(source_bytes, BYTES, OTHER_SEED);
    complete_user_event(start);
    await_event(done);
    expect_bytes(results[0], OTHER_SEED, 1);
    expect_bytes(results[1], FIRST_SEED, 2);
    launch(rig.queue, rig.increment, BYTES);
    expect_buffer(&rig, other, OTHER_SEED, 2);
    close_editor();
}

/* Each frame is enqueued before the last one may start, so some command always waits. */
static void staggered(void)
{
    static uint8_t frames[2][FRAME], results[2][BYTES];
    open_editor(&editor);
    cl_command_queue queue = editor.rig.queue;
    cl_event starts[2], ends[2];
    for (unsigned number = 0; number <= frame_count(); number++) {
        unsigned next = number % 2, last = !next;
        starts[next] = create_user_event(&editor.rig);
        CHECK(clEnqueueWriteBuffer(queue, editor.frame, CL_FALSE, 0, FRAME, frames[next], 1,
                                   &starts[next], NULL));
        launch(queue, editor.blend, BYTES);
        CHECK(clEnqueueReadBuffer(queue, editor.out, CL_FALSE, 0, BYTES, results[next], 0, NULL,
                                  &ends[next]));
        if (!number)
            continue;
        fill_random(frames[last], FRAME, number);
        editor.fine[number % BYTES] = (uint8_t)number;
        complete_user_event(starts[last]);
        await_event(ends[last]);
        for (size_t i = 0; i < BYTES; i++)
            editor.digest = 31 * editor.digest + results[last][i];
    }
    complete_user_event(starts[frame_count() % 2]);
    await_event(ends[frame_count() % 2]);
    close_editor();
}

/* An out-of-order queue waits for a user event all along. */
static void held_out_of_order(void)
{
    open_editor(&editor);
    struct rig rig = editor.rig;
    rig.queue = create_queue(&rig.session, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event start = create_user_event(&rig);
    CHECK(clEnqueueBarrierWithWaitList(rig.queue, 1, &start, NULL));
    increment(&rig, rig.buffer);
    edit_frames(0, frame_count());
    complete_user_event(start);
    CHECK(clFinish(rig.queue));
    expect_buffer(&rig, rig.buffer, FIRST_SEED, 1);
    close_editor();
}

/* No snapshot can have what the kernel remembers. */
static void variable(void)
{
    struct session session = open_session();
    cl_program program =
        build_program(&session,
                      "global uchar count;\n"
                      "kernel void count_up(global uchar *out) { *out = ++count; }",
                      "-cl-std=CL3.0");
    cl_kernel kernel = create_kernel(program, "count_up");
    cl_mem out = create_buffer(&session, 0, 1, NULL);
    uint8_t count;
    SET_ARG(kernel, 0, out);
    for (unsigned round = 0; round < frame_count(); round++)
        launch(session.queue, kernel, 1);
    read_buffer(session.queue, out, 1, &count);
    REQUIRE(count == frame_count());
}

SAMPLE_MAIN(SCENARIO(plain), SCENARIO(killed), SCENARIO(interrupted), SCENARIO(with_thread),
            SCENARIO(held_back), SCENARIO(staggered), SCENARIO(held_out_of_order),
            SCENARIO(variable))
