/* What the prescan tells a replay in advance. */
#include "model/prescan/prescan.h"
#include "tests/unit/model/script.h"

TestSuite(prescan, .init = script_begin, .fini = script_end);

static struct cltape_prescan *scan(void)
{
    struct cltape_error error;
    struct cltape_prescan *prescan = cltape_prescan_create(script_save(), &error);
    cr_assert(prescan, "%s", error.message);
    return prescan;
}

static uint64_t last_use(cltape_id object)
{
    g_autoptr(cltape_prescan) prescan = scan();
    return cltape_lifetimes_last_use(&prescan->lifetimes, object);
}

Test(prescan, only_a_use_without_a_reference_is_late)
{
    script_buffer(1, 64);
    script_map(1, CL_MAP_READ, 1, 0x5000);
    CALL(clReleaseMemObject, WITH(memobj, H(MEM, 1)));
    CALL(clRetainMemObject, WITH(memobj, H(MEM, 1)), WITH(STATUS, N(CL_INVALID_MEM_OBJECT)));
    cr_assert_eq(last_use(ID(MEM, 1)), 0);
    script_unmap(1, 1, 0x5000);
    cr_assert_eq(last_use(ID(MEM, 1)), script->records->len);
}

Test(prescan, a_retain_does_not_make_up_for_a_release_too_many)
{
    script_buffer(1, 64);
    CALL(clReleaseMemObject, WITH(memobj, H(MEM, 1)));
    CALL(clReleaseMemObject, WITH(memobj, H(MEM, 1)));
    CALL(clRetainMemObject, WITH(memobj, H(MEM, 1)));
    script_map(1, CL_MAP_READ, 1, 0x5000);
    cr_assert_eq(last_use(ID(MEM, 1)), script->records->len);
}

Test(prescan, a_link_callback_may_release_the_program_before_the_link_returns_it)
{
    struct cltape_call link = ENTER(clLinkProgram, WITH(context, H(CONTEXT, 1)), WITH(TICKET, N(1)),
                                    WITH(pfn_notify, CLTAPE_OPAQUE), WITH(RESULT, H(PROGRAM, 2)));
    FORGE(script, CALLBACK, 1, N(1), H(PROGRAM, 2), N(0));
    CALL(clReleaseProgram, WITH(program, H(PROGRAM, 2)));
    script_leave(link);
    CALL(clGetProgramInfo, WITH(program, H(PROGRAM, 2)));
    cr_assert_eq(last_use(ID(PROGRAM, 2)), script->records->len);
}

Test(prescan, a_read_of_a_released_buffer_still_gets_host_memory)
{
    script_buffer(1, 64);
    CALL(clReleaseMemObject, WITH(memobj, H(MEM, 1)));
    CALL(clEnqueueReadBuffer, WITH(command_queue, H(QUEUE, 1)), WITH(buffer, H(MEM, 1)),
         WITH(size, N(64)), WITH(ptr, cltape_address(0x9000)));
    g_autoptr(cltape_prescan) prescan = scan();
    cr_assert(cltape_ranges_at(&prescan->host_ranges.ranges, 0x9000));
    cr_assert(!cltape_ranges_at(&prescan->host_ranges.ranges, 0xa000));
}

Test(prescan, what_a_sub_device_needs_is_asked_of_its_root)
{
    struct cltape_value none = cltape_list_of(NULL, 0);
    FORGE(script, DEVICE, 1, H(DEVICE, 2), none, H(PLATFORM, 1), cltape_null);
    FORGE(script, DEVICE, 1, H(DEVICE, 3), none, H(PLATFORM, 1), H(DEVICE, 2));
    CALL(clCreateCommandQueue, WITH(context, H(CONTEXT, 1)), WITH(device, H(DEVICE, 3)),
         WITH(RESULT, H(QUEUE, 2)));
    script_kernel(1, 0);
    uint64_t launch =
        CALL(clEnqueueNDRangeKernel, WITH(command_queue, H(QUEUE, 2)), WITH(kernel, H(KERNEL, 1)),
             WITH(global_work_size, LIST(N(512))), WITH(local_work_size, LIST(N(128))));
    g_autoptr(cltape_prescan) prescan = scan();
    const struct cltape_need *need = prescan->needs.list->pdata[prescan->needs.list->len - 1];
    cr_assert(need->call == launch && need->device == ID(DEVICE, 2));
    cr_assert(need->detail == CL_DEVICE_MAX_WORK_GROUP_SIZE && need->amount == 128);
    cr_assert_str_eq(need->name, "add");
}
