/* Shared virtual memory: coarse, fine and system. */
#include "tests/samples/support/nodes.h"

#include <sched.h>
#include <string.h>

enum {
    COARSE = CL_MEM_READ_WRITE,
    FINE = CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER,
    INTERIOR = 136,
};

static void *allocate(const struct rig *rig, cl_svm_mem_flags flags, size_t size)
{
    void *memory = clSVMAlloc(rig->session.context, flags, size, 0);
    REQUIRE(memory);
    return memory;
}

static void increment_at(const struct rig *rig, void *pointer)
{
    CHECK(clSetKernelArgSVMPointer(rig->increment, 0, pointer));
    launch(rig->queue, rig->increment, BYTES);
}

static void map(const struct rig *rig, cl_map_flags flags, void *pointer, size_t size)
{
    CHECK(clEnqueueSVMMap(rig->queue, CL_TRUE, flags, pointer, size, 0, NULL, NULL));
}

static void unmap(const struct rig *rig, void *pointer)
{
    CHECK(clEnqueueSVMUnmap(rig->queue, pointer, 0, NULL, NULL));
}

static void copy(const struct rig *rig, void *to, const void *from, size_t size)
{
    CHECK(clEnqueueSVMMemcpy(rig->queue, CL_TRUE, to, from, size, 0, NULL, NULL));
}

static void free_and_close(const struct rig *rig, void *memory)
{
    CHECK(clFinish(rig->queue));
    clSVMFree(rig->session.context, memory);
    close_rig(rig);
}

static void coarse_mapped(void)
{
    struct rig rig = open_rig();
    uint8_t *memory = allocate(&rig, COARSE, INTERIOR + BYTES), *bytes = memory + INTERIOR;
    map(&rig, CL_MAP_WRITE, bytes, BYTES);
    fill_random(bytes, BYTES, FIRST_SEED);
    unmap(&rig, bytes);
    increment_at(&rig, bytes);
    map(&rig, CL_MAP_READ, bytes, BYTES);
    expect_bytes(bytes, FIRST_SEED, 1);
    unmap(&rig, bytes);
    free_and_close(&rig, memory);
}

static void coarse_copied(void)
{
    struct rig rig = open_rig();
    uint8_t *memory = allocate(&rig, COARSE, INTERIOR + BYTES), *bytes = make_bytes(FIRST_SEED);
    CHECK(clEnqueueSVMMemcpy(rig.queue, CL_FALSE, memory + INTERIOR, bytes, BYTES, 0, NULL, NULL));
    increment_at(&rig, memory + INTERIOR);
    copy(&rig, bytes, memory + INTERIOR, BYTES);
    consume_bytes(bytes, FIRST_SEED, 1);
    CHECK(clEnqueueSVMFree(rig.queue, 1, (void *[]){memory}, NULL, NULL, 0, NULL, NULL));
    close_rig(&rig);
}

static void free_in_callback(cl_command_queue queue, cl_uint count, void *pointers[], void *context)
{
    (void)queue;
    for (cl_uint i = 0; i < count; i++)
        clSVMFree(context, pointers[i]);
}

/* The second allocation is likely to get the address of the first. */
static void freed_by_callback(void)
{
    struct rig rig = open_rig();
    for (unsigned seed = FIRST_SEED; seed <= OTHER_SEED; seed++) {
        void *bytes = allocate(&rig, FINE, BYTES);
        fill_random(bytes, BYTES, seed);
        increment_at(&rig, bytes);
        CHECK(clFinish(rig.queue));
        expect_bytes(bytes, seed, 1);
        CHECK(clEnqueueSVMFree(rig.queue, 1, &bytes, free_in_callback, rig.session.context, 0, NULL,
                               NULL));
        CHECK(clFinish(rig.queue));
    }
    close_rig(&rig);
}

static void fine_between_launches(void)
{
    struct rig rig = open_rig();
    uint8_t *memory = allocate(&rig, FINE, INTERIOR + BYTES), *bytes = memory + INTERIOR;
    CHECK(clSetKernelArgSVMPointer(rig.increment, 0, bytes));
    /* The host restores the same bytes each time: no change since its last write, but a write. */
    for (int round = 0; round < 3; round++) {
        fill_random(bytes, BYTES, FIRST_SEED);
        launch(rig.queue, rig.increment, BYTES);
        CHECK(clFinish(rig.queue));
        expect_bytes(bytes, FIRST_SEED, 1);
    }
    free_and_close(&rig, memory);
}

