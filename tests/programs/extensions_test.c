/* Functions that programs look up, and objects that they share with other APIs. */
#include "tests/programs/checks.h"

SUITE(looked_up);

SCENARIO_ON(extras, looked_up, nv_buffer)
SCENARIO_ON(extras, looked_up, khr_queue)
SCENARIO_ON(extras, looked_up, semaphore)
SCENARIO_ON(extras, looked_up, fetched_but_not_called)

Test(looked_up, two_platforms_each_keep_their_own_function)
{
    use_extras();
    run_ok("mkdir vendors && for name in a b; do cp \"$(cat \"$FAULTY\")\" $name.so && "
           "echo \"$PWD/$name.so\" >vendors/$name.icd; done");
    g_setenv("OCL_ICD_VENDORS", "./vendors", true);
    check_scenario("looked_up two_platforms", "FAULTY_CORRUPT");
    assert_number(count_calls("clCreateBufferNV"), 2);
}

SUITE(foreign_objects);

/* Which pointers a lookup gives, and whether they reach the recorder again, depends on the way in.
 */
static void check_each_way_in(const char *scenario, const char *acquire)
{
    static const char *const ways[] = {"", "-u LD_LIBRARY_PATH", "-u OPENCL_LAYERS"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        use_extras();
        check_scenario(text("env %s foreign_objects %s", ways[i], scenario), "FAULTY_CORRUPT");
        assert_number(count_calls(acquire), 2);

        /* PoCL shares nothing with any API. */
        use_pocl();
        json_t *report = assert_verdict(replay_on_pocl(), "match");
        cr_assert_geq(number_at(report, "outputs_checked"), 2);
    }
}

#define FOREIGN(name, acquire)              \
    Test(foreign_objects, name)             \
    {                                       \
        check_each_way_in(#name, #acquire); \
    }

FOREIGN(gl_buffer, clEnqueueAcquireGLObjects)
FOREIGN(gl_buffer_by_lookup, clEnqueueAcquireGLObjects)
FOREIGN(gl_texture, clEnqueueAcquireGLObjects)
FOREIGN(egl_image, clEnqueueAcquireEGLObjectsKHR)
FOREIGN(va_surface, clEnqueueAcquireVA_APIMediaSurfacesINTEL)
SCENARIO_ON(extras, foreign_objects, gl_result_never_read)

SUITE(command_buffers);

/* Revisions 0.9.0, 0.9.6 and 1.0. */
#define EACH_REVISION(name)                      \
    SCENARIO_ON(pocl, command_buffers, name)     \
    SCENARIO_ON(pocl_7_1, command_buffers, name) \
    SCENARIO_ON(intel, command_buffers, name)

EACH_REVISION(launch_copy_fill)
EACH_REVISION(run_repeatedly)

static void check_across_revisions(void (*use_first)(void), void (*use_second)(void))
{
    use_first();
    record("command_buffers launch_copy_fill");
    use_second();
    assert_number(number_at(assert_verdict(replay_in_place(), "match"), "outputs_checked"), 2);
}

Test(command_buffers, an_older_revision_replays_on_a_newer)
{
    check_across_revisions(use_pocl, use_pocl_7_1);
}

Test(command_buffers, a_newer_revision_replays_on_an_older)
{
    check_across_revisions(use_pocl_7_1, use_pocl);
}

SUITE(across_drivers);

static void check_on_pocl(const char *command, const char *adaptation)
{
    use_intel();
    record("%s", command);
    use_pocl();
    g_unsetenv("FAULTY_DRIVER");
    assert_contains(listed(assert_verdict(replay_on_pocl(), "match"), "adaptations"), adaptation);
    check_wrong_bytes(TRACE, "FAULTY_CORRUPT=increment");
}

Test(across_drivers, usm_becomes_svm)
{
    check_on_pocl("usm device_memory", "clDeviceMemAllocINTEL is replaced by clSVMAlloc");
    check_on_pocl("usm indirect_linked_list", "declared as access to SVM");
}

Test(across_drivers, a_deep_trace_has_what_a_launch_did_to_device_usm)
{
    use_intel();
    run_ok("cltape record --deep -o " TRACE " -- usm device_memory");
    use_pocl();
    assert_number(number_at(assert_verdict(replay_on_pocl(), "match"), "launches_checked"), 1);
    json_t *report = assert_verdict(replay_on_faulty("FAULTY_CORRUPT=increment"), "mismatch");
    assert_number(number_at(report, "first.call"), call_id("clEnqueueNDRangeKernel", 1));
}

Test(across_drivers, an_image_in_a_buffer_becomes_a_copy)
{
    check_on_pocl("image_kinds plane_from_buffer", "kept as a copy");
}

Test(across_drivers, a_call_that_only_a_newer_version_allows_is_unsupported)
{
    use_intel();
    record("portability empty_local_argument");
    use_pocl();
    assert_contains(text_at(assert_verdict(replay_on_pocl(), "unsupported"), "reason"),
                    "valid only from OpenCL 3.1 on");
}

Test(command_buffers, a_driver_without_them_gets_plain_enqueues)
{
    const char *without = "FAULTY_HIDE_EXTENSIONS=cl_khr_command_buffer";
    record("command_buffers run_repeatedly");
    json_t *report = assert_verdict(replay_on_faulty("%s", without), "match");
    assert_contains(listed(report, "adaptations"), "clCommandNDRangeKernelKHR is replaced by");
    assert_verdict(replay_on_faulty("%s,FAULTY_CORRUPT=increment", without), "mismatch");
    report = assert_verdict(replay_on_faulty_with(without, "--strict"), "unsupported");
    assert_contains(text_at(report, "reason"), "cl_khr_command_buffer");
}
