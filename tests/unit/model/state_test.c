/* What the state knows of objects, references, arguments, transfers and builds. */
#include "tests/unit/model/script.h"

TestSuite(state, .init = script_begin, .fini = script_end);

static const struct cltape_recorded_object *find(cltape_id id)
{
    return cltape_held_object(&script_state()->objects, cltape_id_type(id), id);
}

static uint64_t released_by(cltape_id id)
{
    return cltape_released_by(&script_state()->objects, id);
}

static cltape_id allocation_at(uint64_t address)
{
    const struct cltape_recorded_object *allocation =
        cltape_allocation_at(&script_state()->objects, address);
    return allocation ? allocation->id : 0;
}

static struct cltape_kernel_argument argument(uint64_t kernel, size_t index)
{
    return find(ID(KERNEL, kernel))->kernel.arguments[index];
}

static struct cltape_transfer latest_transfer(void)
{
    return script_state()->transfers.latest;
}

/* An object is forgotten at the record after its last release. */
static void move_on(void)
{
    CALL(clFlush, WITH(command_queue, H(QUEUE, 1)));
}

Test(state, an_object_is_held_until_its_last_release)
{
    uint64_t creation = script_buffer(1, 64);
    CALL(clRetainMemObject, WITH(memobj, H(MEM, 1)));
    CALL(clReleaseMemObject, WITH(memobj, H(MEM, 1)));
    CALL(clReleaseMemObject, WITH(memobj, H(MEM, 1)), WITH(STATUS, N(CL_OUT_OF_RESOURCES)));
    const struct cltape_recorded_object *buffer = find(ID(MEM, 1));
    cr_assert(buffer->references == 1 && buffer->created_by == creation);
    cr_assert(buffer->context == ID(CONTEXT, 1) && buffer->memory.size == 64);
    cr_assert_eq(released_by(ID(MEM, 1)), 0);

    uint64_t release = CALL(clReleaseMemObject, WITH(memobj, H(MEM, 1)));
    cr_assert_eq(find(ID(MEM, 1))->released_by, release);
    move_on();
    cr_assert_null(find(ID(MEM, 1)));
    cr_assert_eq(released_by(ID(MEM, 1)), release);
}

Test(state, a_retain_brings_a_released_object_back)
{
    script_buffer(1, 64);
    CALL(clReleaseMemObject, WITH(memobj, H(MEM, 1)));
    CALL(clRetainMemObject, WITH(memobj, H(MEM, 1)));
    const struct cltape_recorded_object *buffer = find(ID(MEM, 1));
    cr_assert(buffer->references == 1 && buffer->is_revived);
    cr_assert_eq(released_by(ID(MEM, 1)), 0);
}

Test(state, a_root_device_is_never_released)
{
    CALL(clReleaseDevice, WITH(device, H(DEVICE, 1)));
    cr_assert_eq(released_by(ID(DEVICE, 1)), 0);
    cr_assert(find(ID(DEVICE, 1))->is_used);
}

Test(state, a_context_counts_the_bytes_of_objects_that_own_their_storage)
{
    script_buffer(1, 64);
    script_buffer(2, 100);
    script_sub_buffer(3, 1);
    script_allocate(1, 0x1000, 1000);
    cr_assert_eq(find(ID(CONTEXT, 1))->bytes_held, 1164);
    CALL(clReleaseMemObject, WITH(memobj, H(MEM, 2)));
    cr_assert_eq(find(ID(CONTEXT, 1))->bytes_held, 1064);
}

Test(state, an_event_belongs_to_its_queue)
{
    CALL(clEnqueueMarker, WITH(command_queue, H(QUEUE, 1)), WITH(event, H(EVENT, 1)));
    const struct cltape_recorded_object *event = find(ID(EVENT, 1));
    cr_assert(event->owner == ID(QUEUE, 1) && event->context == ID(CONTEXT, 1));
}

Test(state, an_address_may_be_allocated_again_before_its_free_returns)
{
    script_allocate(1, 0x1000, 64);
    cr_assert_eq(allocation_at(0x103f), ID(ALLOCATION, 1));
    cr_assert_eq(allocation_at(0x1040), 0);
    struct cltape_call slow = ENTER(clSVMFree, WITH(context, H(CONTEXT, 1)), WITH(THREAD, N(2)),
                                    WITH(svm_pointer, cltape_address(0x1000)));
    script_allocate(2, 0x1000, 64);
    script_leave(slow);
    move_on();
    cr_assert_eq(released_by(ID(ALLOCATION, 1)), slow.number);
    cr_assert_eq(allocation_at(0x1000), ID(ALLOCATION, 2));
}

Test(state, a_clone_starts_with_the_arguments_of_its_original)
{
    script_buffer(1, 64);
    script_buffer(2, 64);
    script_kernel(1, 0);
    uint64_t first = script_set_buffer(1, 0, 1);
    uint64_t refused = CALL(clSetKernelArg, WITH(kernel, H(KERNEL, 1)), WITH(arg_index, N(1)),
                            WITH(STATUS, N(CL_INVALID_ARG_SIZE)));
    script_kernel(2, 1);
    uint64_t second = script_set_buffer(1, 0, 2);
    cr_assert(argument(1, 0).set_by == second && argument(1, 0).object == ID(MEM, 2));
    cr_assert(argument(2, 0).set_by == first && argument(2, 0).object == ID(MEM, 1));
    cr_assert(argument(1, 1).set_by == 0 && argument(1, 1).refused_by == refused);
    cr_assert_eq(find(ID(PROGRAM, 1))->program.kernel_count, 2);
}

