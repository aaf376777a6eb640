/* Intel's unified shared memory. */
#include "tests/samples/support/nodes.h"

#include <CL/cl_ext.h>

#define USM(rig, function) LOOK_UP((rig)->session.platform, function)

enum {
    INTERIOR = 128,
};

enum place {
    ON_HOST,
    ON_DEVICE,
    SHARED,
};

static void *allocate(const struct rig *rig, enum place place, size_t size)
{
    cl_context context = rig->session.context;
    cl_device_id device = rig->session.device;
    need(extension_version(device, "cl_intel_unified_shared_memory"));
    cl_int status;
    void *memory;
    if (place == ON_HOST)
        memory = USM(rig, clHostMemAllocINTEL)(context, NULL, size, 0, &status);
    else if (place == ON_DEVICE)
        memory = USM(rig, clDeviceMemAllocINTEL)(context, device, NULL, size, 0, &status);
    else
        memory = USM(rig, clSharedMemAllocINTEL)(context, device, NULL, size, 0, &status);
    CHECK(status);
    return memory;
}

static void release(const struct rig *rig, void *memory)
{
    CHECK(USM(rig, clMemBlockingFreeINTEL)(rig->session.context, memory));
}

static void increment_at(const struct rig *rig, void *pointer)
{
    CHECK(USM(rig, clSetKernelArgMemPointerINTEL)(rig->increment, 0, pointer));
    launch(rig->queue, rig->increment, BYTES);
}

static void start_copy(const struct rig *rig, void *to, const void *from, size_t size)
{
    CHECK(USM(rig, clEnqueueMemcpyINTEL)(rig->queue, CL_FALSE, to, from, size, 0, NULL, NULL));
}

static void device_memory(void)
{
    const cl_uint pattern = 0x01020304;
    struct rig rig = open_rig();
    uint8_t *memory = allocate(&rig, ON_DEVICE, INTERIOR + BYTES), *bytes = make_bytes(FIRST_SEED);
    cl_uint filled = 0;
    CHECK(USM(&rig, clEnqueueMemFillINTEL)(rig.queue, memory, &pattern, sizeof(pattern), INTERIOR,
                                           0, NULL, NULL));
    start_copy(&rig, memory + INTERIOR, bytes, BYTES);
    increment_at(&rig, memory + INTERIOR);
    start_copy(&rig, bytes, memory + INTERIOR, BYTES);
    start_copy(&rig, &filled, memory, sizeof(filled));
    CHECK(clFinish(rig.queue));
    consume_bytes(bytes, FIRST_SEED, 1);
    REQUIRE(filled == pattern);
    release(&rig, memory);
    close_rig(&rig);
}

static void access_directly(enum place place)
{
    struct rig rig = open_rig();
    uint8_t *memory = allocate(&rig, place, INTERIOR + BYTES), *bytes = memory + INTERIOR;
    for (unsigned seed = FIRST_SEED; seed <= OTHER_SEED; seed++) {
        fill_random(bytes, BYTES, seed);
        increment_at(&rig, bytes);
        CHECK(clFinish(rig.queue));
        expect_bytes(bytes, seed, 1);
    }
    CHECK(USM(&rig, clMemFreeINTEL)(rig.session.context, memory));
    close_rig(&rig);
}

static void host_memory(void)
{
    access_directly(ON_HOST);
}

static void shared_memory(void)
{
    access_directly(SHARED);
}

/* Shared memory points to device memory, and that to host memory. No call names the last two. */
static void indirect_linked_list(void)
{
    static const cl_kernel_exec_info permissions[] = {
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
        CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL};
    const cl_bool yes = CL_TRUE;
    struct rig rig = open_list_rig();
    struct node *first = allocate(&rig, SHARED, sizeof(*first));
    struct node *second = allocate(&rig, ON_DEVICE, sizeof(*second));
    struct node *third = allocate(&rig, ON_HOST, sizeof(*third));
    struct node staged = {.next = third};
    *first = (struct node){.next = second};
    *third = (struct node){0};
    fill_random(staged.bytes, BYTES, FIRST_SEED);
    fill_random(third->bytes, BYTES, OTHER_SEED);
    for (size_t i = 0; i < COUNT(permissions); i++)
        CHECK(clSetKernelExecInfo(rig.increment, permissions[i], sizeof(yes), &yes));

    start_copy(&rig, second, &staged, sizeof(staged));
    increment_at(&rig, first);
    start_copy(&rig, &staged, second, sizeof(staged));
    CHECK(clFinish(rig.queue));
    REQUIRE(first->last == third);
    expect_bytes(staged.bytes, FIRST_SEED, 1);
    expect_bytes(third->bytes, OTHER_SEED, 1);
    release(&rig, first);
    release(&rig, second);
    release(&rig, third);
    close_rig(&rig);
}

SAMPLE_MAIN(SCENARIO(device_memory), SCENARIO(host_memory), SCENARIO(shared_memory),
            SCENARIO(indirect_linked_list))
