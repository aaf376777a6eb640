/* Quirk rules: reading them, matching them, and what they do. */
#include "tests/harness/harness.h"

SUITE(quirks);

#define ACME OTHER_VENDOR ",FAULTY_DEVICE_VENDOR=Acme Inc,FAULTY_DRIVER_VERSION=20.10.3 (beta)"
#define HEAD "[mine]\nreason = It is broken\nsource = a test\n"
#define WITH_RULES "--quirks rules.ini"

static void write_rule(const char *lines)
{
    write_file("rules.ini", text(HEAD "%s\n", lines));
}

static const char *rules_of_acme(void)
{
    return listed(
        json_of(run_ok("cltape devices --json " WITH_RULES " --on \"$FAULTY\",'" ACME "'")),
        "0.quirks");
}

/* The rule must fire and cure the fault, which --no-quirks brings back. */
static json_t *check_cure(const char *lines, const char *variables, const char *options,
                          const char *without)
{
    write_rule(lines);
    json_t *report =
        assert_verdict(replay_on_faulty_with(variables, text(WITH_RULES " %s", options)), "match");
    assert_contains(listed(report, "quirks"), "\"mine\"");
    json_t *bare = assert_verdict(
        replay_on_faulty_with(variables, text(WITH_RULES " --no-quirks %s", options)), without);
    assert_number(length_at(bare, "quirks"), 0);
    return report;
}

