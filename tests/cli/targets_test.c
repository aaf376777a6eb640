/* Choosing where to replay, and listing devices. The faulty driver is set to corrupt a result, so
 * the verdict tells which driver was taken. */
#include "tests/harness/harness.h"

SUITE(targets);

#define CORRUPTING "FAULTY_CORRUPT=add"
#define DISGUISED \
    "FAULTY_PLATFORM_NAME=Counting,FAULTY_DEVICE_NAME=Abacus,FAULTY_DEVICE_TYPE=gpu," CORRUPTING

static void install_both_drivers(void)
{
    run_ok("mkdir both && cp \"$FAULTY\" /etc/OpenCL/vendors/pocl.icd both");
}

static void prepare(void)
{
    install_both_drivers();
    record("everyday two_kernels");
}

static void assert_takes_faulty(const char *target)
{
    assert_verdict(replay_with("--on \"%s\"", target), "mismatch");
}

static void assert_takes_pocl(const char *target)
{
    assert_verdict(replay_with("--on \"%s\"", target), "match");
}

Test(targets, a_driver_in_each_form)
{
    prepare();
    run_ok("mkdir -p folder prefix/etc/OpenCL/vendors && cp \"$FAULTY\" here.icd && "
           "cp here.icd folder && cp here.icd prefix/etc/OpenCL/vendors && "
           "cp \"$(cat here.icd)\" here.so");
    assert_takes_faulty("here.icd," CORRUPTING);
    assert_takes_faulty("./here.icd," CORRUPTING);
    assert_takes_faulty("folder/," CORRUPTING);
    assert_takes_faulty("./prefix," CORRUPTING);
    assert_takes_faulty("here.so," CORRUPTING);
    assert_takes_faulty("$PWD/here.so," CORRUPTING);
    assert_takes_pocl("pocl.icd," CORRUPTING);
}

Test(targets, a_named_driver_is_the_only_one_loaded)
{
    prepare();
    assert_verdict(run("OCL_ICD_VENDORS=$PWD/both OCL_ICD_FILENAMES=$(cat \"$FAULTY\") "
                       "FAULTY_CRASH=init cltape replay " TRACE " --json --on pocl.icd"),
                   "match");
}

Test(targets, parts_come_in_any_order)
{
    prepare();
    assert_takes_faulty(DISGUISED ",both/,abacus");
    assert_takes_faulty("abacus," DISGUISED ",both/");
}

Test(targets, a_device_by_type)
{
    prepare();
    assert_takes_faulty("both/,gpu," DISGUISED);
    assert_takes_pocl("both/,cpu," DISGUISED);
}

Test(targets, a_device_by_part_of_a_name_in_any_case)
{
    prepare();
    assert_takes_faulty("both/,BACU," DISGUISED);
    assert_takes_faulty("both/,counting," DISGUISED);
    assert_takes_pocl("both/,PORTABLE," DISGUISED);
}

Test(targets, a_device_by_its_number)
{
    prepare();
    json_t *listing = json_of(run_ok("cltape devices --json --on both/," DISGUISED));
    assert_number(length_at(listing, ""), 2);
    for (int i = 0; i < 2; i++) {
        json_t *device = value_at(listing, text("%d", i));
        bool faulty = g_str_equal(text_at(device, "name"), "Abacus");
        assert_verdict(replay_with("--on both/,%lld," DISGUISED, number_at(device, "number")),
                       faulty ? "mismatch" : "match");
    }
}

Test(targets, without_one_the_most_similar_device_is_taken_and_named)
{
    const char *environment = "env OCL_ICD_VENDORS=$PWD/both FAULTY_DEVICE_NAME=Abacus "
                              "FAULTY_DEVICE_TYPE=gpu " CORRUPTING;
    prepare();
    assert_verdict(run("%s cltape replay " TRACE " --json", environment), "match");

    record(ON_FAULTY "FAULTY_DEVICE_NAME=Abacus FAULTY_DEVICE_TYPE=gpu everyday two_kernels");
    const struct run *replay = run("%s cltape replay " TRACE " 2>&1", environment);
    assert_status(replay, 1);
    assert_contains(replay->out, "Abacus");
}

Test(targets, devices_are_listed)
{
    install_both_drivers();
    const char *both = run_ok("cltape devices --on both/," DISGUISED)->out;
    assert_contains(both, "Portable Computing Language");
    assert_contains(both, "Abacus");
    const char *one = run_ok("cltape devices --on both/,gpu," DISGUISED)->out;
    assert_lacks(one, "Portable Computing Language");
    assert_contains(one, "Abacus");
}

