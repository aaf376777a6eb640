/* `cltape diff` names the first command whose result differs, on faults that are planted. */
#include "tests/harness/faults.h"

SUITE(diff);

Test(diff, names_a_launch_whose_result_is_never_read)
{
    record("pipeline unread");
    assert_verdict(replay_on_faulty("FAULTY_CORRUPT=blend:1:0:8:0"), "match");
    assert_text(listed(assert_verdict(run_on_pair("diff", "", ""), "match"), "first"), "null");

    json_t *first = value_at(
        assert_verdict(run_on_pair("diff", "FAULTY_CORRUPT=blend:1:0:8:0", ""), "mismatch"),
        "first");
    assert_number(number_at(first, "call"), launch_id("blend", 1));
    assert_text(text_at(first, "kernel"), "blend");
    assert_text(text_at(first, "object"), "mem#2");
    assert_text(text_at(first, "arguments.1.value"), "mem#1 (buffer, 256 bytes)");
    assert_text(text_at(first, "arguments.2.parameter"), "float gain");
    assert_number(length_at(first, "samples"), 1);
    assert_number(number_at(first, "samples.0.offset"), 8);
    assert_number(number_at(first, "samples.0.expected"), (1002 + 1 + 2 + 3 + 4) / 2 + 1);
    assert_number(number_at(first, "samples.0.actual"), number_at(first, "samples.0.expected") ^ 1);
    cr_assert(flag_at(first, "inputs_same"));
}

Test(diff, takes_as_few_replays_for_thousands_of_launches)
{
    record("pipeline lengthy");
    json_t *report =
        assert_verdict(run_on_pair("diff", "FAULTY_CORRUPT=stir:1234", ""), "mismatch");
    assert_number(number_at(report, "first.call"), launch_id("stir", 1234));
    cr_assert_leq(number_at(report, "replays"), 6);
}

Test(diff, drift_does_not_hide_the_faulty_launch)
{
    record("pipeline brief");
    const char *drifts = OTHER_RELEASE ",FAULTY_CORRUPT=scale:1:0:0:0";
    json_t *report =
        assert_verdict(run_on_pair("diff", text("%s,FAULTY_SKIP=blend", drifts), ""), "mismatch");
    assert_text(text_at(report, "first.kernel"), "blend");
    assert_text(text_at(report, "first_drift.kernel"), "scale");

    assert_number(
        number_at(assert_verdict(run_on_pair("diff", drifts, ""), "match"), "results_drifted"), 1);
    assert_text(
        text_at(assert_verdict(run_on_pair("diff", drifts, "--exact"), "mismatch"), "first.kernel"),
        "scale");
}

#define AMPLIFIED OTHER_RELEASE ",FAULTY_CORRUPT=scale:3:0:0:1"

Test(diff, names_the_drift_that_makes_an_output_wrong)
{
    record("pipeline amplified");
    json_t *report = assert_verdict(run_on_pair("diff", AMPLIFIED, ""), "mismatch");
    assert_number(number_at(report, "first.call"), launch_id("scale", 3));
    report = json_of(run_ok("cltape bisect " TRACE " --json %s %s %s", faulty(""), faulty("N=1"),
                            faulty(AMPLIFIED)));
    assert_number(number_at(report, "first.call"), launch_id("scale", 3));

    /* All three drift, but the first leads to no output. */
    report = assert_verdict(run_on_pair("diff", OTHER_RELEASE ",FAULTY_CORRUPT=scale::0:0:2", ""),
                            "mismatch");
    assert_number(number_at(report, "first_drift.call"), launch_id("scale", 1));
    cr_assert_gt(number_at(report, "first.call"), launch_id("scale", 1));
}

Test(diff, compares_outputs_of_which_neither_is_as_recorded)
{
    record(ON_FAULTY "FAULTY_CORRUPT=split:1:0:8 pipeline amplified");
    assert_verdict(run_on_pair("diff", OTHER_RELEASE, ""), "match");
    json_t *report = assert_verdict(run_on_pair("diff", AMPLIFIED, ""), "mismatch");
    assert_number(number_at(report, "first.call"), launch_id("scale", 3));
}

Test(diff, blames_a_dropped_read_and_not_the_write_that_takes_its_bytes)
{
    record("pipeline staged");
    assert_verdict(run_on_pair("diff", "", ""), "match");
    json_t *report =
        assert_verdict(run_on_pair("diff", "FAULTY_DROP=clEnqueueReadBuffer:1", ""), "mismatch");
    assert_number(number_at(report, "first.call"), call_id("clEnqueueReadBuffer", 1));
}