Test(quirks, each_condition_can_hold_and_can_fail)
{
    static const char *const conditions[][2] = {
        {"platform = ACME cl", "platform = ^CL"},
        {"device = other | x1*0$", "device = !x100"},
        {"vendor = acme inc", "vendor = AMD"},
        {"version = >= 20.9, < 21", "version = < 20.9"},
        {"version = 19 | 20.2-20.10", "version = 20.1"},
        {"os = linux", "os = Windows"},
        {"type = CPU", "type = gpu"},
        {"extension = CL_KHR_FP64", "extension = cl_khr_fp"},
        {"vendor = acme\nvendor = inc", "vendor = acme\nos = windows"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(conditions); i++) {
        write_rule(text("warn = Beware\n%s", conditions[i][0]));
        assert_contains(rules_of_acme(), "Beware");
        write_rule(text("warn = Beware\n%s", conditions[i][1]));
        assert_text(rules_of_acme(), "[]");
    }
}

Test(quirks, a_bad_file_gets_its_line_and_the_cause)
{
    static const char *const files[][2] = {
        {HEAD "warn = x\nvendro = Acme\n", "rules.ini:5: there is no key 'vendro'"},
        {HEAD "\nflush_every = often\n", "rules.ini:5: bad flush_every"},
        {HEAD "version = new\n", "rules.ini:4: bad version"},
        {HEAD "substitute = clFinish\n", "rules.ini:4: bad substitute"},
        {HEAD "kernel = blur, sharpen\n", "rules.ini:4: bad kernel"},
        {HEAD "extension = cl_khr_fp16 cl_khr_fp64\n", "rules.ini:4: bad extension"},
        {HEAD "type = cpu | graphics\n", "rules.ini:4: bad type"},
        {HEAD "warn = x\nkernel = a\nkernel = b\n", "rules.ini:1: rule [mine] has kernel lines"},
        {HEAD "no sign here\n", "rules.ini:4: expected"},
        {HEAD "vendor = Acme\n", "rules.ini:1: rule [mine] has no action"},
        {HEAD "fallback = yes\n", "rules.ini:1: rule [mine] needs a kernel"},
        {"; nothing\n[bare]\nwarn = x\n", "rules.ini:2: rule [bare] needs a reason"},
        {"warn = x\n", "rules.ini:1: 'warn' comes before any heading"},
        {HEAD "warn = x\n" HEAD, "rules.ini:5: rule [mine] needs a name of its own"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        write_file("rules.ini", files[i][0]);
        const struct run *listing = run("cltape devices " WITH_RULES);
        assert_status(listing, 2);
        assert_contains(listing->err, files[i][1]);
    }
    assert_status(run("cltape devices --quirks missing.ini"), 2);
}

Test(quirks, a_file_saved_on_windows_reads_the_same)
{
    static const char *const savers[] = {
        "sed 's/$/\\r/'", "sed '1s/^/\\xef\\xbb\\xbf/; s/$/\\r/'", "iconv -f UTF-8 -t UTF-16",
        "iconv -f UTF-8 -t WINDOWS-1252", "sed 's/^/  /; s/^  vendor/VENDOR/'"};
    write_rule(text("vendor = Acme ; the only one\nwarn = Gef\xc3\xa4hrlich%0300d", 7));
    const char *clean = rules_of_acme();
    assert_contains(clean, "0007");
    run_ok("mv rules.ini clean.ini");
    for (size_t i = 0; i < G_N_ELEMENTS(savers); i++) {
        run_ok("%s <clean.ini >rules.ini", savers[i]);
        assert_text(rules_of_acme(), clean);
    }
}

Test(quirks, info_shows_those_of_the_recorded_device)
{
    record(ON_FAULTY "FAULTY_PLATFORM_NAME=rusticl FAULTY_DEVICE_VENDOR=AMD "
                     "FAULTY_DRIVER_VERSION=23.2 everyday two_kernels");
    assert_contains(listed(trace_info(), "quirks"), "rusticl-radeonsi-black-output");
    assert_contains(run_ok("cltape info " TRACE)->out, "come out black");
    assert_lacks(run_ok("cltape devices")->out, "come out black");
}

Test(quirks, a_warning_fires_only_for_kernels_that_the_trace_has)
{
    record("everyday two_kernels");
    write_rule("kernel = SQU*\nwarn = Beware");
    assert_contains(run_ok("cltape replay " TRACE " " WITH_RULES)->out, "Beware");
    write_rule("kernel = squ\nwarn = Beware");
    assert_lacks(run_ok("cltape replay " TRACE " " WITH_RULES)->out, "Beware");
}

Test(quirks, a_warning_fires_only_for_a_trace_that_uses_what_it_is_about)
{
    static const char *const cases[][3] = {
        {"clEnqueueFillBuffer", "buffer_transfers fill", "buffer_transfers read_rect"},
        {"launches", "everyday two_kernels", "everyday three_calls"},
        {"padded_images", "image_transfers create", "image_kinds samplers"},
        {"images_from_buffers", "image_kinds line_from_buffer", "image_transfers create"},
        {"writes_from_pending_reads", "async_writes filled_then_overwritten", "async_reads finish"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_rule(text("uses = %s\nwarn = Beware", cases[i][0]));
        record("%s", cases[i][1]);
        assert_contains(run_ok("cltape replay " TRACE " " WITH_RULES)->out, "Beware");
        assert_contains(run_ok("cltape info " TRACE " " WITH_RULES)->out, "Beware");
        record("%s", cases[i][2]);
        assert_lacks(run_ok("cltape replay " TRACE " " WITH_RULES)->out, "Beware");
        assert_lacks(run_ok("cltape info " TRACE " " WITH_RULES)->out, "Beware");
    }
}

Test(quirks, a_plain_trace_gets_no_shipped_warning_about_other_features)
{
    const char *oclgrind = "FAULTY_PLATFORM_NAME=Oclgrind,FAULTY_DRIVER_VERSION=21.10";
    record(ON_FAULTY "FAULTY_DRIVER_VERSION=3.1 everyday two_kernels");
    assert_text(listed(trace_info(), "quirks"), "[]");
    assert_text(listed(assert_verdict(replay_on_faulty("%s", oclgrind), "match"), "quirks"), "[]");
    record("image_transfers create");
    assert_contains(listed(assert_verdict(replay_on_faulty("%s", oclgrind), "match"), "quirks"),
                    "oclgrind-padded-images");
}

Test(quirks, a_rule_without_effect_says_why)
{
    static const char *const cases[][2] = {
        {"replace_source = no such text => x", "replace_source finds no 'no such text'"},
        {"device = Acme\nadd_options = -w", "'device = Acme' does not hold"},
        {"kernel = blur\nadd_options = -w", "has no kernel that it names"},
        {"uses = image_arrays\nadd_options = -w", "does not use what it names"},
        {"remove_options = -DNONE", "found nothing to change"},
    };
    record("everyday two_kernels");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        write_rule(cases[i][0]);
        assert_contains(run_ok("cltape replay " TRACE " " WITH_RULES)->out, cases[i][1]);
    }
    write_rule("flush_every = 1");
    assert_text(listed(assert_verdict(replay_with(WITH_RULES), "match"), "notes"), "[]");
}

Test(quirks, a_condition_as_people_type_it_holds_or_is_refused)
{
    static const char *const holding[] = {"device = \u201cAcme X100\u201d",
                                          "device = Acme // the new one",
                                          "version = \u2265 20.9 # and later"};
    static const char *const refused[][2] = {{"device = llvmpipe, Acme", "put | between"},
                                             {"version = 20,10", "write a point"}};
    for (size_t i = 0; i < G_N_ELEMENTS(holding); i++) {
        write_rule(text("warn = Beware\n%s", holding[i]));
        assert_contains(rules_of_acme(), "Beware");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        write_rule(text("warn = Beware\n%s", refused[i][0]));
        const struct run *listing = run("cltape devices " WITH_RULES);
        assert_status(listing, 2);
        assert_matches(listing->err, "rules.ini:5: ");
        assert_contains(listing->err, refused[i][1]);
    }
}

#define SCALED                                                                                     \
    "#ifndef FIXED\n#ifdef BROKEN\n#define SCALE 3\n#endif\n#endif\n#ifndef SCALE\n#define SCALE " \
    "1\n#endif\n"                                                                                  \
    "kernel void compute(global int *out) { out[get_global_id(0)] = SCALE; }"

Test(quirks, options_and_sources_are_changed)
{
    static const char *const cures[] = {
        "add_options = -DFIXED", "kernel = compute\nreplace_options = -DOTHER => -DFIXED",
        "prepend_source = #undef BROKEN", "replace_source = SCALE 3 => SCALE 1"};
    record_kernel("zeroed", SCALED, "-DOTHER", 1);
    for (size_t i = 0; i < G_N_ELEMENTS(cures); i++)
        check_cure(cures[i], "POCL_EXTRA_BUILD_FLAGS=-DBROKEN", "", "mismatch");
    write_rule("kernel = another\nadd_options = -DBROKEN");
    assert_number(length_at(assert_verdict(replay_with(WITH_RULES), "match"), "quirks"), 0);

    record_kernel("zeroed", SCALED, "-DBROKEN", 1);
    write_rule("remove_options = -DBRO*");
    assert_verdict(replay_with(WITH_RULES), "mismatch");
}

Test(quirks, limits_and_capabilities_are_overridden)
{
    record_kernel("zeroed", "kernel void compute(global double *out) { *out = 1; }", "", 64);
    check_cure("add_extensions = cl_khr_fp64", "FAULTY_HIDE_EXTENSIONS=cl_khr_fp64", "",
               "unsupported");
    write_rule("max_work_group_size = 32");
    assert_contains(text_at(assert_verdict(replay_with(WITH_RULES), "unsupported"), "reason"),
                    "is 32");
}

Test(quirks, flags_are_cleared)
{
    record("portability out_of_order_queue");
    write_rule("clear_queue_flags = CL_QUEUE_PROFILING_ENABLE");
    assert_contains(
        listed(assert_verdict(replay_with(WITH_RULES " --db results.db"), "match"), "adaptations"),
        "CL_QUEUE_PROFILING_ENABLE is cleared");
    assert_contains(run_ok("cltape errors results.db --all")->out,
                    "CL_PROFILING_INFO_NOT_AVAILABLE");
    record("buffer_transfers use_host_memory");
    write_rule("clear_mem_flags = CL_MEM_USE_HOST_PTR");
    assert_contains(listed(assert_verdict(replay_with(WITH_RULES), "match"), "adaptations"),
                    "CL_MEM_USE_HOST_PTR is cleared");
}

Test(quirks, queues_are_flushed_or_finished)
{
    record("everyday two_kernels");
    write_rule("flush_every = 2");
    assert_number(number_at(assert_verdict(
                                replay_on_faulty_with("FAULTY_CRASH=clFlush", WITH_RULES), "crash"),
                            "first.call"),
                  call_id("clEnqueueNDRangeKernel", 2));
    write_rule("kernel = square\nfinish_every = 1");
    assert_number(
        number_at(
            assert_verdict(replay_on_faulty_with("FAULTY_CRASH=clFinish", WITH_RULES), "crash"),
            "first.call"),
        call_id("clEnqueueNDRangeKernel", 1));
}

Test(quirks, calls_are_substituted)
{
    static const char *const cases[][2] = {{"fill", "clEnqueueFillBuffer"},
                                           {"read_rect", "clEnqueueReadBufferRect"},
                                           {"write_rect", "clEnqueueWriteBufferRect"},
                                           {"copy_rect", "clEnqueueCopyBufferRect"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        record("buffer_transfers %s", cases[i][0]);
        check_cure(text("substitute = %s", cases[i][1]), text("FAULTY_DROP=%s", cases[i][1]), "",
                   "mismatch");
    }
}

Test(quirks, pocl_3_1_gets_its_include_folders_unquoted)
{
    run_ok("mkdir 'my headers' && echo '#define VALUE 7' >'my headers/value.h'");
    write_file("compute.cl",
               "#include \"value.h\"\nkernel void compute(global int *out) { *out = VALUE; }");
    if (try_record("env OCL_ICD_VENDORS=rusticl.icd RUSTICL_ENABLE=llvmpipe kernel_file zeroed "
                   "compute.cl '-I\"my headers\"' 1")
            ->status)
        cr_skip_test("this rusticl ignores quoted folders too");
    assert_contains(
        listed(assert_verdict(replay_on_faulty("FAULTY_DRIVER_VERSION=3.1"), "match"), "quirks"),
        "pocl-quoted-include");
}

SUITE(fallback);

#define ON_POCL "--fallback pocl.icd"

Test(fallback, a_miscomputed_kernel_runs_elsewhere_and_the_others_do_not)
{
    record("everyday two_kernels");
    json_t *report = check_cure("device = Acme\nkernel = add\nfallback = yes",
                                ACME ",FAULTY_CORRUPT=add", ON_POCL, "mismatch");
    assert_contains(listed(report, "adaptations"), "kernel add runs on the fallback device");
    assert_verdict(replay_on_faulty_with(ACME ",FAULTY_CORRUPT=square", WITH_RULES " " ON_POCL),
                   "mismatch");

    report =
        assert_verdict(replay_on_faulty_with(ACME ",FAULTY_CORRUPT=add", WITH_RULES), "mismatch");
    assert_contains(listed(report, "notes"), "--fallback");
    assert_verdict(replay_on_faulty_with(ACME, WITH_RULES " --fallback \"$FAULTY\""),
                   "unsupported");
}

Test(fallback, cannot_have_libraries_of_its_own)
{
    record("everyday two_kernels");
    write_rule("kernel = add\nfallback = yes");
    const struct run *refused = run("cltape replay " TRACE " " WITH_RULES
                                    " --on \"$FAULTY\" --fallback pocl.icd,LD_LIBRARY_PATH=/a");
    cr_assert_eq(refused->status, 2);
    assert_contains(refused->err, "--fallback sets LD_LIBRARY_PATH");
    assert_verdict(replay_on_faulty_with("FAULTY_CORRUPT=add,LD_LIBRARY_PATH=/a",
                                         WITH_RULES " --fallback pocl.icd,LD_LIBRARY_PATH=/a"),
                   "match");
}

Test(fallback, a_fault_on_the_fallback_device_is_found)
{
    record("everyday two_kernels");
    write_rule("kernel = add\nfallback = yes");
    assert_verdict(
        replay_with("--on pocl.icd " WITH_RULES " --fallback \"$FAULTY,FAULTY_CORRUPT=square\""),
        "match");
    assert_verdict(
        replay_with("--on pocl.icd " WITH_RULES " --fallback \"$FAULTY,FAULTY_CORRUPT=add\""),
        "mismatch");
}

Test(fallback, every_kind_of_argument_is_carried_to_another_driver)
{
    static const char *const commands[] = {
        "image_kinds samplers",           "host_memory overlapping_sub_buffers",
        "identities handle_as_scalar",    "shared_memory coarse_mapped",
        "command_buffers run_repeatedly", "program_kinds binary_round_trip"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        record("%s", commands[i]);
        write_rule("device = Acme\nkernel = *\nfallback = yes");
        assert_verdict(
            replay_on_faulty_with(ACME ",FAULTY_SKIP=*", WITH_RULES " --fallback " RUSTICL),
            "match");
    }
}