static void fine_filled_behind_user_event(void)
{
    struct rig rig = open_rig();
    uint8_t *bytes = allocate(&rig, FINE, BYTES);
    cl_event user_event = create_user_event(&rig);
    CHECK(clEnqueueBarrierWithWaitList(rig.queue, 1, &user_event, NULL));
    increment_at(&rig, bytes);
    fill_random(bytes, BYTES, FIRST_SEED);
    complete_user_event(user_event);
    CHECK(clFinish(rig.queue));
    expect_bytes(bytes, FIRST_SEED, 1);
    free_and_close(&rig, bytes);
}

static void fine_double_buffered(void)
{
    enum {
        ROUNDS = 6
    };
    struct rig rig = open_rig();
    uint8_t *halves[] = {allocate(&rig, FINE, BYTES), allocate(&rig, FINE, BYTES)};
    fill_random(halves[0], BYTES, 0);
    for (unsigned round = 0; round < ROUNDS; round++) {
        increment_at(&rig, halves[round % 2]);
        fill_random(halves[(round + 1) % 2], BYTES, round + 1);
        CHECK(clFinish(rig.queue));
        expect_bytes(halves[round % 2], round, 1);
    }
    clSVMFree(rig.session.context, halves[0]);
    free_and_close(&rig, halves[1]);
}

static void fine_as_host_side_of_transfers(void)
{
    struct rig rig = open_rig();
    uint8_t *bytes = allocate(&rig, FINE, BYTES);
    CHECK(clEnqueueReadBuffer(rig.queue, rig.buffer, CL_FALSE, 0, BYTES, bytes, 0, NULL, NULL));
    increment_at(&rig, bytes);
    CHECK(clEnqueueWriteBuffer(rig.queue, rig.buffer, CL_FALSE, 0, BYTES, bytes, 0, NULL, NULL));
    expect_buffer(&rig, rig.buffer, FIRST_SEED, 1);
    free_and_close(&rig, bytes);
}

static void buffer_over_allocation(void)
{
    struct rig rig = open_rig();
    uint8_t *bytes = allocate(&rig, FINE, BYTES);
    cl_mem buffer = create_buffer(&rig.session, CL_MEM_USE_HOST_PTR, BYTES, bytes);
    fill_random(bytes, BYTES, OTHER_SEED);
    increment(&rig, buffer);
    CHECK(clFinish(rig.queue));
    expect_bytes(bytes, OTHER_SEED, 1);
    CHECK(clReleaseMemObject(buffer));
    free_and_close(&rig, bytes);
}

static void declare_indirect(const struct rig *rig, void *pointer)
{
    CHECK(clSetKernelExecInfo(rig->increment, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof(pointer),
                              &pointer));
}

/* The list starts in one allocation, and goes on in the middle of another. */
static void fine_linked_list(void)
{
    struct rig rig = open_list_rig();
    struct node *first = allocate(&rig, FINE, sizeof(*first));
    struct node *others = allocate(&rig, FINE, 2 * sizeof(*others));
    struct node *list[] = {first, &others[1], &others[0], NULL};
    for (unsigned i = 0; list[i]; i++) {
        *list[i] = (struct node){.next = list[i + 1]};
        fill_random(list[i]->bytes, BYTES, i);
    }
    declare_indirect(&rig, list[1]);
    increment_at(&rig, first);
    CHECK(clFinish(rig.queue));
    REQUIRE(first->last == list[2]);
    for (unsigned i = 0; list[i]; i++)
        expect_bytes(list[i]->bytes, i, 1);
    clSVMFree(rig.session.context, others);
    free_and_close(&rig, first);
}

