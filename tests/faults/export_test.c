/* `cltape export` writes C programs that pass on a good driver and fail on a faulty one. */
#include "tests/harness/faults.h"

SUITE(export);

static void check_export(const char *command, const char *fault)
{
    record("%s", command);
    assert_lacks(export_and_compile(TRACE, "")->err, "warning");
    assert_status(run("cd c && ./a.out"), 0);
    assert_status(run_exported(fault), 1);
}

#define SCENARIO(sample, name)                                       \
    Test(export, sample##_##name)                                    \
    {                                                                \
        check_export(#sample " " #name, "FAULTY_CORRUPT=increment"); \
    }

SCENARIO(async_reads, callback)
SCENARIO(async_writes, filled_behind_user_event)
SCENARIO(invalid_calls, released_but_alive)
SCENARIO(concurrency, finish_released_by_thread)
SCENARIO(host_memory, rectangles_with_holes)
SCENARIO(image_kinds, every_type_mapped)
SCENARIO(program_kinds, binary_round_trip)
SCENARIO(shared_memory, coarse_linked_list)

Test(export, extension_functions)
{
    record("command_buffers launch_copy_fill");
    export_and_compile(TRACE, "");
    assert_status(run("cd c && ./a.out"), 0);
    assert_status(run("cd c && sed -i 's/get_global_id(0)/0/' increment.cl && ./a.out"), 1);
}

Test(export, stores_repeated_data_once)
{
    check_export("growing large_fine_svm 12", "FAULTY_CORRUPT=count:11");
    cr_assert_lt(g_ascii_strtoll(run_ok("rm c/a.out; du -sk c")->out, NULL, 10), 2 << 10);
}

Test(export, a_random_program)
{
    check_export("generator 3", "FAULTY_CORRUPT=seal");
}

Test(export, reads_like_a_program_and_builds_with_cmake)
{
    check_export("pipeline brief", "FAULTY_DROP=clEnqueueReadBuffer");
    const char *program = read_file("c/main.c");
    assert_contains(program, "data_buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 256, ");
    assert_contains(program,
                    "clSetKernelArg(blend_kernel, 2, sizeof(cl_float), &(cl_float){0.5f})");
    assert_contains(read_file("c/scale.cl"), "kernel void blend(");
    run_ok("cmake -S c -B built -G Ninja && cmake --build built && ctest --test-dir built");
    assert_status(run("built/reproducer"), 2);
    assert_contains(run_exported("FAULTY_FAIL=clCreateBuffer:-61")->out, "CL_INVALID_BUFFER_SIZE");
}

Test(export, allows_rounding_only_where_replay_does)
{
    const char *last_bit = "FAULTY_CORRUPT=scale:1:0:0:0";
    check_export("pipeline brief", last_bit);
    assert_status(run_exported(text(OTHER_RELEASE " %s", last_bit)), 0);
    assert_status(run_exported(OTHER_RELEASE " FAULTY_CORRUPT=scale:1:0:2:0"), 1);
    assert_status(run_exported(OTHER_RELEASE " FAULTY_CORRUPT=stir:6:0:0:0"), 1);
    export_and_compile(TRACE, "--exact");
    assert_status(run_exported(text(OTHER_RELEASE " %s", last_bit)), 1);
}

Test(export, allows_as_much_as_rounding_is_measured_to_carry)
{
    record_kernel("zeroed",
                  "kernel void compute(global float *out) { int i = get_global_id(0);"
                  "out[i] = sqrt(1e6f + i + 0.5f) - 999; }",
                  "", 1);
    export_and_compile(TRACE, "");
    assert_status(run_exported(OTHER_RELEASE " FAULTY_CORRUPT=compute:1:0:1:1"), 0);
    assert_status(run_exported(OTHER_RELEASE " FAULTY_CORRUPT=compute:1:0:2:0"), 1);
    record_kernel("zeroed", "kernel void compute(global float *out) { out[get_global_id(0)] = 1; }",
                  "", 1);
    export_and_compile(TRACE, "");
    assert_status(run_exported(OTHER_RELEASE " FAULTY_CORRUPT=compute:1:0:0:0"), 1);
}

static void export_launch(const char *source)
{
    record_kernel("zeroed", source, "", 1);
    run_ok("cltape extract " TRACE " --call %lld -o one.cltape", launch_id("compute", 1));
    export_and_compile("one.cltape", "");
    assert_text(run_ok("cd c && ls *.[ch] *.cl")->out, "compute.cl\nmain.c\n");
    cr_assert_leq(count_occurrences(read_file("c/main.c"), "\n"), 120);
    assert_status(run_exported(""), 0);
}

Test(export, one_launch_on_buffers_is_one_short_file_that_judges_alike)
{
    export_launch("kernel void compute(global float *out) { int i = get_global_id(0);"
                  "out[i] = sqrt(1e6f + i + 0.5f) - 999; }");
    assert_status(run_exported("FAULTY_CORRUPT=compute:1:0:0:0"), 1);
    assert_status(run_exported(OTHER_RELEASE " FAULTY_CORRUPT=compute:1:0:1:1"), 0);
    assert_status(run_exported(OTHER_RELEASE " FAULTY_CORRUPT=compute:1:0:2:0"), 1);
    export_launch(COMPUTE("out[i] = i;"));
    assert_contains(run_exported(OTHER_RELEASE " FAULTY_CORRUPT=compute:1:0:8:0")->out,
                    "byte 8: expected 2, got 3");
    assert_status(run_exported("FAULTY_DROP=clEnqueueReadBuffer"), 1);
    assert_status(run_exported("FAULTY_EXIT=clFinish FAULTY_EXIT_STATUS=0"), 1);
    assert_contains(run_exported("FAULTY_FAIL=clEnqueueNDRangeKernel:-5")->out,
                    "CL_OUT_OF_RESOURCES");
    assert_status(run("cd c && ./a.out 'no such device'"), 2);
    run_ok("cmake -S c -B built -G Ninja && cmake --build built && ctest --test-dir built");
}

Test(export, leaves_out_uninitialised_bytes_and_no_others)
{
    record_kernel(
        "fresh", "kernel void compute(global uint *out) { out[2 * get_global_id(0)] = 7; }", "", 1);
    fixture_fill_fresh_memory(0xaa);
    export_and_compile(TRACE, "");
    assert_status(run_exported(""), 0);
    assert_status(run_exported("FAULTY_CORRUPT=compute:1:0:800"), 1);
}

#define LOSES_WRITES "POCL_EXTRA_BUILD_FLAGS=-DBROKEN"

Test(export, does_not_leave_out_what_the_target_loses)
{
    fixture_fill_fresh_memory(0x55);
    record_kernel("fresh",
                  "kernel void compute(global uint *out) {\n"
                  "#ifdef BROKEN\n if (get_global_id(0) > 99) return;\n#endif\n"
                  "for (int j = 0; j < 7; j++) out[8 * get_global_id(0) + j] = 7; }",
                  "", 1);
    fixture_fill_fresh_memory(0xaa);
    export_and_compile(TRACE, "--on pocl.icd," LOSES_WRITES);
    assert_status(run_exported(""), 0);
    assert_status(run_exported(LOSES_WRITES), 1);
}

static void bless_and_export(void)
{
    run_ok("cltape bless " TRACE " --on pocl.icd -o blessed.cltape");
    export_and_compile("blessed.cltape", "");
    assert_status(run_exported(""), 0);
}

Test(export, checks_what_a_blessing_kept_of_unread_objects)
{
    static const char *const scenarios[] = {"unread_released", "unread_allocation"};
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        record("fresh_memory %s", scenarios[i]);
        bless_and_export();
        assert_status(run_exported("FAULTY_CORRUPT=count"), 1);
    }
}

Test(export, gives_new_objects_the_contents_that_they_had_when_blessed)
{
    record("fresh_memory stale_scratch");
    fixture_fill_fresh_memory(0xaa);
    bless_and_export();
    assert_status(run_exported("FAULTY_SKIP=count"), 1);
}

Test(export, checks_the_blessed_printf_text)
{
    record_kernel("zeroed",
                  "#ifndef ERROR\n#define ERROR 0\n#endif\n"
                  "kernel void compute(global int *out) {\n"
                  "printf(\"%d: %f\\n\", (int)get_global_id(0), 10.0f + ERROR); }",
                  "", 1);
    bless_and_export();
    assert_status(run_exported("POCL_EXTRA_BUILD_FLAGS=-DERROR=1e-5f"), 1);
    assert_status(run_exported(OTHER_RELEASE " POCL_EXTRA_BUILD_FLAGS=-DERROR=1e-5f"), 0);
    assert_status(run_exported(OTHER_RELEASE " POCL_EXTRA_BUILD_FLAGS=-DERROR=1"), 1);
    assert_status(run_exported("FAULTY_SKIP=compute"), 1);
}

Test(export, keeps_text_as_text_and_takes_included_files_along)
{
    run_ok("mkdir headers");
    write_file("headers/value.h", "#define VALUE 7\n");
    const char *options = text("-I%s/headers -DA=\");abort();\" -DB=?\?! -DC=%%n*/ -DD=\\é",
                               g_strchomp((char *)run_ok("pwd")->out));
    record_kernel("zeroed",
                  "#include \"value.h\"\nkernel void compute(global uint *out) { *out = VALUE; }",
                  options, 1);
    run_ok("rm -r headers && mv " TRACE " 'a?\?\n#error.cltape'");
    export_and_compile("a*.cltape", "");
    assert_contains(read_file("c/main.c"),
                    "-DA=\\\");abort();\\\" -DB=\\?\\?! -DC=%n*/ -DD=\\\\\\303\\251\"");
    assert_status(run("mv c moved && cd moved && ./a.out"), 0);
}

Test(export, loses_no_file_and_leaves_none_after_a_refusal)
{
    record("looked_up native_kernel");
    const struct run *refusal = run("cltape export " TRACE " --c c");
    assert_status(refusal, 2);
    assert_contains(refusal->err, "cannot become a C program");
    cr_assert_not(file_exists("c"));
    assert_contains(run("cltape export " TRACE " --c .")->err, "not empty");
    assert_contains(run("cltape export " TRACE " --timeline " TRACE)->err, "would be lost");
    assert_status(run("cltape export " TRACE), 2);
}

Test(export, a_device_that_lacks_something_has_not_failed)
{
    const char *scenarios[][2] = {{"pipeline doubles", "cl_khr_fp64"},
                                  {"async_reads barrier_out_of_order", "out-of-order queues"}};
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        record("%s", scenarios[i][0]);
        export_and_compile(TRACE, "");
        assert_status(run_exported(""), 0);
        const struct run *refusal =
            run("cd c && env $FOREIGN OCL_ICD_VENDORS=rusticl.icd RUSTICL_ENABLE=llvmpipe ./a.out");
        if (refusal->status == 0)
            cr_skip_test("this rusticl has %s", scenarios[i][1]);
        assert_status(refusal, 2);
        assert_contains(refusal->out, text("lacks %s", scenarios[i][1]));
    }
}

Test(export, a_timeline_has_threads_and_launches)
{
    record("concurrency workers_with_own_queues");
    run_ok("cltape export " TRACE " --timeline t.json");
    json_t *events = value_at(json_of(run_ok("cat t.json")), "traceEvents");
    long long calls = 0, launches = 0, threads = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i);
        bool is_slice = g_str_equal(text_at(event, "ph"), "X");
        cr_assert(!is_slice || json_real_value(value_at(event, "dur")) >= 0);
        calls += is_slice && g_str_has_prefix(text_at(event, "name"), "cl");
        launches += g_str_equal(text_at(event, "name"), "increment");
        threads += !is_slice && g_str_has_prefix(text_at(event, "args.name"), "thread ");
    }
    assert_number(calls, query_number("SELECT count(*) FROM calls"));
    assert_number(launches, count_calls("clEnqueueNDRangeKernel"));
    assert_number(threads, query_number("SELECT count(DISTINCT thread) FROM calls"));
}