Test(diff, suspects_all_commands_behind_a_user_event)
{
    record("pipeline held_back");
    json_t *report = assert_verdict(run_on_pair("diff", "FAULTY_CORRUPT=split", ""), "mismatch");
    assert_number(number_at(report, "first.suspects.0"), launch_id("split", 1));
    assert_number(number_at(report, "first.suspects.1"), launch_id("stir", 1));
}

Test(diff, looks_past_a_kernel_that_varies_on_the_good_target_or_is_named)
{
    record("pipeline unread");
    write_file("schedule", "0101000000000000");
    json_t *report = assert_verdict(run("cltape diff " TRACE " --json --good %s --bad %s",
                                        faulty("FAULTY_CORRUPT=blend," SCHEDULED),
                                        faulty("FAULTY_CORRUPT=stir:6")),
                                    "mismatch");
    assert_number(number_at(report, "first.call"), launch_id("stir", 6));
    assert_contains(listed(report, "notes"), "blend were not judged");

    report = assert_verdict(run_on_pair("diff", "FAULTY_SKIP=blend", ""), "mismatch");
    assert_contains(listed(report, "notes"), "--ignore-kernel blend");
    assert_verdict(run_on_pair("diff", "FAULTY_SKIP=blend", "--ignore-kernel blend"), "match");
    assert_verdict(run_on_pair("diff", "FAULTY_SKIP=blend", "--ignore-kernel stir"), "mismatch");
}

Test(diff, on_one_driver_the_last_bit_counts)
{
    record("pipeline brief");
    assert_text(
        text_at(assert_verdict(run_on_pair("diff", "FAULTY_CORRUPT=scale:1:0:0:0", ""), "mismatch"),
                "first.kernel"),
        "scale");
}

Test(diff, blames_a_dropped_write_and_not_the_kernel_after_it)
{
    record("everyday two_kernels");
    json_t *report =
        assert_verdict(run_on_pair("diff", "FAULTY_DROP=clEnqueueWriteBuffer:1", ""), "mismatch");
    assert_number(number_at(report, "first.call"), call_id("clEnqueueWriteBuffer", 1));
}

Test(diff, needs_no_right_outputs_in_the_trace)
{
    record(ON_FAULTY "FAULTY_CORRUPT=blend pipeline brief");
    assert_contains(listed(assert_verdict(run_on_pair("diff", "", ""), "match"), "notes"),
                    "not with the recording");
    assert_text(text_at(assert_verdict(run_on_pair("diff", "FAULTY_CORRUPT=blend", ""), "mismatch"),
                        "first.kernel"),
                "blend");
}

Test(diff, finds_error_codes_crashes_and_hangs)
{
    record("pipeline brief");
    json_t *report = assert_verdict(
        run_on_pair("diff", "FAULTY_FAIL=clEnqueueNDRangeKernel:-5:3", ""), "mismatch");
    assert_number(number_at(report, "first.call"), launch_id("stir", 2));
    assert_text(text_at(report, "first.actual"), "CL_OUT_OF_RESOURCES");
    report =
        assert_verdict(run_on_pair("diff", "FAULTY_CRASH=clEnqueueNDRangeKernel:3", ""), "crash");
    assert_number(number_at(report, "first.call"), launch_id("stir", 2));
    report =
        assert_verdict(run_on_pair("diff", "FAULTY_HANG=clCreateBuffer:1", "--timeout 2"), "hang");
    assert_number(number_at(report, "first.call"), call_id("clCreateBuffer", 1));
}

Test(diff, a_target_that_cannot_run_the_trace_is_no_difference)
{
    record("pipeline brief");
    assert_contains(
        text_at(assert_verdict(run_on_pair("diff", "FAULTY_NO_COMPILER=1", ""), "unsupported"),
                "reason"),
        "on the bad target");
}

Test(diff, a_fault_that_comes_and_goes_is_unstable)
{
    record("pipeline brief");
    write_file("schedule", "0000100000");
    json_t *report = assert_verdict(
        run_on_pair("diff", "FAULTY_CORRUPT=blend," SCHEDULED, "--repeat 3"), "unstable");
    assert_text(text_at(report, "first.kernel"), "blend");
}

Test(diff, a_wrong_output_counts_even_if_it_does_not_come_again)
{
    record("pipeline brief");
    write_file("schedule", "1000000000");
    json_t *report =
        assert_verdict(run_on_pair("diff", "FAULTY_CORRUPT=blend," SCHEDULED, ""), "unstable");
    assert_number(number_at(report, "first.call"), call_id("clEnqueueReadBuffer", 2));
}