Test(state, a_kernel_keeps_its_name_after_its_release)
{
    script_kernel(1, 0);
    CALL(clReleaseKernel, WITH(kernel, H(KERNEL, 1)));
    move_on();
    cr_assert_str_eq(cltape_state_kernel_name(script_state(), ID(KERNEL, 1)), "add");
    cr_assert_eq(find(ID(PROGRAM, 1))->program.kernel_count, 0);
}

Test(state, only_a_writable_mapping_is_written_back)
{
    script_buffer(1, 64);
    script_map(1, CL_MAP_READ, 1, 0x5000);
    cr_assert(latest_transfer().direction == CLTAPE_TO_HOST && latest_transfer().bytes == 32);
    script_unmap(1, 1, 0x5000);
    cr_assert_eq(latest_transfer().direction, CLTAPE_NO_TRANSFER);

    script_map(1, CL_MAP_WRITE_INVALIDATE_REGION, 2, 0x5000);
    cr_assert_eq(latest_transfer().direction, CLTAPE_NO_TRANSFER);
    script_unmap(1, 2, 0x5000);
    struct cltape_transfer transfer = latest_transfer();
    cr_assert(transfer.direction == CLTAPE_TO_DEVICE && transfer.bytes == 32 &&
              transfer.object == ID(MEM, 1));
}

Test(state, a_build_with_a_callback_gets_its_log_from_another_thread)
{
    uint64_t call = CALL(clBuildProgram, WITH(program, H(PROGRAM, 1)), WITH(TICKET, N(7)),
                         WITH(pfn_notify, CLTAPE_OPAQUE));
    cr_assert_null(script_state()->builds.finished);
    FORGE(script, BUILD, 2, H(PROGRAM, 1), H(DEVICE, 1), N(CL_BUILD_ERROR), cltape_text("no"));
    FORGE(script, CALLBACK, 2, N(7), H(PROGRAM, 1), N(0));
    const struct cltape_build *build = script_state()->builds.finished;
    cr_assert(build && build->call == call && cltape_build_failed_later(build));
    cr_assert_str_eq(cltape_build_failure(build)->log, "no");
}

Test(state, a_free_with_a_callback_leaves_the_freeing_to_the_callback)
{
    script_allocate(1, 0x1000, 64);
    CALL(clEnqueueSVMFree, WITH(command_queue, H(QUEUE, 1)), WITH(pfn_free_func, CLTAPE_OPAQUE),
         WITH(svm_pointers, LIST(cltape_address(0x1000))));
    uint64_t own =
        CALL(clSVMFree, WITH(context, H(CONTEXT, 1)), WITH(svm_pointer, cltape_address(0x1000)));
    cr_assert_eq(released_by(ID(ALLOCATION, 1)), own);
}

Test(state, an_unmap_leaves_a_mapping_that_overlaps_it)
{
    script_buffer(1, 64);
    uint64_t first = script_map(1, CL_MAP_READ, 1, 0x5000);
    uint64_t second = script_map(1, CL_MAP_READ, 2, 0x5010);
    cr_assert_eq(cltape_mapping_at(&script_state()->transfers, 0x5010)->call, second);
    script_unmap(1, 2, 0x5010);
    cr_assert_eq(cltape_mapping_at(&script_state()->transfers, 0x5010)->call, first);
    cr_assert_null(cltape_mapping_at(&script_state()->transfers, 0x5020));
}

Test(state, a_description_outlasts_its_object)
{
    script_buffer(1, UINT64_MAX);
    script_sub_buffer(2, 1);
    CALL(clReleaseMemObject, WITH(memobj, H(MEM, 1)));
    CALL(clReleaseMemObject, WITH(memobj, H(MEM, 2)));
    move_on();
    const struct cltape_object_tracker *objects = &script_state()->objects;
    struct cltape_memory parent = cltape_memory_description(objects, ID(MEM, 1));
    cr_assert(parent.id == ID(MEM, 1) && parent.size == UINT64_MAX);
    cr_assert_eq(cltape_memory_description(objects, ID(MEM, 2)).parent, ID(MEM, 1));
    cr_assert_eq(cltape_memory_description(objects, ID(MEM, 3)).id, 0);
}

Test(state, a_clone_keeps_its_own_copy_of_a_value)
{
    script_kernel(1, 0);
    for (uint64_t serial = 2; serial <= 3; serial++) {
        CALL(clSetKernelArg, WITH(kernel, H(KERNEL, 1)),
             WITH(arg_value, cltape_bytes(&serial, sizeof serial)));
        script_kernel(serial, 1);
    }
    CALL(clReleaseKernel, WITH(kernel, H(KERNEL, 1)));
    move_on();
    for (uint64_t serial = 2; serial <= 3; serial++)
        cr_assert_eq(cltape_load(argument(serial, 0).value.bytes, sizeof serial), serial);
}