/* Beside PoCL the broken driver is passed over, and alone it cannot run the trace. */
static void check_skipped(const char *fault, const char *reason)
{
    prepare();
    const struct run *listing = run_ok("cltape devices --on both/,%s 2>&1", fault);
    assert_contains(listing->out, "Portable Computing Language");
    assert_matches(listing->out, text("(?s)skipped.*(%s)", reason));

    assert_takes_pocl(text("both/,%s," CORRUPTING, fault));
    json_t *report = assert_verdict(replay_on_faulty("%s", fault), "unsupported");
    assert_matches(json_as_text(report), reason);
}

#define SKIPPED(name, fault, reason)     \
    Test(targets, skips_a_driver_##name) \
    {                                    \
        check_skipped(fault, reason);    \
    }

SKIPPED(that_fails_to_start, "FAULTY_FAIL=init:-6", "no platform|CL_OUT_OF_HOST_MEMORY")
SKIPPED(that_crashes_at_start, "FAULTY_CRASH=init", "crash|SEGV|Segmentation")
SKIPPED(that_exits_at_start, "FAULTY_EXIT=init", "exit")
SKIPPED(that_cannot_list_devices, "FAULTY_FAIL=clGetDeviceIDs:-6", "CL_OUT_OF_HOST_MEMORY")
SKIPPED(that_crashes_describing_a_device, "FAULTY_CRASH=clGetDeviceInfo", "crash|SEGV|Segmentation")
SKIPPED(that_cannot_describe_a_device, "FAULTY_FAIL=clGetDeviceInfo:-5", "CL_OUT_OF_RESOURCES")

Test(targets, skips_a_driver_that_hangs_at_start)
{
    prepare();
    assert_verdict(replay_with("--timeout 5 --on both/,FAULTY_HANG=init"), "match");
}

Test(targets, skips_a_driver_whose_library_is_gone)
{
    prepare();
    write_file("both/faulty.icd", "libuninstalled.so\n");
    assert_matches(run_ok("cltape devices --on both/ 2>&1")->out, "(?s)skipped.*libuninstalled");
    assert_takes_pocl("both/");
}

/* Whichever step fails, what was made so far is torn down without a crash. */
Test(targets, half_made_state_is_torn_down_safely)
{
    const char *const steps[] = {"clCreateContext", "clCreateCommandQueue",
                                 "clCreateProgramWithSource", "clBuildProgram", "clCreateBuffer"};
    prepare();
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        const struct run *replay = replay_on_faulty("FAULTY_FAIL=%s:-6", steps[i]);
        assert_matches(text_at(json_of(replay), "verdict"), "^(mismatch|unsupported)$");
        assert_contains(replay->out, "CL_OUT_OF_HOST_MEMORY");
    }
}

/* The library turns on a fault of the driver's, which shows only if it is loaded first. */
Test(targets, may_preload_a_library)
{
    g_setenv("ASAN_OPTIONS", text("%s:verify_asan_link_order=0", g_getenv("ASAN_OPTIONS")), true);
    write_file("corrupt.c",
               "#include <stdlib.h>\n__attribute__((constructor)) static void set(void)"
               "{ putenv(\"" CORRUPTING "\"); }\n");
    run_ok("mkdir own && cc -shared -fPIC corrupt.c -o own/libcorrupt.so");
    record("everyday two_kernels");
    assert_verdict(replay_with("--on \"$FAULTY\""), "match");
    const struct run *preloaded =
        run("cltape replay " TRACE " --on \"$FAULTY,LD_PRELOAD=$PWD/own/libcorrupt.so\"");
    cr_assert_eq(preloaded->status, 1);
    assert_contains(preloaded->out, "the target sets LD_PRELOAD=");
    assert_takes_faulty("$FAULTY,LD_LIBRARY_PATH=$PWD/own,LD_PRELOAD=libcorrupt.so");

    const struct run *absent =
        run("cltape replay " TRACE " --on \"$FAULTY,LD_PRELOAD=libcorrupt.so\"");
    cr_assert_eq(absent->status, 2);
    assert_contains(absent->err, "LD_PRELOAD names libcorrupt.so, which cannot be loaded");
}

Test(targets, a_closed_stream_costs_a_worker_no_file)
{
    record("everyday two_kernels");
    static const char *const closings[] = {"<&-", "2>&-", "<&- 2>&-"};
    for (size_t i = 0; i < G_N_ELEMENTS(closings); i++) {
        assert_verdict(replay_with("--dump-outputs dumps%zu %s", i, closings[i]), "match");
        run_ok("test -s dumps%zu/0001-*.bin", i);
        assert_verdict(replay_on_faulty_with("FAULTY_SKIP=add", closings[i]), "mismatch");
    }
    cr_assert_eq(run("cltape replay " TRACE " >&-")->status, 2);
    run("cltape record -o closed.cltape -- sh -c 'test -e /proc/self/fd/0 || touch still-closed' "
        "<&-");
    cr_assert(file_exists("still-closed"));
}