Test(diff, compares_what_each_launch_prints_in_any_order)
{
    record_kernel("prepared",
                  "#ifndef ITEM\n#define ITEM i\n#endif\n"
                  "kernel void prepare(global int *out) { printf(\"ready\\n\"); }\n" COMPUTE(
                      "printf(\"item %d\\n\", ITEM);"),
                  "", 1);
    assert_verdict(run_on_pair("diff", DEFINING("ITEM=255-i"), ""), "match");
    json_t *report = assert_verdict(run_on_pair("diff", DEFINING("ITEM=i?i:-1"), ""), "mismatch");
    assert_number(number_at(report, "first.call"), launch_id("compute", 1));
    assert_text(text_at(report, "first.expected"), "item 0");
    assert_text(text_at(report, "first.actual"), "item -1");
    report = assert_verdict(run_on_pair("diff", "FAULTY_SKIP=prepare", ""), "mismatch");
    assert_number(number_at(report, "first.call"), launch_id("prepare", 1));
    assert_verdict(run_on_pair("diff", "FAULTY_SKIP=prepare", "--ignore-kernel prepare"), "match");
}

Test(diff, finds_a_launch_that_only_one_target_refuses)
{
    const char *tight = OTHER_RELEASE ",FAULTY_MAX_WORK_GROUP_SIZE=32";
    record_kernel("zeroed", COMPUTE("out[i] = i;"), "", 64);
    assert_verdict(replay_on_faulty("%s", tight), "unsupported");
    json_t *report = assert_verdict(run_on_pair("diff", tight, ""), "mismatch");
    assert_number(number_at(report, "first.call"), launch_id("compute", 1));
    assert_text(text_at(report, "first.actual"), "CL_INVALID_WORK_GROUP_SIZE");
    assert_text(listed(report, "notes"), "[]");
    assert_verdict(
        run("cltape diff " TRACE " --json --good %s --bad %s", faulty(tight), faulty(tight)),
        "unsupported");

    record(ON_FAULTY "FAULTY_MAX_WORK_GROUP_SIZE=32 kernel_file zeroed compute.cl '' 64");
    assert_verdict(run_on_pair("diff", tight, ""), "mismatch");
}

Test(diff, finds_a_wrong_result_before_a_refused_launch)
{
    record("pipeline grouped");
    json_t *report = assert_verdict(
        run_on_pair("diff", OTHER_RELEASE ",FAULTY_MAX_WORK_GROUP_SIZE=32,FAULTY_CORRUPT=split",
                    ""),
        "mismatch");
    assert_text(text_at(report, "first.kernel"), "split");
}

Test(diff, blames_a_write_out_of_bounds_and_not_the_kernel_that_inherits_it)
{
    record_kernel(
        "halves",
        "kernel void prepare(global int *out) {\n#ifdef STRAY\n out[1030] = 7;\n#endif\n}" COMPUTE(
            "out[i] += 1;"),
        "", 1);
    json_t *report = assert_verdict(run_on_pair("diff", DEFINING("STRAY"), ""), "mismatch");
    assert_text(text_at(report, "first.kernel"), "prepare");
    assert_text(text_at(report, "first.inherited_by.kernel"), "compute");
    assert_contains(listed(report, "notes"), "out of bounds");
}

Test(diff, finds_lost_writes_to_new_memory_even_of_zeroes)
{
    record_kernel("fresh", COMPUTE("out[i] = i + 1;"), "", 1);
    assert_verdict(run_on_pair("diff", "FAULTY_SKIP=compute", ""), "mismatch");
    record_kernel("fresh", COMPUTE("out[i] = 0;"), "", 1);
    json_t *report = assert_verdict(run_on_pair("diff", "FAULTY_SKIP=compute", ""), "mismatch");
    assert_text(text_at(report, "first.kernel"), "compute");
    assert_contains(listed(report, "notes"), "only if new memory does not hold zeroes");
}

Test(diff, what_new_memory_held_is_no_difference)
{
    fixture_fill_fresh_memory(0x5a);
    record_kernel("fresh", COMPUTE("out[i] += 1;"), "", 1);
    assert_verdict(run_on_pair("diff", "", ""), "match");
    assert_verdict(run("cltape diff " TRACE " --json --good pocl.icd --bad " RUSTICL), "match");
    assert_verdict(run_on_pair("diff", "FAULTY_SKIP=compute", ""), "mismatch");
}

Test(diff, says_what_is_missing)
{
    record("everyday three_calls");
    const struct run *refusal = run("cltape diff " TRACE " --bad pocl.icd");
    assert_status(refusal, 2);
    assert_contains(refusal->err, "--good");
    assert_status(run("cltape diff " TRACE " --good pocl.icd --bad ./no-such.icd"), 2);
    assert_status(run("cltape diff " TRACE " --good pocl.icd --bad ''"), 2);
}
