/* What the prescan tells a replay in advance. */
#include "format/call/info.h"
#include "model/prescan/prescan.h"
#include "model/programs/code.h"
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

/* A copy is never freed, so it is kept where a leak checker finds it. */
static struct cltape_prescan *copy;

Test(prescan, an_archived_one_gives_the_same_answers_once_the_original_is_gone)
{
    struct cltape_value none = cltape_list_of(NULL, 0);
    FORGE(script, DEVICE, 1, H(DEVICE, 2), LIST(N(CL_DEVICE_NAME), cltape_text("second")),
          H(PLATFORM, 1), cltape_null);
    FORGE(script, INCLUDES, 1, N(9), H(PROGRAM, 1), cltape_text("/"),
          LIST(LIST(cltape_text("/a.h"), cltape_text("int a;"), none)), LIST(N(7)), none, none);
    FORGE(script, NOTE, 1, N(CLTAPE_NOTE_GAP), cltape_text("a gap"));
    FORGE(script, NOTE, 1, N(CLTAPE_NOTE_CHANGE), cltape_text(""), cltape_text("-DA"));
    CALL(clLinkProgram, WITH(context, H(CONTEXT, 1)), WITH(input_programs, LIST(H(PROGRAM, 1))),
         WITH(options, cltape_text("-O")), WITH(RESULT, H(PROGRAM, 2)));
    script_kernel(1, 0);
    script_buffer(1, 64);
    uint64_t failure = CALL(clFinish, WITH(STATUS, N(CL_INVALID_COMMAND_QUEUE)));
    CALL(clReleaseMemObject, WITH(memobj, H(MEM, 1)));
    CALL(clEnqueueReadBuffer, WITH(command_queue, H(QUEUE, 1)), WITH(buffer, H(MEM, 1)),
         WITH(size, N(64)), WITH(ptr, cltape_address(0x9000)));

    struct cltape_prescan *original = scan();
    guint need_count = original->needs.list->len;
    cr_assert(cltape_code_parameters(
        cltape_program_table_find(&original->program_table, ID(PROGRAM, 1)), "add"));
    struct cltape_archive archive = cltape_archive_write(cltape_prescan_archive, original);
    cltape_prescan_destroy(original);
    copy = cltape_archive_read(cltape_prescan_archive, archive.output->data, archive.output->len);
    cltape_archive_release(&archive);

    struct cltape_recorded_program *compiled =
        cltape_program_table_find(&copy->program_table, ID(PROGRAM, 1));
    const struct cltape_recorded_program *linked =
        cltape_program_table_find(&copy->program_table, ID(PROGRAM, 2));
    cr_assert(linked->inputs->pdata[0] == compiled && g_str_equal(linked->options, "-O"));
    cr_assert_str_eq(linked->texts->pdata[1], "int a;");
    cr_assert_eq(cltape_program_kernels(compiled)[0], g_intern_string("add"));
    cr_assert_str_eq(cltape_code_parameters(compiled, "add"),
                     "global const int *in, global int *out");
    cr_assert_eq(g_array_index(cltape_prescan_anchors(copy, ID(PROGRAM, 1)), uint64_t, 0), 7);
    cr_assert_str_eq(
        cltape_info_text(&g_array_index(copy->devices, struct cltape_recorded_device, 1).info,
                         CL_DEVICE_NAME),
        "second");
    cr_assert_eq(cltape_prescan_result(copy, failure).status, CL_INVALID_COMMAND_QUEUE);
    cr_assert_eq(cltape_lifetimes_last_use(&copy->lifetimes, ID(MEM, 1)), script->records->len);
    cr_assert_eq(cltape_ranges_at(&copy->host_ranges.ranges, 0x9000)->end, 0xa000);
    cr_assert(copy->needs.list->len == need_count && g_str_equal(copy->gaps->pdata[0], "a gap"));
    cr_assert_str_eq(((struct cltape_need *)copy->needs.list->pdata[0])->function->name,
                     "clCreateProgramWithSource");
    cr_assert(g_str_equal(copy->changes.options->str, "-DA ") && strlen(copy->includes_hash) == 40);
}

Test(prescan, a_type_comes_from_the_last_option_that_defines_it)
{
    CALL(clBuildProgram, WITH(program, H(PROGRAM, 1)),
         WITH(options, cltape_text("-DT=int -D \"T=float\" -DUT=short -I my-DT=char -D global")));
    g_autoptr(cltape_prescan) prescan = scan();
    struct cltape_recorded_program *program =
        cltape_program_table_find(&prescan->program_table, ID(PROGRAM, 1));
    g_autofree char *type = cltape_code_find_definition(program, "T=(\\w+)$");
    cr_assert_str_eq(type, "float");
    cr_assert(cltape_code_surely_uses(program, "void") &&
              !cltape_code_surely_uses(program, "global"));
}