/* Here the pointers travel as the data of copies and maps. */
static void coarse_linked_list(void)
{
    struct rig rig = open_list_rig();
    struct node *first = allocate(&rig, COARSE, sizeof(*first));
    struct node *second = allocate(&rig, COARSE, sizeof(*second));
    struct node node = {0};
    fill_random(node.bytes, BYTES, OTHER_SEED);
    copy(&rig, second, &node, sizeof(node));
    map(&rig, CL_MAP_WRITE_INVALIDATE_REGION, first, sizeof(*first));
    *first = (struct node){.next = second};
    unmap(&rig, first);

    declare_indirect(&rig, second);
    increment_at(&rig, first);
    copy(&rig, &node, first, sizeof(node));
    REQUIRE(node.next == second && node.last == second);
    copy(&rig, &node, second, sizeof(node));
    expect_bytes(node.bytes, OTHER_SEED, 1);
    clSVMFree(rig.session.context, second);
    free_and_close(&rig, first);
}

static void pointer_in_plain_buffer(void)
{
    struct rig rig = open_list_rig();
    struct node *second = allocate(&rig, FINE, sizeof(*second));
    struct node first = {.next = second};
    *second = (struct node){0};
    fill_random(second->bytes, BYTES, OTHER_SEED);
    cl_mem buffer = create_buffer(&rig.session, CL_MEM_COPY_HOST_PTR, sizeof(first), &first);
    declare_indirect(&rig, second);
    increment(&rig, buffer);
    read_buffer(rig.queue, buffer, sizeof(first), &first);
    REQUIRE(first.last == second);
    expect_bytes(second->bytes, OTHER_SEED, 1);
    CHECK(clReleaseMemObject(buffer));
    free_and_close(&rig, second);
}

/* No trace can hold this: the host answers a kernel while it runs. */
static void live_conversation(void)
{
    static const char source[] = "kernel void converse(volatile global int *words)\n"
                                 "{\n"
                                 "    atomic_xchg(&words[0], 1);\n"
                                 "    while (!atomic_or(&words[1], 0)) {}\n"
                                 "    words[2] = words[1] + 1;\n"
                                 "}\n";
    struct rig rig = open_rig();
    cl_kernel converse = build_kernel(&rig.session, source, "converse");
    _Atomic cl_int *words = allocate(&rig, FINE | CL_MEM_SVM_ATOMICS, 3 * sizeof(*words));
    words[0] = words[1] = words[2] = 0;
    CHECK(clSetKernelArgSVMPointer(converse, 0, (void *)words));
    launch(rig.queue, converse, 1);
    CHECK(clFlush(rig.queue));
    while (!words[0])
        sched_yield();
    words[1] = 1;
    CHECK(clFinish(rig.queue));
    REQUIRE(words[2] == 2);
    clSVMFree(rig.session.context, (void *)words);
    CHECK(clReleaseKernel(converse));
    use_and_close_rig(&rig);
}

/* PoCL 3.1 does not claim system SVM, but it takes the pointer all the same. */
static void system_pointer(void)
{
    struct rig rig = open_rig();
    uint8_t *bytes = make_bytes(OTHER_SEED);
    increment_at(&rig, bytes);
    CHECK(clFinish(rig.queue));
    consume_bytes(bytes, OTHER_SEED, 1);
    close_rig(&rig);
}

static void fine_long_run(void)
{
    enum {
        LAUNCHES = 50000
    };
    struct rig rig = open_rig();
    uint8_t *bytes = allocate(&rig, FINE, BYTES);
    fill_random(bytes, BYTES, FIRST_SEED);
    for (int i = 0; i < LAUNCHES; i++)
        increment_at(&rig, bytes);
    CHECK(clFinish(rig.queue));
    expect_bytes(bytes, FIRST_SEED, LAUNCHES);
    free_and_close(&rig, bytes);
}

SAMPLE_MAIN(SCENARIO(coarse_mapped), SCENARIO(coarse_copied), SCENARIO(freed_by_callback),
            SCENARIO(fine_between_launches), SCENARIO(fine_filled_behind_user_event),
            SCENARIO(fine_double_buffered), SCENARIO(fine_as_host_side_of_transfers),
            SCENARIO(buffer_over_allocation), SCENARIO(fine_linked_list),
            SCENARIO(coarse_linked_list), SCENARIO(pointer_in_plain_buffer),
            SCENARIO(live_conversation), SCENARIO(system_pointer), SCENARIO(fine_long_run))
